// Says what to try next, where a proof failed because the compiler unswitched
// or unrolled a loop in only one build. A bad suggestion only costs an attempt.
#ifndef FPIN_VERIFY_PROVER_LOOPSHAPES_H
#define FPIN_VERIFY_PROVER_LOOPSHAPES_H

#include "verify/isa/ControlFlow.h"
#include "verify/prover/Proof.h"

namespace fpin {

/// A test of a kernel's parameters, with one loop on each of its sides.
std::optional<TermId> findSwitch(TracedPair &Pair);

/// \p Id in another graph. It must be made of parameters and constants.
TermId copyInto(TermGraph &To, const TermGraph &From, TermId Id);

/// How many loops pair up, from the first on.
size_t countMatchingLoops(TracedPair &Pair);

struct Regrouping {
  unsigned Side, Header;
  Grouping Passes;
};

/// The ways in which the first loops that do not pair up might, the likeliest
/// first.
std::vector<Regrouping>
suggestGroupings(TracedPair &Pair, std::array<const ControlFlow *, 2> Flows);

} // namespace fpin

#endif
