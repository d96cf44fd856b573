// One build of one file: its reference, its sites, and what became of them.
#ifndef FPIN_TOOLS_UNIT_H
#define FPIN_TOOLS_UNIT_H

#include "matchers/CudaMatcher.h"
#include "tools/Invocation.h"

namespace fpin {

class Unit {
public:
  struct Kernel {
    const ptx::Function *Function;
    /// Sites are numbered as in `Parsed`.
    KernelObservation Seen;
  };

  Unit(Build B, bool Companion) : B(std::move(B)), Companion(Companion) {}
  /// The reference points to the build.
  Unit(const Unit &) = delete;

  /// Compiles the untouched source, matches it, and observes its sites.
  llvm::Error analyse(Invocation &Run, const FileTexts &Texts);

  /// The part of \p Edited that this build reads. \p HelperPath goes with any.
  FileTexts overlayOf(const FileTexts &Edited,
                      const std::string &HelperPath) const;
  /// Such as "softmax<float> [sm_90]".
  std::string labelOf(const Kernel &K) const;

  Build B;
  /// It was not asked for, but includes a header that has edits.
  bool Companion;
  bool Fuses = true;
  /// It has floating arithmetic that the fusion switch could reach.
  bool HasArithmetic = false;
  std::unique_ptr<Compiled> Reference;
  ParseResult Parsed;
  std::vector<Kernel> Kernels;

private:
  llvm::Expected<std::unique_ptr<ptx::Module>>
  compileProbe(const FileTexts &Texts, Fusion Switch) const;
};

} // namespace fpin

#endif
