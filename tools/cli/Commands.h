// The commands. Each fills in the report; an error ends it early.
#ifndef FPIN_TOOLS_CLI_COMMANDS_H
#define FPIN_TOOLS_CLI_COMMANDS_H

#include "tools/cli/Invocation.h"

namespace fpin {

/// `check`, `fix` and `explain`.
llvm::Error runAnalysis(Invocation &Run);

llvm::Error runVerify(Invocation &Run);

llvm::Error runLaunches(Invocation &Run);

/// Prints its own report.
ExitStatus runDoctor(const Options &Opts, llvm::raw_ostream &Out);

} // namespace fpin

#endif
