// Accounts for the floating instructions of a function's machine code. Each is
// a known lowering of its PTX, or a fusion, or is left over. PTX alone gives
// the wrong answer: `a*b - c*d` and all half arithmetic fuse only in ptxas,
// which also folds, clamps and flushes in ways that no document lists.
#ifndef FPIN_VERIFY_ACCOUNT_ACCOUNT_H
#define FPIN_VERIFY_ACCOUNT_ACCOUNT_H

#include "verify/isa/Cubin.h"
#include "verify/isa/Sass.h"
#include "verify/prover/Trace.h"

namespace fpin {

/// False if ptxas has nothing to fuse that PTX allows it to.
bool leavesPtxasAChoice(const ptx::Module &M, const ptx::Function &F);

/// \p Code lists \p Binary.
Contractions accountFor(const ptx::Module &M, const ptx::Function &F,
                        const sass::Listing &Code, const Cubin &Binary);

} // namespace fpin

#endif
