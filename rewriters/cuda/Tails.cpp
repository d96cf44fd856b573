#include "rewriters/cuda/Tails.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>
#include <numbers>

using namespace llvm;

namespace fpin {

static bool isPowerOfTwo(double Value) {
  int Exponent = 0;
  return std::frexp(Value, &Exponent) == 0.5 && std::abs(Exponent) < 100;
}

static Tail spellQuotient(std::vector<Expression> Arguments, Scalar Type,
                          MathMode Math, bool Portable, bool Opaque) {
  const Expression &Divisor = Arguments[1];
  std::optional<double> Literal = Divisor.literal();
  bool IsExact = Literal && isPowerOfTwo(*Literal);
  if (Type == Scalar::Float && Math.ApproximatesDivision && !Math.Fast &&
      !IsExact)
    return {std::move(Arguments), "full_quotient"};
  // The divisor was a power of two in these builds, and need not be in others.
  if (!(Type == Scalar::Float && Math.Fast) && (!IsExact || Portable))
    return {std::move(Arguments), "exact_quotient"};
  if (Portable)
    return {std::move(Arguments), "quotient"};
  if (IsExact)
    return {{Arguments[0], Expression::number(1 / *Literal, Type)}, ""};
  Expression One = Expression::number(1, Type);
  // Under fast math, 1 / sqrtf(x) would become rsqrtf(x), which rounds once.
  Expression Reciprocal =
      Opaque ? Expression(call("__fdividef", {One, Divisor}), {Type})
             : Expression(One.asOperand() + " / " + Divisor.asOperand(), {Type},
                          Operand::Infix);
  return {{Arguments[0], Reciprocal}, ""};
}

Expected<Tail> spellTail(const Product &P, std::vector<Expression> Arguments,
                         Scalar Type, MathMode Math, bool Portable,
                         bool OpaqueReciprocal) {
  if (P.Kind == Product::Quotient) {
    // Halving is exact, so the host sees no change.
    if (std::optional<double> Literal = Arguments[1].literal();
        (Type == Scalar::Vector || Type == Scalar::Record) && Literal &&
        isPowerOfTwo(*Literal) &&
        (!P.Factors[0].MayVary || all_of(Arguments[1].types(), isFloating)))
      return Tail{
          {Arguments[0],
           Expression::number(1 / *Literal,
                              Arguments[1].types().contains(Scalar::Double)
                                  ? Scalar::Double
                                  : Scalar::Float)},
          ""};
    if (Type != Scalar::Float && Type != Scalar::Double)
      return refuse(
          Cause::NoExactSpelling,
          "the last multiplication of this division is what fuses, and "
          "fpin spells that only for float and double");
    return spellQuotient(std::move(Arguments), Type, Math, Portable,
                         OpaqueReciprocal);
  }
  auto Is = [&](std::initializer_list<StringRef> Names, size_t Count = 1) {
    return Type == Scalar::Float && Arguments.size() == Count &&
           is_contained(Names, P.Function);
  };
  auto ScaledLogarithm = [&](double Factor) {
    return Tail{{Expression(call("__log2f", Arguments), {Type}),
                 Expression::number(Factor, Type)},
                ""};
  };
  if (Is({"expf", "exp"}) && !Math.Fast)
    return Tail{std::move(Arguments), "expf"};
  if (Is({"exp10f", "exp10"}) && !Math.Fast)
    return Tail{std::move(Arguments), "exp10f"};
  if (Is({"atanhf", "atanh"}))
    return Tail{std::move(Arguments), "atanhf"};
  if (Is({"__tanf"}) || (Is({"tanf", "tan"}) && Math.Fast))
    return Tail{std::move(Arguments),
                Math.FlushesToZero ? "tanf" : "scaled_tanf"};
  if (Is({"__logf"}) || (Is({"logf", "log"}) && Math.Fast))
    return Portable ? Tail{std::move(Arguments), "logf"}
                    : ScaledLogarithm(std::numbers::ln2);
  if ((Is({"__log10f"}) || (Is({"log10f", "log10"}) && Math.Fast)) && !Portable)
    return ScaledLogarithm(std::numbers::ln2 / std::numbers::ln10);
  if (Is({"__fdividef"}, 2) && !Math.FlushesToZero)
    return Tail{std::move(Arguments), "fdividef"};
  if (Is({"__fdividef"}, 2) || (Is({"fdividef"}, 2) && Math.Fast))
    return spellQuotient(std::move(Arguments), Type, {true, true, true},
                         Portable,
                         /*Opaque=*/true);
  return refuse(Cause::NoExactSpelling,
                "the last multiplication inside " + P.Function +
                    " is what fuses, and fpin has no exact spelling of it");
}

} // namespace fpin
