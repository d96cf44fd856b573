#include "tools/pipeline/Unfusing.h"

using namespace llvm;

namespace fpin {

static void splitReferences(Project &P, const Selection &Edits) {
  std::vector<std::set<InstructionRef>> Sums(P.Units.size());
  for (unsigned Index : make_first_range(Edits))
    for (const auto &[Id, Uses] : P.Targets[Index].Uses)
      for (const SumUse &Use : Uses)
        Sums[Id.Unit].insert(Use.Instruction);
  for (auto [U, Own] : zip(P.Units, Sums))
    U->Reference->readAsUnfused(Own);
}

Expected<SearchResult> unfuseChosenSites(Project &P, Judge &Verifier) {
  constexpr unsigned MaxRounds = 8;
  Selection Chosen;
  for (auto [Index, T] : enumerate(P.Targets))
    if (!T.Unwanted && !T.How.Choices.empty())
      Chosen[Index] = 0;
  splitReferences(P, Chosen);
  Selection Edits = Chosen;
  std::string Reason;
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    FPIN_TRY(Tried, Verifier.attempt(Edits, /*Other=*/false));
    std::set<unsigned> Moved;
    Reason.clear();
    for (auto [UnitIndex, Made] : enumerate(Tried.Outcomes)) {
      if (!Made->Failure.empty())
        Reason = "the rewrite does not build: " + firstError(Made->Failure);
      for (auto [Index, C] : enumerate(Made->Verdicts)) {
        if (C.holds() || !P.Units[UnitIndex]->applies())
          continue;
        Reason =
            "with the rewrite, fpin cannot show that no other sum moves: " +
            C.Why.Message;
        Moved.merge(P.targetsAt(
            {static_cast<unsigned>(UnitIndex), static_cast<unsigned>(Index)},
            C.Moved));
      }
    }
    if (Reason.empty()) {
      for (unsigned Index : make_first_range(Edits))
        P.Targets[Index].Unwanted = false;
      return SearchResult{Edits, {}};
    }
    Selection Before = Edits;
    for (unsigned Index : Moved)
      if (unsigned Next = Edits.contains(Index) ? Edits[Index] + 1 : 0;
          Next < P.Targets[Index].How.Choices.size())
        Edits[Index] = Next;
    if (Edits == Before)
      break;
  }
  splitReferences(P, {});
  SearchResult Nothing;
  for (unsigned Index : make_first_range(Chosen))
    Nothing.Refusals[Index] = Reason;
  return Nothing;
}

} // namespace fpin
