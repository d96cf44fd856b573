#include "verify/prover/Prover.h"
#include "verify/isa/Symbols.h"
#include "verify/prover/Induction.h"
#include "verify/prover/LoopShapes.h"
#include "verify/prover/Machine.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace fpin {
namespace {

bool isInLoops(const Obstacle &Found) {
  return Found.Why.Kind == Cause::LoopShapeMismatch ||
         Found.Why.Kind == Cause::LoopCountMismatch;
}

/// Tries one tactic after another, the cheapest first.
class Strategy {
public:
  Strategy(std::array<const Subject *, 2> Subjects,
           std::array<const ControlFlow *, 2> Flows,
           function_ref<bool()> IsHopeless)
      : Subjects(Subjects), Flows(Flows), IsHopeless(IsHopeless) {}

  std::optional<Obstacle> run() {
    std::optional<Obstacle> Result = pairLoopsAsTheyAre();
    // Terms with a thread's bits say less to a reader. But between releases,
    // any others part at the first spelling of a layout.
    if (Result && Result->Traces && Subjects[0]->InLockstep && !givesUp()) {
      SaveAndRestore ByBits(IgnoresLayout, true);
      std::optional<Obstacle> Deeper = pairLoopsAsTheyAre();
      if (!Deeper)
        return std::nullopt;
      if (Subjects[1]->IsOfOtherRelease)
        Result = std::move(Deeper);
    }
    if (!Result || !Result->Traces || !isInLoops(*Result) || givesUp())
      return Result;
    // The parameters of a device function differ from thread to thread.
    std::optional<TermId> Switch = Subjects[0]->Function.IsKernel
                                       ? findSwitch(*Result->Traces)
                                       : std::nullopt;
    std::optional<Obstacle> Further =
        Switch && Within.size() < MaxSwitches
            ? proveBothSides(Result->Traces->Graph, *Switch)
            : regroupLoops();
    // Once the loops match, what still differs is the real obstacle.
    return !Further || (Further->Traces && !isInLoops(*Further)) ||
                   Further->Instruction
               ? std::move(Further)
               : std::move(Result);
  }

private:
  static constexpr size_t MaxSwitches = 3, MaxRegroupings = 12;

  bool givesUp() const { return IsHopeless && IsHopeless(); }
  bool runsInLockstep() const {
    return Subjects[0]->InLockstep && Subjects[1]->InLockstep &&
           lockstepThreads(Subjects[0]->Function);
  }
  std::optional<Obstacle> attempt(Tactic Way) const {
    Way.IgnoresLayout = IgnoresLayout;
    Way.InLockstep |= IgnoresLayout && runsInLockstep();
    return attemptProof(Subjects, Flows, Within, std::move(Way));
  }

  /// Following a matrix product through shared memory takes a term for each
  /// instruction and thread, which a long kernel is spared where it can be.
  bool differOnlyInSpellingOfLayout() const {
    constexpr size_t ManyInstructions = 2000;
    return Subjects[0]->Function.Instructions.size() > ManyInstructions &&
           !attemptProof(Subjects, Flows, Within,
                         {.InLockstep = true,
                          .IgnoresLayout = true,
                          .FollowsSharedMemory = false});
  }

  std::optional<Obstacle> pairLoopsAsTheyAre() const {
    std::optional<Obstacle> Result = attempt({});
    // Every other tactic meets the same conditions, and more.
    if (Result && Result->Why.Kind == Cause::IntricateConditions)
      return Result;
    if (Result && Result->Traces && !runsInLockstep() &&
        barriersOrderNoGlobalWrite(Subjects[0]->Function, *Flows[0]) &&
        barriersOrderNoGlobalWrite(Subjects[1]->Function, *Flows[1]) &&
        !attempt({.PassesBarriers = true}))
      return std::nullopt;
    if (Result && runsInLockstep() && !IgnoresLayout)
      Result = differOnlyInSpellingOfLayout() ? std::nullopt
                                              : attempt({.InLockstep = true});
    // An fma is one instruction for two, so the compiler may unroll it further.
    auto HasLoop = [](const ControlFlow *Flow) {
      return any_of(Flow->Blocks,
                    [](const auto &B) { return B.isLoopHeader(); });
    };
    if (!Result || none_of(Flows, HasLoop) || givesUp())
      return Result;
    bool HasSameLoops = Result->Why.Kind != Cause::LoopShapeMismatch;
    std::optional<Obstacle> Unrolled = attempt({.Unroll = true});
    if (!Unrolled ||
        (isInLoops(*Result) && Unrolled->Traces && !isInLoops(*Unrolled)))
      Result = std::move(Unrolled);
    if (!Result || !Result->Traces ||
        Result->Why.Kind == Cause::LoopShapeMismatch)
      return Result;
    // It may also index an array where it had advanced a pointer.
    std::optional<Obstacle> Counted =
        attempt({.Unroll = !HasSameLoops, .CountsPasses = true});
    return !Counted || Counted->Instruction ? std::move(Counted)
                                            : std::move(Result);
  }

  std::optional<Obstacle> proveBothSides(const TermGraph &G, TermId Atom) {
    for (bool Holds : {true, false}) {
      Within.push_back({&G, Atom, Holds});
      std::optional<Obstacle> Found = run();
      Within.pop_back();
      if (Found)
        return Found;
    }
    return std::nullopt;
  }

  /// Unrolls one loop after another as the other build has it.
  std::optional<Obstacle> regroupLoops() {
    Tactic Way{.CountsPasses = true};
    std::optional<Obstacle> Best = attempt(Way);
    for (bool Advanced = true; Best && Best->Traces && isInLoops(*Best) &&
                               std::exchange(Advanced, false);)
      for (auto [Side, Header, Passes] :
           suggestGroupings(*Best->Traces, Flows)) {
        Tactic Next = Way;
        if (!Next.Groupings[Side].emplace(Header, Passes).second ||
            ++Regroupings > MaxRegroupings)
          break;
        std::optional<Obstacle> Found = attempt(Next);
        Advanced = !Found || Found->Instruction ||
                   (Found->Traces &&
                    countMatchingLoops(*Found->Traces) >
                        countMatchingLoops(*Best->Traces) + Passes.RestIsLoop);
        if (Advanced) {
          Way = std::move(Next);
          Best = std::move(Found);
          break;
        }
      }
    return Best;
  }

  std::array<const Subject *, 2> Subjects;
  std::array<const ControlFlow *, 2> Flows;
  function_ref<bool()> IsHopeless;
  std::vector<Case> Within;
  size_t Regroupings = 0;
  bool IgnoresLayout = false;
};

} // namespace

std::optional<Obstacle> prove(const Subject &Old, const Subject &New,
                              function_ref<bool()> IsHopeless) {
  if (!haveSameInterface(Old.Function, New.Function))
    return Obstacle{{Cause::InterfaceChanged,
                     "its parameters or launch bounds are not the same"}};
  if (!Old.Function.Defined)
    return std::nullopt;
  Expected<ControlFlow> OldFlow = ControlFlow::analyse(Old.Function);
  if (!OldFlow)
    return Obstacle{reasonOf(OldFlow.takeError())};
  Expected<ControlFlow> NewFlow = ControlFlow::analyse(New.Function);
  if (!NewFlow)
    return Obstacle{reasonOf(NewFlow.takeError())};

  return Strategy({&Old, &New}, {&*OldFlow, &*NewFlow}, IsHopeless).run();
}

} // namespace fpin
