// Says why the two terms of a witness give other bits, in a user's words. It
// pairs terms by their values, so it may be wrong, and no verdict rests on it.
#ifndef FPIN_VERIFY_WITNESS_CAUSES_H
#define FPIN_VERIFY_WITNESS_CAUSES_H

#include "verify/witness/Witness.h"

namespace fpin {

struct Explanation {
  /// Such as "the order of this sum"; empty if no more is known than the kind.
  std::string Cause;
  /// The two compute one function in ways that have little in common.
  bool IsOtherFormula = false;
  /// The first of each version whose values part, and what each gives.
  std::array<TermId, 2> Terms = {};
  std::array<std::string, 2> Shown = {};
};

/// \p Numbers must be on the witness's inputs.
Explanation explain(const Witness &Found, const Inputs &Data,
                    Valuation &Numbers);

/// Such as "0.5 (0x3f000000)".
std::string showNumber(const Number &Own, ElementType Type);

} // namespace fpin

#endif
