// Why a site was left alone, or a kernel has no proof: a code for programs, and
// a message and advice for people.
#ifndef FPIN_SUPPORT_REASON_H
#define FPIN_SUPPORT_REASON_H

#include "support/Error.h"

namespace fpin {

enum class Cause : uint8_t {
  None,
#define FPIN_CAUSE(Name, Code, Advice) Name,
#include "support/KernelCauses.def"
#include "support/SiteCauses.def"
#undef FPIN_CAUSE
};

/// The `reason_code` of the JSON, such as "uses-disagree"; empty for `None`.
llvm::StringRef codeOf(Cause Kind);
/// `None` for a code that this release does not have.
Cause causeOf(llvm::StringRef Code);

struct Reason {
  Cause Kind = Cause::None;
  std::string Message = {};
  /// If empty, the usual advice for the cause serves.
  std::string OwnAdvice = {};

  explicit operator bool() const { return Kind != Cause::None; }
  llvm::StringRef advice() const;
};

/// An error that carries a reason. Its text is the reason's message.
llvm::Error refuse(Cause Kind, const llvm::Twine &Message);
/// Consumes \p Failure, which must come from `refuse`, or be a success.
Reason reasonOf(llvm::Error Failure);
/// The same, but any other error is passed on.
llvm::Expected<Reason> refusalIn(llvm::Error Failure);

} // namespace fpin

#endif
