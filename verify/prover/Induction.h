// One attempt at a proof, by induction over the passes of paired loops.
#ifndef FPIN_VERIFY_PROVER_INDUCTION_H
#define FPIN_VERIFY_PROVER_INDUCTION_H

#include "verify/isa/ControlFlow.h"
#include "verify/prover/Proof.h"

namespace fpin {

/// See TraceOptions.
struct Tactic {
  bool Unroll = false, InLockstep = false, CountsPasses = false,
       IgnoresLayout = false, FollowsSharedMemory = true,
       PassesBarriers = false;
  std::array<std::map<unsigned, Grouping>, 2> Groupings = {};
};

/// One side of a test of the parameters. The two sides make up all launches.
struct Case {
  const TermGraph *Graph;
  TermId Atom;
  bool Holds;
};

/// Nothing if the two are equal in all launches that lie \p Within every case.
std::optional<Obstacle> attemptProof(std::array<const Subject *, 2> Subjects,
                                     std::array<const ControlFlow *, 2> Flows,
                                     llvm::ArrayRef<Case> Within, Tactic Way);

} // namespace fpin

#endif
