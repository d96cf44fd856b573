// Packs a kernel's builds, and all that a launch needs to know, into a bundle.
#ifndef FPIN_VERIFY_GPU_JOBS_H
#define FPIN_VERIFY_GPU_JOBS_H

#include "verify/bundle/Bundle.h"
#include "verify/compile/Compiled.h"
#include "verify/gpu/ControlBuild.h"

namespace fpin {

/// One kernel, to be run in several builds.
struct GpuRequest {
  const Compiled *Reference;
  const ptx::Function *Kernel;
  std::vector<std::pair<std::string, const Compiled *>> Candidates = {};
  /// The build that the watched instructions belong to.
  const Compiled *Watched = nullptr;
  std::vector<Watch> Watches = {};
  /// If empty, they are guessed from the PTX.
  std::vector<bundle::Field> Fields = {};
  /// As in bundle::Job.
  uint64_t Tile = 0;
  std::vector<bundle::Launch> Launches = {};
  std::vector<bundle::Shape> Shapes = {};
  bool IsTimed = false;
  /// If not empty, the block of every made-up launch.
  std::vector<uint64_t> Block = {};
  /// For each field, if known: what the source always passes, and a number
  /// that is promised to divide it.
  std::vector<std::optional<uint64_t>> Constants = {};
  std::vector<int64_t> Multiples = {};
};

/// The request's job, without its programs.
llvm::Expected<bundle::Job> describeJob(const GpuRequest &Request);

/// Every candidate must have the kernel, with the same parameters.
llvm::Error addJob(const GpuRequest &Request, bundle::Bundle &Into);

/// Appends the jobs of \p From.
void mergeBundles(bundle::Bundle From, bundle::Bundle &Into);

/// A bundle of that job alone; of its own launches, only that one.
bundle::Bundle extractLaunch(const bundle::Bundle &From, size_t Job,
                             size_t Launch);

} // namespace fpin

#endif
