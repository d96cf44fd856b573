// The machine's loads, stores, calls and other effects.
#include "verify/prover/Machine.h"
#include "verify/terms/MemoryTerms.h"

using namespace llvm;

namespace fpin {

using ptx::Operand;

namespace {

constexpr std::array AllMemory{GlobalMemory, SharedMemory, LocalMemory};
constexpr std::array Everything{GlobalMemory, SharedMemory, WarpExchanges,
                                LocalMemory};
/// No other thread can see local memory, so a barrier leaves it alone.
constexpr std::array SeenByOthers{GlobalMemory, SharedMemory, WarpExchanges};

ArrayRef<Slot> slotsOf(StateSpace Space) {
  if (Space == StateSpace::Generic)
    return AllMemory;
  if (Space == StateSpace::Shared)
    return AllMemory[1];
  return Space == StateSpace::Local ? AllMemory[2] : AllMemory[0];
}

/// A load or a store with one address and one type.
bool isPlainAccess(const ptx::Instruction &I) {
  SmallVector<StringRef, 2> Types = typesOf(I);
  if (I.Operands.size() != 2U + I.has("L2::cache_hint") || Types.size() != 1 ||
      Types[0] == "pred")
    return false;
  const Operand &Place = I.Operands[!I.is(Opcode::St)];
  return Place.Kind == Operand::Address && Place.Items.size() == 1;
}

} // namespace

ArrayRef<Slot> slotsWrittenBy(const ptx::Instruction &I) {
  static constexpr Slot Carry = CarryFlag;
  StateSpace Space = I.Space;
  switch (behaviourOf(I)) {
  case Behaviour::Pure:
    return I.has("cc") ? ArrayRef(Carry) : ArrayRef<Slot>();
  case Behaviour::Texture:
    return {};
  case Behaviour::Jump:
    return I.is(Opcode::Trap, Opcode::Exit) ? ArrayRef(SeenByOthers)
                                            : ArrayRef<Slot>();
  case Behaviour::Warp:
    return Everything[WarpExchanges];
  case Behaviour::Load:
  case Behaviour::Store:
    if (isPlainAccess(I))
      return I.is(Opcode::St) ? slotsOf(Space) : ArrayRef<Slot>();
    [[fallthrough]];
  default:
    if (I.is(OpcodeFacts::Barrier) || Space == StateSpace::Global ||
        Space == StateSpace::Shared)
      return SeenByOthers;
    return Everything;
  }
}

TermId Machine::joined(ArrayRef<Slot> Slots) {
  SmallVector<TermId> States;
  for (Slot S : Slots)
    States.push_back((*Now)[S]);
  return all_equal(States) ? States[0] : G.apply("join", 0, States);
}

/// In lockstep, shared memory is compared only where it is read. Other threads
/// wrote it, so the reader's own mask or branch must excuse no difference.
TermId Machine::asRead(TermId Memory, ArrayRef<Slot> Slots) {
  return Block && is_contained(Slots, SharedMemory)
             ? G.make({Op::Pooled, 0, 0, {Memory}})
             : Memory;
}

/// A hint changes no value in a kernel without races. One that orders its
/// blocks by itself may need a cache operator to see what they wrote.
bool Machine::isIdleHint(StringRef Modifier) const {
  return Modifier.starts_with("L1::") || Modifier.starts_with("L2::") ||
         (!OrdersBlocks &&
          is_contained({"ca", "cg", "cs", "wb", "wt", "nc"}, Modifier));
}

void Machine::access() {
  if (!isPlainAccess(*I))
    return performEffect(Behaviour::Effect);
  bool IsLoad = !I->is(Opcode::St);
  const Operand *Place = &I->Operands[IsLoad];
  StateSpace Space = I->Space;
  StringRef Type = typesOf(*I)[0];
  std::string Hints;
  for (StringRef Modifier : I->Modifiers)
    if (Modifier != spellingOf(Space) && Modifier != "shared::cta" &&
        Modifier != Type && Modifier != "weak" &&
        !is_contained({"v2", "v4", "v8"}, Modifier) && !isIdleHint(Modifier))
      Hints += ("." + Modifier).str();

  const Operand &Base = Place->Items[0], &Data = I->Operands[!IsLoad];
  ArrayRef<Operand> Elements =
      Data.Kind == Operand::List ? ArrayRef(Data.Items) : ArrayRef(Data);
  unsigned Width = ptx::widthOfType(Type), Bytes = Width / 8;
  if (Space == StateSpace::Param && Base.Var &&
      !is_contained(F.Parameters, Base.Var) &&
      !is_contained(F.Results, Base.Var)) {
    for (auto [At, Element] : enumerate(Elements))
      accessCallParameter(*Base.Var, Base.Value + At * Bytes, Element, Type);
    return;
  }
  if (!IsLoad &&
      (Space == StateSpace::Const ||
       (Space == StateSpace::Param && !is_contained(F.Results, Base.Var))))
    return refuse(Cause::ParameterAccess,
                  "it writes to one of its own parameters");
  if (IsLoad && is_contained(F.Results, Base.Var))
    return refuse(Cause::ParameterAccess, "it reads back its own result");

  unsigned AddressWidth =
      Base.Kind == Operand::Register ? F.Registers[Base.Value].Width : 64;
  if (AddressWidth != 32 && AddressWidth != 64)
    return refuse(Cause::UnknownOperand,
                  "the prover does not understand an address of " +
                      I->Mnemonic);
  TermId Start = Integers.offset(read(Base, AddressWidth), Place->Value);
  // A shared address has 32 bits, whatever register holds it.
  if (Space == StateSpace::Shared)
    Start = Integers.resize(Start, 32, /*Signed=*/false);
  else
    Start = Integers.asAddress(Start, [&](TermId Sum, Condition Case) {
      if (!Options.NotesIndices)
        return;
      Condition &When =
          Out.Indices.try_emplace(Sum, Index, Never).first->second.second;
      When = G.Conditions.either(
          When, G.Conditions.both(Case, G.Conditions.both(Reached, Guard)));
    });
  if (Block && !IsLoad && Space == StateSpace::Generic)
    Block->forget();
  bool IsExchange = Block && Space == StateSpace::Shared;
  for (auto [At, Element] : enumerate(Elements)) {
    TermId Address = Integers.offset(Start, At * Bytes);
    if (IsLoad) {
      if (!IsExchange || !receive(Element, Address, Width, Type[0] == 's'))
        write(Element, loadElement(Space, Hints, Address, Type),
              Type[0] == 's');
      continue;
    }
    if (Element.Kind == Operand::Integer && Element.Value && floatTypeOf(*I))
      return refuse(Cause::UnknownOperand,
                    "the prover does not understand an operand of " +
                        I->Mnemonic);
    TermId Value = read(Element, Width);
    TermId After =
        storeTerm(G, Space, Hints, joined(slotsOf(Space)), Address, Value);
    for (Slot S : slotsOf(Space))
      assign(S, After);
    if (IsExchange)
      send(placesOf(Address), Value);
    else
      Out.Actions.push_back({Index,
                             G.apply(spellingOf(Space), 0, {Address, Value}),
                             G.Conditions.both(Reached, Guard)});
  }
}

TermId Machine::loadElement(StateSpace Space, StringRef Hints, TermId Address,
                            StringRef Type) {
  unsigned Width = ptx::widthOfType(Type);
  bool ReadOnly = Space == StateSpace::Const || Space == StateSpace::Param ||
                  (I->has("nc") && !WaitsForGrid);
  ArrayRef<Slot> Slots = slotsOf(Space);
  TermId Memory = ReadOnly ? initialMemory(G) : asRead(joined(Slots), Slots);
  TermId Value = loadTerm(G, Space, Hints, Memory, Address, Width);
  if (Options.PassesBarriers && Space == StateSpace::Global)
    Out.BarriersBefore[Value] = BarriersRun;
  return Value;
}

void Machine::accessCallParameter(const ptx::Variable &V, uint64_t Offset,
                                  const Operand &Data, StringRef Type) {
  unsigned Width = ptx::widthOfType(Type);
  if (I->is(Opcode::St) && Guard == Always &&
      !CallArguments[&V].contains(Offset) && !CallResults.contains(&V)) {
    CallArguments[&V][Offset] = read(Data, Width);
  } else if (TermId Call = CallResults.lookup(&V); Call && !I->is(Opcode::St)) {
    write(Data, G.apply("result", Width, {Call, G.constant(32, Offset)}),
          Type[0] == 's');
  } else {
    refuse(Cause::UnreadCall,
           "the prover cannot follow the parameters of a call");
    writeOpaqueResults(G.unknown(0));
  }
}

void Machine::call() {
  // call (result), callee, (arguments), prototype; only the callee is required.
  ArrayRef<Operand> Rest = I->Operands;
  auto TakeList = [&]() -> ArrayRef<Operand> {
    if (Rest.empty() || Rest[0].Kind != Operand::List)
      return {};
    return Rest.consume_front().Items;
  };
  ArrayRef<Operand> Results = TakeList();
  if (Rest.empty() || Results.size() > 1 ||
      (!Results.empty() && !Results[0].Var))
    return refuse(Cause::UnreadCall, "the prover does not understand a call");
  const Operand &Callee = Rest.consume_front();
  SmallVector<TermId> Operands{read(Callee, 64)};
  for (const Operand &Argument : TakeList()) {
    auto Stored = CallArguments.find(Argument.Var);
    if (Stored == CallArguments.end())
      return refuse(Cause::UnreadCall,
                    "the prover cannot follow the parameters of a call");
    SmallVector<TermId> Fields;
    for (auto [Offset, Value] : Stored->second)
      Fields.append({G.constant(32, Offset), Value});
    // An assertion's message holds its text and line, which any edit moves.
    if (Callee.Name != "__assertfail")
      Operands.push_back(G.apply("argument", 0, Fields));
  }
  TermId Call = effect("call", Operands, /*Collective=*/true);
  for (const Operand &Result : Results)
    CallResults[Result.Var] = Call;
}

TermId Machine::effect(StringRef Name, SmallVector<TermId> Operands,
                       bool Collective) {
  // In lockstep, an atomic must not tie global memory to the history of shared
  // memory, which need not be equal. Barriers still order the two.
  ArrayRef<Slot> Slots = Block && isGlobalAtomic(*I)
                             ? slotsOf(StateSpace::Global)
                             : slotsWrittenBy(*I);
  if (I->is(OpcodeFacts::Barrier) && Options.PassesBarriers) {
    Slots = ArrayRef(SeenByOthers).drop_front();
    ++BarriersRun;
  }
  Condition When = G.Conditions.both(Reached, Guard);
  Out.Actions.push_back({Index, G.apply(Name, 0, Operands), When});
  // One shuffle in each arm of a branch is not one shuffle after it.
  if (Collective)
    Operands.push_back(G.make({Op::Threads, 0, 0, {G.predicate(When)}}));
  Operands.insert(Operands.begin(), asRead(joined(Slots), Slots));
  TermId After =
      G.make({Op::Effect, 0, 0, {Operands.begin(), Operands.end()}, Name});
  for (Slot S : Slots)
    assign(S, After);
  return After;
}

void Machine::performEffect(Behaviour Kind) {
  if (Kind == Behaviour::Jump) {
    // In a device function, `exit` ends the thread and `ret` does not.
    if (I->is(Opcode::Trap) || (I->is(Opcode::Exit) && !F.IsKernel))
      effect(factsOf(I->Code).Spelling, {}, /*Collective=*/false);
    return;
  }
  if (Block && exchange())
    return;
  SmallVector<TermId> Sources = allSources();
  for (TermId &Each : Sources)
    if (Options.IgnoresLayout && I->is(Opcode::Wgmma) && G.width(Each) == 64)
      Each = asDescriptor(Each);
  if (Kind == Behaviour::Texture) {
    Sources.push_back((*Now)[GlobalMemory]);
    return writeOpaqueResults(G.apply(I->Mnemonic, 0, Sources));
  }
  writeOpaqueResults(
      effect(nameOfEffect(), Sources, Kind != Behaviour::Effect));
}

} // namespace fpin
