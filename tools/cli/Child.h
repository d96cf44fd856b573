// Runs fpin as a process of its own, for the commands that outlive one run. A
// crash, a kill or a leak then costs only that run.
#ifndef FPIN_TOOLS_CLI_CHILD_H
#define FPIN_TOOLS_CLI_CHILD_H

#include "support/Process.h"
#include "llvm/Support/JSON.h"

namespace fpin {

struct ChildRun {
  /// The command, and its options and paths.
  std::vector<std::string> Words;
  std::string Directory;
  /// For its standard input.
  std::string Text = {};
  std::function<void(llvm::StringRef Message)> OnProgress = nullptr;
  const std::atomic<bool> *Cancelled = nullptr;
};

/// Returns its JSON report.
llvm::Expected<llvm::json::Object> runChild(const ChildRun &Run);

/// The report in what a run printed, or else why there is none.
llvm::Expected<llvm::json::Object> reportIn(const ProcessResult &Said);

/// The entry of a program's environment that makes it call `endWithParent`.
std::string parentVariable();
/// In such a child: asks to be killed when the parent ends.
void endWithParent();

} // namespace fpin

#endif
