#include "support/Tokens.h"
#include "clang/Lex/Lexer.h"

using namespace llvm;
namespace tok = clang::tok;

namespace fpin {

StringRef directiveAtStartOf(StringRef Text) {
  size_t End = Text.find('\n');
  while (End != StringRef::npos &&
         Text.take_front(End).rtrim('\r').ends_with("\\"))
    End = Text.find('\n', End + 1);
  return Text.take_front(End);
}

static bool isTakenApart(const clang::Token &Next) {
  return tok::getPunctuatorSpelling(Next.getKind()) &&
         !Next.isOneOf(tok::coloncolon, tok::arrow, tok::lessless,
                       tok::lessequal, tok::greaterequal, tok::equalequal,
                       tok::exclaimequal);
}

std::vector<StringRef> tokensOf(StringRef Text) {
  // GNU C23 has the literals of C++, but leaves the suffix of `""_km` a name.
  clang::LangOptions Language;
  Language.C99 = Language.C11 = Language.C23 = Language.LineComment =
      Language.RawStringLiterals = Language.DollarIdents = true;
  // The lexer needs a null after the text.
  std::string Copy = Text.str();
  clang::Lexer Raw(clang::SourceLocation(), Language, Copy.data(), Copy.data(),
                   Copy.data() + Copy.size());
  std::vector<StringRef> Tokens;
  // To grow it would take as long as to lex. Pages that stay unused are free.
  Tokens.reserve(Text.size() / 4);
  for (clang::Token Next; Raw.LexFromRawLexer(Next), Next.isNot(tok::eof);) {
    unsigned Begin = Raw.getCurrentBufferOffset() - Next.getLength();
    StringRef Token = Text.substr(Begin, Next.getLength());
    if (Token.starts_with("#"))
      Token = directiveAtStartOf(Text.substr(Begin));
    else if (isTakenApart(Next))
      Token = Token.take_front();
    if (Token.size() != Next.getLength())
      Raw.seek(Begin + Token.size(), /*IsAtStartOfLine=*/false);
    Tokens.push_back(Token);
  }
  return Tokens;
}

} // namespace fpin
