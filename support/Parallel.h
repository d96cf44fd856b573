// Runs independent jobs on a bounded number of threads.
#ifndef FPIN_SUPPORT_PARALLEL_H
#define FPIN_SUPPORT_PARALLEL_H

#include "support/Progress.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <cstddef>

namespace fpin {

/// Calls \p Job for each index below \p Count, on \p Threads threads (0 for one
/// per core). The threads have large stacks, because Clang and the prover
/// recurse as deeply as their input nests.
void forEachIndex(size_t Count, unsigned Threads,
                  llvm::function_ref<void(size_t)> Job);

/// The threads of a run, and the bar that shows how far they are.
class Workers {
public:
  Workers(unsigned Threads, Progress::StyleType Style)
      : Threads(Threads), Bar(Style) {}

  /// Runs one stage of the work. The jobs of most \p Weight go first, so that
  /// none is left to run alone.
  void forEach(size_t Count, llvm::function_ref<void(size_t)> Job,
               llvm::function_ref<size_t(size_t)> Weight = nullptr);
  /// Any thread may call it.
  void say(const llvm::Twine &Message) { Bar.say(Message); }

private:
  unsigned Threads;
  Progress Bar;
};

} // namespace fpin

#endif
