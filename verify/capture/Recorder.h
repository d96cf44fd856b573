// Chooses which of the program's launches to keep, and writes them down.
#ifndef FPIN_VERIFY_CAPTURE_RECORDER_H
#define FPIN_VERIFY_CAPTURE_RECORDER_H

#include "verify/bundle/Bundle.h"
#include "verify/runner/Cuda.h"
#include <map>
#include <mutex>
#include <set>

namespace fpin::capture {

/// A launch that the program is about to make.
struct Call {
  const char *Symbol = nullptr;
  cuda::Handle Function = nullptr;
  cuda::LaunchConfig Config;
  bool IsCooperative = false;
  void **Parameters = nullptr, **Extra = nullptr;
};

/// Picks the first launch of a kernel; then those with a new shape, and a late
/// one, since the first often starts from zeros.
class Sampler {
public:
  bool picks(const cuda::LaunchConfig &Config);
  unsigned picked() const { return Picked; }

private:
  uint64_t Count = 0;
  unsigned Picked = 0;
  std::set<std::array<std::array<unsigned, 3>, 2>> Shapes;
};

class Recorder {
public:
  Recorder(std::string Folder, uint64_t Limit);

  void onLaunch(const Call &C);
  /// Learns the names that this build gave to internal variables.
  void onModule(std::string_view Cubin);
  void log(const std::string &Label, const std::string &Reason);

private:
  struct Kernel {
    bundle::Job Wanted;
    Sampler Samples = {};
    bool IsInGraph = false;
  };
  void record(const Kernel &K, const Call &C);
  void addParameters(const bundle::Job &J, const Call &C, cuda::Handle Function,
                     bundle::Launch &Into);
  uint64_t bytesUsed() const;
  std::set<std::string> spellingsOf(const std::string &Name);

  /// A module may be loaded while the driver holds a lock that a launch waits
  /// for, so the two do not share one.
  std::mutex LaunchLock, SpellingLock;
  cuda::Api Driver;
  std::string Folder;
  uint64_t Limit;
  unsigned Written = 0;
  std::map<std::string, Kernel> Kernels;
  /// By the program's own symbol; null for one that is not wanted.
  std::map<std::string, Kernel *, std::less<>> BySymbol;
  /// By stable name.
  std::map<std::string, std::set<std::string>> Spellings;
};

} // namespace fpin::capture

#endif
