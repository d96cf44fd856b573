#include "verify/isa/Sass.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace fpin::sass {
namespace {

/// The "FFMA" of "FFMA.FTZ".
StringRef stemOf(StringRef Mnemonic) { return Mnemonic.split('.').first; }

Opcode familyOf(StringRef Mnemonic) {
  if (Mnemonic == "MOV" || Mnemonic.starts_with("IMAD.MOV"))
    return Opcode::Move;
  StringRef Name = stemOf(Mnemonic);
  // Since sm_100 some arithmetic also runs on the uniform datapath.
  Name.consume_front("U");
  Name.consume_back("32I");
  Name.consume_back("_");
  Name.consume_back("2");
  Opcode Floating = StringSwitch<Opcode>(Name)
                        .Cases({"FADD", "DADD", "HADD"}, Opcode::Add)
                        .Cases({"FMUL", "DMUL", "HMUL"}, Opcode::Multiply)
                        .Cases({"FFMA", "DFMA", "HFMA"}, Opcode::Fma)
                        .Default(Opcode::Other);
  return StringSwitch<Opcode>(stemOf(Mnemonic))
      .EndsWith("SETP", Opcode::Compare)
      .Case("FCHK", Opcode::Compare)
      .EndsWith("MMA", Opcode::Matrix)
      .Case("LDSM", Opcode::Matrix)
      .Case("BRA", Opcode::Branch)
      .Case("EXIT", Opcode::Exit)
      .Default(Floating);
}

/// The 7 of "-|R7|.reuse".
std::optional<unsigned> registerOf(StringRef Operand) {
  Operand = Operand.ltrim("-|~");
  unsigned Number = 0;
  if (!Operand.consume_front("R") || Operand.consumeInteger(10, Number))
    return std::nullopt;
  return Number;
}

bool writes(const Instruction &I, unsigned Register) {
  const auto *Result = find_if_not(
      I.Operands, [](StringRef Operand) { return Operand.starts_with("P"); });
  if (Result == I.Operands.end() || I.Code == Opcode::Compare)
    return false;
  unsigned Count = 1;
  if (I.Mnemonic.contains(".128") || I.Code == Opcode::Matrix)
    Count = 4;
  else if (I.Mnemonic.contains(".64") || I.Mnemonic.contains(".WIDE") ||
           I.Mnemonic.starts_with("D") || I.Mnemonic.starts_with("F2F.F64"))
    Count = 2;
  std::optional<unsigned> First = registerOf(*Result);
  return First && *First <= Register && Register < *First + Count;
}

} // namespace

Arithmetic Instruction::arithmetic() const {
  if (Code == Opcode::Multiply)
    return Arithmetic::Multiply;
  if (Code == Opcode::Add)
    return Mnemonic.starts_with("HADD2.F32") ? Arithmetic::None
                                             : Arithmetic::Add;
  if (Code != Opcode::Fma || Operands.size() < 4)
    return Arithmetic::None;
  if (laneWidth() != 16)
    return Arithmetic::Fma;
  // HFMA2 also stands in for a move, an addition and a multiplication.
  if (Operands[1] == "-RZ" && Operands[2] == "RZ")
    return Arithmetic::None;
  if (Operands[2] == "1" && Operands[3] == "1")
    return Arithmetic::Add;
  return Operands.back().starts_with("-RZ") ? Arithmetic::Multiply
                                            : Arithmetic::Fma;
}

unsigned Instruction::laneWidth() const {
  StringRef Name = Mnemonic.ltrim('U');
  return Name.starts_with("H") ? 16 : Name.starts_with("D") ? 64 : 32;
}

bool Instruction::isPacked() const {
  if (laneWidth() != 16)
    return stemOf(Mnemonic).ends_with("2");
  // A scalar half is spread over both lanes of every register that it reads.
  return any_of(drop_begin(Operands), [](StringRef Operand) {
    return registerOf(Operand) && !Operand.contains(".H0_H0") &&
           !Operand.contains(".H1_H1");
  });
}

StringRef Instruction::scale() const {
  for (StringRef Modifier : split(Mnemonic, '.'))
    if (arithmetic() == Arithmetic::Multiply &&
        is_contained({"D2", "D4", "D8", "M2", "M4", "M8"}, Modifier))
      return Modifier;
  return "";
}

Listing::Listing(std::string Source)
    : Text(std::make_unique<std::string>(std::move(Source))) {
  StringMap<unsigned> Labels;
  unsigned PtxLine = 0;
  bool Internal = false, FallsThrough = false;
  for (StringRef Raw : split(*Text, '\n')) {
    StringRef Line = Raw.trim();
    if (Line.starts_with("//## File")) {
      StringRef Number = Line.split("\", line ").second;
      if (Number.consumeInteger(10, PtxLine) || PtxLine > INT32_MAX)
        PtxLine = 0;
    } else if (Line.consume_back(":")) {
      Labels[Line] = Instructions.size();
      if (!Line.starts_with(".L")) {
        Internal = Line.contains("$__cuda_");
        FallsThrough = false;
      }
    } else if (Line.starts_with("/*") && Line.consume_back(";")) {
      Instruction &I = Instructions.emplace_back();
      Line = I.Text = Line.split("*/").second.trim();
      I.Guarded = Line.starts_with("@");
      if (I.Guarded)
        Line = Line.split(' ').second.ltrim();
      std::tie(I.Mnemonic, Line) = Line.split(' ');
      I.Code = familyOf(I.Mnemonic);
      for (StringRef Operand : split(Line, ','))
        I.Operands.push_back(Operand.trim());
      I.PtxLine = Internal ? 0 : PtxLine;
      ByLine[I.PtxLine].push_back(Instructions.size() - 1);
      if (FallsThrough)
        I.Predecessors.push_back(Instructions.size() - 2);
      FallsThrough = I.Guarded || I.Operands.size() > 1 ||
                     I.Mnemonic.contains('.') ||
                     (I.Code != Opcode::Branch && I.Code != Opcode::Exit);
    }
  }
  for (auto [Index, I] : enumerate(Instructions)) {
    StringRef Target = I.Text.split("`(").second.split(')').first;
    auto It = Labels.find(Target);
    if (I.Code == Opcode::Branch && It != Labels.end() &&
        It->second < Instructions.size())
      Instructions[It->second].Predecessors.push_back(Index);
  }
}

ArrayRef<unsigned> Listing::atLine(unsigned PtxLine) const {
  auto It = ByLine.find(PtxLine);
  return It == ByLine.end() ? ArrayRef<unsigned>() : ArrayRef(It->second);
}

std::set<unsigned> Listing::addendLines(unsigned Index) const {
  std::set<unsigned> Lines;
  std::set<std::pair<unsigned, unsigned>> Seen;
  std::vector<std::pair<unsigned, unsigned>> Work;
  auto LookBefore = [&](unsigned At, std::optional<unsigned> Register) {
    for (unsigned Before : Instructions[At].Predecessors)
      if (Register && Seen.emplace(Before, *Register).second)
        Work.emplace_back(Before, *Register);
  };
  LookBefore(Index, registerOf(Instructions[Index].Operands.back()));
  while (!Work.empty()) {
    auto [At, Register] = Work.back();
    Work.pop_back();
    const Instruction &I = Instructions[At];
    bool Writes = writes(I, Register);
    if (Writes && I.Code == Opcode::Move)
      LookBefore(At, registerOf(I.Operands.back()));
    else if (Writes)
      Lines.insert(I.PtxLine);
    if (!Writes || I.Guarded)
      LookBefore(At, Register);
  }
  return Lines;
}

} // namespace fpin::sass
