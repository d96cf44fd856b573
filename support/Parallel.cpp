#include "support/Parallel.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/TimeProfiler.h"
#include <deque>
#include <pthread.h>
#include <vector>

using namespace llvm;

namespace fpin {
namespace {

constexpr size_t StackBytes = 512U << 20;

/// llvm::thread ends the program if it cannot start, and std::thread cannot be
/// given a stack.
class Thread {
public:
  explicit Thread(std::function<void()> Given) : Work(std::move(Given)) {
    pthread_attr_t Attributes;
    pthread_attr_init(&Attributes);
    pthread_attr_setstacksize(&Attributes, StackBytes);
    Failure = pthread_create(&Handle, &Attributes, enter, this);
    pthread_attr_destroy(&Attributes);
  }
  Thread(const Thread &) = delete;
  ~Thread() {
    if (!Failure)
      pthread_join(Handle, nullptr);
  }

  /// As in errno.
  int Failure = 0;

private:
  static void *enter(void *Opaque) {
    const auto &Self = *static_cast<Thread *>(Opaque);
    if (Self.IsTraced)
      timeTraceProfilerInitialize(TraceGrain, "fpin");
    Self.Work();
    if (Self.IsTraced)
      timeTraceProfilerFinishThread();
    return nullptr;
  }

  std::function<void()> Work;
  bool IsTraced = timeTraceProfilerEnabled();
  pthread_t Handle{};
};

} // namespace

Error runOnLargeStack(function_ref<void()> Work) {
  if (int Failure = Thread(Work).Failure)
    return fail("cannot start a thread with " + Twine(StackBytes >> 20) +
                " MiB of stack: " + sys::StrError(Failure) +
                "; raise the limit on memory (ulimit -v) or on processes "
                "(ulimit -u)");
  return Error::success();
}

Workers::Workers(unsigned Threads, Progress::StyleType Style)
    : Idle(static_cast<int>(
               hardware_concurrency(Threads).compute_thread_count()) -
           1),
      Bar(Style) {}

bool Workers::takeIdleThread() {
  for (int Seen = Idle; Seen > 0;)
    if (Idle.compare_exchange_weak(Seen, Seen - 1))
      return true;
  return false;
}

void Workers::forEachPart(size_t Count, function_ref<void(size_t)> Part) {
  std::atomic<size_t> Next = 0;
  std::deque<Thread> Helpers;
  for (size_t Own = Next++; Own < Count; Own = Next++) {
    // One that cannot start stays counted as busy, and so is not tried again.
    for (size_t Left = Count - std::min<size_t>(Next, Count);
         Left && takeIdleThread(); --Left)
      Helpers.emplace_back([&] {
        for (size_t Index = Next++; Index < Count; Index = Next++)
          Part(Index);
        ++Idle;
      });
    Part(Own);
  }
  if (Helpers.empty())
    return;
  ++Idle;
  Helpers.clear();
  --Idle;
}

Error Workers::tryEachPart(size_t Count, function_ref<Error(size_t)> Part) {
  std::vector<std::optional<Error>> Results(Count);
  forEachPart(Count, [&](size_t Index) { Results[Index] = Part(Index); });
  Error First = Error::success();
  for (std::optional<Error> &Each : Results)
    if (First)
      consumeError(std::move(*Each));
    else
      First = std::move(*Each);
  return First;
}

Error Workers::withGuesses(function_ref<Error()> Work, const Guesses &Others) {
  std::deque<Thread> Helpers;
  for (const std::function<void()> &Guess : Others)
    if (takeIdleThread())
      Helpers.emplace_back([&] {
        Guess();
        ++Idle;
      });
  return Work();
}

void Workers::forEach(size_t Count, function_ref<void(size_t)> Job,
                      function_ref<size_t(size_t)> Weight) {
  std::vector<std::pair<size_t, size_t>> Order;
  Order.reserve(Count);
  for (size_t Index = 0; Index < Count; ++Index)
    Order.emplace_back(Weight ? ~Weight(Index) : 0, Index);
  sort(Order);
  Bar.begin(Count);
  forEachPart(Count, [&](size_t At) {
    Job(Order[At].second);
    Bar.advance();
  });
}

void forEachIndex(size_t Count, unsigned Threads,
                  function_ref<void(size_t)> Job) {
  Workers(Threads, Progress::Off).forEachPart(Count, Job);
}

} // namespace fpin
