#include "verify/witness/Samples.h"
#include "verify/witness/Valuation.h"
#include "llvm/Support/xxhash.h"
#include <cmath>

using namespace llvm;

namespace fpin {

static XXH128_hash_t noiseOf(uint64_t Seed, uint64_t Number) {
  std::array Key{Seed, Number};
  return xxh3_128bits(
      {reinterpret_cast<const uint8_t *>(Key.data()), sizeof(Key)});
}

uint64_t draw(Flavour Kind, const Inputs::Element &Wanted, uint64_t Seed,
              uint64_t Element, const Hints &Seen) {
  ElementType Type = Wanted.Type;
  auto [Noise, Dice] = noiseOf(Seed, Element);
  auto Roll = [&Dice = Dice](uint64_t Sides) {
    return std::exchange(Dice, Dice / Sides) % Sides;
  };
  if (Kind == Flavour::Mixed)
    Kind = static_cast<Flavour>(Roll(FlavourCount - 1));
  // Small integers can serve as indices.
  if (!Type.Format)
    return (Kind <= Flavour::Signed ? Roll(4)
            : Kind == Flavour::Wide ? Noise
                                    : Roll(256) - 128) &
           maskTrailingOnes<uint64_t>(8 * Type.Bytes);

  const fltSemantics &Format = semanticsOf(*Type.Format);
  int Least = APFloat::semanticsMinExponent(Format),
      Most = APFloat::semanticsMaxExponent(Format),
      Span = std::min(Most / 2, 14);
  double Sign = Kind == Flavour::Positive || Roll(2) ? 1 : -1;
  auto Between = [&, Noise = Noise](int Low, int High) {
    return toBits(Sign * std::ldexp(1 + std::ldexp(Noise >> 12, -52),
                                    Low + static_cast<int>(Roll(High - Low))),
                  *Type.Format, RoundingMode::TowardZero);
  };
  // The others are ordinary, or a sum would seldom show the odd one.
  bool IsOdd = Roll(4) <= Seed / FlavourCount % 4;
  switch (Kind) {
  case Flavour::Positive:
    return Between(-1, 1);
  case Flavour::Wide:
    return Between(-Span, Span);
  case Flavour::Sparse: {
    // Each buffer has a density of its own, since a product needs all factors.
    auto [Density, Cancels] = noiseOf(~Seed, Wanted.Source);
    // Unless it is full, one result gets two to four of its numbers.
    unsigned Odds = Seen.Reads.lookup(Wanted.Source) / (2 + Density / 4 % 3);
    if (Density % 4 && Roll(std::max(Odds, 1U)))
      return 0;
    return Density % 4 && Cancels % 2 && Roll(2)
               ? toBits(std::ldexp(Sign, std::min(Most / 2, 26)), *Type.Format)
               : Between(-4, 4);
  }
  case Flavour::Small:
    return Between(-Span, -Span / 3);
  case Flavour::Zeros:
    return IsOdd ? toBits(Sign * 0.0, *Type.Format) : Between(-2, 2);
  case Flavour::Subnormal:
    return !IsOdd    ? Between(-2, 2)
           : Roll(3) ? Between(Least - 6, Least + 3)
                     : Between(Least / 2 - 4, Least / 2 + 1);
  case Flavour::Thresholds:
    if (IsOdd && !Seen.Thresholds.empty())
      if (double Near = Seen.Thresholds[Roll(Seen.Thresholds.size())];
          std::isnormal(Near) || Near == 0)
        return toBits(Roll(2) ? Near
                              : Near * (0.5 + std::ldexp(Noise >> 12, -51)),
                      *Type.Format, RoundingMode::TowardZero);
    return Between(2, 8);
  case Flavour::Huge:
    return IsOdd ? Between(Most - 2, Most + 1) : Between(-2, 2);
  case Flavour::NotFinite:
    return IsOdd ? toBits(Roll(2) ? NAN : Sign * INFINITY, *Type.Format)
                 : Between(-2, 2);
  default:
    return Between(-2, 2);
  }
}

} // namespace fpin
