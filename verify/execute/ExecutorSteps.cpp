// One thread's steps: its registers, its calls, and its branches on data.
#include "verify/execute/Calculator.h"
#include "verify/isa/Symbols.h"

using namespace llvm;

namespace fpin {

using ptx::Operand;

Executor::Executor(Stage &On, const ExecutionOptions &Options)
    : On(On), G(On.Data.G), Options(Options),
      Parameters(On.Data, Options.Version), Shared(On.Data, Options.Version),
      Tiles(G) {}

Executor::~Executor() = default;

Value Executor::valueOf(const Operand &From) {
  if (From.Kind == Operand::Register) {
    Value Held = Top->Slots[From.Value];
    if (!From.Negated)
      return Held;
    return valueOf(
        G.predicate(G.Conditions.negate(G.condition(termOf(Held, 1)))));
  }
  if (From.Kind < Operand::Symbol)
    return Value::number(From.Value);
  if (const ptx::Variable *V = From.Var) {
    auto Local = Top->Code->Locals.find(V);
    return Value::number(From.Value + (Local == Top->Code->Locals.end()
                                           ? addressOfVariable(*V)
                                           : Top->Base + Local->second));
  }
  if (std::optional<uint64_t> Bits = specialRegister(From.Name))
    return Value::number(*Bits);
  From.Name.starts_with("%")
      ? stop(Cause::UnfixedRegister,
             "it reads " + From.Name + ", which has no fixed value")
      : refuse();
  return {};
}

Value Executor::valueOf(TermId Id) const {
  const Term &T = G[Id];
  bool IsKnown =
      T.Kind == Op::Constant || (T.Kind == Op::Predicate && T.Value <= Always);
  return IsKnown ? Value::number(T.Value) : Value{Id};
}

TermId Executor::termOf(Value Held, unsigned Width) {
  if (Held.isNumber())
    return G.constant(Width, Held.Bits);
  if (Held.Term == Value::IsInTile)
    return Tiles.termOf(Held);
  return Held.Term ? Held.Term : On.Data.undefined(Options.Version, Width);
}

void Executor::set(unsigned Slot, Value Held) {
  if (Forks)
    Journal.push_back({nullptr, Slot, static_cast<unsigned>(Own->Stack.size()),
                       Top->Slots[Slot]});
  Top->Slots[Slot] = Held;
}

uint64_t Executor::numberOf(const Operand &From, StringRef What) {
  Value Held = valueOf(From);
  if (Held.isNumber() || Out.Stop)
    return Held.Bits;
  TermId Id = termOf(Held, Top->Code->F.Registers[From.Value].Width);
  if (std::optional<uint64_t> Bits = On.Numbers.certainValueOf(Id))
    return *Bits;
  // In an arm that the settled inputs do not take, it could be anything.
  std::optional<uint64_t> Bits = Forks ? std::nullopt : On.Numbers.settle(Id);
  note(Bits ? Out.Settled : Out.Stop, Cause::DependsOnData,
       What + " depends on the data");
  return Bits.value_or(0);
}

void Executor::turnTo(Thread &Next) {
  Own = &Next;
  Top = &Next.Stack.back();
  I = &Top->Code->F.Instructions[Top->Next - 1];
  Here = Top->Code->First + Top->Next - 1;
}

void Executor::runUntil(size_t Depth, unsigned Join) {
  constexpr uint64_t MaxWorkInFork = 20'000 * TermWork;
  while (Own->State == Thread::Ready && !Out.Stop) {
    Routine &Code = *Top->Code;
    unsigned At = Top->Next;
    if (At == Join && Own->Stack.size() == Depth)
      return;
    if (At == Code.Steps.size()) {
      leave();
      continue;
    }
    ++Top->Next;
    ++Out.Work;
    I = &Code.F.Instructions[At];
    Here = Code.First + At;
    Step &Taken = Code.Steps[At];
    if (Taken.Kind == Step::Branch && isOverBudget(Out.Work, G.size()))
      return stop(Cause::OverBudget, "");
    if (Forks && Out.Work - WorkAtFork > MaxWorkInFork)
      return stop(Cause::DependsOnData, "too many branches depend on the data");
    if (!I->Guard) {
      take(Taken);
      continue;
    }
    if (I->Guard->Kind != Operand::Register)
      return refuse();
    Value Test = Top->Slots[I->Guard->Value];
    if (Test.isNumber()) {
      if (static_cast<bool>(Test.Bits) != I->Guard->Negated)
        take(Taken);
      continue;
    }
    TermId Open = termOf(valueOf(*I->Guard), 1);
    if (!Options.SettlesBranches && !On.Numbers.certainValueOf(Open))
      takeIf(G.condition(Open), Taken);
    else if (numberOf(*I->Guard, "a branch"))
      take(Taken);
  }
}

void Executor::takeIf(Condition Test, Step &Taken) {
  constexpr unsigned MaxForks = 100;
  if (Forks == MaxForks)
    return stop(Cause::DependsOnData,
                "the length of a loop depends on the data");
  Routine &Code = *Top->Code;
  size_t Depth = Own->Stack.size();
  unsigned After = Top->Next, Join = After;
  const BitVector *Live = nullptr;
  if (Taken.Kind == Step::Branch) {
    Join = Code.joinOf(After - 1);
    Live = &Code.Flow.Blocks[Code.Flow.blockOf(Join)].LiveIn;
  }
  PlaceId Place = Here;
  fork(
      Test,
      [&](bool Holds) {
        Top->Next = After;
        if (Holds)
          take(Taken);
        runUntil(Depth, Join);
      },
      Live);
  On.Origins.resize(G.size(), Place);
}

Value Executor::peek(const Change &Of) {
  return Of.In ? Value{Of.In->read(Of.At, Of.Bytes)} : Top->Slots[Of.At];
}

void Executor::poke(const Change &Made) {
  if (Made.In)
    Made.In->write(Made.At, Made.Held.Term);
  else
    Top->Slots[Made.At] = Made.Held;
}

void Executor::fork(Condition If, function_ref<void(bool)> Arm,
                    const BitVector *Live) {
  const Routine &Code = *Top->Code;
  size_t Mark = Journal.size(), Depth = Own->Stack.size();
  // The frames of calls within the arms are gone by the time that they meet.
  auto IsGone = [&](const Change &Each) {
    return Each.In ? Each.In == &Own->Local && static_cast<uint64_t>(Each.At) >=
                                                   Top->Base + Code.FrameBytes
                   : Each.Bytes != Depth;
  };
  if (!Forks++)
    WorkAtFork = Out.Work;
  std::array<std::vector<Change>, 2> Made;
  for (bool Holds : {true, false}) {
    Arm(Holds);
    if (Out.Stop)
      return;
    std::vector<Change> Undone(Journal.begin() + Mark, Journal.end());
    Journal.resize(Mark);
    erase_if(Undone, IsGone);
    Made[Holds] = Undone;
    for (Change &Each : Made[Holds])
      Each.Held = peek(Each);
    for (const Change &Each : reverse(Undone))
      poke(Each);
  }
  --Forks;

  // What one arm has changed is read in the other as well, at the same width.
  std::vector<Change> Before;
  DenseSet<std::tuple<Region *, int64_t, unsigned>> Seen;
  for (const Change &Each : concat<Change>(Made[0], Made[1]))
    if ((Each.In || !Live || Each.At >= Code.CarrySlot || (*Live)[Each.At]) &&
        Seen.insert({Each.In, Each.At, Each.Bytes}).second)
      Before.push_back({Each.In, Each.At, Each.Bytes, peek(Each)});
  std::array<std::vector<Value>, 2> Ends;
  for (auto [Changes, Values] : zip(Made, Ends)) {
    for (const Change &Each : Changes)
      poke(Each);
    for (const Change &Each : Before)
      Values.push_back(peek(Each));
    for (const Change &Each : Before)
      poke(Each);
  }
  for (auto [Old, Else, Then] : zip(Before, Ends[0], Ends[1])) {
    bool IsRegister = !Old.In && Old.At < Code.CarrySlot;
    Change Merged = Old;
    if (Then == Else || (!IsRegister && (!Then.Term || !Else.Term))) {
      Merged.Held = Then.Term ? Then : Else;
    } else if (IsRegister) {
      unsigned Width = Code.F.Registers[Old.At].Width;
      Merged.Held =
          valueOf(G.select(If, termOf(Then, Width), termOf(Else, Width)));
    } else {
      Merged.Held = {G.select(If, Then.Term, Else.Term)};
    }
    if (Forks)
      Journal.push_back(Old);
    poke(Merged);
    Out.Work += TermWork;
  }
}

bool Executor::computeNumbers(Step &Taken) {
  std::array<uint64_t, 4> In{};
  for (size_t At = 1; At < I->Operands.size(); ++At) {
    Value Held = valueOf(I->Operands[At]);
    if (!Held.isNumber())
      return false;
    In[At - 1] = Held.Bits;
  }
  const IntegerOperation &Operation = Taken.Operation;
  std::optional<uint64_t> Bits = Operation.compute(In);
  if (!Bits)
    return false;
  if (Operation.Code == Opcode::Setp || Operation.Code == Opcode::Min) {
    int64_t A = Operation.extended(In[0]), B = Operation.extended(In[1]);
    Taken.Tested.note(A, B, Operation.Code == Opcode::Min ? A < B : *Bits,
                      Operation.Mode == IntegerOperation::Equal ||
                          Operation.Mode == IntegerOperation::Unequal);
  }
  unsigned To = I->Operands[0].Value;
  set(To, Value::number(*Bits & maskTrailingOnes<uint64_t>(std::min(
                                    Top->Code->F.Registers[To].Width, 64U))));
  return true;
}

void Executor::compute(Step &Taken) {
  if (Taken.Kind == Step::Integer && computeNumbers(Taken))
    return;
  if (Taken.Kind == Step::Copy || Taken.Kind == Step::Choose) {
    Value First =
        Taken.Kind == Step::Copy ? Value::number(1) : valueOf(I->Operands[3]);
    if (First.isNumber()) {
      unsigned To = I->Operands[0].Value;
      Value Held = valueOf(I->Operands[First.Bits ? 1 : 2]);
      if (Held.isNumber())
        Held.Bits &=
            maskTrailingOnes<uint64_t>(Top->Code->F.Registers[To].Width);
      return set(To, Held);
    }
  }
  Out.Work += TermWork;
  Top->Computer->run();
}

void Executor::take(Step &Taken) {
  Taken.HasRun = true;
  auto Spared = [&] {
    return I->Operands.empty() ? 0 : numberOf(I->Operands[0], "a wait");
  };
  if (Forks &&
      (Taken.Kind >= Step::Barrier ||
       (Taken.Kind >= Step::Atomic && Taken.Kind <= Step::AwaitProducts) ||
       Taken.Kind == Step::Exit || Taken.Kind == Step::Trap))
    return stop(Cause::DependsOnData, "whether a thread runs " + I->Mnemonic +
                                          " depends on the data");
  switch (Taken.Kind) {
  case Step::Unsupported:
    return Taken.Departs ? stop(Cause::CodeUnexplained,
                                "the machine code of " + I->Mnemonic +
                                    " departs from its PTX")
                         : refuse();
  case Step::Idle:
    return;
  case Step::Integer:
  case Step::Copy:
  case Step::Choose:
  case Step::Compute:
    compute(Taken);
    break;
  case Step::TestSpace: {
    uint64_t Address = numberOf(I->Operands[1], "an address");
    StateSpace Space = Address < LocalWindow       ? StateSpace::Shared
                       : Address < ParameterWindow ? StateSpace::Local
                                                   : StateSpace::Global;
    return set(I->Operands[0].Value, Value::number(Space == I->Space));
  }
  case Step::Load:
    load(Taken);
    break;
  case Step::Store:
    store(Taken);
    break;
  case Step::Atomic:
    atomic(Taken);
    break;
  case Step::StartCopy:
    return startCopy();
  case Step::CommitCopies:
    ++Own->Copies.Groups;
    return;
  case Step::AwaitCopies:
    Own->Copies.Groups += I->has("wait_all");
    return await(Own->Copies, Spared(), /*AreCopies=*/true);
  case Step::CommitProducts:
    ++Own->Products.Groups;
    return;
  case Step::AwaitProducts:
    return await(Own->Products, Spared(), /*AreCopies=*/false);
  case Step::Branch:
    Top->Next = Taken.Target;
    return;
  case Step::Switch: {
    ArrayRef<Operand> Labels = I->Operands[1].Items;
    uint64_t Case = numberOf(I->Operands[0], "a switch");
    if (Case >= Labels.size())
      return refuse();
    Top->Next = Labels[Case].Value;
    return;
  }
  case Step::Exit:
    Own->Stack.clear();
    Own->State = Thread::Done;
    return;
  case Step::Trap:
    return stop(Cause::SizeRejected, "a thread traps");
  case Step::Call:
    return call();
  case Step::Barrier:
    Own->State = Thread::AtBarrier;
    return;
  default:
    Own->State = Thread::InWarp;
    return;
  }
  if (On.Origins.size() < G.size())
    On.Origins.resize(G.size(), Here);
}

void Executor::enter(const ptx::Function &F) {
  constexpr size_t MaxFrames = 64;
  Expected<Routine &> Code = On.Code.get(*Launched->Code, F, Options.Version);
  if (!Code) {
    Reason Why = reasonOf(Code.takeError());
    return stop(Why.Kind, Why.Message);
  }
  if (Own->Stack.size() == MaxFrames)
    return stop(Cause::UnreadCall, "its calls nest too deeply");
  std::unique_ptr<Calculator> &Computer = Calculators[&*Code];
  if (!Computer)
    Computer = std::make_unique<Calculator>(*this, *Code);
  uint64_t Base =
      Own->Stack.empty() ? LocalWindow : Top->Base + Top->Code->FrameBytes;
  Top = &Own->Stack.emplace_back(Frame{&*Code, Computer.get(), Base});
  Top->Slots.resize(Code->Slots);
  Out.Work += Code->Slots / 16;
}

/// call (result), callee, (arguments); only the callee is required.
static std::array<ArrayRef<Operand>, 3> partsOfCall(const ptx::Instruction &I) {
  ArrayRef<Operand> Rest = I.Operands;
  std::array<ArrayRef<Operand>, 3> Parts;
  for (unsigned At = 0; At < 3 && !Rest.empty(); ++At)
    if (At == 1)
      Parts[At] = Rest.consume_front();
    else if (Rest[0].Kind == Operand::List)
      Parts[At] = Rest.consume_front().Items;
  return Parts;
}

void Executor::copyParameter(uint64_t From, uint64_t To, uint64_t Bytes) {
  unsigned Unit = MinAlign(Bytes, 8);
  for (uint64_t At = 0; At < Bytes; At += Unit)
    store({&Own->Local, static_cast<int64_t>(To + At)},
          Own->Local.read(From + At, Unit));
}

void Executor::call() {
  auto [Results, Callee, Arguments] = partsOfCall(*I);
  StringRef Name = Callee.empty() ? "" : Callee[0].Name;
  if (Name == "__assertfail")
    return Forks
               ? stop(Cause::DependsOnData, "an assertion depends on the data")
               : stop(Cause::SizeRejected, "an assertion fails");
  if (Name == "vprintf")
    return;
  const ptx::Function *F = Launched->Code->Module->function(Name);
  auto Fit = [](ArrayRef<Operand> Given,
                ArrayRef<const ptx::Variable *> Taken) {
    return llvm::equal(Given, Taken,
                       [](const Operand &A, const ptx::Variable *B) {
                         return A.Var && B->Space == StateSpace::Param &&
                                A.Var->Size == B->Size;
                       });
  };
  if (!F || !F->Defined || !Fit(Arguments, F->Parameters) ||
      !Fit(Results, F->Results))
    return stop(Cause::UnreadCall,
                "fpin cannot run a call of " +
                    (F ? readableName(Name) : "a function pointer"));
  SmallVector<uint64_t> Given;
  for (const Operand &Each : Arguments)
    Given.push_back(valueOf(Each).Bits);
  enter(*F);
  for (auto [From, V] : zip(Given, F->Parameters))
    if (!Out.Stop)
      copyParameter(From, Top->Base + Top->Code->Locals.at(V), V->Size);
}

void Executor::leave() {
  uint64_t Base = Top->Base;
  const Routine &Callee = *Top->Code;
  Own->Stack.pop_back();
  if (Own->Stack.empty()) {
    Own->State = Thread::Done;
    return;
  }
  turnTo(*Own);
  ArrayRef<Operand> Results = partsOfCall(*I)[0];
  for (auto [To, V] : zip(Results, Callee.F.Results))
    copyParameter(Base + Callee.Locals.at(V), valueOf(To).Bits, V->Size);
}

} // namespace fpin
