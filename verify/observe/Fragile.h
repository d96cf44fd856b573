// Finds fused sums whose meaning, and not just their last bit, depends on the
// fusion. It only warns.
#ifndef FPIN_VERIFY_OBSERVE_FRAGILE_H
#define FPIN_VERIFY_OBSERVE_FRAGILE_H

#include "verify/Observation.h"
#include "verify/prover/Trace.h"

namespace fpin {

/// For each sum of \p T, which must have been traced with its fmas split.
std::vector<Fragility> fragilityOf(const TermGraph &G, const Trace &T);

} // namespace fpin

#endif
