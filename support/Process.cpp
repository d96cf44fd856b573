#include "support/Process.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Path.h"
#include <array>
#include <chrono>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace fpin {
namespace {

std::vector<char *> pointersTo(std::vector<std::string> &Strings) {
  std::vector<char *> Pointers;
  Pointers.reserve(Strings.size() + 1);
  for (std::string &S : Strings)
    Pointers.push_back(S.data());
  Pointers.push_back(nullptr);
  return Pointers;
}

std::vector<std::string> environmentOf(const Command &Cmd) {
  std::vector<std::string> Entries = Cmd.Environment;
  for (char **Entry = environ; *Entry; ++Entry) {
    StringRef Name = StringRef(*Entry).split('=').first;
    if (none_of(Cmd.Environment,
                [&](StringRef Own) { return Own.split('=').first == Name; }))
      Entries.emplace_back(*Entry);
  }
  return Entries;
}

/// Reads both pipes to their end. Returns false if time ran out first.
bool drain(int OutFd, int ErrFd, unsigned Seconds, ProcessResult &Result) {
  using namespace std::chrono;
  auto Deadline = steady_clock::now() + seconds(Seconds);
  std::array<pollfd, 2> Fds{{{OutFd, POLLIN, 0}, {ErrFd, POLLIN, 0}}};
  std::array<std::string *, 2> Sinks{&Result.Out, &Result.Err};
  std::vector<char> Buffer(1 << 16);
  while (Fds[0].fd >= 0 || Fds[1].fd >= 0) {
    auto Left = duration_cast<milliseconds>(Deadline - steady_clock::now());
    if (Left.count() <= 0)
      return false;
    if (poll(Fds.data(), Fds.size(), static_cast<int>(Left.count())) <= 0)
      continue;
    for (auto [Fd, Sink] : zip(Fds, Sinks)) {
      if (!Fd.revents)
        continue;
      ssize_t Count = read(Fd.fd, Buffer.data(), Buffer.size());
      if (Count > 0)
        Sink->append(Buffer.data(), Count);
      else if (Count == 0 || errno != EINTR)
        Fd.fd = -1;
    }
  }
  return true;
}

} // namespace

Expected<ProcessResult> run(const Command &Cmd) {
  std::array<int, 2> Out{-1, -1}, Err{-1, -1};
  scope_exit CloseReadEnds([&] {
    close(Out[0]);
    close(Err[0]);
  });
  if (pipe2(Out.data(), O_CLOEXEC) || pipe2(Err.data(), O_CLOEXEC)) {
    close(Out[1]);
    return fail("cannot make a pipe: " + sys::StrError());
  }

  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_addopen(&Actions, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&Actions, Out[1], 1);
  posix_spawn_file_actions_adddup2(&Actions, Err[1], 2);
  if (!Cmd.Directory.empty())
    posix_spawn_file_actions_addchdir_np(&Actions, Cmd.Directory.c_str());
  std::vector<std::string> Arguments = Cmd.Arguments;
  std::vector<std::string> Environment = environmentOf(Cmd);
  pid_t Child = 0;
  int SpawnError = posix_spawnp(&Child, Arguments[0].c_str(), &Actions, nullptr,
                                pointersTo(Arguments).data(),
                                pointersTo(Environment).data());
  posix_spawn_file_actions_destroy(&Actions);
  close(Out[1]);
  close(Err[1]);
  if (SpawnError)
    return fail("cannot run " + Arguments[0] + ": " +
                sys::StrError(SpawnError));

  ProcessResult Result;
  bool Finished = drain(Out[0], Err[0], Cmd.TimeLimitSeconds, Result);
  if (!Finished)
    kill(Child, SIGKILL);
  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0);
  if (!Finished)
    return fail(Arguments[0] + " did not finish within " +
                Twine(Cmd.TimeLimitSeconds) + " s");
  Result.Status =
      WIFEXITED(Status) ? WEXITSTATUS(Status) : 128 + WTERMSIG(Status);
  return Result;
}

Expected<std::string> runChecked(const Command &Cmd) {
  FPIN_TRY(Result, run(Cmd));
  if (Result.Status == 0)
    return std::move(Result.Out);
  StringRef Said = StringRef(Result.Err.empty() ? Result.Out : Result.Err);
  if (Said.trim().empty())
    return fail(sys::path::filename(Cmd.Arguments[0]) + " ended with status " +
                Twine(Result.Status));
  return fail(Said.trim());
}

std::string firstError(StringRef Diagnostics) {
  for (StringRef Line : split(Diagnostics, '\n'))
    if (size_t At = Line.find("error"); At != StringRef::npos)
      return Line.substr(At).str();
  return Diagnostics.split('\n').first.str();
}

std::vector<std::string> splitShellWords(StringRef Line) {
  std::vector<std::string> Words;
  bool InWord = false;
  char Quote = 0;
  for (size_t I = 0; I < Line.size(); ++I) {
    char C = Line[I];
    if (!Quote && isSpace(C)) {
      InWord = false;
      continue;
    }
    if (!std::exchange(InWord, true))
      Words.emplace_back();
    bool Escapes = C == '\\' && Quote != '\'' && I + 1 < Line.size() &&
                   (!Quote || StringRef("\"\\$`").contains(Line[I + 1]));
    if (Escapes)
      Words.back() += Line[++I];
    else if (C == Quote)
      Quote = 0;
    else if (!Quote && (C == '"' || C == '\''))
      Quote = C;
    else
      Words.back() += C;
  }
  return Words;
}

} // namespace fpin
