// Splits C++ text roughly into tokens, fast and with no knowledge of macros.
#ifndef FPIN_SUPPORT_TOKENS_H
#define FPIN_SUPPORT_TOKENS_H

#include "llvm/ADT/StringRef.h"

namespace fpin {

/// Takes the next token off \p Rest; empty at the end. Comments are skipped,
/// and a directive is one token. Of the operators, only `::`, `->`, `<<`, `<=`,
/// `>=`, `==` and `!=` are more than one character.
llvm::StringRef nextToken(llvm::StringRef &Rest);

} // namespace fpin

#endif
