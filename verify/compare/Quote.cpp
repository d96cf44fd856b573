#include "verify/compare/Quote.h"

using namespace llvm;

namespace fpin {

/// The statement that starts on the line; in Python, the line.
static std::string statementAt(StringRef Text, const Position &Where) {
  constexpr unsigned MaxLines = 8;
  std::string Statement;
  for (unsigned Line = Where.Line; Line < Where.Line + MaxLines; ++Line) {
    Statement +=
        (Statement.empty() ? "" : " ") + lineOf(Text, Line).trim().str();
    if (StringRef(Where.File).ends_with(".py") ||
        Statement.find_first_of(";{") != std::string::npos)
      break;
  }
  return Statement;
}

Quotation quote(const Compiled &C, const ptx::Function &F,
                std::optional<unsigned> Instruction) {
  if (!Instruction)
    return {};
  for (Position &P : C.ptx().positionsOf(F.Instructions[*Instruction])) {
    P.File = realPath(P.File, C.build().directory());
    if (any_of(C.build().dependencies(),
               [&](const Dependency &File) { return File.Real == P.File; }))
      return {C.build().isRevised(P.File) ? Position() : P,
              statementAt(C.textOf(P.File).value_or(""), P)};
  }
  return {};
}

} // namespace fpin
