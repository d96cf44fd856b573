// Lays out the lines of Python that an edit has changed, as black would.
#ifndef FPIN_REWRITERS_TRITON_PYTHONLAYOUT_H
#define FPIN_REWRITERS_TRITON_PYTHONLAYOUT_H

#include "support/Source.h"
#include <optional>

namespace fpin {

/// What the settings of ruff, black or flake8 around the file \p Path allow;
/// else the width to which its \p Text keeps.
unsigned pythonColumnLimit(llvm::StringRef Path, llvm::StringRef Text);

/// Whether the expression needs parentheses to stand in a statement.
bool breaksOutsideBrackets(llvm::StringRef Expression);

/// \p Code, which has no comment, without its line breaks.
std::string onOneLine(llvm::StringRef Code);

/// What a block adds to \p Indentation.
llvm::StringRef indentationStep(llvm::StringRef Indentation);

/// Goes between statements where an edit adds one to a line that has others.
/// Python takes the form feed for a blank, and the layout for a request.
constexpr llvm::StringLiteral StatementSeparator = ";\f";

/// Starts a comment on a statement that may still share its line. The comment
/// has no punctuation but commas and full stops.
constexpr llvm::StringLiteral CommentMark = "\f$";

/// \p Text as a comment within \p Limit columns, to be put before a statement
/// that stands at \p Indentation.
std::string commentAbove(llvm::StringRef Text, llvm::StringRef Indentation,
                         llvm::StringRef Ending, unsigned Limit);

/// Gives each statement its own line where a line has gained one, or where an
/// edit has made it too long. Then makes a comment of each `CommentMark`.
std::string separateStatements(llvm::StringRef Text, llvm::StringRef Original,
                               unsigned Limit);

/// A line that stands in \p Original is the author's, however long it is.
std::string breakPythonLines(llvm::StringRef Text, llvm::StringRef Original,
                             unsigned Limit);

/// Where a comment can go above the first line of \p Text that has \p Code and
/// is not in \p Original.
std::optional<unsigned> firstNewLineWith(llvm::StringRef Code,
                                         llvm::StringRef Text,
                                         llvm::StringRef Original);

} // namespace fpin

#endif
