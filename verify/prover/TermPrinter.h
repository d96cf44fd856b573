// Prints terms for people: `fma(global[param1 + 4 * sext(tid.x)], 0.5, v2)`.
#ifndef FPIN_VERIFY_PROVER_TERMPRINTER_H
#define FPIN_VERIFY_PROVER_TERMPRINTER_H

#include "verify/prover/Trace.h"

namespace fpin {

/// One short line, however large the term is: it goes as deep as fits, and puts
/// "..." for the rest. With \p Loops, it says of the first loop variables how
/// they start and go on.
std::string printTerm(const TermGraph &G, TermId Id,
                      llvm::ArrayRef<Trace::Loop> Loops = {});

/// Every term that \p Id is made of, one on a line, each once.
void listTerms(const TermGraph &G, TermId Id, llvm::raw_ostream &Out);

/// Both of these on standard error, for a debugger.
void dumpTerm(const TermGraph &G, TermId Id);

} // namespace fpin

#endif
