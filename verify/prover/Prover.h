// Proves that two PTX functions have the same effects.
#ifndef FPIN_VERIFY_PROVER_PROVER_H
#define FPIN_VERIFY_PROVER_PROVER_H

#include "verify/prover/Proof.h"

namespace fpin {

/// Returns nothing if, for every thread and input, both store the same values,
/// and perform the same barriers, atomics, exchanges and calls in the same
/// order. Functions that they call are the caller's to compare. If the first
/// attempt fails and \p IsHopeless says so, the costly ones are not made.
std::optional<Obstacle> prove(const Subject &Old, const Subject &New,
                              llvm::function_ref<bool()> IsHopeless = nullptr);

} // namespace fpin

#endif
