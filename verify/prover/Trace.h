// What the symbolic run of a function takes, and what it leaves behind.
#ifndef FPIN_VERIFY_PROVER_TRACE_H
#define FPIN_VERIFY_PROVER_TRACE_H

#include "verify/isa/Ptx.h"
#include "verify/terms/FloatTerms.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include <array>
#include <functional>
#include <map>
#include <set>

namespace fpin {

/// What ptxas made of one PTX instruction, where that is not just what it says.
struct Contraction {
  enum KindType : uint8_t {
    AsWritten,
    /// A sum that takes the unrounded product of instruction `Product`.
    Fused,
    /// The machine code does not show it beyond doubt. A sum still names a
    /// `Product` that it could have taken, if it has one.
    Unclear,
    /// No choice of ptxas: an fma that is to be read as a product and a sum.
    Split,
  };
  KindType Kind = AsWritten;
  /// Which of the sum's two operands the product is.
  unsigned Operand = 0;
  std::optional<unsigned> Product = std::nullopt;
  bool Negated = false;

  /// ptxas worked its result out in advance, and got these bits. Beside a
  /// `Leftover`, they do not show the sign.
  std::optional<uint64_t> Constant = std::nullopt;
  /// How its machine code departs from the known lowering. The result is then
  /// an unknown function of what the PTX computes, which equals only that of a
  /// build with the same departure.
  std::string Leftover = {};
  /// Likewise, if it can see the sign of a NaN: how that sign was made, and the
  /// loads whose NaNs it may come from.
  std::string NanSign = {};
  std::vector<unsigned> NanSources = {};

  bool departs() const {
    return Constant || !Leftover.empty() || !NanSign.empty();
  }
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

/// Is told of each lane of floating arithmetic, and gives an fma its term. What
/// ptxas left in doubt then reads as its PTX does, so such a trace is for
/// looking at, and proves nothing.
class ArithmeticListener {
public:
  virtual ~ArithmeticListener() = default;
  virtual void product(unsigned Instruction, TermId Value) = 0;
  virtual void sum(unsigned Instruction, FloatMode Mode,
                   std::array<TermId, 2> Operands) = 0;
  /// \p ProductOperand is the side of the sum on which the product stands.
  virtual TermId fma(unsigned Instruction, FloatMode Mode,
                     std::array<TermId, 2> Factors, TermId Addend,
                     unsigned ProductOperand) = 0;
};

/// One variable of one run of a loop.
struct CarriedKey {
  unsigned Header, Run, SlotIndex;

  auto operator<=>(const CarriedKey &) const = default;
};

/// How a compiler unrolls a loop of unknown length: one loop makes whole groups
/// of passes, and the rest follow in a second loop, or one by one.
struct Grouping {
  /// A power of two.
  unsigned Size;
  bool RestIsLoop;
};

struct TraceOptions {
  const Contractions *Ptxas = nullptr;
  /// Runs a loop pass by pass if its trip count is a constant.
  bool UnrollConstantLoops = false;
  /// Writes a variable that moves by the same step in each pass as its first
  /// value plus so many steps. An index and a pointer then look alike. So do a
  /// variable and one that carries its negative.
  bool CountsPasses = false;
  /// By header, the loops to run so. It takes `CountsPasses`.
  std::map<unsigned, Grouping> Groupings = {};
  /// Carried variables of one class are assumed equal. Unset, none are.
  std::function<unsigned(CarriedKey)> ClassOf = nullptr;
  /// Follows shuffles and shared memory from thread to thread; see Lockstep.h.
  bool InLockstep = false;
  /// Gives one term to all the ways of spelling a layout (see ThreadBits.cpp),
  /// of choosing threads, and of ordering a maximum.
  bool IgnoresLayout = false;
  /// In lockstep: if not, what is read from shared memory rests on its history.
  bool FollowsSharedMemory = true;
  /// For the new version, if its barriers may be more than this old one's.
  const ptx::Function *Refines = nullptr;
  /// Keeps barriers out of the history of global memory. That is exact if no
  /// write to it comes before one, and no load moves down past one.
  bool PassesBarriers = false;
  /// Fills Trace::Indices, whose conditions can be large.
  bool NotesIndices = false;
  /// For the new version: the identities that its renamed variables had.
  std::map<const ptx::Variable *, std::string> Renamed = {};
  ArithmeticListener *Listener = nullptr;
};

struct Trace {
  struct Carried {
    CarriedKey Key;
    TermId Symbol, Initial, Next;
  };
  /// After a loop, its symbols stand for their values in its last pass.
  struct Loop {
    /// The last branch of its text, which decides whether to go round again.
    unsigned Latch = 0;
    Condition Entered = Never, Repeats = Never;
    std::vector<Carried> Variables;
  };
  /// A store or another effect, apart from the state that it acts on.
  struct Action {
    unsigned Instruction;
    TermId What;
    Condition When;
  };

  std::array<TermId, FirstRegisterSlot> Final{};
  /// It holds for all values, which its atoms alone do not show.
  Condition Facts = Always;
  /// Outer loops come before the loops inside them.
  std::vector<Loop> Loops;
  std::vector<Action> Actions;
  /// Each instruction's latest result.
  std::vector<TermId> Results;
  /// Every write of a register, with its instruction, in the order of the run.
  std::vector<std::pair<TermId, unsigned>> Writes;
  /// The 32-bit sums that were taken not to wrap round: the first access that
  /// each is an index of, and when any of them runs.
  llvm::MapVector<TermId, std::pair<unsigned, Condition>> Indices;
  /// With `PassesBarriers`: how many had run before the last of each load.
  llvm::DenseMap<TermId, unsigned> BarriersBefore;
};

/// The variable of \p Loops that the `Op::Carried` term \p Symbol stands for,
/// if they have one.
const Trace::Carried *
carriedBy(const TermGraph &G, llvm::ArrayRef<Trace::Loop> Loops, TermId Symbol);

} // namespace fpin

#endif
