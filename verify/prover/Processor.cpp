// The processor's operands and results.
#include "verify/prover/Processor.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace fpin {

using ptx::Operand;

void Processor::refuse(Cause Kind, const Twine &Why) {
  if (!Problem)
    Problem = {Kind, Why.str()};
}

bool Processor::usesOnly(ArrayRef<StringRef> Allowed) const {
  return all_of(I->Modifiers, [&](StringRef Modifier) {
    return ptx::widthOfType(Modifier) || is_contained(Allowed, Modifier);
  });
}

static bool readsRegister(const ptx::Instruction &I) {
  return I.Guard || any_of(I.Operands, [](const Operand &Op) {
           return Op.Kind == Operand::Register ||
                  any_of(Op.Items, [](const Operand &Item) {
                    return Item.Kind == Operand::Register;
                  });
         });
}

TermId Processor::departed(TermId Value) {
  if (!Departure)
    return Value;
  if (std::optional<uint64_t> Bits = Departure->Constant) {
    if (Departure->Leftover.empty())
      return G.constant(G.width(Value), *Bits);
    if (std::optional<uint64_t> Exact = G.asConstant(Value);
        Exact &&
        (*Exact & maskTrailingOnes<uint64_t>(G.width(Value) - 1)) == *Bits)
      return Value;
  }
  if (!Departure->Leftover.empty())
    Value =
        G.apply("ptxas{" + Departure->Leftover + "}", G.width(Value), Value);
  if (Departure->NanSign.empty())
    return Value;
  SmallVector<TermId> Sources{Value};
  for (unsigned Load : Departure->NanSources)
    if (TermId Loaded = resultOf(Load))
      Sources.push_back(Loaded);
  TermId OfNan =
      G.apply("nan-sign{" + Departure->NanSign + "}", G.width(Value), Sources);
  // `pow` and its kin test the high word of a double, and go another way for a
  // NaN. Any other number has the sign that its term says.
  ArrayRef<Operand> In = ArrayRef(I->Operands).drop_front();
  if (!I->is(Opcode::Setp, Opcode::And, Opcode::Shr) || In.size() != 2 ||
      In[0].Kind != Operand::Register || In[1].Kind != Operand::Integer ||
      F.Registers[In[0].Value].Width != 32)
    return OfNan;
  std::optional<TermId> Double = doubleWithHighWord(G, read(In[0], 32));
  return Double ? G.select(FloatTerms(G, {FloatFormat::Double}).isNan(*Double),
                           OfNan, Value)
                : OfNan;
}

void Processor::turnTo(unsigned At) {
  Index = At;
  I = &F.Instructions[Index];
  const Contraction *Made = Options.Listener ? nullptr : contraction();
  Departure = Made && Made->departs() ? Made : nullptr;
  if (Departure && !writesFirstOperand(*I) && !readsRegister(*I))
    refuse(Cause::CodeUnexplained, "its machine code has " +
                                       Departure->Leftover +
                                       ", which stands for nothing in its PTX");
}

const Contraction *Processor::contraction() const {
  if (!Options.Ptxas)
    return nullptr;
  auto It = Options.Ptxas->find(Index);
  return It == Options.Ptxas->end() ? nullptr : &It->second;
}

TermId Processor::read(const Operand &From, unsigned Width) {
  TermId Value = NoTerm;
  switch (From.Kind) {
  case Operand::Register: {
    Value = readRegister(From.Value);
    // Loads, stores and conversions may use a register that is too wide.
    if (Value && Width > 1 && G.width(Value) > Width)
      Value = Integers.resize(Value, Width, /*Signed=*/false);
    if (Value && Departure &&
        (!writesFirstOperand(*I) || I->is(OpcodeFacts::Atomic)))
      Value = departed(Value);
    break;
  }
  case Operand::Integer:
    Value = G.constant(Width, From.Value);
    break;
  case Operand::Float32:
    Value = G.constant(32, From.Value);
    break;
  case Operand::Float64:
    Value = G.constant(64, From.Value);
    break;
  case Operand::Symbol:
    Value = readSymbol(From, Width);
    break;
  case Operand::List:
    if (size_t Count = From.Items.size(); Count && Width % (8 * Count) == 0)
      Value = G.concat(map_to_vector(From.Items, [&](const Operand &Item) {
        return read(Item, Width / Count);
      }));
    break;
  default:
    break;
  }
  if (!Value || G.width(Value) != Width || (From.Negated && Width != 1)) {
    refuse(Cause::UnknownOperand,
           "the prover does not understand an operand of " + I->Mnemonic);
    return G.unknown(Width);
  }
  return From.Negated ? G.predicate(G.Conditions.negate(G.condition(Value)))
                      : Value;
}

SmallVector<TermId> Processor::allSources() {
  std::function<TermId(const Operand &)> Read = [&](const Operand &From) {
    switch (From.Kind) {
    case Operand::Register:
      return read(From, F.Registers[From.Value].Width);
    case Operand::Float32:
      return read(From, 32);
    case Operand::Sink:
      return G.apply("_", 0);
    case Operand::Address:
    case Operand::List: {
      SmallVector<TermId> Items = map_to_vector(From.Items, Read);
      if (From.Kind == Operand::Address && Items.size() == 1 &&
          G.width(Items[0]) >= 32 && G.width(Items[0]) <= 64)
        return Integers.offset(Items[0], From.Value);
      Items.push_back(G.constant(64, From.Value));
      return G.apply("list", 0, Items);
    }
    default:
      return read(From, 64);
    }
  };
  SmallVector<TermId> Sources;
  for (const Operand &From : drop_begin(I->Operands, !readsFirstOperand(*I))) {
    // A constant means the same in a register and as an immediate.
    TermId Value = Read(From);
    std::optional<uint64_t> Bits = G.asConstant(Value);
    bool IsNarrow = From.Kind == Operand::Integer && isInt<32>(From.Value) &&
                    none_of(typesOf(*I), [](StringRef Type) {
                      return ptx::widthOfType(Type) > 32;
                    });
    Sources.push_back(Bits && IsNarrow ? G.constant(32, *Bits) : Value);
  }
  return Sources;
}

void Processor::write(const Operand &To, TermId Value, bool Signed) {
  if (To.Kind == Operand::Sink)
    return;
  unsigned Have = G.width(Value);
  if (size_t Count = To.Items.size();
      To.Kind == Operand::List && Count && Have % (8 * Count) == 0) {
    for (auto [Part, Item] : enumerate(To.Items))
      write(Item, G.extract(Value, Part * Have / Count, Have / Count));
    return;
  }
  if (To.Kind != Operand::Register)
    return refuse(Cause::UnknownOperand,
                  "the prover does not understand the result of " +
                      I->Mnemonic);
  unsigned Width = F.Registers[To.Value].Width;
  if (Have > Width || (Have == 1) != (Width == 1)) {
    refuse(Cause::UnknownOperand,
           "the prover does not understand the result of " + I->Mnemonic);
    Value = G.unknown(Width);
  }
  writeRegister(To.Value, departed(Integers.resize(Value, Width, Signed)));
}

void Processor::writeOpaqueResults(TermId Source) {
  unsigned Count = 0;
  std::function<void(const Operand &)> Write = [&](const Operand &To) {
    for (const Operand &Item : To.Items)
      Write(Item);
    if (To.Kind == Operand::Register)
      write(To, G.apply("result", F.Registers[To.Value].Width,
                        {Source, G.constant(32, Count)}));
    else if (To.Kind != Operand::List && To.Kind != Operand::Sink)
      refuse(Cause::UnknownOperand,
             "the prover does not understand the result of " + I->Mnemonic);
    Count += To.Kind != Operand::List;
  };
  if (writesFirstOperand(*I))
    Write(I->Operands[0]);
}

} // namespace fpin
