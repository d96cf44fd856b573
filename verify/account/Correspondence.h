// Pairs the floating operations of machine code with those that its PTX calls
// for. Two are a pair if they have one name and their operands are pairs in
// turn; line information only says where to look first.
#ifndef FPIN_VERIFY_ACCOUNT_CORRESPONDENCE_H
#define FPIN_VERIFY_ACCOUNT_CORRESPONDENCE_H

#include "verify/account/Evidence.h"
#include <set>

namespace fpin::flow {

/// How an operation of the machine rounds a sum of the PTX.
struct Reading {
  /// The product that it takes unrounded, if any, as that operand has it.
  Piece Product = {};
  unsigned Operand = 0;

  auto operator<=>(const Reading &) const = default;
};

/// What became of one operation of the PTX.
struct Fate {
  /// One for each way in which its copies were made; none if there is no copy.
  std::set<Reading> Readings;
  /// The constants that stand in its place.
  std::set<std::string> FoldedTo;
  /// The bits of one of them, if it can stand for nothing else.
  std::optional<uint64_t> Bits;
  /// A reader would notice if it were left out.
  bool IsRead = false;
};

class Correspondence {
public:
  /// Pairs all that it can.
  explicit Correspondence(Evidence &Known);

  const Fate &fateOf(NodeId Wanted) const { return Fates[Wanted]; }
  /// The machine's operations that stand for nothing in the PTX.
  std::vector<NodeId> leftovers();
  /// The PTX instructions that store something else in the machine code.
  std::vector<std::pair<unsigned, Piece>> OtherStores;

  /// Whether \p Made can be \p Wanted, or its negative.
  bool mayBe(Piece Made, Piece Wanted) { return fit({{Made}, {Wanted}}); }

private:
  /// The set of signs under which one value is another.
  enum Signs : uint8_t { Unlike, Same, Opposite, Either };
  struct Edge {
    Value Made, Wanted;
    /// The reader flushes, so that it does not matter who did so before.
    bool Flushes = false;
  };
  /// One way of laying two operations' operands side by side.
  struct Way {
    llvm::SmallVector<Edge, 3> Edges = {};
    Reading Read = {};
    /// Only its negative can be the operation.
    bool Negates = false;
    /// A sum that a test takes in.
    NodeId Absorbed = 0;
  };

  llvm::SmallVector<Way, 4> waysOf(const Node &Made, const Node &Wanted);
  Signs fit(const Way &Laid, const Node &Made);
  Signs fit(const Edge &Operand);
  Signs fitSource(Piece Made, Piece Wanted);
  Signs fitOperation(NodeId Made, NodeId Wanted);
  /// Whether the PTX instruction that it is filed under explains it.
  bool fitsAtHome(NodeId Made);
  /// How many operands are known to be the very same values.
  unsigned scoreOf(const Way &Laid);
  /// Whether the others are all data, which often cannot be told apart.
  bool differsOnlyInData(const Way &Laid);
  /// The ways that fit, and have the highest score among those.
  llvm::SmallVector<Way, 4> bestWays(NodeId Made, NodeId Wanted);

  void pair(NodeId Made, NodeId Wanted);
  void pairPending();
  void pairSources(const Edge &Operand);
  void pairSource(NodeId Made, llvm::ArrayRef<Piece> Wanted, bool MayBeData);
  void noteFolding(const Value &Made, Piece Top, llvm::ArrayRef<Piece> Wanted);
  void pairAtHome(NodeId Made);
  void pairStore(const Sink &Made);
  void pairTheRest();

  Evidence &Known;
  Graph &Machine, &Ptx;
  std::vector<Fate> Fates;
  std::vector<bool> IsExplained;
  llvm::DenseMap<std::pair<NodeId, NodeId>, Signs> Fits;
  std::vector<std::pair<NodeId, NodeId>> Pending;
  unsigned Depth = 0;
};

} // namespace fpin::flow

#endif
