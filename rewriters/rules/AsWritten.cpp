// The `as-written` rule: forbids fusion, so that a sum rounds as it does on a
// CPU or in eager code.
#include "rewriters/rules/Rule.h"

using namespace llvm;

namespace fpin {

static std::optional<Plan> decideAsWritten(const Candidate &C) {
  const Site &S = C.Where;
  if (S.Kind == Site::LoneProduct)
    return planLoneProduct(S, C.Source, C.AllowsHelpers);
  // The plan to pin it says whether there is a choice, and on which side.
  std::optional<Plan> Pinned =
      planSum(S, C.Sightings, C.Source, /*AllowHelpers=*/true);
  if (!Pinned)
    return std::nullopt;
  Plan P{Pinned->Finding, Pinned->Side, {{{Rounding::RoundedSum}}}};
  P.Choices[0].ByHelper = S.Triton.has_value();
  if (!S.Triton)
    P.Choices.push_back({{Rounding::RoundedProduct, P.Side}});
  P.Advice = "round the product by hand, or turn fusion off for this file";
  P.Fragility = Pinned->Fragility;
  keepSpellable(S, C.Source, C.AllowsHelpers, P);
  return P;
}

Rule asWrittenRule() {
  return {.Name = "as-written",
          .Summary = "forbids fusion, so that sums round as they are written",
          .Agreement =
              "the result under your flags, and the original with fusion off",
          .Decide = decideAsWritten,
          .ChangesBits = true,
          .Unfuses = true,
          .Others = {{}},
          .OthersName = "fusion on"};
}

} // namespace fpin
