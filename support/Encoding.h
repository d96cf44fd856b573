// Refuses UTF-16 by name, since what a parser says of it hides the cause.
#ifndef FPIN_SUPPORT_ENCODING_H
#define FPIN_SUPPORT_ENCODING_H

#include "support/Error.h"
#include <string>

namespace fpin {

/// Fails if \p Text starts as UTF-16 does.
llvm::Error checkEncoding(llvm::StringRef Text);
/// The same for a file, which need not exist.
llvm::Error checkFileEncoding(const std::string &Path);

/// A compiler's \p Diagnostics as an error. If they are about such a file, the
/// error says that instead. Their paths start from \p Directory.
llvm::Error blameEncoding(llvm::StringRef Diagnostics,
                          llvm::StringRef Directory);

/// A file that people write, without its byte order mark.
llvm::Expected<std::string> readTypedFile(const std::string &Path);

} // namespace fpin

#endif
