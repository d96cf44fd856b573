#include "verify/execute/Routine.h"
#include "verify/isa/Opcodes.h"
#include "verify/prover/Tracer.h"

using namespace llvm;

namespace fpin {
namespace {

using ptx::Operand;

bool isScalar(const Operand &Op) { return Op.Kind <= Operand::Symbol; }

bool isAddress(const ptx::Instruction &I, size_t At) {
  return At < I.Operands.size() && I.Operands[At].Kind == Operand::Address &&
         I.Operands[At].Items.size() == 1;
}

Step::KindType kindOfPure(const ptx::Function &F, const ptx::Instruction &I,
                          Step &Into) {
  if (I.is(Opcode::Isspacep))
    return I.Operands.size() == 2 ? Step::TestSpace : Step::Unsupported;
  if (Into.Departs || I.Operands.size() < 2 || I.Operands.size() > 5 ||
      I.Operands[0].Kind != Operand::Register || !all_of(I.Operands, isScalar))
    return Step::Compute;
  // Each state space has addresses of its own here, so they need no converting.
  bool Copies = I.is(Opcode::Mov, Opcode::Cvta) && I.Operands.size() == 2;
  if (Copies || (I.is(Opcode::Selp) && I.Operands.size() == 4)) {
    unsigned Width = F.Registers[I.Operands[0].Value].Width;
    bool Fits = all_of(seq(1, Copies ? 2 : 3), [&](int At) {
      const Operand &From = I.Operands[At];
      return From.Kind == Operand::Register
                 ? !From.Negated && F.Registers[From.Value].Width == Width
             : From.Kind == Operand::Integer
                 ? !From.Value || !floatTypeOf(I)
                 : From.Kind == Operand::Symbol ||
                       Width == (From.Kind == Operand::Float32 ? 32 : 64);
    });
    return !Fits || Width > 64 ? Step::Compute
           : Copies            ? Step::Copy
                               : Step::Choose;
  }
  std::optional<IntegerOperation> Known =
      IntegerOperation::decode(I.Code, I.Modifiers);
  Into.Operation = Known.value_or(IntegerOperation());
  return Known ? Step::Integer : Step::Compute;
}

Step::KindType kindOfAccess(const ptx::Instruction &I, Step &Into) {
  SmallVector<StringRef, 2> Types = typesOf(I);
  bool Writes = I.is(Opcode::St, Opcode::Red);
  if (Types.size() != 1 || ptx::widthOfType(Types[0]) > 64 ||
      ptx::widthOfType(Types[0]) < 8 || I.Operands.size() < 2 ||
      !isAddress(I, !Writes) || I.has("async") || I.has("bulk") ||
      I.has("shared::cluster"))
    return Step::Unsupported;
  Into.Type = ElementType::named(Types[0]);
  Into.Type.Bytes = ptx::widthOfType(Types[0]) / 8;
  Into.Signed = Types[0][0] == 's';
  Into.IsReadOnly = I.has("nc") || I.is(Opcode::Ldu);
  if (I.is(OpcodeFacts::Atomic))
    return I.Operands.size() > 1U + !Writes && isScalar(I.Operands[1 + !Writes])
               ? Step::Atomic
               : Step::Unsupported;
  return Writes ? Step::Store : Step::Load;
}

Step::KindType kindOfCopy(const ptx::Instruction &I) {
  if (!I.has("async") || I.has("bulk") || I.has("mbarrier"))
    return Step::Unsupported;
  if (I.has("commit_group"))
    return Step::CommitCopies;
  if (I.has("wait_group") || I.has("wait_all"))
    return Step::AwaitCopies;
  return isAddress(I, 0) && isAddress(I, 1) && I.Operands.size() >= 3
             ? Step::StartCopy
             : Step::Unsupported;
}

Step::KindType kindOf(const ptx::Function &F, const ptx::Instruction &I,
                      Step &Into) {
  size_t Count = I.Operands.size();
  auto If = [](bool Holds, Step::KindType Kind) {
    return Holds ? Kind : Step::Unsupported;
  };
  switch (I.Code) {
  case Opcode::Ld:
  case Opcode::Ldu:
  case Opcode::St:
  case Opcode::Atom:
  case Opcode::Red:
    return kindOfAccess(I, Into);
  case Opcode::Cp:
    return kindOfCopy(I);
  case Opcode::Bra:
    Into.Target = Count ? I.Operands[0].Value : 0;
    return If(Count == 1, Step::Branch);
  case Opcode::Exit:
    if (!F.IsKernel)
      return Step::Exit;
    [[fallthrough]];
  case Opcode::Ret:
    Into.Target = F.Instructions.size();
    return Step::Branch;
  case Opcode::Brx:
    return If(Count == 2, Step::Switch);
  case Opcode::Trap:
    return Step::Trap;
  case Opcode::Call:
    return Step::Call;
  case Opcode::Bar:
  case Opcode::Barrier:
    return If(Count && !I.has("arrive") && !I.has("cluster"),
              I.has("warp") ? Step::WarpBarrier : Step::Barrier);
  case Opcode::Shfl:
    return If(Count == 5, Step::Shuffle);
  case Opcode::Vote:
  case Opcode::Redux:
    return If(Count == 3 && !touchesFloats(I), Step::Vote);
  case Opcode::Ldmatrix:
  case Opcode::Stmatrix:
    return If(Count == 2 && I.has("m8n8") && I.has("b16") &&
                  isAddress(I, I.is(Opcode::Ldmatrix)),
              Step::MoveMatrices);
  case Opcode::Mma:
    return Step::Multiply;
  case Opcode::Wgmma:
    return I.has("mma_async")      ? Step::Multiply
           : I.has("commit_group") ? Step::CommitProducts
           : I.has("wait_group")   ? If(Count == 1, Step::AwaitProducts)
                                   : Step::Idle;
  case Opcode::Fence:
  case Opcode::Membar:
  case Opcode::Prefetch:
  case Opcode::Prefetchu:
  case Opcode::Nanosleep:
  case Opcode::Setmaxnreg:
    return Step::Idle;
  default:
    return behaviourOf(I) == Behaviour::Pure ? kindOfPure(F, I, Into)
                                             : Step::Unsupported;
  }
}

} // namespace

void Routine::place(const ptx::Variable &V) {
  constexpr uint64_t Alignment = 16;
  bool IsKernels = F.IsKernel && is_contained(F.Parameters, &V);
  if ((V.Space == StateSpace::Local || V.Space == StateSpace::Param) &&
      !IsKernels && Locals.try_emplace(&V, FrameBytes).second)
    FrameBytes += alignTo(V.Size, Alignment);
}

Routine::Routine(const KernelCode &Code, const ptx::Function &F,
                 ControlFlow Flow, unsigned Version, PlaceId First)
    : Code(Code), F(F), Flow(std::move(Flow)),
      Options{.Ptxas = Code.Ptxas.contains(&F) ? Code.Ptxas.at(&F) : nullptr},
      Version(Version), First(First), Steps(F.Instructions.size()),
      CarrySlot(F.Registers.size()), Slots(CarrySlot + 1) {
  auto Reserve = [&](unsigned &Slot, unsigned Count) {
    if (!Slot)
      Slot = std::exchange(Slots, Slots + Count);
  };
  for (const auto &[Index, Made] :
       Options.Ptxas ? *Options.Ptxas : Contractions()) {
    Steps[Index].Departs = Made.departs();
    if (Made.Product)
      Reserve(Steps[*Made.Product].FactorSlots, 4);
    for (unsigned Load : Made.NanSources)
      Reserve(Steps[Load].ResultSlot, 1);
  }
  for (const ptx::Variable *V :
       concat<const ptx::Variable *const>(F.Parameters, F.Results))
    place(*V);
  for (auto [Own, I] : zip(Steps, F.Instructions)) {
    Own.Kind = kindOf(F, I, Own);
    // Only an instruction that computes, loads or stores can take a leftover.
    if (Own.Departs && Own.Kind != Step::Compute &&
        Own.Kind != Step::Multiply &&
        (Own.Kind < Step::Load || Own.Kind > Step::Atomic))
      Own.Kind = Step::Unsupported;
    for (const Operand &Each : I.Operands)
      for (const Operand &Part :
           concat<const Operand>(ArrayRef(Each), Each.Items))
        if (Part.Var)
          place(*Part.Var);
  }
}

unsigned Routine::joinOf(unsigned Branch) {
  size_t Count = Flow.Blocks.size();
  if (PostDominators.empty()) {
    PostDominators.assign(Count, BitVector(Count, true));
    for (bool HasChanged = true; std::exchange(HasChanged, false);)
      for (unsigned Block : reverse(Flow.Order)) {
        BitVector After(Count, Block != Flow.exitBlock());
        for (unsigned Next : Flow.Blocks[Block].Successors)
          After &= PostDominators[Next];
        After[Block] = true;
        HasChanged |= After != PostDominators[Block];
        PostDominators[Block] = std::move(After);
      }
  }
  unsigned Own = Flow.blockOf(Branch);
  size_t Wanted = PostDominators[Own].count() - 1;
  for (unsigned Block : PostDominators[Own].set_bits())
    if (PostDominators[Block].count() == Wanted)
      return Flow.Blocks[Block].Begin;
  return Steps.size();
}

bool Routine::isConstant(const Operand &Op, unsigned User) {
  if (Op.Kind != Operand::Register)
    return true;
  if (Constants.empty()) {
    TermGraph G;
    for (TermId Each : traceFunction(G, *Code.Module, F, Flow, {}).Results)
      Constants.push_back(G.asConstant(Each).has_value());
  }
  if (std::optional<unsigned> Writer = Flow.writerOf(Op, User))
    return Constants[*Writer];
  return all_of(Flow.writersOf(Op.Value),
                [&](unsigned Each) { return Constants[Each]; });
}

Expected<Routine &> Routines::get(const KernelCode &Code,
                                  const ptx::Function &F, unsigned Version) {
  for (Routine &Each : All)
    if (&Each.F == &F && &Each.Code == &Code && Each.Version == Version)
      return Each;
  FPIN_TRY(Flow, ControlFlow::analyse(F));
  PlaceId First =
      All.empty() ? 1 : All.back().First + All.back().Steps.size() + 1;
  return All.emplace_back(Code, F, std::move(Flow), Version, First);
}

Routines::Place Routines::operator[](PlaceId Id) const {
  assert(Id && "no instruction has this place");
  const Routine &In = *std::prev(
      partition_point(All, [&](const Routine &R) { return R.First <= Id; }));
  return {&In, Id - In.First};
}

} // namespace fpin
