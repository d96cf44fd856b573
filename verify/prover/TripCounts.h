// Finds how many passes a loop makes, from one pass on unknown values.
#ifndef FPIN_VERIFY_PROVER_TRIPCOUNTS_H
#define FPIN_VERIFY_PROVER_TRIPCOUNTS_H

#include "verify/prover/Trace.h"

namespace fpin {

/// Whether it rests on no variable of the loop \p Number, or of a later one.
/// \p Known holds terms that were seen not to.
bool isFromBefore(const TermGraph &G, TermId Id, size_t Number,
                  llvm::DenseSet<TermId> &Known);

/// The exact number of passes, in 32 bits, where 0 stands for 2^32. \p Trial is
/// the loop of this \p Number, traced with no two variables assumed equal.
/// Nothing unless a counter that moves by one is all that ends it.
std::optional<TermId> tripCountOf(TermGraph &G, const Trace::Loop &Trial,
                                  size_t Number);

} // namespace fpin

#endif
