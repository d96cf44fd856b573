// The special function unit interpolates quadratically, as Oberman and Siu
// describe (ARITH 2005). The envytools project found the form of its squarer.
#include "verify/witness/Hopper.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

using namespace llvm;

namespace fpin::hopper {
namespace {

struct Parabola {
  int64_t Constant;
  int32_t Linear, Quadratic;
};
#include "verify/witness/Parabolas.inc"

constexpr unsigned FractionBits = 23;
constexpr uint32_t Unit = 1 << FractionBits;

/// The top bits of \p Fraction choose a piece, and \p Bits are left.
int64_t interpolate(ArrayRef<Parabola> Pieces, uint32_t Fraction,
                    unsigned Bits = 17) {
  const Parabola &Piece = Pieces[Fraction >> Bits];
  int64_t X = Fraction & ((1 << Bits) - 1), Wide = X << (17 - Bits), Square = 0;
  // Each partial product loses its low bits before they are added.
  for (unsigned Bit = 0; Bit < 17; ++Bit)
    Square += (Wide >> Bit & 1) * (Wide >> (18 - Bit));
  return Piece.Constant + Piece.Linear * X + Piece.Quadratic * (Square / 2);
}

/// Rounds toward zero, and flushes.
float truncated(int64_t Value, int Exponent) {
  int Spare = std::max(bit_width<uint64_t>(std::abs(Value)) - 24, 0);
  double Size = std::ldexp(std::abs(Value) >> Spare, Exponent + Spare);
  return std::copysign(Size < 0x1p-126  ? 0
                       : Size < 0x1p128 ? Size
                                        : INFINITY,
                       Value);
}

float power(float Of) {
  if (std::abs(Of) >= 128)
    return Of < 0 ? 0 : INFINITY;
  int64_t Fixed = std::ldexp(std::abs(Of), FractionBits);
  if (Of < 0)
    Fixed = Fixed % Unit ? ~Fixed : -Fixed;
  return truncated(interpolate(Power, Fixed & (Unit - 1)),
                   (Fixed >> FractionBits) - 39);
}

std::optional<float> flushing(Opcode Code, float Of) {
  if (std::fpclassify(Of) == FP_SUBNORMAL)
    Of = std::copysign(0, Of);
  if (std::isnan(Of))
    return Of;
  if (Code == Opcode::Ex2)
    return power(Of);
  if (!std::isnormal(Of) || (Of < 0 && Code != Opcode::Rcp))
    return Code == Opcode::Rcp     ? 1 / Of
           : Code == Opcode::Lg2   ? std::log2(Of)
           : Code == Opcode::Rsqrt ? 1 / std::sqrt(Of)
                                   : std::sqrt(Of);
  int Exponent = std::ilogb(Of);
  uint32_t Fraction = bit_cast<uint32_t>(Of) % Unit,
           OfTwo = Fraction | (Exponent & 1) * Unit;
  if (Code == Opcode::Rcp)
    return std::copysign(
        truncated(interpolate(Reciprocal, Fraction, 16), -39 - Exponent), Of);
  if (Code == Opcode::Rsqrt)
    return truncated(OfTwo ? interpolate(InverseRoot, OfTwo) : 1LL << 40,
                     -40 - (Exponent >> 1));
  if (Code == Opcode::Sqrt)
    return truncated(interpolate(Root, OfTwo), (Exponent >> 1) - 40);
  int64_t Sum = interpolate(Logarithm, Fraction) / 4 + Exponent * (1LL << 36);
  return Of == 1 ? 0 : truncated(Sum + (Sum < 0), -36);
}

} // namespace

std::optional<float> approximate(Opcode Code, bool Flushes, float Of) {
  if (Code == Opcode::Tanh) {
    if (std::isnan(Of) || Of == 0 ||
        (std::isnormal(Of) && std::abs(Of) < 0x1p-8))
      return Of;
    return std::abs(Of) >= 8 ? std::optional(std::copysign(1.0F, Of))
                             : std::nullopt;
  }
  if (!is_contained(
          {Opcode::Ex2, Opcode::Lg2, Opcode::Rcp, Opcode::Rsqrt, Opcode::Sqrt},
          Code))
    return std::nullopt;
  // These scale the operand and the result, as account/Lowerings.cpp shows.
  if (!Flushes && Code == Opcode::Ex2 && Of < -126)
    return power(Of / 2) * power(Of / 2);
  if (Flushes || Code == Opcode::Ex2 || std::fpclassify(Of) != FP_SUBNORMAL)
    return flushing(Code, Of);
  float Scaled = *flushing(Code, Of * 0x1p24F);
  return Code == Opcode::Lg2     ? Scaled - 24
         : Code == Opcode::Sqrt  ? Scaled * 0x1p-12F
         : Code == Opcode::Rsqrt ? Scaled * 0x1p12F
                                 : Scaled * 0x1p24F;
}

/// The products and the sum are aligned to the largest of their exponents, cut
/// off 25 bits below it, and added exactly. The total is cut off again.
std::optional<float> dot(FloatFormat Format, ArrayRef<double> A,
                         ArrayRef<double> B, float Sum) {
  constexpr int KeptBits = 25, LeastExponent = -100;
  auto ExponentOf = [](double Value, FloatFormat In) {
    return std::max<int>(std::ilogb(Value),
                         APFloat::semanticsMinExponent(semanticsOf(In)));
  };
  int Top = Sum != 0 ? ExponentOf(Sum, FloatFormat::Single) : INT_MIN;
  for (auto [X, Y] : zip(A, B))
    if (X != 0 && Y != 0)
      Top = std::max(Top, ExponentOf(X, Format) + ExponentOf(Y, Format));
  if (Top == INT_MIN)
    return 0;
  // The ends of the range were not measured.
  if (std::abs(Top) > -LeastExponent)
    return std::nullopt;
  int64_t Total = std::ldexp(static_cast<double>(Sum), KeptBits - Top);
  for (auto [X, Y] : zip(A, B))
    Total += static_cast<int64_t>(std::ldexp(X * Y, KeptBits - Top));
  return truncated(Total, Top - KeptBits);
}

} // namespace fpin::hopper
