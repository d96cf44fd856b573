// Breaks the lines that an edit has made too long, in a project that has no
// .clang-format to say how.
#ifndef FPIN_REWRITERS_CUDA_LAYOUT_H
#define FPIN_REWRITERS_CUDA_LAYOUT_H

#include "support/Source.h"

namespace fpin {

/// Changes only the blanks between tokens, and only on the lines of
/// the \p Changed spans, which are in order. The
/// limit is the width that \p Original, the text before the edits, keeps to.
std::string breakLongLines(llvm::StringRef Text, llvm::ArrayRef<Span> Changed,
                           llvm::StringRef Original);

} // namespace fpin

#endif
