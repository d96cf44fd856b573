// Gives a nest of floating maxima, or of minima, one term in whatever order
// its operands were taken. The two zeros are ordered, and a NaN's bits do not
// count, so every order has the same result.
#ifndef FPIN_VERIFY_EXECUTE_EXTREMA_H
#define FPIN_VERIFY_EXECUTE_EXTREMA_H

#include "verify/terms/Terms.h"

namespace fpin {

/// The operands of \p Extremum have been through this. Any other term stays.
TermId asSetOfOperands(TermGraph &G, TermId Extremum);

} // namespace fpin

#endif
