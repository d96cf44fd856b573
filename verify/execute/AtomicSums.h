// The terms of floating atomic additions. Those on one place form a chain, in
// the order that the executor took. The hardware may take any other.
#ifndef FPIN_VERIFY_EXECUTE_ATOMICSUMS_H
#define FPIN_VERIFY_EXECUTE_ATOMICSUMS_H

#include "verify/isa/FloatMode.h"
#include "verify/terms/Terms.h"

namespace fpin {

/// One link of a chain. Packed values get a link for each lane.
TermId addAtomically(TermGraph &G, FloatFormat Format, TermId Before,
                     TermId Addend);

/// Its format, if it is such a link.
std::optional<FloatFormat> formatOfAtomicSum(const Term &T);

/// The account leaves every floating atomic over, which wraps its addend.
/// Whether \p T is such a wrapper, of a plain addition and nothing else.
bool isPlainAddend(const Term &T);

/// For each term, a hash that ignores the order of the links in every chain.
std::vector<uint64_t> hashesInAnyOrder(const TermGraph &G);

} // namespace fpin

#endif
