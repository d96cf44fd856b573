// Gives PTX instructions their meaning, as terms, one at a time.
#ifndef FPIN_VERIFY_PROVER_MACHINE_H
#define FPIN_VERIFY_PROVER_MACHINE_H

#include "support/Reason.h"
#include "verify/isa/Barriers.h"
#include "verify/isa/ControlFlow.h"
#include "verify/isa/Opcodes.h"
#include "verify/prover/IntegerTerms.h"
#include "verify/prover/Lockstep.h"
#include "verify/prover/Trace.h"
#include <map>

namespace fpin {

/// The terms in a thread's slots.
using State = std::vector<TermId>;

/// The slots other than registers that running \p I may change.
llvm::ArrayRef<Slot> slotsWrittenBy(const ptx::Instruction &I);

/// The size of the one block that a kernel allows, if that is a row of whole
/// warps; else 0.
unsigned lockstepThreads(const ptx::Function &F);

class Machine {
public:
  Machine(TermGraph &G, const ptx::Module &M, const ptx::Function &F,
          const ControlFlow &Flow, const TraceOptions &Options, Trace &Out);

  State initialState();
  /// The register in each slot from FirstRegisterSlot on. The others are
  /// assigned once, so they need no copy for each path.
  llvm::ArrayRef<unsigned> slotRegisters() const { return SlotRegisters; }

  /// Runs a block's instructions on \p S, for the threads in \p When.
  void run(const ControlFlow::Block &B, State &S, Condition When);

  /// These read the state of the block that ran last.
  Condition guardOf(const ptx::Instruction &I);
  TermId read(const ptx::Operand &Operand, unsigned Width);

  /// The first thing that could not be given a meaning, if any.
  const Reason &problem() const { return Problem; }

private:
  using Factors = std::array<TermId, 2>;

  void step();
  void refuse(Cause Kind, const llvm::Twine &Why);
  bool hasOperands(size_t Count) const { return I->Operands.size() == Count; }
  /// Whether every modifier is a type or one of \p Allowed.
  bool usesOnly(llvm::ArrayRef<llvm::StringRef> Allowed) const;

  TermId source(unsigned Index, unsigned Width) {
    return read(I->Operands[Index], Width);
  }
  TermId readSymbol(const ptx::Operand &Operand, unsigned Width);
  /// Every source operand, whatever its shape, at its own width.
  llvm::SmallVector<TermId> allSources();
  void assign(unsigned SlotIndex, TermId Value);
  void write(const ptx::Operand &Operand, TermId Value, bool Signed = false);
  void result(TermId Value, bool Signed = false) {
    write(I->Operands[0], Value, Signed);
  }
  /// What \p Value becomes in the machine code of this instruction. That goes
  /// for its results, and for the registers that a store or a branch reads.
  TermId departed(TermId Value);
  /// Makes each result a function of \p Source, about which nothing is known.
  void writeOpaqueResults(TermId Source);

  // MachineArithmetic.cpp. Each returns false if it has no exact rule.
  void compute();
  bool dividesByHiddenConstant();
  bool move(llvm::StringRef Type);
  bool computePredicate();
  bool compareOperands(llvm::StringRef Type);
  bool convert(llvm::StringRef To, llvm::StringRef From);
  bool computeInteger(llvm::StringRef Type);
  bool flipSigns(unsigned Width);
  /// Whether to read \p Value with a sign, which makes no odds if it has none.
  bool takesSign(TermId Value) const;
  bool selectBits(unsigned Width, bool Signed);
  bool computeFloat(const FloatType &Type);
  TermId computeLane(const FloatType &Type, unsigned Lane,
                     llvm::ArrayRef<TermId> In);
  TermId sum(const FloatType &Type, unsigned Lane, TermId A, TermId B);
  TermId product(const FloatType &Type, unsigned Lane, Factors Of);
  TermId fused(const FloatType &Type, Factors Of, TermId Addend,
               unsigned ProductOperand);
  Factors factorsOfQuotient(const FloatType &Type, TermId A, TermId B);
  TermId reciprocal(const FloatType &Type, unsigned Lane, TermId Of);
  const Contraction *contraction() const;

  // MachineMemory.cpp.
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

  TermGraph &G;
  IntegerTerms Integers;
  const ptx::Module &M;
  const ptx::Function &F;
  const ControlFlow &Flow;
  const TraceOptions &Options;
  Trace &Out;
  Reason Problem;

  /// It waits for another grid, which may still write what it only reads.
  bool WaitsForGrid;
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
  const ptx::Instruction *I = nullptr;
  unsigned Index = 0;
  const Contraction *Departure = nullptr;
  Condition Reached = Always, Guard = Always;
};

} // namespace fpin

#endif
