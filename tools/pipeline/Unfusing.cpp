#include "tools/pipeline/Unfusing.h"

using namespace llvm;

namespace fpin {

static void splitReferences(const Project &P, ArrayRef<Target> Targets,
                            const Selection &Edits) {
  std::vector<std::set<InstructionRef>> Sums(P.Units.size());
  for (unsigned Index : make_first_range(Edits))
    for (const auto &[Id, Uses] : Targets[Index].Uses)
      for (const SumUse &Use : Uses)
        Sums[Id.Unit].insert(Use.Instruction);
  for (auto [U, Own] : zip(P.Units, Sums))
    U->Reference->readAsUnfused(Own);
}

Expected<SearchResult>
unfuseChosenSites(const Project &P, ArrayRef<Target> Targets, Judge &Verifier) {
  constexpr unsigned MaxRounds = 8;
  Selection Chosen;
  for (auto [Index, T] : enumerate(Targets))
    if (T.wantsEdit())
      Chosen[Index] = 0;
  splitReferences(P, Targets, Chosen);
  Selection Edits = Chosen;
  std::shared_ptr<Refusal> Refused;
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    FPIN_TRY(Tried, Verifier.attempt(Edits, Builds::Kept));
    std::set<unsigned> Moved;
    std::vector<Objection> Broken =
        Verifier.breakagesBy(Edits, Tried.Text.Files);
    Refused = Broken.empty() ? nullptr : Broken[0].Evidence;
    for (auto [UnitIndex, Made] : enumerate(Tried.Outcomes)) {
      if (!Made.Failure.empty())
        Refused = std::make_shared<Refusal>(refusalOfBuild(Made));
      for (auto [Index, C] : enumerate(Made.Verdicts)) {
        if (C.holds() || !P.Units[UnitIndex]->applies())
          continue;
        KernelId Id{static_cast<unsigned>(UnitIndex),
                    static_cast<unsigned>(Index)};
        Refused = std::make_shared<Refusal>(Refusal{
            {Cause::RewriteUnproven,
             "with the rewrite, fpin cannot show that no other sum moves: " +
                 C.Why.Message}});
        Moved.merge(targetsAt(Targets, Id, C.Moved));
      }
    }
    if (!Refused)
      return SearchResult{Edits};

    Selection Before = Edits;
    for (unsigned Index : Moved)
      if (unsigned Next = Edits.contains(Index) ? Edits[Index] + 1 : 0;
          Next < Targets[Index].Plan.Choices.size())
        Edits[Index] = Next;
    if (Edits == Before)
      break;
  }
  splitReferences(P, Targets, {});
  SearchResult Nothing;
  for (unsigned Index : make_first_range(Chosen))
    Nothing.Refusals[Index] = Refused;
  return Nothing;
}

} // namespace fpin
