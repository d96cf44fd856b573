// Ends the process in good order on SIGINT, SIGTERM or SIGHUP. Signals come to
// the whole process, and so this state is global.
#ifndef FPIN_SUPPORT_INTERRUPT_H
#define FPIN_SUPPORT_INTERRUPT_H

#include <functional>
#include <mutex>
#include <string>

namespace fpin {

/// From now on an interrupt kills the programs that this one started, removes
/// the scratch folders, prints the farewell, and ends by the same signal.
void handleInterrupts(void (*KillChildren)());

/// An interrupt waits for the lock. Once one has come, this never returns, so
/// no thread goes on to take a killed compiler for a failed build. It does not
/// nest.
std::unique_lock<std::mutex> holdOffInterrupts();

/// Call it while interrupts are held off, as the folder is made.
void removeOnInterrupt(const std::string &Folder);
void dontRemoveOnInterrupt(const std::string &Folder);

/// For as long as it lives, an interrupt prints what \p Words returns.
class Farewell {
public:
  explicit Farewell(std::function<std::string()> Words);
  Farewell(const Farewell &) = delete;
  ~Farewell();
};

} // namespace fpin

#endif
