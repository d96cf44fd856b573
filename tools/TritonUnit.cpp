#include "tools/TritonUnit.h"
#include "matchers/TritonMatcher.h"

using namespace llvm;

namespace fpin {

BuildReport TritonUnit::describe(Fusion Switch) const {
  BuildReport Result{Triton->source(),
                     Triton->architecture(),
                     Triton->interpreter(),
                     Triton->compilerVersion(),
                     {},
                     Triton->whyNoFusion(Switch)};
  Result.Kernel = Triton->spec().Kernel;
  Result.Signature = Triton->signature();
  Result.SignatureOrigin = nameOf(Triton->spec().Origin);
  return Result;
}

std::string TritonUnit::labelOf(const Kernel &) const {
  return Triton->spec().Kernel + "(" + Triton->signature() + ") [" +
         Triton->architecture() + "]";
}

Expected<std::string> TritonUnit::probe(const FileTexts &, Fusion Switch) {
  FPIN_TRY(Answer, Triton->probe(Switch));
  // A site that this specialisation lacks keeps its number, and has no place.
  for (const json::Value &Item : itemsAt(Answer, "sites"))
    Sites.push_back(Item.getAsNull() ? Site() : readTritonSite(fieldsIn(Item)));
  return textAt(Answer, "ptx");
}

void TritonUnit::interpret(KernelObservation &Seen) const {
  std::set<unsigned> Fused;
  for (const SumUse &Use : Seen.Uses)
    if (Use.FusedSide)
      Fused.insert(Use.Site);
  erase_if(Seen.Uses, [&](SumUse &Use) {
    const Site &S = Sites[Use.Site];
    if (!S.Triton)
      return true;
    Use.Instance = S.Function.Instances.begin()->first;
    if (S.Triton->Form == TritonSite::Operator)
      return false;
    // A call has one operand, whichever way round it meets the sums inside.
    if (Use.FusedSide)
      Use.FusedSide = 1;
    return !Use.FusedSide && Fused.contains(Use.Site);
  });
}

Error TritonUnit::describeLaunch(GpuRequest &Into) {
  Into.Fields = Triton->fields();
  Into.Tile = Triton->blockSize();
  Into.Launches = Triton->spec().Launches;
  return Error::success();
}

} // namespace fpin
