// The two dataflows of one function, and what shows that a value of the machine
// code is one particular value of the PTX, and not just its like.
#ifndef FPIN_VERIFY_ACCOUNT_EVIDENCE_H
#define FPIN_VERIFY_ACCOUNT_EVIDENCE_H

#include "verify/account/PtxDataflow.h"
#include "llvm/ADT/DenseSet.h"

namespace fpin::flow {

class Evidence {
public:
  /// Instructions with one number in \p Classes compute the same.
  Evidence(Graph &Machine, PtxDataflow &Ptx, const ptx::Function &F,
           std::vector<unsigned> Classes);

  /// The instruction of the function at a line of the PTX.
  std::optional<unsigned> instructionAt(unsigned Line) const;
  /// The operations of the instruction that \p Made is filed under.
  llvm::ArrayRef<NodeId> homeOf(NodeId Made) const;

  /// Whether some source of \p Made is known to be one of \p Wanted.
  bool isSame(const Value &Made, const Value &Wanted, bool Flushes,
              unsigned Depth = 0);
  bool isSame(NodeId Made, NodeId Wanted) const;
  /// Whether the machine makes this load itself, and at its own width. Others
  /// were merged, or take what was stored or loaded before.
  bool isLoadedAlone(unsigned Line) const { return LoadedAlone.contains(Line); }

  Graph &Machine;
  PtxDataflow &Ptx;
  const ptx::Function &F;
  /// Operations of the machine and of the PTX that have been paired.
  llvm::DenseSet<std::pair<NodeId, NodeId>> Pairs;

private:
  bool isSameSource(Piece Made, Piece Wanted, unsigned Depth);

  std::vector<unsigned> Classes;
  llvm::DenseMap<unsigned, unsigned> ByLine;
  llvm::DenseSet<unsigned> LoadedAlone;
};

} // namespace fpin::flow

#endif
