#include "support/Files.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include <filesystem>
#include <unistd.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace fpin {
namespace {

Error cannotWrite(const Twine &Path, std::error_code Code) {
  return fail("cannot write " + displayPath(Path.str()) + ": " +
              Code.message());
}

std::error_code writeAndClose(int Fd, StringRef Text, bool Durable) {
  raw_fd_ostream Out(Fd, /*shouldClose=*/true);
  Out << Text;
  Out.flush();
  std::error_code Code =
      Durable && fsync(Fd) ? errnoAsErrorCode() : std::error_code();
  Out.close();
  if (Out.has_error())
    Code = Out.error();
  Out.clear_error();
  return Code;
}

/// Writes \p Text beside \p Path, with its mode, ready to be renamed over it.
Expected<std::string> stage(const std::string &Path, StringRef Text) {
  if (std::error_code Code =
          fs::create_directories(sys::path::parent_path(absolutePath(Path))))
    return cannotWrite(Path, Code);
  int Fd = -1;
  SmallString<256> Staged;
  // createUniqueFile would also replace a '%' in the directory's name.
  std::error_code Code;
  do {
    SmallString<32> Suffix;
    fs::createUniquePath(".fpin-%%%%%%%%", Suffix, /*MakeAbsolute=*/false);
    Staged = Path;
    Staged += Suffix;
    Code = fs::openFileForWrite(Staged, Fd, fs::CD_CreateNew);
  } while (Code == std::errc::file_exists);
  if (Code)
    return cannotWrite(Path, Code);
  if (fs::file_status Status; !fs::status(Path, Status)) {
    // Only root may give a file away, and for others the owner is right.
    std::ignore =
        fs::changeFileOwnership(Fd, Status.getUser(), Status.getGroup());
    std::ignore = fs::setPermissions(Fd, Status.permissions());
  }
  if (std::error_code Failed = writeAndClose(Fd, Text, /*Durable=*/true)) {
    std::ignore = fs::remove(Staged);
    return cannotWrite(Path, Failed);
  }
  return Staged.str().str();
}

Error checkUntouched(const FileChange &Change) {
  std::string Name = displayPath(Change.Path);
  if (!Change.Before)
    return fs::exists(Change.Path)
               ? fail(Name + " appeared while fpin ran; nothing was written")
               : Error::success();
  FPIN_TRY(Now, readFile(Change.Path));
  if (Now != *Change.Before)
    return fail(Name + " changed while fpin ran; nothing was written");
  ErrorOr<fs::perms> Mode = fs::getPermissions(Change.Path);
  if (!Mode || !(*Mode & fs::all_write) || !fs::can_write(Change.Path))
    return fail(Name + " is read-only; nothing was written");
  return Error::success();
}

Error rollBack(ArrayRef<FileChange> Written) {
  Error Failures = Error::success();
  for (const FileChange &Change : Written)
    Failures =
        joinErrors(std::move(Failures),
                   Change.Before ? replaceFile(Change.Path, *Change.Before)
                                 : errorCodeToError(fs::remove(Change.Path)));
  return Failures;
}

} // namespace

Expected<std::string> readFile(const Twine &Path) {
  auto Buffer = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false,
                                      /*IsVolatile=*/true);
  if (!Buffer)
    return fail("cannot read " + displayPath(Path.str()) + ": " +
                Buffer.getError().message());
  return (*Buffer)->getBuffer().str();
}

Error writeFile(const Twine &Path, StringRef Text) {
  int Fd = -1;
  std::error_code Code =
      fs::create_directories(sys::path::parent_path(absolutePath(Path.str())));
  if (!Code)
    Code = fs::openFileForWrite(Path, Fd);
  if (!Code)
    Code = writeAndClose(Fd, Text, /*Durable=*/false);
  return Code ? cannotWrite(Path, Code) : Error::success();
}

std::string absolutePath(StringRef Path, StringRef Base) {
  SmallString<256> Result(Path);
  if (!Base.empty())
    sys::path::make_absolute(Base, Result);
  std::ignore = fs::make_absolute(Result);
  return Result.str().str();
}

std::string realPath(StringRef Path, StringRef Base) {
  std::filesystem::path Absolute = absolutePath(Path, Base);
  std::error_code Code;
  std::filesystem::path Real =
      std::filesystem::weakly_canonical(Absolute, Code);
  return (Code ? Absolute.lexically_normal() : Real).string();
}

std::string relativePath(StringRef Path, StringRef From) {
  return std::filesystem::path(Path.str())
      .lexically_relative(From.str())
      .string();
}

std::string displayPath(StringRef Path) {
  std::string Here = realPath(".");
  return isUnder(Path, Here) ? relativePath(Path, Here) : Path.str();
}

std::string besideProgram(StringRef Name) {
  return (sys::path::parent_path(fs::getMainExecutable(nullptr, nullptr)) +
          "/" + Name)
      .str();
}

bool isUnder(StringRef Path, StringRef Directory) {
  return Path.consume_front(Directory.rtrim('/')) && Path.starts_with("/");
}

Expected<ScratchDirectory> ScratchDirectory::create() {
  SmallString<128> Path;
  if (std::error_code Code = fs::createUniqueDirectory("fpin", Path))
    return fail("cannot make a temporary directory: " + Code.message());
  return ScratchDirectory(realPath(Path));
}

ScratchDirectory::~ScratchDirectory() {
  if (!Root.empty())
    std::ignore = fs::remove_directories(Root);
}

Error commitChanges(const std::vector<FileChange> &Changes) {
  std::vector<std::string> Staged;
  scope_exit RemoveStaged([&] {
    for (const std::string &Path : Staged)
      std::ignore = fs::remove(Path);
  });
  for (const FileChange &Change : Changes) {
    FPIN_CHECK(checkUntouched(Change));
    FPIN_TRY(Path, stage(Change.Path, Change.After));
    Staged.push_back(Path);
  }
  for (size_t I = 0; I < Changes.size(); ++I)
    if (std::error_code Code = fs::rename(Staged[I], Changes[I].Path))
      return joinErrors(cannotWrite(Changes[I].Path, Code),
                        rollBack(ArrayRef(Changes).take_front(I)));
  return Error::success();
}

Error replaceFile(const std::string &Path, StringRef Text) {
  FPIN_TRY(Staged, stage(Path, Text));
  std::error_code Code = fs::rename(Staged, Path);
  if (!Code)
    return Error::success();
  std::ignore = fs::remove(Staged);
  return cannotWrite(Path, Code);
}

} // namespace fpin
