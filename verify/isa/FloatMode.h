// The floating formats of the machine, and the ways in which it rounds.
#ifndef FPIN_VERIFY_ISA_FLOATMODE_H
#define FPIN_VERIFY_ISA_FLOATMODE_H

#include "llvm/ADT/APFloat.h"

namespace fpin {

enum class FloatFormat : uint8_t { Half, BFloat, Single, Double };

const llvm::fltSemantics &semanticsOf(FloatFormat Format);
unsigned widthOf(FloatFormat Format);
/// By its name in PTX, such as "bf16".
std::optional<FloatFormat> formatNamed(llvm::StringRef Name);

struct FloatMode {
  FloatFormat Format = FloatFormat::Single;
  llvm::RoundingMode Rounding = llvm::RoundingMode::NearestTiesToEven;
  /// Subnormal operands and results become zeros.
  bool FlushToZero = false;
  /// For an fma: the product is subtracted.
  bool NegatesProduct = false;

  uint64_t encode() const;
  static FloatMode decode(uint64_t Bits);
};

} // namespace fpin

#endif
