// The n-th loop of one function is paired with the n-th of the other. All the
// variables that a pair carries are first assumed equal; each round traces both
// functions under the assumption and splits the classes that it contradicts. A
// round that splits nothing is a proof by induction over the passes: equal at
// entry, equal again after a pass, and the same decision to repeat. Only that
// last round has to be trusted.
#include "verify/prover/Prover.h"
#include "verify/isa/Symbols.h"
#include "verify/prover/Equality.h"
#include "verify/prover/LoopShapes.h"
#include "verify/prover/Machine.h"
#include "verify/prover/TermPrinter.h"
#include "verify/prover/Tracer.h"
#include <map>

using namespace llvm;

namespace fpin {
namespace {

using Classes = std::map<CarriedKey, unsigned>;

/// See TraceOptions.
struct Tactic {
  bool Unroll = false, InLockstep = false, CountsPasses = false;
  std::array<std::map<unsigned, Grouping>, 2> Groupings = {};
};

/// One side of a test of the parameters. The two sides make up all launches.
struct Case {
  const TermGraph *Graph;
  TermId Atom;
  bool Holds;
};

bool isInLoops(const Obstacle &Found) {
  return Found.Why.Kind == Cause::LoopShapeMismatch ||
         Found.Why.Kind == Cause::LoopCountMismatch;
}

class ProofAttempt {
public:
  ProofAttempt(std::array<const Subject *, 2> Subjects,
               std::array<const ControlFlow *, 2> Flows, ArrayRef<Case> Within,
               Tactic Way)
      : Subjects(Subjects), Flows(Flows), Within(Within), Way(std::move(Way)) {}

  std::optional<Obstacle> run() {
    constexpr unsigned MaxRounds = 200;
    for (unsigned Round = 0; Round < MaxRounds; ++Round) {
      auto Pair = std::make_unique<TracedPair>();
      TermGraph &G = Pair->Graph;
      for (const Case &Each : Within)
        G.assume(copyInto(G, *Each.Graph, Each.Atom), Each.Holds);
      for (unsigned Side : {0, 1}) {
        TraceResult Traced = trace(G, Side);
        if (Traced.Problem)
          return Obstacle{Traced.Problem};
        Pair->Sides[Side] = std::move(static_cast<Trace &>(Traced));
      }
      const auto &[Old, New] = Pair->Sides;
      Facts = G.Conditions.both(Old.Facts, New.Facts);
      bool Split = false;
      for (auto [A, B] : zip(Old.Loops, New.Loops))
        Split |= refine(G, Pair->Terms, {&A, &B});
      if (Split)
        continue;
      Reason Why = conclude(Pair->Terms, Old, New);
      if (G.Conditions.overflowed())
        return Obstacle{tooIntricate()};
      if (!Why)
        return Subjects[1]->HasOldIndices ? std::nullopt
                                          : findNarrowedIndex(*Pair);
      return Obstacle{Why, std::move(Pair)};
    }
    return Obstacle{
        {Cause::NoFixedPoint, "the prover found no fixed point for its loops"}};
  }

private:
  TraceResult trace(TermGraph &G, unsigned Side) {
    TraceOptions Options;
    Options.Ptxas = &Subjects[Side]->Ptxas;
    Options.UnrollConstantLoops = Way.Unroll;
    Options.InLockstep = Way.InLockstep;
    Options.CountsPasses = Way.CountsPasses;
    Options.Groupings = Way.Groupings[Side];
    Options.ClassOf = [&](CarriedKey Key) { return Assumed[Side][Key]; };
    return traceFunction(G, Subjects[Side]->Module, Subjects[Side]->Function,
                         *Flows[Side], Options);
  }

  /// Returns whether a class had to be split.
  bool refine(TermGraph &G, Equality &Terms,
              std::array<const Trace::Loop *, 2> Pair) {
    // `conclude` checks that the new loop runs when the old one does.
    Condition Entered = G.Conditions.both(Facts, Pair[0]->Entered);
    Condition Repeats = G.Conditions.both(Entered, Pair[0]->Repeats);
    struct Group {
      const Trace::Carried *First;
      unsigned Class;
    };
    std::map<TermId, std::vector<Group>> GroupsOfSymbol;
    bool Split = false;
    for (unsigned Side : {0, 1})
      for (const Trace::Carried &V : Pair[Side]->Variables) {
        assert(G.width(V.Initial) == G.width(V.Symbol) &&
               G.width(V.Next) == G.width(V.Symbol) &&
               "a variable keeps its width");
        std::vector<Group> &Groups = GroupsOfSymbol[V.Symbol];
        auto It = find_if(Groups, [&](const Group &Other) {
          return V.Initial == Other.First->Initial &&
                 V.Next == Other.First->Next;
        });
        if (It == Groups.end())
          It = find_if(Groups, [&](const Group &Other) {
            return Terms.equal(V.Initial, Other.First->Initial, Entered) &&
                   Terms.equal(V.Next, Other.First->Next, Repeats);
          });
        unsigned &Class = Assumed[Side][V.Key];
        if (It != Groups.end()) {
          Class = It->Class;
          continue;
        }
        if (!Groups.empty()) {
          Class = ++LastClass;
          Split = true;
        }
        Groups.push_back({&V, Class});
      }
    return Split;
  }

  /// No reason means a proof.
  Reason conclude(Equality &Terms, const Trace &Old, const Trace &New) const {
    if (Old.Loops.size() != New.Loops.size())
      return otherLoopShape(Old.Loops.size(), New.Loops.size());
    bool Same = true;
    for (auto [A, B] : zip(Old.Loops, New.Loops)) {
      if (!Terms.agree(A.Entered, B.Entered, Facts) ||
          !Terms.agree(A.Repeats, B.Repeats, A.Entered))
        return {Cause::LoopCountMismatch, "a loop's condition is not the same"};
      // A loop that never ends has effects that no final state shows.
      Same &= visibleHistories(A) == visibleHistories(B);
    }
    // A device function's caller may see local memory, through a pointer.
    for (Slot S : {GlobalMemory, SharedMemory, WarpExchanges, LocalMemory})
      if (S == LocalMemory ? !Subjects[0]->Function.IsKernel : isVisible(S))
        Same = Same && Terms.equal(Old.Final[S], New.Final[S], Facts);
    return Same ? Reason()
                : Reason{
                      Cause::EffectMismatch,
                      "its effects are not the same, or come in another order"};
  }

  /// The new version may not lean on an assumption that the old did not need.
  static std::optional<Obstacle> findNarrowedIndex(TracedPair &Pair) {
    const auto &Before = Pair.Sides[0].Indices;
    IntegerTerms Integers(Pair.Graph);
    Bdd &Logic = Pair.Graph.Conditions;
    for (auto [Index, Use] : Pair.Sides[1].Indices) {
      auto [Access, When] = Use;
      if (Before.contains(Index) && Before.lookup(Index).second == When)
        continue;
      // What lies between two indices that do not wrap does not wrap either.
      Condition Lower = Never, Upper = Never;
      for (auto [Other, OldUse] : Before) {
        std::optional<int64_t> Gap = Integers.distance(Other, Index);
        if (!Gap && Pair.Terms.equal(Other, Index, When))
          Gap = 0;
        if (Gap && *Gap >= 0)
          Lower = Logic.either(Lower, OldUse.second);
        if (Gap && *Gap <= 0)
          Upper = Logic.either(Upper, OldUse.second);
      }
      if (!Pair.Terms.agree(When, Logic.both(Lower, Upper), When) ||
          Logic.overflowed())
        return Obstacle{.Why = {Cause::IndexNarrowed,
                                "only the new version computes the index " +
                                    printTerm(Pair.Graph, Index) +
                                    " in 32 bits, where it can overflow"},
                        .Instruction = Access};
    }
    return std::nullopt;
  }

  /// In lockstep, shared memory matters only through what is read from it.
  bool isVisible(unsigned At) const {
    return At < LocalMemory && !(Way.InLockstep && At == SharedMemory);
  }

  std::vector<std::pair<unsigned, TermId>>
  visibleHistories(const Trace::Loop &Loop) const {
    std::vector<std::pair<unsigned, TermId>> Histories;
    for (const Trace::Carried &V : Loop.Variables)
      if (unsigned At = V.Key.SlotIndex; isVisible(At))
        Histories.emplace_back(At, V.Symbol);
    return Histories;
  }

  std::array<const Subject *, 2> Subjects;
  std::array<const ControlFlow *, 2> Flows;
  ArrayRef<Case> Within;
  Tactic Way;
  std::array<Classes, 2> Assumed;
  unsigned LastClass = 0;
  Condition Facts = Always;
};

/// Tries one tactic after another, the cheapest first.
class Strategy {
public:
  Strategy(std::array<const Subject *, 2> Subjects,
           std::array<const ControlFlow *, 2> Flows,
           function_ref<bool()> IsHopeless)
      : Subjects(Subjects), Flows(Flows), IsHopeless(IsHopeless) {}

  std::optional<Obstacle> run() {
    std::optional<Obstacle> Result = pairLoopsAsTheyAre();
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
  std::optional<Obstacle> attempt(Tactic Way) const {
    return ProofAttempt(Subjects, Flows, Within, std::move(Way)).run();
  }

  std::optional<Obstacle> pairLoopsAsTheyAre() const {
    std::optional<Obstacle> Result = attempt({});
    if (Result && Subjects[0]->InLockstep && Subjects[1]->InLockstep &&
        lockstepThreads(Subjects[0]->Function))
      Result = attempt({.InLockstep = true});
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
};

} // namespace

Reason otherLoopShape(size_t OldLoops, size_t NewLoops) {
  return {Cause::LoopShapeMismatch,
          "the compiler shaped its loops differently (" +
              counted(OldLoops, "loop") + ", then " + std::to_string(NewLoops) +
              ")"};
}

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
