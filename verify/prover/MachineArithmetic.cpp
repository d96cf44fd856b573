// The machine's pure instructions. One with no exact rule here is an
// uninterpreted function of its operands, which is sound if it is a function at
// all.
#include "verify/prover/Machine.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

using ptx::Operand;

static bool isIntegerType(StringRef Type) {
  return StringRef("bus").contains(Type[0]) && isDigit(Type[1]) &&
         !Type.ends_with("x2") && ptx::widthOfType(Type) <= 64;
}

void Machine::compute() {
  SmallVector<StringRef, 2> Types = typesOf(*I);
  if (probeTagOf(*I) && I->Operands[0].Kind == Operand::Register)
    return result(source(1, F.Registers[I->Operands[0].Value].Width));
  if (I->Operands.size() < 2)
    return refuse("the prover does not understand " + I->Mnemonic);
  if (approximateConstant())
    return;
  if (I->Opcode == "cvt" && Types.size() == 2 && convert(Types[0], Types[1]))
    return;
  std::optional<FloatType> Float = floatTypeOf(*I);
  if (Types.size() == 1 &&
      (move(Types[0]) || compareOperands(Types[0]) ||
       (Types[0] == "pred" && computePredicate()) ||
       (isIntegerType(Types[0]) && computeInteger(Types[0])) ||
       (Float && computeFloat(*Float))))
    return;

  bool TouchesFloats = any_of(
      Types, [&](StringRef Type) { return floatTypeOf(*I, Type).has_value(); });
  // ptxas has a say in how these round, and nothing here reads its choice.
  if (TouchesFloats && is_contained({"add", "sub", "mul", "mad"}, I->Opcode))
    refuse("the prover does not know how " + I->Mnemonic + " rounds");
  SmallVector<TermId> Sources = allSources();
  // Two to the power of either zero is one.
  if (I->Opcode == "ex2" && I->has("f32") && G.width(Sources[0]) == 32)
    Sources[0] = FloatTerms(G, {}).withAnyZero(Sources[0]);
  if (is_contained({"addc", "subc", "madc"}, I->Opcode))
    Sources.push_back((*Now)[CarryFlag]);
  TermId Failure = G.apply(I->Mnemonic, 0, Sources);
  writeOpaqueResults(Failure);
  if (I->has("cc"))
    assign(CarryFlag, G.apply("carry", 1, {Failure}));
}

/// ptxas folds an approximation of a constant that it can see, and its result
/// need not be the hardware's. So the same operand can give two values.
bool Machine::approximateConstant() {
  if ((!I->has("approx") && !I->has("full")) || Options.SplitFma)
    return false;
  const Operand *From = &I->Operands.back();
  if (From->Kind == Operand::Register &&
      !G.asConstant(read(*From, F.Registers[From->Value].Width)))
    return false;
  for (std::optional<unsigned> At = Flow.writerOf(*From, Index);
       At && F.Instructions[*At].Opcode == "mov";
       At = Flow.writerOf(*From, *At))
    From = &F.Instructions[*At].Operands.back();
  bool IsLiteral =
      From->Kind == Operand::Float32 || From->Kind == Operand::Float64;
  // What a reciprocal folds to is known.
  if (IsLiteral && (I->Opcode == "div" || I->Opcode == "rcp") && I->has("f32"))
    return false;
  writeOpaqueResults(
      IsLiteral ? G.apply((I->Mnemonic + ".folded").str(), 0, allSources())
                : G.unknown(0));
  return true;
}

bool Machine::move(StringRef Type) {
  unsigned Width = ptx::widthOfType(Type);
  // An integer literal under a floating type would need converting.
  if (floatTypeOf(*I) && any_of(I->Operands, [](const Operand &Op) {
        return Op.Kind == Operand::Integer && Op.Value != 0;
      }))
    return false;
  if (I->Opcode == "mov" && hasOperands(2) && usesOnly({})) {
    result(source(1, Width));
  } else if (I->Opcode == "selp" && hasOperands(4) && usesOnly({})) {
    TermId Then = source(1, Width), Else = source(2, Width);
    result(G.select(G.condition(source(3, 1)), Then, Else));
  } else if (I->Opcode == "cvta" && hasOperands(2) && Width == 64 &&
             I->Modifiers.size() == 2U + I->has("to")) {
    // Each state space is a window of the generic one; the global one is at 0.
    StringRef Space = I->Modifiers[I->has("to")];
    TermId Window = Space == "global"
                        ? G.constant(Width, 0)
                        : G.apply(("window." + Space).str(), Width);
    result(I->has("to") ? Integers.subtract(source(1, Width), Window)
                        : Integers.add(source(1, Width), Window));
  } else {
    return false;
  }
  return true;
}

static std::optional<Condition> combine(Bdd &Conditions, StringRef Operation,
                                        Condition A, Condition B) {
  if (Operation == "and")
    return Conditions.both(A, B);
  if (Operation == "or")
    return Conditions.either(A, B);
  if (Operation == "xor")
    return Conditions.differ(A, B);
  return std::nullopt;
}

bool Machine::computePredicate() {
  std::optional<Condition> Value;
  if (I->Opcode == "not" && hasOperands(2))
    Value = G.Conditions.negate(G.condition(source(1, 1)));
  else if (hasOperands(3))
    Value = combine(G.Conditions, I->Opcode, G.condition(source(1, 1)),
                    G.condition(source(2, 1)));
  if (Value)
    result(G.predicate(*Value));
  return Value.has_value();
}

bool Machine::compareOperands(StringRef Type) {
  if (I->Opcode != "setp" || !hasOperands(3) ||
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
    bool Signed = Type[0] == 's';
    if (Relation == "eq" || Relation == "ne")
      Value = Integers.equal(A, B);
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

bool Machine::convert(StringRef To, StringRef From) {
  std::optional<FloatType> Target = floatTypeOf(*I, To);
  std::optional<FloatType> Source = floatTypeOf(*I, From);
  unsigned Width = ptx::widthOfType(From);
  if (isIntegerType(To) && isIntegerType(From) && hasOperands(2) &&
      usesOnly({})) {
    result(
        Integers.resize(source(1, Width), ptx::widthOfType(To), From[0] == 's'),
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

bool Machine::computeInteger(StringRef Type) {
  StringRef Opcode = I->Opcode;
  unsigned Width = ptx::widthOfType(Type);
  bool Signed = Type[0] == 's';
  if ((Opcode == "mul" && hasOperands(3)) ||
      (Opcode == "mad" && hasOperands(4))) {
    bool Widens = I->has("wide") || I->has("hi");
    if (!usesOnly({"lo", "hi", "wide"}) || (Widens && Width > 32))
      return false;
    unsigned Full = Widens ? 2 * Width : Width;
    TermId Value =
        Integers.multiply(Integers.resize(source(1, Width), Full, Signed),
                          Integers.resize(source(2, Width), Full, Signed));
    if (I->has("hi"))
      Value = G.extract(Value, Width, Width);
    result(Opcode == "mul" ? Value
                           : Integers.add(Value, source(3, G.width(Value))));
    return true;
  }
  if (!usesOnly({}))
    return false;
  if (hasOperands(4))
    return selectBits(Width, Signed);
  bool IsUnary = Opcode == "neg" || Opcode == "not";
  if (!hasOperands(IsUnary ? 2 : 3))
    return false;
  if (IsUnary)
    result(Integers.subtract(G.constant(Width, Opcode == "neg" ? 0 : -1ULL),
                             source(1, Width)));
  else if (Opcode == "xor" && flipSigns(Width))
    return true;
  else if (Opcode == "add")
    result(Integers.add(source(1, Width), source(2, Width)));
  else if (Opcode == "sub")
    result(Integers.subtract(source(1, Width), source(2, Width)));
  else if (Opcode == "shl" || Opcode == "shr")
    result(Integers.binary(Opcode, Signed, source(1, Width), source(2, 32)));
  else if (is_contained({"and", "or", "xor", "min", "max", "div", "rem"},
                        Opcode))
    result(Integers.binary(Opcode, Signed, source(1, Width), source(2, Width)));
  else
    return false;
  return true;
}

/// LLVM negates a floating value with an integer instruction.
bool Machine::flipSigns(unsigned Width) {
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
    return Integers.binary("xor", false, G.extract(Value, Low, 16),
                           G.constant(16, 0x8000));
  };
  result(G.concat({Half(0), Half(16)}));
  return true;
}

/// `bfe` and `prmt`, where constants say which bits they take.
bool Machine::selectBits(unsigned Width, bool Signed) {
  if (I->Opcode != "bfe" && I->Opcode != "prmt")
    return false;
  std::optional<uint64_t> Last = G.asConstant(source(3, 32));
  if (I->Opcode == "prmt") {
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
  auto Shift = [&](StringRef Way, TermId Value, uint64_t By) {
    return By ? Integers.binary(Way, Signed, Value, G.constant(32, By)) : Value;
  };
  TermId Value = source(1, Width);
  result(Signed ? Shift("shr", Shift("shl", Value, Width - *First - *Last),
                        Width - *Last)
                : Integers.binary(
                      "and", false, Shift("shr", Value, *First),
                      G.constant(Width, maskTrailingOnes<uint64_t>(*Last))));
  return true;
}

bool Machine::computeFloat(const FloatType &Type) {
  StringRef Opcode = I->Opcode;
  size_t Sources = 0;
  if (is_contained({"neg", "abs", "rcp", "sqrt"}, Opcode))
    Sources = 1;
  else if (is_contained({"add", "sub", "mul", "div", "min", "max"}, Opcode))
    Sources = 2;
  else if (Opcode == "fma")
    Sources = 3;
  bool Expands = Opcode == "div" || (Opcode == "rcp" && I->has("ftz") &&
                                     Type.Mode.Format == FloatFormat::Single);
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

TermId Machine::computeLane(const FloatType &Type, unsigned Lane,
                            ArrayRef<TermId> In) {
  FloatTerms Floats(G, Type.Mode);
  StringRef Opcode = I->Opcode;
  if (Opcode == "add" || Opcode == "sub")
    return sum(Type, Lane, In[0],
               Opcode == "add" ? In[1] : Floats.negate(In[1]));
  if (Opcode == "mul")
    return product(Type, Lane, {In[0], In[1]});
  if (Opcode == "fma")
    return fused(Type, {In[0], In[1]}, In[2], 0);
  if (Opcode == "div")
    return Type.HasRounding
               ? Floats.divide(In[0], In[1])
               : product(Type, Lane, factorsOfQuotient(Type, In[0], In[1]));
  if (Opcode == "rcp")
    return Type.HasRounding ? Floats.divide(Floats.literal(1), In[0])
                            : Floats.approximateReciprocal(In[0]);
  if (Opcode == "sqrt")
    return Floats.squareRoot(In[0]);
  if (Opcode == "neg")
    return Floats.negate(Floats.flush(In[0]));
  if (Opcode == "abs")
    return Floats.absolute(In[0]);
  return Floats.extremum(Opcode == "max", In[0], In[1]);
}

/// ptxas expands an approximate division to a * rcp(b). Where it must, it first
/// scales both operands so that b and its reciprocal are normal.
Machine::Factors Machine::factorsOfQuotient(const FloatType &Type, TermId A,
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
  FloatMode Flushing = Type.Mode;
  Flushing.FlushToZero = true;
  return {A, FloatTerms(G, Flushing).approximateReciprocal(B)};
}

const Contraction *Machine::contraction() const {
  if (!Options.Ptxas)
    return nullptr;
  auto It = Options.Ptxas->find(Index);
  return It == Options.Ptxas->end() ? nullptr : &It->second;
}

TermId Machine::product(const FloatType &Type, unsigned Lane, Factors Of) {
  TermId Value = FloatTerms(G, Type.Mode).multiply(Of[0], Of[1]);
  if (const Contraction *Made = contraction(); Made && !Options.SplitFma) {
    if (Made->Kind == Contraction::Unclear)
      return G.unknown(G.width(Value), {Value});
    return G.apply(
        ("mul." + Made->Scale + "." + Twine(Type.Mode.encode())).str(),
        G.width(Value), Of);
  }
  LatestFactors[{Index, Lane}] = Of;
  TermId Size = G[Value].Kind == Op::Negate ? G[Value].Args[0] : Value;
  if (isLooseProduct(*I) && G[Size].Kind == Op::Multiply)
    Out.LooseProducts.try_emplace(Size, Index);
  return Value;
}

TermId Machine::fused(const FloatType &Type, Factors Of, TermId Addend,
                      unsigned ProductOperand) {
  FloatTerms Floats(G, Type.Mode);
  bool IsSplit = contraction() && contraction()->Kind == Contraction::Split;
  if (!Options.SplitFma && !IsSplit)
    return Floats.fma(Of[0], Of[1], Addend);
  std::array Operands{Addend, Addend};
  Operands[ProductOperand] = Floats.multiply(Of[0], Of[1]);
  TermId Value = Floats.add(Operands[0], Operands[1]);
  // Before sm_90, a plain bf16 sum is spelled as an fma with a factor of one.
  bool HasUnitFactor = any_of(Of, [&](TermId Factor) {
    return Factor == Floats.literal(1) || Factor == Floats.literal(-1);
  });
  Out.Sums.push_back(
      {Index, Type.Mode.Format, Operands,
       HasUnitFactor || IsSplit ? std::nullopt : std::optional(ProductOperand),
       !HasUnitFactor && Floats.fma(Of[0], Of[1], Addend) == Value});
  return Value;
}

TermId Machine::sum(const FloatType &Type, unsigned Lane, TermId A, TermId B) {
  FloatTerms Floats(G, Type.Mode);
  const Contraction *Made = contraction();
  if (Made && Made->Kind != Contraction::Unclear) {
    auto It = LatestFactors.find({Made->Product, Lane});
    if (It != LatestFactors.end()) {
      Factors Of = It->second;
      if (Made->Negated != (I->Opcode == "sub" && Made->Operand == 1))
        Of[0] = Floats.negate(Of[0]);
      TermId Addend = Made->Operand ? A : B;
      // A doubt is of no account where both roundings give the same bits.
      if (Made->Kind == Contraction::Fused || Options.SplitFma ||
          (G.asConstant(Addend) &&
           Floats.fma(Of[0], Of[1], Addend) == Floats.add(A, B)))
        return fused(Type, Of, Addend, Made->Operand);
    }
  }
  TermId Value = Floats.add(A, B);
  if (Options.SplitFma)
    Out.Sums.push_back({Index, Type.Mode.Format, {A, B}, std::nullopt, false});
  else if (Made)
    return G.unknown(G.width(Value), {Value});
  return Value;
}

} // namespace fpin
