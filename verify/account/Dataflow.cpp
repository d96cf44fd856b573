#include "verify/account/Dataflow.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace fpin::flow {

constexpr unsigned PieceMask = (1 << PieceBits) - 1;

static uint64_t numberOf(Piece Of) {
  return uint64_t(Of.Node) << 32 | Of.Part << 3 | Of.Absolute << 2 |
         Of.Negated << 1;
}

NodeId Graph::add(Node New) {
  Nodes.push_back(std::move(New));
  return Nodes.size() - 1;
}

Value Graph::resultOf(NodeId Id) const {
  Value Result;
  for (unsigned Part = 0; Part < Nodes[Id].Parts; ++Part)
    Result.push_back({Id, static_cast<uint16_t>(Part)});
  return Result;
}

Piece Graph::constant(unsigned Bits) {
  NodeId &Id = Constants[Bits & PieceMask];
  if (!Id)
    Id = add({.Kind = Node::Constant, .Number = Bits & PieceMask});
  return {Id};
}

Value Graph::constant(uint64_t Bits, unsigned Parts) {
  Value Result;
  for (; Result.size() < Parts; Bits >>= PieceBits)
    Result.push_back(constant(Bits));
  return Result;
}

Value Graph::literal(double Number, FloatFormat Format) {
  APFloat Exact(Number);
  bool Lossy = false;
  Exact.convert(semanticsOf(Format), RoundingMode::NearestTiesToEven, &Lossy);
  return constant(Exact.bitcastToAPInt().getZExtValue(),
                  widthOf(Format) / PieceBits);
}

Piece Graph::withSign(Piece Of, bool Absolute, bool Negated) {
  if (const Node &N = Nodes[Of.Node]; N.Kind == Node::Constant)
    return constant((Absolute ? N.Number & ~SignBit : N.Number) ^
                    (Negated ? SignBit : 0));
  return {Of.Node, Of.Part, Of.Absolute || Absolute,
          (Of.Negated && !Absolute) != Negated};
}

Value Graph::withSign(Value Of, bool Absolute, bool Negated) {
  Of.back() = withSign(Of.back(), Absolute, Negated);
  return Of;
}

Piece Graph::choose(Test When, Piece Then, Piece Else) {
  Then = given(Then, When);
  Else = given(Else, When.opposite());
  if (Then == Else)
    return Then;
  return {
      add({.Kind = Node::Choice, .When = When, .Operands = {{Then, Else}}})};
}

Piece Graph::given(Piece Of, Test When, unsigned Depth) {
  constexpr unsigned MaxDepth = 4;
  const Node &N = Nodes[Of.Node];
  if (!When || N.Kind != Node::Choice || !N.When || Depth > MaxDepth)
    return Of;
  if (const Node &Tested = Nodes[When.Predicate];
      When.Holds == static_cast<bool>(Tested.Number) &&
      Tested.Kind == Node::Integer)
    if (Piece Narrowed = given(Of, Tested.When, Depth + 1); Narrowed != Of)
      return given(Narrowed, When, Depth + 1);
  const Value &Arms = N.Operands[0];
  if (N.When.Predicate == When.Predicate)
    return withSign(Arms[N.When.Holds != When.Holds], Of.Absolute, Of.Negated);
  Value Left{given(Arms[0], When, Depth + 1), given(Arms[1], When, Depth + 1)};
  if (Left != Arms)
    Of.Node = add({.Kind = Node::Choice, .When = N.When, .Operands = {Left}});
  return Of;
}

std::optional<Piece> Graph::bitwise(unsigned Table, std::array<Piece, 3> In) {
  SmallVector<Piece, 3> Variables;
  for (Piece Each : In)
    if (!asLiteral(Each) && !is_contained(Variables, Each))
      Variables.push_back(Each);
  // The result when the variables in \p Ones have every bit set, and no others.
  auto Evaluate = [&](unsigned Ones) {
    unsigned Result = 0;
    for (unsigned Row = 0; Row < 8; ++Row) {
      unsigned Bits = Table >> Row & 1 ? PieceMask : 0;
      for (unsigned At = 0; At < 3; ++At) {
        unsigned Input = asLiteral(In[At]).value_or(
            Ones >> (find(Variables, In[At]) - Variables.begin()) & 1 ? ~0U
                                                                      : 0);
        Bits &= Row >> (2 - At) & 1 ? Input : ~Input;
      }
      Result |= Bits;
    }
    return Result;
  };
  unsigned Clear = Evaluate(0);
  std::optional<Piece> Result = constant(Clear);
  for (unsigned Ones = 1; Ones < 1U << Variables.size(); ++Ones) {
    if (Evaluate(Ones) == Clear)
      continue;
    unsigned Set = Evaluate(Ones);
    for (unsigned Other = 0; Other < 1U << Variables.size(); ++Other)
      if (!isPowerOf2_32(Ones) ||
          Evaluate(Other) != (Other & Ones ? Set : Clear))
        return std::nullopt;
    if ((Clear & ~SignBit) || (Set | SignBit) != PieceMask)
      return std::nullopt;
    return withSign(Variables[Log2_32(Ones)], (Set & SignBit) == Clear, Clear);
  }
  return Result;
}

std::optional<Piece> Graph::permuted(ArrayRef<Piece> In, unsigned Selector) {
  unsigned Low = Selector & 0xf, High = Selector >> 4 & 0xf;
  if (Low >= 8 || High >= 8)
    return std::nullopt;
  if (Low % 2 == 0 && High == Low + 1)
    return In[Low / 2];
  std::optional<uint64_t> A = asLiteral(In[Low / 2]),
                          B = asLiteral(In[High / 2]);
  if (!A || !B)
    return std::nullopt;
  return constant((*A >> Low % 2 * 8 & 0xff) | (*B >> High % 2 * 8) << 8);
}

std::optional<uint64_t> Graph::asLiteral(ArrayRef<Piece> Of) const {
  uint64_t Bits = 0;
  for (Piece Each : reverse(Of)) {
    if (Nodes[Each.Node].Kind != Node::Constant)
      return std::nullopt;
    Bits = Bits << PieceBits | Nodes[Each.Node].Number;
  }
  return Bits;
}

std::optional<uint64_t> Graph::asConstant(const Value &Of) {
  Value Resolved;
  for (Piece Each : Of) {
    SmallVector<Piece, 2> Found = sourcesOf(Each);
    if (Found.size() != 1)
      return std::nullopt;
    Resolved.push_back(Found[0]);
  }
  return asLiteral(Resolved);
}

SmallVector<Piece, 2> Graph::sourcesOf(Piece Of, bool Flushes) {
  if (Nodes[Of.Node].Kind != Node::Choice && Nodes[Of.Node].Kind != Node::Copy)
    return {Of};
  auto [It, IsNew] = Sources.try_emplace(numberOf(Of) | Flushes);
  if (!IsNew)
    return It->second;
  DenseSet<uint64_t> Seen;
  for (SmallVector<Piece> Work{Of}; !Work.empty();) {
    Piece At = Work.pop_back_val();
    if (!Seen.insert(numberOf(At)).second)
      continue;
    const Node &N = Nodes[At.Node];
    if (N.Kind == Node::Choice)
      for (Piece Option : N.Operands[0])
        Work.push_back(withSign(Option, At.Absolute, At.Negated));
    else if (N.isMove() || (N.Kind == Node::Copy && Flushes &&
                            N.Mode.Format == FloatFormat::Single))
      Work.push_back(withSign(N.Operands[0][At.Part], At.Absolute, At.Negated));
    else
      It->second.push_back(At);
  }
  return It->second;
}

std::optional<Piece> Graph::onlySourceOf(const Node &Reader, unsigned Operand,
                                         Node::KindType Kind) {
  SmallVector<Piece, 2> From =
      sourcesOf(Reader.Operands[Operand].back(), Reader.Mode.FlushToZero);
  if (From.size() != 1 || From[0].Absolute ||
      Nodes[From[0].Node].Kind != Kind ||
      Nodes[From[0].Node].Mode.encode() != Reader.Mode.encode())
    return std::nullopt;
  return From[0];
}

SmallVector<Piece, 2> Graph::scaledConstantsOf(Piece Of, unsigned Depth) {
  constexpr unsigned MaxDepth = 2, FractionBits = 7, ExponentOfOne = 127;
  const Node &N = Nodes[Of.Node];
  if (N.Kind == Node::Constant)
    return {Of};
  SmallVector<Piece, 2> Found;
  if (N.Kind != Node::Multiply || N.Mode.Format != FloatFormat::Single ||
      Depth >= MaxDepth)
    return Found;
  APFloat Scale(APFloat::IEEEsingle(),
                APInt(32, asConstant(N.Operands[1]).value_or(0)));
  int Power = Scale.getExactLog2();
  if (Power == INT_MIN)
    return Found;
  for (Piece Source : sourcesOf(N.Operands[0].back()))
    for (Piece Each : scaledConstantsOf(Source, Depth + 1)) {
      unsigned Bits = Nodes[Each.Node].Number;
      unsigned Before = (Bits & ~SignBit) >> FractionBits;
      auto IsNormal = [](unsigned E) { return E - 1 < 2 * ExponentOfOne; };
      if (IsNormal(Before) && IsNormal(Before + Power))
        Found.push_back(withSign(constant(Bits + Power * (1 << FractionBits)),
                                 Of.Absolute, Of.Negated));
    }
  return Found;
}

/// An fma also stands in for a product and for a sum.
void Graph::simplifyFma(Node &N) {
  if (N.Kind != Node::Fma)
    return;
  if (N.Mode.Rounding == RoundingMode::NearestTiesToEven &&
      asConstant(N.Operands[2]) == asLiteral(literal(-0.0, N.Mode.Format))) {
    N.Kind = Node::Multiply;
    N.Operands.pop_back();
    return;
  }
  for (unsigned Side : {0, 1})
    for (double Unit : {1, -1})
      if (asConstant(N.Operands[Side]) ==
          asLiteral(literal(Unit, N.Mode.Format))) {
        N.Kind = Node::Add;
        N.Operands = {withSign(N.Operands[1 - Side], false, Unit < 0),
                      N.Operands[2]};
        return;
      }
}

/// The operand of `x * 1`, `x + -0` and their like.
std::optional<Value> Graph::copiedBy(const Node &N) {
  if (!N.isArithmetic() || N.Kind == Node::Copy ||
      N.Mode.Rounding != RoundingMode::NearestTiesToEven)
    return std::nullopt;
  SmallVector<std::optional<uint64_t>, 3> Known;
  for (const Value &Operand : N.Operands)
    Known.push_back(asConstant(Operand));
  uint64_t Sign = 1ULL << (widthOf(N.Mode.Format) - 1);
  if (N.Kind == Node::Fma && Known[0] && Known[1] &&
      (*Known[0] | *Known[1]) == Sign && *Known[0] != *Known[1])
    return N.Operands[2];
  if (N.Kind == Node::Fma)
    return std::nullopt;
  // A division scales its dividend, which may be a zero.
  uint64_t Infinity = APFloat::getInf(semanticsOf(N.Mode.Format))
                          .bitcastToAPInt()
                          .getZExtValue();
  for (unsigned Side : {0, 1})
    if (N.Kind == Node::Multiply && !(Known[Side].value_or(1) & ~Sign) &&
        Known[1 - Side].value_or(Infinity) < Infinity)
      return N.Operands[Side];
  // x * 0 is a zero or a NaN, and another factor of +0 keeps either.
  for (unsigned Side : {0, 1})
    if (N.Kind == Node::Multiply && Known[Side] == 0)
      if (std::optional<Piece> Inner =
              onlySourceOf(N, 1 - Side, Node::Multiply))
        if (any_of(Nodes[Inner->Node].Operands, [&](const Value &Factor) {
              return asConstant(Factor) == 0;
            }))
          return N.Operands[1 - Side];
  uint64_t One = asLiteral(literal(1, N.Mode.Format)).value_or(0);
  for (unsigned Side : {0, 1})
    if (uint64_t Bits = Known[Side].value_or(0);
        N.Kind == Node::Add ? Bits == Sign : (Bits & ~Sign) == One)
      return withSign(N.Operands[1 - Side], false,
                      N.Kind != Node::Add && Bits != One);
  return std::nullopt;
}

bool Graph::isFlushed(const Value &Of) {
  return all_of(sourcesOf(Of.back()), [&](Piece Source) {
    const Node &N = Nodes[Source.Node];
    // The exponent of a float lies in its top piece.
    constexpr unsigned Exponent = 0x7f80;
    if (N.Kind == Node::Constant)
      return N.Number & Exponent ||
             (!(N.Number & ~SignBit) && asConstant({Of[0]}) == 0);
    return N.isOperation() && N.Mode.Format == FloatFormat::Single &&
           isTop(Source) && (N.Mode.FlushToZero || N.Kind == Node::FromInteger);
  });
}

/// ptxas may halve a product as it makes it, for `ex2` to square the result.
/// That differs from halving it afterwards only where it overflows or is all
/// but zero, and a power of two is then the same.
void Graph::splitHalvedExponents() {
  auto IsHalved = [&](NodeId Id) { return Nodes[Id].Name == "FMUL.D2"; };
  SetVector<NodeId> Halved(from_range,
                           make_filter_range(seq(size()), IsHalved));
  if (Halved.empty())
    return;
  auto Exclude = [&](ArrayRef<Piece> Read) {
    for (Piece Each : Read)
      for (Piece Source : sourcesOf(Each))
        Halved.remove(Source.Node);
  };
  for (const Node &Reader : Nodes)
    if (Reader.isOperation() && Reader.Name != "MUFU.F32.EX2")
      for_each(Reader.Operands, Exclude);
  for (const Sink &Each : Sinks)
    Exclude(Each.Data);
  for (const Escape &Each : Escaped)
    Exclude(Each.Held);
  for (NodeId Id : Halved) {
    Node &N = Nodes[Id];
    // The test of its size takes the whole product.
    auto Whole = find_if(Nodes, [&](const Node &Other) {
      return Other.Kind == Node::Multiply && Other.Name == "F32" &&
             std::ranges::is_permutation(Other.Operands, N.Operands);
    });
    if (Whole == Nodes.end())
      continue;
    N.Kind = Node::Multiply;
    N.Name = Whole->Name;
    N.Operands = {resultOf(Whole - Nodes.begin()),
                  literal(0.5, FloatFormat::Single)};
  }
}

void Graph::finish() {
  splitHalvedExponents();
  for (NodeId Id = 0; Id < size(); ++Id) {
    simplifyFma(Nodes[Id]);
    if (std::optional<Value> Copied = copiedBy(Nodes[Id])) {
      Nodes[Id].Kind = Node::Copy;
      Nodes[Id].Operands = {*Copied};
    }
  }
  Sources.clear();
  SmallVector<NodeId> Idle;
  for (NodeId Id = 0; Id < size(); ++Id)
    if (const Node &N = Nodes[Id]; N.Kind == Node::Copy && N.Mode.FlushToZero &&
                                   N.Mode.Format == FloatFormat::Single &&
                                   isFlushed(N.Operands[0]))
      Idle.push_back(Id);
  for (NodeId Id : Idle)
    Nodes[Id].Mode.FlushToZero = false;
  Sources.clear();

  DenseSet<uint64_t> Seen;
  SmallVector<Piece> Work;
  for (const Escape &Each : Escaped)
    Work.push_back(Each.Held);
  while (!Work.empty()) {
    Piece At = Work.pop_back_val();
    if (!Seen.insert(numberOf({At.Node, At.Part})).second)
      continue;
    Node &N = Nodes[At.Node];
    N.Escapes = true;
    if (N.Kind == Node::Choice)
      append_range(Work, N.Operands[0]);
    else if (N.isMove())
      Work.push_back(N.Operands[0][At.Part]);
  }
}

void Slots::leave(Test BranchesIf) {
  Blocks[Current].BranchesIf = BranchesIf;
  Blocks[Current].IsLeft = true;
}

Value Slots::arrivals(unsigned To, unsigned Slot, unsigned Depth) {
  Value Found;
  for (auto [From, IsTaken] : Blocks[To].In) {
    Test When = Blocks[From].BranchesIf;
    Piece Each =
        G.given(read(From, Slot, Depth + 1), IsTaken ? When : When.opposite());
    if (!is_contained(Found, Each))
      Found.push_back(Each);
  }
  if (Found.empty() || To == 0)
    Found.push_back(AtEntry);
  return Found;
}

Piece Slots::read(unsigned In, unsigned Slot, unsigned Depth) {
  if (auto It = Blocks[In].Held.find(Slot); It != Blocks[In].Held.end())
    return It->second;
  // A long chain of blocks would overflow the stack.
  constexpr unsigned MaxDepth = 256;
  bool Waits = Depth > MaxDepth || any_of(Blocks[In].In, [&](auto Edge) {
                 return !Blocks[Edge.first].IsLeft || Edge.first >= In;
               });
  Value Found = Waits ? Value() : arrivals(In, Slot, Depth);
  if (Found.size() != 1)
    Found = {{G.add({.Kind = Node::Choice, .Operands = {Found}})}};
  if (Waits)
    Pending.push_back({Found[0].Node, In, Slot});
  return Blocks[In].Held[Slot] = Found[0];
}

void Slots::finish() {
  while (!Pending.empty()) {
    Open Each = Pending.back();
    Pending.pop_back();
    G[Each.Choice].Operands[0] = arrivals(Each.Block, Each.Slot, 0);
  }
}

} // namespace fpin::flow
