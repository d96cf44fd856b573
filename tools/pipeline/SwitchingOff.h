// Finds the edits with which files keep their bits once fusion is off. The
// compiler then has no choice left, so one edit cannot move another site, and a
// kernel keeps its bits only if all its sites are edited.
#ifndef FPIN_TOOLS_PIPELINE_SWITCHINGOFF_H
#define FPIN_TOOLS_PIPELINE_SWITCHINGOFF_H

#include "tools/pipeline/Judge.h"

namespace fpin {

/// Leaves the units that take the flag in `Verifier.Switched`.
llvm::Expected<SearchResult> switchOff(const Project &P,
                                       llvm::ArrayRef<Target> Targets,
                                       Switching Aim, Tolerance Accepts,
                                       unsigned Rounds, Judge &Verifier);

} // namespace fpin

#endif
