// A PTX function, read once into the steps that the executor takes.
#ifndef FPIN_VERIFY_EXECUTE_ROUTINE_H
#define FPIN_VERIFY_EXECUTE_ROUTINE_H

#include "verify/execute/IntegerOperation.h"
#include "verify/execute/Region.h"
#include "verify/execute/TestHistory.h"
#include "verify/isa/ControlFlow.h"

namespace fpin {

struct Step {
  enum KindType : uint8_t {
    Unsupported,
    Idle,
    /// These three are `Compute` unless their operands are numbers.
    Integer,
    Copy,
    Choose,
    Compute,
    TestSpace,
    Load,
    Store,
    Atomic,
    StartCopy,
    CommitCopies,
    AwaitCopies,
    CommitProducts,
    AwaitProducts,
    Branch,
    Switch,
    Exit,
    Trap,
    Call,
    Barrier,
    /// From here on, the lanes of a warp take the step together.
    WarpBarrier,
    Shuffle,
    Vote,
    MoveMatrices,
    Multiply,
  };

  KindType Kind = Unsupported;
  /// See Contraction::departs.
  bool Departs = false;
  bool HasRun = false;
  IntegerOperation Operation = {};
  /// Of each element that it loads or stores.
  ElementType Type = {};
  bool Signed = false, IsReadOnly = false;
  /// Where a branch goes.
  unsigned Target = 0;
  /// If not 0, where a frame keeps its result, and its factors.
  unsigned ResultSlot = 0, FactorSlots = 0;
  TestHistory Tested = {};
};

class Routine {
public:
  Routine(const KernelCode &Code, const ptx::Function &F, ControlFlow Flow,
          unsigned Version, PlaceId First);

  /// The instruction at which both ways of this branch meet again.
  unsigned joinOf(unsigned Branch);
  /// Whether the compilers can tell that this is a constant.
  bool isConstant(const ptx::Operand &Operand, unsigned User);

  const KernelCode &Code;
  const ptx::Function &F;
  const ControlFlow Flow;
  const TraceOptions Options;
  /// 0 for the old one.
  const unsigned Version;
  /// That of its first instruction.
  const PlaceId First;
  std::vector<Step> Steps;
  /// A frame has the registers, the carry, and the slots of the steps.
  unsigned CarrySlot = 0, Slots = 0;
  /// Where its local variables, and the parameters of calls, lie in its frame.
  llvm::DenseMap<const ptx::Variable *, uint64_t> Locals;
  uint64_t FrameBytes = 0;

private:
  void place(const ptx::Variable &V);

  std::vector<llvm::BitVector> PostDominators;
  llvm::BitVector Constants;
};

/// Those of both versions. They last from size to size, and so remember which
/// steps have run.
class Routines {
public:
  struct Place {
    const Routine *In;
    unsigned Instruction;
  };

  llvm::Expected<Routine &> get(const KernelCode &Code, const ptx::Function &F,
                                unsigned Version);
  Place operator[](PlaceId Id) const;

  std::deque<Routine> All;
};

} // namespace fpin

#endif
