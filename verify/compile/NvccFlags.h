// Sorts an nvcc command line into what shapes device code and what does not.
#ifndef FPIN_VERIFY_COMPILE_NVCCFLAGS_H
#define FPIN_VERIFY_COMPILE_NVCCFLAGS_H

#include "support/Files.h"
#include "llvm/ADT/ArrayRef.h"
#include <set>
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
  /// The virtual architectures of all targets, with machine code or not.
  std::set<std::string> Virtuals;
  /// The argument of -arch if it is native, all or all-major.
  std::string ArchitectureSet;
  /// The real paths of the option files that were read.
  std::set<std::string> OptionFiles;

  /// Option files are read relative to \p Directory, and \p Revised stands in
  /// for them.
  static llvm::Expected<NvccFlags> parse(llvm::ArrayRef<std::string> Arguments,
                                         llvm::StringRef Directory,
                                         const FileTexts &Revised = {});
};

/// nvcc adds the words of these to the start and the end of its command line.
constexpr std::array NvccFlagVariables{"NVCC_PREPEND_FLAGS",
                                       "NVCC_APPEND_FLAGS"};

/// The words of one of those variables.
std::vector<std::string> splitNvccWords(llvm::StringRef Text);

/// Replaces each path that an include option names.
void mapIncludePaths(std::vector<std::string> &Flags,
                     llvm::function_ref<std::string(llvm::StringRef)> Map);

} // namespace fpin

#endif
