// Finds what a change replaces, and writes it as a unified diff that `git
// apply` and `patch -p1` take.
#ifndef FPIN_SUPPORT_DIFF_H
#define FPIN_SUPPORT_DIFF_H

#include "support/Files.h"
#include "support/Source.h"

namespace fpin {

/// \p Name is the path that the patch gives for the file.
std::string unifiedDiff(const FileChange &Change, llvm::StringRef Name);

struct Hunk {
  /// The whole lines that go.
  Span Lines;
  /// The least of them that does, and what takes its place. Neither cuts a
  /// character or a line ending in two.
  Span Old;
  std::string New;
};

/// In order. Lines that are replaced one for one give a hunk each.
std::vector<Hunk> hunksOf(llvm::StringRef Before, llvm::StringRef After);

} // namespace fpin

#endif
