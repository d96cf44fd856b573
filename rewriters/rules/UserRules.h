// Users' own rules, from YAML files. docs/rules/own.md gives the format.
#ifndef FPIN_REWRITERS_RULES_USERRULES_H
#define FPIN_REWRITERS_RULES_USERRULES_H

#include "rewriters/rules/Rule.h"

namespace fpin {

/// The rules of these files, as one. With \p Names, only those.
llvm::Expected<std::unique_ptr<Rule>>
readUserRules(llvm::ArrayRef<std::string> Paths,
              llvm::ArrayRef<std::string> Names,
              const RuleSettings &Settings = {});

} // namespace fpin

#endif
