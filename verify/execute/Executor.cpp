// The executor's launches, blocks and barriers.
#include "verify/isa/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {
namespace {

uint64_t volumeOf(ArrayRef<uint64_t> Extents) {
  uint64_t Volume = 1;
  for (uint64_t Each : Extents)
    Volume = SaturatingMultiply(Volume, Each);
  return Volume;
}

/// Nothing if it holds an address.
std::optional<std::string> initialBytesOf(const ptx::Variable &V) {
  std::string Bytes;
  bool IsNegative = false;
  for (StringRef Token : V.Initialiser) {
    if (is_contained({"{", "}", ",", "-"}, Token)) {
      IsNegative = Token == "-";
      continue;
    }
    uint64_t Bits = 0;
    bool IsFloat = Token.consume_front_insensitive("0f") ||
                   Token.consume_front_insensitive("0d");
    if (Token.rtrim('U').getAsInteger(IsFloat ? 16 : 0, Bits))
      return std::nullopt;
    Bits = IsNegative ? -Bits : Bits;
    for (unsigned At = 0; At < std::min(ptx::widthOfType(V.Type), 64U); At += 8)
      Bytes += static_cast<char>(Bits >> At);
  }
  Bytes.resize(V.Size);
  return Bytes;
}

} // namespace

Execution execute(const Script &Wanted, Stage &On,
                  const ExecutionOptions &Options) {
  return Executor(On, Options).run(Wanted);
}

void Executor::note(Incident &Kind, Cause Code, const Twine &Message,
                    PlaceId Earlier) {
  if (!Kind)
    Kind = {{Code, Message.str()}, {Here, Earlier}};
}

void Executor::refuse() {
  stop(Cause::UnknownInstruction,
       "fpin cannot run the instruction " + I->Mnemonic);
}

Execution Executor::run(const Script &Wanted) {
  for (const Script::Buffer &Each : Wanted.Buffers) {
    unsigned Source = On.Data.enter(
        Each.Name,
        {Each.Name, ElementType::named(Each.Type), false, Each.Integers},
        Options.Version);
    SourcesByName[Each.Name] = Source;
    Buffers[Source] =
        &Out.Outputs
             .emplace(Each.Name,
                      Execution::Output{{On.Data, Options.Version, Source},
                                        Each.Size,
                                        Each.IsScratch})
             .first->second;
  }
  for (const auto &Step : Wanted.Steps) {
    if (Out.Stop)
      break;
    if (const auto *Kernel = std::get_if<Script::Launch>(&Step)) {
      launch(*Kernel);
      continue;
    }
    const auto &[Name, Offset, Bytes, Byte] = std::get<Script::Fill>(Step);
    unsigned Unit = MinAlign(Offset | Bytes, 4);
    Out.Work += Bytes;
    if (isOverBudget(Out.Work, 0) ||
        Bytes > MaxCellBytes / sizeof(Region::Cell)) {
      stop(Cause::OverBudget, "it fills too large a buffer");
      break;
    }
    Region &Memory = Out.Outputs.at(Name).Memory;
    TermId Pattern = G.constant(8 * Unit, Byte * 0x01010101ULL);
    for (uint64_t At = 0; At < Bytes; At += Unit)
      Memory.write(Offset + At, Pattern);
    Memory.Lowest.Offset = std::min<int64_t>(Memory.Lowest.Offset, Offset);
    Memory.Highest.Offset =
        std::max<int64_t>(Memory.Highest.Offset, Offset + Bytes - 1);
  }
  return std::move(Out);
}

/// The driver refuses any other launch, and the program goes on without it.
bool driverTakes(const Script::Launch &Wanted) {
  constexpr uint64_t MaxThreads = 1024, MaxDepth = 64, MaxRows = 65535,
                     MaxShared = 227 << 10;
  const auto &Bounds = Wanted.Code->Kernel->Attributes;
  std::vector<uint64_t> Required = Bounds.lookup("reqntid");
  Required.resize(3, 1);
  uint64_t Count = volumeOf(Wanted.Block);
  return Count && Count <= MaxThreads && Wanted.Block[2] <= MaxDepth &&
         volumeOf(Wanted.Grid) && Wanted.Grid[0] <= INT32_MAX &&
         std::max(Wanted.Grid[1], Wanted.Grid[2]) <= MaxRows &&
         Wanted.SharedBytes <= MaxShared &&
         (!Bounds.contains("maxntid") ||
          Count <= volumeOf(Bounds.lookup("maxntid"))) &&
         (!Bounds.contains("reqntid") || equal(Required, Wanted.Block));
}

void Executor::layOut(const Script::Launch &Wanted) {
  // The gaps show an index that leaves its array. A swizzle needs the
  // alignment.
  constexpr uint64_t Alignment = 1024, Gap = 2048;
  const KernelCode &Code = *Wanted.Code;
  Addresses.clear();
  SharedRanges.clear();
  uint64_t Next = ParameterWindow;
  for (const ptx::Variable *V : Code.Kernel->Parameters)
    Addresses[V] = std::exchange(Next, Next + alignTo(V->Size + 1, 16));
  Next = SharedWindow;
  auto Reserve = [&](uint64_t Bytes) {
    SharedRanges.emplace_back(Next, Next + Bytes);
    return std::exchange(Next, alignTo(Next + Bytes + Gap, Alignment));
  };
  uint64_t Dynamic = Reserve(Wanted.SharedBytes);
  for (const ptx::Function *F : reachOf(*Code.Module, *Code.Kernel).Functions)
    for (const ptx::Instruction &Each : F->Instructions)
      for (const ptx::Operand &Operand : Each.Operands)
        if (const ptx::Variable *V =
                Operand.Items.empty() ? Operand.Var : Operand.Items[0].Var;
            V && V->Space == StateSpace::Shared && !Addresses.contains(V))
          Addresses[V] = V->External ? Dynamic : Reserve(V->Size);
}

uint64_t Executor::addressOfVariable(const ptx::Variable &V) {
  if (auto It = Addresses.find(&V); It != Addresses.end())
    return It->second;
  // The host may have written it, so even an initialiser only serves a witness.
  std::string Name = variableName(V.Name);
  std::optional<std::string> Start =
      V.Initialiser.empty() ? std::nullopt : initialBytesOf(V);
  unsigned Source = On.Data.enter(
      "&" + identityOf(*Launched->Code->Module, V),
      {.Name = Name,
       .Type = V.Type != "b8" ? ElementType::named(V.Type) : ElementType(),
       .Contents = Start.value_or(""),
       .IsFree = V.Initialiser.empty()},
      Options.Version);
  if (!Buffers.contains(Source)) {
    auto [It, IsNew] = Out.Outputs.emplace(
        "&" + Name,
        Execution::Output{.Memory = {On.Data, Options.Version, Source},
                          .Size = V.Size ? std::optional(V.Size) : std::nullopt,
                          .IsVariable = true});
    if (!IsNew)
      stop(Cause::AmbiguousVariable,
           "two of its variables are both called " + Name);
    Buffers[Source] = &It->second;
  }
  return Addresses[&V] = Inputs::addressOf(Source);
}

void Executor::pass(const Script::Argument &Given) {
  const ptx::Function &Kernel = *Launched->Code->Kernel;
  if (Given.Parameter >= Kernel.Parameters.size() ||
      Given.Offset + Given.Size > Kernel.Parameters[Given.Parameter]->Size ||
      !isPowerOf2_32(Given.Size) || Given.Size > 8 || Given.Offset % Given.Size)
    return stop(Cause::InterfaceChanged,
                "the launch's arguments do not fit the parameters of " +
                    readableName(Kernel.Name));
  uint64_t Bits = Given.Bits;
  if (Given.Kind == Script::Argument::Pointer)
    Bits += Inputs::addressOf(SourcesByName.at(Given.Name));
  TermId Held = G.constant(8 * Given.Size, Bits);
  if (Given.Kind >= Script::Argument::Symbol) {
    ElementType Type = ElementType::named(Given.Type);
    unsigned Source =
        On.Data.enter(Given.Type + " " + Given.Name,
                      {.Name = Given.Name,
                       .Type = Type,
                       .IsScalar = true,
                       .IsFree = Given.Kind == Script::Argument::Symbol},
                      Options.Version);
    Held = On.Data.elementAt(Source, 0, Type.Bytes, Type.Format).Term;
  }
  Parameters.write(Addresses[Kernel.Parameters[Given.Parameter]] + Given.Offset,
                   Held);
}

bool Executor::isOverBudget(uint64_t Work, uint64_t Terms) const {
  return Work > Options.Budget || Terms > MaxTerms || G.Conditions.overflowed();
}

void Executor::launch(const Script::Launch &Wanted) {
  Launched = &Wanted;
  Here = 0;
  const ptx::Function &Kernel = *Wanted.Code->Kernel;
  std::string Shape =
      formatv("{0}<<<({1:$[, ]}), ({2:$[, ]})>>>", readableName(Kernel.Name),
              iterator_range(Wanted.Grid), iterator_range(Wanted.Block));
  if (!driverTakes(Wanted))
    return note(Out.FailedLaunch, Cause::SizeRejected,
                "the driver would refuse " + Shape);
  if (any_of(Kernel.Attributes, [](const auto &Each) {
        return Each.first().contains("cluster") && volumeOf(Each.second) > 1;
      }))
    return stop(Cause::UnknownInstruction,
                "fpin cannot run a cluster of blocks");
  layOut(Wanted);
  Parameters.clear();
  for (const Script::Argument &Each : Wanted.Arguments)
    pass(Each);
  Threads.clear();
  for (unsigned Number = 0; Number < volumeOf(Wanted.Block); ++Number)
    Threads.push_back({Number, {On.Data, Options.Version}});
  LaunchStart = ++Clock;

  uint64_t Blocks = volumeOf(Wanted.Grid), FirstWork = Out.Work,
           FirstTerm = G.size();
  for (uint64_t Done = 1; Done <= Blocks && !Out.Stop; ++Done) {
    uint64_t Number = Options.Backward ? Blocks - Done : Done - 1;
    for (auto [Index, Extent] : zip(BlockIndex, Wanted.Grid))
      Index = std::exchange(Number, Number / Extent) % Extent;
    uint64_t LastWork = Out.Work, LastTerm = G.size();
    runBlock();
    // The first block makes the terms of the inputs that all of them read.
    auto InAll = [&](uint64_t First, uint64_t Last, uint64_t Now) {
      uint64_t Each = std::min(Now - Last, (Now - First) / Done);
      return SaturatingMultiplyAdd(Each / 2, Done > 1 ? Blocks - Done : 0, Now);
    };
    size_t CellBytes = 0;
    for (const Execution::Output *Each : make_second_range(Buffers))
      CellBytes += Each->Memory.bytesHeld();
    if (isOverBudget(InAll(FirstWork, LastWork, Out.Work),
                     InAll(FirstTerm, LastTerm, G.size())) ||
        CellBytes > MaxCellBytes)
      stop(Cause::OverBudget, "");
  }
  if (Out.Stop.Why.Kind == Cause::OverBudget)
    Out.Stop = {{Cause::OverBudget,
                 Shape + " is past the budget of a run with no GPU"}};
}

void Executor::runBlock() {
  Shared.clear();
  Tiles.clear();
  BlockStart = LatestBarrier = ++Clock;
  unsigned Warps = divideCeil(Threads.size(), Lanes);
  LatestMeeting.assign(Warps, 0);
  for (Thread &Each : Threads) {
    Each.State = Thread::Ready;
    Each.Local.clear();
    Each.Copies.Open.clear();
    Each.Products.Open.clear();
  }
  while (!Out.Stop && any_of(Threads, [](const Thread &Each) {
    return Each.State != Thread::Done;
  })) {
    for (unsigned Warp = 0; Warp < Warps; ++Warp)
      runWarp(Lanes * (Options.Backward ? Warps - 1 - Warp : Warp));
    if (!Out.Stop)
      releaseBlock();
  }
}

void Executor::runWarp(unsigned First) {
  unsigned Count = std::min<size_t>(Lanes, Threads.size() - First);
  do {
    for (unsigned Lane = 0; Lane < Count && !Out.Stop; ++Lane) {
      Thread &Next =
          Threads[First + (Options.Backward ? Count - 1 - Lane : Lane)];
      if (Next.State != Thread::Ready)
        continue;
      Own = &Next;
      if (Next.Stack.empty())
        enter(*Launched->Code->Kernel);
      else
        Top = &Next.Stack.back();
      runUntil(0, 0);
    }
  } while (!Out.Stop && releaseWarp(First));
}

/// Takes the step for which some lanes wait, if all that it names have come.
bool Executor::releaseWarp(unsigned First) {
  MutableArrayRef<Thread> Warp =
      MutableArrayRef(Threads).drop_front(First).take_front(Lanes);
  bool Waits = false;
  for (Thread &Leader : Warp) {
    if (Leader.State != Thread::InWarp)
      continue;
    Waits = true;
    turnTo(Leader);
    PlaceId Meeting = Here;
    const Step &Taken = Top->Code->Steps[Top->Next - 1];
    bool HasMask = Taken.Kind <= Step::Vote;
    uint32_t Mask =
        HasMask ? numberOf(I->Operands.back(), "a mask of lanes") : -1U;
    SmallVector<Thread *, Lanes> Members(Lanes);
    bool IsWhole = true, IsComplete = Mask >> Leader.Number % Lanes & 1;
    for (auto [Lane, Each] : enumerate(Warp)) {
      if (Each.State == Thread::Done)
        continue;
      const Frame &Its = Each.Stack.back();
      IsWhole &= Mask >> Lane & 1;
      if (!(Mask >> Lane & 1))
        continue;
      Members[Lane] = &Each;
      IsComplete &= Each.State == Thread::InWarp &&
                    Its.Code->First + Its.Next - 1 == Meeting;
    }
    if (!IsComplete)
      continue;
    // A meeting of some lanes is taken to order nothing, which errs safely.
    if (IsWhole)
      LatestMeeting[First / Lanes] = ++Clock;
    exchange(Taken, Members);
    for (Thread *Each : Members)
      if (Each)
        Each->State = Thread::Ready;
    return true;
  }
  if (Waits)
    stop(Cause::Divergence,
         "not all the lanes that " + I->Mnemonic + " names get there together");
  return false;
}

void Executor::releaseBlock() {
  std::optional<uint64_t> Barrier;
  uint64_t Arrived = 0, Ayes = 0;
  for (Thread &Each : Threads) {
    if (Each.State != Thread::AtBarrier)
      continue;
    turnTo(Each);
    bool Counts = I->has("red");
    ArrayRef<ptx::Operand> In = ArrayRef(I->Operands).drop_front(Counts);
    if (In.size() <= Counts)
      return refuse();
    uint64_t Name = numberOf(In[0], "a barrier");
    if (Barrier.value_or(Name) != Name ||
        (In.size() > 1U + Counts &&
         numberOf(In[1], "a barrier") != alignTo(Threads.size(), Lanes)))
      return stop(Cause::UnknownInstruction,
                  "fpin cannot run a barrier for a part of the block");
    Barrier = Name;
    ++Arrived;
    Ayes += Counts && numberOf(In.back(), "a vote");
  }
  LatestBarrier = ++Clock;
  for (Thread &Each : Threads) {
    if (Each.State != Thread::AtBarrier)
      continue;
    turnTo(Each);
    if (I->has("red"))
      set(I->Operands[0].Value, Value::number(I->has("popc")  ? Ayes
                                              : I->has("and") ? Ayes == Arrived
                                                              : Ayes != 0));
    Each.State = Thread::Ready;
  }
}

std::optional<uint64_t> Executor::specialRegister(StringRef Name) const {
  const auto &Block = Launched->Block;
  uint64_t Number = Own->Number, Lane = Number % Lanes;
  auto [Stem, Axis] = Name.split('.');
  if (size_t At = StringRef("xyz").find(Axis); Axis.size() == 1 && At < 3) {
    if (Stem == "%tid")
      return Number / volumeOf(ArrayRef(Block).take_front(At)) % Block[At];
    if (Stem == "%ntid")
      return Block[At];
    // Each block is a cluster by itself.
    if (Stem == "%ctaid" || Stem == "%clusterid")
      return BlockIndex[At];
    if (Stem == "%nctaid" || Stem == "%nclusterid")
      return Launched->Grid[At];
  }
  uint64_t Below = (1ULL << Lane) - 1, Itself = 1ULL << Lane;
  return StringSwitch<std::optional<uint64_t>>(Name)
      .Case("%laneid", Lane)
      .Case("WARP_SZ", Lanes)
      .Case("%lanemask_eq", Itself)
      .Case("%lanemask_lt", Below)
      .Case("%lanemask_le", Below | Itself)
      .Case("%lanemask_ge", Lo_32(~Below))
      .Case("%lanemask_gt", Lo_32(~Below & ~Itself))
      .Case("%dynamic_smem_size", Launched->SharedBytes)
      .Default(std::nullopt);
}

} // namespace fpin
