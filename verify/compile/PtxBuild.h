// A file of PTX from any compiler, which the toolkit's ptxas assembles.
#ifndef FPIN_VERIFY_COMPILE_PTXBUILD_H
#define FPIN_VERIFY_COMPILE_PTXBUILD_H

#include "verify/compile/Build.h"

namespace fpin {

class PtxBuild : public Build {
public:
  /// With no \p Architecture, that is the file's `.target`.
  static llvm::Expected<PtxBuild> create(const std::string &File,
                                         std::string Architecture,
                                         unsigned TimeLimit,
                                         const Cache &Store);

  llvm::Expected<Assembly> compile(const FileTexts &, Variant) const override {
    return Assembly{Text};
  }
  std::string whyNoFusion(Fusion) const override { return ""; }
  bool isRevised(const std::string &) const override { return false; }
  const std::string &ptxas() const { return Ptxas[0]; }

protected:
  llvm::Expected<std::string> nvdisasm() const override;

private:
  using Build::Build;

  std::string Text;
};

} // namespace fpin

#endif
