#include "verify/account/Bounds.h"

using namespace llvm;

namespace fpin::flow {

static Floor floorOf(Graph &G, Piece Of, FloatFormat Format, unsigned Depth);

static Floor floorOfResult(Graph &G, const Node &N, unsigned Depth) {
  constexpr unsigned MaxDepth = 5;
  if (Depth > MaxDepth)
    return Floor::None;
  auto Operand = [&](unsigned At) {
    return floorOf(G, N.Operands[At].back(), N.Mode.Format, Depth + 1);
  };
  auto Product = [&] {
    return N.Operands[0] == N.Operands[1]
               ? Floor::Zero
               : std::min({Operand(0), Operand(1), Floor::Zero});
  };
  auto Sum = [](Floor A, Floor B) {
    return std::min(A, B) == Floor::None ? Floor::None : std::max(A, B);
  };
  if (N.Kind == Node::Add)
    return Sum(Operand(0), Operand(1));
  if (N.Kind == Node::Multiply)
    return Product();
  if (N.Kind == Node::Fma)
    return Sum(Product(), Operand(2));
  return is_contained({"MUFU.F32.EX2", "MUFU.F32.SQRT", "SAT.F32"}, N.Name)
             ? Floor::Zero
             : Floor::None;
}

static Floor floorOf(Graph &G, Piece Of, FloatFormat Format, unsigned Depth) {
  unsigned LowestExponent = Format == FloatFormat::Double ? 0x10 : 0x80;
  Floor Lowest =
      widthOf(Format) > PieceBits ? Floor::SmallestNormal : Floor::None;
  for (Piece Each : G.sourcesOf(Of)) {
    const Node &N = G[Each.Node];
    Floor Own = Floor::None;
    if (N.Kind == Node::Constant && N.Number < SignBit)
      Own = N.Number < LowestExponent ? Floor::Zero : Floor::SmallestNormal;
    else if (N.isOperation() && N.Mode.Format == Format && G.isTop(Each))
      Own = floorOfResult(G, N, Depth);
    if (Each.Absolute)
      Own = std::max(Own, Floor::Zero);
    if (Each.Negated || Own == Floor::None)
      return Floor::None;
    Lowest = std::min(Lowest, Own);
  }
  return Lowest;
}

Floor floorOf(Graph &G, Piece Of, FloatFormat Format) {
  return floorOf(G, Of, Format, 0);
}

Piece withoutIdleAbs(Graph &G, Piece Source) {
  const Node &N = G[Source.Node];
  if (Source.Absolute && N.isOperation() &&
      floorOf(G, {Source.Node, Source.Part}, N.Mode.Format) != Floor::None)
    Source.Absolute = false;
  return Source;
}

} // namespace fpin::flow
