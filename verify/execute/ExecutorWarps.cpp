// What the lanes of a warp do together: shuffles, votes and matrix products.
#include "verify/execute/Calculator.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

using ptx::Operand;

static ArrayRef<Operand> registersOf(const Operand &Data) {
  return Data.Kind == Operand::List ? ArrayRef(Data.Items) : ArrayRef(Data);
}

void Executor::exchange(const Step &Taken, Group Members) {
  Out.Work += 4 * Lanes;
  if (Taken.Kind > Step::Vote && is_contained(Members, nullptr))
    return stop(Cause::Divergence, I->Mnemonic + " takes a whole warp");
  if (Taken.Kind == Step::Shuffle)
    shuffle(Members);
  else if (Taken.Kind == Step::Vote)
    vote(Members);
  else if (Taken.Kind == Step::MoveMatrices)
    moveMatrices(Members);
  else if (Taken.Kind == Step::Multiply)
    multiply(Members);
  On.Origins.resize(G.size(), Here);
}

void Executor::shuffle(Group Members) {
  ArrayRef<Operand> Results = registersOf(I->Operands[0]);
  bool Up = I->has("up"), Down = I->has("down"), Flips = I->has("bfly");
  std::array<Value, Lanes> Sent;
  for (auto [Each, Held] : zip(Members, Sent))
    if (Each) {
      turnTo(*Each);
      Held = valueOf(I->Operands[1]);
    }
  for (auto [Number, Each] : enumerate(Members)) {
    if (!Each)
      continue;
    turnTo(*Each);
    int Lane = Number, By = numberOf(I->Operands[2], "a shuffle") % Lanes;
    uint64_t Limits = numberOf(I->Operands[3], "a shuffle");
    int Segment = (Limits >> 8) % Lanes, First = Lane & Segment,
        Last = First | (static_cast<int>(Limits % Lanes) & ~Segment);
    int From = Up      ? Lane - By
               : Down  ? Lane + By
               : Flips ? Lane ^ By
                       : First | (By & ~Segment);
    bool IsInside = Up ? From >= Last : From <= Last;
    std::array Received{Sent[IsInside ? From : Lane], Value::number(IsInside)};
    for (auto [To, Held] : zip(Results, Received))
      if (To.Kind == Operand::Register)
        set(To.Value, Held);
  }
}

void Executor::vote(Group Members) {
  uint64_t Ballot = 0, Voters = 0;
  std::optional<uint64_t> Total;
  std::optional<IntegerOperation> Combines;
  if (I->is(Opcode::Redux) && I->Modifiers.size() == 3)
    Combines = IntegerOperation::decode(opcodeNamed(I->Modifiers[1]),
                                        I->Modifiers.back());
  if (I->is(Opcode::Redux) != Combines.has_value() ||
      I->Operands[0].Kind != Operand::Register)
    return refuse();
  for (auto [Lane, Each] : enumerate(Members))
    if (Each) {
      turnTo(*Each);
      uint64_t Given = numberOf(I->Operands[1], "a vote");
      Ballot |= (Given & 1) << Lane;
      Voters |= 1ULL << Lane;
      Total = Total && Combines ? Combines->compute({*Total, Given}) : Given;
    }
  uint64_t Result = Combines           ? Lo_32(Total.value_or(0))
                    : I->has("ballot") ? Ballot
                    : I->has("any")
                        ? Ballot != 0
                        : Ballot == Voters || (I->has("uni") && !Ballot);
  for (Thread *Each : Members)
    if (Each) {
      turnTo(*Each);
      set(I->Operands[0].Value, Value::number(Result));
    }
}

void Executor::moveMatrices(Group Members) {
  constexpr unsigned RowBytes = 16;
  bool IsLoad = I->is(Opcode::Ldmatrix), IsTransposed = I->has("trans");
  ArrayRef<Operand> Registers = registersOf(I->Operands[!IsLoad]);
  if (Registers.size() > 4)
    return refuse();
  // Eight lanes give the rows of each matrix, and four hold one row.
  std::array<Location, Lanes> Rows;
  for (unsigned Lane = 0; Lane < 8 * Registers.size(); ++Lane) {
    turnTo(*Members[Lane]);
    Rows[Lane] = locate(addressIn(I->Operands[IsLoad]), RowBytes, I->Space);
  }
  for (auto [Lane, Each] : enumerate(Members)) {
    turnTo(*Each);
    for (auto [Matrix, Register] : enumerate(Registers)) {
      auto PlaceOf = [&, Lane = Lane, Matrix = Matrix](unsigned Half) {
        unsigned Row = Lane / 4, Column = 2 * (Lane % 4) + Half;
        if (IsTransposed)
          std::swap(Row, Column);
        Location At = Rows[8 * Matrix + Row];
        At.Offset += 2 * Column;
        return At;
      };
      if (IsLoad) {
        Top->Computer->give(
            Register, IsTransposed
                          ? G.concat({load(PlaceOf(0), {2, std::nullopt}),
                                      load(PlaceOf(1), {2, std::nullopt})})
                          : load(PlaceOf(0), {4, std::nullopt}));
        continue;
      }
      TermId Held = Top->Computer->take(Register, 32);
      if (!IsTransposed)
        store(PlaceOf(0), Held);
      for (unsigned Half = 0; Half < 2 && IsTransposed; ++Half)
        store(PlaceOf(Half), G.extract(Held, 16 * Half, 16));
    }
  }
  Out.Work += Lanes * Registers.size() * 8;
  // The lanes have read for each other.
  LatestMeeting[Own->Number / Lanes] = ++Clock;
}

/// Reads `Count` rows of A, or columns of B, as a `wgmma`'s descriptor lays
/// them out in shared memory.
bool Executor::readTile(const Operand &Descriptor, const MatrixShape &Shape,
                        unsigned First, unsigned Count, bool IsTransposed,
                        std::vector<TermId> &Into) {
  constexpr uint64_t Unit = 16;
  uint64_t Bits = numberOf(Descriptor, "a matrix descriptor");
  auto Field = [&](unsigned Low) { return (Bits >> Low & 0x3fff) * Unit; };
  uint64_t Start = Field(0), Leading = Field(16), Stride = Field(32),
           Bytes = Shape.Bits / 8,
           Span = std::array{Unit, 8 * Unit, 4 * Unit, 2 * Unit}[Bits >> 62];
  if (Bits >> 49 & 7)
    return false;
  for (uint64_t Line = First; Line < First + Count; ++Line)
    for (uint64_t Deep = 0; Deep < Shape.Depth; ++Deep) {
      // Eight runs of `Span` bytes make one pattern of the swizzle.
      uint64_t Along = (IsTransposed ? Line : Deep) * Bytes,
               Across = IsTransposed ? Deep : Line;
      bool Swaps = IsTransposed && Span == Unit;
      uint64_t Address = Start + Along % Span + Across % 8 * Span +
                         Along / Span * (Swaps ? Stride : Leading) +
                         Across / 8 * (Swaps ? Leading : Stride);
      Address ^= (Address >> 7) % (Span / Unit) * Unit;
      Location At = locate(Address, Bytes, StateSpace::Shared);
      Into.push_back(load(At, {static_cast<unsigned>(Bytes), std::nullopt}));
      if (At.In)
        Own->Products.Open.push_back(
            {Own->Products.Groups, static_cast<unsigned>(At.Offset),
             static_cast<unsigned>(Bytes), Here, Into.back()});
    }
  Out.Work += 4 * Count * Shape.Depth;
  return true;
}

void Executor::multiply(Group Members) {
  constexpr unsigned Rows = MatrixShape::Rows;
  std::optional<MatrixShape> Shape = MatrixShape::of(*I);
  ArrayRef<Operand> In = I->Operands;
  bool IsWide = I->is(Opcode::Wgmma);
  if (!Shape || In.size() < 4 || In[0].Items.size() != Shape->Columns / 2 ||
      (!IsWide && In[3].Items.size() != In[0].Items.size()))
    return refuse();
  // The account leaves each matrix instruction over, by a name with its width.
  if (const Contractions *Made = Top->Code->Options.Ptxas) {
    std::string Leftover = Made->lookup(Top->Next - 1).Leftover;
    if (any_of(split(Leftover, "; "), [](StringRef Word) {
          return !Word.empty() && !Word.split('.').first.ends_with("MMA");
        }))
      Shape->Name += "{" + Leftover + "}";
  }

  unsigned Depth = Shape->Depth, Packed = 32 / Shape->Bits;
  std::array<std::vector<TermId>, 2> Factors;
  // After the flag for the accumulator come two signs, and then transpositions.
  ArrayRef<Operand> Flags = In.drop_front(std::min<size_t>(6, In.size()));
  if (IsWide && any_of(In.drop_front(4).take_front(2),
                       [](const Operand &Sign) { return Sign.Value != 1; }))
    return refuse();
  for (unsigned Side : {0, 1}) {
    unsigned Lines = Side ? Shape->Columns : Rows;
    const Operand &From = In[1 + Side];
    if (IsWide && From.Kind != Operand::List) {
      turnTo(*Members[0]);
      bool IsTransposed =
          !Flags.empty() && (Side ? Flags.back() : Flags[0]).Value;
      if (!readTile(From, *Shape, Side ? 0 : Own->Number / Lanes % 4 * Rows,
                    Lines, IsTransposed, Factors[Side]))
        return refuse();
      continue;
    }
    if (From.Items.size() * Lanes * Packed != Lines * Depth ||
        (Side && Lines != 8))
      return refuse();
    Factors[Side].resize(Lines * Depth);
    for (auto [Lane, Each] : enumerate(Members)) {
      turnTo(*Each);
      for (auto [At, Register] : enumerate(From.Items)) {
        unsigned Line = Lane / 4 + (Side ? 0 : At % 2 * 8),
                 Deep = (Lane % 4 + 4 * (Side ? At : At / 2)) * Packed;
        TermId Held = termOf(valueOf(Register), 32);
        for (unsigned Part = 0; Part < Packed; ++Part)
          Factors[Side][Line * Depth + Deep + Part] =
              G.extract(Held, Part * Shape->Bits, Shape->Bits);
      }
    }
  }

  std::vector<Value> Sums(Rows * Shape->Columns);
  auto ForEachSum = [&](const Operand &List, auto Visit) {
    for (auto [Lane, Each] : enumerate(Members)) {
      turnTo(*Each);
      for (auto [At, Register] : enumerate(List.Items))
        Visit(Register, Sums[(Lane / 4 + At / 2 % 2 * 8) * Shape->Columns +
                             At / 4 * 8 + Lane % 4 * 2 + At % 2]);
    }
  };
  turnTo(*Members[0]);
  if (IsWide && !numberOf(In[3], "a matrix product"))
    Sums.assign(Sums.size(), {G.apply(NoAccumulator, 32)});
  else
    ForEachSum(In[IsWide ? 0 : 3], [&](const Operand &From, Value &Sum) {
      Sum = valueOf(From);
      if (Sum.Term != Value::IsInTile)
        Sum = {termOf(Sum, 32)};
    });
  Tiles.multiply(*Shape, Factors[0], Factors[1], Sums);
  ForEachSum(In[0], [&](const Operand &To, Value &Sum) {
    To.Kind == Operand::Register ? set(To.Value, Sum) : refuse();
  });
  Out.Work += Sums.size() + (Rows + Shape->Columns) * TermWork / 2;
}

} // namespace fpin
