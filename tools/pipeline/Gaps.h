// Names the code that a run has seen and that none of its builds has compiled.
#ifndef FPIN_TOOLS_PIPELINE_GAPS_H
#define FPIN_TOOLS_PIPELINE_GAPS_H

#include "tools/pipeline/Project.h"
#include "tools/pipeline/VersionComparison.h"

namespace fpin {

/// The kernels that the files in scope define, and no build has code for.
void logUnbuiltKernels(const Project &P, ProblemLog &Log);

/// What changed since the revision, if there is one, and is in no compared
/// build. \p Read are the files that served both versions in another way.
/// Returns whether a whole file of device code is among it.
bool logUncomparedChanges(const Versions &Both,
                          llvm::ArrayRef<ComparedBuild> Builds,
                          std::set<std::string> Read, const Workspace &Tree,
                          ProblemLog &Log);

} // namespace fpin

#endif
