#include "tools/pipeline/SwitchingOff.h"

using namespace llvm;

namespace fpin {
namespace {

class Switcher {
public:
  Switcher(const Project &P, ArrayRef<Target> Targets, Tolerance Accepts,
           unsigned Rounds, Judge &Verifier)
      : P(P), Targets(Targets), Accepts(Accepts), Rounds(Rounds),
        Verifier(Verifier) {
    for (auto [Index, U] : enumerate(P.Units))
      if (U->applies() && !U->IsCompanion)
        Verifier.Switched.insert(Index);
    for (auto [Index, T] : enumerate(Targets))
      if (T.wantsEdit())
        Result.Edits[Index] = 0;
  }

  Expected<SearchResult> run(Switching Aim) {
    FPIN_CHECK(dropWhatFails(Tolerance::AnyChange, /*Confirms=*/false));
    FPIN_CHECK(chooseSpellings());
    FPIN_CHECK(Aim == Switching::Settle
                   ? dropWhatFails(Tolerance::OtherFusion, /*Confirms=*/true)
                   : keepWhatLetsFilesSwitch());
    return std::move(Result);
  }

private:
  /// Another choice for a target, which may mend a kernel.
  using Attempt = std::pair<unsigned, unsigned>;

  Error dropWhatFails(Tolerance Tolerated, bool Confirms) {
    std::map<unsigned, ArrayRef<Choice>> Choices;
    for (auto [Index, Chosen] : Result.Edits)
      Choices[Index] =
          ArrayRef(Targets[Index].Plan.Choices).take_front(Chosen + 1);
    Tolerant AsAsked(Verifier, Tolerated, Rounds, Confirms);
    FPIN_TRY(Found, searchEdits(Choices, AsAsked, Result.Edits));
    Result.Edits = std::move(Found.Edits);
    Result.Refusals.merge(Found.Refusals);
    return Error::success();
  }

  /// The next choice of each guilty target. If there is none, one guess.
  std::vector<Attempt> attemptsAgainst(const Objection &F) {
    std::vector<Attempt> Found;
    for (unsigned Index : F.Guilty.empty() ? F.Suspects : F.Guilty) {
      for (unsigned Number = 1; Number < Targets[Index].Plan.Choices.size();
           ++Number)
        if (Tried.emplace(Index, Number).second) {
          Found.emplace_back(Index, Number);
          break;
        }
      if (F.Guilty.empty() && !Found.empty())
        break;
    }
    return Found;
  }

  /// No choice of spellings helps a kernel in which a sum has none.
  bool isHopeless(const Objection &F) const {
    return !F.Evidence->Verdict ||
           any_of(F.Evidence->Verdict->Moved, [&](const InstructionRef &Sum) {
             return none_of(
                 targetsAt(Targets, F.Evidence->Kernel, Sum),
                 [&](unsigned Index) { return Result.Edits.contains(Index); });
           });
  }

  /// Each round is one compile, and keeps the attempts that were an advance.
  Error chooseSpellings() {
    constexpr unsigned MaxRounds = 12;
    FPIN_TRY(Open, Verifier.objectionsTo(Result.Edits, Tolerance::None,
                                         Builds::Draft));
    for (unsigned Round = 0; Round < MaxRounds; ++Round) {
      Selection Edits = Result.Edits;
      std::vector<std::pair<const Objection *, Attempt>> Attempts;
      for (const Objection &F : Open)
        for (Attempt Each :
             isHopeless(F) ? std::vector<Attempt>() : attemptsAgainst(F)) {
          Attempts.emplace_back(&F, Each);
          Edits[Each.first] = Each.second;
        }
      if (Attempts.empty())
        break;
      FPIN_TRY(Left,
               Verifier.objectionsTo(Edits, Tolerance::None, Builds::Draft));
      for (auto [Before, Each] : Attempts)
        if (none_of(Left, [&, Before = Before,
                           Index = Each.first](const Objection &After) {
              return stillStands(*Before, After, Index, Open);
            }))
          Result.Edits[Each.first] = Each.second;
      FPIN_CHECK(
          Verifier.objectionsTo(Result.Edits, Tolerance::None, Builds::Draft)
              .moveInto(Open));
    }
    return Error::success();
  }

  /// Whether \p After shows that the attempt at target \p Index did not answer
  /// \p Before, or raised an objection that is not among the \p Known.
  static bool stillStands(const Objection &Before, const Objection &After,
                          unsigned Index, ArrayRef<Objection> Known) {
    auto IsSameKernel = [&](const Objection &Other) {
      return After.Evidence->Verdict && Other.Evidence->Verdict &&
             After.Evidence->Kernel == Other.Evidence->Kernel;
    };
    if (After.Guilty.contains(Index) ||
        (IsSameKernel(Before) && Before.Guilty.empty()))
      return true;
    return After.Suspects.contains(Index) && none_of(Known, IsSameKernel);
  }

  /// A file with a kernel that is not kept stays as it is, with fusion on. What
  /// it reads of the other files' edits must then be kept in that build.
  Error keepWhatLetsFilesSwitch() {
    for (bool IsConfirmed = false;;) {
      FPIN_TRY(Objections, Verifier.objectionsTo(Result.Edits, Accepts));
      if (Objections.empty() && IsConfirmed)
        return Error::success();
      IsConfirmed = Objections.empty();
      if (IsConfirmed) {
        FPIN_CHECK(Verifier.releaseLoops(Result.Edits));
        FPIN_CHECK(Verifier.confirm(Result.Edits));
      }
      std::set<unsigned> Before = Verifier.Switched;
      for (const Objection &F : Objections) {
        bool IsOwn =
            F.Evidence->Verdict && Before.contains(F.Evidence->Kernel.Unit);
        if (IsOwn)
          keepFusionOn(F.Evidence->Kernel.Unit);
        for (unsigned Index : F.Guilty.empty() ? F.Suspects : F.Guilty) {
          if (!IsOwn || !isHopeless(F) || !F.Guilty.empty())
            Result.Refusals.try_emplace(Index, F.Evidence);
          if (!IsOwn)
            Result.Edits.erase(Index);
        }
        if (!IsOwn && F.Suspects.empty())
          return fail("a build changed that has no edits: " +
                      F.Evidence->Why.Message);
      }
      dropUnneededEdits();
    }
  }

  /// A file has one flag for all its builds.
  void keepFusionOn(unsigned UnitIndex) {
    std::erase_if(Verifier.Switched, [&](unsigned Other) {
      return P.Units[Other]->build().source() ==
             P.Units[UnitIndex]->build().source();
    });
  }

  void dropUnneededEdits() {
    auto Unneeded = std::make_shared<Refusal>(
        Refusal{{Cause::FileKeepsFusion,
                 "its file keeps fusion on for another site's sake"}});
    for (auto [Index, T] : enumerate(Targets))
      if (none_of(make_first_range(T.Uses),
                  [&](KernelId Id) {
                    return Verifier.Switched.contains(Id.Unit);
                  }) &&
          Result.Edits.erase(Index))
        Result.Refusals.try_emplace(Index, Unneeded);
  }

  const Project &P;
  ArrayRef<Target> Targets;
  Tolerance Accepts;
  unsigned Rounds;
  Judge &Verifier;
  SearchResult Result;
  std::set<Attempt> Tried;
};

} // namespace

Expected<SearchResult> switchOff(const Project &P, ArrayRef<Target> Targets,
                                 Switching Aim, Tolerance Accepts,
                                 unsigned Rounds, Judge &Verifier) {
  return Switcher(P, Targets, Accepts, Rounds, Verifier).run(Aim);
}

} // namespace fpin
