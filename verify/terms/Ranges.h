// Comparisons of one integer with constants are separate atoms of a condition,
// but only some of their outcomes go together: `n < 2` and `n == 1` agree
// wherever `n < 1` fails.
#ifndef FPIN_VERIFY_TERMS_RANGES_H
#define FPIN_VERIFY_TERMS_RANGES_H

#include "verify/terms/Terms.h"

namespace fpin {

/// Whether \p Case fails for all values of the integers that \p Atoms compare.
/// True is a proof.
bool isImpossible(TermGraph &G, Condition Case, llvm::ArrayRef<TermId> Atoms);

} // namespace fpin

#endif
