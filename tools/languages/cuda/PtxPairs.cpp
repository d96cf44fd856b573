#include "tools/languages/cuda/PtxPairs.h"
#include "rewriters/cuda/CudaSpeller.h"
#include "verify/compile/PtxBuild.h"

using namespace llvm;

namespace fpin {
namespace {

/// It has no source, and so no sites and no launches.
class PtxUnit : public Unit {
public:
  explicit PtxUnit(PtxBuild Made) : Ptx(std::move(Made)) {}

  const Build &build() const override { return Ptx; }
  const Speller &speller() const override { return cudaSpeller(); }
  BuildInfo describe() const override {
    BuildInfo Info = Unit::describe();
    Info.Compiler = Ptx.ptxas();
    return Info;
  }
  Error describeLaunch(GpuRequest &) override { return Error::success(); }
  void enrol(GpuRequest Request, RealLaunches &Launches) override {
    Launches.enrol(
        std::move(Request), [](GpuRequest &) { return Error::success(); },
        /*IsCaptured=*/true);
  }
  std::optional<bool> wasLaunched(const ptx::Function &Kernel,
                                  const RealLaunches &Launches) const override {
    return Launches.wasLaunched(Kernel);
  }
  Error match(ArrayRef<Pattern>, const FileTexts &) override {
    return noSource();
  }

private:
  Expected<std::string> probe(const FileTexts &) override { return noSource(); }
  static Error noSource() { return fail("only `fpin verify` takes PTX"); }

  PtxBuild Ptx;
};

} // namespace

Expected<std::vector<UnitPair>>
pairPtxBuilds(const Versions &Both, std::vector<std::string> Architectures,
              unsigned TimeLimit, RunContext &Run) {
  if (Architectures.empty())
    Architectures.emplace_back();
  std::vector<UnitPair> Pairs;
  for (const std::string &Each : Architectures) {
    FPIN_TRY(Old, PtxBuild::create(Both.Old, Each, TimeLimit, Run.Store));
    FPIN_TRY(New, PtxBuild::create(Both.New, Each, TimeLimit, Run.Store));
    Pairs.push_back({std::make_unique<PtxUnit>(std::move(Old)),
                     std::make_unique<PtxUnit>(std::move(New))});
  }
  return Pairs;
}

} // namespace fpin
