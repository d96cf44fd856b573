// Remembers the output of compiler steps, by a digest of all that they read.
#ifndef FPIN_SUPPORT_CACHE_H
#define FPIN_SUPPORT_CACHE_H

#include "support/Error.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <string>

namespace fpin {

/// A hexadecimal digest of the parts, and of where each one ends.
std::string digest(llvm::ArrayRef<llvm::StringRef> Parts);

/// A damaged, missing or unwritable cache costs time and nothing else.
class Cache {
public:
  /// An empty directory name turns the cache off.
  explicit Cache(std::string Directory) : Directory(std::move(Directory)) {}

  /// FPIN_CACHE_DIR, or `fpin` in the user's cache directory.
  static Cache fromEnvironment();

  llvm::Expected<std::string>
  getOrCompute(llvm::StringRef Key,
               llvm::function_ref<llvm::Expected<std::string>()> Compute) const;

  /// Where to put a file for the user, which is pruned like the rest. With the
  /// cache off, it is in the temporary folder.
  std::string pathFor(const llvm::Twine &Name) const;

  /// Drops the least recently used entries beyond the size limit.
  void prune() const;

  const std::string &directory() const { return Directory; }

private:
  std::string Directory;
};

} // namespace fpin

#endif
