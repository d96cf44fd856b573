#include "verify/observe/LoopSizes.h"
#include "verify/isa/ControlFlow.h"
#include "verify/isa/Opcodes.h"
#include "verify/isa/Symbols.h"

using namespace llvm;

namespace fpin {

static bool countsForSize(const ptx::Instruction &I) {
  return I.is(Opcode::Ld, Opcode::St, Opcode::Call, Opcode::Fma) ||
         (I.is(Opcode::Add, Opcode::Sub) && touchesFloats(I));
}

static Position lineOfTest(const ptx::Module &M, const ptx::Function &F,
                           const ControlFlow &Flow, unsigned Header) {
  Position Found;
  const BitVector &Body = Flow.Blocks[Header].LoopBlocks;
  for (unsigned Block : Body.set_bits()) {
    const ControlFlow::Block &B = Flow.Blocks[Block];
    if (all_of(B.Successors, [&](unsigned Next) { return Body[Next]; }))
      continue;
    // A `break` stands below the head of its loop.
    if (std::vector<Position> Exit = M.positionsOf(F.Instructions[B.End - 1]);
        !Exit.empty() && (!Found || Exit[0].Line < Found.Line))
      Found = {Exit[0].File, Exit[0].Line};
  }
  return Found;
}

std::vector<LoopSize> loopSizesOf(const ptx::Module &M,
                                  const ptx::Function &Kernel) {
  std::vector<LoopSize> All;
  for (const ptx::Function *F : reachOf(M, Kernel).Functions) {
    std::optional<ControlFlow> Flow =
        expectedToOptional(ControlFlow::analyse(*F));
    if (!Flow)
      continue;
    for (auto [Header, Head] : enumerate(Flow->Blocks)) {
      if (!Head.isLoopHeader())
        continue;
      LoopSize &Own = All.emplace_back(lineOfTest(M, *F, *Flow, Header));
      for (unsigned Block : Head.LoopBlocks.set_bits()) {
        const ControlFlow::Block &B = Flow->Blocks[Block];
        Own.Size +=
            count_if(ArrayRef(F->Instructions).slice(B.Begin, B.End - B.Begin),
                     countsForSize);
        if (B.isLoopHeader() && Block != Header)
          Own.Inner.insert(lineOfTest(M, *F, *Flow, Block));
      }
    }
  }
  return All;
}

bool areOfOneSize(unsigned A, unsigned B) {
  // Passes may share a load, so twice the passes are less than twice the size.
  return 3 * std::max(A, B) <= 4 * std::min(A, B);
}

bool areOfOneShape(ArrayRef<LoopSize> A, ArrayRef<LoopSize> B) {
  return equal(A, B, [](const LoopSize &One, const LoopSize &Other) {
    return areOfOneSize(One.Size, Other.Size);
  });
}

} // namespace fpin
