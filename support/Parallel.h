// Runs independent jobs on a bounded number of threads.
#ifndef FPIN_SUPPORT_PARALLEL_H
#define FPIN_SUPPORT_PARALLEL_H

#include "support/Error.h"
#include "support/Progress.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <atomic>

namespace fpin {

/// A trace leaves out what takes fewer microseconds.
constexpr unsigned TraceGrain = 1000;

/// Clang and the prover recurse as deeply as their input nests. The threads
/// that are started below have such a stack too.
llvm::Error runOnLargeStack(llvm::function_ref<void()> Work);

/// Work that only fills the cache with what may be asked for next.
using Guesses = std::vector<std::function<void()>>;

/// The threads of a run, and the bar that shows how far they are. The caller is
/// one of them, and a job may share its own work with those that are idle.
class Workers {
public:
  /// 0 \p Threads for one per core.
  Workers(unsigned Threads, Progress::StyleType Style);

  /// Runs one stage of the work. The jobs of most \p Weight go first, so that
  /// none is left to run alone.
  void forEach(size_t Count, llvm::function_ref<void(size_t)> Job,
               llvm::function_ref<size_t(size_t)> Weight = nullptr);
  /// Runs the parts of one job, in order as far as one thread runs them.
  void forEachPart(size_t Count, llvm::function_ref<void(size_t)> Part);
  /// The same for parts that may fail. All run, and the first's error counts.
  llvm::Error tryEachPart(size_t Count,
                          llvm::function_ref<llvm::Error(size_t)> Part);
  /// Runs \p Work. Meanwhile idle threads, if there are any, run the others.
  llvm::Error withGuesses(llvm::function_ref<llvm::Error()> Work,
                          const Guesses &Others);

  bool hasIdleThread() const { return Idle > 0; }

  /// Any thread may call it.
  void say(const llvm::Twine &Message) { Bar.say(Message); }
  Progress &progress() { return Bar; }

private:
  bool takeIdleThread();

  /// Below 0 while a thread that has waited for others resumes.
  std::atomic<int> Idle;
  Progress Bar;
};

/// Calls \p Job for each index below \p Count, on threads of its own.
void forEachIndex(size_t Count, unsigned Threads,
                  llvm::function_ref<void(size_t)> Job);

} // namespace fpin

#endif
