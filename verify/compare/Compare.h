// Gives the verdict on one kernel in two builds, with no GPU.
#ifndef FPIN_VERIFY_COMPARE_COMPARE_H
#define FPIN_VERIFY_COMPARE_COMPARE_H

#include "verify/Verdict.h"
#include "verify/compile/Compiled.h"

namespace fpin {

/// Whether \p New has \p Kernel too, and one launch suits both.
bool canRun(const ptx::Function &Kernel, const Compiled &New);

/// Compares bytes, then tries a proof, which the cache keeps. One that fails is
/// diagnosed. With \p SeeksExpression, that includes the expression at which
/// the two part. The result has positions only if the builds have line
/// information. No launch has more threads in a block than \p LargestBlock.
llvm::Expected<Comparison> compare(Compiled &Old, const ptx::Function &Kernel,
                                   Compiled &New, bool SeeksExpression,
                                   uint64_t LargestBlock = UINT64_MAX);

/// Whether the two are proved to compute the same, once every fma is read as a
/// product and a sum. That is no verdict: their bits may well differ.
bool differOnlyInFusion(const Compiled &Old, const ptx::Function &Kernel,
                        const Compiled &New);

/// Gives a failed comparison its source lines: `Where`, `Expression` and both
/// sides of `Parting`. That takes both builds again with line information,
/// which no verdict may rest on.
llvm::Error locate(Compiled &Old, const ptx::Function &Kernel, Compiled &New,
                   Comparison &Result);

/// Two builds with one identity have the same PTX and machine code for \p
/// Kernel and its callees, and the same data. Empty where fpin cannot tell.
std::string codeIdentityOf(const ptx::Function &Kernel, const Compiled &New);

/// Two pairs with one identity get the same from `compare`. Empty likewise.
std::string pairIdentityOf(const Compiled &Old, const ptx::Function &Kernel,
                           const Compiled &New);

/// The new version of \p Kernel, if `compare` will have to prove it; else null.
const ptx::Function *toProve(const Compiled &Old, const ptx::Function &Kernel,
                             const Compiled &New);

} // namespace fpin

#endif
