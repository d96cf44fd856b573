// Packs comparisons into a bundle, and has fpin-runner run it.
#ifndef FPIN_VERIFY_GPU_H
#define FPIN_VERIFY_GPU_H

#include "verify/Compiled.h"
#include "verify/Control.h"
#include "verify/Verdict.h"
#include "verify/bundle/Bundle.h"

namespace fpin {

struct Gpu {
  std::string Name, Architecture;
  /// The path of fpin-runner.
  std::string Runner;

  /// The error says why there is none.
  static llvm::Expected<Gpu> find();

  /// For each job, a result for each of its candidates.
  llvm::Expected<std::vector<std::vector<GpuResult>>>
  run(const bundle::Bundle &B) const;
};

/// One kernel, to be run in several builds.
struct GpuRequest {
  const Compiled *Reference;
  const ptx::Function *Kernel;
  std::vector<std::pair<std::string, const Compiled *>> Candidates;
  /// The build that the watched instructions belong to.
  const Compiled *Watched;
  std::vector<Watch> Watches;
  /// If empty, they are guessed from the PTX.
  std::vector<bundle::Field> Fields;
  /// As in bundle::Job.
  uint64_t Tile = 0;
  llvm::ArrayRef<bundle::RecordedLaunch> Launches = {};
};

/// Every candidate must have the kernel, with the same parameters.
llvm::Error addJob(const GpuRequest &Request, bundle::Bundle &Into);

/// Appends the jobs of \p From.
void mergeBundles(bundle::Bundle From, bundle::Bundle &Into);

/// What a run adds to a verdict: a witness always counts, and equal bits count
/// where there was no proof and no known change of rounding.
void takeIn(GpuResult Run, Comparison &Into);

} // namespace fpin

#endif
