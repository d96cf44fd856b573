// Drops from preprocessed text the declarations that nothing reaches. cicc
// spends most of its time parsing those of libraries.
#ifndef FPIN_VERIFY_COMPILE_PRUNE_H
#define FPIN_VERIFY_COMPILE_PRUNE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include <string>

namespace fpin {

/// It goes by names, without parsing, so the result may fail to compile. It is
/// for drafts alone: no verdict may rest on it. Lines keep their numbers.
/// \p IsOwn is given a line marker's path. For \p Focus, see Variant.
std::string
withoutUnusedLibraries(llvm::StringRef Preprocessed,
                       llvm::function_ref<bool(llvm::StringRef)> IsOwn,
                       llvm::StringRef Focus = "");

/// The project's own code, less the plain device functions that no other file
/// can call, and whose name stands nowhere in what stays or in a library.
std::string reachedOwnCode(llvm::StringRef Preprocessed,
                           llvm::function_ref<bool(llvm::StringRef)> IsOwn,
                           bool IsRelocatable);

} // namespace fpin

#endif
