// Breaks the lines of Python that an edit has made too long, as black would.
#ifndef FPIN_REWRITERS_TRITON_PYTHONLAYOUT_H
#define FPIN_REWRITERS_TRITON_PYTHONLAYOUT_H

#include "support/Source.h"

namespace fpin {

/// What the settings of ruff, black or flake8 around the file \p Path allow;
/// else the width to which its \p Text keeps.
unsigned pythonColumnLimit(llvm::StringRef Path, llvm::StringRef Text);

/// Whether the expression needs parentheses to stand in a statement.
bool breaksOutsideBrackets(llvm::StringRef Expression);

/// A line that stands in \p Original is the author's, however long it is.
std::string breakPythonLines(llvm::StringRef Text, llvm::StringRef Original,
                             unsigned Limit);

} // namespace fpin

#endif
