#include "verify/isa/Barriers.h"
#include "verify/isa/Opcodes.h"
#include <set>

using namespace llvm;

namespace fpin {
namespace {

/// What an instruction does to one memory. An asynchronous copy starts at one
/// instruction, and ends at another.
struct Access {
  bool Starts = false, Ends = false, Writes = false;
};
constexpr Access Reads{true, true, false}, Writes{true, true, true};

Access accessOf(const ptx::Instruction &I, StateSpace Memory) {
  bool IsShared = Memory == StateSpace::Shared;
  Behaviour Kind = behaviourOf(I);
  if (Kind == Behaviour::Pure || Kind == Behaviour::Jump ||
      Kind == Behaviour::Warp || isPlainBarrier(I))
    return {};
  if (Kind == Behaviour::Load || Kind == Behaviour::Store || isGlobalAtomic(I))
    return I.Space != Memory && I.Space != StateSpace::Generic ? Access()
           : Kind == Behaviour::Load                           ? Reads
                                                               : Writes;
  if (I.is(Opcode::Ldmatrix, Opcode::Stmatrix, Opcode::Wgmma))
    return !IsShared ? Access() : I.is(Opcode::Stmatrix) ? Writes : Reads;
  if (!I.is(Opcode::Cp) || I.has("bulk") || I.has("mbarrier"))
    return Writes;
  if (I.has("commit_group"))
    return {};
  return {.Starts = true, .Ends = !I.has("global"), .Writes = IsShared};
}

bool isBlockBarrier(const ptx::Instruction &I) {
  return isPlainBarrier(I) && !I.has("warp");
}

bool synchronises(const ptx::Instruction &I) {
  return isPlainBarrier(I) || (I.is(Opcode::Fence) && I.has("proxy"));
}

/// The instructions that reach global memory or a matrix unit, on which two
/// builds of one source mostly agree.
struct Landmarks {
  std::vector<Opcode> Codes;
  /// How many come before each instruction.
  std::vector<size_t> Places;

  explicit Landmarks(const ptx::Function &F) {
    for (const ptx::Instruction &I : F.Instructions) {
      Places.push_back(Codes.size());
      if (!synchronises(I) &&
          (I.is(Opcode::Wgmma) || accessOf(I, StateSpace::Global).Starts))
        Codes.push_back(I.is(OpcodeFacts::Atomic) ? Opcode::Atom : I.Code);
    }
  }
};

/// A guess, and any is sound.
BitVector addedTo(const ptx::Function &Old, const ptx::Function &New) {
  Landmarks Before(Old), After(New);
  size_t Shared = std::ranges::mismatch(Before.Codes, After.Codes).in1 -
                  Before.Codes.begin();
  std::set<std::pair<size_t, StringRef>> Known;
  for (auto [Place, I] : zip(Before.Places, Old.Instructions))
    Known.emplace(Place, I.Mnemonic);
  BitVector Added(New.Instructions.size());
  for (auto [Index, Place, I] : enumerate(After.Places, New.Instructions))
    Added[Index] = Place <= Shared && synchronises(I) &&
                   !Known.contains({Place, I.Mnemonic});
  return Added;
}

/// What lies on some path to, or from, each instruction.
class Neighbours {
public:
  enum Mark : uint8_t {
    AnyAccess = 1,
    /// With no barrier of the whole block in between.
    NearWrite = 2,
  };

  Neighbours(const ptx::Function &F, const ControlFlow &Flow,
             ArrayRef<Access> Accesses, const BitVector &Added, bool LooksBack)
      : Marks(F.Instructions.size()) {
    std::vector<unsigned> AtBorder(Flow.Blocks.size());
    for (bool HasGrown = true; std::exchange(HasGrown, false);)
      for (auto [Number, B] : enumerate(Flow.Blocks)) {
        unsigned Seen = AtBorder[Number];
        for (unsigned Step = 0; Step < B.End - B.Begin; ++Step) {
          unsigned At = LooksBack ? B.Begin + Step : B.End - 1 - Step;
          Marks[At] = Seen;
          if (isBlockBarrier(F.Instructions[At]) && !Added[At])
            Seen &= ~NearWrite;
          if (Access Own = Accesses[At]; LooksBack ? Own.Ends : Own.Starts)
            Seen |= AnyAccess | (Own.Writes ? NearWrite : 0);
        }
        for (unsigned Next : LooksBack ? B.Successors : B.Predecessors) {
          HasGrown |= (Seen & ~AtBorder[Next]) != 0;
          AtBorder[Next] |= Seen;
        }
      }
  }

  bool has(unsigned Instruction, Mark Wanted) const {
    return Marks[Instruction] & Wanted;
  }

private:
  std::vector<uint8_t> Marks;
};

BitVector neededFor(StateSpace Memory, const ptx::Function &F,
                    const ControlFlow &Flow, const BitVector &Added) {
  std::vector<Access> Accesses;
  Accesses.reserve(F.Instructions.size());
  for (auto [Index, I] : enumerate(F.Instructions))
    Accesses.push_back(Added[Index] ? Access() : accessOf(I, Memory));
  Neighbours Before(F, Flow, Accesses, Added, /*LooksBack=*/true),
      After(F, Flow, Accesses, Added, /*LooksBack=*/false);
  BitVector Needed(F.Instructions.size());
  for (const ControlFlow::Block &B : Flow.Blocks) {
    // Of two barriers with no access between them, the second orders nothing.
    bool IsOrdered = false;
    for (unsigned At = B.Begin; At < B.End; ++At) {
      IsOrdered &= !Accesses[At].Starts;
      Needed[At] = isPlainBarrier(F.Instructions[At]) && !Added[At] &&
                   !IsOrdered &&
                   ((Before.has(At, Neighbours::NearWrite) &&
                     After.has(At, Neighbours::AnyAccess)) ||
                    (Before.has(At, Neighbours::AnyAccess) &&
                     After.has(At, Neighbours::NearWrite)));
      IsOrdered |= Needed[At] && isBlockBarrier(F.Instructions[At]);
    }
  }
  return Needed;
}

} // namespace

bool isPlainBarrier(const ptx::Instruction &I) {
  bool WholeBlock = I.Mnemonic == "bar.sync";
  return (WholeBlock || I.Mnemonic == "bar.warp.sync") && !I.Guard &&
         I.Operands.size() == 1 &&
         I.Operands[0].Kind == ptx::Operand::Integer &&
         Lo_32(I.Operands[0].Value) == (WholeBlock ? 0 : UINT32_MAX);
}

Barriers barriersOf(const ptx::Function &F, const ControlFlow &Flow,
                    const ptx::Function *Old) {
  BitVector Added = Old ? addedTo(*Old, F) : BitVector(F.Instructions.size());
  return {neededFor(StateSpace::Global, F, Flow, Added),
          neededFor(StateSpace::Shared, F, Flow, Added), Added,
          Old && none_of(Old->Instructions, [](const ptx::Instruction &I) {
            return I.Mnemonic == BulkWait;
          })};
}

bool barriersOrderNoGlobalWrite(const ptx::Function &F,
                                const ControlFlow &Flow) {
  std::vector<Access> Stores;
  Stores.reserve(F.Instructions.size());
  for (const ptx::Instruction &I : F.Instructions)
    Stores.push_back(accessOf(I, StateSpace::Global).Writes ? Writes
                                                            : Access());
  Neighbours Before(F, Flow, Stores, BitVector(Stores.size()),
                    /*LooksBack=*/true);
  bool HasBarrier = false;
  for (auto [Index, I] : enumerate(F.Instructions)) {
    HasBarrier |= I.is(OpcodeFacts::Barrier);
    if (I.is(OpcodeFacts::Barrier) &&
        (!isPlainBarrier(I) || Before.has(Index, Neighbours::AnyAccess)))
      return false;
  }
  return F.IsKernel && HasBarrier;
}

} // namespace fpin
