#include "tools/pipeline/Search.h"
#include "llvm/ADT/SetOperations.h"

using namespace llvm;

namespace fpin {
namespace {

/// Targets that are tried together.
using Group = std::vector<unsigned>;
/// Groups that share kernels, and so must be tried one at a time, from the
/// last.
using Cluster = std::vector<Group>;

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

  /// Sorts the targets of \p Groups by the kernels that they share. A cluster
  /// falls apart once those that joined it are settled.
  static std::vector<Cluster> clustersOf(ArrayRef<Objection> Objections,
                                         ArrayRef<Group> Groups) {
    std::set<unsigned> Open;
    for (const Group &Each : Groups)
      Open.insert(Each.begin(), Each.end());
    std::vector<std::set<unsigned>> Sets;
    for (const Objection &F : Objections) {
      std::set<unsigned> Joined = set_intersection(F.Suspects, Open);
      erase_if(Sets, [&](std::set<unsigned> &Other) {
        if (!set_intersects(Joined, Other))
          return false;
        Joined.merge(Other);
        return true;
      });
      if (!Joined.empty())
        Sets.push_back(std::move(Joined));
    }
    std::vector<Cluster> Clusters(Sets.size());
    for (auto [Members, C] : zip(Sets, Clusters))
      for (Group Own : Groups) {
        erase_if(Own, [&](unsigned Index) { return !Members.contains(Index); });
        if (!Own.empty())
          C.push_back(std::move(Own));
      }
    return Clusters;
  }

  /// Takes the suspects out, and adds them back by halves. Each compile tries
  /// one group of every cluster.
  Error bisect(ArrayRef<Objection> Known) {
    Selection Waiting;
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
    std::map<unsigned, std::shared_ptr<Refusal>> Reasons;
    for (const Objection &F : Known)
      for (unsigned Index : F.Suspects)
        Reasons.try_emplace(Index, F.Evidence);
    std::vector<Group> Groups(Shared + 1);
    for (unsigned Index : make_first_range(Reasons)) {
      Groups[Ranks.emplace(Index, Plain).first->second].push_back(Index);
      Waiting.insert(Result.Edits.extract(Index));
    }

    // Other kernels lose their pins without the shared edits, so those get one
    // try whatever is left.
    for (bool IsOwed = is_contained(make_second_range(Ranks), Shared);
         std::exchange(IsOwed, false) || Verifier.hasRoundsLeft();) {
      std::vector<Cluster> Clusters =
          clustersOf(Known, std::exchange(Groups, {}));
      if (Clusters.empty())
        break;
      Selection Edits = Result.Edits;
      for (const Cluster &C : Clusters)
        for (unsigned Index : C.back())
          Edits[Index] = Waiting[Index];
      FPIN_TRY(Objections, Verifier.likelyObjectionsTo(Edits));
      for (Cluster &C : Clusters) {
        settle(C, Objections, Waiting);
        append_range(Groups, C);
      }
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
    Group Tried = std::move(C.back());
    C.pop_back();
    const Objection *Against = nullptr;
    // An edit whose kernels are all kept is in, whatever its group did.
    erase_if(Tried, [&](unsigned Index) {
      const auto *Own = find_if(Objections, [&](const Objection &F) {
        return F.Suspects.contains(Index);
      });
      if (Own != Objections.end())
        Against = Own;
      else
        Result.Edits.insert(Waiting.extract(Index));
      return Own == Objections.end();
    });
    if (Tried.size() > 1) {
      auto Middle = Tried.begin() + static_cast<ptrdiff_t>(Tried.size() / 2);
      C.emplace_back(Middle, Tried.end());
      C.emplace_back(Tried.begin(), Middle);
    } else if (Against && advance(Tried[0], *Against, Waiting)) {
      C.insert(C.begin(), Tried);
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
