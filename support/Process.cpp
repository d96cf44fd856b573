#include "support/Process.h"
#include "support/Files.h"
#include "support/Interrupt.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include <array>
#include <chrono>
#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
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

/// Of two changes to one variable, the later holds.
std::vector<std::string> environmentOf(const Command &Cmd) {
  std::vector<std::string> Entries;
  for (char **Entry = environ; *Entry; ++Entry)
    Entries.emplace_back(*Entry);
  for (StringRef Change : Cmd.Environment) {
    erase_if(Entries, [&](StringRef Entry) {
      return Entry.split('=').first == Change.split('=').first;
    });
    if (Change.contains('='))
      Entries.emplace_back(Change);
  }
  return Entries;
}

/// Hands on the whole lines of \p Text from \p Done on.
void takeLines(const Command &Cmd, std::string &Text, size_t &Done) {
  for (size_t End = 0; (End = Text.find('\n', Done)) != std::string::npos;)
    if (Cmd.TakeLine(StringRef(Text).slice(Done, End)))
      Text.erase(Done, End + 1 - Done);
    else
      Done = End + 1;
}

/// Reads both pipes to their end, or to the end of a line of output.
Error drain(const Command &Cmd, int OutFd, int ErrFd, ProcessResult &Result,
            bool OneLine = false) {
  using namespace std::chrono;
  constexpr int PollMilliseconds = 50;
  auto Deadline = steady_clock::now() + seconds(Cmd.TimeLimitSeconds);
  std::array<pollfd, 2> Fds{{{OutFd, POLLIN, 0}, {ErrFd, POLLIN, 0}}};
  std::array<std::string *, 2> Sinks{&Result.Out, &Result.Err};
  std::vector<char> Buffer(1 << 16);
  StringRef Name = sys::path::filename(Cmd.Arguments[0]);
  for (size_t Taken = 0; (Fds[0].fd >= 0 || Fds[1].fd >= 0) &&
                         !(OneLine && Result.Out.ends_with('\n'));) {
    if (Cmd.TimeLimitSeconds && steady_clock::now() > Deadline)
      return fail(Name + " did not finish within " +
                  Twine(Cmd.TimeLimitSeconds) + " s");
    if (Cmd.Cancelled && *Cmd.Cancelled)
      return fail("cancelled");
    if (Result.Out.size() + Result.Err.size() > MaxOutputBytes)
      return fail(Name + " printed more than the limit of " +
                  Twine(MaxOutputBytes >> 20) + " MiB");
    if (poll(Fds.data(), Fds.size(), PollMilliseconds) <= 0)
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
    if (Cmd.TakeLine)
      takeLines(Cmd, Result.Err, Taken);
  }
  return Error::success();
}

std::vector<pid_t> childrenOf(pid_t Parent) {
  std::vector<pid_t> All;
  std::error_code Code;
  for (sys::fs::directory_iterator It("/proc/" + Twine(Parent) + "/task", Code),
       End;
       It != End && !Code; It.increment(Code)) {
    std::ifstream Children(It->path() + "/children");
    for (pid_t Child = 0; Children >> Child;)
      All.push_back(Child);
  }
  return All;
}

/// A compiler driver does not pass a kill on to the programs that it runs.
void killTree(pid_t Root) {
  kill(Root, SIGSTOP);
  for_each(childrenOf(Root), killTree);
  kill(Root, SIGKILL);
}

/// The words that start the command in its folder. posix_spawn cannot change
/// the folder in glibc 2.28, on which CUDA 13 still runs, and `env -C` takes a
/// path with a = for a variable.
ErrorOr<std::vector<std::string>> wordsToSpawn(const Command &Cmd) {
  if (Cmd.Directory.empty())
    return Cmd.Arguments;
  // The shell would report a missing program as one that ran and failed.
  ErrorOr<std::string> Program = sys::findProgramByName(Cmd.Arguments[0]);
  if (!Program)
    return Program.getError();
  std::string Folder = absolutePath(Cmd.Directory),
              Path = absolutePath(*Program, Folder);
  for (const std::string &Each : {Folder, Path})
    if (access(Each.c_str(), X_OK))
      return errnoAsErrorCode();
  std::vector<std::string> Words{"/bin/sh", "-c", R"(cd -P "$0" && exec "$@")",
                                 Folder, Path};
  append_range(Words, drop_begin(Cmd.Arguments));
  return Words;
}

/// Closes \p Out and \p Err, which are the program's. With no \p In it reads
/// the command's file.
Expected<pid_t> spawn(const Command &Cmd, int In, int Out, int Err) {
  auto Uninterrupted = holdOffInterrupts();
  scope_exit CloseEnds([&] {
    close(Out);
    close(Err);
  });
  auto CannotRun = [&](int Code) {
    return failAs<MissingTool>("cannot run " + Cmd.Arguments[0] + ": " +
                               sys::StrError(Code));
  };
  ErrorOr<std::vector<std::string>> Words = wordsToSpawn(Cmd);
  if (!Words)
    return CannotRun(Words.getError().value());
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  if (In < 0)
    posix_spawn_file_actions_addopen(&Actions, 0, Cmd.Input.c_str(), O_RDONLY,
                                     0);
  else
    posix_spawn_file_actions_adddup2(&Actions, In, 0);
  posix_spawn_file_actions_adddup2(&Actions, Out, 1);
  posix_spawn_file_actions_adddup2(&Actions, Err, 2);
  std::vector<std::string> Environment = environmentOf(Cmd);
  // Where /proc lists no children, a group still reaches them. It also keeps
  // the terminal's signals away, so only a program that ends with its parent
  // gets one.
  posix_spawnattr_t Attributes;
  posix_spawnattr_init(&Attributes);
  posix_spawnattr_setflags(&Attributes,
                           Cmd.Cancelled ? POSIX_SPAWN_SETPGROUP : 0);
  pid_t Child = 0;
  int SpawnError =
      posix_spawnp(&Child, Words->front().c_str(), &Actions, &Attributes,
                   pointersTo(*Words).data(), pointersTo(Environment).data());
  posix_spawn_file_actions_destroy(&Actions);
  posix_spawnattr_destroy(&Attributes);
  if (SpawnError)
    return CannotRun(SpawnError);
  return Child;
}

} // namespace

void killChildren() { for_each(childrenOf(getpid()), killTree); }

Expected<std::unique_ptr<Coprocess>> Coprocess::start(const Command &Cmd) {
  std::unique_ptr<Coprocess> Result(new Coprocess(Cmd));
  // Unlike a pipe, a socket can be written to a dead program without a signal.
  std::array<int, 2> Ends{-1, -1}, Err{-1, -1};
  bool Failed =
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends.data()) ||
      pipe2(Err.data(), O_CLOEXEC);
  Result->Socket = Ends[0];
  Result->Errors = Err[0];
  if (Failed) {
    close(Ends[1]);
    return fail("cannot make a pipe: " + sys::StrError());
  }
  FPIN_TRY(Started, spawn(Cmd, Ends[1], Ends[1], Err[1]));
  Result->Child = Started;
  return Result;
}

Coprocess::~Coprocess() {
  close(Socket);
  close(Errors);
  if (Child) {
    killTree(Child);
    sys::RetryAfterSignal(-1, waitpid, Child, nullptr, 0);
  }
}

Expected<std::string> Coprocess::exchange(StringRef Line) {
  std::string Text = Line.str() + "\n";
  for (StringRef Rest = Text; !Rest.empty();) {
    ssize_t Count = sys::RetryAfterSignal(-1, send, Socket, Rest.data(),
                                          Rest.size(), MSG_NOSIGNAL);
    Rest = Count < 0 ? "" : Rest.drop_front(Count);
  }
  ProcessResult Said;
  FPIN_CHECK(drain(Cmd, Socket, Errors, Said, /*OneLine=*/true));
  holdOffInterrupts().unlock();
  if (!Said.Out.ends_with('\n'))
    return fail(Cmd.Arguments[0] + " ended without an answer: " +
                StringRef(Said.Err).trim().take_back(400));
  return std::move(Said.Out);
}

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

  FPIN_TRY(Child, spawn(Cmd, -1, Out[1], Err[1]));
  ProcessResult Result;
  Error Unfinished = drain(Cmd, Out[0], Err[0], Result);
  if (Unfinished)
    killTree(Child);
  if (Cmd.Cancelled && *Cmd.Cancelled)
    kill(-Child, SIGKILL);
  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0);
  holdOffInterrupts().unlock();
  if (Unfinished)
    return Unfinished;
  Result.Status =
      WIFEXITED(Status) ? WEXITSTATUS(Status) : 128 + WTERMSIG(Status);
  return Result;
}

Expected<std::string> runChecked(const Command &Cmd, std::string *Warnings) {
  FPIN_TRY(Result, run(Cmd));
  if (Result.Status == 0) {
    if (Warnings)
      *Warnings = std::move(Result.Err);
    return std::move(Result.Out);
  }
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
