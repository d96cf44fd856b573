// Chooses the rule of a run, and lists the rules.
#ifndef FPIN_TOOLS_RULES_H
#define FPIN_TOOLS_RULES_H

#include "rewriters/Rule.h"
#include "tools/Options.h"
#include "llvm/Support/raw_ostream.h"

namespace fpin {

llvm::Expected<Rule> chooseRule(const Options &Opts);

/// `fpin rules`.
ExitStatus runRules(const Options &Opts, llvm::raw_ostream &Out);

} // namespace fpin

#endif
