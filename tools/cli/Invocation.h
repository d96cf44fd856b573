// What one run of a command shares: its options, cache, GPU and report.
#ifndef FPIN_TOOLS_CLI_INVOCATION_H
#define FPIN_TOOLS_CLI_INVOCATION_H

#include "rewriters/rules/Rule.h"
#include "support/Python.h"
#include "tools/launches/Launches.h"
#include "tools/report/Report.h"
#include "verify/gpu/Gpu.h"
#include <mutex>

namespace fpin {

class Invocation {
public:
  explicit Invocation(Options Given)
      : Opts(std::move(Given)), Store(Cache::fromEnvironment()),
        Bar(Opts.ProgressStyle) {
    Out.Command = Opts.Command;
    Out.Narrowed = Opts.isNarrowed();
    Out.IsHook = Opts.Hook;
  }

  /// Reads the rule and the launch file, and looks for the GPU, which --gpu on
  /// insists on.
  llvm::Error start();
  /// Whether to build GPU jobs at all: to run them, or to write a bundle.
  bool wantsGpuJobs() const {
    return runsOnGpu() || (!Opts.BundlePath.empty() && !unfusesChosenSites());
  }
  bool runsOnGpu() const {
    return Device && !unfusesChosenSites() &&
           (Opts.Command == Options::Fix || Opts.Command == Options::Verify);
  }
  /// Nothing if there is no GPU to run on.
  llvm::Expected<std::optional<std::vector<std::vector<GpuResult>>>>
  runOnGpu(const bundle::Bundle &Jobs);
  /// Keeps the jobs for --bundle.
  void record(bundle::Bundle Jobs);
  llvm::Error writeBundle();

  /// How the reference, and whatever is compared with it, sets the switch.
  Fusion referenceFusion() const {
    return Opts.FusedReference ? Fusion::On : Fusion::AsConfigured;
  }

  /// No cubin is the reference then, so there is only the proof.
  bool unfusesChosenSites() const {
    return Active.Unfuses && Opts.isNarrowed();
  }
  bool unfusesAll() const { return Active.Unfuses && !Opts.isNarrowed(); }
  /// The build in which edits must be kept, or the rule's \p Others.
  std::vector<Variant> variants(bool Others) const;
  bool hasOtherBuilds() const {
    return !Active.Others.empty() && !unfusesChosenSites();
  }

  // These may be called from any thread.
  void error(const std::string &File, llvm::Error Failure);
  void warn(const std::string &File, const llvm::Twine &Message);
  void notCovered(const std::string &File, const llvm::Twine &Reason);
  void progress(const llvm::Twine &Message) { Bar.say(Message); }

  /// Runs a stage of the work on the run's threads. The jobs of most \p Weight
  /// go first, so that none is left to run alone.
  void forEach(size_t Count, llvm::function_ref<void(size_t)> Job,
               llvm::function_ref<size_t(size_t)> Weight = nullptr);

  /// Its unsaved text, or else what is on disk.
  llvm::Expected<std::string> readSource(const std::string &File) const {
    return Unsaved.Texts.contains(File) ? Unsaved.Texts.at(File)
                                        : readFile(File);
  }
  /// Null if there is no unsaved text.
  const Snapshot *overlay() const {
    return Unsaved.Texts.empty() ? nullptr : &Unsaved;
  }
  /// The config excludes it, or it lies outside --root.
  bool isOffLimits(const std::string &File) const;
  void watchInputsOf(Python &Interpreter) const;

  /// The target when nothing names one. The report says which it was.
  std::string defaultArchitecture();
  std::vector<std::string> tritonArchitectures();

  Report finish();

  const Options Opts;
  Cache Store;
  std::optional<Gpu> Device;
  Rule Active;
  RealLaunches Launches;
  Report Out;
  Snapshot Unsaved{.IsPresent = true};
  /// The cache has watched all that the report rests on.
  std::atomic<bool> IsRepeatable = true;

private:
  /// Writes a bundle that repeats a difference, and returns its path.
  std::string keepDifference(const bundle::Bundle &One);

  Progress Bar;
  std::once_flag HasSoughtGpu;
  std::string LocalArchitecture;
  std::mutex Lock;
  std::map<std::string, bundle::Bundle> Recorded;
};

KernelReport describe(const Compiled &C, const ptx::Function &Kernel,
                      unsigned Build);

} // namespace fpin

#endif
