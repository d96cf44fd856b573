#include "verify/terms/FloatTerms.h"
#include "verify/terms/IntegerTerms.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include <cmath>

using namespace llvm;

namespace fpin {

std::string FloatTerms::named(StringRef Operation) const {
  return (Operation + "." + Twine(Mode.encode())).str();
}

std::optional<FloatMode> floatModeOf(const Term &T) {
  uint64_t Bits = 0;
  if (T.Kind != Op::Apply || !T.Width || T.Args.empty() ||
      T.Name.rsplit('.').second.getAsInteger(10, Bits))
    return std::nullopt;
  return FloatMode::decode(Bits);
}

bool isFloatOperation(const Term &T) {
  if (T.Kind != Op::Apply && T.Kind != Op::Effect)
    return T.Kind >= Op::Negate && T.Kind <= Op::Fma;
  // In a trace that a proof may rest on, only a rounding is ever unknown.
  if (floatModeOf(T) || T.Name == "rcp.approx" || T.Name == "unknown" ||
      T.Name.starts_with("ptxas{") || T.Name.starts_with("nan-sign{"))
    return true;
  // Any other instruction goes by its mnemonic.
  const OpcodeFacts &Facts = factsOf(opcodeNamed(T.Name.split('.').first));
  bool OnlyMoves = Facts.Traits & OpcodeFacts::Chooses ||
                   is_contained({Behaviour::Unknown, Behaviour::Load,
                                 Behaviour::Store, Behaviour::Texture},
                                Facts.Usually);
  return !OnlyMoves && any_of(split(T.Name, '.'), [](StringRef Word) {
    return is_contained(
        {"f16", "f16x2", "bf16", "bf16x2", "tf32", "f32", "f64"}, Word);
  });
}

std::optional<TermId> doubleWithHighWord(const TermGraph &G, TermId Word) {
  const Term &T = G[Word];
  return T.Kind == Op::Extract && T.Value == 32 && T.Width == 32 &&
                 G.width(T.Args[0]) == 64
             ? std::optional(T.Args[0])
             : std::nullopt;
}

TermId FloatTerms::node(Op Kind, ArrayRef<TermId> Args, bool NegatesProduct) {
  FloatMode Own = Mode;
  Own.NegatesProduct = NegatesProduct;
  if (Kind == Op::Negate || Kind == Op::Flush)
    Own = {Mode.Format};
  return G.make(
      {Kind, widthOf(Mode.Format), Own.encode(), SmallVector<TermId, 3>(Args)});
}

TermId FloatTerms::literal(double Value) {
  TermId &Known = G.Literals[{static_cast<unsigned>(Mode.Format),
                              bit_cast<uint64_t>(Value)}];
  if (Known)
    return Known;
  APFloat Number(Value);
  bool Lossy = false;
  Number.convert(semanticsOf(Mode.Format), RoundingMode::NearestTiesToEven,
                 &Lossy);
  return Known = G.constant(widthOf(Mode.Format),
                            Number.bitcastToAPInt().getZExtValue());
}

std::optional<APFloat> FloatTerms::asConstant(TermId A) const {
  std::optional<uint64_t> Bits = G.asConstant(A);
  if (!Bits)
    return std::nullopt;
  APFloat Value(semanticsOf(Mode.Format), APInt(widthOf(Mode.Format), *Bits));
  if (Mode.FlushToZero && Value.isDenormal())
    return APFloat::getZero(Value.getSemantics(), Value.isNegative());
  return Value;
}

std::optional<TermId> FloatTerms::folded(const APFloat &Value) {
  // Whether a result at the edge is flushed before or after rounding is not
  // documented, and neither is a NaN's payload.
  if (Value.isNaN() || (Mode.FlushToZero &&
                        (Value.isDenormal() || Value.isSmallestNormalized())))
    return std::nullopt;
  return G.constant(widthOf(Mode.Format),
                    Value.bitcastToAPInt().getZExtValue());
}

TermId FloatTerms::negate(TermId A) {
  const Term &T = G[A];
  if (T.Kind == Op::Constant)
    return G.constant(T.Width, T.Value ^ 1ULL << (T.Width - 1));
  if (T.Kind == Op::Negate && FloatMode::decode(T.Value).Format == Mode.Format)
    return T.Args[0];
  return node(Op::Negate, {A});
}

TermId FloatTerms::flush(TermId A) {
  if (!Mode.FlushToZero)
    return A;
  bool Negative = false;
  TermId Size = magnitude(A, Negative);
  const Term &T = G[Size];
  FloatMode Made = FloatMode::decode(T.Value);
  bool Rounded =
      T.Kind == Op::Add || T.Kind == Op::Multiply || T.Kind == Op::Fma;
  if (T.Kind != Op::Constant &&
      !(Rounded && Made.FlushToZero && Made.Format == Mode.Format))
    Size = node(Op::Flush, {Size});
  return Negative ? negate(Size) : Size;
}

TermId FloatTerms::magnitude(TermId A, bool &Negative) {
  if (std::optional<APFloat> Value = asConstant(A)) {
    Negative ^= Value->isNegative();
    return G.constant(G.width(A), abs(*Value).bitcastToAPInt().getZExtValue());
  }
  const Term &T = G[A];
  // Sixteen bits do not say which format a flipped sign belongs to.
  if (TermId Sign = literal(-0.0);
      T.Kind == Op::Apply && T.Name == "xor.u" && is_contained(T.Args, Sign)) {
    Negative = !Negative;
    return magnitude(T.Args[T.Args[0] == Sign], Negative);
  }
  // A compiler may move a sign into the arms of a choice.
  if (T.Kind == Op::Select && all_of(drop_begin(T.Args), [&](TermId Arm) {
        return G[Arm].Kind == Op::Negate &&
               FloatMode::decode(G[Arm].Value).Format == Mode.Format;
      })) {
    Negative = !Negative;
    return magnitude(G.select(G.condition(T.Args[0]), G[T.Args[1]].Args[0],
                              G[T.Args[2]].Args[0]),
                     Negative);
  }
  bool Removable =
      T.Kind == Op::Negate || (T.Kind == Op::Flush && Mode.FlushToZero);
  if (!Removable || FloatMode::decode(T.Value).Format != Mode.Format)
    return A;
  Negative ^= T.Kind == Op::Negate;
  return magnitude(T.Args[0], Negative);
}

TermId FloatTerms::operand(TermId A) {
  bool Negative = false;
  TermId Size = magnitude(A, Negative);
  return Negative ? negate(Size) : Size;
}

bool FloatTerms::isScaledInteger(TermId A, TermId B) const {
  auto IsInteger = [&](TermId Id) {
    return G[Id].Name == named("cvt.s") || G[Id].Name == named("cvt.u");
  };
  std::optional<APFloat> Scale = asConstant(IsInteger(A) ? B : A);
  return isNearest() && (IsInteger(A) || IsInteger(B)) && Scale &&
         Scale->isNormal() && !Scale->isNegative() && ilogb(*Scale) >= 0;
}

TermId FloatTerms::add(TermId A, TermId B) {
  A = operand(A);
  B = operand(B);
  std::optional<APFloat> X = asConstant(A), Y = asConstant(B);
  if (X && Y) {
    X->add(*Y, Mode.Rounding);
    if (std::optional<TermId> Result = folded(*X))
      return *Result;
  }
  if (A == B)
    return multiply(A, literal(2));
  // Adding +0 would turn -0 into +0, so only -0 is neutral.
  if (TermId Neutral = literal(-0.0);
      isNearest() && (A == Neutral || B == Neutral))
    return flush(A == Neutral ? B : A);
  if (TermId Other = A == literal(0) ? B : A;
      (A == literal(0) || B == literal(0)) &&
      (G[Other].Kind == Op::Multiply && G[Other].Value == Mode.encode()
           ? isScaledInteger(G[Other].Args[0], G[Other].Args[1])
           : isScaledInteger(Other, literal(1))))
    return Other;
  return node(Op::Add, {A, B});
}

TermId FloatTerms::multiply(TermId A, TermId B) {
  if (std::optional<APFloat> X = asConstant(A), Y = asConstant(B); X && Y) {
    X->multiply(*Y, Mode.Rounding);
    if (std::optional<TermId> Result = folded(*X))
      return *Result;
  }
  // Rounding up or down does not commute with a change of sign.
  if (!isNearest())
    return node(Op::Multiply, {operand(A), operand(B)});
  bool Negative = false;
  A = magnitude(A, Negative);
  B = magnitude(B, Negative);
  TermId One = literal(1);
  TermId Size = A == One || B == One ? flush(A == One ? B : A)
                                     : node(Op::Multiply, {A, B});
  return Negative ? negate(Size) : Size;
}

std::optional<std::vector<APFloat>> FloatTerms::sizesOf(TermId A) const {
  if (std::optional<APFloat> Value = asConstant(A))
    return std::vector{abs(*Value)};
  const Term &T = G[A];
  FloatMode Own = FloatMode::decode(T.Value);
  if (T.Kind == Op::Negate && Own.Format == Mode.Format)
    return sizesOf(T.Args[0]);
  if (T.Kind != Op::Select &&
      (T.Kind != Op::Multiply || T.Value != Mode.encode()))
    return std::nullopt;
  constexpr size_t MaxSizes = 16;
  auto Left = sizesOf(T.Args[T.Args.size() - 2]);
  auto Right = Left ? sizesOf(T.Args.back()) : std::nullopt;
  if (!Left || !Right || Left->size() * Right->size() > MaxSizes)
    return std::nullopt;
  std::vector<APFloat> Sizes;
  for (const APFloat &X : *Left)
    for (const APFloat &Y : *Right)
      T.Kind == Op::Select ? append_values(Sizes, X, Y)
                           : Sizes.push_back(X * Y);
  return Sizes;
}

TermId FloatTerms::withAnyZero(TermId A) {
  const Term &T = G[A];
  FloatMode Own = FloatMode::decode(T.Value);
  bool Negates = std::exchange(Own.NegatesProduct, false);
  if (T.Kind < Op::Negate || T.Kind > Op::Fma ||
      Own.encode() != FloatMode{Mode.Format}.encode())
    return A;
  FloatTerms Plain(G, Own);
  TermId Zero = literal(0);
  if (T.Kind == Op::Negate)
    return negate(withAnyZero(T.Args[0]));
  if (T.Kind == Op::Fma && T.Args[2] == Zero)
    return Plain.multiply(Negates ? negate(T.Args[0]) : T.Args[0], T.Args[1]);
  for (unsigned Side = 0; Side < 2 && T.Args.size() == 2; ++Side) {
    if (T.Kind == Op::Add && T.Args[Side] == Zero)
      return T.Args[1 - Side];
    if (T.Kind == Op::Multiply && G.asConstant(T.Args[Side]))
      return Plain.multiply(T.Args[Side], withAnyZero(T.Args[1 - Side]));
  }
  return A;
}

bool FloatTerms::fusionIsExact(TermId A, TermId B, TermId C) const {
  // A product with a zero is a zero or a NaN, and is never rounded.
  for (TermId Factor : {A, B})
    if (std::optional<APFloat> Value = asConstant(Factor);
        Value && Value->isZero())
      return true;
  // A float with an empty fraction is a power of two, a zero or an infinity,
  // so the product is exact unless it leaves the normal range. Below it, an
  // addend above 2^-100 absorbs it either way. Above it, it is at least 2^128,
  // and an addend below 2^100 cannot bring it back. A double has room to spare.
  unsigned FractionBits =
      APFloat::semanticsPrecision(semanticsOf(Mode.Format)) - 1;
  constexpr int MaxExponent = 99;
  IntegerTerms Integers(G);
  auto HasNoFraction = [&](TermId Id) {
    if (G[Id].Kind == Op::Negate &&
        FloatMode::decode(G[Id].Value).Format == Mode.Format)
      Id = G[Id].Args[0];
    auto Sizes = sizesOf(Id);
    return Integers.trailingZeros(Id) >= FractionBits ||
           (Sizes && all_of(*Sizes, [](const APFloat &Size) {
              return Size.isNormal() && Size.getExactLog2() != INT_MIN;
            }));
  };
  // Added to zero, only a product that underflows to zero can change, in its
  // sign. An approximate reciprocal is never subnormal.
  auto NeverVanishes = [&](TermId Numerator, TermId Reciprocal) {
    constexpr int MinExponent = -20;
    auto Sizes = sizesOf(Numerator);
    return G[Reciprocal].Name == "rcp.approx" && Sizes &&
           all_of(*Sizes, [](const APFloat &Size) {
             return Size.isNormal() && ilogb(Size) >= MinExponent;
           });
  };
  std::optional<APFloat> Addend = asConstant(C);
  if (widthOf(Mode.Format) < 32 || !isNearest() || !Addend)
    return false;
  if (Addend->isZero())
    return Mode.Format == FloatFormat::Single && !Mode.FlushToZero &&
           (NeverVanishes(A, B) || NeverVanishes(B, A));
  return Addend->isNormal() && std::abs(ilogb(*Addend)) <= MaxExponent &&
         (HasNoFraction(A) || HasNoFraction(B));
}

TermId FloatTerms::fma(TermId A, TermId B, TermId C) {
  std::optional<APFloat> X = asConstant(A), Y = asConstant(B),
                         Z = asConstant(C);
  if (X && Y && Z) {
    X->fusedMultiplyAdd(*Y, *Z, Mode.Rounding);
    if (std::optional<TermId> Result = folded(*X))
      return *Result;
  } else if (X && Y && X->multiply(*Y, Mode.Rounding) == APFloat::opOK) {
    if (std::optional<TermId> Product = folded(*X))
      return add(*Product, C);
  }
  if (isNearest() && Z && Z->isZero() &&
      (Z->isNegative() || isScaledInteger(A, B)))
    return multiply(A, B);
  if (fusionIsExact(A, B, C))
    return add(multiply(A, B), C);
  bool Negative = false;
  A = magnitude(A, Negative);
  B = magnitude(B, Negative);
  if (TermId One = literal(1); A == One || B == One) {
    TermId Other = A == One ? B : A;
    return add(Negative ? negate(Other) : Other, C);
  }
  // This is how `p + p` fuses. The error of p is at most a quarter of the last
  // place of 2p, or else half of it, and then 2p is even.
  bool AddendIsNegative = false;
  if (const Term &Addend = G[magnitude(C, AddendIsNegative)];
      isNearest() && !Mode.FlushToZero && AddendIsNegative == Negative &&
      Addend.Kind == Op::Multiply && Addend.Value == Mode.encode() &&
      Addend.Args[0] == std::min(A, B) && Addend.Args[1] == std::max(A, B))
    return add(C, C);
  return node(Op::Fma, {A, B, operand(C)}, Negative);
}

TermId FloatTerms::divide(TermId A, TermId B) {
  if (std::optional<APFloat> X = asConstant(A), Y = asConstant(B); X && Y) {
    X->divide(*Y, Mode.Rounding);
    if (std::optional<TermId> Result = folded(*X))
      return *Result;
  }
  bool Negative = false;
  A = isNearest() ? magnitude(A, Negative) : operand(A);
  B = isNearest() ? magnitude(B, Negative) : operand(B);
  TermId Size = G.apply(named("div"), widthOf(Mode.Format), {A, B});
  return Negative ? negate(Size) : Size;
}

TermId FloatTerms::squareRoot(TermId A) {
  // Rounding a double's root again to float gives the correctly rounded one.
  if (std::optional<APFloat> X = asConstant(A);
      X && isNearest() && !X->isNaN() && !X->isNegative())
    return literal(std::sqrt(X->convertToDouble()));
  return G.apply(named("sqrt"), widthOf(Mode.Format), {operand(A)});
}

TermId FloatTerms::absolute(TermId A) {
  bool Negative = false;
  A = magnitude(A, Negative);
  if (std::optional<APFloat> X = asConstant(A); X && !X->isNaN())
    return A;
  return G.apply(named("abs"), widthOf(Mode.Format), {A});
}

TermId FloatTerms::extremum(bool Maximum, TermId A, TermId B) {
  A = operand(A);
  B = operand(B);
  if (std::optional<APFloat> X = asConstant(A), Y = asConstant(B);
      X && Y && (*X < *Y || *Y < *X))
    return (*X < *Y) == Maximum ? B : A;
  return G.applySymmetric(named(Maximum ? "max" : "min"), widthOf(Mode.Format),
                          A, B);
}

TermId FloatTerms::inOneOrder(TermId Extremum) {
  constexpr size_t MaxOperands = 256;
  Term Step = G[Extremum];
  if (Step.Name != named("max") && Step.Name != named("min"))
    return Extremum;
  SmallVector<TermId> Open{Extremum}, Operands;
  while (!Open.empty() && Operands.size() <= MaxOperands)
    if (TermId Next = Open.pop_back_val(); G[Next].Name == Step.Name)
      append_range(Open, G[Next].Args);
    else
      Operands.push_back(Next);
  if (!Open.empty())
    return Extremum;
  sort(Operands);
  TermId Result = Operands[0];
  for (TermId Each : drop_begin(Operands)) {
    Step.Args = {Result, Each};
    Result = G.make(Step);
  }
  return Result;
}

TermId FloatTerms::saturate(TermId A) {
  if (std::optional<APFloat> X = asConstant(A); X && X->isNormal())
    return literal(std::clamp(X->convertToDouble(), 0.0, 1.0));
  return G.apply(named("sat"), widthOf(Mode.Format), {operand(A)});
}

TermId FloatTerms::approximateReciprocal(TermId A) {
  A = operand(A);
  // cicc and ptxas both fold a constant to the nearest reciprocal, not to what
  // the hardware would approximate.
  if (std::optional<APFloat> X = asConstant(A); X && X->isNormal())
    if (TermId Result = divide(literal(1), A); G.asConstant(Result))
      return Result;
  return reciprocalAtRunTime(A);
}

TermId FloatTerms::reciprocalAtRunTime(TermId A) {
  // ptxas cancels two approximate reciprocals when it sees them together.
  bool Negative = false;
  const Term &Inner = G[magnitude(A, Negative)];
  if (Inner.Kind == Op::Apply && Inner.Name == "rcp.approx")
    return G.unknown(widthOf(Mode.Format), {A});
  return G.apply("rcp.approx", widthOf(Mode.Format), {A});
}

TermId FloatTerms::narrowed(TermId A) {
  const Term &T = G[A];
  FloatTerms Wide(G, {FloatFormat::Single});
  if (std::optional<APFloat> X = Wide.asConstant(A)) {
    bool Lossy = false;
    X->convert(semanticsOf(Mode.Format), Mode.Rounding, &Lossy);
    return Lossy ? NoTerm : folded(*X).value_or(NoTerm);
  }
  if (T.Name == Wide.named(named("cvt")))
    return T.Args[0];
  bool IsNegation = T.Kind == Op::Negate;
  if (!IsNegation && T.Name != Wide.named("max") && T.Name != Wide.named("min"))
    return NoTerm;
  TermId First = narrowed(T.Args[0]),
         Last = IsNegation || !First ? First : narrowed(T.Args[1]);
  return !Last        ? NoTerm
         : IsNegation ? negate(First)
                      : extremum(T.Name.starts_with("max"), First, Last);
}

TermId FloatTerms::convert(TermId A, FloatFormat From) {
  // In a conversion, .ftz concerns only the side that is a float.
  FloatTerms Source(G, {From, Mode.Rounding,
                        Mode.FlushToZero && From == FloatFormat::Single});
  if (std::optional<APFloat> X = Source.asConstant(A)) {
    bool Lossy = false;
    X->convert(semanticsOf(Mode.Format), Mode.Rounding, &Lossy);
    if (std::optional<TermId> Result = folded(*X))
      return *Result;
  }
  bool Negative = false;
  A = isNearest() ? Source.magnitude(A, Negative) : A;
  TermId Size = NoTerm;
  // Widening keeps the order of all numbers, zeros too.
  if (const Term &T = G[A];
      Mode.encode() == FloatMode{FloatFormat::Single}.encode() &&
      widthOf(From) == 16 &&
      (T.Name == Source.named("max") || T.Name == Source.named("min"))) {
    TermId First = convert(T.Args[0], From);
    Size = extremum(T.Name.starts_with("max"), First, convert(T.Args[1], From));
  }
  // A float has more than twice the digits of a 16-bit number, so it makes no
  // odds that their sum or product is first rounded to one.
  if (const Term &T = G[A]; From == FloatFormat::Single &&
                            widthOf(Mode.Format) == 16 &&
                            Mode.encode() == FloatMode{Mode.Format}.encode()) {
    bool IsStep = (T.Kind == Op::Add || T.Kind == Op::Multiply) &&
                  T.Value == FloatMode{From}.encode();
    TermId First = narrowed(IsStep ? T.Args[0] : A);
    if (TermId Second = IsStep && First ? narrowed(T.Args[1]) : NoTerm)
      Size = T.Kind == Op::Add ? add(First, Second) : multiply(First, Second);
    else if (!IsStep)
      Size = First;
  }
  if (!Size)
    Size = G.apply(named(Source.named("cvt")), widthOf(Mode.Format), {A});
  return Negative ? negate(Size) : Size;
}

TermId FloatTerms::convertInteger(TermId A, bool Signed) {
  if (const Term &T = G[A]; T.Kind == Op::Select && G.choosesConstants(A)) {
    TermId Then = convertInteger(T.Args[1], Signed);
    return G.select(G.condition(T.Args[0]), Then,
                    convertInteger(T.Args[2], Signed));
  }
  if (std::optional<uint64_t> Bits = G.asConstant(A)) {
    APFloat Value(semanticsOf(Mode.Format));
    Value.convertFromAPInt(APInt(G.width(A), *Bits), Signed, Mode.Rounding);
    if (std::optional<TermId> Result = folded(Value))
      return *Result;
  }
  return G.apply(named(Signed ? "cvt.s" : "cvt.u"), widthOf(Mode.Format), {A});
}

Condition FloatTerms::isNan(TermId A) {
  bool Negative = false;
  A = magnitude(A, Negative);
  if (G[A].Name == named("abs"))
    A = G[A].Args[0];
  if (std::optional<APFloat> X = asConstant(A))
    return X->isNaN() ? Always : Never;
  return G.Conditions.negate(
      G.condition(G.applySymmetric(named("num"), 1, A, A)));
}

Condition FloatTerms::hasNanSummand(TermId A) {
  const Term &T = G[G[A].Name == named("abs") ? G[A].Args[0] : A];
  return T.Kind == Op::Add && T.Value == Mode.encode()
             ? G.Conditions.either(isNan(T.Args[0]), isNan(T.Args[1]))
             : Never;
}

std::optional<Condition> FloatTerms::compare(StringRef Relation, TermId A,
                                             TermId B) {
  StringRef Opposite = StringSwitch<StringRef>(Relation)
                           .Case("geu", "lt")
                           .Case("gtu", "le")
                           .Case("leu", "gt")
                           .Case("ltu", "ge")
                           .Case("neu", "eq")
                           .Case("equ", "ne")
                           .Case("nan", "num")
                           .Default("");
  if (!Opposite.empty())
    return G.Conditions.negate(compare(Opposite, A, B).value_or(Never));
  if (Relation == "gt" || Relation == "ge")
    return compare(Relation == "gt" ? "lt" : "le", B, A);
  if (!is_contained({"lt", "le", "eq", "ne", "num"}, Relation))
    return std::nullopt;
  A = operand(A);
  B = operand(B);
  if (std::optional<APFloat> X = asConstant(A), Y = asConstant(B); X && Y) {
    bool Holds = StringSwitch<bool>(Relation)
                     .Case("lt", *X < *Y)
                     .Case("le", *X <= *Y)
                     .Case("eq", *X == *Y)
                     .Case("ne", *X < *Y || *Y < *X)
                     .Default(!X->isNaN() && !Y->isNaN());
    return Holds ? Always : Never;
  }
  // A logarithm asks whether `1 + exp(x)` is subnormal, and ptxas knows better.
  if (const Term &Sum = G[A]; Relation == "lt" && Sum.Kind == Op::Add &&
                              Sum.Value == FloatMode{Mode.Format}.encode())
    for (unsigned Side : {0, 1}) {
      const Term &Power = G[Sum.Args[Side]];
      std::optional<APFloat> Least = asConstant(Sum.Args[1 - Side]),
                             Bound = asConstant(B);
      if (Power.Name == "result" && Least && Bound && Least->isNormal() &&
          *Bound <= *Least &&
          is_contained({"ex2.approx.f32", "ex2.approx.ftz.f32"},
                       G[Power.Args[0]].Name))
        return Never;
    }
  // This is how the double library asks for a NaN.
  if (Relation == "le" && Mode.Format == FloatFormat::Double &&
      B == literal(std::numeric_limits<double>::infinity()))
    return G.Conditions.negate(G.Conditions.either(isNan(A), hasNanSummand(A)));
  return G.condition(Relation.starts_with("l")
                         ? G.apply(named(Relation), 1, {A, B})
                         : G.applySymmetric(named(Relation), 1, A, B));
}

} // namespace fpin
