// The real launches of each kernel: those of the user's program, and those of
// the launch file.
#ifndef FPIN_TOOLS_LAUNCHES_LAUNCHES_H
#define FPIN_TOOLS_LAUNCHES_LAUNCHES_H

#include "tools/launches/LaunchFile.h"
#include "verify/gpu/Jobs.h"
#include <atomic>
#include <mutex>

namespace fpin {

class Invocation;
class Unit;

class RealLaunches {
public:
  /// Makes a kernel known, before the program runs. Any thread may call it.
  void enrol(Invocation &Run, Unit &Source, GpuRequest Request);
  void reportUnmatched(Invocation &Run) const;

  /// The CUDA kernels to look out for, as the library in the program takes
  /// them.
  bundle::Bundle wanted() const;
  /// Returns whether the program launched any of them.
  llvm::Expected<bool> readRecorded(Invocation &Run, const std::string &Folder);

  /// Adds the launches of the request's kernel.
  void supply(GpuRequest &Into) const;
  /// Unset if nobody looked out for this CUDA kernel.
  std::optional<bool> wasLaunched(const ptx::Function &Kernel) const;

  std::optional<LaunchFile> File;
  bool HasRun = false;
  /// In the launch file. The check that was asked for cannot be made.
  std::atomic<bool> HasMistakes = false;

private:
  struct Watched {
    /// Its launches are those that were kept.
    bundle::Job Job;
    std::string Source;
    /// Why a launch was not kept.
    std::string Problem = {};
    std::optional<bool> Launched = std::nullopt;
  };

  std::mutex Lock;
  /// By stable name.
  std::map<std::string, Watched> Cuda;
  std::map<const ptx::Function *, std::vector<bundle::Launch>> Declared;
  std::set<const YamlNode *> Matched;
};

} // namespace fpin

#endif
