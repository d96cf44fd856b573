// CUDA, as nvcc builds it.
#ifndef FPIN_TOOLS_LANGUAGES_CUDA_CUDAFRONTEND_H
#define FPIN_TOOLS_LANGUAGES_CUDA_CUDAFRONTEND_H

#include "tools/languages/cuda/Builds.h"
#include "tools/project/RunContext.h"

namespace fpin {

/// Fails if the build database cannot be read.
llvm::Expected<std::unique_ptr<Frontend>>
cudaFrontend(CudaOptions Opts, const BuildOptions &Limits,
             const Workspace &Tree, ArchitectureChoice &Targets,
             RunContext &Run);

} // namespace fpin

#endif
