// Lays edited text out as the user's repository asks, through clang::format.
#ifndef FPIN_REWRITERS_CUDA_CLANGFORMAT_H
#define FPIN_REWRITERS_CUDA_CLANGFORMAT_H

#include "support/Source.h"
#include "llvm/ADT/ArrayRef.h"

namespace fpin {

/// Applies the nearest .clang-format to the lines that \p Changed touches.
/// Without one, or with one that this Clang cannot read, it gives nothing.
std::optional<std::string> formatChanges(llvm::StringRef Path,
                                         llvm::StringRef Text,
                                         llvm::ArrayRef<Span> Changed);

/// Where a new #include belongs: after the guard, the opening comment and the
/// first block of includes. It is the start of a line, or of the text.
unsigned placeForInclude(llvm::StringRef Path, llvm::StringRef Text);

} // namespace fpin

#endif
