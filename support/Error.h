// Makes and forwards llvm::Error values with little ceremony.
#ifndef FPIN_SUPPORT_ERROR_H
#define FPIN_SUPPORT_ERROR_H

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace fpin {

inline llvm::Error fail(const llvm::Twine &Message) {
  return llvm::createStringError(Message);
}

/// A program or a package that fpin needs is not on this machine.
struct MissingTool : llvm::ErrorInfo<MissingTool, llvm::StringError> {
  using ErrorInfo::ErrorInfo;
  static inline char ID;
};

/// A crash, or a want of time or room, which another run may not meet.
struct Mishap : llvm::ErrorInfo<Mishap, llvm::StringError> {
  using ErrorInfo::ErrorInfo;
  static inline char ID;
};

/// An error of a kind that callers tell from others with `isA`.
template <typename Kind> llvm::Error failAs(const llvm::Twine &Message) {
  return llvm::make_error<Kind>(Message, llvm::inconvertibleErrorCode());
}

} // namespace fpin

/// Declares \p Name as the value of an llvm::Expected, or returns its error.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FPIN_TRY(Name, ...)                                                    \
  auto Name##OrError = (__VA_ARGS__);                                          \
  if (!Name##OrError)                                                          \
    return Name##OrError.takeError();                                          \
  auto &Name = *Name##OrError
// NOLINTEND(bugprone-macro-parentheses)

/// Returns the llvm::Error of the expression, if it has one.
#define FPIN_CHECK(...)                                                        \
  if (llvm::Error Failure = (__VA_ARGS__))                                     \
  return Failure

#endif
