// Most companions keep their bits under the first choices, and so have nothing
// to add to the plan. This gives the others the probe that was put off.
#ifndef FPIN_TOOLS_PIPELINE_COMPANIONS_H
#define FPIN_TOOLS_PIPELINE_COMPANIONS_H

#include "tools/pipeline/Targets.h"

namespace fpin {

/// The units that have no probe, the smaller ones first: if one of those
/// changes the plan, the larger ones are not built in vain.
std::vector<std::vector<unsigned>> unprobedBatchesOf(const Project &P);

/// Those that have a site whose uses disagree. It takes all uses to find the
/// test that tells them apart.
std::vector<unsigned> unprobedWithASay(const Project &P,
                                       llvm::ArrayRef<Target> Targets);

/// One whose probe fails goes without, and is verified all the same.
llvm::Error probeCompanions(llvm::ArrayRef<unsigned> Chosen, const Rule &Active,
                            Fusion Reference, RunContext &Run, Project &P);

} // namespace fpin

#endif
