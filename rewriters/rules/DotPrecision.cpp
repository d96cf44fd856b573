// The `dot-precision` rule: names the precision that an fp32 tl.dot gets by
// default.
#include "rewriters/Expression.h"
#include "rewriters/rules/BuiltInRules.h"

using namespace llvm;

namespace fpin {

namespace {

std::optional<Plan> decideDot(const Candidate &C) {
  const Site::MatchType &M = *C.Site.Match;
  auto IsGiven = [&](const Operand *Value) {
    return Value && Value->Bare.in(C.Source) != "None";
  };
  const Operand *First = M.part("#0") ? M.part("#0") : M.part("=input");
  const Operand *Precision =
      M.part("#3") ? M.part("#3") : M.part("=input_precision");
  if (!First || !First->Types.contains(Scalar::Float) || IsGiven(Precision))
    return std::nullopt;
  Plan P = planFor("this fp32 dot takes its precision from TRITON_F32_DEFAULT");
  P.Advice = "give it an input_precision by hand";
  const Operand *Allows = M.part("=allow_tf32");
  if (M.part("#4") || (Precision && IsGiven(Allows))) {
    P.Obstacle = {
        Cause::NoExactSpelling,
        "allow_tf32 is given by position, or beside input_precision=None"};
    return P;
  }
  // Triton lets the variable override allow_tf32.
  StringRef Flag = IsGiven(Allows) ? Allows->Bare.in(C.Source) : "True";
  Snippet Value =
      !M.DotDefault.empty() ? "\"" + M.DotDefault + "\""
      : Flag == "True"      ? "\"tf32\""
      : Flag == "False"
          ? "\"ieee\""
          : "\"tf32\" if " + Expression(*Allows).asOperand() + " else \"ieee\"";
  unsigned End = 0;
  for (const auto &Part : M.Parts)
    End = std::max(End, Part.second.Text.End);
  Edit Made =
      Precision ? Edit{Precision->Bare, Value}
      : Allows  ? Edit{M.part("allow_tf32=")->Text, "input_precision=" + Value}
                : Edit{{End, End}, ", input_precision=" + Value};
  P.Choices.push_back({.Edits = {Made}});
  return P;
}

std::vector<Variant> everyDefault(Fusion Switch) {
  std::vector<Variant> All;
  for (const char *Precision : {"ieee", "tf32", "tf32x3"})
    All.push_back({.Switch = Switch, .DotDefault = Precision});
  return All;
}

class DotPrecision : public Rule {
public:
  explicit DotPrecision(const RuleSettings &Settings)
      : Rule({.Name = "dot-precision",
              .Summary = "writes the input_precision that an fp32 tl.dot gets "
                         "by default",
              .Languages = {Language::Triton}},
             {.Agreement =
                  "the result under any TRITON_F32_DEFAULT, and the original",
              .Kept = {Settings.Reference},
              .Others = everyDefault(Settings.Reference),
              .OthersName = "any TRITON_F32_DEFAULT"},
             Settings) {}

  Error findSites(SiteFinder &Build, const FileTexts &Texts) const override {
    return Build.match(Pattern{Pattern::Python, "tl.dot(...)"}, Texts);
  }
  std::optional<Plan> plan(const Candidate &C) const override {
    return decideDot(C);
  }
};

} // namespace

std::unique_ptr<Rule> dotPrecisionRule(const RuleSettings &Settings) {
  return std::make_unique<DotPrecision>(Settings);
}

} // namespace fpin
