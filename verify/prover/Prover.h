// Proves that two PTX functions have the same effects.
#ifndef FPIN_VERIFY_PROVER_PROVER_H
#define FPIN_VERIFY_PROVER_PROVER_H

#include "verify/prover/Trace.h"

namespace fpin {

/// A function, with what ptxas did to it.
struct Subject {
  const ptx::Module &Module;
  const ptx::Function &Function;
  const Contractions &Ptxas;
  /// See Build::runsInLockstep.
  bool InLockstep = false;
};

/// Why a proof failed.
struct Obstacle {
  std::string Reason;
  /// The instruction at which the two part, if one stands out.
  std::optional<unsigned> OldInstruction = std::nullopt;
  std::optional<unsigned> NewInstruction = std::nullopt;
};

/// Returns nothing if, for every thread and input, both store the same values,
/// and perform the same barriers, atomics, exchanges and calls in the same
/// order. Functions that they call are the caller's to compare.
std::optional<Obstacle> prove(const Subject &Old, const Subject &New);

} // namespace fpin

#endif
