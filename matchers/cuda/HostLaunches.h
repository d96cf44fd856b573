// Finds the launches of a translation unit, and the calls that lead to them.
#ifndef FPIN_MATCHERS_CUDA_HOSTLAUNCHES_H
#define FPIN_MATCHERS_CUDA_HOSTLAUNCHES_H

#include "matchers/cuda/CudaErrors.h"
#include "matchers/cuda/CudaParts.h"

namespace fpin {

/// Gives `Launches`, in which kernels go by their symbols, and `Unread`.
ParseResult readHostLaunches(const Spelling &Text,
                             llvm::ArrayRef<LocatedError> Errors);

} // namespace fpin

#endif
