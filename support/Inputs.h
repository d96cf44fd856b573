// Notes the files and folders that a result rests on, and tells later whether
// they are still the same.
#ifndef FPIN_SUPPORT_INPUTS_H
#define FPIN_SUPPORT_INPUTS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace fpin {

/// A hexadecimal digest of the parts, and of where each one ends.
std::string digest(llvm::ArrayRef<llvm::StringRef> Parts);

/// Changes whenever a program is replaced, but not when it is copied with its
/// times.
std::string stampOf(const std::string &Program);
/// Tells this build of fpin from any other.
std::string ownStamp();

struct InputState {
  std::string Path;
  /// Its inode, size and times; empty if they are too recent to tell a second
  /// change.
  std::string Stamp;
  /// Of a file's bytes, or of the names in a folder that an #include or an
  /// import could find. Empty for a large file.
  std::string Digest;
};

/// The clock of file times, in nanoseconds.
int64_t fileClock();

/// A path need not exist. Nothing if one has changed since \p Start, when the
/// reading began.
std::optional<std::vector<InputState>>
describeInputs(const std::set<std::string> &Paths, int64_t Start);

bool areUnchanged(llvm::ArrayRef<InputState> Inputs);

} // namespace fpin

#endif
