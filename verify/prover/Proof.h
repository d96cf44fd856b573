// What a proof takes, and what it leaves when it fails.
#ifndef FPIN_VERIFY_PROVER_PROOF_H
#define FPIN_VERIFY_PROVER_PROOF_H

#include "support/Reason.h"
#include "verify/prover/Trace.h"
#include "verify/terms/Equality.h"

namespace fpin {

/// A function, with what ptxas did to it.
struct Subject {
  const ptx::Module &Module;
  const ptx::Function &Function;
  const Contractions &Ptxas;
  /// See Build::runsInLockstep.
  bool InLockstep = false;
  /// For the new version: its source has the old one's integer code. An index
  /// that wraps only here is then a signed overflow, undefined in both.
  bool HasOldIndices = false;
  /// For the new version: another release of the compiler made it.
  bool IsOfOtherRelease = false;
};

/// Both functions, traced into one graph.
struct TracedPair {
  TermGraph Graph;
  Equality Terms{Graph};
  /// The old one, then the new.
  std::array<Trace, 2> Sides;
};

/// Why a proof failed.
struct Obstacle {
  Reason Why;
  /// The last round, if both functions were understood and did not match.
  std::unique_ptr<TracedPair> Traces = nullptr;
  /// Else the instruction of the new function that is to blame, if one is.
  std::optional<unsigned> Instruction = std::nullopt;
};

inline Reason otherLoopShape(size_t OldLoops, size_t NewLoops) {
  return {Cause::LoopShapeMismatch,
          "the compiler shaped its loops differently (" +
              counted(OldLoops, "loop") + ", then " + std::to_string(NewLoops) +
              ")"};
}

} // namespace fpin

#endif
