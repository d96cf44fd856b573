// Finds the nests of sums that read better with one statement for each step,
// such as a polynomial in Horner's form or a long dot product.
#ifndef FPIN_REWRITERS_CUDA_NESTS_H
#define FPIN_REWRITERS_CUDA_NESTS_H

#include "rewriters/Draft.h"

namespace fpin {

/// Sums of one statement and one type, each an addend or a factor of the next.
/// The sum that reads the last one is not among them.
using Nest = std::vector<const Site *>;

/// \p Decisions are those of one file. A nest comes before one that holds it.
std::vector<Nest> nestsIn(llvm::ArrayRef<const Decision *> Decisions,
                          llvm::StringRef Source);

} // namespace fpin

#endif
