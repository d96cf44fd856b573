// Decides which barriers of a block in lockstep enter the history of a memory.
// Compilers place barriers where they like, but only two kinds order anything:
// the first after a write, and the last before one.
#ifndef FPIN_VERIFY_ISA_BARRIERS_H
#define FPIN_VERIFY_ISA_BARRIERS_H

#include "verify/isa/ControlFlow.h"

namespace fpin {

constexpr llvm::StringLiteral BulkWait = "cp.async.bulk.wait_group";

/// By instruction.
struct Barriers {
  /// Those that order two accesses of that memory, of which one is a write.
  llvm::BitVector OfGlobal, OfShared;
  /// The barriers and fences that the old version lacks. To leave one out of
  /// the new version can only add to the results that it may have.
  llvm::BitVector Added;
  /// Likewise, the old version waits only until its bulk copies have read.
  bool WaitsLess = false;
};

/// \p Old is given for the new version, if it may have more than the old.
Barriers barriersOf(const ptx::Function &F, const ControlFlow &Flow,
                    const ptx::Function *Old);

/// An unguarded `bar.sync 0` or `bar.warp.sync -1`.
bool isPlainBarrier(const ptx::Instruction &I);

/// Whether it is a kernel with barriers, none of which can follow a write to
/// global memory.
bool barriersOrderNoGlobalWrite(const ptx::Function &F,
                                const ControlFlow &Flow);

} // namespace fpin

#endif
