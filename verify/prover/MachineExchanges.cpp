// The machine's shuffles, barriers and shared memory, in a block that runs in
// lockstep. What cannot be followed from thread to thread falls back on the
// histories, which then have to be equal.
#include "verify/prover/Machine.h"
#include "verify/terms/Rebuild.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

using ptx::Operand;

std::optional<Lockstep::Places> Machine::placesOf(TermId Address) {
  const ptx::Variable *Base = M.Globals.lookup("global_smem");
  if (!Base || !Options.FollowsSharedMemory || !Block->isUniform(Reached))
    return std::nullopt;
  Operand Symbol{Operand::Symbol, false, 0, Base->Name, Base, {}};
  return Block->placesOf(Guard, Integers.subtract(Address, read(Symbol, 32)));
}

void Machine::send(const std::optional<Lockstep::Places> &At, TermId Value) {
  if (!At)
    Block->forget();
  else if (!Block->store(*At, Block->tableOf(Value)))
    refuse(Cause::SharedMemoryRace, "its threads race for shared memory");
}

bool Machine::receive(const Operand &To, TermId Address, unsigned Width,
                      bool Signed) {
  std::optional<Lockstep::Places> At = placesOf(Address);
  std::optional<Lockstep::Table> Values =
      At ? Block->load(*At, Width) : std::nullopt;
  if (!Values)
    return false;
  // The guard keeps these threads from ever using the filler.
  replace(*Values, NoTerm, G.constant(Width, 0));
  write(To, Block->termOf(*Values), Signed);
  return true;
}

bool Machine::shuffle() {
  if (!hasOperands(5) || I->Modifiers.size() != 3 || Guard != Always ||
      I->Operands[0].Kind != Operand::Register || !Block->isUniform(Reached))
    return false;
  StringRef Mode = I->Modifiers[1];
  if (G.asConstant(source(3, 32)) != (Mode == "up" ? 0 : WarpSize - 1) ||
      G.asConstant(source(4, 32)) != UINT32_MAX)
    return false;
  std::optional<TermId> Received =
      Block->shuffle(Mode, source(1, 32), source(2, 32));
  if (Received)
    result(*Received);
  return Received.has_value();
}

bool Machine::moveMatrices() {
  bool IsLoad = I->is(Opcode::Ldmatrix);
  if (!hasOperands(2) || !I->has("m8n8") || !I->has("shared") ||
      Guard != Always)
    return false;
  const Operand &Data = I->Operands[!IsLoad], &Place = I->Operands[IsLoad];
  if (Place.Items.size() != 1)
    return false;
  std::optional<Lockstep::Places> Rows =
      placesOf(Integers.offset(read(Place.Items[0], 32), Place.Value));
  if (!Rows)
    return false;
  ArrayRef<Operand> Registers =
      Data.Kind == Operand::List ? ArrayRef(Data.Items) : ArrayRef(Data);
  SmallVector<TermId> Halves;
  for (unsigned At = 0; At < 2 * Registers.size(); ++At) {
    // Eight lanes give the rows of each matrix, and four hold one row.
    Lockstep::Places Own(Rows->size());
    for (unsigned Thread = 0; Thread < Own.size(); ++Thread) {
      unsigned Lane = Thread % WarpSize;
      uint64_t Row = Lane / 4, Column = 2 * (Lane % 4) + At % 2;
      if (I->has("trans"))
        std::swap(Row, Column);
      Own[Thread] =
          (*Rows)[Thread - Lane + 8 * (At / 2) + Row].value_or(0) + 2 * Column;
    }
    if (!IsLoad)
      send(Own, G.extract(read(Registers[At / 2], 32), 16 * (At % 2), 16));
    else if (std::optional<Lockstep::Table> Values = Block->load(Own, 16))
      Halves.push_back(Block->termOf(*Values));
    else
      return false;
  }
  for (size_t At = 0; At < Halves.size(); At += 2)
    write(Registers[At / 2], G.concat({Halves[At], Halves[At + 1]}));
  if (!IsLoad)
    extendHistory(SharedMemory);
  return true;
}

void Machine::extendHistory(Slot Of) {
  SmallVector<TermId> Sources = allSources();
  Sources.insert(Sources.begin(), (*Now)[Of]);
  assign(
      Of,
      G.make(
          {Op::Effect, 0, 0, {Sources.begin(), Sources.end()}, I->Mnemonic}));
}

bool Machine::exchange() {
  if (I->is(Opcode::Shfl))
    return shuffle();
  if (I->is(Opcode::Redux) && I->has("add") && hasOperands(3) &&
      Guard == Always && Block->isUniform(Reached) &&
      G.asConstant(source(2, 32)) == UINT32_MAX) {
    result(Block->sumOverWarp(source(1, 32)));
    return true;
  }
  if (I->is(Opcode::Ldmatrix, Opcode::Stmatrix) && moveMatrices())
    return true;
  if (isPlainBarrier(*I) && Block->isUniform(Reached)) {
    Block->barrier(/*WholeBlock=*/!I->has("warp"));
    if (Needed.OfShared[Index])
      extendHistory(SharedMemory);
    if (Needed.OfGlobal[Index])
      extendHistory(GlobalMemory);
    return true;
  }
  if (I->is(Opcode::Fence) && Needed.Added[Index])
    return true;
  // A store or an asynchronous copy may hide in any other effect.
  if (behaviourOf(*I) != Behaviour::Warp && !isGlobalAtomic(*I))
    Block->forget();
  return false;
}

std::string Machine::nameOfEffect() const {
  if (!Block)
    return I->Mnemonic.str();
  SmallVector<StringRef> Words(I->Modifiers);
  // The block is a cluster by itself.
  for (StringRef Space : {"shared::cta", "shared::cluster"})
    replace(Words, Space, StringRef("shared"));
  if (Needed.WaitsLess && I->Mnemonic == BulkWait)
    Words.push_back("read");
  // An atomic whose result nobody reads may be spelled `red`.
  bool IsAtomic = I->is(OpcodeFacts::Atomic);
  if (IsAtomic)
    sort(Words);
  Words.insert(Words.begin(),
               factsOf(IsAtomic ? Opcode::Atom : I->Code).Spelling);
  return join(Words, ".");
}

TermId Machine::withoutLayout(TermId Value) {
  if (!Options.IgnoresLayout || touchesFloats(*I))
    return Value;
  return Block->byThreadBits(byCases(G, Value));
}

/// A descriptor takes an address in units of 16 bytes. Shared memory is smaller
/// than 256 KiB, so a mask of 15 bits is as good as one of 14.
TermId Machine::asDescriptor(TermId Value, unsigned Depth) {
  constexpr unsigned MaxDepth = 6;
  const Term &T = G[Value];
  if (TermId Wide = G.constant(32, 0x7fff);
      T.Name == "and.u" && is_contained(T.Args, Wide)) {
    TermId Units = T.Args[T.Args[0] == Wide];
    if (G[Units].Name == "shr.u" && G.asConstant(G[Units].Args[1]) == 4)
      return Integers.binary(Opcode::And, false, Units, G.constant(32, 0x3fff));
  }
  if (Depth == MaxDepth ||
      (T.Kind != Op::Linear && T.Name != "sext" && T.Name != "or.u"))
    return Value;
  SmallVector<TermId, 3> Args(T.Args);
  for (TermId &Arg : Args)
    Arg = asDescriptor(Arg, Depth + 1);
  return rebuild(G, T, Args);
}

} // namespace fpin
