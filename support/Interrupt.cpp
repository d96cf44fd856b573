#include "support/Interrupt.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"
#include <atomic>
#include <csignal>
#include <semaphore.h>
#include <set>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace fpin {
namespace {

struct Interrupts {
  std::atomic<int> Signal = 0;
  sem_t Arrival{};
  std::mutex Lock;
  std::set<std::string> Folders;
  std::function<std::string()> LastWords;
};

/// It is never destroyed, since the thread that waits outlives `main`.
Interrupts &interrupts() {
  static auto *Only = new Interrupts;
  return *Only;
}

void awaitInterrupt(void (*KillChildren)()) {
  Interrupts &State = interrupts();
  sys::RetryAfterSignal(-1, sem_wait, &State.Arrival);
  std::scoped_lock Guard(State.Lock);
  KillChildren();
  for (const std::string &Folder : State.Folders)
    // Another thread may still be filling it.
    for (unsigned Tries = 3; Tries && sys::fs::exists(Folder); --Tries)
      std::ignore = sys::fs::remove_directories(Folder);
  if (State.LastWords)
    errs() << State.LastWords();
  std::ignore = signal(State.Signal, SIG_DFL);
  std::ignore = raise(State.Signal);
  _exit(128 + State.Signal);
}

} // namespace

void handleInterrupts(void (*KillChildren)()) {
  sem_init(&interrupts().Arrival, 0, 0);
  std::thread(awaitInterrupt, KillChildren).detach();
  struct sigaction Action{};
  Action.sa_handler = [](int Signal) {
    interrupts().Signal = Signal;
    sem_post(&interrupts().Arrival);
  };
  // A second one ends the process at once.
  Action.sa_flags = SA_RESTART | SA_RESETHAND;
  for (int Signal : {SIGINT, SIGTERM, SIGHUP})
    sigaction(Signal, &Action, nullptr);
}

std::unique_lock<std::mutex> holdOffInterrupts() {
  std::unique_lock Guard(interrupts().Lock);
  if (!interrupts().Signal)
    return Guard;
  Guard.unlock();
  for (;;)
    pause();
}

void removeOnInterrupt(const std::string &Folder) {
  interrupts().Folders.insert(Folder);
}

void dontRemoveOnInterrupt(const std::string &Folder) {
  std::scoped_lock Guard(interrupts().Lock);
  interrupts().Folders.erase(Folder);
}

Farewell::Farewell(std::function<std::string()> Words) {
  std::scoped_lock Guard(interrupts().Lock);
  interrupts().LastWords = std::move(Words);
}

Farewell::~Farewell() {
  auto Guard = holdOffInterrupts();
  interrupts().LastWords = nullptr;
}

} // namespace fpin
