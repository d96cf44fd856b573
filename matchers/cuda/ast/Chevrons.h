// nvcc takes spaces inside the chevrons of a launch, and Clang does not.
#ifndef FPIN_MATCHERS_CUDA_AST_CHEVRONS_H
#define FPIN_MATCHERS_CUDA_AST_CHEVRONS_H

#include "llvm/ADT/StringRef.h"
#include <string>

namespace fpin {

/// Turns `k<< <1, 32>> >()` into `k<<< 1, 32>>> ()`, in which every other byte
/// has its old offset.
std::string withChevronsClosed(llvm::StringRef Text);

} // namespace fpin

#endif
