#include "tools/languages/triton/TritonUnit.h"
#include "matchers/triton/TritonMatcher.h"

using namespace llvm;

namespace fpin {

BuildInfo TritonUnit::describe() const {
  BuildInfo Result = Unit::describe();
  Result.Kind = Language::Triton;
  Result.Compiler = Triton->interpreter();
  Result.Kernel = Triton->spec().Kernel;
  Result.Signature = Triton->signature();
  Result.SignatureOrigin = nameOf(Triton->spec().Origin);
  Result.OptsIn = Triton->optsIn();
  Result.Gate = Triton->gate();
  return Result;
}

std::string TritonUnit::labelOf(const Kernel &) const {
  return Triton->spec().Kernel + "(" + Triton->signature() + ") [" +
         Triton->architecture() + "]";
}

std::string TritonUnit::causeOutsideSource() const {
  return OldLibdevice.empty() || !Triton->changesWithLibdevice(OldLibdevice)
             ? ""
             : "it calls a function that this release's libdevice defines in "
               "another way; TRITON_LIBDEVICE_PATH=" +
                   OldLibdevice + " gives it the old one";
}

Expected<std::string> TritonUnit::probe(const FileTexts &) {
  FPIN_TRY(Answer, Triton->probe(Switch));
  // A site that this specialisation lacks keeps its number, and has no place.
  for (const json::Value &Item : itemsAt(Answer, "sites"))
    Sites.push_back(Item.getAsNull() ? Site() : readTritonSite(fieldsIn(Item)));
  return textAt(Answer, "ptx");
}

Error TritonUnit::match(ArrayRef<Pattern> Wanted, const FileTexts &) {
  json::Array Patterns;
  for (const Pattern &Each : Wanted)
    Patterns.push_back(Each.Kind == Pattern::Python
                           ? json::Value(json::Array{Each.Text, Each.Origin})
                       : Each.Kind == Pattern::BlockPointers
                           ? json::Value("block-pointers")
                           : nullptr);
  FPIN_TRY(Answer, Triton->probe(Switch, std::move(Patterns)));
  for (const json::Value &Item : itemsAt(Answer, "matches")) {
    for (Kernel &K : Kernels)
      K.Seen.Uses.emplace_back().Site = Sites.size();
    Sites.emplace_back(readTritonSite(fieldsIn(Item))).Match->DotDefault =
        textAt(Answer, "dot_default");
  }
  return Error::success();
}

void TritonUnit::interpret(KernelObservation &Seen) const {
  erase_if(Seen.Uses,
           [&](const SumUse &Use) { return !Sites[Use.Site].Triton; });
  std::set<unsigned> Fused;
  for (SumUse &Use : Seen.Uses) {
    const Site &S = Sites[Use.Site];
    Use.Instance = S.Function.Instances.begin()->first;
    TritonSite::FormType Form = S.Triton->Form;
    if (Form == TritonSite::Operator || !Use.FusedSide)
      continue;
    // The elements of a block meet each other. In another call, a product on
    // the other side is the library's own.
    bool IsOwn = Use.FusedSide == 1 ||
                 (Use.IsProduct[1] &&
                  (Form == TritonSite::Reduction || Form == TritonSite::Scan));
    Use.FusedSide = IsOwn ? std::optional(1U) : std::nullopt;
    if (IsOwn)
      Fused.insert(Use.Site);
  }
  erase_if(Seen.Uses, [&](const SumUse &Use) {
    return !Use.FusedSide && Fused.contains(Use.Site);
  });
}

std::string TritonUnit::identityOf(const FileTexts &Overlay) const {
  // What fails here fails again, with its reason, when it is compiled.
  return expectedToOptional(Triton->digestOf(Overlay))
      .value_or(Unit::identityOf(Overlay));
}

Error TritonUnit::describeLaunch(GpuRequest &Into) {
  Into.Fields = Triton->fields();
  Into.Tile = Triton->blockSize();
  Into.Launches = Triton->spec().Launches;
  return Error::success();
}

} // namespace fpin
