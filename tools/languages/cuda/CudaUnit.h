// A translation unit under one nvcc command line and one architecture.
#ifndef FPIN_TOOLS_LANGUAGES_CUDA_CUDAUNIT_H
#define FPIN_TOOLS_LANGUAGES_CUDA_CUDAUNIT_H

#include "matchers/cuda/ParseResult.h"
#include "rewriters/cuda/CudaSpeller.h"
#include "tools/languages/Unit.h"
#include "verify/compile/NvccBuild.h"

namespace fpin {

/// Fails if \p Overlay breaks the host's side of \p B.
llvm::Error checkHostSideOf(const NvccBuild &B, const FileTexts &Overlay);

class CudaUnit : public Unit {
public:
  explicit CudaUnit(NvccBuild Made) : Nvcc(std::move(Made)) {}

  const NvccBuild &build() const override { return Nvcc; }
  const Speller &speller() const override { return cudaSpeller(); }
  BuildInfo describe() const override;
  void logGaps(ProblemLog &Log) const override;
  MathMode math() const override {
    return {Nvcc.flushesToZero(), Nvcc.approximatesDivision(),
            Nvcc.usesFastMath()};
  }
  llvm::Error checkHostSide(const FileTexts &Overlay) const override {
    return checkHostSideOf(Nvcc, Overlay);
  }
  Guesses guessProbe(Fusion Wanted, const FileTexts &Texts) const override;
  Guesses guessBuilds(const FileTexts &Overlay,
                      llvm::ArrayRef<Variant> Settings) const override;
  llvm::Error match(llvm::ArrayRef<Pattern> Patterns,
                    const FileTexts &Texts) override;
  llvm::Error trySpellings(SpellingsOf Spellings, Variant Other,
                           const FileTexts &Texts) override;

  llvm::Error describeLaunch(GpuRequest &Into) override;
  llvm::Expected<Scenarios> scenariosWith(Unit &New, Contest &Of,
                                          bool) override;
  llvm::Expected<std::vector<uint64_t>>
  soleBlockOf(const ptx::Function &Kernel) override;
  /// Read on first use. Kernels go by `launchNameOf`.
  llvm::Expected<const ParseResult &> hostSide();
  void enrol(GpuRequest Request, RealLaunches &Launches) override {
    Launches.enrol(
        std::move(Request),
        [&](GpuRequest &Into) { return describeLaunch(Into); },
        /*IsCaptured=*/true);
  }
  std::optional<bool> wasLaunched(const ptx::Function &Kernel,
                                  const RealLaunches &Launches) const override {
    return Launches.wasLaunched(Kernel);
  }
  /// Null if Clang did not find the kernel in the project's files.
  llvm::Expected<const KernelSignature *>
  signatureOf(const ptx::Function &Kernel);

private:
  llvm::Expected<std::string> probe(const FileTexts &Texts) override;
  llvm::Error findSitesUnprobed(const FileTexts &Texts) override {
    return parse(Texts);
  }
  llvm::Error parse(const FileTexts &Texts,
                    llvm::ArrayRef<Pattern> Patterns = {});

  NvccBuild Nvcc;
  std::vector<UnreadCode> Unread;
  std::optional<ParseResult> HostSide;
  std::optional<std::vector<KernelSignature>> Signatures;
};

} // namespace fpin

#endif
