// Finds fused sums whose meaning, and not just their last bit, depends on the
// fusion. It only warns.
#ifndef FPIN_VERIFY_OBSERVE_FRAGILE_H
#define FPIN_VERIFY_OBSERVE_FRAGILE_H

#include "verify/Observation.h"
#include "verify/observe/SumTrace.h"

namespace fpin {

/// For each sum of \p T.
std::vector<Fragility> fragilityOf(const TermGraph &G, const SumTrace &T);

} // namespace fpin

#endif
