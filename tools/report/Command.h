// fpin's commands, and how one can end: plain data.
#ifndef FPIN_TOOLS_REPORT_COMMAND_H
#define FPIN_TOOLS_REPORT_COMMAND_H

#include "llvm/ADT/StringRef.h"
#include <array>

namespace fpin {

enum ExitStatus : uint8_t {
  /// Nothing is left to do, or the versions are equal.
  ExitClean = 0,
  /// Sites were found or left implicit, or the versions differ.
  ExitFindings = 1,
  ExitError = 2,
  ExitUnproven = 3,
};

enum class CommandKind : uint8_t {
  Help,
  Version,
  Check,
  Fix,
  Verify,
  Explain,
  Launches,
  ListRules,
  Doctor,
  Batch,
  Mcp,
  Audit
};

constexpr std::array CommandNames{"help",   "version", "check",    "fix",
                                  "verify", "explain", "launches", "rules",
                                  "doctor", "batch",   "mcp",      "audit"};

inline llvm::StringRef nameOf(CommandKind Command) {
  return CommandNames[static_cast<size_t>(Command)];
}

} // namespace fpin

#endif
