// Turns the host's functions into a HostProgram.
#ifndef FPIN_MATCHERS_CUDA_HOSTLOWERING_H
#define FPIN_MATCHERS_CUDA_HOSTLOWERING_H

#include "matchers/HostProgram.h"
#include "matchers/cuda/HostCode.h"

namespace fpin {

/// Clang has dropped statements from the functions that \p IsDamaged.
HostProgram
lowerHostCode(const HostCode &Code,
              llvm::function_ref<bool(const clang::FunctionDecl &)> IsDamaged);

} // namespace fpin

#endif
