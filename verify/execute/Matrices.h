// The terms of matrix instructions. An element of a result is one opaque
// function of its row of A, its column of B and its accumulator, wherever in
// the tile it lies. So two tilings of one product give the same terms.
#ifndef FPIN_VERIFY_EXECUTE_MATRICES_H
#define FPIN_VERIFY_EXECUTE_MATRICES_H

#include "verify/execute/Value.h"
#include "verify/isa/Ptx.h"
#include <memory>

namespace fpin {

/// The name of an element's term starts so. Its arguments are a chain of rows,
/// a chain of columns, and the first accumulator. Each link of a chain holds
/// the elements that one instruction took, and then the link before it, if any.
constexpr llvm::StringLiteral MatrixTerm = "matrix.", LinkTerm = "link",
                              NoAccumulator = "no-accumulator";

/// One warp's part of an `mma` or a `wgmma`.
struct MatrixShape {
  static constexpr unsigned Rows = 16;

  /// Nothing for a sparse or a scaled product, or for 16-bit accumulators.
  static std::optional<MatrixShape> of(const ptx::Instruction &I);

  unsigned Columns, Depth;
  /// Of an element of A and of B.
  unsigned Bits;
  /// Such as "matrix.wgmma.k16.f32.bf16.bf16".
  std::string Name;
};

/// A long product makes a term for each row and column of each instruction, and
/// one for an element only when something else reads it.
class Accumulators {
public:
  explicit Accumulators(TermGraph &G) : G(G) {}

  /// \p A and \p B hold `Depth` elements for each row, and for each column.
  /// \p Sums, row by row, are terms or elements of tiles.
  void multiply(const MatrixShape &Shape, llvm::ArrayRef<TermId> A,
                llvm::ArrayRef<TermId> B, llvm::MutableArrayRef<Value> Sums);
  TermId termOf(Value Element);
  void clear() { Tiles.clear(); }

private:
  struct Tile {
    llvm::StringRef Name;
    std::vector<TermId> Rows, Columns;
    std::shared_ptr<std::vector<TermId>> Starts;
  };

  TermId link(llvm::ArrayRef<TermId> All, const MatrixShape &Shape,
              unsigned Line, TermId Before);

  TermGraph &G;
  llvm::StringSet<> Names;
  std::vector<Tile> Tiles;
};

} // namespace fpin

#endif
