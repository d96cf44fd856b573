// The toolkit's functions with a sum inside for which fpin has a stand-in.
#ifndef FPIN_MATCHERS_CUDA_CUDASTANDINS_H
#define FPIN_MATCHERS_CUDA_CUDASTANDINS_H

#include "matchers/cuda/ast/CudaAst.h"

namespace fpin {

/// The site of \p Call, which \p Holder makes; nothing unless a stand-in would
/// mean the same there in every build.
std::optional<Site> standInSiteOf(const clang::CallExpr &Call,
                                  const clang::FunctionDecl &Holder,
                                  const Spelling &Text);

} // namespace fpin

#endif
