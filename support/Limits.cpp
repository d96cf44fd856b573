#include "support/Limits.h"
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
  unsigned Depth = 0, Operators = 0;
  for (StringRef Token : tokensOf(Text)) {
    if (StringRef("([{").contains(Token[0]))
      ++Depth;
    else if (StringRef(")]}").contains(Token[0]))
      Depth -= Depth > 0;
    // The branches of an #if may each open what one brace closes.
    if (Token.starts_with("#") && Token.drop_front().ltrim().starts_with("el"))
      Depth = 0;
    if (StringRef(";,{}").contains(Token[0]))
      Operators = 0;
    else if (StringRef("+-*/").contains(Token[0]))
      ++Operators;
    if (Depth <= MaxNesting && Operators <= MaxOperators)
      continue;
    std::string Line =
        "at line " +
        std::to_string(std::count(Text.begin(), Token.end(), '\n') + 1);
    return Depth > MaxNesting
               ? fail(Line + " brackets nest deeper than the limit of " +
                      Twine(MaxNesting))
               : fail(Line + " an expression has more operators than the " +
                      "limit of " + Twine(MaxOperators));
  }
  return Error::success();
}

} // namespace fpin
