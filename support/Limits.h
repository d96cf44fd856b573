// The most that fpin takes on. docs/limits.md states each figure.
#ifndef FPIN_SUPPORT_LIMITS_H
#define FPIN_SUPPORT_LIMITS_H

#include "support/Error.h"

namespace fpin {

constexpr uint64_t MaxSourceBytes = 16 << 20;
/// Of what any one program prints, the preprocessor among them.
constexpr uint64_t MaxOutputBytes = 512 << 20;
/// Of brackets, but for those of calls.
constexpr unsigned MaxNesting = 256;
/// In one statement. The compilers and the matcher recurse once for each.
constexpr unsigned MaxOperators = 5000;
/// A rewrite makes a call of an operator.
constexpr unsigned MaxNestedCalls = MaxOperators;
/// Of the search for edits that are kept. Each may rebuild all.
constexpr unsigned DefaultRounds = 3;
constexpr unsigned DefaultTimeLimitSeconds = 1800;
/// For a folder that is to be written. fpin holds one only while it writes.
constexpr unsigned MaxLockWaitSeconds = 20;

/// Fails unless it is a regular file of a size that fpin takes.
llvm::Error checkSourceSize(const std::string &Path);
/// The same for the size and the nesting of C++ text.
llvm::Error checkSourceText(llvm::StringRef Text);

} // namespace fpin

#endif
