// A PTX function's basic blocks, loops and register lifetimes.
#ifndef FPIN_VERIFY_ISA_CONTROLFLOW_H
#define FPIN_VERIFY_ISA_CONTROLFLOW_H

#include "verify/isa/Ptx.h"
#include "llvm/ADT/BitVector.h"

namespace fpin {

class ControlFlow {
public:
  struct Block {
    /// The instructions [Begin, End).
    unsigned Begin = 0, End = 0;
    std::vector<unsigned> Successors, Predecessors;
    llvm::BitVector LiveIn;
    /// For a loop's header: its blocks, and the registers that they write.
    llvm::BitVector LoopBlocks, LoopWrites;

    bool isLoopHeader() const { return !LoopBlocks.empty(); }
  };

  /// Fails, with a `Reason`, on an unreadable body or a loop with two entries.
  static llvm::Expected<ControlFlow> analyse(const ptx::Function &F);

  unsigned blockOf(unsigned Instruction) const { return BlockOf[Instruction]; }
  /// The empty block that every return leads to.
  unsigned exitBlock() const { return Blocks.size() - 1; }

  /// Whether one instruction writes the register, before every read of it.
  bool isSingleAssignment(unsigned Register) const {
    return Writers[Register].size() == 1 && !Blocks[0].LiveIn[Register];
  }

  llvm::ArrayRef<unsigned> writersOf(unsigned Register) const {
    return Writers[Register];
  }
  /// The one instruction whose latest run gave \p Operand its value at \p User.
  std::optional<unsigned> writerOf(const ptx::Operand &Operand,
                                   unsigned User) const;

  std::vector<Block> Blocks;
  /// The reachable blocks; each comes after those that lead to it, except
  /// through a loop's back edge.
  std::vector<unsigned> Order;

private:
  explicit ControlFlow(const ptx::Function &F) : F(&F) {}
  void findBlocks();
  llvm::Error findLoops();
  void findLifetimes();

  const ptx::Function *F;
  std::vector<unsigned> BlockOf;
  std::vector<llvm::SmallVector<unsigned, 1>> Writers;
};

} // namespace fpin

#endif
