#include "support/Parallel.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/thread.h"
#include <atomic>
#include <vector>

namespace fpin {

void forEachIndex(size_t Count, unsigned Threads,
                  llvm::function_ref<void(size_t)> Job) {
  // llvm::ThreadPool offers no way to set this.
  const std::optional<unsigned> StackBytes = 512U << 20;
  size_t Wanted = llvm::hardware_concurrency(Threads).compute_thread_count();
  std::atomic<size_t> Next = 0;
  std::vector<llvm::thread> Workers;
  while (Workers.size() < std::min(Wanted, Count))
    Workers.emplace_back(StackBytes, [&] {
      for (size_t I = Next++; I < Count; I = Next++)
        Job(I);
    });
  for (llvm::thread &Worker : Workers)
    Worker.join();
}

} // namespace fpin
