#include "verify/account/Evidence.h"

using namespace llvm;

namespace fpin::flow {

Evidence::Evidence(Graph &Machine, PtxDataflow &Ptx, const ptx::Function &F,
                   std::vector<unsigned> Classes)
    : Machine(Machine), Ptx(Ptx), F(F), Classes(std::move(Classes)) {
  for (auto [Index, I] : enumerate(F.Instructions))
    ByLine[I.Line] = Index;
  DenseMap<unsigned, unsigned> Widths;
  for (NodeId Id = 0; Id < Ptx.G.size(); ++Id)
    if (Ptx.G[Id].Kind == Node::Load)
      Widths[Ptx.G[Id].Line] = Ptx.G[Id].Parts;
  DenseSet<unsigned> Merged;
  for (NodeId Id = 0; Id < Machine.size(); ++Id)
    if (const Node &N = Machine[Id]; N.Kind == Node::Load)
      (Widths.lookup(N.Line) == N.Parts ? LoadedAlone : Merged).insert(N.Line);
  for (unsigned Line : Merged)
    LoadedAlone.erase(Line);
}

std::optional<unsigned> Evidence::instructionAt(unsigned Line) const {
  auto It = ByLine.find(Line);
  return It == ByLine.end() ? std::nullopt : std::optional(It->second);
}

ArrayRef<NodeId> Evidence::homeOf(NodeId Made) const {
  std::optional<unsigned> At = instructionAt(Machine[Made].Line);
  return At ? ArrayRef(Ptx.Steps[*At].Operations) : ArrayRef<NodeId>();
}

bool Evidence::isSame(NodeId Made, NodeId Wanted) const {
  // ptxas computes a value once, under the line of only one of its spellings.
  std::optional<unsigned> At = instructionAt(Machine[Made].Line);
  unsigned Own = Ptx.G[Wanted].Instruction;
  return At && (*At == Own || (Classes[Own] && Classes[Own] == Classes[*At]));
}

bool Evidence::isSameSource(Piece Made, Piece Wanted, unsigned Depth) {
  const Node &Ours = Machine[Made.Node], &Theirs = Ptx.G[Wanted.Node];
  if (Ours.Kind == Node::Constant || Ours.Kind == Node::Parameter)
    return Ours.Kind == Theirs.Kind &&
           !((Ours.Number ^ Theirs.Number) & ~SignBit);
  if (Ours.isData())
    return Theirs.isData() && isSame(Made.Node, Wanted.Node) &&
           (Ours.Kind != Node::Load ||
            (isLoadedAlone(Ours.Line) && Made.Part == Wanted.Part));
  if (!Ours.isOperation() || !Theirs.isOperation())
    return false;
  if (Pairs.contains({Made.Node, Wanted.Node}))
    return true;
  if (!Ours.Sibling)
    return isSame(Made.Node, Wanted.Node);
  // ptxas may pack two operations into one, and file it under any line nearby.
  constexpr unsigned MaxDepth = 2;
  return Depth < MaxDepth && Ours.Name == Theirs.Name &&
         all_of(
             Ours.Operands,
             [&](const Value &Operand) {
               return any_of(Theirs.Operands, [&](const Value &Other) {
                 return isSame(Operand, Other, Ours.Mode.FlushToZero,
                               Depth + 1);
               });
             });
}

bool Evidence::isSame(const Value &Made, const Value &Wanted, bool Flushes,
                      unsigned Depth) {
  SmallVector<Piece, 2> Theirs = Ptx.G.sourcesOf(Wanted.back(), Flushes);
  return any_of(Machine.sourcesOf(Made.back(), Flushes), [&](Piece Ours) {
    return any_of(Theirs,
                  [&](Piece Each) { return isSameSource(Ours, Each, Depth); });
  });
}

} // namespace fpin::flow
