// The `fast-math` rule: spells out what --use_fast_math substitutes.
#include "rewriters/Expression.h"
#include "rewriters/rules/BuiltInRules.h"
#include "llvm/ADT/StringExtras.h"
#include <cmath>

using namespace llvm;

namespace fpin {
namespace {

enum PatternNumber : uint8_t { Division, LibraryCall };
/// In the order of `spellingsOf`.
enum Spelling : uint8_t { Itself, Intrinsic, Helper };

std::vector<Pattern> patterns() {
  std::string IsFloat =
      R"(hasType(qualType(hasCanonicalType(anyOf(asString("float"), asString("const float"))))))";
  return {
      {Pattern::Query,
       R"(binaryOperator(hasAnyOperatorName("/", "/="), hasLHS(expr().bind("a")), hasRHS(expr()" +
           IsFloat +
           R"(, optionally(ignoringParenImpCasts(callExpr(callee(functionDecl(hasAnyName("sqrtf", "sqrt"))),
                  hasArgument(0, expr().bind("root")))))).bind("b"))))"},
      {Pattern::Query,
       R"(callExpr(callee(functionDecl(isExpansionInSystemHeader(), unless(cxxMethodDecl()), unless(isVariadic()))),
                callee(expr().bind("function")), hasArgument(0, expr()" +
           IsFloat + R"()),
                anyOf(callee(functionDecl(hasAnyName("sincosf", "sincos"))),
                      allOf()" +
           IsFloat + R"(, anyOf(argumentCountIs(1),
                            allOf(argumentCountIs(2), hasArgument(1, expr()" +
           IsFloat + R"().bind("y"))))))))"}};
}

/// Empty for an intrinsic, which the flag leaves alone, or for what is no plain
/// name.
StringRef functionOf(const Site &S, StringRef Source) {
  const Operand *Callee = S.Match->part("function");
  StringRef Name = Callee ? Callee->Bare.in(Source) : "";
  Name.consume_front("::");
  Name.consume_front("std::");
  return all_of(Name, isNameCharacter) && !Name.starts_with("_") ? Name : "";
}

bool hasHelper(StringRef Name) {
  Name.consume_back("f");
  return is_contained({"exp", "exp10", "log", "log2", "log10", "sin", "cos",
                       "tan", "tanh", "sqrt", "pow"},
                      Name);
}

/// Where the substitute is no approximation of the function at all.
StringRef domainWarningFor(StringRef Name) {
  Name.consume_back("f");
  if (Name == "pow")
    return "; the substitute gives NaN for a negative base, even with a whole "
           "exponent";
  if (is_contained({"sin", "cos", "tan", "sincos"}, Name))
    return "; the substitute loses its accuracy outside [-pi, pi]";
  return Name.starts_with("log")
             ? "; the substitute loses its relative accuracy near 1"
             : "";
}

std::string intrinsicOf(StringRef Name) {
  return ("__" + Name + (Name.ends_with("f") ? "" : "f")).str();
}

std::vector<std::string> spellingsOf(const Site &S, StringRef Source,
                                     IsDeclared Declared) {
  StringRef Name = functionOf(S, Source);
  if (Name.empty() || !(Declared(Name) || Declared(Name.str() + "f")))
    return {};
  auto Statement = [&](const Twine &Function) {
    return (Name.starts_with("sincos")
                ? Function + "(x[0], x + 1, x + 2);"
                : "x[2] = " + Function +
                      (S.Match->part("y") ? "(x[0], x[1]);" : "(x[0]);"))
        .str();
  };
  return {
      Statement(Name),
      Statement(Declared(intrinsicOf(Name)) ? intrinsicOf(Name) : Name.str()),
      Statement((hasHelper(Name) ? "fpin::fast_" : "") + Name)};
}

bool isPortable(const Site &S) {
  return S.Function.RunsOnHost || S.Function.IsConstexpr || S.InMacro;
}

std::optional<Plan> decideCall(const Candidate &C) {
  const Site &S = C.Site;
  StringRef Name = functionOf(S, C.Source);
  std::optional<unsigned> Seen = S.Match->Spelling;
  if (!S.Match->WasTried || Seen == Itself)
    return std::nullopt;
  Plan P = planFor(
      ("--use_fast_math replaces `" + Name + "`" + domainWarningFor(Name))
          .str());
  bool IsOverloaded = S.Generic && !Name.ends_with("f");
  Span Callee = S.Match->part("function")->Bare;
  if (Seen == Intrinsic && !isPortable(S) && !IsOverloaded)
    P.Choices.push_back({.Edits = {{Callee, intrinsicOf(Name)}}});
  else if (Seen && hasHelper(Name) && !S.Function.IsConstexpr)
    P.Choices.push_back(
        {.Edits = {{Callee, "fpin::fast_" + Name.str()}}, .Helpers = {"FAST"}});
  else if (Seen)
    P.Obstacle = {Cause::ServesOtherTypes,
                  "no helper serves it in a template, a macro or a function "
                  "that the host runs too"};
  else
    P.Obstacle = {Cause::NoExactSpelling,
                  "the flag changes the insides of " + Name.str() +
                      ", and the toolkit has no name for the result"};
  return P;
}

std::optional<Plan> decideDivision(const Candidate &C) {
  const Site &S = C.Site;
  const Operand &Left = *S.Match->part("a"), &Right = *S.Match->part("b");
  // The compiler multiplies by the reciprocal of a power of two, flag or not.
  if (int Exponent = 0;
      Right.Literal && std::abs(std::frexp(*Right.Literal, &Exponent)) == 0.5)
    return std::nullopt;
  Plan P = planFor(
      "--use_fast_math approximates this division" +
      std::string(Right.Literal ? ""
                                : ", and gives 0 for a divisor above 2^126"));
  if (S.Compound && Left.HasSideEffects) {
    P.Obstacle = {Cause::SideEffects, "its target has side effects"};
    return P;
  }
  StringRef Between = C.Source.slice(Left.Text.End, Right.Text.Begin);
  if (Between.contains("//") || Between.contains("/*") ||
      Between.contains('#')) {
    P.Obstacle = {Cause::TextInTheWay,
                  "a comment or a directive stands beside its operator"};
    return P;
  }
  auto Add = [&](const Snippet &Value, bool ByHelper) {
    P.Choices.push_back(
        {.Edits = {S.Compound ? Edit{S.Text, Snippet(Left.Text) + " = " + Value}
                              : Edit{S.Text, Value, S.Parenthesised}},
         .Helpers = ByHelper ? HelperSet{"FAST"} : HelperSet()});
  };
  std::vector Operands{Expression(Left), Expression(Right)};
  bool NeedsHelper = isPortable(S) || S.Generic;
  // Under the flag, the compiler merges a reciprocal with a root.
  if (const Operand *Root = S.Match->part("root");
      Root && Left.Literal == 1.0 && !NeedsHelper)
    Add(call("rsqrtf", Expression(*Root)), false);
  if (!NeedsHelper)
    Add(call("__fdividef", Operands), false);
  if (Left.Literal == 1.0)
    Add(call("fpin::fast_reciprocal", Operands), true);
  Add(call("fpin::fast_divide", Operands), true);
  return P;
}

/// Makes the edits of \p C the device's alone.
void leaveOriginalToHost(const Site &S, Choice &C) {
  if (C.Edits[0].Target != S.Text)
    C.Edits.push_back({S.Text, S.Text});
  for (Edit &Each : C.Edits)
    Each.OnHost = Each.Target;
  C.Helpers.insert("PINNED");
}

class FastMath : public Rule {
public:
  explicit FastMath(const RuleSettings &Settings)
      : Rule({.Name = "fast-math",
              .Summary = "writes out what --use_fast_math substitutes",
              .Languages = {Language::Cuda}},
             {.Agreement = "the result with only -ftz=true, and the original "
                           "with the flag",
              .Kept = {Settings.Reference},
              .Others = {{.Switch = Settings.Reference,
                          .WithoutFastMath = true}},
              .OthersName = "only -ftz=true"},
             Settings) {}

  std::string whyInert(const SiteFinder &Build) const override {
    return Build.math().Fast ? "" : "this build has no --use_fast_math";
  }

  Error findSites(SiteFinder &Build, const FileTexts &Texts) const override {
    FPIN_CHECK(Build.match(patterns(), Texts));
    return Build.trySpellings(spellingsOf, {.WithoutFastMath = true}, Texts);
  }

  std::optional<Plan> plan(const Candidate &C) const override {
    if (C.Site.Match->IsConstant)
      return std::nullopt;
    std::optional<Plan> P =
        C.Site.Match->Number == Division ? decideDivision(C) : decideCall(C);
    if (P) {
      P->Advice = "keep --use_fast_math for this file, or write it by hand and "
                  "check it with `fpin verify`";
      if (C.Site.hostNeedsOriginal())
        for (Choice &Each : P->Choices)
          leaveOriginalToHost(C.Site, Each);
      settleHelpers(*P);
    }
    return P;
  }
};

} // namespace

std::unique_ptr<Rule> fastMathRule(const RuleSettings &Settings) {
  return std::make_unique<FastMath>(Settings);
}

} // namespace fpin
