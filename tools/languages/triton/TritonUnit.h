// One specialisation of a Triton kernel, for one architecture.
#ifndef FPIN_TOOLS_LANGUAGES_TRITON_TRITONUNIT_H
#define FPIN_TOOLS_LANGUAGES_TRITON_TRITONUNIT_H

#include "rewriters/triton/TritonSpeller.h"
#include "tools/languages/Unit.h"
#include "verify/compile/TritonBuild.h"

namespace fpin {

class TritonUnit : public Unit {
public:
  /// \p Launched is unset if no program was run.
  explicit TritonUnit(std::unique_ptr<TritonBuild> Made,
                      std::optional<bool> Launched = std::nullopt)
      : Triton(std::move(Made)), Launched(Launched) {}

  const TritonBuild &build() const override { return *Triton; }
  const Speller &speller() const override { return tritonSpeller(); }
  BuildInfo describe() const override;
  bool isInferred() const override {
    return Triton->spec().Origin == Specialisation::Inferred;
  }
  std::string labelOf(const Kernel &K) const override;
  /// A site has a spelling for each layout, and only a build tells which fits.
  unsigned buildsPerRound() const override { return 8; }
  std::string identityOf(const FileTexts &Overlay) const override;
  llvm::Error match(llvm::ArrayRef<Pattern> Wanted,
                    const FileTexts &Texts) override;

  llvm::Error describeLaunch(GpuRequest &Into) override;
  llvm::Expected<Scenarios> scenariosWith(Unit &New, Contest &Of,
                                          bool RunsNothing) override;
  /// Its launches come with its specialisation, and not from the driver.
  void enrol(GpuRequest Request, RealLaunches &Launches) override {
    Launches.enrol(
        std::move(Request),
        [&](GpuRequest &Into) { return describeLaunch(Into); },
        /*IsCaptured=*/false);
  }
  std::optional<bool> wasLaunched(const ptx::Function &,
                                  const RealLaunches &) const override {
    return Launched;
  }
  std::string causeOutsideSource() const override;

  void addNewRelease(Python &NewTriton);

  /// For a new version: the old one's build.
  const TritonBuild *Older = nullptr;

private:
  bool changesRelease() const override { return !NewRelease.empty(); }
  llvm::Expected<std::string> probe(const FileTexts &Texts) override;
  void interpret(KernelObservation &Seen) const override;

  std::unique_ptr<TritonBuild> Triton;
  std::optional<bool> Launched;
  std::string NewRelease;
  /// See rehearsedScenarios.
  std::vector<std::unique_ptr<TritonUnit>> Extra;
};

} // namespace fpin

#endif
