// Sorts an nvcc command line into what shapes device code and what does not.
#ifndef FPIN_VERIFY_COMPILE_NVCCFLAGS_H
#define FPIN_VERIFY_COMPILE_NVCCFLAGS_H

#include "support/Error.h"
#include "llvm/ADT/ArrayRef.h"
#include <string>
#include <vector>

namespace fpin {

/// Machine code for `Real` (sm_86), made from PTX for `Virtual` (compute_80).
struct Architecture {
  std::string Virtual, Real;

  /// Takes "sm_90" or "90".
  static llvm::Expected<Architecture> parse(llvm::StringRef Name);
  bool operator==(const Architecture &) const = default;
};

struct NvccFlags {
  /// Without inputs, outputs, phases and architectures.
  std::vector<std::string> Flags;
  std::vector<Architecture> Architectures;
  /// Targets with no machine code to read, such as "compute_90" or "lto_80".
  std::vector<std::string> WithoutMachineCode;
  /// The argument of -arch if it is native, all or all-major.
  std::string ArchitectureSet;

  /// Option files are read relative to \p Directory.
  static llvm::Expected<NvccFlags> parse(llvm::ArrayRef<std::string> Arguments,
                                         llvm::StringRef Directory);
};

/// Replaces each path that an include option names.
void mapIncludePaths(std::vector<std::string> &Flags,
                     llvm::function_ref<std::string(llvm::StringRef)> Map);

} // namespace fpin

#endif
