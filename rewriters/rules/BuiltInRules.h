// The rules that fpin comes with. Each has a source file, a test and a page.
#ifndef FPIN_REWRITERS_RULES_BUILTINRULES_H
#define FPIN_REWRITERS_RULES_BUILTINRULES_H

#include "rewriters/rules/Rule.h"

namespace fpin {

std::unique_ptr<Rule> fmaRule(const RuleSettings &Settings);
std::unique_ptr<Rule> asWrittenRule(const RuleSettings &Settings);
std::unique_ptr<Rule> fastMathRule(const RuleSettings &Settings);
std::unique_ptr<Rule> doublePromotionRule(const RuleSettings &Settings);
std::unique_ptr<Rule> dotPrecisionRule(const RuleSettings &Settings);
std::unique_ptr<Rule> blockPointersRule(const RuleSettings &Settings);

/// The default comes first.
inline std::array<std::unique_ptr<Rule>, 6>
builtInRules(const RuleSettings &Settings = {}) {
  return {fmaRule(Settings),          asWrittenRule(Settings),
          fastMathRule(Settings),     doublePromotionRule(Settings),
          dotPrecisionRule(Settings), blockPointersRule(Settings)};
}

/// Null if there is none of that name.
inline std::unique_ptr<Rule> builtInRule(llvm::StringRef Name,
                                         const RuleSettings &Settings = {}) {
  for (std::unique_ptr<Rule> &Each : builtInRules(Settings))
    if (Each->Info.Name == Name)
      return std::move(Each);
  return nullptr;
}

} // namespace fpin

#endif
