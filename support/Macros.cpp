#include "support/Macros.h"
#include "support/Tokens.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {
namespace {

struct MacroText {
  StringRef Name;
  std::vector<StringRef> Parameters, Body;
};

/// Without a name if \p Directive is no `#define`.
MacroText macroIn(StringRef Directive) {
  MacroText Macro;
  std::vector<StringRef> Tokens = Directive.consume_front("#")
                                      ? tokensOf(Directive)
                                      : std::vector<StringRef>();
  if (Tokens.size() < 2 || Tokens[0] != "define")
    return Macro;
  Macro.Name = Tokens[1];
  ArrayRef<StringRef> Rest = ArrayRef(Tokens).drop_front(2);
  if (!Rest.empty() && Rest[0] == "(" && Rest[0].begin() == Macro.Name.end())
    while (!Rest.empty() && !is_contained(Macro.Parameters, ")"))
      Macro.Parameters.push_back(Rest.consume_front());
  // A token takes in the line splice that touches it.
  for (StringRef Token : Rest)
    if (Token = Token.ltrim("\\\r\n"); !Token.empty())
      Macro.Body.push_back(Token);
  return Macro;
}

int depthChangeAt(StringRef Token) {
  return is_contained({"(", "[", "{"}, Token) -
         is_contained({")", "]", "}"}, Token);
}

bool isOperator(StringRef Token) {
  return Token != "->" && Token != "::" &&
         StringRef("+-*/%<>?:&|^!=").contains(Token[0]);
}

/// Whether a parameter is an operand of \p Tokens, with no brackets around it.
bool hasBareParameter(ArrayRef<StringRef> Tokens, const MacroText &Macro) {
  int Depth = 0;
  for (auto [Index, Token] : enumerate(Tokens)) {
    Depth += depthChangeAt(Token);
    ArrayRef<StringRef> Next = Tokens.drop_front(Index + 1);
    bool IsTarget = Next.size() > 1 && Next[1] == "=";
    bool IsMember =
        Index && (Tokens[Index - 1] == "." || Tokens[Index - 1] == "->");
    if (Depth == 0 && isNameCharacter(Token[0]) &&
        is_contained(Macro.Parameters, Token) && !IsTarget && !IsMember &&
        (Next.empty() || isOperator(Next[0])))
      return true;
  }
  return false;
}

} // namespace

bool mayBeRegrouped(StringRef File, Span Part) {
  StringRef Text = Part.in(File);
  std::vector<StringRef> All = tokensOf(File);
  auto Directive =
      find_if(All, [&](StringRef Token) { return Token.end() > Text.begin(); });
  MacroText Macro = macroIn(Directive == All.end() ? "" : *Directive);
  int Depth = 0;
  bool IsStatement = false;
  std::vector<StringRef> Inside;
  for (StringRef Token : Macro.Body) {
    IsStatement |= Token == "=" || Token == ";";
    if (Token.end() <= Text.begin())
      Depth += depthChangeAt(Token);
    else if (Token.begin() < Text.end())
      Inside.push_back(Token);
  }
  return any_of(Inside, isOperator) &&
         ((Depth == 0 && !IsStatement) || hasBareParameter(Inside, Macro));
}

bool hasLooseDefinition(StringRef File, StringRef Name) {
  for (StringRef Directive : tokensOf(File)) {
    MacroText Macro = macroIn(Directive);
    int Depth = 0;
    for (auto [Index, Token] : enumerate(Macro.Body)) {
      Depth += depthChangeAt(Token);
      if (Macro.Name == Name && Depth == 0 && Index &&
          StringRef("+-*/%?&|^").contains(Token))
        return true;
    }
  }
  return false;
}

void addDefinitions(StringRef File, StringMap<MacroDefinitions> &Into) {
  for (StringRef Directive : tokensOf(File))
    if (MacroText Macro = macroIn(Directive); !Macro.Name.empty()) {
      ++Into[Macro.Name].Count;
      Into[Macro.Name].MayVanish |= Macro.Body.empty();
    }
}

bool isInDirective(StringRef Text, unsigned Offset) {
  unsigned First = lineStart(Text, Offset);
  while (Text.take_front(First).rtrim("\r\n").ends_with("\\"))
    First = lineStart(Text, First - 1);
  return Text.substr(First).ltrim(" \t").starts_with("#");
}

} // namespace fpin
