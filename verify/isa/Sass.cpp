#include "verify/isa/Sass.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace fpin::sass {

static Operand readOperand(StringRef Text) {
  Operand Op;
  StringRef Rest = Op.Text = Text.trim();
  if (StringRef Size = Rest.ltrim("+-"); Size == "INF" ||
                                         Size.ends_with("NAN") ||
                                         (!Size.empty() && isDigit(Size[0]))) {
    Op.Kind = Operand::Number;
    return Op;
  }
  Op.Negated = Rest.consume_front("-") || Rest.consume_front("!") ||
               Rest.consume_front("~");
  Op.Absolute = Rest.consume_front("|");
  constexpr unsigned MaxOffset = 1 << 24;
  auto TakeOffset = [&] {
    return !Rest.consumeInteger(0, Op.Offset) && Op.Offset < MaxOffset &&
           Rest.consume_front("]");
  };
  if (Rest == "[R1]" || (Rest.consume_front("[R1+") && TakeOffset())) {
    Op.Kind = Operand::Stack;
    return Op;
  }
  if (Rest.consume_front("c[")) {
    if (Rest.consumeInteger(0, Op.Index))
      return Op;
    Rest = Rest.ltrim("] [");
    if (Rest.consume_front("RZ]") || Rest.consume_front("URZ]") || TakeOffset())
      Op.Kind = Operand::Constant;
  } else {
    bool IsUniform = Rest.consume_front("U");
    bool IsPredicate = Rest.starts_with("P");
    if (Rest.consume_front("RZ") || Rest.consume_front("SRZ"))
      Op.Kind = Operand::Zero;
    else if (Rest.consume_front("PT"))
      Op.Kind = Operand::True;
    else if ((Rest.consume_front("R") || Rest.consume_front("P")) &&
             !Rest.consumeInteger(10, Op.Index) &&
             Op.Index < Operand::FirstUniform)
      Op.Kind = IsPredicate ? Operand::Predicate : Operand::Register;
    Op.Index += IsUniform ? Operand::FirstUniform : 0;
  }
  Rest = Rest.trim("| ");
  Rest.consume_front(".reuse");
  Rest.consume_back(".reuse");
  Op.Suffix = Rest.trim(".|");
  return Op;
}

Instruction::Instruction(StringRef Statement) : Text(Statement.trim()) {
  StringRef Rest = Text;
  if (Rest.consume_front("@")) {
    Guard = readOperand(Rest.split(' ').first);
    Rest = Rest.split(' ').second.ltrim();
  }
  std::tie(Mnemonic, Rest) = Rest.split(' ');
  auto [Name, Tail] = Mnemonic.split('.');
  Name.consume_front("U");
  Name.consume_back("32I");
  Stem = Name.rtrim('_');
  Tail.split(Modifiers, '.', -1, /*KeepEmpty=*/false);
  // Beside a register, the label of a call is only where its offset starts.
  if (Stem != "CALL" || !Rest.ltrim(" U").starts_with("R"))
    Target = Rest.split("`(").second.split(')').first;
  if (!Rest.trim().empty())
    for (StringRef Each : split(Rest, ','))
      Operands.push_back(readOperand(Each));
}

Arithmetic Instruction::arithmetic() const {
  using enum Arithmetic;
  Arithmetic Kind = StringSwitch<Arithmetic>(Stem.rtrim('2'))
                        .Cases({"FADD", "DADD", "HADD"}, Add)
                        .Cases({"FMUL", "DMUL", "HMUL"}, Multiply)
                        .Cases({"FFMA", "DFMA", "HFMA"}, Fma)
                        .Default(None);
  if (Stem == "HADD2" && has("F32"))
    return None;
  if (Stem != "HFMA2" || Operands.size() < 4)
    return Kind;
  // HFMA2 also stands in for a move, an addition and a multiplication.
  if (Operands[1].Kind == Operand::Zero && Operands[2].Kind == Operand::Zero)
    return None;
  if (Operands[2].Text == "1" && Operands[3].Text == "1")
    return Add;
  return Operands.back().Text.starts_with("-RZ") ? Multiply : Fma;
}

bool isInternal(StringRef RoutineName) {
  return RoutineName.contains("__cuda_sm");
}

Listing::Listing(std::string Source)
    : Text(std::make_unique<std::string>(std::move(Source))) {
  unsigned PtxLine = 0;
  StringRef Section;
  for (StringRef Raw : split(*Text, '\n')) {
    StringRef Line = Raw.trim();
    unsigned Next = Instructions.size();
    if (Line.starts_with("//## File")) {
      StringRef Number = Line.split("\", line ").second;
      if (Number.consumeInteger(10, PtxLine) || PtxLine > INT32_MAX)
        PtxLine = 0;
    } else if (Line.consume_back(":")) {
      if (Line.starts_with(".L")) {
        Labels[Line] = Next;
        continue;
      }
      bool OpensSection = Line.consume_front(".text.");
      auto [It, IsNew] = RoutinesByName.try_emplace(Line, Routines.size());
      if (IsNew)
        Routines.push_back({Line, Section, Next, Next});
      if (OpensSection)
        Section = Routines[It->second].Section = Line;
    } else if (Line.starts_with("/*") && !Routines.empty()) {
      // Before sm_70, braces hold two instructions that issue together.
      Line = Line.split("*/").second.trim("{}; \t");
      if (Line.empty() || Line.starts_with("."))
        continue;
      Instruction &I = Instructions.emplace_back(Line);
      I.PtxLine = isInternal(Routines.back().Name) ? 0 : PtxLine;
      ByLine[I.PtxLine].push_back(Next);
      Routines.back().End = Next + 1;
    }
  }
}

ArrayRef<unsigned> Listing::atLine(unsigned PtxLine) const {
  auto It = ByLine.find(PtxLine);
  return It == ByLine.end() ? ArrayRef<unsigned>() : ArrayRef(It->second);
}

const Routine *Listing::routineNamed(StringRef Name) const {
  auto It = RoutinesByName.find(Name);
  return It == RoutinesByName.end() ? nullptr : &Routines[It->second];
}

} // namespace fpin::sass
