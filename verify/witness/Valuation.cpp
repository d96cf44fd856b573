// The valuation's walk, its integers, and what the names of terms mean.
#include "verify/witness/Valuation.h"
#include "verify/execute/AtomicSums.h"
#include "verify/execute/Matrices.h"
#include "verify/isa/Opcodes.h"
#include "llvm/ADT/StringExtras.h"
#include <cmath>

using namespace llvm;

namespace fpin {

constexpr Number NotKnown{.State = Number::Unknown};

void Valuation::forget() {
  for (TermId Each : Visited)
    Numbers[Each].State = Number::Unseen;
  Visited.clear();
}

TermId Valuation::nextNeededBy(const Term &T) const {
  if (T.Kind == Op::Predicate) {
    for (Condition At = T.Value; At > Always;) {
      Bdd::Node Test = G.Conditions.rootOf(At);
      if (!isSeen(Test.Atom))
        return Test.Atom;
      At = Numbers[Test.Atom].Bits ? Test.High : Test.Low;
    }
    return NoTerm;
  }
  if (T.Kind == Op::Select && isSeen(T.Args[0])) {
    TermId Arm = T.Args[Numbers[T.Args[0]].Bits ? 1 : 2];
    return isSeen(Arm) ? NoTerm : Arm;
  }
  for (TermId Arg : T.Args)
    if (!isSeen(Arg))
      return Arg;
  return NoTerm;
}

SmallVector<TermId> Valuation::operandsOf(TermId Id) const {
  const Term &T = G[Id];
  if (T.Kind == Op::Select)
    return {T.Args[Numbers[T.Args[0]].Bits ? 1 : 2], T.Args[0]};
  SmallVector<TermId> Parts(T.Args.begin(), T.Args.end());
  for (Condition At = T.Kind == Op::Predicate ? T.Value : Never; At > Always;) {
    Bdd::Node Test = G.Conditions.rootOf(At);
    Parts.push_back(Test.Atom);
    At = Numbers[Test.Atom].Bits ? Test.High : Test.Low;
  }
  return Parts;
}

Number Valuation::of(TermId Id) {
  if (Numbers.size() < G.size())
    Numbers.resize(G.size());
  // A long sum is too deep for recursion.
  for (SmallVector<TermId, 64> Open{Id}; !isSeen(Id);) {
    TermId Top = Open.back();
    if (TermId Next = nextNeededBy(G[Top])) {
      Open.push_back(Next);
      continue;
    }
    Number Made = compute(Top);
    for (TermId Each : operandsOf(Top)) {
      Made.RestsOnInput |= Numbers[Each].RestsOnInput;
      Made.RestsOnUndefined |= Numbers[Each].RestsOnUndefined;
      if (Numbers[Each].State == Number::Unknown)
        Made.State = Number::Unknown;
    }
    Numbers[Top] = Made;
    Visited.push_back(Open.pop_back_val());
    Work += G[Top].Name.starts_with(MatrixTerm) ? 100 : 1;
  }
  return Numbers[Id];
}

Number Valuation::compute(TermId Id) {
  const Term &T = G[Id];
  FloatMode Mode = FloatMode::decode(T.Value);
  switch (T.Kind) {
  case Op::Constant:
    return {.Bits = T.Value, .State = Number::Known};
  case Op::Predicate: {
    Condition At = T.Value;
    while (At > Always) {
      Bdd::Node Test = G.Conditions.rootOf(At);
      At = Numbers[Test.Atom].Bits ? Test.High : Test.Low;
    }
    return {.Bits = At, .State = Number::Known};
  }
  case Op::Select:
    return Numbers[operandsOf(Id)[0]];
  case Op::Concat:
    // This is how a bfloat16 is widened.
    if (T.Width == 32 && T.Args.size() == 2 && G.width(T.Args[0]) == 16 &&
        G.asConstant(T.Args[0]) == 0) {
      Number Wide = Numbers[T.Args[1]];
      Wide.IsReal &= toDouble(Wide.Bits, FloatFormat::BFloat) / Wide.Real > 0.5;
      Wide.Bits <<= 16;
      return Wide;
    }
    [[fallthrough]];
  case Op::Linear:
  case Op::Extract:
    return computeBits(T, {});
  case Op::Negate:
    return onSigns(T, {.Code = Opcode::Neg, .Mode = Mode});
  case Op::Flush:
    Mode.FlushToZero = true;
    return onSigns(T, {.Code = Opcode::Mov, .Mode = Mode});
  case Op::Add:
    return arithmetic(T, Opcode::Add, Mode);
  case Op::Multiply:
    return arithmetic(T, Opcode::Mul, Mode);
  case Op::Fma:
    return arithmetic(T, Opcode::Fma, Mode);
  case Op::Apply:
    return apply(T);
  default:
    return NotKnown;
  }
}

Number Valuation::computeBits(const Term &T, const Meaning &Is) const {
  Number Made{.State = Number::Known};
  std::array<uint64_t, 4> In{};
  for (auto [At, Arg] : enumerate(T.Args)) {
    const Number &Part = Numbers[Arg];
    if (!Part.isKnown() || T.Width > 64)
      return NotKnown;
    if (At < In.size())
      In[At] = Part.Bits;
    double Doubt = Part.Doubt;
    if (Part.IsReal) {
      unsigned Width = G.width(Arg);
      double Held = toDouble(Part.Bits, Width == 64 ? FloatFormat::Double
                                                    : FloatFormat::Single);
      Doubt = Width == 16
                  ? 0x1p-8
                  : (Doubt + std::abs(Held - Part.Real)) / std::abs(Held);
    }
    if (Doubt < 1)
      Made.Doubt = std::max(Made.Doubt, Doubt);
  }
  if (T.Kind == Op::Extract) {
    Made.Bits = In[0] >> T.Value;
  } else if (T.Kind == Op::Concat) {
    for (TermId Part : reverse(T.Args))
      Made.Bits = Made.Bits << G.width(Part) | Numbers[Part].Bits;
  } else if (T.Kind == Op::Linear) {
    Made.Bits = T.Value;
    for (size_t At = 0; At < T.Args.size(); At += 2)
      Made.Bits += Numbers[T.Args[At]].Bits * Numbers[T.Args[At + 1]].Bits;
  } else if (Is.Kind == Meaning::Extension) {
    Made.Bits = SignExtend64(In[0], G.width(T.Args[0]));
  } else {
    IntegerOperation Operation = Is.Operation;
    if (!Operation.Width)
      Operation.Width = G.width(T.Args[0]);
    // "add-scaled" has its addend first.
    if (T.Width && Operation.Code == Opcode::Mad)
      In = {In[1], In[2], In[0]};
    std::optional<uint64_t> Bits = Operation.compute(In);
    if (!Bits)
      return NotKnown;
    Made.Bits = *Bits;
  }
  if (T.Width)
    Made.Bits &= maskTrailingOnes<uint64_t>(T.Width);
  return Made;
}

Valuation::Meaning Valuation::meaningOfInstruction(StringRef Mnemonic) {
  SmallVector<StringRef> Words(split(Mnemonic, '.'));
  ptx::Instruction I{
      Mnemonic, opcodeNamed(Words[0]), {Words.begin() + 1, Words.end()}};
  Meaning Is{.Code = I.Code};
  if (auto Known = IntegerOperation::decode(I.Code, I.Modifiers))
    return {.Kind = Meaning::Integer, .Operation = *Known};
  SmallVector<StringRef, 2> Types = typesOf(I);
  std::optional<FloatType> Last =
      Types.empty() ? std::nullopt : floatTypeOf(I, Types.back());
  if (!Last || Last->Lanes != 1)
    return Is;
  Is.Mode = Last->Mode;
  if (I.has("approx") && Types[0] == "f32")
    Is.Kind = Meaning::Approximation;
  if (I.is(Opcode::Copysign))
    Is.Kind = Meaning::Floating;
  if (!I.is(Opcode::Cvt) || Types.size() != 2 ||
      I.Modifiers.size() != 3U + I.has("ftz"))
    return Is;
  Is.From = Last->Mode;
  if (I.has("rna") && Types[0] == "tf32")
    return {.Kind = Meaning::Floating, .Code = Opcode::Cvt};
  for (auto [Word, Rounding] :
       {std::pair{"rni", RoundingMode::NearestTiesToEven},
        {"rzi", RoundingMode::TowardZero},
        {"rmi", RoundingMode::TowardNegative},
        {"rpi", RoundingMode::TowardPositive}})
    if (I.has(Word)) {
      Is.Kind = Meaning::Conversion;
      Is.RoundsToInteger = true;
      Is.Mode.Rounding = Rounding;
    }
  if (std::optional<FloatType> To = floatTypeOf(I, Types[0]))
    Is.To = To->Mode;
  Is.Operation.Width = ptx::widthOfType(Types[0]);
  Is.Operation.Signed = Types[0][0] == 's';
  return Is;
}

Valuation::Meaning Valuation::meaningOf(const Term &T) {
  auto [Word, Rest] = T.Name.split('.');
  auto Integer = [Rest = Rest](Opcode Code,
                               IntegerOperation::ModeType Mode = {}) {
    return Meaning{
        .Kind = Meaning::Integer,
        .Operation = {.Code = Code, .Mode = Mode, .Signed = Rest == "s"}};
  };
  if (Inputs::isUndefined(T))
    return {Meaning::Undefined};
  if (T.Name == LinkTerm || T.Name == NoAccumulator)
    return {Meaning::Link};
  if (T.Args.empty())
    return {Meaning::Input};
  // Where a NaN's sign counts, its bits have been read, and are unknown anyway.
  if (T.Name == "result" || T.Name.starts_with("nan-sign{"))
    return {Meaning::Same};
  if (isPlainAddend(T))
    return {Meaning::Same};
  if (T.Name.contains('{'))
    return {};
  if (T.Name.starts_with(MatrixTerm))
    return {.Kind = Meaning::Matrix, .Word = Rest.split('.').second};
  if (std::optional<FloatFormat> Format = formatOfAtomicSum(T))
    return {.Kind = Meaning::AtomicSum, .Mode = {*Format}};
  if (!T.Width)
    return meaningOfInstruction(T.Name);
  if (T.Name == "rcp.approx")
    return meaningOfInstruction("rcp.approx.ftz.f32");
  if (std::optional<FloatMode> Mode = floatModeOf(T)) {
    Meaning Is{T.Width == 1 ? Meaning::Comparison : Meaning::Floating,
               opcodeNamed(Word), Word, *Mode};
    if (Word != "cvt")
      return Is;
    Is.Kind = Meaning::Conversion;
    Is.To = Mode;
    if (uint64_t Bits = 0; !Rest.split('.').first.getAsInteger(10, Bits))
      Is.From = FloatMode::decode(Bits);
    Is.Operation.Signed = Rest.starts_with("s");
    return Is;
  }
  if (Word == "lt" || T.Name == "eq")
    return Integer(Opcode::Setp, Word == "lt" ? IntegerOperation::Less
                                              : IntegerOperation::Equal);
  if (Rest == "s" || Rest == "u" || T.Name == "mul")
    return Integer(opcodeNamed(Word));
  if (T.Name == "add-scaled")
    return Integer(Opcode::Mad);
  return {T.Name == "sext" ? Meaning::Extension : Meaning::Opaque};
}

Number Valuation::apply(const Term &T) {
  auto [It, IsNew] = Meanings.try_emplace(T.Name.data());
  if (IsNew)
    It->second = meaningOf(T);
  const Meaning &Is = It->second;
  switch (Is.Kind) {
  case Meaning::Opaque:
    return NotKnown;
  case Meaning::Input: {
    const Inputs::Element *Own = Data.elementOf(T);
    std::optional<uint64_t> Bits = Own ? Choose(*Own) : std::nullopt;
    return {.Bits = Bits.value_or(0),
            .State = Bits ? Number::Known : Number::Unknown,
            .RestsOnInput = true};
  }
  case Meaning::Undefined:
    return {.Bits = Set.Garbage &
                    maskTrailingOnes<uint64_t>(std::min(T.Width, 64U)),
            .State = Number::Known,
            .RestsOnInput = true,
            .RestsOnUndefined = true};
  case Meaning::Same: {
    if (T.Name == "result" && G.asConstant(T.Args[1]) != 0)
      return NotKnown;
    Number Own = Numbers[T.Args[0]];
    Own.Bits &= maskTrailingOnes<uint64_t>(std::min(T.Width, 64U));
    return Own;
  }
  case Meaning::Link:
    return {.State = Number::Known};
  case Meaning::Integer:
  case Meaning::Extension:
    return computeBits(T, Is);
  case Meaning::Floating:
    return Is.Code == Opcode::Div || Is.Code == Opcode::Sqrt
               ? arithmetic(T, Is.Code, Is.Mode)
               : onSigns(T, Is);
  case Meaning::Comparison:
    return compare(T, Is);
  case Meaning::Conversion:
    return convert(T, Is);
  case Meaning::Approximation:
    return approximate(T, Is);
  case Meaning::Matrix:
    return multiplyMatrices(T, Is);
  case Meaning::AtomicSum:
    return sumInAnyOrder(T, Is.Mode);
  }
  llvm_unreachable("not a meaning");
}

} // namespace fpin
