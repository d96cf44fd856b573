// Parses a CUDA source with Clang alone, as fast as a keystroke wants it.
#ifndef FPIN_TOOLS_LANGUAGES_CUDA_CUDAREADING_H
#define FPIN_TOOLS_LANGUAGES_CUDA_CUDAREADING_H

#include "matchers/cuda/CudaMatcher.h"
#include "support/Problems.h"
#include "tools/project/Workspace.h"
#include "verify/compile/NvccBuild.h"

namespace fpin {

/// With no nvcc in \p Spec, the toolkit's headers are not read. With
/// \p KeepsHeaders, the library headers are precompiled for the next time.
llvm::Expected<ParseResult> readCuda(const BuildSpec &Spec,
                                     const Workspace &Tree, const Cache &Store,
                                     bool KeepsHeaders);

/// Reports each as not covered.
void logUnread(llvm::ArrayRef<UnreadCode> Unread, ProblemLog &Log);

} // namespace fpin

#endif
