// What the host's code gives a kernel when it launches it, in either language:
// plain data.
#ifndef FPIN_MATCHERS_HOSTLAUNCH_H
#define FPIN_MATCHERS_HOSTLAUNCH_H

#include "support/Source.h"
#include <array>
#include <optional>
#include <set>
#include <vector>

namespace fpin {

/// A line of host code, and a digest of the value that it gives. Names, layout
/// and comments do not enter the digest; all that the value is made of does.
struct HostStep {
  std::string Meaning;
  Position Where;
  std::string Text;
};

/// Such as the block, an option or an argument.
struct LaunchSetting {
  std::string Name;
  /// As in HostStep.
  std::string Meaning;
  /// Its value, or else its text.
  std::string Shown = {};
  /// The lines that it rests on, each before those that use it.
  std::vector<HostStep> Steps = {};
  /// Triton compiles an option or a constexpr argument in. If the source gives
  /// its value, these are its part of a specialisation, its key there, and the
  /// value as JSON.
  std::string Part = {}, Key = {}, Constant = {};
  /// The host works another setting out from it.
  bool IsReadBack = false;
};

/// What a launch depends on and could not be followed to its end.
struct HostDoubt {
  Position Where = {};
  /// The `Host` of each body of host code that may then have a say; none if all
  /// was followed.
  std::vector<std::string> Code = {};
};

struct HostLaunch {
  /// Those that it may launch; none if the source does not show which.
  std::set<std::string> Kernels;
  /// The function in which it stands.
  std::string Host;
  /// It calls a function that launches, with arguments that reach the launch.
  bool IsIndirect = false;
  Position Where = {};
  std::string Text = {};
  std::vector<LaunchSetting> Settings = {};
  /// Its three sizes, if they are constants.
  std::vector<uint64_t> FixedBlock = {};
  /// It stands for launches that the source does not show, and this version
  /// shows them all.
  bool IsMoot = false;
  HostDoubt Doubt = {};
};

/// The name of the setting that holds the tests around a launch.
constexpr llvm::StringLiteral LaunchCondition = "condition";
/// An entry with this setting is no launch. It stands for all the host code of
/// a translation unit or a module.
constexpr llvm::StringLiteral AllHostCode = "host code";

} // namespace fpin

#endif
