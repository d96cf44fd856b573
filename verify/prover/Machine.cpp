// The machine's registers and symbols, and its walk through a block.
#include "verify/prover/Machine.h"
#include "verify/isa/Symbols.h"
#include "verify/terms/MemoryTerms.h"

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
    : Processor(G, F, Flow, Options), M(M), Out(Out),
      WaitsForGrid(any_of(F.Instructions,
                          [](const ptx::Instruction &Each) {
                            return Each.is(Opcode::Griddepcontrol);
                          })),
      OrdersBlocks(!F.IsKernel ||
                   any_of(F.Instructions,
                          [](const ptx::Instruction &Each) {
                            return Each.is(Opcode::Call) ||
                                   (behaviourOf(Each) == Behaviour::Effect &&
                                    !Each.is(Opcode::Cp, Opcode::Prefetch));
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
  for (unsigned At = B.Begin; At < B.End; ++At) {
    turnTo(At);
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
      auto Older = Options.Renamed.find(From.Var);
      TermId Named =
          G.apply(Older == Options.Renamed.end() ? identityOf(M, *From.Var)
                                                 : Older->second,
                  64);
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

void Machine::assign(unsigned SlotIndex, TermId Value) {
  assert(G.width(Value) == G.width((*Now)[SlotIndex]) &&
         "a slot keeps its width");
  Value = G.select(Guard, Value, (*Now)[SlotIndex]);
  (*Now)[SlotIndex] =
      Block && G.width(Value) ? Block->normalised(Value) : Value;
}

TermId Machine::readRegister(unsigned Number) {
  std::optional<unsigned> At = SlotOfRegister[Number];
  return At ? (*Now)[*At] : AssignedOnce[Number];
}

void Machine::writeRegister(unsigned Number, TermId Value) {
  if (Block)
    Value = withoutLayout(Block->normalised(Value));
  Out.Results[Index] = Value;
  Out.Writes.emplace_back(Value, Index);
  if (std::optional<unsigned> At = SlotOfRegister[Number])
    assign(*At, Value);
  else
    AssignedOnce[Number] = Value;
}

} // namespace fpin
