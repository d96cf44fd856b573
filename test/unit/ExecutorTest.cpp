// Tiny pairs of PTX, run as whole launches; and the numbers that those rest on.
#include "test/unit/Trials.h"
#include "verify/witness/Hopper.h"
#include "gtest/gtest.h"

using namespace fpin;

namespace {

struct LaunchPair {
  const char *Name, *Old, *New;
  Trial::KindType Kind;
  /// A part of the cause, or else of the reason.
  const char *Said = "";
  uint64_t Threads = 1;
};

class WholeLaunch : public testing::TestWithParam<LaunchPair> {};

TEST_P(WholeLaunch, Decides) {
  const LaunchPair &Own = GetParam();
  // Each thread has its own input in `a`, its own output, and `j` at its slot.
  std::string Start =
      "mov.u32 i, %tid.x; mul.wide.u32 w, i, 4; add.s64 out, out, w;"
      "add.s64 w, w, in; ld.global.f32 a, [w]; mov.f32 r, a;"
      ".shared .align 4 .b8 row[256]; mov.u32 j, row; mad.lo.u32 j, i, 4, j;";
  auto Old = kernelWith(Start + Own.Old), New = kernelWith(Start + Own.New);
  ASSERT_EQ(Old->Functions[0].Unreadable + New->Functions[0].Unreadable, "");
  Contractions None;
  Trial Found = trialOf({*Old, Old->Functions[0], None},
                        {*New, New->Functions[0], None}, Own.Threads);
  EXPECT_EQ(Found.Kind, Own.Kind) << Found.Why.Message;
  EXPECT_TRUE(
      llvm::StringRef(Found.Found.Cause + Found.Why.Message).contains(Own.Said))
      << Found.Found.Cause << "; " << Found.Why.Message;
}

#define SWAP(Between, Distance)                                                \
  "st.shared.f32 [j], a;" Between "xor.b32 j, j, " Distance                    \
  "; ld.shared.f32 r, [j];"
#define TOTAL(Addend) "red.global.add.f32 [in+1024], " Addend ";"
#define COPY "cp.async.ca.shared.global [j], [w], 4; cp.async.commit_group;"

const LaunchPair LaunchPairs[] = {
    {"SharedMemoryIsAShuffle", SWAP("bar.sync 0;", "4"),
     "shfl.sync.bfly.b32 r, a, 1, 31, -1;", Trial::Equal, "", 64},
    {"AnotherLane", SWAP("bar.sync 0;", "4"),
     "shfl.sync.bfly.b32 r, a, 2, 31, -1;", Trial::Differs,
     "in[2] in place of in[1]", 64},
    {"AWarpsBarrierServesAWarp", SWAP("bar.sync 0;", "4"),
     SWAP("bar.warp.sync -1;", "4"), Trial::Equal, "", 64},
    {"AWarpsBarrierServesNoOther", SWAP("bar.sync 0;", "128"),
     SWAP("bar.warp.sync -1;", "128"), Trial::Differs, "no barrier", 64},
    {"ARaceInAWarpProvesNothing", SWAP("bar.sync 0;", "4"), SWAP("", "4"),
     Trial::Undecided, "no barrier", 32},
    {"ARaceInTheOldVersion", SWAP("", "128"), SWAP("", "128"), Trial::Void,
     "old version", 64},
    {"ACopyThatIsWaitedFor", "",
     COPY "cp.async.wait_group 0; ld.shared.f32 r, [j];", Trial::Equal, "", 32},
    {"ACopyInFlight", "", COPY "cp.async.wait_group 1; ld.shared.f32 r, [j];",
     Trial::Differs, "waited for", 32},
    {"PastASharedArray", "",
     "st.shared.f32 [j+256], a; ld.shared.f32 r, [j+256];", Trial::Differs,
     "outside its arrays"},
    {"AReadPastTheOldOnes", "", "ld.global.f32 t, [in+64];", Trial::Undecided,
     "in[16]"},
    {"AMisalignedVector", "", "ld.global.v2.f32 {t, u}, [in+4];",
     Trial::Differs, "misaligned"},
    {"ABranchIsASelect", "mul.f32 t, a, c; selp.f32 r, t, b, p;",
     "mov.f32 r, b; @!p bra done; mul.f32 r, a, c; done:", Trial::Equal},
    {"AStoreInEachArm", "selp.f32 t, b, c, p; st.global.f32 [out+4], t;",
     "@p bra yes; st.global.f32 [out+4], c; bra done; yes: st.global.f32 "
     "[out+4], b; done:",
     Trial::Equal},
    {"AThreshold", "setp.gt.f32 q, a, 0f41A00000; selp.f32 r, b, c, q;",
     "setp.ge.f32 q, a, 0f41A00000; selp.f32 r, b, c, q;", Trial::Differs,
     "in[0] = 20"},
    {"OnlyANan", "max.f32 r, a, b;",
     "setp.gt.f32 q, a, b; selp.f32 r, a, b, q;", Trial::Differs},
    {"TheSignOfAZero", "", "add.f32 r, a, 0f00000000;", Trial::Differs,
     "the sign of a zero"},
    {"AFlush", "mul.f32 r, a, b;", "mul.ftz.f32 r, a, b;", Trial::Differs,
     "flush to zero"},
    {"AnApproximateQuotient", "div.rn.f32 r, a, b;", "div.approx.f32 r, a, b;",
     Trial::Differs, "approximate division"},
    {"AnotherOrder", "add.f32 t, a, b; add.f32 r, t, c;",
     "add.f32 t, b, c; add.f32 r, t, a;", Trial::Differs,
     "the order of this sum"},
    {"ADivisorThatOnlyTheGpuKnows", "div.approx.f32 r, a, 0f41300000;",
     "add.s32 n, n, 8; cvt.rn.f32.s32 t, n; div.approx.f32 r, a, t;",
     Trial::Undecided, "another way"},
    {"AnAddressFromTheData",
     "cvt.rzi.u32.f32 n, a; mad.wide.u32 w, n, 4, in; ld.global.f32 r, [w];",
     "cvt.rzi.u32.f32 n, a; mad.wide.u32 w, n, 4, in; ld.global.f32 r, [w];",
     Trial::Undecided, "depends on the data"},
    {"AtomicsInAnyOrder", "red.shared.add.f32 [tile], a;",
     "red.shared.add.f32 [tile], a;", Trial::Undecided, "order of the atomics",
     2},
    {"AnAddendThatNoOrderHides", TOTAL("a"), "add.f32 t, a, a;" TOTAL("t"),
     Trial::Differs, "", 64},
    {"AtomicsOfOtherThreads", TOTAL("a"),
     "shfl.sync.bfly.b32 t, a, 1, 31, -1;" TOTAL("t"), Trial::Undecided,
     "order of the atomics", 64},
    {"ASumSoFar", "atom.global.add.f32 r, [in+1024], a;",
     "shfl.sync.bfly.b32 t, a, 1, 31, -1; atom.global.add.f32 r, [in+1024], t;",
     Trial::Undecided, "order of the atomics", 32},
};
#undef SWAP
#undef TOTAL
#undef COPY

INSTANTIATE_TEST_SUITE_P(Pairs, WholeLaunch, testing::ValuesIn(LaunchPairs),
                         [](const auto &Info) { return Info.param.Name; });

TEST(Hopper, GivesWhatAnH100Gave) {
  constexpr std::array Codes{Opcode::Rcp, Opcode::Rsqrt, Opcode::Sqrt,
                             Opcode::Ex2, Opcode::Lg2};
  constexpr std::array<std::array<uint32_t, 6>, 3> Measured{{
      {0x4162fb22, 0x3d905d51, 0x3e87efac, 0x40710de1, 0x4691a51b, 0x4074e430},
      {0x3fec8ee2, 0x3f0a8516, 0x3f3c4fa7, 0x3fae0288, 0x40666b0b, 0x3f62d43e},
      {0x3f7d46e7, 0x3f81604c, 0x3f80afad, 0x3f7ea285, 0x3ffe1e95, 0xbc7cc549},
  }};
  auto Bits = [](Opcode Code, uint32_t Of) {
    return llvm::bit_cast<uint32_t>(*hopper::approximate(
        Code, /*Flushes=*/true, llvm::bit_cast<float>(Of)));
  };
  for (const auto &Row : Measured)
    for (auto [At, Code] : llvm::enumerate(Codes))
      EXPECT_EQ(Bits(Code, Row[0]), Row[At + 1]);
  EXPECT_EQ(Bits(Opcode::Ex2, 0xc091fb17), 0x3d2d6aafU);
  EXPECT_FALSE(hopper::approximate(Opcode::Tanh, false, 1));
}

} // namespace
