// Draws the inputs on which a witness is sought.
#ifndef FPIN_VERIFY_WITNESS_SAMPLES_H
#define FPIN_VERIFY_WITNESS_SAMPLES_H

#include "verify/execute/Inputs.h"

namespace fpin {

/// The first two suit any formula, and so can tell what kind a difference is.
enum class Flavour : uint8_t {
  Positive,
  Signed,
  Wide,
  /// Mostly zeros, and some large numbers that cancel. These show the order of
  /// a sum whose result is narrowed, and leave few atomics to contend.
  Sparse,
  Small,
  Zeros,
  Subnormal,
  /// At and around the constants that the terms compare with.
  Thresholds,
  Huge,
  NotFinite,
  Mixed,
};
constexpr unsigned FlavourCount = static_cast<unsigned>(Flavour::Mixed) + 1;

/// What a first look at the terms has shown.
struct Hints {
  std::vector<double> Thresholds;
  /// By source: how many of its elements go into one result.
  llvm::SmallDenseMap<unsigned, unsigned> Reads;
};

/// The same arguments give the same bits.
uint64_t draw(Flavour Kind, const Inputs::Element &Wanted, uint64_t Seed,
              uint64_t Element, const Hints &Seen);

} // namespace fpin

#endif
