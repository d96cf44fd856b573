// Drops from preprocessed text the library declarations that the user's code
// cannot reach. cicc spends most of its time parsing them.
#ifndef FPIN_VERIFY_COMPILE_PRUNE_H
#define FPIN_VERIFY_COMPILE_PRUNE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include <string>

namespace fpin {

/// It goes by names, without parsing, so the result may fail to compile. It is
/// for probes alone: no verdict may rest on it. Lines keep their numbers.
/// \p IsOwn is given a line marker's path.
std::string
withoutUnusedLibraries(llvm::StringRef Preprocessed,
                       llvm::function_ref<bool(llvm::StringRef)> IsOwn);

} // namespace fpin

#endif
