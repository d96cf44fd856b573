// The `double-promotion` rule: shows where float code computes in double, or
// with --unsafe-fixes keeps it in float.
#include "rewriters/Expression.h"
#include "rewriters/rules/BuiltInRules.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace fpin {
namespace {

Edit cast(const Site &S, StringRef Type, const Operand &Value) {
  return {Value.Text,
          call(S.Function.IsReadAsC ? ("(" + Type + ")").str()
                                    : ("static_cast<" + Type + ">").str(),
               Expression(Value))};
}

/// A floating literal takes a suffix, and anything else a cast.
Edit narrowed(const Site &S, const Operand &Cause, StringRef Source) {
  static const Regex Literal(
      R"(^[-+]?([0-9]*\.[0-9]*|[0-9]+)([eE][-+]?[0-9]+)?$)");
  StringRef Text = Cause.Bare.in(Source);
  bool IsLiteral = Literal.match(Text);
  return IsLiteral ? Edit{Cause.Bare, Text.str() + "f"}
                   : cast(S, "float", Cause);
}

std::optional<Plan> decidePromotion(const Candidate &C, bool AllowsUnsafe) {
  const Site &S = C.Site;
  std::vector<const Operand *> Values, Causes;
  for (const auto &[Name, Part] : S.Match->Parts)
    if (Name == "value" || Name == "cause")
      (Name == "value" ? Values : Causes).push_back(&Part);
  Plan P = planFor(Causes.empty() ? "this call moves a float to double"
                                  : ("`" + Causes[0]->Bare.in(C.Source) +
                                     "` moves this float code to double")
                                        .str());
  P.Advice = "write the cast, or the float literals, by hand";
  if (S.Generic || S.InMacro) {
    P.Obstacle = {
        Cause::ServesOtherTypes,
        "it is in a template or a macro, which may serve other types"};
    return P;
  }
  Choice Explicit, Narrow;
  for (const Operand *Value : drop_begin(Values, S.Compound))
    Explicit.Edits.push_back(cast(S, "double", *Value));
  if (S.Compound) {
    // `x *= 0.5` has no place for the cast.
    const Operand &Target = *Values[0], &Right = *S.Match->part("right");
    StringRef Symbol = C.Source.substr(S.Offset, 1);
    Explicit.Edits.push_back({S.Text, Snippet(Target.Text) + " = " +
                                          cast(S, "double", Target).Text +
                                          (" " + Symbol + " ").str() +
                                          Expression(Right).asOperand()});
  }
  for (const Operand *Cause : Causes)
    Narrow.Edits.push_back(narrowed(S, *Cause, C.Source));
  if (AllowsUnsafe && !Causes.empty() && !S.Match->part("fixed"))
    P.Choices.push_back(Narrow);
  if (!S.Compound || !Values[0]->HasSideEffects)
    P.Choices.push_back(Explicit);
  else
    P.Obstacle = {Cause::SideEffects, "its target has side effects"};
  return P;
}

class DoublePromotion : public Rule {
public:
  explicit DoublePromotion(const RuleSettings &Settings)
      : Rule({.Name = "double-promotion",
              .Summary = "casts where float code moves to double; "
                         "--unsafe-fixes keeps it in float",
              .Languages = {Language::Cuda},
              .ChangesBits = Settings.AllowsUnsafe,
              .HasUnsafeFixes = true},
             {.Agreement = "the result and the original; with --unsafe-fixes "
                           "the change is reported",
              .Kept = {Settings.Reference}},
             Settings) {}

  Error findSites(SiteFinder &Build, const FileTexts &Texts) const override {
    FPIN_CHECK(Build.match(Pattern{Pattern::Promotion}, Texts));
    // The compiler undoes a promotion that cannot change the result.
    return Build.keepUsesInDouble();
  }
  std::optional<Plan> plan(const Candidate &C) const override {
    return decidePromotion(C, Settings.AllowsUnsafe);
  }
};

} // namespace

std::unique_ptr<Rule> doublePromotionRule(const RuleSettings &Settings) {
  return std::make_unique<DoublePromotion>(Settings);
}

} // namespace fpin
