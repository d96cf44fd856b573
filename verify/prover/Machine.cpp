// The machine's registers and operands.
#include "verify/prover/Machine.h"
#include "verify/isa/Symbols.h"
#include "verify/prover/MemoryTerms.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace fpin {

using ptx::Operand;

unsigned lockstepThreads(const ptx::Function &F) {
  std::vector<uint64_t> Shape = F.Attributes.lookup("reqntid");
  Shape.resize(3, 1);
  bool IsRow =
      Shape[0] % 32 == 0 && Shape[0] <= 1024 && Shape[1] == 1 && Shape[2] == 1;
  // The blocks of a cluster can read each other's shared memory.
  std::vector<uint64_t> Cluster = F.Attributes.lookup("reqnctapercluster");
  return IsRow && all_of(Cluster, [](uint64_t Count) { return Count == 1; })
             ? Shape[0]
             : 0;
}

Machine::Machine(TermGraph &G, const ptx::Module &M, const ptx::Function &F,
                 const ControlFlow &Flow, const TraceOptions &Options,
                 Trace &Out)
    : G(G), Integers(G), M(M), F(F), Flow(Flow), Options(Options), Out(Out),
      WaitsForGrid(any_of(F.Instructions,
                          [](const ptx::Instruction &Each) {
                            return Each.is(Opcode::Griddepcontrol);
                          })),
      SlotOfRegister(F.Registers.size()), AssignedOnce(F.Registers.size()) {
  for (unsigned Register = 0; Register < F.Registers.size(); ++Register)
    // After a loop that is run in groups, any of its passes may be the last.
    if (!Flow.isSingleAssignment(Register) ||
        any_of(make_first_range(Options.Groupings), [&](unsigned Header) {
          return Flow.Blocks[Header].LoopWrites[Register];
        })) {
      SlotOfRegister[Register] = FirstRegisterSlot + SlotRegisters.size();
      SlotRegisters.push_back(Register);
    }
  Out.Results.resize(F.Instructions.size());
  if (Options.InLockstep && lockstepThreads(F)) {
    Block = std::make_unique<Lockstep>(G, lockstepThreads(F),
                                       Options.IgnoresLayout);
    Needed = barriersOf(F, Flow, Options.Refines);
  }
}

State Machine::initialState() {
  State S(FirstRegisterSlot, initialMemory(G));
  S[CarryFlag] = G.apply("undefined", 1);
  for (unsigned Register : SlotRegisters)
    S.push_back(G.apply("undefined", F.Registers[Register].Width));
  return S;
}

void Machine::refuse(Cause Kind, const Twine &Why) {
  if (!Problem)
    Problem = {Kind, Why.str()};
}

bool Machine::usesOnly(ArrayRef<StringRef> Allowed) const {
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

TermId Machine::departed(TermId Value) {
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
    if (Out.Results[Load])
      Sources.push_back(Out.Results[Load]);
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

void Machine::run(const ControlFlow::Block &B, State &S, Condition When) {
  assert(S.size() == FirstRegisterSlot + SlotRegisters.size() &&
         "a state has every slot");
  Now = &S;
  Reached = When;
  CallArguments.clear();
  CallResults.clear();
  // What shared memory holds is known only along one path. A loop that is run
  // in groups has many to its exit.
  const ControlFlow::Block *Before = std::exchange(LastRun, &B);
  if (Block && (B.Predecessors.size() != 1 || !Options.Groupings.empty() ||
                &Flow.Blocks[B.Predecessors[0]] != Before))
    Block->forget();
  for (Index = B.Begin; Index < B.End; ++Index) {
    I = &F.Instructions[Index];
    const Contraction *Made = Options.Listener ? nullptr : contraction();
    Departure = Made && Made->departs() ? Made : nullptr;
    if (Departure && !writesFirstOperand(*I) && !readsRegister(*I))
      refuse(Cause::CodeUnexplained,
             "its machine code has " + Departure->Leftover +
                 ", which stands for nothing in its PTX");
    Guard = guardOf(*I);
    if (Guard != Never)
      step();
  }
}

void Machine::step() {
  switch (Behaviour Kind = behaviourOf(*I)) {
  case Behaviour::Unknown:
    refuse(Cause::UnknownInstruction,
           "the prover does not know the instruction " + I->Mnemonic);
    // Its results still need terms, for what is read off the trace.
    return writeOpaqueResults(G.unknown(0));
  case Behaviour::Pure:
    return compute();
  case Behaviour::Load:
  case Behaviour::Store:
    return access();
  case Behaviour::Call:
    if (Block && exchange())
      return;
    return call();
  default:
    return performEffect(Kind);
  }
}

Condition Machine::guardOf(const ptx::Instruction &Of) {
  Condition Test = Of.Guard ? G.condition(read(*Of.Guard, 1)) : Always;
  // ptxas knows the size of the block too, and drops what no thread can run.
  return Block ? Block->settled(Test, Options.IgnoresLayout) : Test;
}

TermId Machine::read(const Operand &From, unsigned Width) {
  TermId Value = NoTerm;
  switch (From.Kind) {
  case Operand::Register: {
    std::optional<unsigned> At = SlotOfRegister[From.Value];
    Value = At ? (*Now)[*At] : AssignedOnce[From.Value];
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

TermId Machine::readSymbol(const Operand &From, unsigned Width) {
  if (From.Var && Width > 1 && Width <= 64) {
    TermId &Address = Addresses[From.Var];
    if (Address) {
    } else if (auto It = find(F.Parameters, From.Var);
               It != F.Parameters.end()) {
      Address =
          G.apply("parameter", 64, {G.constant(32, It - F.Parameters.begin())});
    } else if (is_contained(F.Results, From.Var)) {
      Address = G.apply("returned", 64);
    } else if (From.Var->Space != StateSpace::Param) {
      TermId Named = G.apply(identityOf(M, *From.Var), 64);
      // Two blocks may each declare the name. Equal strings may share a place.
      if (From.Var->Initialiser.empty() &&
          is_contained(make_second_range(Addresses), Named))
        refuse(Cause::AmbiguousVariable,
               "two of its variables are both called " + From.Name);
      Address = Named;
    }
    if (!Address || From.Var->Space == StateSpace::Register)
      return NoTerm;
    return Integers.resize(Integers.offset(Address, From.Value), Width, false);
  }
  StringRef Name = From.Name;
  if (From.Var || From.Value)
    return NoTerm;
  if (M.function(Name))
    return G.apply("&" + ptx::stableName(Name), Width);
  if (Name == "WARP_SZ")
    return G.constant(Width, 32);
  if (Options.Inputs)
    if (std::optional<uint64_t> Bits = Options.Inputs->specialRegister(Name))
      return G.constant(Width, *Bits);
  if (Name == "%tid.x" && Width == 32 && Options.IgnoresLayout &&
      lockstepThreads(F))
    return Integers.byThreadBits(G.apply(Name, Width), lockstepThreads(F));
  for (StringRef Fixed :
       {"%tid.", "%ntid.", "%ctaid.", "%nctaid.", "%laneid", "%lanemask_",
        "%cluster", "%nclusterid.", "%envreg", "%dynamic_smem_size", "%nsmid",
        "%nwarpid", "%is_explicit_cluster"})
    if (Name.starts_with(Fixed))
      return G.apply(Name, Width);
  // Clocks and places on the chip differ from run to run, whatever the build.
  refuse(Cause::UnfixedRegister,
         "it reads " + Name + ", which has no fixed value");
  return G.unknown(Width);
}

SmallVector<TermId> Machine::allSources() {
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

void Machine::assign(unsigned SlotIndex, TermId Value) {
  assert(G.width(Value) == G.width((*Now)[SlotIndex]) &&
         "a slot keeps its width");
  Value = G.select(Guard, Value, (*Now)[SlotIndex]);
  (*Now)[SlotIndex] =
      Block && G.width(Value) ? Block->normalised(Value) : Value;
}

void Machine::write(const Operand &To, TermId Value, bool Signed) {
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
  Value = departed(Integers.resize(Value, Width, Signed));
  if (Block)
    Value = withoutLayout(Block->normalised(Value));
  Out.Results[Index] = Value;
  Out.Writes.emplace_back(Value, Index);
  if (std::optional<unsigned> At = SlotOfRegister[To.Value])
    assign(*At, Value);
  else
    AssignedOnce[To.Value] = Value;
}

void Machine::writeOpaqueResults(TermId Source) {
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
