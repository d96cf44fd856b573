#include "support/Files.h"
#include "support/Interrupt.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace fpin {
namespace {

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

} // namespace

Error cannotWrite(const Twine &Path, std::error_code Code) {
  return fail("cannot write " + displayPath(Path.str()) + ": " +
              Code.message());
}

Expected<std::string> readFile(const Twine &Path) {
  // The files of /proc claim to be empty.
  auto Buffer = StringRef(Path.str()).starts_with("/proc/")
                    ? MemoryBuffer::getFileAsStream(Path)
                    : MemoryBuffer::getFile(Path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false,
                                            /*IsVolatile=*/true);
  if (!Buffer)
    return fail("cannot read " + displayPath(Path.str()) + ": " +
                Buffer.getError().message());
  return (*Buffer)->getBuffer().str();
}

Expected<std::string> readStandardInput(uint64_t MaxBytes) {
  std::string Text;
  for (std::vector<char> Buffer(1 << 16); Text.size() <= MaxBytes;) {
    FPIN_TRY(Count, fs::readNativeFile(fs::getStdinHandle(), Buffer));
    if (!Count)
      return Text;
    Text.append(Buffer.data(), Count);
  }
  return fail("standard input is longer than the limit of " +
              Twine(MaxBytes >> 20) + " MiB");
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
  std::error_code Code;
  std::string Here = std::filesystem::current_path(Code).string();
  return isUnder(Path, Here) ? relativePath(Path, Here) : Path.str();
}

std::string ownPath() { return fs::getMainExecutable(nullptr, nullptr); }

std::string besideProgram(StringRef Name) {
  return realPath(Name, sys::path::parent_path(ownPath()));
}

std::vector<std::string> ownSitePackages() {
  std::vector<std::string> Folders;
  for (const char *Libraries : {"../lib", "../lib64"}) {
    std::error_code Code;
    for (fs::directory_iterator It(besideProgram(Libraries), Code), End;
         It != End && !Code; It.increment(Code))
      if (sys::path::filename(It->path()).starts_with("python"))
        for (const char *Name : {"/site-packages", "/dist-packages"})
          Folders.push_back(It->path() + Name);
  }
  // That of `pip install --target`.
  Folders.push_back(besideProgram(".."));
  return Folders;
}

bool isUnder(StringRef Path, StringRef Directory) {
  return Path.consume_front(Directory.rtrim('/')) && Path.starts_with("/");
}

constexpr StringLiteral ScratchPrefix = "fpin-scratch";

static int openFolder(const std::string &Path) {
  return open(Path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

ScratchDirectory::ScratchDirectory(std::string Path)
    : Root(std::move(Path)), Lock(openFolder(Root)) {
  // Unlike an flock, this kind does not hold up a change to the folder's files.
  struct flock InUse{.l_type = F_RDLCK};
  fcntl(Lock, F_OFD_SETLK, &InUse);
}

Expected<ScratchDirectory> ScratchDirectory::create() {
  auto Uninterrupted = holdOffInterrupts();
  SmallString<128> Path;
  if (std::error_code Code = fs::createUniqueDirectory(ScratchPrefix, Path))
    return fail("cannot make a temporary directory: " + Code.message());
  std::string Real = realPath(Path);
  removeOnInterrupt(Real);
  return ScratchDirectory(std::move(Real));
}

ScratchDirectory::~ScratchDirectory() {
  if (!Root.empty()) {
    std::ignore = fs::remove_directories(Root);
    dontRemoveOnInterrupt(Root);
  }
  if (Lock >= 0)
    close(Lock);
}

void ScratchDirectory::clearAbandoned() {
  // A new folder is not locked yet, and a lock may not show on another host.
  auto Deadline = std::chrono::system_clock::now() - std::chrono::days(1);
  SmallString<128> Folder;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Folder);
  std::error_code Code;
  for (fs::directory_iterator It(Folder, Code), End; It != End && !Code;
       It.increment(Code)) {
    fs::file_status Status;
    if (!sys::path::filename(It->path()).starts_with(ScratchPrefix) ||
        fs::status(It->path(), Status) || Status.getUser() != geteuid() ||
        Status.getLastModificationTime() > Deadline)
      continue;
    int Fd = openFolder(It->path());
    if (Fd < 0)
      continue;
    if (struct flock Holder{.l_type = F_WRLCK};
        !fcntl(Fd, F_OFD_GETLK, &Holder) && Holder.l_type == F_UNLCK)
      std::ignore = fs::remove_directories(It->path());
    close(Fd);
  }
}

Error writeDurably(const std::string &Path, StringRef Text,
                   const std::string &Model) {
  int Fd = -1;
  // What a killed run left here may be a link, or read-only.
  std::ignore = fs::remove(Path);
  std::error_code Code =
      fs::create_directories(sys::path::parent_path(absolutePath(Path)));
  if (!Code)
    Code = fs::openFileForWrite(Path, Fd, fs::CD_CreateNew);
  if (fs::file_status Status; !Code && !fs::status(Model, Status)) {
    // Only root may give a file away, and for others the owner is right.
    std::ignore =
        fs::changeFileOwnership(Fd, Status.getUser(), Status.getGroup());
    std::ignore = fs::setPermissions(Fd, Status.permissions());
  }
  if (!Code)
    Code = writeAndClose(Fd, Text, /*Durable=*/true);
  if (!Code)
    return Error::success();
  std::ignore = fs::remove(Path);
  return cannotWrite(Model.empty() ? Path : Model, Code);
}

Error replaceFile(const std::string &Given, StringRef Text) {
  // Such as /dev/stdout.
  if (fs::file_status Status;
      !fs::status(Given, Status) && fs::is_other(Status))
    return writeFile(Given, Text);
  std::string Path = realPath(Given);
  SmallString<32> Suffix;
  fs::createUniquePath(".fpin-%%%%%%%%", Suffix, /*MakeAbsolute=*/false);
  std::string Staged = Path + Suffix.c_str();
  FPIN_CHECK(writeDurably(Staged, Text, Path));
  std::error_code Code = fs::rename(Staged, Path);
  if (!Code)
    return Error::success();
  std::ignore = fs::remove(Staged);
  return cannotWrite(Path, Code);
}

} // namespace fpin
