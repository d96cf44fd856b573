// Runs independent jobs on a bounded number of threads.
#ifndef FPIN_SUPPORT_PARALLEL_H
#define FPIN_SUPPORT_PARALLEL_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include <cstddef>

namespace fpin {

/// Calls \p Job for each index below \p Count, on \p Threads threads (0 for one
/// per core). The threads have large stacks, because Clang and the prover
/// recurse as deeply as their input nests.
void forEachIndex(size_t Count, unsigned Threads,
                  llvm::function_ref<void(size_t)> Job);

} // namespace fpin

#endif
