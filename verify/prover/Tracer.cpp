#include "verify/prover/Tracer.h"
#include "verify/prover/Machine.h"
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
};

class Tracer {
public:
  Tracer(TermGraph &G, const ptx::Module &M, const ptx::Function &F,
         const ControlFlow &Flow, const TraceOptions &Options)
      : G(G), Logic(G.Conditions), F(F), Flow(Flow), Options(Options),
        Runs(Flow.Blocks.size()), Thread(G, M, F, Flow, Options, Out) {}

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
        Branch(Targets[Entry],
               IntegerTerms(G).equal(Thread.read(Jump.Operands[0], 32),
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

    auto [Steady, Negations] = Options.CountsPasses && !IsGuessing
                                   ? guessHabits(In, Entered)
                                   : Habits();
    auto Carry = [&, &Negations = Negations](unsigned At, TermId Value) {
      auto It = Negations.find(At);
      return It == Negations.end() ? Value
                                   : FloatTerms(G, It->second).negate(Value);
    };
    unsigned Header = In.Target, Run = Runs[Header]++;
    size_t Number = Out.Loops.size();
    Out.Loops.push_back({latchOf(Header), Entered, Never, {}});
    State Start = In.Slots;
    std::vector<Trace::Carried> Variables;
    IntegerTerms Integers(G);
    TermId Count = Steady.empty() ? NoTerm : Integers.passCount(Number);
    if (Count)
      Variables.push_back({{Header, Run, UINT_MAX},
                           Count,
                           G.constant(64, 0),
                           Integers.offset(Count, 1)});
    for (unsigned At : carriedSlots(Header)) {
      if (TermId Step = Steady.lookup(At)) {
        Start[At] = Integers.add(
            Start[At],
            Integers.multiply(
                Integers.resize(Count, G.width(Step), /*Signed=*/false), Step));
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
    PassResult Pass = runPass(Header, Start, Entered);
    Condition Repeats = Never;
    if (!Pass.Repeats.empty()) {
      Edge Back = merge(Pass.Repeats);
      Repeats = Back.When;
      for (Trace::Carried &V : drop_begin(Variables, Count != NoTerm))
        V.Next = Carry(V.Key.SlotIndex, Back.Slots[V.Key.SlotIndex]);
      // This is the induction that makes the guess a fact.
      for (auto [At, Step] : Steady)
        if (Back.Slots[At] != Integers.add(Start[At], Step))
          Out.Problem = {Cause::NoFixedPoint,
                         "the prover cannot count the passes of a loop"};
    }
    Out.Loops[Number].Repeats = Repeats;
    Out.Loops[Number].Variables = std::move(Variables);

    // The last pass does not repeat, so exactly one exit is taken in it.
    Condition Care = Logic.negate(Repeats), Left = Always;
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
        if (TermId Step = IntegerTerms(G).subtract(V.Next, V.Symbol);
            isFromBefore(Step, Marks[0], Invariant))
          Found.Steps[V.Key.SlotIndex] = Step;
    forgetSince(Marks);
    return Found;
  }

  /// Whether it rests on no variable of the loop \p Number, or of a later one.
  bool isFromBefore(TermId Id, size_t Number, DenseSet<TermId> &Known) const {
    for (std::vector Work{Id}; !Work.empty();) {
      TermId Next = Work.back();
      Work.pop_back();
      if (G[Next].Kind == Op::Carried && Hi_32(G[Next].Value) >= Number) {
        Known.clear();
        return false;
      }
      if (Known.insert(Next).second)
        append_range(Work, G.partsOf(Next));
    }
    return true;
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
