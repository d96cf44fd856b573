#include "rewriters/cuda/CudaFma.h"
#include "rewriters/cuda/Tails.h"
#include "support/Macros.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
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

/// Such as `exp`, which has a form for each type, and for C only a double one.
bool isOverloaded(const Product &P) {
  return P.Kind == Product::Call && !StringRef(P.Function).ends_with("f");
}

bool keepsOriginal(const Site &S) {
  return (S.hostNeedsOriginal() && !S.Class) ||
         (S.Function.RunsOnHost &&
          any_of(S.Flows, [](const std::optional<Flow> &F) {
            return F && isOverloaded(F->Source);
          }));
}

/// The operands of \p F are read at the sum, where their order may matter.
bool isOrdered(const Site &S, const Flow &F) {
  return S.OrderMatters && !S.Compound && F.Through.empty();
}

} // namespace

void FmaRewriter::announce(const Site &S, const Choice &C) {
  bool Branches = C.Exception != Choice::None;
  for (Rounding R : {C.Usual, Branches ? C.Other : C.Usual})
    if (const std::optional<Flow> &F = S.Flows[R.Side];
        F && R.Form == Rounding::Fused) {
      Variables.release(*F, S.Text,
                        Branches || (S.Compound && R.Side == 0) ||
                            keepsOriginal(S) ||
                            !guardsOf(S, R, *F, "").empty());
      for (const Flow &Other : F->Otherwise)
        Variables.release(Other, S.Text, /*StillRead=*/true);
    }
}

std::vector<std::string> FmaRewriter::guardsOf(const Site &S, Rounding R,
                                               const Flow &F,
                                               StringRef Tested) const {
  std::vector<std::string> Guards = F.Tests;
  if (isOverloaded(F.Source) && (S.InMacro || F.Source.Factors[0].MayVary))
    Guards.push_back(
        ("sizeof(" +
         (F.Through.empty() ? F.Source.Text : S.Operands[R.Side].Bare)
             .in(Edits.source()) +
         ") == 4")
            .str());
  erase(Guards, Tested);
  return Guards;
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

Snippet FmaRewriter::spellPlain(const Work &W) {
  return W.S.Compound || !W.S.Operands[0].Borrowed.empty() ||
                 !W.S.Operands[1].Borrowed.empty()
             ? W.Operands[0].asOperand() + (W.S.Subtracts ? " - " : " + ") +
                   W.Operands[1].asOperand()
             : Snippet::valueOf(W.S.Text);
}

void FmaRewriter::askForFactors(const Flow &F, const std::string &Array,
                                Scalar Type) {
  std::vector<CallNeeds::Export> &Exports = Calls[*F.Call].Exports;
  if (none_of(Exports, [&](const CallNeeds::Export &Each) {
        return Each.Array == Array;
      }))
    Exports.push_back({Array, F.Inner.data(), Type});
}

void FmaRewriter::exportFactors(const CallNeeds::Export &Wanted) {
  if (Wanted.Inner->Call)
    askForFactors(*Wanted.Inner, Wanted.Array, Wanted.Type);
  else
    Variables.exportFactors(*Wanted.Inner, Wanted.Array);
}

Expected<std::vector<Expression>> FmaRewriter::factorsOf(const Site &S,
                                                         const Flow &F) {
  if (F.Source.Kind == Product::Exported) {
    Scalar Type = *find_if(S.Types, isFloating);
    if (S.Generic || typeNameOf(Type).empty())
      return refuse(Cause::ServesOtherTypes,
                    "the factors would leave their function in a type that "
                    "another build may not have");
    askForFactors(F, Variables.arrayFor(F, Type), Type);
  }
  return Variables.factorsOf(S, F, keepsOriginal(S));
}

static bool isTail(const Product &P) {
  return P.Kind == Product::Quotient || P.Kind == Product::Call;
}

Expected<std::vector<Expression>>
FmaRewriter::factorsOfArgument(const Site &S, const Flow &F, MathMode Math) {
  Scalar Type = *find_if(S.Types, isFloating);
  FPIN_TRY(Factors, factorsOf(S, F));
  if (isTail(F.product())) {
    FPIN_TRY(Made, spellTail(F.product(), Factors, Type, Math,
                             S.Generic || S.Function.RunsOnHost,
                             /*OpaqueReciprocal=*/false));
    if (!Made.Helper.empty())
      return refuse(Cause::NoExactSpelling,
                    "the argument ends in a multiplication whose factors only "
                    "a helper can name");
    Factors = Made.Operands;
  }
  if (F.Negated && S.Generic)
    return refuse(Cause::ServesOtherTypes,
                  "the argument is a negated product, which differs for an "
                  "unsigned type");
  if (F.Negated)
    Factors[0] = Factors[0].negated(Type, "");
  return Factors;
}

Expected<Snippet> FmaRewriter::spellByCallee(const Work &W, Rounding R,
                                             const Flow &F) {
  const Site &S = W.S;
  const Operand &Addend = S.Operands[1 - R.Side];
  const Callable &Callee = F.Call->Callee;
  if (W.C.Exception != Choice::None || keepsOriginal(S) || S.InMacro ||
      (!F.Through.empty() && !Variables.isRemoved(F.Through[0])))
    return refuse(Cause::ProductInCallee,
                  "the product is returned by a call, whose result is also "
                  "needed as it is");
  if (S.OrderMatters)
    return refuse(Cause::SideEffects,
                  "the rewrite would reorder the side effects of its operands");
  // The addend becomes an argument of the result's type.
  if (Callee.Kind != Callable::Macro && !S.Class &&
      (Addend.MayVary || F.Inner[0].Result->MayVary || !F.HeldAs.empty()) &&
      (Addend.TypeName != Callee.ResultType ||
       (!F.HeldAs.empty() && F.HeldAs != Callee.ResultType)))
    return refuse(Cause::ServesOtherTypes,
                  "another build may give the addend another type than the "
                  "function that multiplies");
  FPIN_TRY(Separator, separatorFor(S.Text, spansOf(S.Operands)));
  if (StringRef(Separator).contains('/'))
    return refuse(Cause::TextInTheWay,
                  "a comment stands inside the expression");
  FPIN_CHECK(Variables.factorsOf(S, F, /*ForDeviceAlone=*/false).takeError());
  Calls[*F.Call].TakesSum = {&S, W.C, W.Operands[1 - R.Side].asArgument()};
  return Snippet(F.Call->Text);
}

Expected<Snippet> FmaRewriter::spellByLanes(const Work &W, StringRef Helper,
                                            ArrayRef<Expression> Arguments,
                                            const std::string &Separator) {
  const LaneClass &Class = *W.S.Class;
  if (Class.Homes.empty() || W.S.Function.IsConstexpr)
    return refuse(
        Cause::NoExactSpelling,
        "fpin finds no place for a function on the lanes of its class");
  if (W.S.OrderMatters && W.S.Function.RunsOnHost)
    return refuse(Cause::SideEffects,
                  "the rewrite would reorder the side effects of its operands");
  auto HasLanes = [&](unsigned At) {
    return Arguments[At + takesAddendFirst(Helper)].types().contains(
        Scalar::Record);
  };
  LaneFunctions.push_back(
      {&Class, (Helper + "_each").str(), {HasLanes(0), HasLanes(1)}});
  return call(LaneFunctions.back().Name, Arguments, Separator);
}

Expected<Snippet> FmaRewriter::spellFused(const Work &W, Rounding R,
                                          const Flow &F) {
  const Site &S = W.S;
  if (F.Source.Kind == Product::Returned)
    return spellByCallee(W, R, F);
  FPIN_TRY(Arguments, factorsOf(S, F));
  std::vector<Span> Kept =
      F.Through.empty() ? spansOf(F.Source.Factors) : std::vector<Span>();
  append_range(Kept, spansOf(S.Operands[1 - R.Side]));
  FPIN_TRY(Separator, separatorFor(S.Text, Kept));
  bool NegativeProduct = F.Negated != (S.Subtracts && R.Side == 1);
  bool NegativeAddend = S.Subtracts && R.Side == 0;
  Expression Addend = W.Operands[1 - R.Side];
  // A build that asks for intrinsics may have turned the operators off.
  StringRef Negation = !S.Intrinsic       ? ""
                       : isPacked(W.Type) ? "__hneg2"
                                          : "__hneg";

  std::string As = F.HeldAs.empty() ? "" : "_as<" + F.HeldAs + ">";
  auto Reordered = [] {
    return refuse(Cause::SideEffects,
                  "the rewrite would reorder the side effects of its operands");
  };

  if (isTail(F.product())) {
    FPIN_TRY(Made, spellTail(F.product(), Arguments, W.Type, W.C.Math,
                             W.Portable, R.OpaqueReciprocal));
    Arguments = Made.Operands;
    if (!Made.Helper.empty()) {
      if (isOrdered(S, F) && R.Side == 0)
        return Reordered();
      for (const std::string &Section :
           {std::string("TAIL"), StringRef(Made.Helper).upper()}) {
        require(S, Section);
        if (!As.empty())
          require(S, Section + "_AS");
      }
      // An integer has no exact negative until it has the type of the sum.
      if (NegativeAddend && (S.InMacro || S.Operands[1].MayVary))
        Addend = {"-static_cast<decltype(" + spellPlain(W) + ")>(" +
                      Addend.asArgument() + ")",
                  S.Types, Operand::Prefix};
      else if (NegativeAddend)
        Addend = Addend.negated(W.Type, "");
      Arguments.insert(Arguments.begin(), Addend);
      return call((NegativeProduct ? "fpin::sub_" : "fpin::add_") +
                      Made.Helper + As,
                  Arguments, Separator);
    }
  }
  std::string Helper = NegativeProduct ? (NegativeAddend ? "fnms" : "fnma")
                                       : (NegativeAddend ? "fms" : "fma");
  if (S.Class) {
    bool AddendIsFirst = isOrdered(S, F) && R.Side == 1;
    Arguments.insert(AddendIsFirst ? Arguments.begin() : Arguments.end(),
                     Addend);
    return spellByLanes(W,
                        !AddendIsFirst    ? Helper
                        : NegativeProduct ? "sub_product"
                                          : "add_product",
                        Arguments, Separator);
  }
  if ((isOrdered(S, F) || R.AddendIsFirst) && R.Side == 1) {
    if (!As.empty())
      return Reordered();
    require(S, "PRODUCT");
    Arguments.insert(Arguments.begin(), Addend);
    return call(NegativeProduct ? "fpin::sub_product" : "fpin::add_product",
                Arguments, Separator);
  }
  if (W.Portable) {
    Arguments.push_back(Addend);
    // The short sections leave a class, such as c10::Half, to its operators.
    bool HasClass = any_of(Arguments, [](const Expression &Each) {
      return Each.types().contains(Scalar::Other);
    });
    require(S, !As.empty() ? "FMA_AS"
               : HasClass  ? "FMA"
                           : "ONCE_" + StringRef(Helper).upper());
    return call("fpin::" + Helper + As, Arguments, Separator);
  }
  if (NegativeProduct) {
    Expression &Tidier = Arguments[Arguments[1].costOfNegating(W.Type) <
                                   Arguments[0].costOfNegating(W.Type)];
    Tidier = Tidier.negated(W.Type, Negation);
  }
  if (R.OpaqueNegation)
    Addend = {call(roundedIntrinsic("mul", W.Type),
                   {Expression::number(-1, W.Type), Addend}),
              S.Types};
  else if (NegativeAddend)
    Addend = Addend.negated(W.Type, Negation);
  Arguments.push_back(Addend);
  return call(fmaIntrinsic(W.Type, Arguments), Arguments, Separator);
}

Expected<Snippet> FmaRewriter::spell(const Work &W, Rounding R) {
  if (R.Form == Rounding::Fused) {
    FPIN_TRY(Outermost, W.S.outermostFlow(R.Side));
    if (Outermost.Source.Kind == Product::Passed)
      return refuse(
          Cause::ProductInCaller,
          "the product is passed in as " + Outermost.Through.back().Variable +
              ", by a call that fpin cannot give a copy of the function");
    const Flow &First = *W.S.Flows[R.Side];
    Snippet Text = spellPlain(W);
    for (const Flow *F :
         {First.Otherwise.empty() ? nullptr : First.Otherwise.data(), &First}) {
      if (!F || !(R.Arms & (F == &First ? 1 : 2)))
        continue;
      FPIN_TRY(Fused, spellFused(W, R, *F));
      std::vector<std::string> Guards = guardsOf(W.S, R, *F, W.Tested);
      Text = Guards.empty() ? Fused
                            : "(" + join(Guards, " && ") + " ? " + Fused +
                                  " : " + Text + ")";
    }
    // The second arm's tests take the first one's to have failed.
    return R.Arms & 1 ? Text
                      : "(" + join(First.Tests, " && ") + " ? " +
                            spellPlain(W) + " : " + Text + ")";
  }
  // The sums inside a class's operator are sites of their own.
  if (W.C.FusionIsOff || W.S.Class)
    return spellPlain(W);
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

void FmaRewriter::add(const Site &S, Edit E, Snippet Original) {
  if (keepsOriginal(S)) {
    Helpers.insert("PINNED");
    E.OnHost = std::move(Original);
  }
  Edits.add(std::move(E));
}

/// The argument of a macro that is `((x) * (x))`, if \p F is from one.
static std::optional<Span> squaredByMacro(const Flow &F, StringRef Source) {
  if (F.Source.Kind != Product::Returned || !F.Call ||
      F.Call->Callee.Kind != Callable::Macro)
    return std::nullopt;
  const Callable::Declaration &Macro = F.Call->Callee.definition();
  if (Macro.File != F.Call->File || Macro.Parameters.empty())
    return std::nullopt;
  std::string Dense =
      withoutSpaces(Source.slice(Macro.ParametersAt, Macro.Whole.End));
  auto [Name, Body] = StringRef(Dense).split(')');
  return Body == ("((" + Name + ")*(" + Name + "))").str()
             ? std::optional(Span{F.Call->ArgumentsAt, F.Call->Text.End - 1})
             : std::nullopt;
}

Expected<bool> FmaRewriter::roundProduct(const Work &W, unsigned Side) {
  const std::optional<Flow> &F = W.S.Flows[Side];
  if (!F || !F->Through.empty())
    return false;
  Span Text = F->Source.Text;
  std::vector<Expression> Factors;
  std::string Separator = ", ";
  if (std::optional<Span> Root = squaredByMacro(*F, Edits.source())) {
    Factors.assign(2,
                   {Snippet(*Root), W.S.Operands[Side].Types, Operand::Infix});
  } else if (F->Source.Kind == Product::Multiply) {
    FPIN_CHECK(
        Variables.factorsOf(W.S, *F, keepsOriginal(W.S)).moveInto(Factors));
    FPIN_CHECK(
        separatorFor(Text, spansOf(F->Source.Factors)).moveInto(Separator));
  } else {
    return false;
  }
  FPIN_TRY(Rounded, spellRounded(W, '*', Factors, Separator));
  add(W.S, {Text, Rounded}, Text);
  return true;
}

void FmaRewriter::callStandIn(const Site &S, const StandIn &Helper,
                              std::string Letters) {
  Letters.resize(Helper.Sums, 'N');
  Helpers.insert(Helper.Section);
  Edit New{S.Text, "fpin::" + Helper.Name + "(\"" + Letters + "\", " +
                       Snippet(Span{Helper.Head.End, S.Text.End})};
  if (S.Function.RunsOnHost &&
      (Helper.IsForDeviceAlone || S.Function.IsReadAsC)) {
    Helpers.insert("PINNED");
    New.OnHost = S.Text;
  }
  Edits.add(std::move(New));
}

Error FmaRewriter::rewrite(const Site &S, const Choice &C) {
  if (S.Library) {
    callStandIn(S, *S.Library, C.Letters);
    return Error::success();
  }
  // Such a macro has uses that the verifier does not see.
  if (S.InMacro && S.Function.RunsOnHost && !S.Intrinsic &&
      mayBeRegrouped(Edits.source(), S.Text))
    return refuse(Cause::TextInTheWay,
                  "its macro needs parentheses around its body and its "
                  "parameters, or another use may group it in another way");
  if (none_of(S.Types, isFloating))
    return refuse(Cause::ServesOtherTypes, "it serves several classes");
  Scalar Type = *find_if(S.Types, isFloating);
  bool Elsewhere =
      (S.Function.RunsOnHost && !keepsOriginal(S)) || S.Function.IsConstexpr;
  // The half intrinsics are overloaded, so they serve a template as they are.
  bool Portable =
      Elsewhere || Type == Scalar::Vector || (S.Generic && !S.Intrinsic);
  if (S.Intrinsic && Elsewhere)
    return refuse(Cause::RunsOnHost,
                  "it is a half intrinsic in a constexpr function");
  Work W{S,
         C,
         {Expression(S.Operands[0]), Expression(S.Operands[1])},
         Portable,
         Type};
  if ((C.FusionIsOff || S.Class) && C.Usual.Form != Rounding::Fused &&
      C.Exception == Choice::None)
    return Error::success();
  if (S.Kind == Site::Sum && C.Usual.Form == Rounding::RoundedProduct) {
    FPIN_TRY(IsSpelled, roundProduct(W, C.Usual.Side));
    // Else the other product would fuse in its place.
    return IsSpelled ? roundProduct(W, 1 - C.Usual.Side).takeError()
                     : refuse(Cause::NoExactSpelling,
                              "its product is not spelled in the sum");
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
  if (Branches && S.Class &&
      (S.OrderMatters ||
       any_of(S.Operands, std::mem_fn(&Operand::HasSideEffects))))
    return refuse(Cause::SideEffects, "the rewrite would repeat a side effect");
  if (Branches) {
    W.Tested =
        C.Exception == Choice::FirstPass ? S.firstPass(C.Other.Side) : C.Test;
    FPIN_TRY(Other, spell(W, C.Other));
    if (C.Lanes && S.Class) {
      std::vector<Expression> Arguments{
          {"0b" + std::bitset<4>(C.Lanes).to_string(), {}},
          {Other, S.Types},
          {Value, S.Types}};
      FPIN_TRY(Picked, spellByLanes(W, "pick", Arguments, ", "));
      Other = Picked;
    } else if (C.Lanes) {
      require(S, "LANES");
      Other = "fpin::lanes<0b" + std::bitset<4>(C.Lanes).to_string() + ">(" +
              Other + ", " + Value + ")";
    }
    Branches = C.Exception != Choice::Lane;
    Value = Branches ? testFor(W, C) + " ? " + Other + " : " + Value : Other;
  }
  if (S.Compound) {
    Snippet Target = S.Operands[0].HasSideEffects ? W.Operands[0].asOperand()
                                                  : Snippet(S.Operands[0].Text);
    add(S, {S.Text, Target + " = " + Value},
        Target + Span{S.Operands[0].Text.End, S.Text.End});
  } else {
    add(S,
        {S.Text,
         Branches && !standsAlone(S, Edits.source()) ? "(" + Value + ")"
                                                     : Value,
         S.Parenthesised},
        spellPlain(W));
  }
  return Error::success();
}

} // namespace fpin
