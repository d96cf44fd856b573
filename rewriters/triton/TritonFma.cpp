#include "rewriters/triton/TritonFma.h"
#include "rewriters/triton/PythonLayout.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {
namespace {

/// Adds the factors of \p O. Returns false if only a helper can give them.
bool collectFactors(const Origin &O, std::vector<const Operand *> &Into) {
  if (O.Kind == Origin::Product)
    append_range(Into, make_pointer_range(O.Parts));
  if (O.Kind == Origin::Fork || O.Kind == Origin::Arm ||
      O.Kind == Origin::Definition)
    return all_of(O.Inner, [&](const Origin &Each) {
      return collectFactors(Each, Into);
    });
  return O.Kind == Origin::Product ||
         (is_contained(
              {Origin::Index, Origin::Move, Origin::Negate, Origin::Variable},
              O.Kind) &&
          O.Inner.size() == 1 && collectFactors(O.Inner[0], Into));
}

WaySet waysFor(const Origin &O, Rounding R) {
  return R.Ways.value_or(waysTakenIn(waysOf(O)));
}

/// Keeps the comments that stood outside \p Kept, which take a line break.
std::string separatorFor(StringRef Source, Span Whole, std::vector<Span> Kept) {
  erase_if(Kept,
           [&](Span Part) { return Part.empty() || !Whole.contains(Part); });
  sort(Kept);
  Kept.push_back({Whole.End, Whole.End});
  std::string Comments, Break;
  unsigned Done = Whole.Begin;
  for (Span Next : Kept) {
    StringRef Gap = Source.slice(Done, Next.Begin);
    for (StringRef Line : split(Gap, '\n'))
      if (size_t At = Line.find('#'); At != StringRef::npos)
        Comments += "  " + Line.substr(At).rtrim().str();
    if (Gap.contains('\n'))
      Break = (lineEndingOf(Source) + indentationAt(Source, Next.Begin)).str();
    Done = std::max(Done, Next.End);
  }
  return "," + Comments + (Comments.empty() ? " " : Break);
}

void collectSpans(const Origin &O, std::vector<Span> &Into) {
  for (const Operand &Part : O.Parts)
    Into.push_back(Part.Bare);
  for (const Origin &Inner : O.Inner)
    collectSpans(Inner, Into);
}

Snippet testFor(const Site &S, const Choice &C) {
  if (C.Exception == Choice::FirstPass)
    return S.firstPass(C.Other.Side);
  if (C.Exception == Choice::Parameter)
    return C.Test;
  if (C.Exception == Choice::Architecture)
    return (S.Triton->Language + ".target_info.cuda_capability_geq(" +
            Twine(C.Threshold / 100) + ", " + Twine(C.Threshold / 10 % 10) +
            ")")
        .str();
  unsigned Side = C.Other.Form == Rounding::Fused ? C.Other.Side : C.Usual.Side;
  return Expression(S.Operands[Side]).asPrimary() +
         ".dtype.primitive_bitwidth == " + std::to_string(C.Threshold);
}

/// Then the test is an argument of one call, and no choice between two.
bool testsOnlyWhatRoundsFirst(const Choice &C) {
  Rounding Changed = C.Usual;
  Changed.RoundsFirst = true;
  return C.Exception != Choice::None && C.Other == Changed;
}

/// The sum as it stands, with the edits inside it. In two parts, it does not
/// take in the site's own edit, wherever it is quoted.
Snippet unedited(const Site &S) {
  if (S.Compound)
    return Snippet(S.Operands[0].Text) + (S.Subtracts ? " - " : " + ") +
           Expression(S.Operands[1]).asOperand();
  unsigned Cut = S.Triton->Form == TritonSite::Operator   ? S.Offset
                 : S.Triton->Form == TritonSite::Negation ? S.Text.Begin + 1
                                                          : S.Text.End - 1;
  return Snippet(Span{S.Text.Begin, Cut}) + Span{Cut, S.Text.End};
}

const Origin::SumPlace *placeOf(const Site &S) {
  for (const std::optional<Origin> &Each : S.Triton->Origins)
    if (Each && Each->Sum)
      return &*Each->Sum;
  return nullptr;
}

/// Whether \p Code has several calls that stand for operators, not all of them
/// a plain `a * b + c`.
bool hidesFormula(StringRef Code) {
  size_t Hiding = 0;
  for (StringRef Name : {"fms(", "fnma(", "fnms(", "_quotient(", "_factors("})
    Hiding += Code.count(Name);
  return Hiding && Hiding + Code.count("fma(") > 1;
}

/// Has \p Formula give the product in place of a variable that goes. Returns
/// false if the variable held more than that.
bool spellOutRemoved(const Origin &O, const StatementRewriter &Statements,
                     const EditSet &Edits, EditSet &Formula) {
  if (O.Kind == Origin::Definition)
    return !Statements.isRemoved(O);
  if (O.Kind == Origin::Variable && O.Inner.size() == 1 &&
      O.Inner[0].Kind == Origin::Definition &&
      Statements.isRemoved(O.Inner[0])) {
    const Origin &Value = O.Inner[0].Inner[0];
    if (Value.Kind > Origin::Quotient)
      return false;
    Formula.add({{O.ReadAt, O.ReadAt + static_cast<unsigned>(O.Name.size())},
                 Edits.render("(" + Expression(Value.Parts[0]).asOperand() +
                              (Value.Kind == Origin::Product ? " * " : " / ") +
                              Expression(Value.Parts[1]).asOperand() + ")")});
    return true;
  }
  return all_of(O.Inner, [&](const Origin &Each) {
    return spellOutRemoved(Each, Statements, Edits, Formula);
  });
}

} // namespace

bool suitsPlainFma(const Site &S, unsigned Side) {
  const std::optional<Origin> &O = S.Triton->Origins[Side];
  std::vector<const Operand *> Operands;
  if (S.Triton->Form > TritonSite::Negation || S.Triton->Language.empty() ||
      !O || !collectFactors(*O, Operands) || !all_of(S.Types, isFloating) ||
      S.Operands[Side].Types != S.Types || !S.Triton->KeepsType[Side])
    return false;
  Operands.push_back(&S.Operands[1 - Side]);
  return S.Types == Scalars{Scalar::Float} ||
         all_of(Operands,
                [&](const Operand *Each) { return Each->Types == S.Types; });
}

void TritonFmaRewriter::announce(const Site &S, const Choice &C) {
  if (const std::optional<Origin> &O = S.Triton->Origins[C.Usual.Side];
      O && C.Exception == Choice::None && C.Usual.Form == Rounding::Fused &&
      static_cast<size_t>(popcount(waysFor(*O, C.Usual))) == waysOf(*O).size())
    Variables.Statements.release(*O);
}

Snippet TritonFmaRewriter::spellCall(const Site &S, const Choice &C, Rounding R,
                                     const Factors &Of) {
  std::vector<Expression> Arguments = Variables.signedArguments(Of);
  for (const std::string &Argument : S.Triton->Arguments)
    Arguments.emplace_back(Argument, Scalars());
  if (testsOnlyWhatRoundsFirst(C))
    Arguments.emplace_back("round_first=" + testFor(S, C), Scalars());
  else if (R.RoundsFirst)
    Arguments.emplace_back("round_first=True", Scalars());
  switch (S.Triton->Form) {
  case TritonSite::Reduction:
    if (R.IsLocal)
      return Variables.callHelper("LOCAL_SUM", "local_sum_of_products",
                                  Arguments);
    return S.changesWithRelease()
               ? Variables.callHelper("CHAINED_PRODUCTS",
                                      "chained_sum_of_products", Arguments)
               : Variables.callHelper("SUM", "sum_of_products", Arguments);
  case TritonSite::Scan:
    return Variables.callHelper("CUMSUM", "cumsum_of_products", Arguments);
  default:
    return S.changesWithRelease()
               ? Variables.callHelper("CHAINED_SOFTMAX",
                                      "chained_softmax_of_products", Arguments)
               : Variables.callHelper("SOFTMAX", "softmax_of_products",
                                      Arguments);
  }
}

Snippet TritonFmaRewriter::spellOldMeaning(const Site &S) {
  // The parenthesis of a call, and all that follows it.
  Span Rest{S.Operands[1].Text.End, S.Text.End};
  std::vector Arguments{Expression(S.Operands[1])};
  for (const std::string &Argument : S.Triton->Arguments)
    Arguments.emplace_back(Argument, Scalars());
  switch (S.Triton->Form) {
  case TritonSite::Negation:
    return Variables.callHelper("MINUS", "negated", Arguments);
  case TritonSite::Reduction:
    return Variables.callHelper("CHAIN", "chained_sum", Arguments);
  case TritonSite::Softmax:
    return Variables.callHelper("CHAINED_SOFTMAX", "chained_softmax",
                                Arguments);
  case TritonSite::PinnedReduction:
    return Snippet(Variables.helper("CHAINED_PRODUCTS",
                                    "chained_sum_of_products")) +
           Rest;
  default:
    return Snippet(Variables.helper("CHAINED_SOFTMAX",
                                    "chained_softmax_of_products")) +
           Rest;
  }
}

Snippet TritonFmaRewriter::spellFused(const Site &S, const Choice &C,
                                      Rounding R, Factors Product) {
  const TritonSite &Own = *S.Triton;
  if (R.InPairs)
    Product = {{{"*" + Variables.callHelper("PAIRS", "paired_factors",
                                            Variables.argumentsOf(Product)),
                 {}}},
               Product.Negated};
  if (Own.Form > TritonSite::Negation)
    return spellCall(S, C, R, Product);

  std::vector<Span> Kept{S.Operands[1 - R.Side].Bare};
  collectSpans(*Own.Origins[R.Side], Kept);
  std::string Separator = separatorFor(Edits.source(), S.Text, Kept);
  Expression Addend = Own.Form == TritonSite::Negation
                          ? Expression("0.0", {})
                          : Expression(S.Operands[1 - R.Side]);
  Product.Negated ^= S.Subtracts && R.Side == 1;
  bool NegativeAddend = S.Subtracts && R.Side == 0;
  bool ByHelper =
      C.ByHelper || Preferred.AddingByHelper.contains(Own.Function) ||
      (Preferred.SubtractsByHelper && (Product.Negated || NegativeAddend));
  if (!ByHelper && (Product.Arguments.size() == 2 || !Product.Tuple.empty()) &&
      suitsPlainFma(S, R.Side)) {
    WithPlainFma.insert(Own.Function);
    HasPlainSubtraction |= Product.Negated || NegativeAddend;
    std::vector<Expression> Arguments = Variables.signedArguments(Product);
    const Operand &Added = S.Operands[1 - R.Side];
    bool IsProduct = Added.Binding == Operand::Infix && Added.Role == "product";
    Arguments.push_back(NegativeAddend ? Variables.negativeOf(Addend, IsProduct)
                                       : Addend);
    return call(Own.Language + ".fma", Arguments, Separator);
  }
  if (Product.IsQuotient && !NegativeAddend) {
    Product.Arguments.insert(Product.Arguments.begin(), Addend);
    return Variables.callHelper(
        "ADD_QUOTIENT", Product.Negated ? "sub_quotient" : "add_quotient",
        Product.Arguments, Separator);
  }
  std::vector<Expression> Arguments = Variables.argumentsOf(Product);
  Arguments.push_back(Addend);
  if (!Product.Negated && !NegativeAddend)
    WithHelperFma.insert(Own.Function);
  return Variables.callHelper("FMA",
                              Product.Negated
                                  ? (NegativeAddend ? "fnms" : "fnma")
                                  : (NegativeAddend ? "fms" : "fma"),
                              Arguments, Separator);
}

Expected<Branches> TritonFmaRewriter::spell(const Site &S, const Choice &C,
                                            Rounding R) {
  const TritonSite &Own = *S.Triton;
  if (R.Form != Rounding::Fused && C.ByHelper)
    return Branches{
        {.Value = Variables.callHelper(
             "RN", S.Subtracts ? "sub_rn" : "add_rn",
             {Expression(S.Operands[0]), Expression(S.Operands[1])},
             separatorFor(Edits.source(), S.Text,
                          {S.Operands[0].Bare, S.Operands[1].Bare}))}};
  bool IsRespelled = S.changesWithRelease() && Own.Form != TritonSite::Scan;
  if (R.Form != Rounding::Fused && IsRespelled)
    return Branches{{.Value = spellOldMeaning(S)}};
  // Left as it is, a sum that did not fuse does not depend on the switch.
  Snippet Plain = unedited(S);
  if (R.Form != Rounding::Fused)
    return Branches{{.Value = Plain}};
  if (Own.Form == TritonSite::Library)
    return refuse(Cause::NoExactSpelling,
                  "the product fuses with a sum inside " + Own.Callee);
  const std::optional<Origin> &O = Own.Origins[R.Side];
  if (!O)
    return refuse(S.Obstacles[R.Side].Kind, S.Obstacles[R.Side].Message);
  if (!waysFor(*O, R))
    return refuse(Cause::NoProductInSource,
                  "on the way that its builds take, the operand is no product "
                  "in the source");
  if (IsRespelled &&
      static_cast<size_t>(popcount(waysFor(*O, R))) < waysOf(*O).size())
    Plain = spellOldMeaning(S);
  return Variables.spellWays(*O, waysFor(*O, R), Plain, [&](Factors Of) {
    return spellFused(S, C, R, std::move(Of));
  });
}

Error TritonFmaRewriter::rewrite(const Site &S, const Choice &C) {
  bool HasTest = C.Exception != Choice::None && !testsOnlyWhatRoundsFirst(C);
  if (!HasTest && C.Usual.Form != Rounding::Fused && !C.ByHelper &&
      !S.changesWithRelease())
    return refuse(Cause::NoExactSpelling, "it would stay as it is");
  if (C.Usual.Form != Rounding::Fused && C.ByHelper &&
      S.Triton->Form != TritonSite::Operator) {
    Edits.addOutside(
        {S.Operands[1].Text,
         Variables.callHelper("RN", "rounded", Expression(S.Operands[1]))});
    return Error::success();
  }
  if (S.changesWithRelease() && !HasTest && C.Usual.Form != Rounding::Fused &&
      (S.Triton->Form == TritonSite::Promotion ||
       S.Triton->Form == TritonSite::Scan)) {
    for (const Operand &Each : S.Operands)
      if (Each.Types.contains(Scalar::BFloat))
        Edits.addOutside({Each.Text, Variables.callHelper("PROMOTE", "promoted",
                                                          Expression(Each))});
    return Error::success();
  }
  Variables.Language = S.Triton->Language;
  FPIN_TRY(All, spell(S, C, C.Usual));
  if (HasTest) {
    FPIN_TRY(Other, spell(S, C, C.Other));
    All.insert(All.begin(),
               {testFor(S, C), Other.size() == 1
                                   ? Other[0].Value
                                   : "(" + expressionOf(Other) + ")"});
  }
  Snippet Value = expressionOf(All);
  StringRef Source = Edits.source();
  StringRef Before = Source.take_front(S.Parenthesised.Begin).rtrim(),
            After =
                Source.drop_front(S.Parenthesised.End).split('\n').first.trim();
  bool IsArgument = (Before.ends_with("(") || Before.ends_with(",")) &&
                    (After.starts_with(")") || After.starts_with(","));
  bool StandsAlone = S.Compound || IsArgument ||
                     ((Before.ends_with(" =") || Before.ends_with(" return")) &&
                      (After.empty() || After.starts_with("#")));
  if (const Origin::SumPlace *Place = placeOf(S);
      Place && All.size() > 1 && !S.Parenthesised.in(Source).contains('#'))
    Variables.Statements.noteBranches(S, *Place, All);
  if (All.size() > 1) {
    Variables.Statements.explain(
        S, "Equal but for rounding: merging these branches changes the bits.");
  } else if (C.Usual.Form == Rounding::Fused) {
    Calls.emplace_back(&S, Value);
    if (S.Compound && C.Usual.Side == 0)
      Variables.Statements.noteAddend(S);
  }
  if (All.size() > 1 && (!StandsAlone || S.Text.in(Source).contains('\n')))
    Value = "(" + Value + ")";
  if (S.Compound)
    Edits.add({S.Text, Snippet(S.Operands[0].Text) + " = " + Value});
  else
    Edits.add(
        {S.Text, Value,
         S.Parenthesised.in(Source).contains('#') ? S.Text : S.Parenthesised});
  return Error::success();
}

void TritonFmaRewriter::explainNests() {
  std::vector<const Site *> Nests;
  for (const auto &[S, Call] : Calls)
    if (hidesFormula(Edits.render(Call)))
      Nests.push_back(S);
  for (const Site *S : Nests) {
    if (any_of(Nests, [&](const Site *Other) {
          return Other != S && Other->Text.contains(S->Text);
        }))
      continue;
    EditSet Formula(Edits.source());
    bool IsTrue = !S->Text.in(Edits.source()).contains('#');
    for (const Site *Each : make_first_range(Calls))
      for (const std::optional<Origin> &O : Each->Triton->Origins)
        if (O && S->Text.contains(Each->Text))
          IsTrue &= spellOutRemoved(*O, Variables.Statements, Edits, Formula);
    if (IsTrue)
      Variables.Statements.explain(
          *S, onOneLine(Formula.render(S->Compound ? unedited(*S) : S->Text)));
  }
}

void TritonFmaRewriter::finish(unsigned Limit) {
  explainNests();
  Variables.Statements.finish(Limit);
}

TritonFmaRewriter::Style TritonFmaRewriter::fittingStyle() const {
  Style Fitting = Preferred;
  Fitting.SubtractsByHelper |= HasPlainSubtraction && !helpers().empty();
  for (const std::string &Each : WithHelperFma)
    if (WithPlainFma.contains(Each))
      Fitting.AddingByHelper.insert(Each);
  return Fitting;
}

} // namespace fpin
