// The parts of the runner that need no GPU.
#include "verify/runner/Layout.h"
#include "verify/runner/MadeUp.h"
#include "verify/runner/Tally.h"
#include "gtest/gtest.h"

using namespace fpin;
using namespace fpin::runner;

namespace {

bundle::Bundle sample() {
  bundle::Job J;
  J.Label = "label";
  J.Candidates = {{"kept", 0, "k", {}}};
  J.Watched = {"a.cu:1"};
  J.ParameterSizes = {8};
  J.Fields = {{"out", 0, 0, 8, 1, "f32"}};
  return {{"cubin"}, {J}};
}

TEST(Bundle, Versions1And2StayReadable) {
  auto Number = [](char Value) {
    return std::string(1, Value) + std::string(7, '\0');
  };
  auto Text = [&](const std::string &Value) {
    return Number(static_cast<char>(Value.size())) + Value;
  };
  std::string Blank = Text("") + Number(0) + Text("") + Number(0);
  std::string Bytes =
      "fpin-bundle 1\n" + Number(1) + Text("cubin") + Number(1) +
      Text("label") + Blank + Number(1) + Text("kept") + Number(0) + Text("k") +
      Number(0) + Blank + Number(1) + Text("a.cu:1") + Number(1) + Number(8) +
      Number(1) + Text("out") + Number(0) + Number(0) + Number(8) + Number(1) +
      Text("f32") + Number(0) + Number(0) + Number(1) + Number(0) + Number(0);
  std::string Problem;
  EXPECT_EQ(serialise(bundle::parse(Bytes, Problem).value_or(bundle::Bundle())),
            serialise(sample()))
      << Problem;

  Blank += Number(0);
  Bytes = "fpin-bundle 2\n" + Number(1) + Text("cubin") + Number(1) +
          Text("label") + Blank + Number(1) + Text("kept") + Number(0) +
          Text("k") + Number(0) + Number(0) + Blank + Number(1) +
          Text("a.cu:1") + Number(1) + Number(8) + Number(1) + Text("out") +
          Number(0) + Number(0) + Number(8) + Number(1) + Text("f32") +
          Number(0) + Number(0) + Number(1) + Number(0) + Number(0) +
          Number(0) + Number(1) + Number(3) + Number(3) + Number(1) +
          Number(1) + Number(1) + Text("out") + Text("f32") + Text("bytes") +
          Number(1) + Number(4) + Number(1) + Number(1);
  bundle::Bundle Recorded = sample();
  Recorded.Jobs[0].Launches = {
      {{3, 1, 1}, {{"out", "f32", "bytes"}}, {4}, {1}}};
  EXPECT_EQ(serialise(bundle::parse(Bytes, Problem).value_or(bundle::Bundle())),
            serialise(Recorded))
      << Problem;
}

TEST(Bundle, RefusesPointersThatLeadNowhere) {
  bundle::Bundle B = sample();
  bundle::Launch &L = B.Jobs[0].Launches.emplace_back(withParameters(
      B.Jobs[0],
      makeUpLaunch(B.Jobs[0], 0, Range::Ordinary, {1024, 0}).Launch));
  std::string Problem;
  ASSERT_TRUE(bundle::parse(serialise(B), Problem));
  for (bundle::Pointer Wrong :
       {bundle::Pointer{1, 1, 0}, {1, 0, 1}, {2, 0, 0}, {1, 0, 0, 0, true}}) {
    L.Pointers = {Wrong};
    EXPECT_FALSE(bundle::parse(serialise(B), Problem));
  }
}

TEST(Layout, KeepsNeighboursAndNamesEachPointersPart) {
  bundle::Job J;
  J.ParameterSizes = {24};
  J.Fields = {{"t.a", 0, 0, 8, 1, "f32"},
              {"t.b", 0, 8, 8, 1, "f16"},
              {"t.c", 0, 16, 8, 1, "i32"}};
  bundle::Launch L{
      .Buffers = {{"", "", std::string(24, 0), bundle::Buffer::Parameter},
                  {.Size = 100, .Address = 0x10400},
                  {.Size = 1024, .Address = 0x10000}},
      .Pointers = {{0, 0, 2, 0}, {0, 8, 2, 600}, {0, 16, 1, 0}}};
  Layout Parts(J, L);
  EXPECT_EQ(Parts.Starts[1], Parts.Starts[2] + 1024);
  ASSERT_EQ(Parts.Regions.size(), 3U);
  EXPECT_EQ(Parts.Regions[0].End, 600U);
  EXPECT_EQ(Parts.Regions[1].Name + Parts.Regions[1].Type, "t.bf16");
  EXPECT_EQ(Parts.Regions[1].Origin, 600U);
  EXPECT_EQ(Parts.Regions[2].End, Parts.Size);
}

TEST(MadeUp, ALaunchSiteGivesItsSizes) {
  bundle::Job J = sample().Jobs[0];
  J.ParameterSizes.push_back(4);
  J.Fields.push_back({"n", 1, 0, 4, 0, "i32"});
  unsigned Guessed = shapeCount(J);
  J.Shapes = {{{5, 1, 1}, {16, 16, 1}, 0, {0, 80}, {false, true}}};
  EXPECT_EQ(shapeCount(J), Guessed + 1);
  MadeUpLaunch Made = makeUpLaunch(J, 0, Range::Ordinary, {1024, 0});
  EXPECT_EQ(Made.Launch.Block, J.Shapes[0].Block);
  EXPECT_EQ(Made.Integers, "80");
}

TEST(Values, CensusCountsWhatWasWritten) {
  auto BytesOf = [](const std::vector<uint32_t> &Words) {
    return std::span(reinterpret_cast<const uint8_t *>(Words.data()),
                     4 * Words.size());
  };
  std::vector<uint32_t> Start{7, 0, 0, 0, 0, 0}, Want{7, 9, 9, 9, 0, 9},
      Got{7, 9, 10, 13, 1U << 31, 1 << 20};
  Census Count;
  Count.add(BytesOf(Start), BytesOf(Want), BytesOf(Got), {});
  EXPECT_EQ(Count.Written, 5U);
  EXPECT_EQ(Count.Differing, (std::array<uint64_t, 8>{1, 0, 1, 0, 0, 0, 1, 1}));
  EXPECT_EQ(Census::nameOf(0) + Census::nameOf(2) + Census::nameOf(6),
            "13-465537+");
}

TEST(Tally, AtomicsAreNondeterministicEvenOnEqualBits) {
  bundle::Bundle B = sample();
  B.Jobs[0].HasFloatAtomics = true;
  Tally T(B.Jobs[0]);
  T.add({Event::Equal, 0});
  T.add({Event::Noticed, 0});
  EXPECT_EQ(T.outcomeOf(0).Result, "nondeterministic");
}

TEST(Bundle, KeepsRecordedLaunches) {
  bundle::Bundle B = sample();
  B.Jobs[0].Launches = {{{3, 1, 1}, {{"out", "f32", "bytes"}}, {4}, {1}}};
  std::string Problem;
  bundle::Bundle Read = bundle::parse(serialise(B), Problem).value_or(sample());
  EXPECT_EQ(serialise(Read), serialise(B)) << Problem;
  EXPECT_EQ(shapeCount(Read.Jobs[0]), 1U);
  B.Jobs[0].Launches[0].Targets = {2};
  EXPECT_FALSE(bundle::parse(serialise(B), Problem));
}

TEST(Bundle, RefusesDamage) {
  std::string Bytes = serialise(sample()), Problem;
  for (size_t Size = 0; Size < Bytes.size(); ++Size)
    EXPECT_FALSE(bundle::parse(Bytes.substr(0, Size), Problem));
  bundle::Bundle Outside = sample();
  Outside.Jobs[0].Fields[0].Offset = 4;
  EXPECT_FALSE(bundle::parse(serialise(Outside), Problem));
  EXPECT_FALSE(bundle::parse("fpin-bundle 4\n", Problem));
  EXPECT_NE(Problem.find("newer"), std::string::npos);
}

TEST(Values, SignedZerosDifferAndNanPayloadsDoNot) {
  std::vector<uint8_t> Want{0, 0, 0xc0, 0x7f, 0, 0, 0, 0},
      Got{1, 0, 0xc0, 0xff, 0, 0, 0, 0x80};
  bool Payloads = false;
  EXPECT_EQ(firstMismatch(Want, Got, {}, false, Payloads)
                .value_or(ElementGap())
                .Offset,
            4U);
  EXPECT_TRUE(Payloads);
  EXPECT_EQ(firstMismatch(Want, Got, ElementType::named("i32"), false, Payloads)
                .value_or(ElementGap{9, 0, 0})
                .Offset,
            0U);
}

TEST(Values, CountsUlpsAcrossZero) {
  EXPECT_EQ(ElementType().ulpsBetween(0x3f800000, 0x3f7fffff), 1U);
  EXPECT_EQ(ElementType::named("f16").ulpsBetween(0x8002, 0x0001), 3U);
}

TEST(Values, NoRangeHoldsNans) {
  for (const char *Name : {"f16", "bf16", "f32", "f64"})
    for (Range From : AllRanges) {
      std::mt19937_64 Random(static_cast<unsigned>(From));
      for (int Count = 0; Count < 1000; ++Count)
        ASSERT_FALSE(ElementType::named(Name).isNan(
            draw(ElementType::named(Name), From, 0, Random)));
    }
}

TEST(Tally, EqualBitsCountOnlyWithTheirControl) {
  bundle::Bundle B = sample();
  Tally T(B.Jobs[0]);
  T.add({Event::Failed});
  EXPECT_EQ(T.outcomeOf(0).Result, "not-run");
  T.add({Event::Unstable, 0});
  EXPECT_EQ(T.outcomeOf(0).Result, "nondeterministic");

  Tally Stable(B.Jobs[0]);
  Stable.add({Event::Equal, 0});
  EXPECT_EQ(Stable.outcomeOf(0).Result, "blind");
  Stable.add({Event::Noticed, 0});
  EXPECT_EQ(Stable.outcomeOf(0).Result, "equal");
  Stable.add({Event::Differs, 0});
  EXPECT_EQ(Stable.outcomeOf(0).Result, "differs");
}

} // namespace
