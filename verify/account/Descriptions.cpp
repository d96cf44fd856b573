#include "verify/account/Descriptions.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace llvm;

namespace fpin::flow {

std::string describeConstant(Graph &G, const Value &Whole, Piece Top,
                             bool Negated) {
  if (G[Top.Node].Kind == Node::SomeNan)
    return "NaN";
  std::optional<uint64_t> Bits =
      G.asConstant(G.withSign(Whole, false, Negated));
  return Bits ? "0x" + utohexstr(*Bits, /*LowerCase=*/true)
              : "0x" +
                    utohexstr(G[G.withSign(Top, false, Negated).Node].Number,
                              /*LowerCase=*/true) +
                    "...";
}

std::string nameOf(const Node &N) {
  return (N.Kind == Node::Add        ? "ADD."
          : N.Kind == Node::Multiply ? "MUL."
          : N.Kind == Node::Fma      ? "FMA."
          : N.Kind == Node::Copy     ? "MOV."
                                     : "") +
         N.Name;
}

std::string describeOperand(Graph &G, const Value &Of, unsigned Line) {
  std::set<std::string> Sources;
  for (Piece Each : G.sourcesOf(Of.back())) {
    const Node &N = G[Each.Node];
    if (N.Kind == Node::Constant || N.Kind == Node::SomeNan) {
      Sources.insert(describeConstant(G, Of, Each));
    } else if (N.Kind != Node::Undefined) {
      std::string Name = N.isOperation() && N.Line == Line ? nameOf(N) : "x";
      Sources.insert((Each.Negated ? "-" : "") +
                     (Each.Absolute ? "|" + Name + "|" : Name));
    }
  }
  return join(Sources, " or ");
}

std::string describeOperation(Graph &G, NodeId Of) {
  const Node &N = G[Of];
  SmallVector<std::string, 3> Operands;
  for (const Value &Each : N.Operands)
    Operands.push_back(describeOperand(G, Each, N.Line));
  if (N.IsSymmetric && Operands.size() > 1 && Operands[1] < Operands[0])
    std::swap(Operands[0], Operands[1]);
  return nameOf(N) + "(" + join(Operands, ", ") + ")";
}

} // namespace fpin::flow
