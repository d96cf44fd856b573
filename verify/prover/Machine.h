// Runs the instructions of a function for any one thread, on terms: the
// processor, with memory and other effects as histories.
#ifndef FPIN_VERIFY_PROVER_MACHINE_H
#define FPIN_VERIFY_PROVER_MACHINE_H

#include "verify/isa/Barriers.h"
#include "verify/prover/Lockstep.h"
#include "verify/prover/Processor.h"
#include <map>

namespace fpin {

/// The terms in a thread's slots.
using State = std::vector<TermId>;

/// The slots other than registers that running \p I may change.
llvm::ArrayRef<Slot> slotsWrittenBy(const ptx::Instruction &I);

/// The size of the one block that a kernel allows, if that is a row of whole
/// warps; else 0.
unsigned lockstepThreads(const ptx::Function &F);

class Machine : public Processor {
public:
  Machine(TermGraph &G, const ptx::Module &M, const ptx::Function &F,
          const ControlFlow &Flow, const TraceOptions &Options, Trace &Out);

  State initialState();
  /// The register in each slot from FirstRegisterSlot on. The others are
  /// assigned once, so they need no copy for each path.
  llvm::ArrayRef<unsigned> slotRegisters() const { return SlotRegisters; }

  /// Runs a block's instructions on \p S, for the threads in \p When.
  void run(const ControlFlow::Block &B, State &S, Condition When);

  /// This and `read` take the state of the block that ran last.
  Condition guardOf(const ptx::Instruction &I);

private:
  TermId readRegister(unsigned Number) override;
  TermId readSymbol(const ptx::Operand &Operand, unsigned Width) override;
  void writeRegister(unsigned Number, TermId Value) override;
  TermId carry() override { return (*Now)[CarryFlag]; }
  void setCarry(TermId Value) override { assign(CarryFlag, Value); }
  TermId resultOf(unsigned Instruction) override {
    return Out.Results[Instruction];
  }
  Factors factorsOf(unsigned Instruction, unsigned Lane) override {
    return LatestFactors.lookup({Instruction, Lane});
  }
  void keepFactors(unsigned Lane, Factors Of) override {
    LatestFactors[{Index, Lane}] = Of;
  }

  void step();
  void assign(unsigned SlotIndex, TermId Value);

  // MachineMemory.cpp.
  bool isIdleHint(llvm::StringRef Modifier) const;
  void access();
  TermId loadElement(StateSpace Space, llvm::StringRef Hints, TermId Address,
                     llvm::StringRef Type);
  void accessCallParameter(const ptx::Variable &V, uint64_t Offset,
                           const ptx::Operand &Data, llvm::StringRef Type);
  void call();
  TermId joined(llvm::ArrayRef<Slot> Slots);
  /// \p Memory, the state of \p Slots, as an instruction that reads them has
  /// it.
  TermId asRead(TermId Memory, llvm::ArrayRef<Slot> Slots);
  /// Puts the instruction into the history of each slot that it writes.
  TermId effect(llvm::StringRef Name, llvm::SmallVector<TermId> Operands,
                bool Collective);
  void performEffect(Behaviour Kind);

  // MachineExchanges.cpp. Those that return false have left the rest to do.
  bool exchange();
  bool shuffle();
  bool moveMatrices();
  std::optional<Lockstep::Places> placesOf(TermId Address);
  void send(const std::optional<Lockstep::Places> &At, TermId Value);
  bool receive(const ptx::Operand &To, TermId Address, unsigned Width,
               bool Signed);
  void extendHistory(Slot Of);
  /// The instruction's, in one spelling for all releases of Triton.
  std::string nameOfEffect() const;
  /// See TraceOptions::IgnoresLayout.
  TermId withoutLayout(TermId Value);
  /// For an operand of a matrix instruction.
  TermId asDescriptor(TermId Value, unsigned Depth = 0);

  const ptx::Module &M;
  Trace &Out;

  /// It waits for another grid, which may still write what it only reads.
  bool WaitsForGrid;
  /// It may, by atomics, fences or calls; so may any caller of a function.
  bool OrdersBlocks;
  unsigned BarriersRun = 0;
  std::unique_ptr<Lockstep> Block;
  Barriers Needed;

  std::vector<unsigned> SlotRegisters;
  std::vector<std::optional<unsigned>> SlotOfRegister;
  std::vector<TermId> AssignedOnce;
  llvm::DenseMap<const ptx::Variable *, TermId> Addresses;
  /// The latest factors of each product, by instruction and lane.
  llvm::DenseMap<std::pair<unsigned, unsigned>, Factors> LatestFactors;
  /// Within a block: what was stored for a call, and what a call returned.
  std::map<const ptx::Variable *, std::map<uint64_t, TermId>> CallArguments;
  llvm::DenseMap<const ptx::Variable *, TermId> CallResults;

  const ControlFlow::Block *LastRun = nullptr;
  State *Now = nullptr;
  Condition Reached = Always, Guard = Always;
};

} // namespace fpin

#endif
