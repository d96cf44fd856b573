#include "tools/languages/triton/TritonUnit.h"
#include "matchers/triton/TritonMatcher.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

BuildInfo TritonUnit::describe() const {
  BuildInfo Result = Unit::describe();
  Result.Kind = Language::Triton;
  Result.Compiler = Triton->interpreter();
  Result.Kernel = Triton->spec().Kernel;
  Result.Signature = Triton->signature();
  Result.SignatureOrigin = nameOf(Triton->spec().Origin);
  Result.Config = Triton->config();
  Result.Untuned = Triton->untuned();
  Result.OptsIn = Triton->optsIn();
  Result.NewRelease = NewRelease;
  Result.Gate = Triton->gate();
  return Result;
}

std::string TritonUnit::labelOf(const Kernel &) const {
  return Triton->spec().Kernel + "(" + Triton->signature() + ") [" +
         Triton->architecture() + "]";
}

void TritonUnit::addNewRelease(Python &NewTriton) {
  NewRelease = textAt(NewTriton.about(), "triton");
  if (Error Failure = Triton->addNewRelease(NewTriton))
    RejectedByNewRelease = {Cause::NewReleaseRejects,
                            "Triton " + NewRelease + " does not compile it: " +
                                toString(std::move(Failure))};
}

/// Those of \p Old's sites that mean something else to \p New.
static std::vector<std::string> changesAtSites(const TritonBuild &Old,
                                               const TritonBuild &New) {
  std::vector<std::string> Found;
  // The verdict stands without them.
  json::Object Answer =
      expectedToOptional(Old.probe(Fusion::AsConfigured, {}, &New))
          .value_or(json::Object());
  for (const json::Value &Item : itemsAt(Answer, "sites"))
    if (Site S = Item.getAsNull() ? Site() : readTritonSite(fieldsIn(Item));
        S.changesWithRelease())
      Found.push_back("at " + Position{S.Where.File, S.Where.Line}.str() + " " +
                      S.Triton->ChangeInRelease);
  if (!Found.empty())
    Found.emplace_back("`fpin fix --new-python` keeps the old meaning");
  return Found;
}

std::string TritonUnit::causeOutsideSource() const {
  const TritonBuild &Old = Older ? *Older : *Triton,
                    *New = Older ? Triton.get() : Triton->newRelease();
  if (!New)
    return "";
  std::vector<std::string> Causes;
  // Where the source changed too, that may be what differs.
  if (Old.compilerVersion() != New->compilerVersion() &&
      Old.source() == New->source() && !Old.isRevised(Old.source())) {
    // `fix` reports its sites by themselves.
    if (Older)
      Causes = changesAtSites(Old, *New);
    if (!Old.laysOutLike(*New, "reduced"))
      Causes.emplace_back("this release gives the elements of a reduction to "
                          "other threads, which can change the order of a sum");
    else if (!Old.laysOutLike(*New, "stored"))
      Causes.emplace_back("this release has other threads store the elements, "
                          "and a proof pairs thread with thread");
  }
  if (New->changesWithLibdevice(Old.libdevice()))
    Causes.push_back(
        "it calls a function that this release's libdevice defines "
        "in another way; TRITON_LIBDEVICE_PATH=" +
        Old.libdevice() + " gives it the old one");
  return join(Causes, "; ");
}

Expected<std::string> TritonUnit::probe(const FileTexts &) {
  FPIN_TRY(Answer, Triton->probe(Switch, {}, Triton->newRelease()));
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
  // A matrix product that takes in the other operand does so with any switch.
  erase_if(Seen.Uses, [&](const SumUse &Use) {
    const std::optional<TritonSite> &Own = Sites[Use.Site].Triton;
    return !Own || (Use.FusedSide && Own->IsAccumulator[*Use.FusedSide]);
  });
  std::set<unsigned> Fused;
  // By site: how much more often it is the later of two products that fuses.
  std::map<unsigned, int> Later;
  for (SumUse &Use : Seen.Uses) {
    const Site &S = Sites[Use.Site];
    Use.Instance = S.Function.Instances.begin()->first;
    TritonSite::FormType Form = S.Triton->Form;
    if (Form == TritonSite::Operator || !Use.FusedSide)
      continue;
    if (Form == TritonSite::Reduction && Use.IsProduct[0] && Use.IsProduct[1])
      Later[Use.Site] += Use.FusedSide == 1 ? 1 : -1;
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
  for (SumUse &Use : Seen.Uses)
    if (auto It = Later.find(Use.Site); It != Later.end())
      Use.RoundsFirst = It->second > 0;
  // The source alone tells that a site means something else in the new release.
  // And products that change threads before they are summed lose their tags,
  // yet an edit would fuse them.
  for (auto [Index, S] : enumerate(Sites))
    if ((S.changesWithRelease() ||
         (S.Triton && S.Triton->Form == TritonSite::Reduction &&
          S.Triton->Origins[1])) &&
        none_of(Seen.Uses, [Index = Index](const SumUse &Use) {
          return Use.Site == Index;
        }))
      Seen.Uses.push_back({.Site = static_cast<unsigned>(Index),
                           .Instance = S.Function.Instances.begin()->first});
}

std::string TritonUnit::identityOf(const FileTexts &Overlay) const {
  // What fails here fails again, with its reason, when it is compiled.
  return expectedToOptional(Triton->digestOf(Overlay))
      .value_or(Unit::identityOf(Overlay));
}

Error TritonUnit::describeLaunch(GpuRequest &Into) {
  Into.Fields = Triton->fields();
  Into.Multiples = Triton->multiples();
  Into.Tile = Triton->blockSize();
  Into.Launches = Triton->spec().Launches;
  return Error::success();
}

} // namespace fpin
