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
  std::vector<llvm::thread> Started;
  while (Started.size() < std::min(Wanted, Count))
    Started.emplace_back(StackBytes, [&] {
      for (size_t I = Next++; I < Count; I = Next++)
        Job(I);
    });
  for (llvm::thread &Worker : Started)
    Worker.join();
}

void Workers::forEach(size_t Count, llvm::function_ref<void(size_t)> Job,
                      llvm::function_ref<size_t(size_t)> Weight) {
  std::vector<std::pair<size_t, size_t>> Order;
  Order.reserve(Count);
  for (size_t Index = 0; Index < Count; ++Index)
    Order.emplace_back(Weight ? ~Weight(Index) : 0, Index);
  llvm::sort(Order);
  Bar.begin(Count);
  forEachIndex(Count, Threads, [&](size_t At) {
    Job(Order[At].second);
    Bar.advance();
  });
}

} // namespace fpin
