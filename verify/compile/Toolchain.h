// Finds NVIDIA's tools. The user's own always come first.
#ifndef FPIN_VERIFY_COMPILE_TOOLCHAIN_H
#define FPIN_VERIFY_COMPILE_TOOLCHAIN_H

#include "support/Error.h"
#include <string>

namespace fpin {

/// FPIN_NVCC or CUDACXX; else nvcc on PATH, under CUDA_HOME or CUDA_PATH, in
/// /usr/local/cuda, under FPIN_TOOLKIT, where the set-up script puts one,
/// beside this program, or in the Python environment that holds fpin.
llvm::Expected<std::string> findNvcc();

/// FPIN_PTXAS; else the one beside nvcc, or in any of the places above.
llvm::Expected<std::string> findPtxas();

/// FPIN_NVDISASM; else the one beside \p Nvcc, or in any of the places above.
llvm::Expected<std::string> findNvdisasm(llvm::StringRef Nvcc);

/// FPIN_CUPTI; else the library in nvcc's toolkit, or under FPIN_TOOLKIT.
llvm::Expected<std::string> findCupti();

/// A tool's release, such as "13.0.88".
llvm::Expected<std::string> versionOf(const std::string &Tool);

} // namespace fpin

#endif
