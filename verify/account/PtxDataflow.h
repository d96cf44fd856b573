// The dataflow that a PTX function has if each of its floating instructions
// gets its known lowering.
#ifndef FPIN_VERIFY_ACCOUNT_PTXDATAFLOW_H
#define FPIN_VERIFY_ACCOUNT_PTXDATAFLOW_H

#include "verify/account/Dataflow.h"
#include "verify/isa/ControlFlow.h"
#include "verify/terms/Terms.h"
#include "llvm/ADT/DenseSet.h"

namespace fpin::flow {

/// A node's instruction is its index in the function.
struct PtxDataflow {
  struct Step {
    /// Its floating operations, and of these the last of each lane.
    llvm::SmallVector<NodeId, 1> Operations, Results;
    bool IsOptional = false;
    /// Those that only a subnormal operand needs. The first is the test for
    /// one.
    llvm::SmallVector<NodeId, 0> ForSubnormals;
    /// What a store or a shuffle takes.
    Value Stored;
    /// The pieces whose bits it looks at, as integer code or a callee does.
    Value Inspected;
  };

  Graph G;
  std::vector<Step> Steps;
  /// By node. A lane of a packed instruction may lead nowhere, and an operand
  /// may never be subnormal.
  std::vector<bool> IsLive;
};

/// \p Results has each instruction's term, from a run of the prover. What that
/// finds to be constant, or never to run, needs no machine code, but ptxas
/// may have left some on one of the \p ComputedLines.
PtxDataflow readFunction(const ptx::Function &F, const ControlFlow &Flow,
                         const TermGraph &Terms, llvm::ArrayRef<TermId> Results,
                         const llvm::DenseSet<unsigned> &ComputedLines);

} // namespace fpin::flow

#endif
