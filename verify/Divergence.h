// Finds the first floating operation of a new build that the old one lacks.
// It only points at source. No verdict rests on it.
#ifndef FPIN_VERIFY_DIVERGENCE_H
#define FPIN_VERIFY_DIVERGENCE_H

#include "verify/Prover.h"

namespace fpin {

/// Instructions of \p New, from the likeliest origin of a difference on.
std::vector<unsigned> divergentInstructions(const Subject &Old,
                                            const Subject &New);

} // namespace fpin

#endif
