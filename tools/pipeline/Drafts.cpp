#include "tools/pipeline/Drafts.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace fpin {

void Drafts::startFrom(const Selection &Edits, const Outcome &Made) {
  Start = Edits;
  AtStart = Made;
  note(Made);
}

void Drafts::note(const Outcome &Made) {
  for (unsigned Index : seq(Source.Kernels.size()))
    if (Made.Verdicts.empty() || !Made.Verdicts[Index].holds())
      Troubled.insert(Index);
}

const Outcome *Drafts::standInForAll(const Selection &Edits) const {
  if (AtStart.Verdicts.empty() || !Troubled.empty())
    return nullptr;
  for (auto [Index, Chosen] : Edits)
    if (auto It = Start.find(Index);
        (It == Start.end() || It->second != Chosen) &&
        any_of(make_first_range(Targets[Index].Uses),
               [&](KernelId Id) { return Id.Unit == UnitIndex; }))
      return nullptr;
  return &AtStart;
}

std::set<unsigned> Drafts::kernelsInQuestion(const Selection &Edits) const {
  std::set<unsigned> Open = Troubled;
  for (auto [Index, K] : enumerate(Source.Kernels))
    if (AtStart.Verdicts.empty() || !K.Function->IsKernel)
      Open.insert(Index);
  std::vector<std::pair<unsigned, unsigned>> Changed;
  std::ranges::set_symmetric_difference(Start, Edits,
                                        std::back_inserter(Changed));
  for (unsigned Index : make_first_range(Changed))
    for (KernelId Id : make_first_range(Targets[Index].Uses))
      if (Id.Unit == UnitIndex)
        Open.insert(Id.Kernel);
  return Open;
}

bool Drafts::isFaithful(const std::set<unsigned> &Kernels,
                        std::string_view Focus) {
  if (std::ranges::includes(Faithful, Kernels))
    return true;
  Variant Draft = Source.Reference->variant();
  Draft.LineInfo = Draft.IsDraft = true;
  Draft.Focus = Focus;
  std::unique_ptr<ptx::Module> Made;
  if (std::optional<Assembly> Built =
          expectedToOptional(Source.build().compile({}, Draft));
      !Built || errorToBool(ptx::Module::parse(Built->Ptx).moveInto(Made)))
    return false;
  for (unsigned Index : Kernels)
    for (const ptx::Function *F :
         reachOf(Source.Reference->ptx(), *Source.Kernels[Index].Function)
             .Functions)
      if (const ptx::Function *Twin = counterpartOf(*F, *Made);
          !Twin || !haveSameOperations(*F, *Twin))
        return false;
  Faithful.insert(Kernels.begin(), Kernels.end());
  return true;
}

Variant Drafts::draftOf(Variant Setting, const Selection &Edits) {
  std::set<unsigned> Open = kernelsInQuestion(Edits);
  std::string Names = " ";
  for (unsigned Index : Open)
    Names += identifierOf(Source.Kernels[Index].Function->Name) + " ";
  std::string_view Focus = *Focuses.insert(Names).first;
  if (Open.size() == Source.Kernels.size())
    Focus = {};
  AreOfUse = AreOfUse && isFaithful(Open, Focus);
  if (!AreOfUse)
    return Setting;
  // The search for a resized loop, and for a refusal's line, reads it too.
  Setting.LineInfo = Setting.IsDraft = true;
  Setting.Focus = Focus;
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
