// One specialisation of a Triton kernel, for one architecture.
#ifndef FPIN_TOOLS_LANGUAGES_TRITON_TRITONUNIT_H
#define FPIN_TOOLS_LANGUAGES_TRITON_TRITONUNIT_H

#include "tools/languages/Unit.h"
#include "verify/compile/TritonBuild.h"

namespace fpin {

class TritonUnit : public Unit {
public:
  explicit TritonUnit(std::unique_ptr<TritonBuild> Made)
      : Triton(std::move(Made)) {
    IsInferred = Triton->spec().Origin == Specialisation::Inferred;
  }

  const TritonBuild &build() const override { return *Triton; }
  BuildReport describe(Fusion Switch) const override;
  std::string labelOf(const Kernel &K) const override;
  std::string identityOf(const FileTexts &Overlay) const override;
  llvm::Error describeLaunch(GpuRequest &Into) override;
  std::optional<bool> wasLaunched(const Invocation &Run,
                                  const ptx::Function &) const override {
    return Run.Launches.HasRun ? std::optional(Triton->spec().WasLaunched)
                               : std::nullopt;
  }

private:
  llvm::Expected<std::string> probe(const FileTexts &Texts,
                                    Fusion Switch) override;
  llvm::Error match(const Invocation &Run, const FileTexts &Texts) override;
  void interpret(KernelObservation &Seen) const override;

  std::unique_ptr<TritonBuild> Triton;
};

} // namespace fpin

#endif
