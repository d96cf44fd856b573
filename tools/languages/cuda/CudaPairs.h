// Makes the old and the new build of each CUDA source that `verify` compares.
#ifndef FPIN_TOOLS_LANGUAGES_CUDA_CUDAPAIRS_H
#define FPIN_TOOLS_LANGUAGES_CUDA_CUDAPAIRS_H

#include "tools/languages/cuda/Builds.h"
#include "tools/project/RunContext.h"

namespace fpin {

std::vector<UnitPair> pairCudaBuilds(const Versions &Both,
                                     const CudaOptions &Opts,
                                     BuildPlanner &Planner,
                                     const Workspace &Tree, RunContext &Run);

} // namespace fpin

#endif
