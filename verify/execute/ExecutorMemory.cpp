// The executor's loads, stores, atomics and copies, and the races among them.
#include "verify/execute/AtomicSums.h"
#include "verify/execute/Calculator.h"
#include "verify/isa/Opcodes.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace fpin {

using ptx::Operand;

static ArrayRef<Operand> elementsOf(const Operand &Data) {
  return Data.Kind == Operand::List ? ArrayRef(Data.Items) : ArrayRef(Data);
}

uint64_t Executor::addressIn(const Operand &Place) {
  return numberOf(Place.Items[0], "an address") + Place.Value;
}

Executor::Location Executor::locate(uint64_t Address, unsigned Bytes,
                                    StateSpace Space) {
  if (Out.Stop)
    return {};
  if (Space == StateSpace::Shared)
    Address = Lo_32(Address);
  if (Address % Bytes) {
    stop(Cause::Faults,
         "an access of " + Twine(Bytes) + " bytes is misaligned");
    return {};
  }
  auto Outside = [&](const Twine &What) {
    note(Out.OutOfBounds, Cause::OutOfBounds, "it touches " + What);
    return Location();
  };
  int64_t Offset = Address;
  bool IsGeneric = Space == StateSpace::Generic;
  if (Space == StateSpace::Shared ||
      (IsGeneric && Address >= SharedWindow && Address < LocalWindow)) {
    for (auto [Begin, End] : SharedRanges)
      if (Begin <= Address && Address + Bytes <= End)
        return {&Shared, Offset, true};
    return Outside("shared memory outside its arrays");
  }
  if (Address >= LocalWindow && Address < ParameterWindow)
    return Address + Bytes <= Top->Base + Top->Code->FrameBytes
               ? Location{&Own->Local, Offset}
               : Outside("local memory outside its arrays");
  if (Address >= ParameterWindow && Address < EndOfWindows)
    return {&Parameters, Offset};
  unsigned Source = (Address >> Inputs::SourceShift) - 1;
  Execution::Output *Buffer =
      Source < On.Data.Sources.size() ? Buffers.lookup(Source) : nullptr;
  if (!Buffer) {
    stop(Forks || Out.Settled ? Cause::DependsOnData : Cause::Faults,
         "an address lies in no buffer");
    return {};
  }
  Offset = Address - Inputs::addressOf(Source);
  Region &In = Buffer->Memory;
  if (Offset < In.Lowest.Offset)
    In.Lowest = {Offset, Here};
  if (Offset + Bytes - 1 > In.Highest.Offset)
    In.Highest = {Offset + Bytes - 1, Here};
  if (Buffer->Size &&
      (Offset < 0 || static_cast<uint64_t>(Offset) + Bytes > *Buffer->Size)) {
    unsigned Unit = On.Data.Sources[Source].Type.Bytes;
    Outside(On.Data.nameOf(
                Source,
                Offset < 0 ? Offset : std::max<int64_t>(Offset, *Buffer->Size),
                Unit) +
            ", of " + counted(*Buffer->Size / Unit, "element"));
  }
  return {&In, Offset, true};
}

bool Executor::isOrdered(const Access &Earlier) const {
  if (Earlier.Time < BlockStart)
    return Earlier.Time < LaunchStart;
  if (Earlier.Time < LatestBarrier)
    return true;
  return Earlier.Time != Access::InFlight &&
         (Earlier.Thread == Own->Number ||
          (Earlier.Thread / Lanes == Own->Number / Lanes &&
           Earlier.Time < LatestMeeting[Own->Number / Lanes]));
}

void Executor::checkOrder(const Access &Earlier, const Location &At,
                          StringRef Did) {
  if (isOrdered(Earlier))
    return;
  bool InBlock = Earlier.Time >= BlockStart;
  // A program may pass data from block to block by an atomic and a fence.
  Incident &Kind = IsAtomic || Earlier.IsAtomic || Out.Atomics ? Out.Atomics
                   : InBlock && Earlier.Time != Access::InFlight &&
                           Earlier.Thread / Lanes == Own->Number / Lanes
                       ? Out.WarpRace
                       : Out.Race;
  if (Kind)
    return;
  std::string Place =
      At.In->Source ? On.Data.nameOf(*At.In->Source, At.Offset,
                                     On.Data.Sources[*At.In->Source].Type.Bytes)
                    : "a place in shared memory";
  if (&Kind == &Out.Atomics)
    return note(Kind, Cause::AtomicOrder,
                "the hardware chooses the order of the atomics on " + Place,
                Earlier.Place);
  note(Kind, Cause::DataRace,
       "thread " + Twine(Own->Number) + " " + Did + " " + Place +
           (Earlier.Time == Access::InFlight
                ? " while a copy to it is in flight"
            : InBlock ? ", and no barrier orders that after thread " +
                            std::to_string(Earlier.Thread) + "'s access"
                      : ", which another block touches too"),
       Earlier.Place);
}

/// A write must come after every read since the last. It is enough to keep the
/// latest, and of the rest one that lies furthest from it.
void Executor::noteRead(Region::Cell &In, Access Read) const {
  auto DistanceOf = [&](const Access &Each) {
    return Each.Time < LaunchStart                      ? 0
           : Each.Time < BlockStart                     ? 3
           : isOrdered(Each)                            ? 0
           : Each.Thread / Lanes != Own->Number / Lanes ? 2
                                                        : 1;
  };
  if (int Distance = DistanceOf(In.Read);
      Distance && Distance >= DistanceOf(In.Other))
    In.Other = In.Read;
  In.Read = Read;
}

TermId Executor::load(const Location &At, ElementType Type) {
  ++Out.Work;
  if (!At.In)
    return On.Data.undefined(Options.Version, 8 * Type.Bytes);
  TermId Held = At.In->read(At.Offset, Type.Bytes, Type.Format);
  if (!At.IsCommon)
    return Held;
  for (Region::Cell &Each : At.In->cellsOf(At.Offset, Type.Bytes)) {
    if (Each.Write.Time == Access::InFlight) {
      note(Out.EarlyRead, Cause::DataRace,
           "thread " + Twine(Own->Number) +
               " reads shared memory before the copy to it has been waited for",
           Each.Write.Place);
      return On.Data.undefined(Options.Version, 8 * Type.Bytes);
    }
    checkOrder(Each.Write, At, "reads");
    noteRead(Each, now());
  }
  return Held;
}

void Executor::store(const Location &At, TermId Held) {
  ++Out.Work;
  if (!At.In)
    return;
  if (At.In == &Parameters)
    return stop(Cause::ParameterAccess,
                "it writes to one of its own parameters");
  unsigned Bytes = G.width(Held) / 8;
  if (Forks)
    Journal.push_back(
        {At.In, At.Offset, Bytes, {At.In->read(At.Offset, Bytes)}});
  if (At.IsCommon) {
    MutableArrayRef<Region::Cell> Cells = At.In->cellsOf(At.Offset, Bytes);
    unsigned Part = 0;
    for (Region::Cell &Each : Cells) {
      // Threads may all store one value, in any order.
      bool IsSame = !IsAtomic && Each.Term == Held && Each.Part == Part;
      Part += Bytes / Cells.size();
      if (IsSame) {
        if (!isOrdered(Each.Write) && Each.Write.Time != Access::InFlight) {
          Access First = std::exchange(Each.Write, now());
          First.Time = std::min(First.Time, Clock);
          noteRead(Each, First);
        }
        noteRead(Each, now());
        continue;
      }
      for (const Access *Earlier : {&Each.Write, &Each.Read, &Each.Other})
        checkOrder(*Earlier, At, "writes");
      Each.Write = now();
      Each.Read = Each.Other = {};
    }
  }
  At.In->write(At.Offset, Held);
}

/// The library's sine indexes a small local array with its argument's exponent.
bool Executor::loadByIndex(const Step &Taken) {
  constexpr uint64_t MaxChoices = 64;
  const Operand &Place = I->Operands[1], &Base = Place.Items[0];
  unsigned Bytes = Taken.Type.Bytes;
  if (I->Space != StateSpace::Local ||
      I->Operands[0].Kind != Operand::Register || valueOf(Base).isNumber() ||
      Top->Code->FrameBytes / Bytes > MaxChoices)
    return false;
  IntegerTerms Integers(G);
  unsigned Width = Top->Code->F.Registers[Base.Value].Width;
  TermId Offset =
      Integers.offset(termOf(valueOf(Base), Width), Place.Value - Top->Base);
  // An index outside the array reads no defined value, so any will do.
  TermId Held = G.constant(8 * Bytes, 0);
  for (uint64_t At = 0; At < Top->Code->FrameBytes; At += Bytes)
    if (Own->Local.cellsOf(Top->Base + At, Bytes)[0].IsWritten)
      Held = G.select(Integers.equal(Offset, G.constant(Width, At)),
                      Own->Local.read(Top->Base + At, Bytes), Held);
  Top->Computer->give(I->Operands[0], Held, Taken.Signed);
  return true;
}

void Executor::load(const Step &Taken) {
  if (loadByIndex(Taken))
    return;
  ArrayRef<Operand> Elements = elementsOf(I->Operands[0]);
  unsigned Bytes = Taken.Type.Bytes;
  if (!isPowerOf2_64(Elements.size()))
    return refuse();
  Location At =
      locate(addressIn(I->Operands[1]), Bytes * Elements.size(), I->Space);
  for (const Operand &To : Elements) {
    if (Taken.IsReadOnly && At.In)
      if (Access Written = At.In->cellsOf(At.Offset, Bytes)[0].Write;
          Written.Time >= LaunchStart)
        note(Out.WarpRace, Cause::DataRace,
             "it reads through the read-only cache what the launch has written",
             Written.Place);
    TermId Held = load(At, Taken.Type);
    if (To.Kind == Operand::Register && !Taken.Departs && !Taken.ResultSlot &&
        Top->Code->F.Registers[To.Value].Width == 8 * Bytes)
      set(To.Value, valueOf(Held));
    else
      Top->Computer->give(To, Held, Taken.Signed);
    At.Offset += Bytes;
  }
}

void Executor::store(const Step &Taken) {
  ArrayRef<Operand> Elements = elementsOf(I->Operands[1]);
  unsigned Bytes = Taken.Type.Bytes;
  if (!isPowerOf2_64(Elements.size()) ||
      any_of(Elements, [&](const Operand &Each) {
        return Taken.Type.Format && Each.Kind == Operand::Integer && Each.Value;
      }))
    return refuse();
  Location At =
      locate(addressIn(I->Operands[0]), Bytes * Elements.size(), I->Space);
  for (const Operand &From : Elements) {
    store(At, Top->Computer->take(From, 8 * Bytes));
    At.Offset += Bytes;
  }
}

/// Whether the atomic hands on a value that its order decides. One that is only
/// compared, as by the last block to finish, is left to the run in reverse.
static bool givesTicket(const ptx::Function &F,
                        const ptx::Instruction &Atomic) {
  if (Atomic.has("exch") || Atomic.has("cas"))
    return true;
  auto IsResult = [&](const Operand &Each) {
    return Each.Kind == Operand::Register &&
           Each.Value == Atomic.Operands[0].Value;
  };
  return Atomic.is(Opcode::Atom) && !touchesFloats(Atomic) &&
         any_of(F.Instructions, [&](const ptx::Instruction &Reader) {
           return &Reader != &Atomic && !Reader.is(Opcode::Setp) &&
                  any_of(Reader.Operands, [&](const Operand &Each) {
                    return IsResult(Each) || any_of(Each.Items, IsResult);
                  });
         });
}

void Executor::atomic(const Step &Taken) {
  SaveAndRestore Marked(IsAtomic, true);
  bool Returns = I->is(Opcode::Atom);
  unsigned Width = 8 * Taken.Type.Bytes;
  Location At = locate(addressIn(I->Operands[Returns]), Width / 8, I->Space);
  TermId Before = load(At, Taken.Type),
         Given = Top->Computer->take(I->Operands[Returns + 1], Width);
  IntegerTerms Integers(G);
  TermId Zero = G.constant(Width, 0), After = NoTerm;
  std::optional<FloatType> Adds =
      I->has("add") ? floatTypeOf(*I) : std::nullopt;
  if (I->has("exch"))
    After = Given;
  else if (I->has("cas") && I->Operands.size() > 3)
    After = G.select(Integers.equal(Before, Given),
                     Top->Computer->take(I->Operands[3], Width), Before);
  else if (Adds)
    After = addAtomically(G, Adds->Mode.Format, Before, Given);
  else if (touchesFloats(*I) || I->has("dec"))
    After = G.apply(I->Mnemonic, Width, {Before, Given});
  else if (I->has("add"))
    After = Integers.add(Before, Given);
  else if (I->has("inc"))
    After = G.select(Integers.less(Before, Given, /*Signed=*/false),
                     Integers.offset(Before, 1), Zero);
  for (Opcode Code :
       {Opcode::And, Opcode::Or, Opcode::Xor, Opcode::Min, Opcode::Max})
    if (!After && I->has(factsOf(Code).Spelling))
      After = Integers.binary(Code, Taken.Signed, Before, Given);
  if (!After)
    return refuse();
  store(At, After);
  if (Out.Atomics && Contended.insert(I).second)
    Out.HasTickets |= givesTicket(Top->Code->F, *I);
  // A sum so far may have any of the addends, which no witness can foretell.
  if (Returns)
    Top->Computer->give(I->Operands[0],
                        Adds ? G.apply("sum-so-far", Width, {Before}) : Before,
                        Taken.Signed);
  Out.Work += TermWork;
}

static std::pair<uint64_t, PlaceId>
latestWriteIn(ArrayRef<Region::Cell> Cells) {
  std::pair<uint64_t, PlaceId> Latest;
  for (const Region::Cell &Each : Cells)
    Latest = std::max(Latest, {Each.Write.Time, Each.Write.Place});
  return Latest;
}

void Executor::startCopy() {
  ArrayRef<Operand> In =
      ArrayRef(I->Operands).drop_back(I->has("L2::cache_hint"));
  uint64_t Bytes = numberOf(I->Operands[2], "the size of a copy"),
           Taken = Bytes;
  if (In.size() > 3) {
    Taken = numberOf(In[3], "the size of a copy");
    if (In[3].Kind == Operand::Register &&
        Top->Code->F.Registers[In[3].Value].Width == 1)
      Taken = Taken ? 0 : Bytes;
  }
  if (!is_contained({4U, 8U, 16U}, Bytes) || Taken > Bytes)
    return refuse();
  Location To = locate(addressIn(In[0]), Bytes, StateSpace::Shared);
  uint64_t Start = Taken ? addressIn(In[1]) : 0;
  if (Start % Bytes)
    return stop(Cause::Faults,
                "a copy of " + Twine(Bytes) + " bytes is misaligned");
  // Element by element, the copy leaves the terms as they are.
  unsigned Unit = MinAlign(Taken, 4);
  Location First = Taken ? locate(Start, 1, StateSpace::Global) : Location();
  if (First.In && First.In->Source)
    Unit = MinAlign(Taken, On.Data.Sources[*First.In->Source].Type.Bytes);
  for (unsigned At = 0; At < Bytes && To.In; At += Unit)
    store({To.In, To.Offset + At, true},
          At < Taken ? load(locate(Start + At, Unit, StateSpace::Global),
                            {Unit, std::nullopt})
                     : G.constant(8 * Unit, 0));
  if (!To.In)
    return;
  for (Region::Cell &Each : Shared.cellsOf(To.Offset, Bytes))
    Each.Write = {Access::InFlight, Here, static_cast<uint16_t>(Own->Number)};
  Pending Begun{Own->Copies.Groups, static_cast<unsigned>(To.Offset),
                static_cast<unsigned>(Bytes), Here, NoTerm};
  if (First.In) {
    Begun.From = First.In;
    Begun.FromOffset = First.Offset;
    Begun.FromBytes = PowerOf2Ceil(Taken);
    Begun.Written =
        latestWriteIn(First.In->cellsOf(First.Offset, Begun.FromBytes));
  }
  Own->Copies.Open.push_back(Begun);
}

void Executor::finishCopy(const Queue &Of) {
  const Pending &Copy = Of.Open.front();
  bool IsRepeated = any_of(drop_begin(Of.Open), [&](const Pending &Later) {
    return Later.Offset < Copy.Offset + Copy.Bytes &&
           Copy.Offset < Later.Offset + Later.Bytes;
  });
  for (Region::Cell &In : Shared.cellsOf(Copy.Offset, Copy.Bytes))
    if (In.Write.Thread == Own->Number && !IsRepeated)
      In.Write.Time = std::min(In.Write.Time, Clock);
  if (!Copy.From)
    return;
  // It may read its source at any time until now.
  SaveAndRestore AtCopy(Here, Copy.Place);
  MutableArrayRef<Region::Cell> Source =
      Copy.From->cellsOf(Copy.FromOffset, Copy.FromBytes);
  if (auto Latest = latestWriteIn(Source); Latest != Copy.Written)
    note(Out.WarpRace, Cause::DataRace,
         "the source of a copy is written before that copy has been waited for",
         Latest.second);
  for (Region::Cell &Each : Source)
    noteRead(Each, now());
}

void Executor::await(Queue &Of, unsigned Spared, bool AreCopies) {
  for (; !Of.Open.empty() && Of.Open.front().Group + Spared < Of.Groups;
       Of.Open.pop_front()) {
    const Pending &Each = Of.Open.front();
    if (AreCopies) {
      finishCopy(Of);
      continue;
    }
    // A matrix instruction may read its operands at any time until now.
    SaveAndRestore AtProduct(Here, Each.Place);
    if (load({&Shared, Each.Offset, true}, {Each.Bytes, std::nullopt}) !=
        Each.Held)
      note(Out.WarpRace, Cause::DataRace,
           "shared memory changes while a matrix instruction may read it",
           Shared.cellsOf(Each.Offset, Each.Bytes)[0].Write.Place);
  }
}

} // namespace fpin
