// What the library in the user's program keeps, on memory that needs no GPU.
#include "verify/capture/Recorder.h"
#include "verify/capture/Snapshot.h"
#include "gtest/gtest.h"

using namespace fpin;
using namespace fpin::capture;

namespace {

constexpr uint64_t Table = 0x7f0000000000, Row = Table + 0x1000,
                   Other = Table + 0x2000;

std::string words(const std::vector<uint64_t> &Words) {
  return {reinterpret_cast<const char *>(Words.data()), 8 * Words.size()};
}

struct FakeMemory : ProgramMemory {
  cuda::DeviceRange allocationOf(uint64_t Address) override {
    for (const auto &[Start, Bytes] : Allocations)
      if (Start <= Address && Address < Start + Bytes.size())
        return {Start, Bytes.size()};
    return {};
  }
  std::string read(cuda::DeviceRange Range) override {
    ++Reads;
    return Allocations.at(Range.Address);
  }
  std::optional<FoundTexture> textureOf(uint64_t, bool) override {
    return FoundTexture{{false, bundle::Texture::Linear, 0x20, 1, 2},
                        Other + 8};
  }
  std::string readArray(const FoundTexture &) override { return ""; }

  std::map<uint64_t, std::string> Allocations{
      {Table, words({Row + 4, Table, 12345})},
      {Row, words({1, 2})},
      {Other, words({3, 4})}};
  unsigned Reads = 0;
};

bundle::Launch launchWith(const std::vector<uint64_t> &Parameter) {
  return {.Buffers = {{"", "", words(Parameter), bundle::Buffer::Parameter}}};
}

TEST(Snapshot, FollowsPointersInStructsAndTablesAndNoOthers) {
  FakeMemory Memory;
  bundle::Launch L = launchWith({7, Table, Row + 16});
  ASSERT_TRUE(takeSnapshot({}, Memory, 1000, L));
  ASSERT_EQ(L.Buffers.size(), 3U);
  EXPECT_EQ(L.Buffers[2].Bytes.view(), words({1, 2}));
  std::vector<std::array<uint64_t, 4>> Found;
  Found.reserve(L.Pointers.size());
  for (const bundle::Pointer &P : L.Pointers)
    Found.push_back({P.Buffer, P.Offset, P.Target, P.TargetOffset});
  EXPECT_EQ(Found,
            (decltype(Found){
                {0, 8, 1, 0}, {0, 16, 2, 16}, {1, 0, 2, 4}, {1, 8, 1, 0}}));
}

TEST(Snapshot, ALaunchBeyondTheLimitCostsNoCopy) {
  FakeMemory Memory;
  bundle::Launch L = launchWith({Table, Row});
  EXPECT_FALSE(takeSnapshot({}, Memory, 39, L));
  EXPECT_EQ(Memory.Reads, 0U);
}

TEST(Snapshot, OnlyItsTypeMakesANumberATexture) {
  FakeMemory Memory;
  bundle::Job J;
  J.Sampled.Channels = 4;
  J.Fields = {{"n", 0, 0, 8, 0, "i64"}, {"image", 0, 8, 8, 0, "tex"}};
  bundle::Launch L = launchWith({1, 1});
  ASSERT_TRUE(takeSnapshot(J, Memory, 1000, L));
  ASSERT_EQ(L.Pointers.size(), 1U);
  EXPECT_EQ(L.Pointers[0].Offset, 8U);
  EXPECT_EQ(L.Textures.at(0).Offset, 8U);
  EXPECT_EQ(L.Buffers.at(L.Textures[0].Buffer).Bytes.view(), words({3, 4}));
}

TEST(Sampler, PicksTheFirstASecondShapeAndALateOne) {
  Sampler Samples;
  std::vector<unsigned> Picked;
  for (unsigned Count = 1; Count <= 100; ++Count)
    if (Samples.picks({{1 + Count / 5, 1, 1}}))
      Picked.push_back(Count);
  EXPECT_EQ(Picked, (std::vector<unsigned>{1, 5, 16}));
}

} // namespace
