// Builds the terms of loads and stores. Memory is a chain of stores, which a
// load or a store may pass only where the addresses certainly do not overlap.
#ifndef FPIN_VERIFY_TERMS_MEMORYTERMS_H
#define FPIN_VERIFY_TERMS_MEMORYTERMS_H

#include "verify/isa/InstructionSet.h"
#include "verify/terms/Terms.h"

namespace fpin {

/// The state of memory when a function starts.
TermId initialMemory(TermGraph &G);

/// \p Hints are the cache operators, which must agree between two builds.
TermId loadTerm(TermGraph &G, StateSpace Space, llvm::StringRef Hints,
                TermId Memory, TermId Address, unsigned Width);

TermId storeTerm(TermGraph &G, StateSpace Space, llvm::StringRef Hints,
                 TermId Memory, TermId Address, TermId Value);

} // namespace fpin

#endif
