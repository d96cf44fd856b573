// Splits C++ text into tokens with Clang's raw lexer, which knows no macros.
#ifndef FPIN_SUPPORT_TOKENS_H
#define FPIN_SUPPORT_TOKENS_H

#include "llvm/ADT/StringRef.h"
#include <vector>

namespace fpin {

/// Each is a part of \p Text, and none is empty. Comments are skipped, and a
/// directive is one token. Of the operators, only `::`, `->`, `<<`, `<=`, `>=`,
/// `==` and `!=` are more than one character, so `>>` closes two lists.
std::vector<llvm::StringRef> tokensOf(llvm::StringRef Text);

/// It ends with the first line that no backslash continues.
llvm::StringRef directiveAtStartOf(llvm::StringRef Text);

} // namespace fpin

#endif
