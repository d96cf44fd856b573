// The local GPU, if there is one, and what a run has done with it.
#ifndef FPIN_TOOLS_LAUNCHES_GPUSESSION_H
#define FPIN_TOOLS_LAUNCHES_GPUSESSION_H

#include "tools/project/RunContext.h"
#include "verify/gpu/Gpu.h"

namespace fpin {

struct GpuOptions {
  enum UseType : uint8_t { Auto, On, Off } Use = Auto;
  std::string BundlePath;
};

struct GpuSummary {
  /// The GPU that ran kernels, or why none did.
  std::string Name, WhyNone = "--gpu off";
  /// The bundle that was written.
  std::string BundlePath = {};
};

/// Once it is open, any thread may call it.
class GpuSession {
public:
  enum class Purpose : uint8_t {
    /// Only its architecture may be needed.
    Target,
    /// The user's program may run on it, but no comparison.
    Program,
    Comparison,
  };
  /// For each job, a result for each of its candidates.
  using Results = std::vector<std::vector<GpuResult>>;

  GpuSession(GpuOptions Opts, RunContext &Run)
      : Opts(std::move(Opts)), Run(Run) {}

  /// Looks for the GPU, which --gpu on insists on.
  llvm::Error open(Purpose Wanted);
  /// There will be no comparison after all.
  void withhold(llvm::StringRef Why);

  bool hasDevice() const { return Device.has_value(); }
  /// Empty if there is no GPU, or none is to be used.
  std::string architecture() const;
  bool compares() const { return Device && Use == Purpose::Comparison; }
  /// Whether to build jobs at all: to run them, or to write a bundle.
  bool wantsJobs() const {
    return compares() ||
           (Use == Purpose::Comparison && !Opts.BundlePath.empty());
  }

  /// Empty if there is no GPU to run on. \p Origin says where the launches
  /// come from, and names the bundle of a difference.
  llvm::Expected<Results> run(const bundle::Bundle &Jobs,
                              llvm::StringRef Origin);
  /// Keeps the jobs for --bundle.
  void keep(bundle::Bundle Jobs);
  llvm::Error writeBundle();

  const GpuSummary &summary() const { return Summary; }

private:
  /// Writes a bundle that repeats a difference, and returns its path.
  std::string keepDifference(const bundle::Bundle &One, llvm::StringRef Origin);

  GpuOptions Opts;
  RunContext &Run;
  Purpose Use = Purpose::Target;
  std::optional<Gpu> Device;
  std::mutex Lock;
  GpuSummary Summary;
  std::map<std::string, bundle::Bundle> Kept;
};

} // namespace fpin

#endif
