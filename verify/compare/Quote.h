// Leads from an instruction of a build back to its statement in the source.
#ifndef FPIN_VERIFY_COMPARE_QUOTE_H
#define FPIN_VERIFY_COMPARE_QUOTE_H

#include "verify/Verdict.h"
#include "verify/compile/Compiled.h"

namespace fpin {

/// The innermost statement that lies in the user's own files, from the text
/// that was compiled. Empty with no instruction, or no line information.
Quotation quote(const Compiled &C, const ptx::Function &F,
                std::optional<unsigned> Instruction);

/// The same, from a build of \p C with line information if it has none.
llvm::Expected<Quotation> quoteWithLines(Compiled &C, const ptx::Function &F,
                                         unsigned Instruction);

} // namespace fpin

#endif
