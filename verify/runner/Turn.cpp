#include "verify/runner/Turn.h"
#include <cstdlib>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace fpin::runner {

static int acquire(const char *Name, int Mode, const Sink &Report) {
  constexpr unsigned PauseMicroseconds = 2000, PausesPerReport = 500;
  const char *Folder = std::getenv("TMPDIR");
  std::string Path = (Folder && *Folder ? Folder : "/tmp") +
                     std::string("/fpin-") + std::to_string(getuid()) + Name;
  int File =
      open(Path.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  for (unsigned Count = 1; flock(File, Mode | LOCK_NB) && errno == EWOULDBLOCK;
       ++Count) {
    usleep(PauseMicroseconds);
    if (Count % PausesPerReport == 0)
      Report({Event::Starting});
  }
  return File;
}

Turn::Turn(bool Alone, const Sink &Report) {
  // One that waits to be alone holds the gate, so that no more get in.
  int Gate = acquire(".gate", LOCK_EX, Report);
  Lock = acquire(".gpu", Alone ? LOCK_EX : LOCK_SH, Report);
  close(Gate);
}

Turn::~Turn() {
  // After an error a kernel may run until the process ends.
  if (!std::uncaught_exceptions())
    close(Lock);
}

} // namespace fpin::runner
