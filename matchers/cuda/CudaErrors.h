// Tells which of Clang's errors lie in device code, where they may hide a site.
#ifndef FPIN_MATCHERS_CUDA_CUDAERRORS_H
#define FPIN_MATCHERS_CUDA_CUDAERRORS_H

#include "matchers/cuda/CudaParts.h"

namespace fpin {

struct LocatedError {
  clang::SourceLocation Where;
  std::string Message;
};

std::vector<UnreadCode> errorsInDeviceCode(const Spelling &Text,
                                           llvm::ArrayRef<LocatedError> Errors);

} // namespace fpin

#endif
