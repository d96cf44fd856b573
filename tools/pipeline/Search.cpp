#include "tools/pipeline/Search.h"

using namespace llvm;

namespace fpin {
namespace {

/// Targets that share kernels, and so must be tried one group at a time.
struct Cluster {
  std::set<unsigned> Members;
  std::vector<std::vector<unsigned>> Groups;
};

class Search {
public:
  Search(const std::map<unsigned, ArrayRef<Choice>> &ChoicesOf,
         Referee &Verifier, Selection Start)
      : ChoicesOf(ChoicesOf), Verifier(Verifier), Result{std::move(Start)} {
    for (unsigned Index : make_first_range(ChoicesOf))
      Result.Edits.try_emplace(Index, 0);
  }

  Expected<SearchResult> run() {
    // Mostly the first choices are right, and no draft is needed. What drafts
    // have settled may yet break a build that they leave out.
    constexpr unsigned Passes = 2;
    for (unsigned Pass = 0; Pass < Passes; ++Pass) {
      FPIN_TRY(First, Verifier.objectionsTo(Result.Edits));
      FPIN_TRY(Left, followBlame(std::move(First)));
      if (!Left.empty())
        FPIN_CHECK(bisect(Left));
      FPIN_CHECK(Verifier.simplify(Result.Edits));
    }
    // What is returned has been verified as a whole, whatever led to it.
    for (bool Confirmed = false;;) {
      FPIN_TRY(Objections, Verifier.objectionsTo(Result.Edits));
      if (Objections.empty() && Confirmed)
        return std::move(Result);
      Confirmed = Objections.empty();
      if (Confirmed)
        FPIN_CHECK(Verifier.confirm(Result.Edits));
      for (const Objection &F : Objections) {
        if (F.Suspects.empty())
          return fail("a build changed that has no edits: " +
                      F.Evidence->Why.Message);
        for (unsigned Index : F.Suspects) {
          Result.Edits.erase(Index);
          Result.Refusals.try_emplace(Index, F.Evidence);
        }
      }
    }
  }

private:
  /// Moves a target on to its next choice. Returns false if it has none.
  bool advance(unsigned Index, const Objection &Against, Selection &In) {
    Result.Refusals.try_emplace(Index, Against.Evidence);
    if (++In[Index] < ChoicesOf.at(Index).size())
      return true;
    In.erase(Index);
    return false;
  }

  /// One compile tests every site, and the comparison names those that moved.
  /// Returns the objections that name none.
  Expected<std::vector<Objection>>
  followBlame(std::vector<Objection> Objections) {
    while (Verifier.hasRoundsLeft()) {
      std::set<unsigned> Advanced;
      for (const Objection &F : Objections)
        for (unsigned Index : F.Guilty)
          if (Advanced.insert(Index).second)
            advance(Index, F, Result.Edits);
      if (Advanced.empty())
        break;
      FPIN_CHECK(
          Verifier.likelyObjectionsTo(Result.Edits).moveInto(Objections));
    }
    return std::move(Objections);
  }

  static std::vector<Cluster> clustersOf(ArrayRef<Objection> Objections) {
    std::vector<Cluster> Clusters;
    for (const Objection &F : Objections) {
      Cluster Joined{F.Suspects, {}};
      erase_if(Clusters, [&](Cluster &Other) {
        if (none_of(F.Suspects, [&](unsigned Index) {
              return Other.Members.contains(Index);
            }))
          return false;
        Joined.Members.merge(Other.Members);
        return true;
      });
      Clusters.push_back(std::move(Joined));
    }
    return Clusters;
  }

  /// Takes the suspects out, and adds them back by halves. Each compile tries
  /// one group of every cluster.
  Error bisect(ArrayRef<Objection> Known) {
    Selection Waiting;
    std::vector<Cluster> Clusters = clustersOf(Known);
    // The last group is tried first: what other kernels wait for, before the
    // rounds run out. What seems to have moved can wait.
    enum Rank : uint8_t { Doubted, Plain, Shared };
    std::map<unsigned, Rank> Ranks;
    for (const Objection &F : Known)
      for (unsigned Index : F.Doubted)
        Ranks.emplace(Index, Doubted);
    for (const Objection &F : Known)
      for (unsigned Index : F.Shared)
        Ranks.emplace(Index, Shared);
    for (Cluster &C : Clusters) {
      C.Groups.resize(Shared + 1);
      for (unsigned Index : C.Members) {
        C.Groups[Ranks.emplace(Index, Plain).first->second].push_back(Index);
        Waiting.insert(Result.Edits.extract(Index));
      }
      erase_if(C.Groups, std::mem_fn(&std::vector<unsigned>::empty));
    }
    std::map<unsigned, std::shared_ptr<Refusal>> Reasons;
    for (const Objection &F : Known)
      for (unsigned Index : F.Suspects)
        Reasons.try_emplace(Index, F.Evidence);

    // Other kernels lose their pins without the shared edits, so those get one
    // try whatever is left.
    for (bool IsOwed = is_contained(make_second_range(Ranks), Shared);
         std::exchange(IsOwed, false) || Verifier.hasRoundsLeft();) {
      erase_if(Clusters, [](const Cluster &C) { return C.Groups.empty(); });
      if (Clusters.empty())
        break;
      Selection Edits = Result.Edits;
      for (const Cluster &C : Clusters)
        for (unsigned Index : C.Groups.back())
          Edits[Index] = Waiting[Index];
      FPIN_TRY(Objections, Verifier.likelyObjectionsTo(Edits));
      for (Cluster &C : Clusters)
        settle(C, Objections, Waiting);
    }
    // Nothing shows that these are at fault.
    for (unsigned Index : make_first_range(Waiting))
      Result.Refusals.try_emplace(
          Index, std::make_shared<Refusal>(
                     Refusal{{Cause::SearchGaveUp,
                              "the search ran out of rounds before it had "
                              "tried this edit alone; among others, " +
                                  Reasons[Index]->Why.Message}}));
    return Error::success();
  }

  void settle(Cluster &C, ArrayRef<Objection> Objections, Selection &Waiting) {
    std::vector<unsigned> Group = std::move(C.Groups.back());
    C.Groups.pop_back();
    const Objection *Against = nullptr;
    // An edit whose kernels are all kept is in, whatever its group did.
    erase_if(Group, [&](unsigned Index) {
      const auto *Own = find_if(Objections, [&](const Objection &F) {
        return F.Suspects.contains(Index);
      });
      if (Own != Objections.end())
        Against = Own;
      else
        Result.Edits.insert(Waiting.extract(Index));
      return Own == Objections.end();
    });
    if (Group.size() > 1) {
      auto Middle = Group.begin() + static_cast<ptrdiff_t>(Group.size() / 2);
      C.Groups.emplace_back(Middle, Group.end());
      C.Groups.emplace_back(Group.begin(), Middle);
    } else if (Against && advance(Group[0], *Against, Waiting)) {
      C.Groups.insert(C.Groups.begin(), Group);
    }
  }

  const std::map<unsigned, ArrayRef<Choice>> &ChoicesOf;
  Referee &Verifier;
  SearchResult Result;
};

} // namespace

Expected<SearchResult>
searchEdits(const std::map<unsigned, ArrayRef<Choice>> &Choices,
            Referee &Verifier, Selection Start) {
  return Search(Choices, Verifier, std::move(Start)).run();
}

} // namespace fpin
