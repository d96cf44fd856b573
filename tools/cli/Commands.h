// The commands. Each fills in the report; an error ends it early.
#ifndef FPIN_TOOLS_CLI_COMMANDS_H
#define FPIN_TOOLS_CLI_COMMANDS_H

#include "tools/cli/Session.h"

namespace fpin {

/// `check`, `fix` and `explain`.
llvm::Error runAnalysis(Session &S, const Rule &Active, Report &Out);
llvm::Error runVerify(Session &S, Report &Out);
llvm::Error runLaunches(Session &S, Report &Out);

/// Prints its own report.
ExitStatus runDoctor(const Options &Opts, llvm::raw_ostream &Out);

} // namespace fpin

#endif
