// Tells whether a proof failed for what ptxas did, and not for the PTX.
#ifndef FPIN_VERIFY_COMPARE_PTXASBLAME_H
#define FPIN_VERIFY_COMPARE_PTXASBLAME_H

#include "verify/compare/Diagnosis.h"

namespace fpin {

/// A sum whose rounding the machine code does not show. It has no `Sides`.
std::optional<Parting> blameUnclearSum(const Subject &Old, const Subject &New);

/// Likewise a departure from the PTX, if the proof holds without them all.
/// \p Seen is where the versions were seen to part.
std::optional<Parting> blameDeparture(const Subject &Old, const Subject &New,
                                      const std::optional<Parting> &Seen);

} // namespace fpin

#endif
