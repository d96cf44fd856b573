#include "rewriters/cuda/CudaFma.h"
#include "rewriters/cuda/Tails.h"
#include "llvm/ADT/STLExtras.h"
#include <bitset>

using namespace llvm;

namespace fpin {
namespace {

bool isPacked(Scalar Type) {
  return Type == Scalar::Half2 || Type == Scalar::BFloat2;
}

/// Such as __fadd_rn for ("add", float).
std::string roundedIntrinsic(StringRef Operation, Scalar Type) {
  StringRef Prefix = Type == Scalar::Float    ? "__f"
                     : Type == Scalar::Double ? "__d"
                                              : "__h";
  return (Prefix + Operation + (isPacked(Type) ? "2_rn" : "_rn")).str();
}

StringRef fmaIntrinsic(Scalar Type, ArrayRef<Expression> Arguments) {
  if (Type == Scalar::Float)
    return "fmaf";
  if (Type != Scalar::Double)
    return isPacked(Type) ? "__hfma2" : "__hfma";
  // With mixed arguments, `fma` would pick an overload that is the host's.
  return all_of(Arguments,
                [&](const Expression &E) { return E.types() == Scalars{Type}; })
             ? "fma"
             : "__fma_rn";
}

std::vector<Span> spansOf(ArrayRef<Operand> Operands) {
  std::vector<Span> Spans;
  for (const Operand &Each : Operands)
    if (Each.Borrowed.empty())
      Spans.push_back(Each.Bare);
  return Spans;
}

/// Whether the site is all that a statement assigns or returns.
bool standsAlone(const Site &S, StringRef Source) {
  StringRef Before = Source.take_front(S.Parenthesised.Begin).rtrim();
  return (Before.ends_with(" =") || Before.ends_with("return")) &&
         Source.drop_front(S.Parenthesised.End).ltrim().starts_with(";");
}

} // namespace

void FmaRewriter::announce(const Site &S, const Choice &C) {
  bool Branches = C.Exception != Choice::None;
  for (Rounding R : {C.Usual, Branches ? C.Other : C.Usual})
    if (const std::optional<Flow> &F = S.Flows[R.Side];
        F && R.Form == Rounding::Fused)
      Variables.release(*F, S.Text, Branches || (S.Compound && R.Side == 0));
}

void FmaRewriter::require(const Site &S, StringRef Section) {
  Helpers.insert(Section.str());
  for (Scalar Type : S.Types) {
    if (Type == Scalar::Half || Type == Scalar::Half2)
      Helpers.insert("HALF");
    else if (Type == Scalar::BFloat || Type == Scalar::BFloat2)
      Helpers.insert("BFLOAT");
    else if (Type == Scalar::Vector)
      Helpers.insert("VECTOR");
  }
}

Expected<std::string> FmaRewriter::separatorFor(Span Whole,
                                                std::vector<Span> Kept) const {
  StringRef Source = Edits.source();
  sort(Kept);
  Kept.push_back({Whole.End, Whole.End});
  std::string Comments;
  StringRef Break;
  unsigned Done = Whole.Begin;
  for (Span Next : Kept) {
    for (StringRef Gap = Source.slice(Done, Next.Begin); !Gap.empty();) {
      size_t Length = 1;
      if (Gap.starts_with("#"))
        return refuse(Cause::TextInTheWay,
                      "a preprocessor directive stands inside the expression");
      if (Gap.starts_with("/*") || Gap.starts_with("//")) {
        Length =
            Gap[1] == '*' ? Gap.find("*/", 2) + 2 : Gap.find_first_of("\r\n");
        // Nothing can follow a line comment on its line.
        Comments +=
            (Comments.find("//") == std::string::npos ? " " : Break.str()) +
            Gap.take_front(Length).str();
      } else if (StringRef Rest = Gap.ltrim('\\').ltrim('\r');
                 Rest.consume_front("\n")) {
        Length = Gap.size() - Rest.ltrim(" \t").size();
        Break = Gap.take_front(Length);
      }
      Gap = Gap.substr(Length);
    }
    Done = std::max(Done, Next.End);
  }
  return "," + Comments + (Break.starts_with("\\") ? " " : "") +
         (Break.empty() ? " " : Break.str());
}

Expected<Snippet> FmaRewriter::spellRounded(const Work &W, char Symbol,
                                            ArrayRef<Expression> Operands,
                                            const std::string &Separator) {
  StringRef Operation = Symbol == '+' ? "add" : Symbol == '-' ? "sub" : "mul";
  if (!W.Portable)
    return call(roundedIntrinsic(Operation, W.Type), Operands, Separator);
  if (Symbol == '*' && W.S.Types.contains(Scalar::Vector))
    return refuse(Cause::NoExactSpelling,
                  "fpin has no rounded product of vectors");
  require(W.S, "RN");
  return call(("fpin::" + Operation + "_rn").str(), Operands, Separator);
}

Expected<Snippet> FmaRewriter::spellFused(const Work &W, Rounding R) {
  const Site &S = W.S;
  const std::optional<Flow> &F = S.Flows[R.Side];
  if (!F)
    return refuse(S.Obstacles[R.Side].Kind, S.Obstacles[R.Side].Message);
  FPIN_TRY(Arguments, Variables.factorsOf(S, *F));
  std::vector<Span> Kept =
      F->Through.empty() ? spansOf(F->Source.Factors) : std::vector<Span>();
  Kept.push_back(S.Operands[1 - R.Side].Bare);
  FPIN_TRY(Separator, separatorFor(S.Text, Kept));
  bool NegativeProduct = F->Negated != (S.Subtracts && R.Side == 1);
  bool NegativeAddend = S.Subtracts && R.Side == 0;
  Expression Addend = W.Operands[1 - R.Side];
  // A build that asks for intrinsics may have turned the operators off.
  StringRef Negation = !S.Intrinsic       ? ""
                       : isPacked(W.Type) ? "__hneg2"
                                          : "__hneg";

  if (F->Source.Kind != Product::Multiply) {
    FPIN_TRY(Made, spellTail(F->Source, Arguments, W.Type, W.Math, W.Portable,
                             R.OpaqueReciprocal));
    Arguments = Made.Operands;
    if (!Made.Helper.empty()) {
      if (NegativeAddend && any_of(Addend.types(), std::not_fn(isFloating)) &&
          S.Generic)
        return refuse(
            Cause::ServesOtherTypes,
            "its other operand may be an integer, which has no exact negative");
      require(S, "TAIL");
      require(S, StringRef(Made.Helper).upper());
      if (NegativeAddend)
        Addend =
            Addend.negated(S.Generic ? *Addend.types().begin() : W.Type, "");
      Arguments.insert(Arguments.begin(), Addend);
      return call((NegativeProduct ? "fpin::sub_" : "fpin::add_") + Made.Helper,
                  Arguments, Separator);
    }
  }
  if (W.Portable) {
    require(S, "FMA");
    Arguments.push_back(Addend);
    return call(NegativeProduct ? (NegativeAddend ? "fpin::fnms" : "fpin::fnma")
                                : (NegativeAddend ? "fpin::fms" : "fpin::fma"),
                Arguments, Separator);
  }
  if (NegativeProduct) {
    Expression &Tidier = Arguments[Arguments[1].costOfNegating(W.Type) <
                                   Arguments[0].costOfNegating(W.Type)];
    Tidier = Tidier.negated(W.Type, Negation);
  }
  Arguments.push_back(NegativeAddend ? Addend.negated(W.Type, Negation)
                                     : Addend);
  return call(fmaIntrinsic(W.Type, Arguments), Arguments, Separator);
}

Expected<Snippet> FmaRewriter::spell(const Work &W, Rounding R) {
  if (R.Form == Rounding::Fused)
    return spellFused(W, R);
  FPIN_TRY(Separator, separatorFor(W.S.Text, spansOf(W.S.Operands)));
  char Symbol = W.S.Kind == Site::LoneProduct ? '*' : W.S.Subtracts ? '-' : '+';
  return spellRounded(W, Symbol, W.Operands, Separator);
}

Snippet FmaRewriter::testFor(const Work &W, const Choice &C) {
  if (C.Exception == Choice::FirstPass)
    return W.S.firstPass(C.Other.Side);
  if (C.Exception == Choice::Parameter)
    return C.Test;
  if (C.Exception == Choice::Architecture) {
    require(W.S, "CORE");
    return "FPIN_ARCH >= " + std::to_string(C.Threshold);
  }
  return call("sizeof",
              W.Operands[C.Other.Form == Rounding::Fused ? C.Other.Side
                                                         : C.Usual.Side]) +
         " == " + std::to_string(C.Threshold / 8);
}

Error FmaRewriter::rewrite(const Site &S, const Choice &C) {
  Scalar Type = *find_if(S.Types, isFloating);
  bool Elsewhere = S.Function.RunsOnHost || S.Function.IsConstexpr;
  // The half intrinsics are overloaded, so they serve a template as they are.
  bool Portable =
      Elsewhere || Type == Scalar::Vector || (S.Generic && !S.Intrinsic);
  if (S.Intrinsic && Elsewhere)
    return refuse(
        Cause::RunsOnHost,
        "it is a half intrinsic in a function that the host runs too");
  Work W{S,
         C.Math,
         {Expression(S.Operands[0]), Expression(S.Operands[1])},
         Portable,
         Type};

  if (const std::optional<Flow> &F = S.Flows[C.Usual.Side];
      S.Kind == Site::Sum && C.Usual.Form == Rounding::RoundedProduct) {
    if (!F || F->Source.Kind != Product::Multiply || !F->Through.empty())
      return refuse(Cause::NoExactSpelling,
                    "its product is not spelled in the sum");
    FPIN_TRY(Factors, Variables.factorsOf(S, *F));
    FPIN_TRY(Separator,
             separatorFor(F->Source.Text, spansOf(F->Source.Factors)));
    FPIN_TRY(Rounded, spellRounded(W, '*', Factors, Separator));
    Edits.add({F->Source.Text, Rounded});
    return Error::success();
  }

  if (S.Compound && S.Types.contains(Scalar::Other))
    return refuse(Cause::ServesOtherTypes,
                  "it is a compound assignment that also serves other types");
  if (S.Compound && S.Operands[0].HasSideEffects) {
    FPIN_TRY(Target, Variables.bindTarget(S));
    W.Operands[0] = Target;
  }
  FPIN_TRY(Value, spell(W, C.Usual));
  bool Branches = C.Exception != Choice::None;
  if (Branches) {
    FPIN_TRY(Other, spell(W, C.Other));
    if (C.Lanes) {
      require(S, "LANES");
      Other = "fpin::lanes<0b" + std::bitset<4>(C.Lanes).to_string() + ">(" +
              Other + ", " + Value + ")";
    }
    Branches = C.Exception != Choice::Lane;
    Value = Branches ? testFor(W, C) + " ? " + Other + " : " + Value : Other;
  }
  if (S.Compound)
    Edits.add(
        {S.Text, (S.Operands[0].HasSideEffects ? W.Operands[0].asOperand()
                                               : Snippet(S.Operands[0].Text)) +
                     " = " + Value});
  else
    Edits.add({S.Text,
               Branches && !standsAlone(S, Edits.source()) ? "(" + Value + ")"
                                                           : Value,
               S.Parenthesised});
  return Error::success();
}

} // namespace fpin
