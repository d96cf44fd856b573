#include "verify/observe/Latitude.h"
#include "verify/isa/ControlFlow.h"
#include "verify/isa/Opcodes.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace fpin {
namespace {

class LatitudeFinder {
public:
  LatitudeFinder(const ptx::Function &F, const ControlFlow &Flow)
      : F(F), Flow(Flow) {
    for (const ptx::Instruction &I : F.Instructions)
      if (I.is(Opcode::St) && I.Space == StateSpace::Shared &&
          I.Operands.size() > 1)
        Sent.insert_range(sourcesOf(I.Operands[1], movesOnly));
  }

  bool isSharedSum(unsigned Index) const {
    return any_of(addendsOf(Index), [&](const ptx::Operand &Each) {
      return any_of(sourcesOf(Each, movesOnly), [&](unsigned From) {
        const ptx::Instruction &I = F.Instructions[From];
        return I.is(Opcode::Shfl) ||
               (I.is(Opcode::Ld) && I.Space == StateSpace::Shared &&
                Sent.contains(Index));
      });
    });
  }

  bool isStridedSum(unsigned Index) const {
    auto Adds = [](const ptx::Instruction &I) {
      return movesOnly(I) || I.is(OpcodeFacts::Adds);
    };
    const ControlFlow::Block *Loop = loopAround(Index);
    if (!Loop || none_of(addendsOf(Index), [&](const ptx::Operand &Each) {
          return sourcesOf(Each, Adds).contains(Index);
        }))
      return false;
    auto IsIndex = [](const ptx::Instruction &I) {
      return behaviourOf(I) == Behaviour::Pure && !touchesFloats(I);
    };
    for (unsigned Block : Loop->LoopBlocks.set_bits())
      for (unsigned At = Flow.Blocks[Block].Begin; At < Flow.Blocks[Block].End;
           ++At) {
        const ptx::Instruction &Step = F.Instructions[At];
        if (!Step.is(Opcode::Add) || touchesFloats(Step) ||
            Step.Operands.size() != 3)
          continue;
        for (unsigned Side : {1, 2})
          if (sourcesOf(Step.Operands[Side], Adds).contains(At) &&
              any_of(sourcesOf(Step.Operands[3 - Side], IsIndex),
                     [&](unsigned From) {
                       StringRef Name =
                           F.Instructions[From].Operands.back().Name;
                       return Name.starts_with("%ntid") ||
                              Name.starts_with("%nctaid");
                     }))
            return true;
      }
    return false;
  }

private:
  static bool movesOnly(const ptx::Instruction &I) {
    return I.is(Opcode::Mov, Opcode::Selp, Opcode::Cvt);
  }

  ArrayRef<ptx::Operand> addendsOf(unsigned Index) const {
    const ptx::Instruction &I = F.Instructions[Index];
    return ArrayRef(I.Operands).take_back(I.is(Opcode::Fma) ? 1 : 2);
  }

  /// The innermost.
  const ControlFlow::Block *loopAround(unsigned Index) const {
    const ControlFlow::Block *Found = nullptr;
    for (const ControlFlow::Block &Each : Flow.Blocks)
      if (Each.isLoopHeader() && Each.LoopBlocks[Flow.blockOf(Index)] &&
          (!Found || Each.LoopBlocks.count() < Found->LoopBlocks.count()))
        Found = &Each;
    return Found;
  }

  /// The instructions that \p Of comes from, through those that \p Passes.
  SetVector<unsigned>
  sourcesOf(const ptx::Operand &Of,
            function_ref<bool(const ptx::Instruction &)> Passes) const {
    constexpr size_t MaxSources = 256;
    SetVector<unsigned> Found;
    auto Add = [&](const ptx::Operand &Whole) {
      for (const ptx::Operand &Each :
           concat<const ptx::Operand>(ArrayRef(Whole), Whole.Items))
        if (Each.Kind == ptx::Operand::Register)
          Found.insert_range(Flow.writersOf(Each.Value));
    };
    Add(Of);
    for (size_t At = 0; At < std::min(Found.size(), MaxSources); ++At)
      if (const ptx::Instruction &I = F.Instructions[Found[At]]; Passes(I))
        for_each(drop_begin(I.Operands), Add);
    return Found;
  }

  const ptx::Function &F;
  const ControlFlow &Flow;
  /// Those whose results go to shared memory.
  DenseSet<unsigned> Sent;
};

} // namespace

std::vector<std::pair<unsigned, Latitude>> latitudeIn(const ptx::Function &F) {
  std::optional<ControlFlow> Flow = expectedToOptional(ControlFlow::analyse(F));
  std::optional<LatitudeFinder> Sums;
  if (Flow)
    Sums.emplace(F, *Flow);
  std::vector<std::pair<unsigned, Latitude>> Found;
  for (auto [Index, I] : enumerate(F.Instructions)) {
    bool IsApproximate = I.has("approx") || I.has("full"),
         IsSum = Sums && I.is(OpcodeFacts::Adds) && touchesFloats(I);
    for (auto [Holds, Kind] :
         {std::pair{IsApproximate && I.is(Opcode::Div, Opcode::Rcp),
                    Latitude::ApproximateDivision},
          {IsApproximate && !I.is(Opcode::Div, Opcode::Rcp),
           Latitude::ApproximateFunction},
          {I.has("ftz") && !IsApproximate, Latitude::Flushes},
          {I.has("tf32") && I.is(Opcode::Mma, Opcode::Wgmma, Opcode::Wmma),
           Latitude::Tf32},
          {I.is(Opcode::Tcgen05) && I.has("kind::tf32"), Latitude::Tf32},
          {I.is(OpcodeFacts::Atomic) && touchesFloats(I) && I.has("add"),
           Latitude::Atomic},
          {IsSum && Sums->isSharedSum(Index), Latitude::SharedSum},
          {IsSum && Sums->isStridedSum(Index), Latitude::StridedSum}})
      if (Holds)
        Found.emplace_back(Index, Kind);
  }
  return Found;
}

} // namespace fpin
