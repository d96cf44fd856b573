#include "verify/compare/Quote.h"
#include "verify/isa/Symbols.h"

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
  // PTX that came with no source is its own.
  const ptx::Instruction &I = F.Instructions[*Instruction];
  if (StringRef(C.build().source()).ends_with(".ptx"))
    return {{C.build().source(), I.Line, 1}, I.Text.in(C.ptx().Text).str()};
  return {};
}

Expected<Quotation> quoteWithLines(Compiled &C, const ptx::Function &F,
                                   unsigned Instruction) {
  if (!C.ptx().Frames.empty())
    return quote(C, F, Instruction);
  FPIN_TRY(Lined, C.withLines());
  const ptx::Function *Twin = counterpartOf(F, Lined.ptx());
  if (!Twin)
    return Quotation();
  // Line information may move instructions, but seldom those of one kind.
  auto LikeIt = [&](const ptx::Function &In) {
    std::vector<unsigned> Found;
    for (auto [Index, I] : enumerate(In.Instructions))
      if (I.Mnemonic == F.Instructions[Instruction].Mnemonic)
        Found.push_back(Index);
    return Found;
  };
  std::vector<unsigned> Own = LikeIt(F), Theirs = LikeIt(*Twin);
  if (Theirs.empty())
    return Quotation();
  size_t Rank = find(Own, Instruction) - Own.begin();
  return quote(Lined, *Twin, Theirs[Rank * Theirs.size() / Own.size()]);
}

} // namespace fpin
