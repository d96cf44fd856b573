// A translation unit under one nvcc command line and one architecture.
#ifndef FPIN_TOOLS_LANGUAGES_CUDA_CUDAUNIT_H
#define FPIN_TOOLS_LANGUAGES_CUDA_CUDAUNIT_H

#include "tools/languages/Unit.h"
#include "verify/compile/NvccBuild.h"

namespace fpin {

class CudaUnit : public Unit {
public:
  explicit CudaUnit(NvccBuild Made) : Nvcc(std::move(Made)) {}

  const Build &build() const override { return Nvcc; }
  BuildReport describe(Fusion Switch) const override;
  MathMode math() const override {
    return {Nvcc.flushesToZero(), Nvcc.approximatesDivision(),
            Nvcc.usesFastMath()};
  }
  llvm::Error checkHostSide(const FileTexts &Overlay) const override;
  llvm::Error describeLaunch(GpuRequest &Into) override;
  /// Null if Clang did not find the kernel in the project's files.
  llvm::Expected<const KernelSignature *>
  signatureOf(const ptx::Function &Kernel);

private:
  llvm::Expected<std::string> probe(const FileTexts &Texts,
                                    Fusion Switch) override;
  llvm::Error match(const Invocation &Run, const FileTexts &Texts) override;
  llvm::Error parse(const FileTexts &Texts,
                    llvm::ArrayRef<Pattern> Patterns = {});

  NvccBuild Nvcc;
  std::optional<std::vector<KernelSignature>> Signatures;
};

} // namespace fpin

#endif
