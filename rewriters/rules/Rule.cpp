#include "rewriters/rules/Rule.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {

std::vector<Rule> builtInRules() {
  return {fmaRule(), asWrittenRule(), fastMathRule(), doublePromotionRule(),
          dotPrecisionRule()};
}

void settleHelpers(const Candidate &C, Plan &P) {
  auto NeedsHelper = [](const Choice &Each) { return !Each.Helpers.empty(); };
  P.UsesHelpers = C.AllowsHelpers && any_of(P.Choices, NeedsHelper);
  if (C.AllowsHelpers || none_of(P.Choices, NeedsHelper))
    return;
  erase_if(P.Choices, NeedsHelper);
  P.Reason = "no intrinsic can say it, and --no-helpers forbids a helper";
  P.Advice = "run fpin without --no-helpers, or with --inline-helpers";
}

} // namespace fpin
