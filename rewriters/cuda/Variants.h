// Writes sums whose rounding depends on a call. Such a call gets a variant of
// its callee: a copy that rounds in its own way, takes factors in place of a
// product, takes the addend, or hands its factors out.
#ifndef FPIN_REWRITERS_CUDA_VARIANTS_H
#define FPIN_REWRITERS_CUDA_VARIANTS_H

#include "rewriters/Draft.h"
#include "support/Error.h"

namespace fpin {

/// Adds the edits for all \p Sums. The error carries a `Reason`.
llvm::Error spellWithVariants(llvm::ArrayRef<const Decision *> Sums,
                              Draft &All);

} // namespace fpin

#endif
