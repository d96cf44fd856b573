// Pairs of kernels whose threads exchange values in different ways.
#include "verify/prover/Prover.h"
#include "gtest/gtest.h"

using namespace fpin;

namespace {

/// Each of 64 threads has its number in t, its own float in a, its slot of
/// shared memory in own, and the slot of thread t ^ 33 in far.
std::unique_ptr<ptx::Module> blockWith(const std::string &Body) {
  return llvm::cantFail(ptx::Module::parse(R"(
.version 8.0
.target sm_90
.extern .shared .align 16 .b8 global_smem[];
.visible .entry k(.param .u64 p0) .reqntid 64 {
  .reg .pred p; .reg .b32 a, b, r, t, j, base, own, far; .reg .b64 x, y;
  ld.param.u64 x, [p0]; mov.u32 t, %tid.x; mad.wide.u32 x, t, 4, x; ld.global.b32 a, [x];
  mov.b32 base, global_smem; mad.lo.u32 own, t, 4, base; xor.b32 j, t, 33; mad.lo.u32 far, j, 4, base;
  )" + Body + "\n st.global.b32 [x], r; ret; }"));
}

struct Exchange {
  const char *Name;
  std::string Old, New;
  bool Proved;
  /// A new version may gain a barrier that it may not lose.
  bool ProvedBackwards = Proved;
};

class Lockstep : public testing::TestWithParam<Exchange> {};

TEST_P(Lockstep, Decides) {
  auto Old = blockWith(GetParam().Old), New = blockWith(GetParam().New);
  ASSERT_EQ(Old->Functions[0].Unreadable + New->Functions[0].Unreadable, "");
  Contractions None;
  Subject A{*Old, Old->Functions[0], None, true},
      B{*New, New->Functions[0], None, true};
  EXPECT_EQ(!prove(A, B), GetParam().Proved);
  EXPECT_EQ(!prove(B, A), GetParam().ProvedBackwards);
  // CUDA's threads owe each other no lockstep.
  A.InLockstep = B.InLockstep = false;
  EXPECT_TRUE(prove(A, B));
}

const std::string Swap = "shfl.sync.bfly.b32 r, a, 1, 31, -1;";
const std::string Store = "st.shared.b32 [own], a; bar.sync 0;";
const std::string Send = Store + "ld.shared.b32 r, [far];";

/// Threads with a negative float send \p Filler, and take no part in \p Read,
/// which is at a place that only the run knows.
std::string maskedRead(const std::string &Filler, const std::string &Read) {
  return "setp.ge.s32 p, a, 0; selp.b32 b, a, " + Filler +
         ", p; st.shared.b32 [own], b; bar.sync 0; mov.b32 r, 0; " + Read;
}
const std::string Gather = "@p ld.shared.b32 r, [a];";
const std::string GenericGather = "ld.global.u64 y, [x+8]; @p ld.b32 r, [y];";
const std::string AtomicGather = "@p atom.shared.or.b32 r, [a], 0;";

const std::vector<Exchange> Exchanges{
    {"GatherBesideUnusedShuffle", maskedRead("0", Gather),
     "shfl.sync.bfly.b32 b, t, 4, 31, -1;" + maskedRead("0", Gather), true},
    {"OwnMaskIsNotTheSenders", maskedRead("0", Gather), maskedRead("1", Gather),
     false},
    {"NorThroughAGenericAddress", maskedRead("0", GenericGather),
     maskedRead("1", GenericGather), false},
    {"NorThroughAnAtomic", maskedRead("0", AtomicGather),
     maskedRead("1", AtomicGather), false},
    {"ReciprocalsCancelOnlyTogether",
     Swap + "rcp.approx.ftz.f32 r, r; rcp.approx.ftz.f32 r, r; "
            "shfl.sync.bfly.b32 r, r, 2, 31, -1;",
     Swap + "rcp.approx.ftz.f32 r, r; shfl.sync.bfly.b32 r, r, 2, 31, -1; "
            "rcp.approx.ftz.f32 r, r;",
     false},
    {"ReciprocalBeforeOrAfter",
     Swap + "rcp.approx.ftz.f32 r, r; shfl.sync.bfly.b32 r, r, 2, 31, -1;",
     Swap + "shfl.sync.bfly.b32 r, r, 2, 31, -1; rcp.approx.ftz.f32 r, r;",
     true},
    {"UnusedShuffle", Swap, Swap + "shfl.sync.bfly.b32 b, t, 4, 31, -1;", true},
    {"OtherLane", Swap, "shfl.sync.bfly.b32 r, a, 2, 31, -1;", false},
    {"LaneByNumber", Swap,
     "xor.b32 j, t, 1; shfl.sync.idx.b32 r, a, j, 31, -1;", true},
    {"UpIsNotDown", "shfl.sync.up.b32 r, a, 1, 0, -1;",
     "shfl.sync.down.b32 r, a, 1, 31, -1;", false},
    {"FirstLaneKeepsItsOwn", "shfl.sync.up.b32 r, a, 1, 0, -1;",
     "add.s32 j, t, -1; shfl.sync.idx.b32 r, a, j, 31, -1;", false},
    {"Segments", "shfl.sync.idx.b32 r, a, 0, 31, -1;",
     "shfl.sync.idx.b32 r, a, 0, 4127, -1;", false},
    {"ProductOrFactors",
     "mul.rn.f32 b, a, a; shfl.sync.bfly.b32 r, b, 1, 31, -1;",
     Swap + "mul.rn.f32 r, r, r;", true},
    {"OwnIsNotReceived", Swap + "mul.rn.f32 r, r, a;",
     Swap + "mul.rn.f32 r, r, r;", false},
    {"OtherLayout", Send,
     "st.shared.b32 [own+512], a; st.shared.b32 [own], t; bar.sync 0; "
     "ld.shared.b32 r, [far+512];",
     true},
    {"OtherSlot", Send, Store + "ld.shared.b32 r, [own];", false},
    {"Overwritten", Send,
     "st.shared.b32 [own], a; st.shared.b8 [own+1], 0; bar.sync 0; "
     "ld.shared.b32 r, [far];",
     false},
    {"LoadBeforeBarrier", Send,
     "st.shared.b32 [own], a; ld.shared.b32 r, [far]; bar.sync 0;", false},
    {"WarpBarrierOnly", Send,
     "bar.sync 0; st.shared.b32 [own], a; bar.warp.sync -1; ld.shared.b32 r, "
     "[far];",
     false},
    {"StoreOvertakesLoad", Send, Send + "st.shared.b32 [own], t;", false},
    {"StoreAtUnknownPlace", Send,
     "st.shared.b32 [own], a; st.shared.b32 [a], t; bar.sync 0; ld.shared.b32 "
     "r, [far];",
     false},
    {"RaceHasNoWinner",
     "st.shared.b32 [base], a; bar.sync 0; ld.shared.b32 r, [base];",
     Store + "ld.shared.b32 r, [base+252];", false},
    {"SecondBarrier", Send, Send + "bar.sync 0;", true},
    {"BarrierAfterGlobalLoad",
     Send + "ld.global.b32 b, [x+4]; bar.sync 0; add.rn.f32 r, r, b;",
     Send + "ld.global.b32 b, [x+4]; add.rn.f32 r, r, b;", false, true},
    {"NoThreadIsThatHigh", "mov.b32 r, a;",
     "mov.b32 r, a; setp.ge.u32 p, t, 64; @p st.global.b32 [x+4], t;", true},
    {"LastThreadIs", "mov.b32 r, a;",
     "mov.b32 r, a; setp.ge.u32 p, t, 63; @p st.global.b32 [x+4], t;", false},
};

INSTANTIATE_TEST_SUITE_P(Exchanges, Lockstep, testing::ValuesIn(Exchanges),
                         [](const auto &Info) { return Info.param.Name; });

} // namespace
