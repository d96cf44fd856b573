#include "verify/account/Correspondence.h"
#include "verify/account/Descriptions.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace fpin::flow {

/// Whether negating an operand negates the result, and changes nothing else.
static bool passesSignsOn(const Node &N) {
  bool IsSymmetric = N.Mode.Rounding == RoundingMode::NearestTiesToEven ||
                     N.Mode.Rounding == RoundingMode::TowardZero;
  return IsSymmetric && (N.Kind == Node::Multiply || N.Kind == Node::Copy ||
                         N.Kind == Node::Convert);
}

Correspondence::Correspondence(Evidence &Known)
    : Known(Known), Machine(Known.Machine), Ptx(Known.Ptx.G), Fates(Ptx.size()),
      IsExplained(Machine.size()) {
  for (NodeId Id = 0; Id < IsExplained.size(); ++Id)
    if (Machine[Id].isOperation() && !Machine[Id].isMove())
      pairAtHome(Id);
  for (const Sink &Each : Machine.Sinks)
    pairStore(Each);
  pairTheRest();
}

SmallVector<Correspondence::Way, 4> Correspondence::waysOf(const Node &Made,
                                                           const Node &Wanted) {
  SmallVector<Way, 4> Ways;
  if (Made.Name != Wanted.Name)
    return Ways;
  auto Lay = [&](ArrayRef<Value> Ours, ArrayRef<Value> Theirs, Way Laid = {}) {
    if (Ours.size() != Theirs.size())
      return;
    for (auto [A, B] : zip(Ours, Theirs))
      Laid.Edges.push_back({A, B, Made.Mode.FlushToZero});
    Ways.push_back(Laid);
    if (Ours.size() < 2 || (!Made.IsSymmetric && Made.Kind != Node::Compare))
      return;
    std::swap(Laid.Edges[0].Made, Laid.Edges[1].Made);
    // a < b is -b < -a.
    Laid.Negates ^= !Made.IsSymmetric;
    Ways.push_back(Laid);
  };
  ArrayRef<Value> In = Made.Operands;
  if (Made.Kind == Wanted.Kind)
    Lay(In, Wanted.Operands);
  if (Made.Kind == Node::Add && Wanted.Kind == Node::Multiply && In[0] == In[1])
    Lay({In[0], Machine.literal(2, Made.Mode.Format)}, Wanted.Operands);
  for (unsigned Side : {0, 1}) {
    if (Made.Kind == Node::Fma && Wanted.Kind == Node::Add)
      if (auto Product = Ptx.onlySourceOf(Wanted, Side, Node::Multiply))
        Lay(In,
            {Ptx[Product->Node].Operands[0], Ptx[Product->Node].Operands[1],
             Wanted.Operands[1 - Side]},
            {.Read = {*Product, Side}, .Negates = Product->Negated});
    // Unless it is flushed, a difference is below zero just if a < b.
    if (Wanted.Kind == Node::Compare && !Wanted.Mode.FlushToZero &&
        StringRef(Wanted.Name).starts_with("SETP.LT.") &&
        Ptx.asConstant(Wanted.Operands[1 - Side]) == 0)
      if (auto Sum = Ptx.onlySourceOf(Wanted, Side, Node::Add))
        Lay(In,
            {Ptx[Sum->Node].Operands[0],
             Ptx.negated(Ptx[Sum->Node].Operands[1])},
            {.Negates = Sum->Negated != (Side == 1), .Absorbed = Sum->Node});
  }
  return Ways;
}

Correspondence::Signs Correspondence::fit(const Way &Laid, const Node &Made) {
  // The factors of a product, and both sides of a test, may trade signs.
  bool Passes = passesSignsOn(Made) ||
                (Made.Kind == Node::Add && Laid.Edges.size() == 2 &&
                 Made.Operands[0] == Made.Operands[1]);
  size_t Factors = Passes ? Laid.Edges.size() : Made.Kind == Node::Fma ? 2 : 0;
  unsigned Product = Same, Others = Either;
  for (auto [At, Operand] : enumerate(Laid.Edges)) {
    Signs Own = fit(Operand);
    if (!Own)
      return Unlike;
    if (At >= Factors)
      Others &= Own;
    else if (Own == Either || Product == Either)
      Product = Either;
    else if (Own == Opposite)
      Product ^= Either;
  }
  if (Passes)
    return Signs(Product);
  Signs Needed = Laid.Negates ? Opposite : Same;
  bool Fits = Made.Kind == Node::Fma ? Product & Needed && Others & Same
              : Made.Kind == Node::Compare && Made.IsSymmetric
                  ? Others != Unlike
                  : Others & Needed;
  return Fits ? Same : Unlike;
}

Correspondence::Signs Correspondence::fit(const Edge &Operand) {
  if (Operand.Made.size() != Operand.Wanted.size())
    return Unlike;
  // The top piece stands for the value, but two constants may differ below it.
  if (auto A = Machine.asConstant(Operand.Made),
      B = Ptx.asConstant(Operand.Wanted);
      A && B && (*A ^ *B) << (65 - PieceBits * Operand.Made.size()))
    return Unlike;
  SmallVector<Piece, 2> Theirs =
      Ptx.sourcesOf(Operand.Wanted.back(), Operand.Flushes);
  unsigned All = Either;
  for (Piece Ours : Machine.sourcesOf(Operand.Made.back(), Operand.Flushes)) {
    unsigned Any = Unlike;
    // Most sources are filed where they belong, which spares the search.
    for (bool AtHome : {true, false})
      for (Piece Each : Theirs)
        if ((Any & All) != All &&
            AtHome == (Machine[Ours.Node].Line == Ptx[Each.Node].Line))
          Any |= fitSource(Ours, Each);
    if (!(All &= Any))
      break;
  }
  return Signs(All);
}

Correspondence::Signs Correspondence::fitSource(Piece Made, Piece Wanted) {
  const Node &Ours = Machine[Made.Node], &Theirs = Ptx[Wanted.Node];
  // Integer code may come to anything, and so may a load that ptxas saw
  // through.
  if (Ours.Kind == Node::Undefined || Theirs.Kind == Node::Undefined ||
      Theirs.Kind == Node::Integer ||
      (Theirs.Kind == Node::Load && !Known.isLoadedAlone(Theirs.Line)))
    return Either;
  if (Ours.Kind == Node::Constant || Ours.Kind == Node::SomeNan) {
    // `pairSources` notes what was folded.
    if (Theirs.isOperation())
      return Either;
    if (Theirs.Kind != Node::Constant)
      return Unlike;
    constexpr unsigned NanExponent = 0x7c00;
    if (Ours.Kind == Node::SomeNan)
      return (Theirs.Number & NanExponent) == NanExponent ? Either : Unlike;
    return Ours.Number == Theirs.Number               ? Same
           : (Ours.Number ^ Theirs.Number) == SignBit ? Opposite
                                                      : Unlike;
  }

  unsigned Found = Unlike;
  if (Ours.Kind == Node::Integer || Ours.Kind == Node::Parameter) {
    if (Theirs.isData() &&
        (Ours.Kind == Node::Integer ||
         (Theirs.Kind == Node::Parameter && Ours.Number == Theirs.Number)))
      Found = Same;
  } else if (Ours.Kind == Node::Load) {
    if (Theirs.Kind == Node::Load &&
        (!Known.isLoadedAlone(Ours.Line) ||
         (Known.isSame(Made.Node, Wanted.Node) && Made.Part == Wanted.Part)))
      Found = Same;
  } else {
    if (Theirs.isOperation() && Made.Part == Wanted.Part)
      Found = Ours.Line == Theirs.Line && Ours.Name == Theirs.Name &&
                      !passesSignsOn(Theirs) && !Ours.Sibling
                  ? Same
                  : fitOperation(Made.Node, Wanted.Node);
    // What is left over answers for itself, and its readers are not to blame.
    if (!Found && !fitsAtHome(Made.Node))
      return Either;
  }
  if (!Found || Made.Absolute != Wanted.Absolute)
    return Unlike;
  if (Made.Absolute)
    Found = Same;
  return Signs(Made.Negated == Wanted.Negated || Found == Either
                   ? Found
                   : Found ^ Either);
}

Correspondence::Signs Correspondence::fitOperation(NodeId Made, NodeId Wanted) {
  if (Machine[Made].Name != Ptx[Wanted].Name)
    return Unlike;
  // Round a loop, and far up a chain, it fits until that place is looked at.
  constexpr unsigned MaxDepth = 32;
  Signs Assumed = passesSignsOn(Ptx[Wanted]) ? Either : Same;
  if (Depth > MaxDepth)
    return Fits.lookup_or({Made, Wanted}, Assumed);
  if (auto [It, IsNew] = Fits.try_emplace({Made, Wanted}, Assumed); !IsNew)
    return It->second;
  SaveAndRestore Deeper(Depth, Depth + 1);
  unsigned Found = Unlike;
  for (const Way &Each : waysOf(Machine[Made], Ptx[Wanted]))
    Found |= fit(Each, Machine[Made]);
  if (!passesSignsOn(Ptx[Wanted]))
    Found &= Same;
  return Fits[{Made, Wanted}] = Signs(Found);
}

bool Correspondence::fitsAtHome(NodeId Made) {
  return any_of(Known.homeOf(Made),
                [&](NodeId Wanted) { return fitOperation(Made, Wanted); });
}

unsigned Correspondence::scoreOf(const Way &Laid) {
  return count_if(Laid.Edges, [&](const Edge &Each) {
    return Known.isSame(Each.Made, Each.Wanted, Each.Flushes);
  });
}

SmallVector<Correspondence::Way, 4> Correspondence::bestWays(NodeId Made,
                                                             NodeId Wanted) {
  SmallVector<Way, 4> Best;
  unsigned Highest = 0;
  for (Way &Each : waysOf(Machine[Made], Ptx[Wanted])) {
    unsigned Score = scoreOf(Each);
    if (Score < Highest || !fit(Each, Machine[Made]))
      continue;
    if (std::exchange(Highest, Score) < Score)
      Best.clear();
    Best.push_back(std::move(Each));
  }
  return Best;
}

void Correspondence::pair(NodeId Made, NodeId Wanted) {
  Pending.emplace_back(Made, Wanted);
  pairPending();
}

void Correspondence::pairPending() {
  while (!Pending.empty()) {
    auto [Ours, Theirs] = Pending.back();
    Pending.pop_back();
    if (Known.Pairs.contains({Ours, Theirs}))
      continue;
    SmallVector<Way, 4> Ways = bestWays(Ours, Theirs);
    if (Ways.empty())
      continue;
    Known.Pairs.insert({Ours, Theirs});
    IsExplained[Ours] = true;
    for (const Way &Each : Ways) {
      Fates[Theirs].Readings.insert(Each.Read);
      for (NodeId Within : {Each.Read.Product.Node, Each.Absorbed})
        Fates[Within].Readings.emplace();
    }
    for (const Edge &Operand : Ways[0].Edges)
      pairSources(Operand);
  }
}

void Correspondence::pairSources(const Edge &Operand) {
  SmallVector<Piece, 2> Operations, Others;
  for (Piece Each : Ptx.sourcesOf(Operand.Wanted.back(), Operand.Flushes))
    (Ptx[Each.Node].isOperation() ? Operations : Others).push_back(Each);
  for (Piece Each : Operations)
    Fates[Each.Node].IsRead = true;
  bool MayBeData =
      any_of(Others, [&](Piece Each) { return Ptx[Each.Node].isData(); });
  for (Piece Ours : Machine.sourcesOf(Operand.Made.back(), Operand.Flushes)) {
    const Node &N = Machine[Ours.Node];
    if (N.isOperation())
      pairSource(Ours.Node, Operations, MayBeData);
    else if ((N.Kind == Node::Constant || N.Kind == Node::SomeNan) &&
             none_of(Others, [&](Piece Each) { return fitSource(Ours, Each); }))
      noteFolding(Operand.Made, Ours, Operations);
  }
  if (Operations.size() == 1 && Others.empty() && !Operations[0].Absolute &&
      Ptx[Operations[0].Node].Parts == Operand.Made.size())
    if (std::optional<uint64_t> Bits = Machine.asConstant(
            Machine.withSign(Operand.Made, false, Operations[0].Negated));
        Bits && (!Operand.Flushes || Ptx[Operations[0].Node].Mode.FlushToZero))
      Fates[Operations[0].Node].Bits = Bits;
}

void Correspondence::noteFolding(const Value &Made, Piece Top,
                                 ArrayRef<Piece> Wanted) {
  // A division scales its operands, which is exact for most constants.
  for (Piece Each : Wanted)
    for (Piece Scaled : Ptx.scaledConstantsOf(Each))
      if (fitSource(Top, Scaled)) {
        Fates[Each.Node].Readings.emplace();
        return;
      }
  for (Piece Each : Wanted)
    Fates[Each.Node].FoldedTo.insert(
        describeConstant(Machine, Made, Top, Each.Negated));
}

void Correspondence::pairSource(NodeId Made, ArrayRef<Piece> Wanted,
                                bool MayBeData) {
  auto PairAll = [&](auto IsCandidate) {
    size_t Before = Pending.size();
    for (Piece Each : Wanted)
      if (IsCandidate(Each.Node) && fitOperation(Made, Each.Node))
        Pending.emplace_back(Made, Each.Node);
    return Pending.size() > Before;
  };
  if (PairAll([&](NodeId Id) {
        return Known.Pairs.contains({Made, Id}) ||
               (!Machine[Made].Sibling && Known.isSame(Made, Id));
      }))
    return;
  // Beside data that may be anything, only a stray needs a likeness.
  if (!MayBeData || !IsExplained[Made])
    PairAll([](NodeId) { return true; });
}

void Correspondence::pairAtHome(NodeId Made) {
  // A lowering may have several operations that look alike, and lanes.
  NodeId Best = 0;
  std::pair<unsigned, bool> Highest;
  for (NodeId Wanted : Known.homeOf(Made)) {
    if (Ptx[Wanted].isMove() || !fitOperation(Made, Wanted))
      continue;
    for (const Way &Each : bestWays(Made, Wanted))
      if (std::pair Rank{scoreOf(Each), Fates[Wanted].Readings.empty()};
          !Best || Highest < Rank)
        std::tie(Best, Highest) = std::pair{Wanted, Rank};
  }
  // The line of a packed instruction is no evidence for either lane.
  if (Best && (!Machine[Made].Sibling || Highest.first ||
               Known.Ptx.Steps[Ptx[Best].Instruction].Results.size() > 1))
    pair(Made, Best);
}

void Correspondence::pairStore(const Sink &Made) {
  std::optional<unsigned> At = Known.instructionAt(Made.Line);
  // Stores that ptxas merged or split are no guide to what they hold.
  if (!At || Known.Ptx.Steps[*At].Stored.size() != Made.Data.size())
    return;
  // The pieces of the floating value that ends at this one, if one does.
  auto WidthAt = [](Graph &G, Piece Held) -> size_t {
    for (Piece Source : G.sourcesOf(Held))
      if (G[Source.Node].isOperation() && G.isTop(Source))
        return Source.Part + 1;
    return 0;
  };
  ArrayRef<Piece> Ours = Made.Data, Theirs = Known.Ptx.Steps[*At].Stored;
  for (; !Ours.empty(); Ours = Ours.drop_back(), Theirs = Theirs.drop_back()) {
    size_t Width =
        std::max(WidthAt(Machine, Ours.back()), WidthAt(Ptx, Theirs.back()));
    if (!Width)
      continue;
    Edge Stored{Value(Ours.take_back(Width)), Value(Theirs.take_back(Width))};
    if (fit(Stored) & Same) {
      pairSources(Stored);
      pairPending();
    } else {
      OtherStores.emplace_back(*At, Ours.back());
    }
  }
}

bool Correspondence::differsOnlyInData(const Way &Laid) {
  return all_of(Laid.Edges, [&](const Edge &Each) {
    return Known.isSame(Each.Made, Each.Wanted, Each.Flushes) ||
           none_of(
               Ptx.sourcesOf(Each.Wanted.back(), Each.Flushes),
               [&](Piece Source) { return Ptx[Source.Node].isOperation(); });
  });
}

/// Tests, and what only integer code reads, have no reader to lead to them.
void Correspondence::pairTheRest() {
  StringMap<std::array<std::vector<NodeId>, 2>> ByName;
  for (unsigned Side : {0, 1}) {
    Graph &G = Side ? Ptx : Machine;
    for (NodeId Id = 0; Id < G.size(); ++Id)
      if (G[Id].isOperation() && !G[Id].isMove())
        ByName[G[Id].Name][Side].push_back(Id);
  }
  size_t Budget = 1 << 20;
  auto PairBest = [&](NodeId Alone, bool IsWanted, ArrayRef<NodeId> Others) {
    std::pair<NodeId, NodeId> Best;
    unsigned Highest = 0;
    for (NodeId Other : Others.take_front(Budget)) {
      auto [Made, Wanted] =
          IsWanted ? std::pair{Other, Alone} : std::pair{Alone, Other};
      for (const Way &Each : waysOf(Machine[Made], Ptx[Wanted]))
        // A sum's rounding is read from it, so it must be beyond doubt.
        if (unsigned Score = scoreOf(Each) + Each.Edges.empty();
            Score > Highest &&
            (Score >= Each.Edges.size() ||
             (Ptx[Wanted].Kind != Node::Add && differsOnlyInData(Each))) &&
            fit(Each, Machine[Made]))
          std::tie(Best, Highest) = std::pair{std::pair{Made, Wanted}, Score};
    }
    Budget -= std::min(Budget, Others.size());
    if (Highest)
      pair(Best.first, Best.second);
  };
  for (NodeId Id = 0; Id < IsExplained.size(); ++Id)
    if (Machine[Id].isOperation() && !Machine[Id].isMove() && !IsExplained[Id])
      PairBest(Id, false, ByName[Machine[Id].Name][1]);
  for (NodeId Id = Fates.size(); Id-- > 0;)
    if (const Node &N = Ptx[Id]; N.isOperation() && !N.isMove() &&
                                 !N.Operands.empty() &&
                                 Fates[Id].Readings.empty())
      PairBest(Id, true, ByName[N.Name][0]);
}

std::vector<NodeId> Correspondence::leftovers() {
  // A flush that its readers repeat, and the spare lane of a packed
  // instruction, change nothing.
  std::vector<bool> IsRead(IsExplained.size());
  auto Read = [&](Piece Held, bool Flushes) {
    for (Piece Source : Machine.sourcesOf(Held, Flushes))
      if (Machine[Source.Node].isOperation())
        IsRead[Source.Node] = true;
  };
  for (const Sink &Each : Machine.Sinks)
    for (Piece Held : Each.Data)
      Read(Held, false);
  auto ReadOperands = [&](NodeId Id) {
    for (const Value &Operand : Machine[Id].Operands)
      Read(Operand.back(), Machine[Id].Mode.FlushToZero);
  };
  for (NodeId Id = 0; Id < IsExplained.size(); ++Id)
    if (IsExplained[Id])
      ReadOperands(Id);
  std::vector<NodeId> Found;
  for (NodeId Id = IsExplained.size(); Id-- > 0;) {
    const Node &N = Machine[Id];
    if (!N.isOperation() || N.isMove() || IsExplained[Id])
      continue;
    bool MayBeIdle =
        N.Kind == Node::Copy || (N.Sibling && IsExplained[N.Sibling]);
    if (MayBeIdle && !IsRead[Id] && !N.Escapes)
      continue;
    ReadOperands(Id);
    Found.push_back(Id);
  }
  return Found;
}

} // namespace fpin::flow
