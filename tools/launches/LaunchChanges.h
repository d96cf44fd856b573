// Compares the launches of two versions, for either language.
#ifndef FPIN_TOOLS_LAUNCHES_LAUNCHCHANGES_H
#define FPIN_TOOLS_LAUNCHES_LAUNCHCHANGES_H

#include "matchers/HostLaunch.h"
#include "verify/Verdict.h"

namespace fpin {

struct LaunchChange {
  /// Those that it concerns; if none, it may concern any.
  std::set<std::string> Kernels;
  /// Unset in a version that does not make this launch.
  std::optional<HostLaunch> Old, New;
  /// The names of those that differ.
  std::vector<std::string> Settings = {};
  /// Each version was compiled with its own values of them, so a comparison of
  /// the two builds covers the change.
  bool IsCompiledIn = false;

  /// The verdict `unproven`, with what changed and where.
  Comparison describe() const;
};

/// A launch that only a new function makes does not count. A changed launch
/// comes before the calls that lead to it, and those before the host code that
/// only may have a say.
std::vector<LaunchChange> compareLaunches(llvm::ArrayRef<HostLaunch> Old,
                                          llvm::ArrayRef<HostLaunch> New);

/// Null if \p Launch has none of that name.
const LaunchSetting *settingOf(const HostLaunch &Launch, llvm::StringRef Name);

} // namespace fpin

#endif
