// Builds edited source, and gives each kernel its verdict against the
// reference.
#ifndef FPIN_TOOLS_PIPELINE_JUDGE_H
#define FPIN_TOOLS_PIPELINE_JUDGE_H

#include "rewriters/Rewrite.h"
#include "tools/pipeline/Project.h"

namespace fpin {

/// For each target that is edited, the index of its choice.
using Selection = std::map<unsigned, unsigned>;

/// One build of one set of edits.
struct Outcome {
  /// Why it could not be built or compared; then the lists are empty.
  std::string Failure;
  /// By kernel.
  std::vector<Comparison> Verdicts;
  std::vector<Cost> Costs;
};

struct Trial {
  Rewritten Text;
  /// By unit.
  std::vector<const Outcome *> Outcomes;
};

class Judge {
public:
  Judge(Invocation &Run, Project &P, HelperPlacement Helpers)
      : Run(Run), P(P), Helpers(std::move(Helpers)), Known(P.Units.size()) {}

  /// Under the reference's flags, or in the rule's other builds. With a GPU, a
  /// kernel that is neither proved nor seen to move is run.
  llvm::Expected<Trial> attempt(const Selection &Edits, bool Other);

  /// Runs, or bundles, every kernel that \p Edits touch, with fusion on and
  /// off. The results go into the verdicts that `attempt` returns.
  llvm::Error confirm(const Selection &Edits);

  /// Whether the sums that moved are those of the targets' uses.
  bool namesCulprits() const {
    return Run.Active.looksAtSums() && !Run.Active.Unfuses;
  }

private:
  llvm::Expected<Rewritten> render(const Selection &Edits) const;
  Outcome &outcomeOf(unsigned UnitIndex, const Selection &Edits,
                     const FileTexts &Files, bool Other);

  llvm::Error fill(unsigned UnitIndex, const Selection &Edits,
                   const FileTexts &Overlay, bool Other, const Variant &How,
                   Outcome &Into);
  llvm::Error confirmUnit(unsigned UnitIndex, const Selection &Edits,
                          const FileTexts &Files);
  /// A request without candidates, which watches each edited site of the
  /// kernel.
  llvm::Expected<GpuRequest> requestFor(KernelId Id,
                                        const Selection &Edits) const;

  Invocation &Run;
  Project &P;
  HelperPlacement Helpers;
  /// By unit, then by a digest of what was built.
  std::vector<std::map<std::string, Outcome>> Known;
};

} // namespace fpin

#endif
