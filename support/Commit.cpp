#include "support/Commit.h"
#include "support/Inputs.h"
#include "support/Interrupt.h"
#include "support/Limits.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <fcntl.h>
#include <sys/file.h>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace fpin {
namespace {

/// The journal has the first name while new texts are written beside their
/// files, and the second while they are renamed over them. It holds its format,
/// then for each file its path and a digest of what it held, each with a NUL.
constexpr StringLiteral Staging = "/.fpin-staging", Pending = "/.fpin-pending",
                        JournalFormat = "fpin journal 1";

std::string stagedPathOf(StringRef Path) { return Path.str() + ".fpin-new"; }

/// Keeps other runs of fpin out of these folders. It leaves no file behind.
class FolderLocks {
public:
  FolderLocks() = default;
  FolderLocks(const FolderLocks &) = delete;
  ~FolderLocks() { for_each(Held, close); }

  /// The wait is bounded, since the holder may be waiting for this run, as in
  /// `flock . fpin fix`.
  Error take(const std::set<std::string> &Folders) {
    using namespace std::chrono;
    constexpr size_t MaxLocks = 256;
    constexpr milliseconds Pause(10);
    auto Deadline = steady_clock::now() + seconds(MaxLockWaitSeconds);
    for (const std::string &Folder : Folders) {
      int Fd = Held.size() < MaxLocks
                   ? open(Folder.c_str(), O_RDONLY | O_CLOEXEC)
                   : -1;
      if (Fd < 0)
        continue;
      Held.push_back(Fd);
      while (flock(Fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
        if (steady_clock::now() > Deadline)
          return fail("another process has held an flock on the folder " +
                      Folder + " for " + Twine(MaxLockWaitSeconds) +
                      " s; nothing was written");
        std::this_thread::sleep_for(Pause);
      }
    }
    return Error::success();
  }

private:
  std::vector<int> Held;
};

Error rollBack(ArrayRef<FileChange> Written) {
  Error Failures = Error::success();
  for (const FileChange &Change : Written)
    Failures = joinErrors(std::move(Failures),
                          Change.Before
                              ? replaceFile(Change.Path, *Change.Before)
                              : errorCodeToError(sys::fs::remove(Change.Path)));
  return Failures;
}

/// Returns the files that it wrote.
Expected<std::vector<std::string>> replayJournal(const std::string &Root) {
  bool IsPending = sys::fs::exists(Root + Pending);
  std::string Journal = (Root + (IsPending ? Pending : Staging)).str();
  if (!sys::fs::exists(Journal))
    return std::vector<std::string>();
  FPIN_TRY(Text, readFile(Journal));
  SmallVector<StringRef> Fields(split(Text, '\0'));
  if (IsPending && Fields[0] != JournalFormat)
    return fail(displayPath(Journal) + " is no journal that this fpin reads");
  std::vector<std::string> Left;
  for (size_t At = 1; At + 1 < Fields.size(); At += 2) {
    std::string Path = realPath(Fields[At], Root);
    if (!sys::fs::exists(stagedPathOf(Path)))
      continue;
    Left.push_back(Path);
    if (IsPending &&
        digest({expectedToOptional(readFile(Path)).value_or("")}) !=
            Fields[At + 1])
      return fail("a killed `fpin fix` wrote part of its change, and " +
                  displayPath(Path) + " has changed since. Merge " +
                  displayPath(stagedPathOf(Path)) +
                  " into it, delete that file, and run `fpin fix` again");
  }
  for (const std::string &Path : Left)
    if (std::error_code Code = IsPending
                                   ? sys::fs::rename(stagedPathOf(Path), Path)
                                   : sys::fs::remove(stagedPathOf(Path)))
      return cannotWrite(Path, Code);
  FPIN_CHECK(errorCodeToError(sys::fs::remove(Journal)));
  return IsPending ? Left : std::vector<std::string>();
}

} // namespace

bool isReadOnly(const std::string &Path) {
  ErrorOr<sys::fs::perms> Mode = sys::fs::getPermissions(Path);
  return Mode && (!(*Mode & sys::fs::all_write) || !sys::fs::can_write(Path));
}

Error checkUnchanged(const std::string &Path,
                     const std::optional<std::string> &Then) {
  if (Then ? expectedToOptional(readFile(Path)) == Then
           : !sys::fs::exists(Path))
    return Error::success();
  return fail(displayPath(Path) + (Then ? " changed" : " appeared") +
              " while fpin ran; nothing was written");
}

Error commitChanges(const std::vector<FileChange> &Changes,
                    const std::string &Root, bool &IsWritten) {
  std::set<std::string> Folders{Root};
  std::string Journal = JournalFormat.str() + '\0';
  for (const FileChange &Change : Changes) {
    Folders.emplace(sys::path::parent_path(Change.Path));
    Journal += relativePath(Change.Path, Root) + '\0' +
               digest({Change.Before.value_or("")}) + '\0';
  }
  FolderLocks Locks;
  FPIN_CHECK(Locks.take(Folders));
  auto Uninterrupted = holdOffInterrupts();
  FPIN_CHECK(replayJournal(Root).takeError());
  scope_exit ClearAway([&] {
    for (const FileChange &Change : Changes)
      std::ignore = sys::fs::remove(stagedPathOf(Change.Path));
    for (StringRef Name : {Staging, Pending})
      std::ignore = sys::fs::remove(Root + Name);
  });
  bool KeepsJournal = sys::fs::can_write(Root);
  if (KeepsJournal)
    FPIN_CHECK(writeDurably((Root + Staging).str(), Journal, ""));
  for (const FileChange &Change : Changes)
    FPIN_CHECK(
        writeDurably(stagedPathOf(Change.Path), Change.After, Change.Path));
  for (const FileChange &Change : Changes) {
    FPIN_CHECK(checkUnchanged(Change.Path, Change.Before));
    if (isReadOnly(Change.Path))
      return fail(displayPath(Change.Path) +
                  " is read-only; nothing was written");
  }
  if (KeepsJournal)
    if (std::error_code Code = sys::fs::rename(Root + Staging, Root + Pending))
      return cannotWrite(Root + Pending, Code);
  for (auto [Index, Change] : enumerate(Changes))
    if (std::error_code Code =
            sys::fs::rename(stagedPathOf(Change.Path), Change.Path))
      return joinErrors(cannotWrite(Change.Path, Code),
                        rollBack(ArrayRef(Changes).take_front(Index)));
  IsWritten = true;
  return Error::success();
}

Expected<bool> hasHalfWrittenChange(const std::string &Root) {
  if (!sys::fs::exists(Root + Pending))
    return false;
  // A run that is alive holds the lock.
  FolderLocks Locks;
  FPIN_CHECK(Locks.take({Root}));
  return sys::fs::exists(Root + Pending);
}

Expected<std::vector<std::string>> recoverChange(const std::string &Root) {
  FolderLocks Locks;
  FPIN_CHECK(Locks.take({Root}));
  return replayJournal(Root);
}

} // namespace fpin
