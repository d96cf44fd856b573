// Reads from the machine code which PTX instructions ptxas fused. PTX alone
// gives the wrong answer: `a*b - c*d` and all half arithmetic fuse only there.
#ifndef FPIN_VERIFY_PROVER_PTXASCHOICES_H
#define FPIN_VERIFY_PROVER_PTXASCHOICES_H

#include "verify/isa/Sass.h"
#include "verify/prover/Trace.h"

namespace fpin {

/// False if ptxas has nothing to fuse, so that no listing is needed.
bool leavesPtxasAChoice(const ptx::Module &M, const ptx::Function &F);

Contractions readContractions(const ptx::Module &M, const ptx::Function &F,
                              const sass::Listing &Code);

} // namespace fpin

#endif
