// Writes a change as a unified diff that `git apply` and `patch -p1` take.
#ifndef FPIN_SUPPORT_DIFF_H
#define FPIN_SUPPORT_DIFF_H

#include "support/Files.h"

namespace fpin {

/// \p Name is the path that the patch gives for the file.
std::string unifiedDiff(const FileChange &Change, llvm::StringRef Name);

} // namespace fpin

#endif
