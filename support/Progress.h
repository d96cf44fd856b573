// Shows on standard error how far a run has come.
#ifndef FPIN_SUPPORT_PROGRESS_H
#define FPIN_SUPPORT_PROGRESS_H

#include "llvm/ADT/Twine.h"
#include <mutex>
#include <string>

namespace fpin {

/// Any thread may call it.
class Progress {
public:
  /// `Auto` is a bar on a terminal, and else nothing.
  enum StyleType : uint8_t { Auto, Lines, Off };
  /// What each line starts with. `DONE/TOTAL MESSAGE` follows.
  static constexpr llvm::StringLiteral Prefix = "fpin: progress: ";

  explicit Progress(StyleType Style);
  Progress(const Progress &) = delete;
  ~Progress() { clear(); }

  /// Starts a stage of so many steps.
  void begin(size_t Steps);
  void advance();
  void say(const llvm::Twine &Message);
  /// Takes the bar off the screen.
  void clear();

private:
  void draw();

  StyleType Style;
  std::mutex Lock;
  size_t Done = 0, Total = 0;
  std::string Doing;
  bool IsOnScreen = false;
};

} // namespace fpin

#endif
