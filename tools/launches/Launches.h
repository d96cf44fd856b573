// The real launches of each kernel: those of the user's program, and those of
// the launch file.
#ifndef FPIN_TOOLS_LAUNCHES_LAUNCHES_H
#define FPIN_TOOLS_LAUNCHES_LAUNCHES_H

#include "support/Problems.h"
#include "tools/launches/LaunchFile.h"
#include "verify/gpu/Jobs.h"
#include <atomic>
#include <mutex>

namespace fpin {

struct LaunchOptions {
  std::string RunCommand, LaunchesPath;
  /// The most bytes that the recorded launches may take.
  uint64_t RunMemory = 4ULL << 30;
};

class RealLaunches {
public:
  RealLaunches(LaunchOptions Opts, ProblemLog &Log)
      : Opts(std::move(Opts)), Log(Log) {}

  llvm::Error readLaunchFile();

  /// Makes a kernel known, before the program runs. \p Describe adds its
  /// parameters, if they are needed. \p IsCaptured says that the library in the
  /// program is to look out for it. Any thread may call this.
  void enrol(GpuRequest Request,
             llvm::function_ref<llvm::Error(GpuRequest &)> Describe,
             bool IsCaptured);
  /// Warns of the launch file's entries that met no kernel.
  void reportUnmatched() const;
  /// In the launch file. The check that was asked for cannot be made.
  bool hasMistakes() const { return HasMistakes; }

  /// The CUDA kernels to look out for, as the library in the program takes
  /// them.
  bundle::Bundle wanted() const;
  /// Returns whether the program launched any of them.
  llvm::Expected<bool> readRecorded(const std::string &Folder);

  /// Adds the launches of the request's kernel.
  void supply(GpuRequest &Into) const;
  /// Whether the launch file has an entry for just one version of it.
  bool differByVersion(const ptx::Function &Kernel) const;
  /// Adds the launch file's entries that are only for this version, 0 for the
  /// old one. With \p TakesShared, those for either version count too.
  llvm::Error supplyOwn(GpuRequest &Into, unsigned Version,
                        bool TakesShared) const;
  /// Unset if nobody looked out for this CUDA kernel.
  std::optional<bool> wasLaunched(const ptx::Function &Kernel) const;

  const LaunchOptions Opts;

private:
  struct Watched {
    /// Its launches are those that were kept.
    bundle::Job Job;
    std::string Source;
    /// Why a launch was not kept.
    std::string Problem = {};
    std::optional<bool> Launched = std::nullopt;
  };

  ProblemLog &Log;
  std::optional<LaunchFile> File;
  std::atomic<bool> HasMistakes = false;
  mutable std::mutex Lock;
  /// By stable name.
  std::map<std::string, Watched> Cuda;
  std::map<const ptx::Function *, std::vector<bundle::Launch>> Declared;
  mutable std::set<const YamlNode *> Matched;
};

} // namespace fpin

#endif
