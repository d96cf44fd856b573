#include "support/Progress.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace fpin {

static constexpr StringLiteral EraseLine = "\r\033[K";

/// A file's name must not drive the terminal.
static std::string printable(const Twine &Message) {
  std::string Text = Message.str();
  std::ranges::replace_if(Text, [](unsigned char C) { return C < ' '; }, '?');
  return Text;
}

/// After so long, a run is a long one.
static std::chrono::seconds quietTime() {
  unsigned Seconds = 5;
  to_integer(sys::Process::GetEnv("FPIN_QUIET_SECONDS").value_or(""), Seconds);
  return std::chrono::seconds(Seconds);
}

Progress::Progress(StyleType Style)
    : Style(Style), HasBar(Style == Auto && errs().is_displayed()),
      IsLong(Style == Lines || (Style == Auto && !quietTime().count())) {
  if (Style == Auto)
    Clock = std::thread([this] { tick(); });
}

Progress::~Progress() {
  Lock.lock();
  HasEnded = true;
  Lock.unlock();
  Ending.notify_one();
  if (Clock.joinable())
    Clock.join();
  clear();
}

void Progress::tick() {
  constexpr std::chrono::seconds Pause(15);
  std::unique_lock Guard(Lock);
  for (std::chrono::seconds Wait = quietTime();
       !Ending.wait_for(Guard, Wait, [&] { return HasEnded; }); Wait = Pause) {
    IsLong = true;
    for (const std::string &Plan : std::exchange(Unsaid, {}))
      print(Plan);
    if (!HasBar && !Doing.empty())
      print(Doing);
  }
}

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
  std::scoped_lock Guard(Lock);
  Doing = printable(Message);
  if (Style == Lines)
    print(Doing);
  draw();
}

void Progress::announce(const Twine &Plan) {
  std::scoped_lock Guard(Lock);
  if (IsLong)
    print(printable(Plan));
  else
    Unsaid.push_back(printable(Plan));
}

void Progress::finish(const Twine &Stage) {
  std::scoped_lock Guard(Lock);
  Finished.push_back(printable(Stage));
  Doing.clear();
}

std::string Progress::summary() {
  std::scoped_lock Guard(Lock);
  std::string Text;
  for (const std::string &Stage : Finished)
    Text += "  finished: " + Stage + "\n";
  if (!Doing.empty())
    Text += "  unfinished, at " + utostr(Done) + " of " + utostr(Total) + ": " +
            Doing + "\n";
  return Text;
}

void Progress::print(StringRef Message) {
  if (std::exchange(IsOnScreen, false))
    errs() << EraseLine;
  errs() << (Prefix + Twine(Done) + "/" + Twine(Total) + " " + Message + "\n")
                .str();
  draw();
}

void Progress::draw() {
  constexpr size_t Width = 20, UsualColumns = 80;
  if (!HasBar || Doing.empty())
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
