// Where each floating operation of a function takes its operands from, through
// registers, copies, packing, branches and loops. PTX and SASS are both read
// into this form. It leaves out what integer code computes, and which way a
// choice goes.
#ifndef FPIN_VERIFY_ACCOUNT_DATAFLOW_H
#define FPIN_VERIFY_ACCOUNT_DATAFLOW_H

#include "verify/isa/FloatMode.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVector.h"
#include <deque>
#include <optional>
#include <unordered_map>

namespace fpin::flow {

using NodeId = uint32_t;

/// Registers are followed in pieces of this many bits, the narrowest float.
constexpr unsigned PieceBits = 16;
constexpr unsigned SignBit = 1 << (PieceBits - 1);

/// A piece of a node's result. Its top bit may be cleared, and then flipped.
struct Piece {
  NodeId Node = 0;
  uint16_t Part = 0;
  bool Absolute = false, Negated = false;

  auto operator<=>(const Piece &) const = default;
};

/// Lowest piece first.
using Value = llvm::SmallVector<Piece, 4>;

/// A predicate, by the node that made it, and the value that it must have.
struct Test {
  NodeId Predicate = 0;
  bool Holds = true;

  explicit operator bool() const { return Predicate; }
  Test opposite() const { return {Predicate, !Holds}; }
};

struct Node {
  enum KindType : uint8_t {
    Undefined,
    /// One piece, in `Number`.
    Constant,
    /// A piece of a NaN, whose bits a listing does not show.
    SomeNan,
    /// One of the pieces in `Operands[0]`; with `When`, the first if it holds.
    Choice,
    /// What integer code, a call or another thread made.
    Integer,
    Load,
    /// The piece at byte `Number` of the kernel's parameters.
    Parameter,
    /// The floating operations.
    Add,
    Multiply,
    Fma,
    /// Arithmetic that only passes its operand on, flushed if `Mode` says so.
    Copy,
    /// Less, or less or equal; or else symmetric.
    Compare,
    Convert,
    FromInteger,
    Other,
  };
  KindType Kind = Undefined;
  /// The PTX line that it has or is filed under, and its instruction.
  unsigned Line = 0, Instruction = 0;
  /// The pieces of its result.
  unsigned Parts = 0;
  unsigned Number = 0;
  /// For a predicate, a test that holds whenever it has the value `Number`.
  Test When = {};

  /// Every modifier that bears on the result. Sums, products and fmas that
  /// round alike have one name.
  std::string Name = {};
  FloatMode Mode = {};
  /// The format of a conversion's operand.
  FloatFormat From = FloatFormat::Single;
  llvm::SmallVector<Value, 3> Operands = {};
  bool IsSymmetric = false;
  /// The other lane of a packed instruction.
  NodeId Sibling = 0;
  unsigned Lane = 0;
  /// Its result reaches code whose operands are not followed.
  bool Escapes = false;
  /// It belongs to a minimum or maximum that is lowered to a choice.
  bool InExtremum = false;

  bool isData() const { return Kind >= Integer && Kind <= Parameter; }
  bool isOperation() const { return Kind >= Add; }
  bool isArithmetic() const { return Kind >= Add && Kind <= Copy; }
  /// It changes no number at all.
  bool isMove() const { return Kind == Copy && !Mode.FlushToZero; }
};

/// Turning a test into the number 1 or +0, which the machine does in one step.
inline Node oneOrZero(unsigned Line, unsigned Instruction) {
  return {.Kind = Node::Other,
          .Line = Line,
          .Instruction = Instruction,
          .Name = "ONE-OR-ZERO"};
}

/// Data that a store or a shuffle of the machine takes.
struct Sink {
  unsigned Line;
  Value Data;
};

/// A piece that integer code, a call, a texture or a matrix instruction reads.
struct Escape {
  unsigned Line;
  Piece Held;
};

class Graph {
public:
  Graph() : Nodes(1) {}

  /// References stay valid while the graph grows.
  Node &operator[](NodeId Id) { return Nodes[Id]; }
  NodeId size() const { return Nodes.size(); }
  NodeId add(Node New);
  Value resultOf(NodeId Id) const;

  Piece constant(unsigned Bits);
  Value constant(uint64_t Bits, unsigned Parts);
  Value literal(double Number, FloatFormat Format);
  Piece withSign(Piece Of, bool Absolute, bool Negated);
  Value withSign(Value Of, bool Absolute, bool Negated);
  Value negated(const Value &Of) { return withSign(Of, false, true); }
  Piece choose(Test When, Piece Then, Piece Else);
  /// \p Of, for an instruction that runs only \p When.
  Piece given(Piece Of, Test When, unsigned Depth = 0);
  /// The function of three pieces that \p Table gives, as LOP3 has it. Nothing
  /// unless that is a constant, or one of them but for its sign.
  std::optional<Piece> bitwise(unsigned Table, std::array<Piece, 3> In);
  /// Nothing for a piece whose bytes PRMT's \p Selector takes apart.
  std::optional<Piece> permuted(llvm::ArrayRef<Piece> In, unsigned Selector);
  /// The value, if it is a constant with no choice on the way.
  std::optional<uint64_t> asLiteral(llvm::ArrayRef<Piece> Of) const;

  /// Finds the copies and what escapes. The queries below need it.
  void finish();

  /// All that \p Of can be, through choices and moves. A reader that
  /// \p Flushes sees through flushing copies too.
  llvm::SmallVector<Piece, 2> sourcesOf(Piece Of, bool Flushes = false);
  /// The one operation that makes an operand of \p Reader, if it is of this
  /// kind and rounds as the reader does.
  std::optional<Piece> onlySourceOf(const Node &Reader, unsigned Operand,
                                    Node::KindType Kind);
  /// The value, if it is the same constant on every path.
  std::optional<uint64_t> asConstant(const Value &Of);
  /// The top pieces of what \p Of comes to where it is a constant float, scaled
  /// by powers of two that keep it normal.
  llvm::SmallVector<Piece, 2> scaledConstantsOf(Piece Of, unsigned Depth = 0);
  /// Whether the piece holds the sign of an operation's result.
  bool isTop(Piece Of) const { return Of.Part + 1U == Nodes[Of.Node].Parts; }

  std::vector<Sink> Sinks;
  std::vector<Escape> Escaped;
  void escape(unsigned Line, llvm::ArrayRef<Piece> Read) {
    for (Piece Each : Read)
      Escaped.push_back({Line, Each});
  }

private:
  void simplifyFma(Node &N);
  void splitHalvedExponents();
  std::optional<Value> copiedBy(const Node &N);
  bool isFlushed(const Value &Of);

  std::deque<Node> Nodes;
  llvm::DenseMap<unsigned, NodeId> Constants;
  std::unordered_map<uint64_t, llvm::SmallVector<Piece, 2>> Sources;
};

/// What each slot of a register file holds, while blocks are read one by one.
class Slots {
public:
  /// \p AtEntry is what a slot holds before anything is written to it.
  Slots(Graph &G, unsigned BlockCount, Piece AtEntry)
      : G(G), Blocks(BlockCount), AtEntry(AtEntry) {}

  /// \p IsTaken tells on which outcome of its last test \p From goes that way.
  void connect(unsigned From, unsigned To, bool IsTaken = true) {
    Blocks[To].In.emplace_back(From, IsTaken);
  }
  void enter(unsigned Block) { Current = Block; }
  void leave(Test BranchesIf = {});
  /// Closes the loops, once every block has been left.
  void finish();

  Piece read(unsigned Slot) { return read(Current, Slot); }
  void write(unsigned Slot, Piece Held) { Blocks[Current].Held[Slot] = Held; }

private:
  struct Block {
    llvm::SmallVector<std::pair<unsigned, bool>, 2> In;
    llvm::DenseMap<unsigned, Piece> Held;
    Test BranchesIf;
    bool IsLeft = false;
  };
  struct Open {
    NodeId Choice;
    unsigned Block, Slot;
  };

  Piece read(unsigned Block, unsigned Slot, unsigned Depth = 0);
  Value arrivals(unsigned Block, unsigned Slot, unsigned Depth);

  Graph &G;
  std::vector<Block> Blocks;
  std::vector<Open> Pending;
  Piece AtEntry;
  unsigned Current = 0;
};

} // namespace fpin::flow

#endif
