// The processor's pure instructions. One with no exact rule here is an
// uninterpreted function of its operands, which is sound if it is a function at
// all.
#include "verify/prover/Processor.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

using ptx::Operand;

static bool isIntegerType(StringRef Type) {
  return StringRef("bus").contains(Type[0]) && isDigit(Type[1]) &&
         !Type.ends_with("x2") && ptx::widthOfType(Type) <= 64;
}

void Processor::compute() {
  SmallVector<StringRef, 2> Types = typesOf(*I);
  if (probeTagOf(*I) && I->Operands[0].Kind == Operand::Register)
    return result(source(1, F.Registers[I->Operands[0].Value].Width));
  if (I->Operands.size() < 2)
    return refuse(Cause::UnknownOperand,
                  "the prover does not understand " + I->Mnemonic);
  if (dividesByHiddenConstant())
    return writeOpaqueResults(G.unknown(0));
  if (I->is(Opcode::Cvt) && Types.size() == 2 && convert(Types[0], Types[1]))
    return;
  std::optional<FloatType> Float = floatTypeOf(*I);
  if (Types.size() == 1 &&
      (move(Types[0]) || compareOperands(Types[0]) ||
       (Types[0] == "pred" && computePredicate()) ||
       (isIntegerType(Types[0]) && computeInteger(Types[0])) ||
       (Float && computeFloat(*Float))))
    return;

  // ptxas has a say in how these round, and nothing here reads its choice.
  if (touchesFloats(*I) &&
      I->is(Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Mad))
    refuse(Cause::UnknownRounding,
           "the prover does not know how " + I->Mnemonic + " rounds");
  SmallVector<TermId> Sources = allSources();
  // Two to the power of either zero is one.
  if (I->is(Opcode::Ex2) && I->has("f32") && G.width(Sources[0]) == 32)
    Sources[0] = FloatTerms(G, {}).withAnyZero(Sources[0]);
  if (I->is(OpcodeFacts::ReadsCarry))
    Sources.push_back(carry());
  TermId Outcome = G.apply(I->Mnemonic, 0, Sources);
  writeOpaqueResults(Outcome);
  if (I->has("cc"))
    setCarry(G.apply("carry", 1, {Outcome}));
}

/// The compilers fold the approximate reciprocal of a literal to the nearest
/// value, and so does the prover. The hardware has its own for any other.
bool Processor::dividesByHiddenConstant() {
  if (!I->is(Opcode::Div, Opcode::Rcp) ||
      (!I->has("approx") && !I->has("full")) || Options.Listener)
    return false;
  const Operand *From = &I->Operands.back();
  if (From->Kind != Operand::Register ||
      !G.asConstant(read(*From, F.Registers[From->Value].Width)) ||
      learnsDivisorAtRunTime())
    return false;
  for (std::optional<unsigned> At = Flow.writerOf(*From, Index);
       At && F.Instructions[*At].is(Opcode::Mov);
       At = Flow.writerOf(*From, *At))
    From = &F.Instructions[*At].Operands.back();
  return From->Kind != Operand::Float32;
}

bool Processor::move(StringRef Type) {
  unsigned Width = ptx::widthOfType(Type);
  // An integer literal under a floating type would need converting.
  if (floatTypeOf(*I) && any_of(I->Operands, [](const Operand &Op) {
        return Op.Kind == Operand::Integer && Op.Value != 0;
      }))
    return false;
  if (I->is(Opcode::Mov) && hasOperands(2) && usesOnly({})) {
    result(source(1, Width));
  } else if (I->is(Opcode::Selp) && hasOperands(4) && usesOnly({})) {
    TermId Then = source(1, Width), Else = source(2, Width);
    result(G.select(G.condition(source(3, 1)), Then, Else));
  } else if (I->is(Opcode::Cvta) && hasOperands(2) && Width == 64 &&
             I->Modifiers.size() == 2U + I->has("to")) {
    // Each state space is a window of the generic one; the global one is at 0.
    StringRef Space = I->Modifiers[I->has("to")];
    TermId Window = stateSpaceNamed(Space) == StateSpace::Global
                        ? G.constant(Width, 0)
                        : G.apply(("window." + Space).str(), Width);
    result(I->has("to") ? Integers.subtract(source(1, Width), Window)
                        : Integers.add(source(1, Width), Window));
  } else {
    return false;
  }
  return true;
}

static std::optional<Condition> combine(Bdd &Conditions, Opcode Code,
                                        Condition A, Condition B) {
  if (Code == Opcode::And)
    return Conditions.both(A, B);
  if (Code == Opcode::Or)
    return Conditions.either(A, B);
  if (Code == Opcode::Xor)
    return Conditions.differ(A, B);
  return std::nullopt;
}

bool Processor::computePredicate() {
  std::optional<Condition> Value;
  if (I->is(Opcode::Not) && hasOperands(2))
    Value = G.Conditions.negate(G.condition(source(1, 1)));
  else if (hasOperands(3))
    Value = combine(G.Conditions, I->Code, G.condition(source(1, 1)),
                    G.condition(source(2, 1)));
  if (Value)
    result(G.predicate(*Value));
  return Value.has_value();
}

/// If the two are a double's exponent and that of all ones: a part of the cases
/// in which they are equal, said in terms of the double's summands.
static Condition isNanByExponent(TermGraph &G, TermId Masked, TermId Ones) {
  constexpr uint64_t Exponent = 0x7ff00000;
  const Term &T = G[Masked];
  if (G.asConstant(Ones) != Exponent || T.Name != "and.u" ||
      !is_contained(T.Args, Ones))
    return Never;
  std::optional<TermId> Double =
      doubleWithHighWord(G, T.Args[T.Args[0] == Ones]);
  return Double ? FloatTerms(G, {FloatFormat::Double}).hasNanSummand(*Double)
                : Never;
}

bool Processor::compareOperands(StringRef Type) {
  if (!I->is(Opcode::Setp) || !hasOperands(3) ||
      I->Operands[0].Kind != Operand::Register ||
      !usesOnly({I->Modifiers[0], "ftz"}))
    return false;
  StringRef Relation = I->Modifiers[0];
  unsigned Width = ptx::widthOfType(Type);
  TermId A = source(1, Width), B = source(2, Width);
  std::optional<Condition> Value;
  if (std::optional<FloatType> Float = floatTypeOf(*I)) {
    if (Float->Lanes == 1 && none_of(I->Operands, [](const Operand &Op) {
          return Op.Kind == Operand::Integer;
        }))
      Value = FloatTerms(G, Float->Mode).compare(Relation, A, B);
  } else if (isIntegerType(Type)) {
    bool Signed = Type[0] == 's' || (takesSign(A) && takesSign(B));
    if (Relation == "eq" || Relation == "ne")
      Value =
          G.Conditions.either(Integers.equal(A, B), isNanByExponent(G, A, B));
    else if (Relation == "lt" || Relation == "ge")
      Value = Integers.less(A, B, Signed);
    else if (Relation == "gt" || Relation == "le")
      Value = Integers.less(B, A, Signed);
    if (Value && is_contained({"ne", "ge", "le"}, Relation))
      Value = G.Conditions.negate(*Value);
  }
  if (Value)
    result(G.predicate(*Value));
  return Value.has_value();
}

bool Processor::convert(StringRef To, StringRef From) {
  std::optional<FloatType> Target = floatTypeOf(*I, To);
  std::optional<FloatType> Source = floatTypeOf(*I, From);
  unsigned Width = ptx::widthOfType(From);
  if (isIntegerType(To) && isIntegerType(From) && hasOperands(2) &&
      usesOnly({})) {
    TermId Value = source(1, Width);
    result(Integers.resize(Value, ptx::widthOfType(To),
                           From[0] == 's' || takesSign(Value)),
           To[0] == 's');
    return true;
  }
  if (!Target || !hasOperands(1 + Target->Lanes) ||
      !usesOnly({"rn", "rz", "rm", "rp", "ftz", "sat"}) ||
      (Source ? Source->Lanes != 1 : !isIntegerType(From)) ||
      (Source && any_of(I->Operands, [](const Operand &Op) {
         return Op.Kind == Operand::Integer;
       })))
    return false;
  if (From == To && To != "f32")
    return false;
  FloatTerms Floats(G, Target->Mode);
  SmallVector<TermId, 2> Lanes;
  // A packed result takes its high half from the first source.
  for (unsigned At = Target->Lanes; At > 0; --At) {
    TermId Value = source(At, Width);
    if (!Source)
      Value = Floats.convertInteger(Value, From[0] == 's');
    else if (From == To)
      Value = Floats.flush(Value);
    else
      Value = Floats.convert(Value, Source->Mode.Format);
    Lanes.push_back(I->has("sat") ? Floats.saturate(Value) : Value);
  }
  result(G.concat(Lanes));
  return true;
}

bool Processor::computeInteger(StringRef Type) {
  Opcode Code = I->Code;
  unsigned Width = ptx::widthOfType(Type);
  bool Signed = Type[0] == 's';
  if ((Code == Opcode::Mul && hasOperands(3)) ||
      (Code == Opcode::Mad && hasOperands(4))) {
    bool Widens = I->has("wide") || I->has("hi");
    if (!usesOnly({"lo", "hi", "wide"}) || (Widens && Width > 32))
      return false;
    unsigned Full = Widens ? 2 * Width : Width;
    auto Factor = [&](unsigned At) {
      TermId Narrow = source(At, Width);
      return Integers.resize(Narrow, Full, Signed || takesSign(Narrow));
    };
    TermId First = Factor(1), Value = Integers.multiply(First, Factor(2));
    if (I->has("hi"))
      Value = G.extract(Value, Width, Width);
    result(Code == Opcode::Mul
               ? Value
               : Integers.add(Value, source(3, G.width(Value))));
    return true;
  }
  if (!usesOnly({}))
    return false;
  if (hasOperands(4))
    return selectBits(Width, Signed);
  bool IsUnary = Code == Opcode::Neg || Code == Opcode::Not;
  if (!hasOperands(IsUnary ? 2 : 3))
    return false;
  if (IsUnary)
    result(Integers.subtract(G.constant(Width, Code == Opcode::Neg ? 0 : -1ULL),
                             source(1, Width)));
  else if (Code == Opcode::Xor && flipSigns(Width))
    return true;
  else if (Code == Opcode::Add)
    result(Integers.add(source(1, Width), source(2, Width)));
  else if (Code == Opcode::Sub)
    result(Integers.subtract(source(1, Width), source(2, Width)));
  else if (Code == Opcode::Shl || Code == Opcode::Shr)
    result(Integers.binary(Code, Signed, source(1, Width), source(2, 32)));
  else if (I->is(Opcode::And, Opcode::Or, Opcode::Xor, Opcode::Min, Opcode::Max,
                 Opcode::Div, Opcode::Rem))
    result(Integers.binary(Code, Signed, source(1, Width), source(2, Width)));
  else
    return false;
  return true;
}

bool Processor::takesSign(TermId Value) const {
  return Options.IgnoresLayout &&
         isUIntN(G.width(Value) - 1, Integers.ceilingOf(Value));
}

/// LLVM negates a floating value with an integer instruction.
bool Processor::flipSigns(unsigned Width) {
  std::optional<uint64_t> Mask = G.asConstant(source(2, Width));
  TermId Value = source(1, Width);
  if (Width >= 32 && Mask == 1ULL << (Width - 1)) {
    result(
        FloatTerms(G, {Width == 32 ? FloatFormat::Single : FloatFormat::Double})
            .negate(Value));
    return true;
  }
  if (Width != 32 || Mask != 0x80008000)
    return false;
  auto Half = [&](unsigned Low) {
    return Integers.binary(Opcode::Xor, false, G.extract(Value, Low, 16),
                           G.constant(16, 0x8000));
  };
  result(G.concat({Half(0), Half(16)}));
  return true;
}

/// `bfe` and `prmt`, where constants say which bits they take.
bool Processor::selectBits(unsigned Width, bool Signed) {
  if (!I->is(Opcode::Bfe) && !I->is(Opcode::Prmt))
    return false;
  std::optional<uint64_t> Last = G.asConstant(source(3, 32));
  if (I->is(Opcode::Prmt)) {
    // The top bit of a selector would spread a sign.
    if (!Last || *Last & 0x8888 || Width != 32)
      return false;
    SmallVector<TermId, 4> Bytes;
    for (unsigned At = 0; At < 4; ++At) {
      unsigned From = *Last >> 4 * At & 7;
      Bytes.push_back(G.extract(source(1 + From / 4, 32), 8 * (From % 4), 8));
    }
    result(G.concat(Bytes));
    return true;
  }
  std::optional<uint64_t> First = G.asConstant(source(2, 32));
  if (!First || !Last || !*Last || *First + *Last > Width)
    return false;
  auto Shift = [&](Opcode Way, TermId Value, uint64_t By) {
    return By ? Integers.binary(Way, Signed, Value, G.constant(32, By)) : Value;
  };
  TermId Value = source(1, Width);
  result(Signed ? Shift(Opcode::Shr,
                        Shift(Opcode::Shl, Value, Width - *First - *Last),
                        Width - *Last)
                : Integers.binary(
                      Opcode::And, false, Shift(Opcode::Shr, Value, *First),
                      G.constant(Width, maskTrailingOnes<uint64_t>(*Last))));
  return true;
}

bool Processor::computeFloat(const FloatType &Type) {
  Opcode Code = I->Code;
  size_t Sources = 0;
  if (I->is(Opcode::Neg, Opcode::Abs, Opcode::Rcp, Opcode::Sqrt))
    Sources = 1;
  else if (I->is(Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Div,
                 Opcode::Min, Opcode::Max))
    Sources = 2;
  else if (Code == Opcode::Fma)
    Sources = 3;
  bool Expands = I->is(Opcode::Div, Opcode::Rcp) &&
                 Type.Mode.Format == FloatFormat::Single;
  if (!Sources || !hasOperands(Sources + 1) ||
      !usesOnly({"rn", "rz", "rm", "rp", "ftz", "sat", "full",
                 Expands ? "approx" : ""}) ||
      any_of(I->Operands,
             [](const Operand &Op) { return Op.Kind == Operand::Integer; }))
    return false;
  unsigned Width = widthOf(Type.Mode.Format);
  SmallVector<TermId, 2> Lanes;
  for (unsigned Lane = 0; Lane < Type.Lanes; ++Lane) {
    SmallVector<TermId, 3> In;
    for (unsigned At = 1; At <= Sources; ++At)
      In.push_back(
          G.extract(source(At, Width * Type.Lanes), Lane * Width, Width));
    TermId Value = computeLane(Type, Lane, In);
    Lanes.push_back(I->has("sat") ? FloatTerms(G, Type.Mode).saturate(Value)
                                  : Value);
  }
  result(G.concat(Lanes));
  return true;
}

TermId Processor::computeLane(const FloatType &Type, unsigned Lane,
                              ArrayRef<TermId> In) {
  FloatTerms Floats(G, Type.Mode);
  Opcode Code = I->Code;
  if (Code == Opcode::Add || Code == Opcode::Sub)
    return sum(Type, Lane, In[0],
               Code == Opcode::Add ? In[1] : Floats.negate(In[1]));
  if (Code == Opcode::Mul)
    return product(Type, Lane, {In[0], In[1]});
  if (Code == Opcode::Fma)
    return fused(Type, {In[0], In[1]}, In[2], 0);
  if (Code == Opcode::Div)
    return Type.HasRounding
               ? Floats.divide(In[0], In[1])
               : product(Type, Lane, factorsOfQuotient(Type, In[0], In[1]));
  if (Code == Opcode::Rcp)
    return Type.HasRounding ? Floats.divide(Floats.literal(1), In[0])
                            : reciprocal(Type, Lane, In[0]);
  if (Code == Opcode::Sqrt)
    return Floats.squareRoot(In[0]);
  if (Code == Opcode::Neg)
    return Floats.negate(Floats.flush(In[0]));
  if (Code == Opcode::Abs)
    return Floats.absolute(In[0]);
  TermId Extremum = Floats.extremum(Code == Opcode::Max, In[0], In[1]);
  return Options.IgnoresLayout ? Floats.inOneOrder(Extremum) : Extremum;
}

/// ptxas expands an approximate division to a * rcp(b). Where it must, it first
/// scales both operands so that b and its reciprocal are normal.
Processor::Factors Processor::factorsOfQuotient(const FloatType &Type, TermId A,
                                                TermId B) {
  FloatTerms Floats(G, Type.Mode);
  auto ScaleIf = [&](StringRef Relation, double Bound, double Scale) {
    Condition Test =
        Floats.compare(Relation, Floats.absolute(B), Floats.literal(Bound))
            .value_or(Never);
    A = G.select(Test, Floats.multiply(A, Floats.literal(Scale)), A);
    B = G.select(Test, Floats.multiply(B, Floats.literal(Scale)), B);
  };
  if (I->has("full"))
    ScaleIf("gt", 0x1p126, 0.25);
  if (!Type.Mode.FlushToZero)
    ScaleIf("lt", 0x1p-126, 0x1p24);
  return {A, approximateReciprocal(Type.Mode, B)};
}

/// Unless it flushes, an approximate reciprocal scales its operand into range,
/// and its result back. That last product can fuse.
TermId Processor::reciprocal(const FloatType &Type, unsigned Lane, TermId Of) {
  FloatTerms Floats(G, Type.Mode);
  if (Type.Mode.FlushToZero)
    return approximateReciprocal(Type.Mode, Of);
  auto ScaleIf = [&](StringRef Relation, double Bound, double By, TermId Else) {
    return G.select(
        Floats.compare(Relation, Floats.absolute(Of), Floats.literal(Bound))
            .value_or(Never),
        Floats.literal(By), Else);
  };
  TermId Scale = ScaleIf("gt", 0x1p126, 0.25,
                         ScaleIf("lt", 0x1p-126, 0x1p24, Floats.literal(1)));
  return product(
      Type, Lane,
      {Scale, approximateReciprocal(Type.Mode, Floats.multiply(Of, Scale))});
}

TermId Processor::approximateReciprocal(FloatMode Mode, TermId Of) {
  Mode.FlushToZero = true;
  FloatTerms Floats(G, Mode);
  // That of a power of two is exact, whoever works it out.
  std::optional<APFloat> Number = Floats.asConstant(Of);
  return Number && Number->getExactLog2Abs() == INT_MIN &&
                 learnsDivisorAtRunTime()
             ? Floats.reciprocalAtRunTime(Of)
             : Floats.approximateReciprocal(Of);
}

TermId Processor::product(const FloatType &Type, unsigned Lane, Factors Of) {
  TermId Value = FloatTerms(G, Type.Mode).multiply(Of[0], Of[1]);
  keepFactors(Lane, {Of[0], Departure && Departure->Constant
                                ? G.unknown(G.width(Value))
                                : departed(Of[1])});
  if (Options.Listener)
    Options.Listener->product(Index, Value);
  return Value;
}

TermId Processor::fused(const FloatType &Type, Factors Of, TermId Addend,
                        unsigned ProductOperand) {
  if (Options.Listener)
    return Options.Listener->fma(Index, Type.Mode, Of, Addend, ProductOperand);
  FloatTerms Floats(G, Type.Mode);
  if (contraction() && contraction()->Kind == Contraction::Split)
    return Floats.add(Floats.multiply(Of[0], Of[1]), Addend);
  return Floats.fma(Of[0], Of[1], Addend);
}

TermId Processor::sum(const FloatType &Type, unsigned Lane, TermId A,
                      TermId B) {
  FloatTerms Floats(G, Type.Mode);
  const Contraction *Made = contraction();
  if (Made && Made->Product) {
    if (Factors Of = factorsOf(*Made->Product, Lane); Of[0]) {
      if (Made->Negated != (I->is(Opcode::Sub) && Made->Operand == 1))
        Of[0] = Floats.negate(Of[0]);
      TermId Addend = Made->Operand ? A : B;
      // A doubt is of no account where both roundings give the same bits.
      if (Made->Kind == Contraction::Fused ||
          (G.asConstant(Addend) &&
           Floats.fma(Of[0], Of[1], Addend) == Floats.add(A, B)))
        return fused(Type, Of, Addend, Made->Operand);
    }
  }
  TermId Value = Floats.add(A, B);
  if (Options.Listener)
    Options.Listener->sum(Index, Type.Mode, {A, B});
  else if (Made && Made->Kind != Contraction::AsWritten)
    return G.unknown(G.width(Value), {Value});
  return Value;
}

} // namespace fpin
