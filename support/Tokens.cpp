#include "support/Tokens.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

static bool continuesWord(char C) {
  return isAlnum(C) || C == '_' || C == '$' || C & 0x80;
}

/// Of text that ends with \p Closer, or else with its line.
static size_t lengthUntil(StringRef Text, char Closer) {
  size_t At = 1;
  while (At < Text.size() && Text[At] != Closer && Text[At] != '\n')
    At += Text[At] != '\\' ? 1 : Text.substr(At + 1, 1) == "\r" ? 3 : 2;
  return At + (Closer != '\n');
}

static size_t lengthOfToken(StringRef Text) {
  char First = Text[0];
  if (First == '#' || First == '"' || First == '\'')
    return lengthUntil(Text, First == '#' ? '\n' : First);
  if (!continuesWord(First))
    return is_contained({"::", "->", "<<", "<=", ">=", "==", "!="},
                        Text.take_front(2))
               ? 2
               : 1;
  size_t At = 1;
  while (At < Text.size() &&
         (continuesWord(Text[At]) || (isDigit(First) && Text[At] == '\'')))
    ++At;
  if (At > 3 || Text[At - 1] != 'R' || !Text.substr(At).starts_with("\""))
    return At;
  std::string End = ")" + Text.slice(At + 1, Text.find('(')).str() + "\"";
  return std::min(Text.find(End), Text.size()) + End.size();
}

StringRef nextToken(StringRef &Rest) {
  while (!(Rest = Rest.drop_while(isSpace)).empty()) {
    if (Rest.consume_front("/*")) {
      Rest = Rest.split("*/").second;
    } else if (Rest.starts_with("//")) {
      Rest = Rest.substr(lengthUntil(Rest, '\n'));
    } else {
      StringRef Token = Rest.take_front(lengthOfToken(Rest));
      Rest = Rest.substr(Token.size());
      return Token;
    }
  }
  return Rest;
}

} // namespace fpin
