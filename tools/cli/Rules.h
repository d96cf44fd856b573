// Chooses the rule of a run, and lists the rules.
#ifndef FPIN_TOOLS_CLI_RULES_H
#define FPIN_TOOLS_CLI_RULES_H

#include "rewriters/rules/Rule.h"
#include "tools/cli/Options.h"
#include "llvm/Support/raw_ostream.h"

namespace fpin {

llvm::Expected<std::unique_ptr<Rule>> chooseRule(const Options &Opts);

/// Fails on a name that is neither built in, nor in one of \p Files.
llvm::Error checkRuleNames(llvm::ArrayRef<std::string> Names,
                           llvm::ArrayRef<std::string> Files);

/// Each built-in rule has its own builds, and so a run of its own. The user's
/// share one.
llvm::Expected<std::vector<Options>> splitByRule(Options Opts);

/// `fpin rules`.
llvm::Expected<ExitStatus> runRules(const Options &Opts,
                                    llvm::raw_ostream &Out);

} // namespace fpin

#endif
