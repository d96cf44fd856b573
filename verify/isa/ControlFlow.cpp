#include "verify/isa/ControlFlow.h"
#include "support/Reason.h"
#include "verify/isa/Opcodes.h"

using namespace llvm;

namespace fpin {
namespace {

void forEach(const ptx::Operand &Operand, ptx::Operand::KindType Kind,
             function_ref<void(unsigned)> Visit) {
  if (Operand.Kind == Kind)
    Visit(Operand.Value);
  for (const ptx::Operand &Item : Operand.Items)
    forEach(Item, Kind, Visit);
}

void forEachTarget(const ptx::Instruction &I,
                   function_ref<void(unsigned)> Visit) {
  for (const ptx::Operand &Operand : I.Operands)
    forEach(Operand, ptx::Operand::Label, Visit);
}

} // namespace

Expected<ControlFlow> ControlFlow::analyse(const ptx::Function &F) {
  if (!F.Unreadable.empty())
    return refuse(Cause::UnreadablePtx,
                  "fpin cannot read its PTX (" + F.Unreadable + ")");
  ControlFlow Flow(F);
  Flow.findBlocks();
  FPIN_CHECK(Flow.findLoops());
  assert(Flow.Order.front() == 0 && !Flow.Blocks[0].isLoopHeader() &&
         "the entry comes first, and nothing leads back to it");
  Flow.findLifetimes();
  return Flow;
}

void ControlFlow::findBlocks() {
  unsigned Count = F->Instructions.size();
  BitVector Starts(Count + 1);
  Starts[0] = Starts[Count] = true;
  for (auto [Index, I] : enumerate(F->Instructions))
    if (behaviourOf(I) == Behaviour::Jump) {
      Starts[Index + 1] = true;
      forEachTarget(I, [&](unsigned Target) { Starts[Target] = true; });
    }
  // The entry block is empty, so that it is never a loop's header.
  Blocks.emplace_back();
  for (unsigned Index = 0; Index <= Count; ++Index) {
    if (Starts[Index])
      Blocks.emplace_back().Begin = Index;
    Blocks.back().End = std::min(Index + 1, Count);
    BlockOf.push_back(Blocks.size() - 1);
  }
  assert(Blocks.back().Begin == Blocks.back().End && "the exit block is empty");
  Blocks[0].Successors = {1};
  for (unsigned Index = 1; Index < exitBlock(); ++Index) {
    std::vector<unsigned> &Next = Blocks[Index].Successors;
    const ptx::Instruction &Last = F->Instructions[Blocks[Index].End - 1];
    bool Jumps = behaviourOf(Last) == Behaviour::Jump;
    forEachTarget(Last, [&](unsigned To) { Next.push_back(BlockOf[To]); });
    if (Jumps && Next.empty())
      Next.push_back(exitBlock());
    if (!Jumps || Last.Guard)
      Next.push_back(Index + 1);
  }
}

Error ControlFlow::findLoops() {
  std::vector<std::pair<unsigned, unsigned>> Stack{{0, 0}}, BackEdges;
  BitVector Seen(Blocks.size()), OnStack(Blocks.size());
  while (!Stack.empty()) {
    auto [From, Done] = Stack.back();
    Seen[From] = OnStack[From] = true;
    if (Done == Blocks[From].Successors.size()) {
      OnStack[From] = false;
      Order.push_back(From);
      Stack.pop_back();
      continue;
    }
    ++Stack.back().second;
    unsigned To = Blocks[From].Successors[Done];
    Blocks[To].Predecessors.push_back(From);
    if (OnStack[To])
      BackEdges.emplace_back(From, To);
    else if (!Seen[To])
      Stack.emplace_back(To, 0);
  }

  // Of the valid orders take the one nearest to the text, so that two builds
  // meet their loops in the same sequence even if a branch is inverted.
  std::vector<unsigned> Waiting(Blocks.size());
  for (unsigned Index : Order)
    Waiting[Index] = Blocks[Index].Predecessors.size();
  for (auto [From, To] : BackEdges)
    --Waiting[To];
  Order.clear();
  BitVector Ready(Blocks.size());
  Ready[0] = true;
  for (int Index = 0; Index >= 0; Index = Ready.find_first()) {
    Ready[Index] = false;
    Order.push_back(Index);
    for (unsigned To : Blocks[Index].Successors)
      if (Waiting[To]) {
        --Waiting[To];
        Ready[To] = Waiting[To] == 0;
      }
  }

  for (auto [Latch, Header] : BackEdges) {
    BitVector &Members = Blocks[Header].LoopBlocks;
    Members.resize(Blocks.size());
    Members[Header] = true;
    for (std::vector<unsigned> Work{Latch}; !Work.empty();) {
      unsigned Index = Work.back();
      Work.pop_back();
      if (Index == 0)
        return refuse(Cause::IrreducibleLoop, "it has a loop with two entries");
      if (!Members[Index])
        append_range(Work, Blocks[Index].Predecessors);
      Members[Index] = true;
    }
  }
  return Error::success();
}

void ControlFlow::findLifetimes() {
  unsigned Count = F->Registers.size();
  Writers.resize(Count);
  std::vector<BitVector> Writes(Blocks.size(), BitVector(Count));
  for (Block &B : Blocks)
    B.LiveIn.resize(Count);
  for (unsigned Index : Order) {
    Block &B = Blocks[Index];
    auto Read = [&](unsigned Register) {
      if (!Writes[Index][Register])
        B.LiveIn[Register] = true;
    };
    for (unsigned At = B.Begin; At < B.End; ++At) {
      const ptx::Instruction &I = F->Instructions[At];
      bool HasResult = writesFirstOperand(I);
      if (I.Guard)
        forEach(*I.Guard, ptx::Operand::Register, Read);
      // A guarded write may leave the old value, so it reads it.
      for (const ptx::Operand &Operand :
           drop_begin(I.Operands, !readsFirstOperand(I) && !I.Guard))
        forEach(Operand, ptx::Operand::Register, Read);
      if (HasResult)
        forEach(I.Operands[0], ptx::Operand::Register, [&](unsigned Register) {
          Writes[Index][Register] = true;
          Writers[Register].push_back(At);
        });
    }
  }
  for (bool Changed = true; std::exchange(Changed, false);)
    for (unsigned Index : reverse(Order)) {
      BitVector Live(Count);
      for (unsigned Next : Blocks[Index].Successors)
        Live |= Blocks[Next].LiveIn;
      Live.reset(Writes[Index]);
      Changed |= Live.test(Blocks[Index].LiveIn);
      Blocks[Index].LiveIn |= Live;
    }
  for (Block &B : Blocks)
    for (unsigned Member : B.LoopBlocks.set_bits())
      B.LoopWrites |= Writes[Member];
}

std::optional<unsigned> ControlFlow::writerOf(const ptx::Operand &Operand,
                                              unsigned User) const {
  if (Operand.Kind != ptx::Operand::Register)
    return std::nullopt;
  assert(User < F->Instructions.size() && Operand.Value < Writers.size() &&
         "both belong to this function");
  ArrayRef<unsigned> Candidates = Writers[Operand.Value];
  if (isSingleAssignment(Operand.Value))
    return Candidates[0];
  for (const Block *B = &Blocks[BlockOf[User]];; User = B->End) {
    for (unsigned At : reverse(Candidates))
      if (B->Begin <= At && At < User)
        return F->Instructions[At].Guard ? std::nullopt : std::optional(At);
    if (B->Predecessors.size() != 1)
      return std::nullopt;
    B = &Blocks[B->Predecessors[0]];
  }
}

} // namespace fpin
