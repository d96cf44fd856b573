// What a register of the executor holds.
#ifndef FPIN_VERIFY_EXECUTE_VALUE_H
#define FPIN_VERIFY_EXECUTE_VALUE_H

#include "verify/terms/Terms.h"

namespace fpin {

struct Value {
  /// In place of a term: `Bits` is a number, or an element of a tile of
  /// accumulators; see Matrices.h.
  static constexpr TermId IsNumber = -1U, IsInTile = -2U;

  static Value number(uint64_t Bits) { return {IsNumber, Bits}; }
  bool isNumber() const { return Term == IsNumber; }
  bool operator==(const Value &) const = default;

  /// NoTerm if nothing was written yet.
  TermId Term = NoTerm;
  uint64_t Bits = 0;
};

} // namespace fpin

#endif
