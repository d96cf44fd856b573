// Remembers results, by a digest of all that they read.
#ifndef FPIN_SUPPORT_CACHE_H
#define FPIN_SUPPORT_CACHE_H

#include "support/Files.h"
#include "support/Inputs.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <atomic>
#include <map>
#include <mutex>

namespace fpin {

/// A damaged, missing or unwritable cache costs time and nothing else.
class Cache {
public:
  /// With an empty or unwritable directory, entries last as long as this does.
  explicit Cache(std::string Directory);

  /// FPIN_CACHE_DIR, or `fpin` in the user's cache directory.
  static Cache fromEnvironment();

  std::optional<std::string> get(llvm::StringRef Key) const;
  void put(llvm::StringRef Key, llvm::StringRef Value) const;
  llvm::Expected<std::string>
  getOrCompute(llvm::StringRef Key,
               llvm::function_ref<llvm::Expected<std::string>()> Compute) const;
  /// A thread holds it while it makes the entry, so that no other does too.
  std::unique_lock<std::mutex> claim(llvm::StringRef Key) const;

  /// For a result whose inputs are known only once it is made. \p Start is the
  /// `fileClock` before they were read.
  void remember(llvm::StringRef Key, llvm::StringRef Value,
                const std::set<std::string> &Paths, int64_t Start) const;
  /// Nothing if one of those inputs has changed.
  std::optional<std::string> recall(llvm::StringRef Key) const;

  /// Notes a path that the whole run rests on. `remember` and `recall` do so
  /// for theirs.
  void watch(const std::string &Path) const;
  std::set<std::string> watched() const;
  /// Notes that the run rests on something that cannot be watched.
  void markUnrepeatable() const { IsRepeatable = false; }
  bool isRepeatable() const { return IsRepeatable; }

  /// Where to put a file for the user, which is pruned like the rest. With the
  /// cache off, it is in the temporary folder.
  std::string pathFor(const llvm::Twine &Name) const;

  /// Drops the least recently used entries beyond the size limit.
  void prune() const;

  /// Empty if the cache is off.
  const std::string &directory() const { return Directory; }

  /// If not, `recall` knows only what this object was told to remember.
  bool RecallsEarlierRuns = true;

private:
  std::string entryPath(llvm::StringRef Key) const;

  std::string Directory;
  std::optional<ScratchDirectory> Temporary;
  mutable std::atomic<bool> IsRepeatable = true;
  mutable std::mutex Lock;
  mutable std::set<std::string> Watched, Remembered;
  mutable std::map<std::string, std::mutex> Claims;
};

} // namespace fpin

#endif
