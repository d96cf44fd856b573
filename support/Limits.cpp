#include "support/Limits.h"
#include "support/Encoding.h"
#include "support/Source.h"
#include "support/Tokens.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace fpin {

static Error checkSize(uint64_t Bytes) {
  if (Bytes <= MaxSourceBytes)
    return Error::success();
  return fail("it has " + Twine(Bytes) + " bytes, and the limit is " +
              Twine(MaxSourceBytes >> 20) + " MiB");
}

Error checkSourceSize(const std::string &Path) {
  sys::fs::file_status Status;
  if (sys::fs::status(Path, Status))
    return Error::success();
  return sys::fs::is_regular_file(Status) ? checkSize(Status.getSize())
                                          : fail("it is not a regular file");
}

Error checkSourceText(StringRef Text) {
  FPIN_CHECK(checkSize(Text.size()));
  FPIN_CHECK(checkEncoding(Text));
  // For each bracket that is open, whether it is a call's.
  std::vector<bool> Open;
  unsigned Calls = 0, Operators = 0;
  StringRef Previous = ";";
  for (StringRef Token : tokensOf(Text)) {
    if (StringRef("([{").contains(Token[0])) {
      Open.push_back(Token == "(" &&
                     (isNameCharacter(Previous[0]) || Previous == ">"));
      Calls += Open.back();
    } else if (StringRef(")]}").contains(Token[0]) && !Open.empty()) {
      Calls -= Open.back();
      Open.pop_back();
    }
    // The branches of an #if may each open what one brace closes.
    if (Token.starts_with("#") &&
        Token.drop_front().ltrim().starts_with("el")) {
      Open.clear();
      Calls = 0;
    }
    if (StringRef(";,{}").contains(Token[0]))
      Operators = 0;
    else if (StringRef("+-*/").contains(Token[0]))
      ++Operators;
    Previous = Token;
    auto Beyond = [&](StringRef What, unsigned Limit) {
      return fail("at line " +
                  Twine(std::count(Text.begin(), Token.end(), '\n') + 1) + " " +
                  What + " than the limit of " + Twine(Limit));
    };
    if (Open.size() - Calls > MaxNesting)
      return Beyond("brackets nest deeper", MaxNesting);
    if (Calls > MaxNestedCalls)
      return Beyond("calls nest deeper", MaxNestedCalls);
    if (Operators > MaxOperators)
      return Beyond("an expression has more operators", MaxOperators);
  }
  return Error::success();
}

} // namespace fpin
