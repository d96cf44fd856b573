#include "verify/prover/Tracer.h"
#include "verify/prover/Machine.h"
#include "verify/prover/TripCounts.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace fpin {
namespace {

/// Threads on their way to a block. `When` is relative to the start of the
/// current pass of the innermost loop.
struct Edge {
  unsigned Target;
  Condition When;
  State Slots;
};

/// How one pass through a loop, or through the function, ends.
struct PassResult {
  std::vector<Edge> Repeats, Exits;
};

/// What a trial pass shows of a loop's variables, by slot.
struct Habits {
  /// Where they are the same in all passes.
  DenseMap<unsigned, TermId> Steps;
  /// A pass ends by negating these, so their symbols stand for the opposite.
  DenseMap<unsigned, FloatMode> Negations;
  std::optional<TermId> TripCount;
};

/// A stretch of a loop's passes, of which the number is known.
struct Stretch {
  /// So many make one pass of the loop that stands for it.
  unsigned Size;
  /// A multiple of that.
  TermId Length;
};

class Tracer {
public:
  Tracer(TermGraph &G, const ptx::Module &M, const ptx::Function &F,
         const ControlFlow &Flow, const TraceOptions &Options)
      : G(G), Logic(G.Conditions), Integers(G), F(F), Flow(Flow),
        Options(Options), Runs(Flow.Blocks.size()),
        Thread(G, M, F, Flow, Options, Out) {}

  TraceResult run() {
    State Start = Thread.initialState();
    PassResult End = runPass(0, Start, Always);
    Edge Last = End.Exits.empty() ? Edge{0, Never, Start} : merge(End.Exits);
    std::copy_n(Last.Slots.begin(), Out.Final.size(), Out.Final.begin());
    if (Thread.problem())
      Out.Problem = Thread.problem();
    else if (Logic.overflowed())
      Out.Problem = tooIntricate();
    return std::move(Out);
  }

private:
  bool isLive(unsigned SlotIndex, unsigned Block) const {
    return SlotIndex < FirstRegisterSlot ||
           Flow.Blocks[Block]
               .LiveIn[Thread.slotRegisters()[SlotIndex - FirstRegisterSlot]];
  }

  Edge merge(std::vector<Edge> &Edges) {
    assert(!Edges.empty() && "a block that runs was reached");
    Edge Result = std::move(Edges.back());
    for (Edge &Other : drop_begin(reverse(Edges))) {
      Result.When = Logic.either(Result.When, Other.When);
      Condition Test = Logic.simplify(Other.When, Result.When);
      for (auto [At, Value] : enumerate(Result.Slots))
        if (isLive(At, Result.Target))
          Value = G.select(Test, Other.Slots[At], Value);
    }
    return Result;
  }

  /// Runs from \p Header until each path returns to it or leaves its loop.
  PassResult runPass(unsigned Header, const State &Start, Condition Entered) {
    PassResult Result;
    const ControlFlow::Block &Loop = Flow.Blocks[Header];
    std::map<unsigned, std::vector<Edge>> Pending;
    auto Send = [&](Edge E) {
      if (E.When == Never)
        return;
      if (E.Target == Header)
        Result.Repeats.push_back(std::move(E));
      else if (Loop.isLoopHeader() ? !Loop.LoopBlocks[E.Target]
                                   : E.Target == Flow.exitBlock())
        Result.Exits.push_back(std::move(E));
      else
        Pending[E.Target].push_back(std::move(E));
    };
    runBlock({Header, Always, Start}, Entered, Send);
    for (unsigned Block : Flow.Order) {
      if (Pending.empty())
        break;
      auto Arrived = Pending.extract(Block);
      if (!Arrived)
        continue;
      Edge In = merge(Arrived.mapped());
      if (!Flow.Blocks[Block].isLoopHeader()) {
        runBlock(std::move(In), Entered, Send);
        continue;
      }
      for (Edge &Exit : runLoop(In, Logic.both(Entered, In.When))) {
        Exit.When = Logic.both(In.When, Exit.When);
        Send(std::move(Exit));
      }
    }
    if (!Pending.empty())
      Out.Problem = {Cause::IrreducibleLoop,
                     "the prover cannot order its blocks"};
    return Result;
  }

  void runBlock(Edge In, Condition Entered, function_ref<void(Edge)> Send) {
    const ControlFlow::Block &B = Flow.Blocks[In.Target];
    Steps += B.End - B.Begin + 1;
    Thread.run(B, In.Slots, Logic.both(Entered, In.When));
    ArrayRef<unsigned> Targets = B.Successors;
    Condition Left = In.When;
    auto Branch = [&](unsigned Target, Condition If) {
      Send({Target, Logic.both(Left, If), In.Slots});
      Left = Logic.both(Left, Logic.negate(If));
    };
    if (Targets.size() > 1) {
      const ptx::Instruction &Jump = F.Instructions[B.End - 1];
      if (Jump.Guard)
        Branch(Targets.consume_back(), Logic.negate(Thread.guardOf(Jump)));
      // What remains of a `brx` is its table. An index beyond it is undefined.
      for (unsigned Entry = 0; Entry + 1 < Targets.size(); ++Entry)
        Branch(Targets[Entry], Integers.equal(Thread.read(Jump.Operands[0], 32),
                                              G.constant(32, Entry)));
    }
    Branch(Targets.back(), Always);
  }

  /// Returns the exits, with conditions relative to the loop's entry.
  std::vector<Edge> runLoop(const Edge &In, Condition Entered) {
    assert(Flow.Blocks[In.Target].isLoopHeader() &&
           "a loop is entered at its header");
    if (Options.UnrollConstantLoops)
      if (std::optional<std::vector<Edge>> Exits = unroll(In, Entered))
        return std::move(*Exits);

    Habits Seen = Options.CountsPasses && !IsGuessing ? guessHabits(In, Entered)
                                                      : Habits();
    if (auto It = Options.Groupings.find(In.Target);
        It != Options.Groupings.end() && Seen.TripCount &&
        keepsProductsInside(In.Target))
      return {runInGroups(In, Entered, Seen, It->second)};
    size_t Number = Out.Loops.size();
    PassResult Pass = runByInduction(In, Entered, Seen, std::nullopt);

    // The last pass does not repeat, so exactly one exit is taken in it.
    Condition Care = Logic.negate(Out.Loops[Number].Repeats), Left = Always;
    for (Edge &Exit : Pass.Exits) {
      Condition Taken = &Exit == &Pass.Exits.back()
                            ? Always
                            : Logic.simplify(Exit.When, Care);
      Care = Logic.both(Care, Logic.negate(Exit.When));
      Exit.When = Logic.both(Left, Taken);
      Left = Logic.both(Left, Logic.negate(Taken));
    }
    return std::move(Pass.Exits);
  }

  /// Adds a loop to the trace, and runs its one pass on symbols. The result has
  /// at most one repeat.
  PassResult runByInduction(const Edge &In, Condition Entered,
                            const Habits &Seen, std::optional<Stretch> Part) {
    unsigned Header = In.Target, Run = Runs[Header]++,
             Size = Part ? Part->Size : 1;
    size_t Number = Out.Loops.size();
    Out.Loops.push_back({latchOf(Header), Entered, Never, {}});
    auto Carry = [&](unsigned At, TermId Value) {
      auto It = Seen.Negations.find(At);
      return It == Seen.Negations.end()
                 ? Value
                 : FloatTerms(G, It->second).negate(Value);
    };
    State Start = In.Slots;
    std::vector<Trace::Carried> Variables;
    TermId Count = Seen.Steps.empty() ? NoTerm : Integers.passCount(Number);
    if (Count)
      Variables.push_back({{Header, Run, UINT_MAX},
                           Count,
                           G.constant(64, 0),
                           Integers.offset(Count, 1)});
    for (unsigned At : carriedSlots(Header)) {
      if (TermId Step = Seen.Steps.lookup(At)) {
        Start[At] = advanced(Start[At], Step, times(Count, Size));
        continue;
      }
      CarriedKey Key{Header, Run, At};
      uint64_t Class = IsGuessing        ? GuessedClasses + At
                       : Options.ClassOf ? Options.ClassOf(Key)
                                         : At;
      TermId Symbol =
          G.make({Op::Carried, G.width(Start[At]), Number << 32 | Class});
      Start[At] = Carry(At, Symbol);
      Variables.push_back({Key, Symbol, Carry(At, In.Slots[At]), Symbol});
    }
    PassResult Pass = Part ? runCountedPasses(Header, Start, Entered, Size)
                           : runPass(Header, Start, Entered);
    if (!Pass.Repeats.empty()) {
      Edge Back = merge(Pass.Repeats);
      Out.Loops[Number].Repeats =
          !Part ? Back.When
                : Logic.negate(
                      Integers.equal(passesDone(Number, Size), Part->Length));
      for (Trace::Carried &V : drop_begin(Variables, Count != NoTerm))
        V.Next = Carry(V.Key.SlotIndex, Back.Slots[V.Key.SlotIndex]);
      // This is the induction that makes the guess a fact.
      for (auto [At, Step] : Seen.Steps)
        if (Back.Slots[At] != Integers.add(Start[At], times(Step, Size)))
          cannotCount();
      Pass.Repeats = {std::move(Back)};
    }
    Out.Loops[Number].Variables = std::move(Variables);
    return Pass;
  }

  /// Passes that the trip count says are made. The last of them gives one
  /// repeat and one exit, and its test is for the caller to replace.
  PassResult runCountedPasses(unsigned Header, State Slots, Condition Entered,
                              unsigned Count) {
    PassResult Pass;
    for (; Count; --Count) {
      Pass = runPass(Header, Slots, Entered);
      if (Pass.Repeats.empty() || Pass.Exits.size() != 1) {
        cannotCount();
        return {{{Header, Always, Slots}}, {{Flow.exitBlock(), Always, Slots}}};
      }
      Slots = merge(Pass.Repeats).Slots;
    }
    Pass.Repeats = {{Header, Always, std::move(Slots)}};
    return Pass;
  }

  /// Makes the loop's passes in the shape that unrolling gives them, with the
  /// tests that nvcc writes. Returns the exit.
  Edge runInGroups(const Edge &In, Condition Entered, const Habits &Seen,
                   Grouping Passes) {
    auto Number = [&](unsigned Value) { return G.constant(32, Value); };
    TermId All = *Seen.TripCount,
           Rest = Integers.binary(Opcode::And, false, All,
                                  Number(Passes.Size - 1));
    Condition IsShort = Passes.Size == 2
                            ? Integers.equal(All, Number(1))
                            : Integers.less(Integers.offset(All, -1),
                                            Number(Passes.Size - 1), false),
              IsOver = Integers.equal(Rest, Number(0));
    Out.Facts =
        Logic.both(Out.Facts, Logic.negate(Logic.both(IsShort, IsOver)));

    size_t Main = Out.Loops.size();
    PassResult Groups =
        runByInduction(In, Logic.both(Entered, Logic.negate(IsShort)), Seen,
                       Stretch{Passes.Size, Integers.subtract(All, Rest)});
    auto AfterGroups = [&](Edge Last) {
      std::vector<Edge> Ways{{Last.Target, IsShort, In.Slots}, Last};
      Ways[1].When = Logic.negate(IsShort);
      return merge(Ways);
    };
    Edge Next = AfterGroups(Groups.Repeats[0]);
    std::vector<Edge> Exits{AfterGroups(Groups.Exits[0])};
    Exits[0].When = IsOver;
    // nvcc derives each index anew from the counter.
    TermId Done = G.select(IsShort, Number(0), passesDone(Main, Passes.Size));
    for (auto [At, Step] : Seen.Steps)
      if (G.width(Step) == 32 && G.asConstant(Step) != 1)
        Next.Slots[At] = advanced(In.Slots[At], Step, Done);

    Condition Goes = Logic.negate(IsOver);
    for (unsigned Made = 1; Goes != Never; ++Made) {
      Condition When = Logic.both(Entered, Goes);
      PassResult Pass = Passes.RestIsLoop
                            ? runByInduction(Next, When, Seen, Stretch{1, Rest})
                            : runCountedPasses(In.Target, Next.Slots, When, 1);
      Condition IsLast = Passes.RestIsLoop || Made + 1 == Passes.Size
                             ? Always
                             : Integers.equal(Rest, Number(Made));
      Exits.emplace_back(std::move(Pass.Exits[0])).When =
          Logic.both(Goes, IsLast);
      Next = std::move(Pass.Repeats[0]);
      Goes = Logic.both(Goes, Logic.negate(IsLast));
    }
    return merge(Exits);
  }

  /// An instruction after the loop may look back at the latest run of one
  /// inside it, which is not the last pass once there is a choice of those.
  bool keepsProductsInside(unsigned Header) const {
    auto IsInside = [&](unsigned At) {
      return Flow.Blocks[Header].LoopBlocks[Flow.blockOf(At)];
    };
    return all_of(*Options.Ptxas, [&](const auto &Entry) {
      const Contraction &Made = Entry.second;
      return IsInside(Entry.first) ||
             (!(Made.Product && IsInside(*Made.Product)) &&
              none_of(Made.NanSources, IsInside));
    });
  }

  TermId times(TermId A, unsigned Factor) {
    return Integers.multiply(A, G.constant(G.width(A), Factor));
  }
  TermId advanced(TermId First, TermId Step, TermId Passes) {
    return Integers.add(
        First,
        Integers.multiply(
            Integers.resize(Passes, G.width(Step), /*Signed=*/false), Step));
  }
  /// In 32 bits, once the current pass of the loop \p Number has ended.
  TermId passesDone(size_t Number, unsigned Size) {
    return times(
        Integers.offset(G.extract(Integers.passCount(Number), 0, 32), 1), Size);
  }
  void cannotCount() {
    Out.Problem = {Cause::NoFixedPoint,
                   "the prover cannot count the passes of a loop"};
  }

  Habits guessHabits(const Edge &In, Condition Entered) {
    SaveAndRestore Guessing(IsGuessing, true);
    SaveAndRestore SameRuns(Runs);
    SaveAndRestore SameIndices(Out.Indices);
    std::array Marks{Out.Loops.size(), Out.Writes.size(), Out.Actions.size()};
    runLoop(In, Entered);
    Habits Found;
    DenseSet<TermId> Invariant;
    for (const Trace::Carried &V : Marks[0] < Out.Loops.size()
                                       ? ArrayRef(Out.Loops[Marks[0]].Variables)
                                       : ArrayRef<Trace::Carried>())
      if (G[V.Next].Kind == Op::Negate)
        Found.Negations[V.Key.SlotIndex] = FloatMode::decode(G[V.Next].Value);
      else if (unsigned Width = G.width(V.Symbol); Width == 32 || Width == 64)
        if (TermId Step = Integers.subtract(V.Next, V.Symbol);
            isFromBefore(G, Step, Marks[0], Invariant))
          Found.Steps[V.Key.SlotIndex] = Step;
    if (Marks[0] < Out.Loops.size() && Options.Groupings.contains(In.Target))
      Found.TripCount = tripCountOf(G, Out.Loops[Marks[0]], Marks[0]);
    forgetSince(Marks);
    return Found;
  }

  void forgetSince(std::array<size_t, 3> Marks) {
    Out.Loops.resize(Marks[0]);
    Out.Writes.resize(Marks[1]);
    Out.Actions.resize(Marks[2]);
  }

  /// Succeeds if every pass certainly repeats or certainly leaves.
  std::optional<std::vector<Edge>> unroll(const Edge &In, Condition Entered) {
    constexpr size_t MaxSteps = 200'000;
    std::array Marks{Out.Loops.size(), Out.Writes.size(), Out.Actions.size()};
    for (State Slots = In.Slots; Steps < MaxSteps;) {
      PassResult Pass = runPass(In.Target, Slots, Entered);
      if (Pass.Repeats.empty())
        return std::move(Pass.Exits);
      if (!Pass.Exits.empty())
        break;
      Slots = merge(Pass.Repeats).Slots;
    }
    forgetSince(Marks);
    return std::nullopt;
  }

  /// The last branch of the loop's text that has a choice of ways.
  unsigned latchOf(unsigned Header) const {
    unsigned Latch = Flow.Blocks[Header].Begin;
    for (unsigned Block : Flow.Blocks[Header].LoopBlocks.set_bits())
      if (Flow.Blocks[Block].Successors.size() > 1)
        Latch = Flow.Blocks[Block].End - 1;
    return Latch;
  }

  std::vector<unsigned> carriedSlots(unsigned Header) const {
    const ControlFlow::Block &Loop = Flow.Blocks[Header];
    BitVector Written(FirstRegisterSlot);
    for (unsigned Block : Loop.LoopBlocks.set_bits())
      for (unsigned At = Flow.Blocks[Block].Begin; At < Flow.Blocks[Block].End;
           ++At)
        for (Slot S : slotsWrittenBy(F.Instructions[At]))
          Written[S] = true;
    std::vector<unsigned> Slots(Written.set_bits_begin(),
                                Written.set_bits_end());
    for (auto [At, Register] : enumerate(Thread.slotRegisters()))
      if (Loop.LoopWrites[Register] && Loop.LiveIn[Register])
        Slots.push_back(FirstRegisterSlot + At);
    return Slots;
  }

  TermGraph &G;
  Bdd &Logic;
  IntegerTerms Integers;
  const ptx::Function &F;
  const ControlFlow &Flow;
  const TraceOptions &Options;
  std::vector<unsigned> Runs;
  size_t Steps = 0;
  /// In a trial pass no two variables are assumed equal.
  static constexpr uint64_t GuessedClasses = 1U << 31;
  bool IsGuessing = false;
  TraceResult Out;
  Machine Thread;
};

} // namespace

const Trace::Carried *carriedBy(const TermGraph &G, ArrayRef<Trace::Loop> Loops,
                                TermId Symbol) {
  assert(G[Symbol].Kind == Op::Carried && "not a loop's variable");
  size_t Number = Hi_32(G[Symbol].Value);
  if (Number >= Loops.size())
    return nullptr;
  // A variable of one bit stands in its slot as a predicate.
  for (const Trace::Carried &V : Loops[Number].Variables)
    if (V.Symbol == Symbol ||
        (G.width(V.Symbol) == 1 && is_contained(G.partsOf(V.Symbol), Symbol)))
      return &V;
  return nullptr;
}

Reason tooIntricate() {
  return {Cause::IntricateConditions,
          "its branch conditions are too intricate for the prover"};
}

TraceResult traceFunction(TermGraph &G, const ptx::Module &M,
                          const ptx::Function &F, const ControlFlow &Flow,
                          const TraceOptions &Options) {
  return Tracer(G, M, F, Flow, Options).run();
}

} // namespace fpin
