#include "tools/pipeline/Drafts.h"
#include "verify/isa/Symbols.h"

using namespace llvm;

namespace fpin {

void Drafts::startFrom(const Selection &Edits, const Outcome &Made) {
  Start = Edits;
  AtStart = Made;
}

bool Drafts::areFaithful() {
  if (AreFaithful)
    return *AreFaithful;
  AreFaithful = false;
  if (!Source.build().makesDrafts())
    return false;
  Variant Draft = Source.Reference->variant();
  Draft.LineInfo = Draft.IsDraft = true;
  std::unique_ptr<ptx::Module> Made;
  if (std::optional<Assembly> Built =
          expectedToOptional(Source.build().compile({}, Draft));
      !Built || errorToBool(ptx::Module::parse(Built->Ptx).moveInto(Made)))
    return false;
  AreFaithful =
      all_of(Source.Reference->ptx().Functions, [&](const ptx::Function &F) {
        const ptx::Function *Twin = counterpartOf(F, *Made);
        return Twin && haveSameOperations(F, *Twin);
      });
  return *AreFaithful;
}

Variant Drafts::draftOf(Variant Setting, const Selection &Edits) {
  if (!areFaithful())
    return Setting;
  // The search for a resized loop, and for a refusal's line, reads it too.
  Setting.LineInfo = Setting.IsDraft = true;
  if (AtStart.Verdicts.empty())
    return Setting;

  std::set<unsigned> Open;
  for (auto [Index, C] : enumerate(AtStart.Verdicts))
    if (!C.holds() || !Source.Kernels[Index].Function->IsKernel)
      Open.insert(Index);
  std::vector<std::pair<unsigned, unsigned>> Changed;
  std::ranges::set_symmetric_difference(Start, Edits,
                                        std::back_inserter(Changed));
  for (unsigned Index : make_first_range(Changed))
    for (KernelId Id : make_first_range(Targets[Index].Uses))
      if (Id.Unit == UnitIndex)
        Open.insert(Id.Kernel);
  std::string Names;
  for (unsigned Index : Open)
    Names += identifierOf(Source.Kernels[Index].Function->Name) + " ";
  Setting.Focus = *Focuses.insert(Names).first;
  return Setting;
}

const Outcome *Drafts::standInFor(unsigned Kernel, const Variant &Draft) const {
  return Draft.Focus.empty() ||
                 hasWord(Draft.Focus,
                         identifierOf(Source.Kernels[Kernel].Function->Name))
             ? nullptr
             : &AtStart;
}

} // namespace fpin
