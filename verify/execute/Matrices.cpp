#include "verify/execute/Matrices.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace fpin {

std::optional<MatrixShape> MatrixShape::of(const ptx::Instruction &I) {
  MatrixShape Shape{};
  SmallVector<StringRef> Types;
  for (StringRef Word : I.Modifiers) {
    if (Word.consume_front(I.is(Opcode::Mma) ? "m16n" : "m64n")) {
      auto [Columns, Depth] = Word.split('k');
      if (Columns.getAsInteger(10, Shape.Columns) ||
          Depth.getAsInteger(10, Shape.Depth))
        return std::nullopt;
    } else if (!is_contained({"mma_async", "sync", "aligned", "row", "col"},
                             Word)) {
      Types.push_back(Word);
    }
  }
  auto BitsOf = [](StringRef Type) {
    return StringSwitch<unsigned>(Type)
        .Case("tf32", 32)
        .Cases({"f16", "bf16"}, 16)
        .Cases({"e4m3", "e5m2", "s8", "u8"}, 8)
        .Default(0);
  };
  if (Types.size() != (I.is(Opcode::Mma) ? 4 : 3) ||
      !is_contained({"f32", "s32"}, Types[0]) || !BitsOf(Types[1]) ||
      BitsOf(Types[1]) != BitsOf(Types[2]) ||
      (Types.size() == 4 && Types[3] != Types[0]))
    return std::nullopt;
  Shape.Bits = BitsOf(Types[1]);
  if (!Shape.Columns || Shape.Columns % 8 ||
      !is_contained({128U, 256U}, Shape.Depth * Shape.Bits))
    return std::nullopt;
  Shape.Name =
      (MatrixTerm + factsOf(I.Code).Spelling + ".k" + Twine(Shape.Depth) + "." +
       Types[0] + "." + Types[1] + "." + Types[2])
          .str();
  return Shape;
}

TermId Accumulators::link(ArrayRef<TermId> All, const MatrixShape &Shape,
                          unsigned Line, TermId Before) {
  SmallVector<TermId, 40> Args(All.slice(Line * Shape.Depth, Shape.Depth));
  if (Before)
    Args.push_back(Before);
  return G.apply(LinkTerm, 0, Args);
}

TermId Accumulators::termOf(Value Element) {
  const Tile &In = Tiles[Hi_32(Element.Bits)];
  unsigned At = Lo_32(Element.Bits), Width = In.Columns.size();
  return G.apply(
      In.Name, 32,
      {In.Rows[At / Width], In.Columns[At % Width], (*In.Starts)[At]});
}

void Accumulators::multiply(const MatrixShape &Shape, ArrayRef<TermId> A,
                            ArrayRef<TermId> B, MutableArrayRef<Value> Sums) {
  Tile Next{Names.insert(Shape.Name).first->getKey(),
            std::vector<TermId>(MatrixShape::Rows),
            std::vector<TermId>(Shape.Columns), nullptr};
  auto ElementOf = [](uint64_t Number, unsigned At) {
    return Value{Value::IsInTile, Number << 32 | At};
  };
  uint64_t Number = Hi_32(Sums[0].Bits);
  if (all_of(seq(Sums.size()),
             [&](size_t At) { return Sums[At] == ElementOf(Number, At); }) &&
      Tiles[Number].Name == Next.Name &&
      Tiles[Number].Columns.size() == Shape.Columns) {
    Next = Tiles[Number];
  } else {
    Next.Starts = std::make_shared<std::vector<TermId>>();
    for (Value Each : Sums)
      Next.Starts->push_back(Each.Term == Value::IsInTile ? termOf(Each)
                                                          : Each.Term);
    // A sum that has been through memory goes on with the chains that it has.
    auto IsChain = [&](TermId Id) { return G[Id].Name == Next.Name; };
    if (any_of(*Next.Starts, IsChain)) {
      for (auto [At, Start] : enumerate(*Next.Starts)) {
        std::array<TermId, 3> Args{NoTerm, NoTerm, Start};
        if (IsChain(Start))
          copy(G[Start].Args, Args.begin());
        Args[0] = link(A, Shape, At / Shape.Columns, Args[0]);
        Args[1] = link(B, Shape, At % Shape.Columns, Args[1]);
        Sums[At] = {G.apply(Next.Name, 32, Args)};
      }
      return;
    }
  }
  for (auto [Row, Chain] : enumerate(Next.Rows))
    Chain = link(A, Shape, Row, Chain);
  for (auto [Column, Chain] : enumerate(Next.Columns))
    Chain = link(B, Shape, Column, Chain);
  for (auto [At, Sum] : enumerate(Sums))
    Sum = ElementOf(Tiles.size(), At);
  Tiles.push_back(std::move(Next));
}

} // namespace fpin
