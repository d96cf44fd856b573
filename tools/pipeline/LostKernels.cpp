#include "tools/pipeline/LostKernels.h"

using namespace llvm;

namespace fpin {

static bool losesItsKernels(const Target &T) {
  return T.Plan.Obstacle.Kind == Cause::UsesDisagree &&
         all_of(T.Plan.Choices,
                [](const Choice &C) { return C.Exception == Choice::None; });
}

static bool isLong(const Project &P, KernelId Id) {
  const Unit &U = *P.Units[Id.Unit];
  return U.Reference->cubin()
             .costOf(P.kernel(Id).Function->Name)
             .Instructions >= InstructionsPerBuild * U.buildsPerRound();
}

void LostKernels::withholdEdits(const Project &P,
                                MutableArrayRef<Target> Targets) {
  for (const Target &T : make_filter_range(Targets, losesItsKernels))
    for (const auto &[Id, Uses] : T.Uses)
      // A sum that did not fuse stays so with fusion off.
      if (isLong(P, Id) && any_of(Uses, [](const SumUse &Use) {
            return Use.FusedSide && !Use.Indifferent;
          }))
        Lost.try_emplace(Id, T.Site.Where);

  while (!Targets.empty()) {
    MutableArrayRef<Target> Portions = Targets.take_while(
        [&](const Target &T) { return T.isSamePlaceAs(Targets[0]); });
    Targets = Targets.drop_front(Portions.size());
    std::set<KernelId> Served;
    for (const Target &T : Portions)
      for (KernelId Id : make_first_range(T.Uses))
        if (!P.Units[Id.Unit]->IsCompanion)
          Served.insert(Id);
    if (Served.empty() ||
        !all_of(Served, [&](KernelId Id) { return Lost.contains(Id); }))
      continue;
    KernelId First = *Served.begin();
    const Position &Sum = Lost.at(First);
    for (Target &T :
         make_filter_range(Portions, std::mem_fn(&Target::wantsEdit))) {
      T.IsWithheld = true;
      T.Plan.Choices.clear();
      if (!T.Plan.Obstacle)
        T.Plan.Obstacle = {
            Cause::KernelLost,
            P.Units[First.Unit]->labelOf(P.kernel(First)) +
                " is long, and cannot be pinned while the uses of the sum at " +
                Position{Sum.File, Sum.Line}.str() + " disagree"};
    }
  }
}

} // namespace fpin
