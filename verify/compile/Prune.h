// Drops from preprocessed text the declarations that device code does not
// reach. cicc spends most of its time parsing those of libraries.
#ifndef FPIN_VERIFY_COMPILE_PRUNE_H
#define FPIN_VERIFY_COMPILE_PRUNE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include <string>

namespace fpin {

/// The project's device code, the host code that may instantiate a kernel, and
/// what those name. It does not parse, so the result may fail to compile. It is
/// for drafts alone: no verdict may rest on it. Lines keep their numbers.
/// \p IsOwn is given a line marker's path. For \p Focus, see Variant.
std::string draftText(llvm::StringRef Preprocessed,
                      llvm::function_ref<bool(llvm::StringRef)> IsOwn,
                      llvm::StringRef Focus = "");

/// The same for the host's front end. Of the project's host code it keeps what
/// may instantiate a template that calls a helper.
std::string usesOfHelpers(llvm::StringRef Preprocessed,
                          llvm::function_ref<bool(llvm::StringRef)> IsOwn);

/// The project's own code, less the plain device functions that no other file
/// can call, and whose name stands nowhere in what stays or in a library.
std::string reachedOwnCode(llvm::StringRef Preprocessed,
                           llvm::function_ref<bool(llvm::StringRef)> IsOwn,
                           bool IsRelocatable);

} // namespace fpin

#endif
