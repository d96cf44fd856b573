// One build of one file: its reference, its sites, and what became of them.
#ifndef FPIN_TOOLS_LANGUAGES_UNIT_H
#define FPIN_TOOLS_LANGUAGES_UNIT_H

#include "rewriters/Rewrite.h"
#include "tools/cli/Invocation.h"

namespace fpin {

class Unit {
public:
  struct Kernel {
    const ptx::Function *Function;
    /// Sites are numbered as in `Sites`.
    KernelObservation Seen;
  };

  Unit() = default;
  /// The reference points to the build.
  Unit(const Unit &) = delete;
  virtual ~Unit() = default;

  /// Compiles the untouched source, matches it, and observes its sites.
  llvm::Error analyse(Invocation &Run, const FileTexts &Texts);

  /// The part of \p Edited that this build reads.
  FileTexts overlayOf(const FileTexts &Edited,
                      const HelperPlacement &Helpers) const;

  bool applies() const { return WhyInert.empty(); }

  virtual const Build &build() const = 0;
  virtual BuildReport describe(Fusion Switch) const = 0;
  /// Such as "softmax<float> [sm_90]".
  virtual std::string labelOf(const Kernel &K) const;
  /// Equal for two overlays that cannot differ to this build.
  virtual std::string identityOf(const FileTexts &Overlay) const;
  virtual MathMode math() const { return {}; }
  /// Fails if the edits break what the device compile does not see.
  virtual llvm::Error checkHostSide(const FileTexts &) const {
    return llvm::Error::success();
  }
  /// Adds what the source says of the parameters of the request's kernel.
  virtual llvm::Error describeLaunch(GpuRequest &Into) = 0;
  /// By the command of --run; unset if nobody looked out for the kernel.
  virtual std::optional<bool> wasLaunched(const Invocation &Run,
                                          const ptx::Function &Kernel) const {
    return Run.Launches.wasLaunched(Kernel);
  }

  /// It was not asked for, but reads a file that has edits.
  bool Companion = false;
  /// fpin made up its signature.
  bool IsInferred = false;
  /// Why the rule has nothing to do in this build; empty if it has.
  std::string WhyInert;
  /// It has floating arithmetic that the fusion switch could reach.
  bool HasArithmetic = false;
  std::unique_ptr<Compiled> Reference;
  std::vector<Site> Sites;
  /// The matcher reads on past what only the compiler accepts, but may miss
  /// sites there.
  std::vector<std::string> ParseErrors;
  std::vector<Kernel> Kernels;

private:
  /// Finds `Sites`, and returns the PTX of a build in which they carry tags.
  virtual llvm::Expected<std::string> probe(const FileTexts &Texts,
                                            Fusion Switch) = 0;
  /// Finds the `Sites` of a rule with patterns, and the kernels that use them.
  virtual llvm::Error match(const Invocation &Run, const FileTexts &Texts) = 0;
  llvm::Error observeSums(const FileTexts &Texts, Fusion Switch);
  /// Puts an observation into the terms of the language.
  virtual void interpret(KernelObservation &) const {}
};

} // namespace fpin

#endif
