#include "tools/pipeline/Search.h"
#include <gtest/gtest.h>

using namespace fpin;
using namespace llvm;

namespace {

/// One kernel that holds all the targets, and whose bad choices are known.
struct FakeKernel final : Referee {
  Expected<std::vector<Objection>>
  objectionsTo(const Selection &Edits) override {
    Builds.insert(Edits);
    Objection Found{.Evidence = std::make_shared<Refusal>(
                        Refusal{{Cause::RewriteUnproven, "no"}, Edits})};
    bool IsBad = false;
    for (auto [Target, Chosen] : Edits) {
      Found.Suspects.insert(Target);
      if (!Bad.contains({Target, Chosen}))
        continue;
      IsBad = true;
      if (NamesTheGuilty)
        Found.Guilty.insert(Target);
    }
    return IsBad ? std::vector{Found} : std::vector<Objection>();
  }
  Expected<std::vector<Objection>>
  likelyObjectionsTo(const Selection &Edits) override {
    return DraftsSeeNothing ? std::vector<Objection>() : objectionsTo(Edits);
  }
  bool hasRoundsLeft() const override { return Builds.size() <= Rounds; }
  Error simplify(const Selection &) override { return Error::success(); }
  Error confirm(const Selection &) override {
    Bad.merge(BadOnGpu);
    return Error::success();
  }

  SearchResult search(unsigned Targets, ArrayRef<Choice> Choices) {
    std::map<unsigned, ArrayRef<Choice>> All;
    for (unsigned Target = 0; Target < Targets; ++Target)
      All[Target] = Choices;
    return cantFail(searchEdits(All, *this));
  }

  /// Targets, with the index of a choice.
  std::set<std::pair<unsigned, unsigned>> Bad, BadOnGpu;
  bool NamesTheGuilty = false;
  bool DraftsSeeNothing = false;
  unsigned Rounds = 24;
  std::set<Selection> Builds;
};

TEST(Search, TakesFirstChoicesWhenNothingObjects) {
  FakeKernel Kernel;
  SearchResult Found = Kernel.search(3, std::vector<Choice>(2));
  EXPECT_EQ(Found.Edits, (Selection{{0, 0}, {1, 0}, {2, 0}}));
  EXPECT_TRUE(Found.Refusals.empty());
}

TEST(Search, MovesAllNamedSitesOnInOneRound) {
  FakeKernel Few, Many;
  Few.NamesTheGuilty = Many.NamesTheGuilty = true;
  Few.Bad = {{1, 0}};
  for (unsigned Target = 1; Target < 40; ++Target)
    Many.Bad.insert({Target, 0});
  EXPECT_EQ(Few.search(3, std::vector<Choice>(2)).Edits,
            (Selection{{0, 0}, {1, 1}, {2, 0}}));
  EXPECT_EQ(Many.search(40, std::vector<Choice>(2)).Edits.at(39), 1U);
  EXPECT_EQ(Many.Builds.size(), Few.Builds.size());
}

TEST(Search, FindsAnUnnamedCulpritByHalvesAndKeepsTheRest) {
  FakeKernel Kernel;
  Kernel.Bad = {{21, 0}};
  SearchResult Found = Kernel.search(32, std::vector<Choice>(1));
  EXPECT_EQ(Found.Edits.size(), 31U);
  EXPECT_FALSE(Found.Edits.contains(21));
  ASSERT_EQ(Found.Refusals.size(), 1U);
  EXPECT_TRUE(Found.Refusals.at(21)->Edits.contains(21));
  EXPECT_LT(Kernel.Builds.size(), 16U);
}

TEST(Search, TakesNoMoreBuildsForMoreSites) {
  FakeKernel Kernel;
  Kernel.Rounds = 4;
  Kernel.Bad = {{999, 0}};
  EXPECT_EQ(Kernel.search(1000, std::vector<Choice>(3)).Edits.size(), 937U);
  EXPECT_EQ(Kernel.Builds.size(), 1 + Kernel.Rounds);
}

TEST(Search, ReturnsNothingOnTheWordOfADraft) {
  FakeKernel Kernel;
  Kernel.DraftsSeeNothing = true;
  Kernel.Bad = {{2, 0}};
  EXPECT_FALSE(Kernel.search(4, std::vector<Choice>(1)).Edits.contains(2));
}

TEST(Search, DropsWhatTheLastTestRefutes) {
  FakeKernel Kernel;
  Kernel.BadOnGpu = {{0, 0}};
  SearchResult Found = Kernel.search(1, std::vector<Choice>(1));
  EXPECT_TRUE(Found.Edits.empty());
  EXPECT_EQ(Found.Refusals.at(0)->Why.Kind, Cause::RewriteUnproven);
}

TEST(Search, ReturnsNothingUnverifiedWhenItRunsOutOfRounds) {
  FakeKernel Kernel;
  for (unsigned Target = 0; Target < 200; Target += 2)
    Kernel.Bad.insert({Target, 0});
  SearchResult Found = Kernel.search(200, std::vector<Choice>(1));
  EXPECT_TRUE(cantFail(Kernel.objectionsTo(Found.Edits)).empty());
  EXPECT_EQ(Found.Edits.size() + Found.Refusals.size(), 200U);
  EXPECT_EQ(Found.Refusals.at(0)->Why.Kind, Cause::RewriteUnproven);
  EXPECT_EQ(Found.Refusals.at(199)->Why.Kind, Cause::SearchGaveUp);
}

/// Target 0 serves every kernel, and each has eight of its own.
struct FakeProject final : Referee {
  static constexpr unsigned Kernels = 5, Own = 8;

  Expected<std::vector<Objection>>
  objectionsTo(const Selection &Edits) override {
    Builds.insert(Edits);
    std::vector<Objection> All;
    for (unsigned First = 1; First < Kernels * Own; First += Own)
      if (Edits.contains(First)) {
        Objection &New = All.emplace_back(
            Objection{.Evidence = std::make_shared<Refusal>(), .Shared = {0}});
        for (unsigned Target : make_first_range(Edits))
          if (!Target || (First <= Target && Target < First + Own))
            New.Suspects.insert(Target);
      }
    return All;
  }
  Expected<std::vector<Objection>>
  likelyObjectionsTo(const Selection &Edits) override {
    return objectionsTo(Edits);
  }
  bool hasRoundsLeft() const override { return true; }
  Error simplify(const Selection &) override { return Error::success(); }
  Error confirm(const Selection &) override { return Error::success(); }

  std::set<Selection> Builds;
};

TEST(Search, HalvesAllKernelsAtOnceWhenTheirSharedEditIsIn) {
  FakeProject Fake;
  std::vector<Choice> One(1);
  std::map<unsigned, ArrayRef<Choice>> All;
  for (unsigned Target = 0; Target <= FakeProject::Kernels * FakeProject::Own;
       ++Target)
    All[Target] = One;
  EXPECT_EQ(cantFail(searchEdits(All, Fake)).Edits.size(),
            All.size() - FakeProject::Kernels);
  EXPECT_LE(Fake.Builds.size(), 9U);
}

} // namespace
