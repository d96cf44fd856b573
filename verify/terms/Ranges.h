// Comparisons of one integer with constants are separate atoms of a condition,
// but only some of their outcomes go together: `n < 2` and `n == 1` agree
// wherever `n < 1` fails.
#ifndef FPIN_VERIFY_TERMS_RANGES_H
#define FPIN_VERIFY_TERMS_RANGES_H

#include "verify/terms/Terms.h"

namespace fpin {

/// Whether no values of the compared integers let \p Case hold. True is a
/// proof.
bool isImpossible(TermGraph &G, Condition Case);

} // namespace fpin

#endif
