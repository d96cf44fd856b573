// Shows on standard error how far a run has come.
#ifndef FPIN_SUPPORT_PROGRESS_H
#define FPIN_SUPPORT_PROGRESS_H

#include "llvm/ADT/Twine.h"
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace fpin {

/// Any thread may call it.
class Progress {
public:
  /// `Auto` is a bar on a terminal. In a log it is a line now and then, once
  /// the run has turned out to be long.
  enum StyleType : uint8_t { Auto, Lines, Off };
  /// What each line starts with. `DONE/TOTAL MESSAGE` follows.
  static constexpr llvm::StringLiteral Prefix = "fpin: progress: ";

  explicit Progress(StyleType Style);
  Progress(const Progress &) = delete;
  ~Progress();

  /// Starts a stage of so many steps.
  void begin(size_t Steps);
  void advance();
  void say(const llvm::Twine &Message);
  /// Says what work lies ahead. A long run shows each of these.
  void announce(const llvm::Twine &Plan);
  /// Notes what is behind it, for `summary`.
  void finish(const llvm::Twine &Stage);
  /// What it has finished, and what it is doing: a line for each.
  std::string summary();
  /// Takes the bar off the screen.
  void clear();

private:
  void tick();
  void print(llvm::StringRef Message);
  void draw();

  StyleType Style;
  bool HasBar;
  std::mutex Lock;
  size_t Done = 0, Total = 0;
  std::string Doing;
  std::vector<std::string> Unsaid, Finished;
  bool IsOnScreen = false, IsLong = false, HasEnded = false;
  std::condition_variable Ending;
  std::thread Clock;
};

} // namespace fpin

#endif
