// The n-th loop of one function is paired with the n-th of the other. All the
// variables that a pair carries are first assumed equal; each round traces both
// functions under the assumption and splits the classes that it contradicts. A
// round that splits nothing is a proof by induction over the passes: equal at
// entry, equal again after a pass, and the same decision to repeat. Only that
// last round has to be trusted.
#include "verify/prover/Induction.h"
#include "verify/isa/Symbols.h"
#include "verify/prover/LoopShapes.h"
#include "verify/prover/TermPrinter.h"
#include "verify/prover/Tracer.h"
#include "verify/terms/IntegerTerms.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace fpin {
namespace {

using Classes = std::map<CarriedKey, unsigned>;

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
      if (Split && !G.Conditions.overflowed())
        continue;
      Reason Why = conclude(Pair->Terms, Old, New);
      if (G.Conditions.overflowed())
        return Obstacle{tooIntricate()};
      if (!Why && any_of(New.BarriersBefore, [&Old = Old](const auto &Load) {
            return Load.second > Old.BarriersBefore.lookup(Load.first);
          }))
        Why = {Cause::EffectMismatch, "a load has moved down past a barrier"};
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
    Options.IgnoresLayout = Way.IgnoresLayout;
    Options.FollowsSharedMemory = Way.FollowsSharedMemory;
    if (Way.IgnoresLayout && Side == 1)
      Options.Refines = &Subjects[0]->Function;
    Options.PassesBarriers = Way.PassesBarriers;
    Options.NotesIndices = !Subjects[1]->HasOldIndices;
    if (Side == 1)
      Options.Renamed =
          renamedSharedArrays(Subjects[0]->Module, Subjects[0]->Function,
                              Subjects[1]->Module, Subjects[1]->Function);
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

} // namespace

std::optional<Obstacle> attemptProof(std::array<const Subject *, 2> Subjects,
                                     std::array<const ControlFlow *, 2> Flows,
                                     ArrayRef<Case> Within, Tactic Way) {
  TimeTraceScope Step("attempt");
  return ProofAttempt(Subjects, Flows, Within, std::move(Way)).run();
}

} // namespace fpin
