// What the symbolic run of a function takes, and what it leaves behind.
#ifndef FPIN_VERIFY_PROVER_TRACE_H
#define FPIN_VERIFY_PROVER_TRACE_H

#include "verify/isa/Ptx.h"
#include "verify/prover/FloatTerms.h"
#include "llvm/ADT/DenseSet.h"
#include <array>
#include <functional>
#include <set>

namespace fpin {

/// What ptxas made of one PTX instruction, where PTX leaves it a choice.
struct Contraction {
  enum KindType : uint8_t {
    /// A sum that takes the unrounded product of instruction `Product`.
    Fused,
    /// A product with a later power-of-two factor folded in (FMUL.D2 and kin).
    Scaled,
    /// The machine code does not show it beyond doubt.
    Unclear,
    /// The same, for a sum that most likely takes the product `Product`. This
    /// may suggest an edit, but never enters a proof.
    Likely,
    /// No choice of ptxas: an fma that is to be read as a product and a sum.
    Split,
  };
  KindType Kind = Unclear;
  /// Which of the sum's two operands the product is.
  unsigned Operand = 0;
  unsigned Product = 0;
  bool Negated = false;
  std::string Scale = {};
};

/// By instruction. One that is absent rounds as its PTX says.
using Contractions = llvm::DenseMap<unsigned, Contraction>;

/// Besides its registers, a thread's state has these slots.
enum Slot : uint8_t {
  GlobalMemory,
  SharedMemory,
  /// The sequence of exchanges with the rest of the warp.
  WarpExchanges,
  LocalMemory,
  CarryFlag,
  FirstRegisterSlot,
};

/// The inputs of a launch with one thread, for a run on real numbers.
class ConcreteInputs {
public:
  virtual ~ConcreteInputs() = default;
  virtual std::optional<uint64_t> specialRegister(llvm::StringRef Name) = 0;
  virtual uint64_t parameter(unsigned Index, uint64_t Offset,
                             llvm::StringRef Type) = 0;
  virtual std::optional<uint64_t> memory(uint64_t Address,
                                         llvm::StringRef Type) = 0;
};

/// One variable of one run of a loop: (header, run, slot).
using CarriedKey = std::tuple<unsigned, unsigned, unsigned>;

struct TraceOptions {
  const Contractions *Ptxas = nullptr;
  /// Reads every fma as a product and a sum, so that builds which fuse
  /// differently look alike.
  bool SplitFma = false;
  /// Runs a loop pass by pass if its trip count is a constant.
  bool UnrollConstantLoops = false;
  /// Carried variables of one class are assumed equal. Unset, none are.
  std::function<unsigned(CarriedKey)> ClassOf = nullptr;
  ConcreteInputs *Inputs = nullptr;
  /// Follows shuffles and shared memory from thread to thread; see Lockstep.h.
  bool InLockstep = false;
};

struct Trace {
  struct Carried {
    CarriedKey Key;
    TermId Symbol, Initial, Next;
  };
  /// After a loop, its symbols stand for their values in its last pass.
  struct Loop {
    unsigned Instruction = 0;
    Condition Entered = Never, Repeats = Never;
    std::vector<Carried> Variables;
  };
  /// One lane of a floating sum or fma. An fma's product is operand 0.
  struct Sum {
    unsigned Instruction;
    FloatFormat Format;
    std::array<TermId, 2> Operands;
    std::optional<unsigned> FusedOperand;
    /// Fused or not, the result is the same.
    bool Indifferent;
  };
  /// A store or another effect, apart from the state that it acts on.
  struct Action {
    unsigned Instruction;
    TermId What;
    Condition When;
  };

  std::array<TermId, FirstRegisterSlot> Final{};
  /// Outer loops come before the loops inside them.
  std::vector<Loop> Loops;
  std::vector<Sum> Sums;
  std::vector<Action> Actions;
  /// Each instruction's latest result.
  std::vector<TermId> Results;
  /// The results of products that ptxas may fuse, with their instructions.
  llvm::DenseMap<TermId, unsigned> LooseProducts;
};

} // namespace fpin

#endif
