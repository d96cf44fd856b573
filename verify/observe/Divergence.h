// Finds the first floating operation of a new build that the old one lacks.
// It points at source, and at what a GPU run must notice. No proof rests on it.
#ifndef FPIN_VERIFY_OBSERVE_DIVERGENCE_H
#define FPIN_VERIFY_OBSERVE_DIVERGENCE_H

#include "verify/prover/Prover.h"

namespace fpin {

struct Divergence {
  unsigned Instruction;
  /// How many steps back its operands still look like some of the old build's.
  /// It is least where a difference starts.
  unsigned Distance;
};

/// Instructions of \p New, from the likeliest origin of a difference on.
std::vector<Divergence> divergentInstructions(const Subject &Old,
                                              const Subject &New);

/// Whether one of the two has a kind of floating operation, or a floating
/// constant, that the other has nowhere. Tiling and unrolling change neither.
bool useOtherArithmetic(const Subject &Old, const Subject &New);

} // namespace fpin

#endif
