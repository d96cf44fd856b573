// The valuation's floating operations: their bits, and their real numbers.
#include "verify/execute/AtomicSums.h"
#include "verify/execute/Matrices.h"
#include "verify/witness/Hopper.h"
#include "verify/witness/Valuation.h"
#include "llvm/ADT/StringExtras.h"
#include <cmath>

using namespace llvm;

namespace fpin {
namespace {

constexpr Number NoNumber{.State = Number::Unknown};
/// The real numbers are doubles, and have rounding errors of their own.
constexpr double Noise = 0x1p-50;

int precisionOf(FloatFormat Format) {
  return APFloat::semanticsPrecision(semanticsOf(Format));
}

double smallestNormalOf(FloatFormat Format) {
  return std::ldexp(1, APFloat::semanticsMinExponent(semanticsOf(Format)));
}

APFloat exactly(double Value, FloatFormat Format) {
  return {semanticsOf(Format), APInt(widthOf(Format), toBits(Value, Format))};
}

Number withReal(Number Made, double Real, double Doubt) {
  Made.IsReal = true;
  Made.Real = Real;
  Made.Doubt = Doubt + std::abs(Real) * Noise;
  return Made;
}

} // namespace

double toDouble(uint64_t Bits, FloatFormat Format) {
  if (Format == FloatFormat::Double)
    return bit_cast<double>(Bits);
  if (Format == FloatFormat::Half)
    return APFloat(semanticsOf(Format), APInt(16, Bits & 0xffff))
        .convertToDouble();
  return bit_cast<float>(
      Lo_32(Format == FloatFormat::BFloat ? Bits << 16 : Bits));
}

uint64_t toBits(double Value, FloatFormat Format, RoundingMode Rounding) {
  if (Format == FloatFormat::Double)
    return bit_cast<uint64_t>(Value);
  if (Format == FloatFormat::Single &&
      Rounding == RoundingMode::NearestTiesToEven)
    return bit_cast<uint32_t>(static_cast<float>(Value));
  APFloat Wide(Value);
  bool IsLossy = false;
  Wide.convert(semanticsOf(Format), Rounding, &IsLossy);
  return Wide.bitcastToAPInt().getZExtValue();
}

bool agreeAsReals(const Number &A, const Number &B) {
  constexpr double Margin = 8;
  return A.Real == B.Real ||
         std::abs(A.Real - B.Real) <= Margin * (A.Doubt + B.Doubt);
}

Number Valuation::realOf(TermId Id, FloatFormat Format) const {
  Number Own = Numbers[Id];
  if (Own.IsReal)
    return Own;
  double Held = Own.State == Number::SomeNan ? NAN : toDouble(Own.Bits, Format);
  // A constant such as 0.1 was rounded when it was compiled.
  if (G[Id].Kind == Op::Constant && Held != std::trunc(Held) &&
      countr_zero(Own.Bits) < precisionOf(Format) / 2)
    Own.Doubt = std::ldexp(1, -precisionOf(Format));
  Own.Real = Held;
  Own.Doubt = std::isfinite(Held) ? Own.Doubt * std::abs(Held) : 0;
  Own.IsReal = true;
  return Own;
}

double Valuation::operand(TermId Id, FloatMode Mode) const {
  if (!Numbers[Id].isKnown())
    return NAN;
  double Held = toDouble(Numbers[Id].Bits, Mode.Format);
  return Mode.FlushToZero && Set.Flushes &&
                 std::abs(Held) < smallestNormalOf(Mode.Format)
             ? std::copysign(0, Held)
             : Held;
}

Number Valuation::rounded(double Value, FloatMode Mode) const {
  if (std::isnan(Value))
    return {.State = Number::SomeNan};
  uint64_t Bits = toBits(Value, Mode.Format, Mode.Rounding);
  if (Mode.FlushToZero && Set.Flushes) {
    double Size = std::abs(toDouble(Bits, Mode.Format)),
           Least = smallestNormalOf(Mode.Format);
    // Whether it is flushed before or after the rounding is not documented.
    if (Size == Least)
      return NoNumber;
    if (Size < Least)
      Bits = toBits(std::copysign(0, Value), Mode.Format);
  }
  return {.Bits = Bits, .State = Number::Known};
}

Number Valuation::arithmetic(const Term &T, Opcode Code, FloatMode Mode) const {
  std::array<double, 3> In{};
  std::array<Number, 3> Real;
  for (auto [At, Arg] : enumerate(T.Args)) {
    In[At] = operand(Arg, Mode);
    Real[At] = realOf(Arg, Mode.Format);
  }
  if (Mode.NegatesProduct) {
    In[0] = -In[0];
    Real[0].Real = -Real[0].Real;
  }
  auto Apply = [](Opcode Wanted, auto X, auto Y, auto Z) {
    return Wanted == Opcode::Add   ? X + Y
           : Wanted == Opcode::Mul ? X * Y
           : Wanted == Opcode::Div ? X / Y
           : Wanted == Opcode::Fma ? std::fma(X, Y, Z)
                                   : std::sqrt(X);
  };
  auto Round = [&](Opcode Wanted, double X, double Y, double Z) -> double {
    bool IsNearest = Mode.Rounding == RoundingMode::NearestTiesToEven;
    if (IsNearest && Mode.Format == FloatFormat::Single)
      return Apply(Wanted, static_cast<float>(X), static_cast<float>(Y),
                   static_cast<float>(Z));
    if (IsNearest && Mode.Format == FloatFormat::Double)
      return Apply(Wanted, X, Y, Z);
    APFloat Result = exactly(X, Mode.Format), Second = exactly(Y, Mode.Format);
    Wanted == Opcode::Add   ? Result.add(Second, Mode.Rounding)
    : Wanted == Opcode::Mul ? Result.multiply(Second, Mode.Rounding)
    : Wanted == Opcode::Div
        ? Result.divide(Second, Mode.Rounding)
        : Result.fusedMultiplyAdd(Second, exactly(Z, Mode.Format),
                                  Mode.Rounding);
    return Result.convertToDouble();
  };
  if (Code == Opcode::Sqrt && Mode.Rounding != RoundingMode::NearestTiesToEven)
    return NoNumber;
  double Value =
      Code == Opcode::Fma && !Set.Fuses
          ? Round(Opcode::Add, Round(Opcode::Mul, In[0], In[1], 0), In[2], 0)
          : Round(Code, In[0], In[1], In[2]);
  Number Made = rounded(Value, Mode);

  // Adding such a constant is a way to round to an integer, and is meant to.
  auto IsMagic = [&](TermId Arg) {
    return G[Arg].Kind == Op::Constant &&
           std::ilogb(operand(Arg, Mode)) == precisionOf(Mode.Format) - 1;
  };
  if (widthOf(Mode.Format) > 16 &&
      (Code == Opcode::Add ? any_of(T.Args, IsMagic)
                           : Code == Opcode::Fma && IsMagic(T.Args[2])))
    return withReal(Made, Value, 0);
  auto &[A, B, C] = Real;
  double Exact = Apply(Code, A.Real, B.Real, C.Real),
         OfProduct = A.Doubt * std::abs(B.Real) + B.Doubt * std::abs(A.Real);
  return withReal(Made, Exact,
                  Code == Opcode::Add   ? A.Doubt + B.Doubt
                  : Code == Opcode::Div ? OfProduct / (B.Real * B.Real)
                  : Code == Opcode::Sqrt
                      ? (A.Doubt ? A.Doubt / Exact : 0)
                      : OfProduct + C.Doubt + std::abs(C.Real) * Noise);
}

/// Known only if every order of the chain's addends gives the same bits.
Number Valuation::sumInAnyOrder(const Term &T, FloatMode Mode) const {
  constexpr size_t MaxAddends = 4;
  if (!Numbers[T.Args[0]].isKnown() || !Numbers[T.Args[1]].isKnown())
    return NoNumber;
  // A zero changes no sum but -0, wherever it comes.
  SmallVector<double> Addends{operand(T.Args[1], Mode)};
  TermId Start = T.Args[0];
  for (; Addends[0] != 0 && formatOfAtomicSum(G[Start]) == Mode.Format;
       Start = G[Start].Args[0])
    if (double Addend = operand(G[Start].Args[1], Mode); Addend != 0)
      Addends.push_back(Addend);
  // Global memory flushes subnormal floats, and shared memory does not.
  auto IsPlain = [&](double X) {
    return X == 0 ||
           (std::isfinite(X) && std::abs(X) >= smallestNormalOf(Mode.Format));
  };
  if (Addends.size() > MaxAddends || !all_of(Addends, IsPlain) ||
      !IsPlain(operand(Start, Mode)))
    return NoNumber;
  std::optional<uint64_t> Bits;
  sort(Addends);
  do {
    double Sum = operand(Start, Mode);
    for (double Addend : Addends) {
      // A double is so wide that rounding twice does no harm.
      Sum = toDouble(toBits(Sum + Addend, Mode.Format), Mode.Format);
      if (!IsPlain(Sum))
        return NoNumber;
    }
    if (uint64_t Own = toBits(Sum, Mode.Format);
        std::exchange(Bits, Own).value_or(Own) != Own)
      return NoNumber;
  } while (std::next_permutation(Addends.begin(), Addends.end()));
  Number A = realOf(T.Args[0], Mode.Format), B = realOf(T.Args[1], Mode.Format);
  return withReal({.Bits = *Bits, .State = Number::Known}, A.Real + B.Real,
                  A.Doubt + B.Doubt);
}

/// The operations that round nothing, or only cut bits off.
Number Valuation::onSigns(const Term &T, const Meaning &Is) const {
  FloatMode Plain{Is.Mode.Format};
  double X = operand(T.Args[0], Is.Mode), Y = operand(T.Args.back(), Is.Mode);
  Number A = realOf(T.Args[0], Plain.Format),
         B = realOf(T.Args.back(), Plain.Format);
  auto Giving = [&](double Value, double Real, const Number &From) {
    return withReal(rounded(Value, Plain), Real, From.Doubt);
  };
  switch (Is.Code) {
  case Opcode::Mov:
    return Giving(X, A.Real, A);
  case Opcode::Neg:
    return Giving(-X, -A.Real, A);
  case Opcode::Abs:
    return Giving(std::abs(X), std::abs(A.Real), A);
  case Opcode::Copysign:
    return std::isnan(X)
               ? NoNumber
               : Giving(std::copysign(Y, X), std::copysign(B.Real, X), B);
  case Opcode::Cvt:
    return std::isfinite(X) ? withReal({.Bits = (A.Bits + 0x1000) & 0xffffe000,
                                        .State = Number::Known},
                                       A.Real, A.Doubt)
                            : NoNumber;
  case Opcode::Min:
  case Opcode::Max: {
    bool IsBelow = X < Y || (X == Y && std::signbit(X));
    return std::isnan(Y) ||
                   (!std::isnan(X) && IsBelow == (Is.Code == Opcode::Min))
               ? Giving(X, A.Real, A)
               : Giving(Y, B.Real, B);
  }
  default:
    if (Is.Word != "sat" || (X == 0 && std::signbit(X)))
      return NoNumber;
    return X > 0 && X < 1 ? Giving(X, A.Real, A) : Giving(X >= 1, X >= 1, {});
  }
}

Number Valuation::compare(const Term &T, const Meaning &Is) const {
  double X = operand(T.Args[0], Is.Mode), Y = operand(T.Args[1], Is.Mode);
  bool Holds = Is.Word == "lt"   ? X < Y
               : Is.Word == "le" ? X <= Y
               : Is.Word == "eq" ? X == Y
               : Is.Word == "ne" ? std::islessgreater(X, Y)
                                 : !std::isunordered(X, Y);
  return {.Bits = Holds, .State = Number::Known};
}

Number Valuation::convert(const Term &T, const Meaning &Is) const {
  TermId From = T.Args[0];
  if (!Is.From) {
    if (!Numbers[From].isKnown())
      return NoNumber;
    APInt Whole(G.width(From), Numbers[From].Bits);
    APFloat Result(semanticsOf(Is.Mode.Format));
    Result.convertFromAPInt(Whole, Is.Operation.Signed, Is.Mode.Rounding);
    return withReal(rounded(Result.convertToDouble(), {Is.Mode.Format}),
                    Whole.roundToDouble(Is.Operation.Signed), 0);
  }
  double Value = operand(From, *Is.From);
  if (!Is.RoundsToInteger) {
    FloatMode To = *Is.To;
    To.FlushToZero &= To.Format == FloatFormat::Single;
    Number Real = realOf(From, Is.From->Format);
    return withReal(rounded(Value, To), Real.Real, Real.Doubt);
  }
  APFloat Whole(Value);
  Whole.roundToIntegral(Is.Mode.Rounding);
  if (Is.To)
    return rounded(Whole.convertToDouble(), {Is.To->Format});
  if (Whole.isNaN())
    return NoNumber;
  // It saturates, as PTX does.
  APSInt Result(Is.Operation.Width, !Is.Operation.Signed);
  bool IsExact = false;
  Whole.convertToInteger(Result, RoundingMode::TowardZero, &IsExact);
  return {.Bits = Result.extend(64).getZExtValue(), .State = Number::Known};
}

Number Valuation::approximate(const Term &T, const Meaning &Is) const {
  std::optional<float> Value =
      Set.IsHopper
          ? hopper::approximate(Is.Code, Is.Mode.FlushToZero && Set.Flushes,
                                operand(T.Args[0], Is.Mode))
          : std::nullopt;
  if (!Value)
    return NoNumber;
  auto Ideal = [&](double X) {
    return Is.Code == Opcode::Ex2    ? std::exp2(X)
           : Is.Code == Opcode::Lg2  ? std::log2(X)
           : Is.Code == Opcode::Tanh ? std::tanh(X)
           : Is.Code == Opcode::Rcp  ? 1 / X
           : Is.Code == Opcode::Sqrt ? std::sqrt(X)
                                     : 1 / std::sqrt(X);
  };
  Number Of = realOf(T.Args[0], FloatFormat::Single);
  double Real = Ideal(Of.Real);
  return withReal(rounded(*Value, {}), Real,
                  Of.Doubt > 0 ? std::abs(Ideal(Of.Real + Of.Doubt) - Real)
                               : 0);
}

Number Valuation::multiplyMatrices(const Term &T, const Meaning &Is) const {
  bool IsTf32 = Is.Word == "k8.f32.tf32.tf32";
  FloatFormat Format = IsTf32                           ? FloatFormat::Single
                       : Is.Word == "k16.f32.bf16.bf16" ? FloatFormat::BFloat
                                                        : FloatFormat::Half;
  if (!Set.IsHopper ||
      (Format == FloatFormat::Half && Is.Word != "k16.f32.f16.f16"))
    return NoNumber;
  unsigned Depth = IsTf32 ? 8 : 16;
  SmallVector<std::array<ArrayRef<TermId>, 2>> Links;
  for (std::array At{T.Args[0], T.Args[1]}; At[0];) {
    Links.push_back({G[At[0]].Args, G[At[1]].Args});
    for (auto [Next, Args] : zip(At, Links.back()))
      Next = Args.size() > Depth ? Args.back() : NoTerm;
  }
  Number Real = realOf(T.Args[2], FloatFormat::Single);
  std::optional<float> Sum = operand(T.Args[2], {});
  for (const auto &Link : reverse(Links)) {
    std::array<SmallVector<double, 16>, 2> Factors;
    for (unsigned At = 0; At < Depth; ++At) {
      for (unsigned Side : {0, 1}) {
        const Number &Own = Numbers[Link[Side][At]];
        Factors[Side].push_back(
            toDouble(IsTf32 ? Own.Bits & 0xffffe000 : Own.Bits, Format));
        if (!Own.isKnown() || !std::isfinite(Factors[Side].back()))
          return NoNumber;
      }
      Number A = realOf(Link[0][At], Format), B = realOf(Link[1][At], Format);
      Real.Real += A.Real * B.Real;
      Real.Doubt += A.Doubt * std::abs(B.Real) + B.Doubt * std::abs(A.Real) +
                    std::abs(Real.Real) * Noise;
    }
    if (Sum = std::isfinite(*Sum)
                  ? hopper::dot(Format, Factors[0], Factors[1], *Sum)
                  : std::nullopt;
        !Sum)
      return NoNumber;
  }
  return withReal(rounded(*Sum, {}), Real.Real, Real.Doubt);
}

} // namespace fpin
