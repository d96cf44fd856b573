#include "support/Inputs.h"
#include "support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <sys/stat.h>

using namespace llvm;

namespace fpin {
namespace {

constexpr int64_t Second = 1'000'000'000;

int64_t nanoseconds(timespec Time) {
  return Time.tv_sec * Second + Time.tv_nsec;
}

struct Status {
  explicit Status(const std::string &Path)
      : Exists(stat(Path.c_str(), &Raw) == 0) {}

  /// Unlike the time of modification, this one cannot be set back.
  int64_t changed() const { return Exists ? nanoseconds(Raw.st_ctim) : 0; }
  bool isFolder() const { return Exists && S_ISDIR(Raw.st_mode); }
  std::string stamp() const {
    return Exists
               ? utostr(Raw.st_ino) + " " + itostr(Raw.st_size) + " " +
                     itostr(nanoseconds(Raw.st_mtim)) + " " + itostr(changed())
               : "absent";
  }

  struct stat Raw{};
  bool Exists;
};

/// Build outputs and editors' files come and go, and hide no header. Any file
/// does that has one of the \p Names that were read.
std::set<std::string> findableIn(const std::string &Folder,
                                 const StringSet<> &Names) {
  std::set<std::string> Paths;
  std::error_code Code;
  for (sys::fs::directory_iterator It(Folder, Code), End; It != End && !Code;
       It.increment(Code)) {
    StringRef Name = sys::path::filename(It->path());
    if (Names.contains(Name) ||
        (!Name.starts_with(".") && !Name.starts_with("fpin-") &&
         Name != "__pycache__" &&
         (It->type() != sys::fs::file_type::regular_file ||
          is_contained({"", ".h", ".hh", ".hpp", ".hxx", ".cuh", ".cu", ".inl",
                        ".inc", ".ipp", ".tcc", ".def", ".py", ".pth", ".so"},
                       sys::path::extension(Name)))))
      Paths.insert(It->path());
  }
  return Paths;
}

std::string contentsOf(const std::string &Path, const Status &Now,
                       const StringSet<> &Names) {
  constexpr off_t MaxDigestedBytes = 1 << 20;
  if (!Now.Exists)
    return "absent";
  if (Now.isFolder())
    return digest({join(findableIn(Path, Names), "\n")});
  std::optional<std::string> Text =
      S_ISREG(Now.Raw.st_mode) && Now.Raw.st_size <= MaxDigestedBytes
          ? expectedToOptional(readFile(Path))
          : std::nullopt;
  return Text ? digest({*Text}) : "";
}

} // namespace

std::string digest(ArrayRef<StringRef> Parts) {
  BLAKE3 Hasher;
  for (StringRef Part : Parts) {
    Hasher.update(utostr(Part.size()) + ":");
    Hasher.update(Part);
  }
  return toHex(Hasher.final<20>(), /*LowerCase=*/true);
}

std::string stampOf(const std::string &Program) {
  Status Now(Program);
  return Now.Exists
             ? itostr(Now.Raw.st_size) + " " + itostr(Now.Raw.st_mtim.tv_sec)
             : "";
}

// A package may give every release the same time of modification.
std::string ownStamp() { return Status("/proc/self/exe").stamp(); }

int64_t fileClock() {
  timespec Now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &Now);
  return nanoseconds(Now);
}

std::optional<std::vector<InputState>>
describeInputs(const std::set<std::string> &Paths, int64_t Start) {
  // Some file systems keep whole seconds.
  int64_t Settled = fileClock() - 2 * Second;
  auto IsNewFile = [&](const std::string &Path) {
    Status Now(Path);
    return !Now.isFolder() && Now.changed() > Start;
  };
  StringSet<> Names;
  for (const std::string &Path : Paths)
    Names.insert(sys::path::filename(Path));
  std::vector<InputState> States;
  for (const std::string &Path : Paths) {
    Status Now(Path);
    States.push_back({Path, Now.changed() < Settled ? Now.stamp() : "",
                      contentsOf(Path, Now, Names)});
    if (Now.isFolder() ? Now.changed() > Start &&
                             any_of(findableIn(Path, Names), IsNewFile)
                       : IsNewFile(Path))
      return std::nullopt;
  }
  return States;
}

bool areUnchanged(ArrayRef<InputState> Inputs) {
  StringSet<> Names;
  for (const InputState &Each : Inputs)
    Names.insert(sys::path::filename(Each.Path));
  return all_of(Inputs, [&](const InputState &Then) {
    Status Now(Then.Path);
    return Now.stamp() == Then.Stamp ||
           (!Then.Digest.empty() &&
            contentsOf(Then.Path, Now, Names) == Then.Digest);
  });
}

} // namespace fpin
