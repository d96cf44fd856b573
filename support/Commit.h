// Replaces a set of the user's files, all or none, even across a kill.
#ifndef FPIN_SUPPORT_COMMIT_H
#define FPIN_SUPPORT_COMMIT_H

#include "support/Files.h"

namespace fpin {

/// Root may write anything, but a file with no write bit is meant to stay.
bool isReadOnly(const std::string &Path);

/// Fails if the file no longer holds \p Then, or exists where there was none.
llvm::Error checkUnchanged(const std::string &Path,
                           const std::optional<std::string> &Then);

/// Refuses a file that is read-only or no longer holds its `Before`. Modes and
/// owners stay. While it writes, a journal in \p Root names the files. An
/// interrupt finds either no file written, or \p IsWritten set.
llvm::Error commitChanges(const std::vector<FileChange> &Changes,
                          const std::string &Root, bool &IsWritten);

/// Whether a kill left some files of a change written, and others not.
llvm::Expected<bool> hasHalfWrittenChange(const std::string &Root);
/// Writes the rest of such a change, or clears away one that had not begun.
/// Returns the files that it wrote.
llvm::Expected<std::vector<std::string>> recoverChange(const std::string &Root);

} // namespace fpin

#endif
