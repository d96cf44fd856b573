// Makes a term again from other arguments, and normalises the result.
#ifndef FPIN_VERIFY_TERMS_REBUILD_H
#define FPIN_VERIFY_TERMS_REBUILD_H

#include "verify/terms/Terms.h"

namespace fpin {

/// \p T is any term with arguments that is not a load or a state of memory.
TermId rebuild(TermGraph &G, const Term &T, llvm::ArrayRef<TermId> Args);

/// If \p Id is integer arithmetic on a few choices of constants, the choice of
/// its results. LLVM packs flags into an integer in many ways.
TermId byCases(TermGraph &G, TermId Id);

} // namespace fpin

#endif
