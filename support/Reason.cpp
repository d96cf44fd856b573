#include "support/Reason.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {

namespace {

struct CauseFacts {
  StringLiteral Code, Advice;
};

/// In the order of `Cause`.
constexpr CauseFacts Causes[] = {
    {"", ""},
#define FPIN_CAUSE(Name, Code, Advice) {Code, Advice},
#include "support/KernelCauses.def"
#include "support/SiteCauses.def"
#undef FPIN_CAUSE
};

class Refusal : public ErrorInfo<Refusal> {
public:
  explicit Refusal(Reason Why) : Why(std::move(Why)) {}
  void log(raw_ostream &Out) const override { Out << Why.Message; }
  std::error_code convertToErrorCode() const override {
    return inconvertibleErrorCode();
  }

  static inline char ID;
  Reason Why;
};

} // namespace

StringRef codeOf(Cause Kind) { return Causes[static_cast<size_t>(Kind)].Code; }

Cause causeOf(StringRef Code) {
  const CauseFacts *Found = find_if(
      Causes, [&](const CauseFacts &Each) { return Each.Code == Code; });
  return Found == std::end(Causes) ? Cause::None
                                   : static_cast<Cause>(Found - Causes);
}

StringRef Reason::advice() const {
  return OwnAdvice.empty() ? StringRef(Causes[static_cast<size_t>(Kind)].Advice)
                           : OwnAdvice;
}

Error refuse(Cause Kind, const Twine &Message) {
  assert(Kind != Cause::None && "a refusal has a cause");
  return make_error<Refusal>(Reason{Kind, Message.str()});
}

Reason reasonOf(Error Failure) {
  Reason Found;
  handleAllErrors(std::move(Failure),
                  [&](Refusal &Each) { Found = std::move(Each.Why); });
  return Found;
}

Expected<Reason> refusalIn(Error Failure) {
  if (!Failure.isA<Refusal>())
    return std::move(Failure);
  return reasonOf(std::move(Failure));
}

} // namespace fpin
