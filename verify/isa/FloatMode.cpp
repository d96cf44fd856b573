#include "verify/isa/FloatMode.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace fpin {

const fltSemantics &semanticsOf(FloatFormat Format) {
  switch (Format) {
  case FloatFormat::Half:
    return APFloat::IEEEhalf();
  case FloatFormat::BFloat:
    return APFloat::BFloat();
  case FloatFormat::Single:
    return APFloat::IEEEsingle();
  case FloatFormat::Double:
    return APFloat::IEEEdouble();
  }
  llvm_unreachable("not a format");
}

unsigned widthOf(FloatFormat Format) {
  return APFloat::getSizeInBits(semanticsOf(Format));
}

std::optional<FloatFormat> formatNamed(StringRef Name) {
  return StringSwitch<std::optional<FloatFormat>>(Name)
      .Case("f16", FloatFormat::Half)
      .Case("bf16", FloatFormat::BFloat)
      .Case("f32", FloatFormat::Single)
      .Case("f64", FloatFormat::Double)
      .Default(std::nullopt);
}

uint64_t FloatMode::encode() const {
  return static_cast<unsigned>(Format) | static_cast<unsigned>(Rounding) << 2 |
         FlushToZero << 5 | NegatesProduct << 6;
}

FloatMode FloatMode::decode(uint64_t Bits) {
  return {static_cast<FloatFormat>(Bits & 3),
          static_cast<RoundingMode>(Bits >> 2 & 7), (Bits & 32) != 0,
          (Bits & 64) != 0};
}

} // namespace fpin
