#include "tools/pipeline/Search.h"

using namespace llvm;

namespace fpin {
namespace {

/// A kernel that is not kept, or a build that failed.
struct Failure {
  unsigned Unit;
  /// The edited targets that may be the cause, and those seen to be.
  std::set<unsigned> Suspects, Guilty;
  std::string Reason;
};

/// Targets that share kernels, and so must be tried one group at a time.
struct Cluster {
  std::set<unsigned> Members;
  std::vector<std::vector<unsigned>> Groups;
};

class Search {
public:
  Search(const Project &P, Judge &Verifier, Tolerance Accepts, Selection Start)
      : P(P), Verifier(Verifier), Accepts(Accepts),
        Result{std::move(Start), {}} {
    for (auto [Index, T] : enumerate(P.Targets))
      if (!T.Unwanted && !T.How.Choices.empty())
        Result.Edits.try_emplace(Index, 0);
  }

  Expected<SearchResult> run() {
    FPIN_TRY(Left, followBlame());
    if (!Left.empty())
      FPIN_CHECK(bisect(Left));
    // What is returned has been verified as a whole, whatever led to it.
    for (bool Confirmed = false;;) {
      FPIN_TRY(Failures, failuresOf(Result.Edits));
      if (Failures.empty() && Confirmed)
        return std::move(Result);
      Confirmed = Failures.empty();
      if (Confirmed)
        FPIN_CHECK(Verifier.confirm(Result.Edits));
      for (const Failure &F : Failures) {
        if (F.Suspects.empty())
          return fail("a build changed that has no edits: " + F.Reason);
        for (unsigned Index : F.Suspects) {
          Result.Edits.erase(Index);
          Result.Refusals.try_emplace(Index, F.Reason);
        }
      }
    }
  }

private:
  Expected<std::vector<Failure>> failuresOf(const Selection &Edits) {
    FPIN_TRY(Tried, Verifier.attempt(Edits, /*Other=*/false));
    std::vector<Failure> Failures;
    for (auto [UnitIndex, Made] : enumerate(Tried.Outcomes)) {
      const Unit &U = *P.Units[UnitIndex];
      if (!Made->Failure.empty())
        Failures.push_back(
            {static_cast<unsigned>(UnitIndex),
             editsReadBy(U, Edits),
             {},
             "the rewrite does not build: " + firstError(Made->Failure)});
      // A build that does not fuse is bound to move, and has no veto.
      for (auto [Index, C] : enumerate(U.applies() ? ArrayRef(Made->Verdicts)
                                                   : ArrayRef<Comparison>())) {
        if (C.holds() || Accepts == Tolerance::AnyChange ||
            (Accepts == Tolerance::Unproven && C.Kind == Verdict::Unproven &&
             C.Moved.empty()))
          continue;
        KernelId Id{static_cast<unsigned>(UnitIndex),
                    static_cast<unsigned>(Index)};
        Failure F{
            Id.Unit,
            {},
            Verifier.namesCulprits() ? P.targetsAt(Id, C.Moved)
                                     : std::set<unsigned>(),
            "with the rewrite, " + U.labelOf(U.Kernels[Index]) + " is " +
                (C.Kind == Verdict::Differs ? "not kept: " : "unproven: ") +
                C.Why.Message};
        std::erase_if(F.Guilty,
                      [&](unsigned Target) { return !Edits.contains(Target); });
        for (unsigned Target : make_first_range(Edits))
          if (P.Targets[Target].Uses.contains(Id))
            F.Suspects.insert(Target);
        if (F.Suspects.empty())
          F.Suspects = editsReadBy(U, Edits);
        Failures.push_back(std::move(F));
      }
    }
    return Failures;
  }

  std::set<unsigned> editsReadBy(const Unit &U, const Selection &Edits) const {
    std::set<unsigned> Found, All;
    for (unsigned Index : make_first_range(Edits)) {
      All.insert(Index);
      if (any_of(U.build().dependencies(), [&](const Dependency &File) {
            return File.Real == P.Targets[Index].Where.Where.File;
          }))
        Found.insert(Index);
    }
    // It may read nothing edited but the helper file.
    return Found.empty() ? All : Found;
  }

  /// Moves a target on to its next choice. Returns false if it has none.
  bool advance(unsigned Index, const Failure &Cause, Selection &In) {
    Result.Refusals.try_emplace(Index, Cause.Reason);
    ArrayRef<Choice> Choices = P.Targets[Index].How.Choices;
    // A rounding that moved is not mended by a loop's shape.
    bool Moved = Cause.Guilty.contains(Index);
    unsigned Next = ++In[Index];
    if (Next < Choices.size() && !(Moved && Choices[Next].Unroll))
      return true;
    In.erase(Index);
    return false;
  }

  /// One compile tests every site, and the comparison names those that moved.
  /// Returns the failures that name none.
  Expected<std::vector<Failure>> followBlame() {
    constexpr unsigned MaxRounds = 12;
    for (unsigned Round = 0;; ++Round) {
      FPIN_TRY(Failures, failuresOf(Result.Edits));
      std::set<unsigned> Advanced;
      for (const Failure &F :
           Round < MaxRounds ? ArrayRef(Failures) : ArrayRef<Failure>())
        for (unsigned Index : F.Guilty)
          if (Advanced.insert(Index).second)
            advance(Index, F, Result.Edits);
      if (Advanced.empty())
        return std::move(Failures);
    }
  }

  static std::vector<Cluster> clustersOf(ArrayRef<Failure> Failures) {
    std::vector<Cluster> Clusters;
    for (const Failure &F : Failures) {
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
  Error bisect(ArrayRef<Failure> Known) {
    constexpr unsigned MaxRounds = 24;
    Selection Waiting;
    std::vector<Cluster> Clusters = clustersOf(Known);
    for (Cluster &C : Clusters) {
      C.Groups = {{C.Members.begin(), C.Members.end()}};
      for (unsigned Index : C.Members)
        Waiting.insert(Result.Edits.extract(Index));
    }
    std::map<unsigned, std::string> Reasons;
    for (const Failure &F : Known)
      for (unsigned Index : F.Suspects)
        Reasons.try_emplace(Index, F.Reason);

    for (unsigned Round = 0; Round < MaxRounds; ++Round) {
      erase_if(Clusters, [](const Cluster &C) { return C.Groups.empty(); });
      if (Clusters.empty())
        break;
      Selection Edits = Result.Edits;
      for (const Cluster &C : Clusters)
        for (unsigned Index : C.Groups.back())
          Edits[Index] = Waiting[Index];
      FPIN_TRY(Failures, failuresOf(Edits));
      for (Cluster &C : Clusters)
        settle(C, Failures, Waiting);
    }
    for (unsigned Index : make_first_range(Waiting))
      Result.Refusals.try_emplace(Index, Reasons[Index]);
    return Error::success();
  }

  void settle(Cluster &C, ArrayRef<Failure> Failures, Selection &Waiting) {
    std::vector<unsigned> Group = std::move(C.Groups.back());
    C.Groups.pop_back();
    const auto *Cause = find_if(Failures, [&](const Failure &F) {
      return any_of(Group,
                    [&](unsigned Index) { return F.Suspects.contains(Index); });
    });
    if (Cause == Failures.end()) {
      for (unsigned Index : Group)
        Result.Edits.insert(Waiting.extract(Index));
    } else if (Group.size() > 1) {
      auto Middle = Group.begin() + static_cast<ptrdiff_t>(Group.size() / 2);
      C.Groups.emplace_back(Middle, Group.end());
      C.Groups.emplace_back(Group.begin(), Middle);
    } else if (advance(Group[0], *Cause, Waiting)) {
      C.Groups.insert(C.Groups.begin(), Group);
    }
  }

  const Project &P;
  Judge &Verifier;
  Tolerance Accepts;
  SearchResult Result;
};

} // namespace

Expected<SearchResult> searchEdits(const Project &P, Judge &Verifier,
                                   Tolerance Accepts) {
  if (Accepts == Tolerance::AnyChange)
    return Search(P, Verifier, Accepts, {}).run();
  // A choice that can be proved is better than an earlier one that cannot.
  FPIN_TRY(Proved, Search(P, Verifier, Tolerance::None, {}).run());
  if (Accepts == Tolerance::None)
    return std::move(Proved);
  return Search(P, Verifier, Accepts, Proved.Edits).run();
}

} // namespace fpin
