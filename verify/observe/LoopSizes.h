// Measures a kernel's loops, to see which of them two builds unroll
// differently. No verdict rests on it.
#ifndef FPIN_VERIFY_OBSERVE_LOOPSIZES_H
#define FPIN_VERIFY_OBSERVE_LOOPSIZES_H

#include "verify/isa/Ptx.h"
#include <set>

namespace fpin {

struct LoopSize {
  /// The line of its test; unset without line information.
  Position Where;
  /// Its accesses, calls and floating sums, which fusion does not change.
  unsigned Size = 0;
  /// The lines of the loops inside it.
  std::set<Position> Inner = {};
};

/// Those of \p Kernel, and of the functions that it calls.
std::vector<LoopSize> loopSizesOf(const ptx::Module &M,
                                  const ptx::Function &Kernel);

/// Whether two loops of these sizes may hold equally many passes.
bool areOfOneSize(unsigned A, unsigned B);
/// Whether each loop of one build has its like in the other.
bool areOfOneShape(llvm::ArrayRef<LoopSize> A, llvm::ArrayRef<LoopSize> B);

} // namespace fpin

#endif
