// The operands of SASS, and the instructions that compute nothing floating.
#include "verify/account/SassMeaning.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace fpin::flow {

using sass::Operand;

namespace {

/// The slots of the predicates and of the stack follow those of the registers.
constexpr unsigned FirstPredicateSlot = 2048, FirstStackSlot = 4096;

/// An opcode that is in neither list, and has no rule, is taken for a floating
/// one.
bool hasNoResult(StringRef Stem) {
  static const StringSet<> Stems{
      "ACQBULK",   "ARRIVES",       "BAR",          "BLKCP",     "BLKPF",
      "BLKRED",    "BPT",           "BRA",          "BREAK",     "BRX",
      "BRXU",      "BSSY",          "BSYNC",        "CALL",      "CCTL",
      "CCTLL",     "CCTLT",         "CGAERRBAR",    "DEPBAR",    "ELECT",
      "ERRBAR",    "EXIT",          "FENCE",        "ISETP",     "JMP",
      "JMX",       "KILL",          "LDGSTS",       "LDGDEPBAR", "MEMBAR",
      "NOP",       "PLOP3",         "PMTRIG",       "PREEXIT",   "NANOSLEEP",
      "PSETP",     "R2P",           "RET",          "RPCMOV",    "STAS",
      "SETMAXREG", "STSM",          "STTM",         "SURED",     "SUST",
      "YIELD",     "WARPGROUP",     "WARPSYNC",     "REDAS",     "ST",
      "STG",       "STL",           "STS",          "RED",       "REDG",
      "VIRTCOUNT", "ENDCOLLECTIVE", "WARPGROUPSET", "ACQSHMINIT"};
  return Stems.contains(Stem) || Stem.starts_with("TMA") ||
         Stem.starts_with("TC") || Stem.starts_with("CGABAR");
}

bool isIntegerCode(StringRef Stem) {
  static const StringSet<> Stems{
      "ATOM",  "ATOMG",     "ATOMS",     "B2R",    "BMOV",    "BMSK",
      "BREV",  "CLEA",      "CREDUX",    "CS2R",   "CS2UR",   "FLO",
      "I2I",   "I2IP",      "IABS",      "IADD",   "IADD3",   "IDP",
      "IMAD",  "IMNMX",     "IMUL",      "LD",     "LDC",     "LDCU",
      "LDG",   "LDL",       "LDS",       "LDSM",   "LDTM",    "LEA",
      "LEPC",  "LOP",       "LOP3",      "MATCH",  "MOV",     "MOVM",
      "P2R",   "P2UR",      "POPC",      "PRMT",   "QSPC",    "R2UR",
      "REDUX", "S2R",       "S2UR",      "SEL",    "SGXT",    "SHF",
      "SHFL",  "SHL",       "SHR",       "SUATOM", "SULD",    "SYNCS",
      "TEX",   "TLD",       "TLD4",      "TMML",   "TXD",     "TXQ",
      "VIADD", "VABSDIFF",  "VIADDMNMX", "VIMNMX", "VIMNMX3", "VOTE",
      "VOTEU", "VABSDIFF4", "R2B"};
  return Stems.contains(Stem) || Stem.ends_with("MMA") || hasNoResult(Stem);
}

/// For `PLOP3.LUT P, PT, PT, PT, PT, table`, which makes P true or false.
std::optional<bool> constantSetBy(const sass::Instruction &I) {
  constexpr unsigned Table = 5, RowOfOnes = 7;
  if (I.Mnemonic != "PLOP3.LUT" || I.Guard || I.Operands.size() <= Table ||
      I.Operands[0].Kind != Operand::Predicate ||
      any_of(ArrayRef(I.Operands).slice(1, Table - 1), [](const Operand &Each) {
        return Each.Kind != Operand::True || Each.Negated;
      }))
    return std::nullopt;
  unsigned Rows = 0;
  if (I.Operands[Table].Text.getAsInteger(0, Rows))
    return std::nullopt;
  return Rows >> RowOfOnes & 1;
}

/// The registers that one of its data operands fills.
unsigned wordsOf(const sass::Instruction &I) {
  if (I.has("256"))
    return 8;
  if (I.has("128") || I.has("F32x4") || I.has("4"))
    return 4;
  return I.has("64") || I.has("WIDE") || I.has("F64") || I.has("F32x2") ||
                 I.has("2") || I.Stem == "LEPC" ||
                 (I.Stem.starts_with("CS2") && !I.has("32")) ||
                 (I.Stem != "SHF" && (I.has("U64") || I.has("S64")))
             ? 2
             : 1;
}

/// The accumulator of a shape such as 16816, 884 or 64x128x16.
unsigned accumulatorWordsOf(const sass::Instruction &I) {
  unsigned Elements = 2;
  for (StringRef Shape : I.Modifiers) {
    if (Shape.consume_front("64x") && !Shape.consumeInteger(10, Elements)) {
      Elements = std::min(Elements, 256U) / 2;
      break;
    }
    if (Shape.starts_with("16"))
      Elements = 4;
  }
  if (I.Stem == "DMMA")
    return Elements * 2;
  return I.has("F16") && !I.has("F32") ? Elements / 2 : Elements;
}

bool isTexture(StringRef Stem) {
  return is_contained({"TEX", "TLD", "TLD4", "TXD", "TXQ", "TMML"}, Stem);
}

} // namespace

SmallVector<unsigned> SassMeaning::resultsOf(const sass::Instruction &I) {
  SmallVector<unsigned> Registers;
  ArrayRef<Operand> Rest =
      ArrayRef(I.Operands).drop_while([](const Operand &Op) {
        return Op.isPredicate();
      });
  auto Take = [&](unsigned At, unsigned Count) {
    if (At < Rest.size() && Rest[At].Kind == Operand::Register)
      append_range(Registers, seq(Rest[At].Index, Rest[At].Index + Count));
  };
  unsigned Count = wordsOf(I);
  if (hasNoResult(I.Stem) || I.Stem.ends_with("SETP") || I.Stem == "HSETP2" ||
      I.Stem == "FCHK" || Rest.empty())
    return Registers;
  if (isTexture(I.Stem)) {
    // The second operand gets the first two channels of the mask.
    unsigned Mask = 0xf;
    Rest.back().Text.getAsInteger(0, Mask);
    Count = popcount(Mask & 0xf);
    Take(1, std::min(Count, 2U));
    Take(0, Count - std::min(Count, 2U));
  } else if (I.Stem.ends_with("MMA")) {
    Take(0, accumulatorWordsOf(I));
  } else if (I.Stem == "LDTM") {
    for (StringRef Modifier : I.Modifiers)
      if (unsigned Times = 0; Modifier.consume_front("x") &&
                              !Modifier.getAsInteger(10, Times) && Times <= 128)
        Count = Times;
    Take(0, Count * (I.has("16dp256bit") ? 4 : I.has("16dp128bit") ? 2 : 1));
  } else if (Count == 8) {
    Take(0, 4);
    Take(1, 4);
  } else {
    bool IsWide = is_contained(
        {"DADD", "DMUL", "DFMA", "FADD2", "FMUL2", "FFMA2"}, I.Stem);
    Take(0, IsWide ? 2 : Count);
  }
  return Registers;
}

bool SassMeaning::computesApart(const sass::Instruction &I) {
  return I.Stem.ends_with("MMA") ||
         ((I.Stem.contains("RED") || I.Stem.contains("ATOM")) &&
          any_of(I.Modifiers, [](StringRef Modifier) {
            return Modifier.contains("F16") || Modifier.starts_with("F32") ||
                   Modifier == "F64";
          }));
}

const Operand &SassMeaning::operand(unsigned At) const {
  static const Operand Missing;
  return At < I->Operands.size() ? I->Operands[At] : Missing;
}

Test SassMeaning::testOf(const Operand &Predicate) {
  if (Predicate.Kind != Operand::Predicate || IgnoresTests)
    return {};
  return {State.read(FirstSlot + FirstPredicateSlot + Predicate.Index).Node,
          !Predicate.Negated};
}

Value SassMeaning::get(unsigned Register, unsigned Parts) {
  Value Held;
  for (unsigned Part = 0; Part < Parts; ++Part)
    Held.push_back(State.read(FirstSlot + 2 * Register + Part));
  return Held;
}

void SassMeaning::set(unsigned Register, ArrayRef<Piece> Held) {
  for (auto [Part, Each] : enumerate(Held))
    State.write(FirstSlot + 2 * Register + Part, Each);
}

Value SassMeaning::data(Node::KindType Kind, unsigned Parts) {
  return G.resultOf(G.add({Kind, Line, Index, Parts}));
}

Piece SassMeaning::orInteger(std::optional<Piece> Known, ArrayRef<Piece> In) {
  if (Known)
    return *Known;
  G.escape(Line, In);
  return data(Node::Integer, 1)[0];
}

Value SassMeaning::bitsOf(const Operand &From, unsigned Parts,
                          FloatFormat Format) {
  Value Held;
  if (From.Kind == Operand::Zero)
    return G.constant(0, Parts);
  if (From.Kind == Operand::Register || From.Kind == Operand::Stack) {
    unsigned First = From.Kind == Operand::Stack
                         ? FirstStackSlot + From.Offset / 2
                         : 2 * From.Index;
    for (unsigned Part = 0; Part < Parts; ++Part)
      Held.push_back(G.given(State.read(FirstSlot + First + Part), Guard));
    return Held;
  }
  if (From.Kind == Operand::Number) {
    StringRef Size = From.Text.ltrim("+-");
    bool IsNegative = From.Text.starts_with("-");
    if (uint64_t Bits = 0;
        Size.starts_with("0x") && !Size.getAsInteger(0, Bits))
      return G.constant(IsNegative ? -Bits : Bits, Parts);
    if (Size.ends_with("NAN"))
      return data(Node::SomeNan, Parts);
    APFloat Number(semanticsOf(Format));
    if (expectedToOptional(Number.convertFromString(
            Size.lower(), RoundingMode::NearestTiesToEven)))
      return G.constant(
          (IsNegative ? -Number : Number).bitcastToAPInt().getZExtValue(),
          Parts);
  }
  if (From.Kind != Operand::Constant || From.Offset % 2)
    return data(Node::Integer, Parts);
  for (unsigned At = From.Offset; Held.size() < Parts; At += 2)
    if (From.Index == 2 && At + 2 <= Constants.Literals.size())
      Held.push_back(
          G.constant(support::endian::read16le(&Constants.Literals[At])));
    else if (From.Index == 0 && At >= Constants.FirstParameter)
      Held.push_back({G.add(
          {Node::Parameter, Line, Index, 1, At - Constants.FirstParameter})});
    else
      Held.push_back(data(Node::Integer, 1)[0]);
  return Held;
}

void SassMeaning::write(const Operand &To, ArrayRef<Piece> Held) {
  if (To.Kind != Operand::Register && To.Kind != Operand::Stack)
    return;
  unsigned First =
      FirstSlot + (To.Kind == Operand::Stack ? FirstStackSlot + To.Offset / 2
                                             : 2 * To.Index);
  for (auto [Part, Each] : enumerate(Held))
    State.write(First + Part,
                I->Guard ? G.choose(Guard, Each, State.read(First + Part))
                         : Each);
}

void SassMeaning::run(const sass::Instruction &Next, unsigned NextLine,
                      unsigned NextIndex) {
  I = &Next;
  Line = NextLine;
  Index = NextIndex;
  Guard = I->Guard ? testOf(*I->Guard) : Test();
  if (I->Guard && I->Guard->Kind == Operand::True && I->Guard->Negated)
    return;
  // A test that is joined to another counts only where that one leaves it open.
  Test Joined;
  if (I->Stem.contains("SETP") && (I->has("AND") || I->has("OR")) &&
      !I->has("EX") && !I->Guard && !I->Operands.empty()) {
    Joined = testOf(I->Operands.back());
    Guard = Joined = I->has("AND") ? Joined : Joined.opposite();
  }
  if (!compute() && !convert() && !move() && !shift() && !access() &&
      !keepsToIntegers())
    computeUnknown();

  // The predicates that it sets come first, or just after its result.
  auto Renew = [&](unsigned Predicate) {
    unsigned Slot = FirstSlot + FirstPredicateSlot + Predicate;
    Piece Made = data(Node::Integer, 1)[0];
    G[Made.Node].When = Joined;
    G[Made.Node].Number = I->has("AND");
    // This is how ptxas puts a test under a guard, where it flattens a branch.
    if (std::optional<uint64_t> Before =
            I->Guard ? G.asLiteral(State.read(Slot)) : std::nullopt) {
      G[Made.Node].When = Guard;
      G[Made.Node].Number = !*Before;
    }
    State.write(Slot, Made);
  };
  if (std::optional<bool> Holds = constantSetBy(*I))
    return State.write(FirstSlot + FirstPredicateSlot + operand(0).Index,
                       G.constant(*Holds));
  if (I->Stem == "R2P")
    for (unsigned Predicate = 0; Predicate < 8; ++Predicate)
      Renew(Predicate);
  for (unsigned At = !operand(0).isPredicate();
       At < 3 && operand(At).isPredicate() && I->Target.empty(); ++At)
    if (operand(At).Kind == Operand::Predicate &&
        (At < 2 || !operand(0).isPredicate()))
      Renew(operand(At).Index);
}

void SassMeaning::returnIn(ArrayRef<unsigned> Registers) {
  for (unsigned Register : Registers)
    write({.Kind = Operand::Register, .Index = Register}, Returned);
}

bool SassMeaning::move() {
  StringRef Stem = I->Stem;
  unsigned Parts = 2 * wordsOf(*I);
  bool IsPlain = none_of(I->Operands, [](const Operand &Op) {
    return Op.Negated && !Op.isPredicate();
  });
  if (Stem == "FSEL" || (Stem == "SEL" && IsPlain)) {
    auto Arm = [&](unsigned At) {
      return G.withSign(bitsOf(operand(At), Parts), operand(At).Absolute,
                        operand(At).Negated);
    };
    // On a float, flushing is arithmetic.
    if (Stem == "FSEL" && !I->Modifiers.empty())
      return false;
    Value Then = Arm(1), Else = Arm(2);
    for (auto [Mine, Other] : zip(Then, Else))
      Mine = G.choose(testOf(operand(3)), Mine, Other);
    result(Then);
    return true;
  }
  if (!IsPlain)
    return false;
  if (is_contained({"MOV", "CS2R", "LDC", "LDCU", "R2UR"}, Stem)) {
    if (I->has("U8") || I->has("S8") || I->has("S16") ||
        (Stem == "MOV" && I->Operands.size() > 2))
      return false;
    unsigned To = operand(0).isPredicate();
    Value Held = bitsOf(operand(To + 1), Parts);
    if (I->has("U16"))
      Held[1] = G.constant(0);
    write(operand(To), Held);
    return true;
  }
  unsigned To = operand(0).isPredicate();
  if ((Stem != "PRMT" || !I->Modifiers.empty()) && Stem != "LOP3")
    return false;
  Value A = bitsOf(operand(To + 1), 2), B = bitsOf(operand(To + 2), 2),
        C = bitsOf(operand(To + 3), 2), Held;
  std::optional<uint64_t> Control =
      G.asLiteral(Stem == "PRMT" ? B : bitsOf(operand(To + 4), 2));
  if (!Control || To)
    return false;
  Value Bytes{A[0], A[1], C[0], C[1]};
  for (unsigned Part : {0, 1}) {
    std::array In{A[Part], B[Part], C[Part]};
    Held.push_back(
        Stem == "PRMT"
            ? orInteger(G.permuted(Bytes, *Control >> 8 * Part), Bytes)
            : orInteger(G.bitwise(*Control, In), In));
  }
  result(Held);
  return true;
}

/// Integer arithmetic that only copies a register, or moves it by a piece.
bool SassMeaning::shift() {
  if (!is_contained({"IMAD", "SHF", "IADD3"}, I->Stem) ||
      I->Operands.size() != 4 ||
      any_of(
          I->Operands,
          [](const Operand &Op) { return Op.Negated || Op.isPredicate(); }) ||
      any_of(I->Modifiers, [](StringRef Modifier) {
        return !is_contained({"MOV", "SHL", "U32", "L", "R", "HI"}, Modifier);
      }))
    return false;
  Value A = bitsOf(operand(1), 2), B = bitsOf(operand(2), 2),
        C = bitsOf(operand(3), 2);
  std::optional<uint64_t> By = G.asLiteral(B);
  Piece Zero = G.constant(0);
  bool Multiplies = I->Stem == "IMAD" && !I->has("HI");
  if (By == 0 && (Multiplies || (I->Stem == "IADD3" && G.asLiteral(A) == 0)))
    result(C);
  else if (Multiplies && By == 1U << PieceBits && G.asLiteral(C) == 0)
    result({Zero, A[0]});
  else if (I->Stem != "SHF" || By != PieceBits)
    return false;
  else if (I->has("L") != I->has("HI"))
    result(I->has("L") ? Value{Zero, A[0]} : Value{C[1], Zero});
  else
    result({A[1], C[0]});
  return true;
}

bool SassMeaning::access() {
  StringRef Stem = I->Stem;
  bool IsByte = I->has("U8") || I->has("S8");
  unsigned Parts = I->has("U16") || I->has("S16") ? 1 : 2 * wordsOf(*I);
  if (IsByte || Parts > 8)
    return false;
  if (is_contained({"LD", "LDG", "LDS", "LDL"}, Stem)) {
    unsigned To = operand(0).isPredicate();
    // A register that was spilled is still the same value.
    Value Held = Stem == "LDL" && operand(1).Kind == Operand::Stack
                     ? bitsOf(operand(1), Parts)
                     : data(Node::Load, Parts);
    if (Parts == 1)
      Held.push_back(I->has("U16") ? G.constant(0) : data(Node::Integer, 1)[0]);
    write(operand(To), Held);
    return true;
  }
  if (is_contained({"ST", "STG", "STS", "STL"}, Stem)) {
    Value Held = bitsOf(operand(1), Parts);
    if (Stem != "STL") {
      G.Sinks.push_back({Line, Held});
      return true;
    }
    G.escape(Line, Held);
    if (operand(0).Kind == Operand::Stack)
      write(operand(0), Held);
    return true;
  }
  if (Stem != "SHFL")
    return false;
  Value Given = bitsOf(operand(2), 2);
  G.Sinks.push_back({Line, Given});
  write(operand(1), G.asLiteral(Given) ? Given : data(Node::Load, 2));
  return true;
}

bool SassMeaning::keepsToIntegers() {
  if (!isIntegerCode(I->Stem))
    return false;
  SmallVector<unsigned> Results = resultsOf(*I);
  bool Skips = !Results.empty();
  for (const Operand &Op : I->Operands)
    if (Op.Kind == Operand::Register && !std::exchange(Skips, false))
      G.escape(Line, bitsOf(Op, 2));
  for (unsigned Register : Results)
    write({.Kind = Operand::Register, .Index = Register},
          data(Node::Integer, 2));
  if (I->Stem != "CALL")
    return true;
  // The name of a slow path says how it rounds and flushes. A version follows.
  StringRef Name = I->Target.rsplit("__cuda_").second.split("_v").first;
  if (!sass::isInternal(I->Target) || Name.ends_with("s64") ||
      Name.ends_with("u64") || Name.ends_with("16") ||
      none_of(std::array{"div", "rcp", "sqrt"},
              [&](StringRef Word) { return Name.contains(Word); })) {
    Returned = data(Node::Integer, 2);
    return true;
  }
  Returned = G.resultOf(G.add({.Kind = Node::Other,
                               .Line = Line,
                               .Instruction = Index,
                               .Parts = 2,
                               .Name = Name.split('_').second.str()}));
  return true;
}

} // namespace fpin::flow
