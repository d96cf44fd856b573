// Reads, writes and names single files, and makes scratch directories. To
// replace several files all or nothing, see support/Commit.h.
#ifndef FPIN_SUPPORT_FILES_H
#define FPIN_SUPPORT_FILES_H

#include "support/Error.h"
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace fpin {

/// File contents by real path.
using FileTexts = std::map<std::string, std::string>;

llvm::Expected<std::string> readFile(const llvm::Twine &Path);
/// Its text in \p Revised, or else on disk.
inline llvm::Expected<std::string> readFile(const std::string &Path,
                                            const FileTexts &Revised) {
  return Revised.contains(Path) ? Revised.at(Path) : readFile(Path);
}

llvm::Expected<std::string> readStandardInput(uint64_t MaxBytes);

/// Writes a scratch file, making its directories. Not atomic.
llvm::Error writeFile(const llvm::Twine &Path, llvm::StringRef Text);

/// \p Path made absolute against \p Base, or the current directory.
std::string absolutePath(llvm::StringRef Path, llvm::StringRef Base = "");

/// The absolute path without links or dots. The file need not exist.
std::string realPath(llvm::StringRef Path, llvm::StringRef Base = "");

/// The path that leads from directory \p From to \p Path.
std::string relativePath(llvm::StringRef Path, llvm::StringRef From);

/// How a report names a file: relative if it lies under the current directory.
std::string displayPath(llvm::StringRef Path);

std::string ownPath();
/// The path of a file in the folder of this program.
std::string besideProgram(llvm::StringRef Name);

/// The folders `lib/python*/site-packages` of the prefix that holds this
/// program, which has them if pip installed it.
std::vector<std::string> ownSitePackages();

bool isUnder(llvm::StringRef Path, llvm::StringRef Directory);
inline bool liesIn(llvm::StringRef Path, llvm::StringRef Directory) {
  return Path == Directory || isUnder(Path, Directory);
}

/// A directory that is removed with its owner.
class ScratchDirectory {
public:
  static llvm::Expected<ScratchDirectory> create();
  /// Removes those that killed runs left more than a day ago.
  static void clearAbandoned();
  ScratchDirectory(ScratchDirectory &&Other) noexcept
      : Root(std::exchange(Other.Root, "")),
        Lock(std::exchange(Other.Lock, -1)) {}
  ~ScratchDirectory();

  const std::string &path() const { return Root; }
  std::string operator/(const llvm::Twine &Name) const {
    return (Root + "/" + Name).str();
  }

private:
  explicit ScratchDirectory(std::string Root);
  std::string Root;
  /// Held for as long as the owner lives.
  int Lock;
};

struct FileChange {
  std::string Path;
  /// What the file held when it was read; nothing for a new file.
  std::optional<std::string> Before;
  std::string After;
};

llvm::Error cannotWrite(const llvm::Twine &Path, std::error_code Code);

/// Writes a new file through to the disk, with the mode and owner of \p Model
/// if that exists.
llvm::Error writeDurably(const std::string &Path, llvm::StringRef Text,
                         const std::string &Model);

/// Replaces or creates one file atomically, whatever it held.
llvm::Error replaceFile(const std::string &Path, llvm::StringRef Text);

} // namespace fpin

#endif
