#include "support/Progress.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace fpin {

static constexpr StringLiteral EraseLine = "\r\033[K";

Progress::Progress(StyleType Wanted)
    : Style(Wanted == Auto && !errs().is_displayed() ? Off : Wanted) {}

void Progress::begin(size_t Steps) {
  std::scoped_lock Guard(Lock);
  Done = 0;
  Total = Steps;
}

void Progress::advance() {
  std::scoped_lock Guard(Lock);
  ++Done;
  draw();
}

void Progress::say(const Twine &Message) {
  if (Style == Off)
    return;
  std::scoped_lock Guard(Lock);
  Doing = Message.str();
  // A file's name must not drive the terminal.
  std::ranges::replace_if(Doing, [](unsigned char C) { return C < ' '; }, '?');
  if (Style == Lines)
    errs() << (Prefix + Twine(Done) + "/" + Twine(Total) + " " + Doing + "\n")
                  .str();
  draw();
}

void Progress::draw() {
  constexpr size_t Width = 20, UsualColumns = 80;
  if (Style != Auto || Doing.empty())
    return;
  std::string Bar(Total ? Width * std::min(Done, Total) / Total : 0, '#');
  Bar.resize(Width, '.');
  std::string Line =
      "[" + Bar + "] " + utostr(Done) + "/" + utostr(Total) + " " + Doing;
  size_t Columns = sys::Process::StandardErrColumns();
  errs() << EraseLine.str() +
                Line.substr(0, (Columns ? Columns : UsualColumns) - 1);
  IsOnScreen = true;
}

void Progress::clear() {
  std::scoped_lock Guard(Lock);
  if (std::exchange(IsOnScreen, false))
    errs() << EraseLine;
}

} // namespace fpin
