// Has fpin-runner run a bundle, and reads its results.
#ifndef FPIN_VERIFY_GPU_GPU_H
#define FPIN_VERIFY_GPU_GPU_H

#include "support/Error.h"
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

/// Not atomic.
llvm::Error writeBundleTo(const std::string &Path, const bundle::Bundle &B);

/// What a run adds to a verdict: a witness always counts, and equal bits count
/// where there was no proof and no known change of rounding.
void takeIn(GpuResult Run, Comparison &Into);

} // namespace fpin

#endif
