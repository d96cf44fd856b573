// Decides what the draft of a unit is like. A search tries its guesses on
// drafts, which hold only the kernels that are in question.
#ifndef FPIN_TOOLS_PIPELINE_DRAFTS_H
#define FPIN_TOOLS_PIPELINE_DRAFTS_H

#include "tools/pipeline/Outcome.h"
#include "tools/pipeline/Search.h"
#include "tools/pipeline/Targets.h"

namespace fpin {

/// For one unit.
class Drafts {
public:
  Drafts(const Unit &Source, unsigned UnitIndex, llvm::ArrayRef<Target> Targets)
      : Source(Source), UnitIndex(UnitIndex), Targets(Targets) {}

  /// Later drafts start from this outcome of a true build.
  void startFrom(const Selection &Edits, const Outcome &Made);
  /// The kernels that fail in a build stay in question from then on.
  void note(const Outcome &Made);
  /// The true build, if it had all of \p Edits that serve the unit, and no
  /// build has failed. Then a guess does not build it; else null.
  const Outcome *standInForAll(const Selection &Edits) const;
  /// \p Setting as a draft for \p Edits; or as it is, where a draft of the
  /// original does not have the reference's code.
  Variant draftOf(Variant Setting, const Selection &Edits);
  /// The true build that speaks for a kernel which \p Draft leaves out; else
  /// null.
  const Outcome *standInFor(unsigned Kernel, const Variant &Draft) const;

private:
  /// Those for which the true build at the start cannot speak.
  std::set<unsigned> kernelsInQuestion(const Selection &Edits) const;
  /// Whether a draft of the original gives them the reference's code.
  bool isFaithful(const std::set<unsigned> &Kernels, std::string_view Focus);

  const Unit &Source;
  unsigned UnitIndex;
  llvm::ArrayRef<Target> Targets;
  Selection Start;
  Outcome AtStart;
  std::set<unsigned> Troubled;
  bool AreOfUse = Source.build().makesDrafts();
  /// The kernels that are known to have their true code in a draft.
  std::set<unsigned> Faithful;
  /// Each Variant::Focus points into this.
  std::set<std::string> Focuses;
};

} // namespace fpin

#endif
