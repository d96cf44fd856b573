// Runs a program, with no word expanded, and collects what it prints.
#ifndef FPIN_SUPPORT_PROCESS_H
#define FPIN_SUPPORT_PROCESS_H

#include "support/Limits.h"
#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace fpin {

struct Command {
  std::vector<std::string> Arguments;
  /// The working directory; empty for the current one.
  std::string Directory = {};
  /// NAME=VALUE entries that override the inherited environment. A NAME alone
  /// takes the variable away.
  std::vector<std::string> Environment = {};
  /// 0 for none.
  unsigned TimeLimitSeconds = DefaultTimeLimitSeconds;
  /// The file that it reads as its standard input.
  std::string Input = "/dev/null";
  /// Is given each line of its standard error, and returns whether to drop it.
  std::function<bool(llvm::StringRef Line)> TakeLine = nullptr;
  /// If set, the program and all that it starts end once this turns true.
  const std::atomic<bool> *Cancelled = nullptr;
};

struct ProcessResult {
  /// The exit status, or 128 plus the signal that ended the program.
  int Status = 0;
  std::string Out;
  std::string Err;
};

/// Fails only if the program cannot start, exceeds a limit or is cancelled.
llvm::Expected<ProcessResult> run(const Command &Cmd);

/// Returns the program's output, or its own diagnostics as the error.
/// \p Warnings receives those of a program that succeeds.
llvm::Expected<std::string> runChecked(const Command &Cmd,
                                       std::string *Warnings = nullptr);

/// A program that answers each line with a line, and ends with its input.
class Coprocess {
public:
  static llvm::Expected<std::unique_ptr<Coprocess>> start(const Command &Cmd);
  Coprocess(const Coprocess &) = delete;
  ~Coprocess();

  /// After an error the program is of no further use.
  llvm::Expected<std::string> exchange(llvm::StringRef Line);

private:
  explicit Coprocess(Command Cmd) : Cmd(std::move(Cmd)) {}

  Command Cmd;
  int Child = 0, Socket = -1, Errors = -1;
};

/// Kills every program that this one has started, and those that they have.
void killChildren();

/// The gist of a compiler's diagnostics: from the first "error" to its line's
/// end.
std::string firstError(llvm::StringRef Diagnostics);

/// Splits a command line as a POSIX shell would, expanding nothing.
std::vector<std::string> splitShellWords(llvm::StringRef Line);

} // namespace fpin

#endif
