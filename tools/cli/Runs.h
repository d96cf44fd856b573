// Runs a command that ends in a report, once for each of its rules.
#ifndef FPIN_TOOLS_CLI_RUNS_H
#define FPIN_TOOLS_CLI_RUNS_H

#include "tools/cli/Options.h"

namespace fpin {

/// A program that asked for JSON or SARIF gets it, however early the run ends.
llvm::Expected<ExitStatus> runAndReport(Options &Opts);

} // namespace fpin

#endif
