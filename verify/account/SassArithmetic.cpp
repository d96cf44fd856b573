// The floating instructions of SASS. Each lane becomes a node, under one name
// for all the encodings of one operation. A modifier that has no rule here
// stays in that name, and so matches nothing that lacks it.
#include "verify/account/SassMeaning.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace fpin::flow {

using sass::Operand;

static std::optional<FloatFormat> formatNamed(StringRef Word) {
  return StringSwitch<std::optional<FloatFormat>>(Word)
      .Case("F16", FloatFormat::Half)
      .Cases({"BF16", "BF16_V2"}, FloatFormat::BFloat)
      .Case("F32", FloatFormat::Single)
      .Case("F64", FloatFormat::Double)
      .Default(std::nullopt);
}

static std::string spellingOf(FloatFormat Format) {
  return std::array{"F16", "BF16", "F32", "F64"}[static_cast<size_t>(Format)];
}

/// A sum with -0 that gives a float is how a half is converted.
static bool isWidening(const sass::Instruction &I) {
  return I.Stem == "HADD2" && I.has("F32") && I.Operands.size() == 3 &&
         (I.Operands[1].Text.starts_with("-RZ") ||
          I.Operands[2].Text.starts_with("-RZ"));
}

Value SassMeaning::floatOf(const Operand &From, FloatFormat Format) {
  unsigned Parts = widthOf(Format) / PieceBits;
  Value Held = bitsOf(From, std::max(Parts, 2U), Format);
  if (Parts == 1)
    Held = {Held[From.Suffix.starts_with("H1")]};
  if (!From.Suffix.empty() && (Parts > 1 || !From.Suffix.starts_with("H")) &&
      !is_contained({"F32", "F32x2.HI_LO", "F32x2.LO_HI", "64"}, From.Suffix)) {
    Node Unknown = operation(Node::Other, From.Suffix, Format);
    Unknown.Operands = {Held};
    Held = G.resultOf(G.add(Unknown));
  }
  return G.withSign(Held, From.Absolute, From.Negated);
}

std::array<SmallVector<Value, 3>, 2> SassMeaning::lanesOf(unsigned First,
                                                          FloatFormat Format) {
  std::array<SmallVector<Value, 3>, 2> Lanes;
  bool IsNarrow = widthOf(Format) == PieceBits;
  for (unsigned At = First;
       At < I->Operands.size() && !operand(At).isPredicate(); ++At) {
    std::array Halves{operand(At), operand(At)};
    StringRef Suffix = Halves[0].Suffix;
    if (IsNarrow && Halves[0].Kind == Operand::Number) {
      // Two numbers, the upper lane first.
      Halves[0] = operand(++At);
    } else if (IsNarrow && Suffix == "F32") {
      Node Narrowed{Node::Convert, Line, Index, 1};
      Narrowed.Name = "F2F.F16.F32.RZ";
      Narrowed.Mode = {Format, RoundingMode::TowardZero};
      Narrowed.Operands = {floatOf(Halves[0], FloatFormat::Single)};
      Value Both = G.resultOf(G.add(Narrowed));
      Lanes[0].push_back(Both);
      Lanes[1].push_back(Both);
      continue;
    } else if (IsNarrow) {
      std::tie(Halves[1].Suffix, Halves[0].Suffix) =
          (Suffix.empty() ? "H1_H0" : Suffix).split('_');
    } else if (Suffix.starts_with("F32x2")) {
      Operand &Upper = Halves[Suffix.ends_with("HI_LO")];
      Upper.Index += Upper.Kind == Operand::Register;
      Upper.Offset += 4;
    }
    for (unsigned Lane : {0, 1})
      Lanes[Lane].push_back(floatOf(Halves[Lane], Format));
  }
  return Lanes;
}

Node SassMeaning::operation(Node::KindType Kind, StringRef Name,
                            FloatFormat Format, ArrayRef<StringRef> Ignored) {
  Node N{Kind, Line, Index, widthOf(Format) / PieceBits};
  N.Name = Name.str();
  N.Mode.Format = Format;
  SmallVector<StringRef> Words(I->Modifiers);
  sort(Words);
  for (StringRef Word : Words) {
    if (is_contained(Ignored, Word) || formatNamed(Word) ||
        is_contained({"MMA", "SAT", "RELU", "RN"}, Word))
      continue;
    N.Name += ("." + Word).str();
    if (Word == "FTZ")
      N.Mode.FlushToZero = true;
    else if (is_contained({"RZ", "RM", "RP"}, Word))
      N.Mode.Rounding = Word == "RZ"   ? RoundingMode::TowardZero
                        : Word == "RM" ? RoundingMode::TowardNegative
                                       : RoundingMode::TowardPositive;
    else if (N.isArithmetic() || Kind == Node::Convert)
      N.Kind = Node::Other;
  }
  return N;
}

Value SassMeaning::emit(Node N) {
  // A clamp to [0, 1] makes +0 of either zero, so the sum with one is idle.
  for (unsigned Side : {0, 1})
    if (N.Kind == Node::Add && I->has("SAT") &&
        G.asLiteral(N.Operands[Side]) == 0)
      N.Operands[Side] = G.negated(N.Operands[Side]);
  Value Held = G.resultOf(G.add(N));
  for (StringRef Clamp : {"SAT", "RELU"})
    if (I->has(Clamp)) {
      Node Clamped{Node::Other, Line, Index, N.Parts};
      Clamped.Name = (Clamp + "." + spellingOf(N.Mode.Format)).str();
      Clamped.Mode.Format = N.Mode.Format;
      Clamped.Operands = {Held};
      Held = G.resultOf(G.add(Clamped));
    }
  return Held;
}

void SassMeaning::emitLanes(const Node &N, unsigned First, FloatFormat Format,
                            function_ref<Value(Node)> Emit) {
  std::array Lanes = lanesOf(First, Format);
  bool IsPacked = I->Stem.ends_with("2");
  Value Whole, Last;
  NodeId Lower = G.size();
  for (unsigned Lane = 0; Lane <= IsPacked; ++Lane) {
    // A scalar half is spread over both lanes.
    if (NodeId Upper = G.size(); !Lane || Lanes[0] != Lanes[1]) {
      Node Own = N;
      Own.Operands = Lanes[Lane];
      if (Own.isArithmetic() &&
          Own.Operands.size() != 2U + (Own.Kind == Node::Fma))
        Own.Kind = Node::Other;
      Own.IsSymmetric &= Own.Operands.size() >= 2;
      Last = Emit(Own);
      for (NodeId Id = Lower; Lane && Id < G.size(); ++Id)
        if (G[Id].isOperation())
          G[Id].Sibling = Id < Upper ? Upper : Lower;
    }
    Whole.append(Last);
  }
  result(Whole);
}

/// A test and its opposite are one node, since choices are not followed.
Value SassMeaning::compare(const Node &N) {
  StringRef Relation = I->Modifiers.empty() ? "" : I->Modifiers[0];
  for (StringRef Word : I->Modifiers)
    if (Word != "BF" && Word != "BM" && !formatNamed(Word)) {
      Relation = Word;
      break;
    }
  StringRef Plain = StringSwitch<StringRef>(Relation)
                        .Cases({"LT", "GT", "GEU", "LEU"}, "LT")
                        .Cases({"LE", "GE", "GTU", "LTU"}, "LE")
                        .Cases({"EQ", "NEU"}, "EQ")
                        .Cases({"NE", "EQU"}, "NE")
                        .Cases({"NUM", "NAN"}, "NUM")
                        .Default(Relation);
  Node Made =
      operation(Node::Compare, ("SETP." + Plain + ".").str() + N.Name,
                N.Mode.Format, {Relation, "BF", "BM", "AND", "OR", "XOR"});
  Made.Operands = N.Operands;
  Made.IsSymmetric = Plain != "LT" && Plain != "LE";
  // Which operand an extremum takes is not a test, and does not commute with a
  // change of sign.
  if (!is_contained({"LT", "LE", "EQ", "NE", "NUM"}, Plain) ||
      Made.Operands.size() != 2)
    Made.Kind = Node::Other;
  else if (is_contained({"GT", "GE", "LEU", "LTU"}, Relation))
    std::swap(Made.Operands[0], Made.Operands[1]);
  G.add(Made);
  if (I->has("BF"))
    G.add(oneOrZero(Line, Index));
  Value Held = I->has("BF") ? G.literal(1, N.Mode.Format)
                            : G.constant(-1ULL, Made.Parts);
  for (Piece &Each : Held)
    Each = G.choose({}, Each, G.constant(0));
  return Held;
}

/// On sm_75 half arithmetic may give a float. Whether that was a half on the
/// way is not documented, so it is no known conversion.
void SassMeaning::widenResult() {
  Node Widened{Node::Other, Line, Index, 2};
  Widened.Name = "WIDEN.F32";
  Widened.Operands = {bitsOf(operand(0), 1)};
  result(G.resultOf(G.add(Widened)));
}

bool SassMeaning::compute() {
  StringRef Stem = I->Stem;
  if (Stem.empty() || isWidening(*I))
    return false;
  FloatFormat Format = Stem[0] == 'D'      ? FloatFormat::Double
                       : Stem[0] == 'F'    ? FloatFormat::Single
                       : I->has("BF16_V2") ? FloatFormat::BFloat
                                           : FloatFormat::Half;
  StringRef Family =
      StringRef("DFH").contains(Stem[0]) ? Stem.drop_front().rtrim('2') : "";
  auto Emit = [&](Node N) { return emit(std::move(N)); };
  if (Family == "ADD" || Family == "MUL" || Family == "FMA") {
    // HFMA2 also stands in for a move.
    if (Stem == "HFMA2" && operand(1).Text == "-RZ" &&
        operand(2).Text == "RZ" && operand(3).Kind == Operand::Number &&
        !I->has("FTZ") && !I->has("SAT") && !I->has("RELU")) {
      result({floatOf(operand(4), Format)[0], floatOf(operand(3), Format)[0]});
      return true;
    }
    Node N = operation(Family == "ADD"   ? Node::Add
                       : Family == "MUL" ? Node::Multiply
                                         : Node::Fma,
                       spellingOf(Format), Format);
    if (N.Kind == Node::Other)
      N.Name = I->Mnemonic.str();
    N.IsSymmetric = true;
    emitLanes(N, 1, Format, Emit);
    if (I->has("F32"))
      widenResult();
  } else if ((Family == "MNMX" || Family == "MNMX3") &&
             I->Operands.size() > 3 &&
             I->Operands.back().Kind == Operand::True) {
    Node N = operation(Node::Other,
                       (I->Operands.back().Negated ? "MAX." : "MIN.") +
                           spellingOf(Format),
                       Format);
    N.IsSymmetric = true;
    // The three operands of FMNMX3 are taken in turn.
    emitLanes(N, 1, Format, [&](Node Lane) {
      if (Lane.Operands.size() == 3) {
        Value Third = Lane.Operands.pop_back_val();
        Lane.Operands = {emit(Lane), Third};
      }
      return emit(Lane);
    });
  } else if (Family == "SETP" || Family == "SET") {
    Node N{.Name = spellingOf(Format), .Mode = {Format}};
    emitLanes(N, Family == "SETP" ? 2 : 1, Format,
              [&](const Node &Lane) { return compare(Lane); });
  } else if (Stem == "FCHK") {
    emitLanes(operation(Node::Other, Stem, Format), 1, Format, Emit);
  } else if (Stem == "MUFU") {
    for (StringRef Word : I->Modifiers)
      Format = formatNamed(Word).value_or(
          Word == I->Modifiers[0] ? FloatFormat::Single : Format);
    Node N = operation(Node::Other, "MUFU." + spellingOf(Format), Format);
    // These neither read nor make a subnormal number.
    N.Mode.FlushToZero =
        Format == FloatFormat::Single &&
        any_of(std::array{"RCP", "RSQ", "SQRT", "EX2", "LG2"},
               [&](StringRef Function) { return I->has(Function); });
    if ((I->has("RCP64H") || I->has("RSQ64H")) &&
        operand(1).Kind == Operand::Number)
      N.Operands = {Value(
          ArrayRef(floatOf(operand(1), FloatFormat::Double)).take_back(2))};
    else
      N.Operands = {floatOf(operand(1), Format)};
    Value Held = emit(N);
    Held.resize(2, G.constant(0));
    result(Held);
  } else {
    return false;
  }
  return true;
}

bool SassMeaning::convert() {
  StringRef Stem = I->Stem;
  SmallVector<FloatFormat, 2> Formats;
  for (StringRef Word : I->Modifiers)
    if (std::optional<FloatFormat> Format = formatNamed(Word))
      Formats.push_back(*Format);
  FloatFormat First = Formats.empty() ? FloatFormat::Single : Formats[0];
  auto Conversion = [&](FloatFormat To, FloatFormat From, const Operand &Op) {
    Node N = operation(Node::Convert,
                       "F2F." + spellingOf(To) + "." + spellingOf(From), To,
                       {"PACK_AB"});
    N.From = From;
    N.Operands = {floatOf(Op, From)};
    // In a conversion, FTZ concerns only the side that is a float.
    N.Mode.FlushToZero &= From == FloatFormat::Single;
    return emit(N);
  };
  Value Held;
  if (Stem == "F2F" && Formats.size() == 2) {
    Held = Conversion(Formats[0], Formats[1], operand(1));
  } else if (isWidening(*I)) {
    Held = Conversion(FloatFormat::Single, FloatFormat::Half,
                      operand(operand(1).Text.starts_with("-RZ") ? 2 : 1));
  } else if (Stem == "F2FP" && I->has("PACK_AB")) {
    FloatFormat To = I->has("BF16") ? FloatFormat::BFloat : FloatFormat::Half;
    for (unsigned At : {2, 1})
      Held.push_back(operand(At).Text == "RZ"
                         ? G.constant(0)
                         : Conversion(To, FloatFormat::Single, operand(At))[0]);
  } else if (Stem == "I2F" || Stem == "I2FP") {
    // ptxas picks the integer's type by what it knows of its range.
    Held =
        emit(operation(Node::FromInteger, "I2F." + spellingOf(First), First,
                       {"S8", "U8", "S16", "U16", "S32", "U32", "S64", "U64"}));
    G.escape(Line, bitsOf(operand(1), 2));
  } else if (Stem == "F2I" || Stem == "FRND") {
    // With 64 bits on either side there is no NTZ, "NaN to zero", to ask for.
    Node N = operation(Node::Other, (Stem + "." + spellingOf(First)).str(),
                       First, {"S32", "NTZ"});
    if (Stem == "F2I" && !I->has("NTZ") && !StringRef(N.Name).contains("64"))
      N.Name += ".NAN";
    N.Operands = {floatOf(operand(1), First)};
    Held = emit(N);
    if (Stem == "F2I")
      Held = data(Node::Integer, I->has("S64") || I->has("U64") ? 4 : 2);
  } else {
    return false;
  }
  if (Held.size() == 1)
    Held.push_back(G.constant(0));
  result(Held);
  return true;
}

void SassMeaning::computeUnknown() {
  SmallVector<unsigned> Results = resultsOf(*I);
  Node N{Node::Other, Line, Index, 2 * std::max<unsigned>(Results.size(), 1)};
  N.Name = I->Mnemonic.str();
  for (const Operand &Op : drop_begin(I->Operands, !Results.empty())) {
    if (Op.isPredicate() || Op.Kind == Operand::Other)
      N.Name += " " + (Op.Kind == Operand::Predicate ? "P" : Op.Text).str();
    else
      N.Operands.push_back(G.withSign(bitsOf(Op, 2), Op.Absolute, Op.Negated));
    if (!Op.Suffix.empty())
      N.Name += (" " + Twine(N.Operands.size()) + ":" + Op.Suffix).str();
  }
  Value Held = G.resultOf(G.add(N));
  for (auto [At, Register] : enumerate(Results))
    write({.Kind = Operand::Register, .Index = Register},
          ArrayRef(Held).slice(2 * At, 2));
}

} // namespace fpin::flow
