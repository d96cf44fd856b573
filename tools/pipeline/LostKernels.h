// A kernel is lost if it fuses a sum whose uses disagree, and nothing in the
// source tells them apart. It cannot be pinned, and the edits round that sum
// mostly move it. In a long kernel it takes many builds to find that out.
#ifndef FPIN_TOOLS_PIPELINE_LOSTKERNELS_H
#define FPIN_TOOLS_PIPELINE_LOSTKERNELS_H

#include "tools/pipeline/Targets.h"

namespace fpin {

class LostKernels {
public:
  /// Takes the choices from the sites that serve only long, lost kernels. What
  /// it has withheld from one plan, it also withholds from the next.
  void withholdEdits(const Project &P, llvm::MutableArrayRef<Target> Targets);

private:
  /// The long ones, each with the sum that loses it.
  std::map<KernelId, Position> Lost;
};

} // namespace fpin

#endif
