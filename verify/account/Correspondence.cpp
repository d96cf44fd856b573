#include "verify/account/Correspondence.h"
#include "verify/account/Bounds.h"
#include "verify/account/Descriptions.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace fpin::flow {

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
             none_of(Others, [&](Piece Each) {
               return fitSource(Ours, Each) &
                      (Operand.TradesSign ? Either : Same);
             }))
      noteFolding(Operand.Made, Ours, Operations);
  }
  if (Operations.size() == 1 && Others.empty())
    noteBits(Operand, Operations[0]);
}

void Correspondence::noteBits(const Edge &Operand, Piece Wanted) {
  const Node &N = Ptx[Wanted.Node];
  if (N.Parts != Operand.Made.size() ||
      (Operand.Flushes && !N.Mode.FlushToZero))
    return;
  bool IsOpen = Operand.TradesSign || Wanted.Absolute;
  Fate &Its = Fates[Wanted.Node];
  if (auto Bits = Machine.asConstant(
          Machine.withSign(Operand.Made, IsOpen, !IsOpen && Wanted.Negated))) {
    Its.Bits = Bits;
    Its.IsSignOpen = IsOpen && floorOf(Ptx, {Wanted.Node, Wanted.Part},
                                       N.Mode.Format) == Floor::None;
  }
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
        if (unsigned Score = scoreOf(Each) + (Each.Edges.empty() &&
                                              Fates[Wanted].Readings.empty());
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
