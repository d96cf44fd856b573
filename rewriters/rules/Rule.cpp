#include "rewriters/rules/Rule.h"

using namespace llvm;

namespace fpin {

Plan planFor(std::string Message) {
  Plan P;
  P.Finding = Plan::Matched;
  P.Message = std::move(Message);
  return P;
}

Reason helperIsForbidden() {
  return {Cause::NeedsHelper,
          "no intrinsic can say it, and --no-helpers forbids a helper"};
}

void Rule::settleHelpers(Plan &P) const {
  auto NeedsHelper = [](const Choice &Each) { return !Each.Helpers.empty(); };
  P.UsesHelpers = Settings.AllowsHelpers && any_of(P.Choices, NeedsHelper);
  if (Settings.AllowsHelpers || none_of(P.Choices, NeedsHelper))
    return;
  erase_if(P.Choices, NeedsHelper);
  P.Obstacle = helperIsForbidden();
}

} // namespace fpin
