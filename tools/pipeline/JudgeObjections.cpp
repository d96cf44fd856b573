// The judge's part in a search: makes objections of verdicts, holds loops, and
// counts the rounds.
#include "support/Process.h"
#include "tools/pipeline/Judge.h"
#include "verify/compare/Compare.h"

using namespace llvm;

namespace fpin {

bool Tolerant::hasRoundsLeft() const {
  // However little of a project they rebuild, the search must end soon.
  constexpr double LeastPart = 1.0 / 12;
  // An edit that does not compile costs its file all the others, and is worth
  // the search.
  double Built =
      Verifier.hasBrokenABuild() ? 0 : Verifier.roundsSpent() - Start;
  return std::max(Built, Asked * LeastPart) + LeastPart / 2 < Rounds;
}

Refusal refusalOfBuild(const Outcome &Failed) {
  return {{Cause::RewriteDoesNotBuild,
           "the rewrite does not build: " + firstError(Failed.Failure)}};
}

double Judge::roundsSpent() const {
  // Starting the compilers costs about as much as so many bytes of PTX.
  constexpr size_t Start = 100'000;
  double Spent = 0, Whole = 0, Most = 0;
  for (auto [U, Count] : zip(Units, Guessed)) {
    auto Size = static_cast<double>(Start + U->Reference->ptx().Text.size());
    Spent += (Count.Builds + Count.InVain) * Size / U->buildsPerRound();
    Whole += Size;
    Most =
        std::max(Most, static_cast<double>(Count.Builds) / U->buildsPerRound());
  }
  return Units.empty() ? 0 : std::max(Spent / Whole, Most / 2);
}

std::set<unsigned> Judge::editsReadBy(const Unit &U,
                                      const Selection &Edits) const {
  std::set<unsigned> Found, All;
  for (unsigned Index : make_first_range(Edits)) {
    All.insert(Index);
    if (readsAny(U.build(), Proposed.Targets[Index].Site.files()))
      Found.insert(Index);
  }
  // It may read nothing edited but the helper file.
  return Found.empty() ? All : Found;
}

std::vector<Objection> Judge::breakagesBy(const Selection &Edits,
                                          const FileTexts &Files) const {
  std::vector<Objection> Objections;
  for (const std::unique_ptr<Frontend> &Each : Proposed.Languages)
    for (const Breakage &Broken : Each->breakagesBy(Files, Proposed.Helpers)) {
      Objection &New = Objections.emplace_back(
          Objection{.Evidence = std::make_shared<Refusal>(Refusal{
                        {Cause::RewriteDoesNotBuild, Broken.Message}})});
      for (unsigned Index : make_first_range(Edits))
        if (any_of(Proposed.Targets[Index].Site.files(),
                   [&](const std::string &File) {
                     return Broken.Files.contains(File);
                   }))
          New.Suspects.insert(Index);
      // It may read nothing edited but a call or the helper file.
      if (New.Suspects.empty())
        for (unsigned Index : make_first_range(Edits))
          New.Suspects.insert(Index);
    }
  return Objections;
}

static bool tolerates(Tolerance Tolerated, const Comparison &C) {
  return C.holds() || Tolerated == Tolerance::AnyChange ||
         (Tolerated == Tolerance::OtherFusion && C.DiffersOnlyInFusion) ||
         (Tolerated == Tolerance::Unproven && C.Kind == Verdict::Unproven &&
          C.Moved.empty());
}

Expected<bool> Judge::holdLoops(const Selection &Edits, const Trial &Tried,
                                Tolerance Tolerated) {
  std::map<unsigned, std::vector<unsigned>> Open;
  for (auto [Index, Made] : enumerate(Tried.Outcomes))
    for (unsigned Kernel : Made.Reshaped)
      if (!tolerates(Tolerated, Made.Verdicts[Kernel]) &&
          Holds.mayHelp({static_cast<unsigned>(Index), Kernel}))
        Open[Index].push_back(Kernel);
  bool HasChanged = false;
  for (bool Again = !Open.empty(); Again; HasChanged |= Again) {
    FPIN_TRY(Text, render(Edits));
    std::vector<std::vector<ResizedLoop>> Found(Units.size());
    Run.Pool.forEach(Open.size(), [&](size_t Rank) {
      const auto &[Index, Kernels] = *std::next(Open.begin(), Rank);
      // The verdict stands with or without a hold.
      consumeError(Holds
                       .findResized(Index, Kernels,
                                    Units[Index]->overlayOf(Text.Files,
                                                            Proposed.Helpers),
                                    draftOf(Index, Edits))
                       .moveInto(Found[Index]));
    });
    Again = Holds.adjust(Found, Edits);
  }
  // To look for a hold in vain costs about as much as a guess.
  for (unsigned Index : make_first_range(Open))
    Guessed[Index].InVain +=
        !HasChanged && !std::exchange(Guessed[Index].SoughtHolds, true);
  return HasChanged;
}

Error Judge::releaseLoops(const Selection &Edits) {
  auto CountKept = [](const Trial &Tried) {
    size_t Count = 0;
    for (const Outcome &Each : Tried.Outcomes)
      Count += count_if(Each.Verdicts,
                        [](const Comparison &C) {
                          return C.holds() || C.DiffersOnlyInFusion;
                        }) +
               count_if(Each.Verdicts, std::mem_fn(&Comparison::holds));
    return Count;
  };
  for (const HeldLoop &Each : Holds.neededBy(Edits)) {
    FPIN_TRY(Held, attempt(Edits, Builds::Draft));
    Holds.setReleased(Each.Loop, true);
    FPIN_TRY(Free, attempt(Edits, Builds::Draft));
    Holds.setReleased(Each.Loop, CountKept(Free) >= CountKept(Held));
  }
  return Error::success();
}

Expected<std::vector<Objection>>
Judge::objectionsTo(const Selection &Edits, Tolerance Tolerated, Builds Which) {
  FPIN_TRY(Tried, attempt(Edits, Which));
  FPIN_TRY(HasNewHolds, holdLoops(Edits, Tried, Tolerated));
  if (HasNewHolds) {
    FPIN_TRY(Likely, objectionsTo(Edits, Tolerated, Builds::Draft));
    return Likely.empty() ? objectionsTo(Edits, Tolerated, Which)
                          : std::move(Likely);
  }
  std::vector<Objection> Objections;
  auto IsKept = [&](KernelId Id) {
    ArrayRef<Comparison> Verdicts = Tried.Outcomes[Id.Unit].Verdicts;
    return !Verdicts.empty() && Verdicts[Id.Kernel].holds();
  };
  for (auto [UnitIndex, U, Made] : enumerate(Units, Tried.Outcomes)) {
    if (!Made.Failure.empty())
      Objections.push_back({editsReadBy(*U, Edits),
                            {},
                            std::make_shared<Refusal>(refusalOfBuild(Made))});
    // A build that does not fuse is bound to move, and has no veto.
    if (!U->applies())
      continue;
    for (auto [Index, C] : enumerate(Made.Verdicts)) {
      if (tolerates(Tolerated, C))
        continue;
      KernelId Id{static_cast<unsigned>(UnitIndex),
                  static_cast<unsigned>(Index)};
      bool Differs = C.Kind == Verdict::Differs;
      Reason Why{Differs ? Cause::RewriteDiffers : Cause::RewriteUnproven,
                 "with the rewrite, " + U->labelOf(U->Kernels[Index]) +
                     (Differs ? " is not kept: " : " is unproven: ") +
                     C.Why.Message};
      Objection &New = Objections.emplace_back(
          Objection{.Evidence = std::make_shared<Refusal>(
                        Refusal{Why, Edits, Id, C, Made.Setting})});
      auto EditsAt = [&](ArrayRef<InstructionRef> Sums) {
        std::set<unsigned> Found = targetsAt(Proposed.Targets, Id, Sums);
        std::erase_if(Found,
                      [&](unsigned Target) { return !Edits.contains(Target); });
        return Found;
      };
      if (U->LocatesSites) {
        New.Guilty = EditsAt(C.Blamed);
        New.Doubted = EditsAt(C.Moved);
      }
      for (unsigned Target : make_first_range(Edits))
        if (const auto &Uses = Proposed.Targets[Target].Uses;
            Uses.contains(Id)) {
          New.Suspects.insert(Target);
          if (any_of(make_first_range(Uses), IsKept))
            New.Shared.insert(Target);
        }
      if (New.Suspects.empty())
        New.Suspects = editsReadBy(*U, Edits);
    }
  }
  // Edits seldom break a build without kernels, so until some do, those builds
  // see only what may be final.
  if (HasBrokenABuild || (Objections.empty() && Which == Builds::Kept))
    append_range(Objections, breakagesBy(Edits, Tried.Text.Files));
  HasBrokenABuild |= any_of(
      Objections, [](const Objection &F) { return !F.Evidence->Verdict; });
  return Objections;
}

Error Judge::locate(Refusal &Which) {
  assert(Which.Verdict && "a build that failed has no place to find");
  Unit &U = *Units[Which.Kernel.Unit];
  FPIN_TRY(Text, render(Which.Edits));
  FPIN_TRY(New, compile(U, U.overlayOf(Text.Files, Proposed.Helpers),
                        Which.Setting));
  return fpin::locate(*U.Reference, *U.Kernels[Which.Kernel.Kernel].Function,
                      New, *Which.Verdict);
}

} // namespace fpin
