// The user's source tree: which files it has, which of them fpin may edit, and
// which of them may include a header.
#ifndef FPIN_TOOLS_PROJECT_TREE_H
#define FPIN_TOOLS_PROJECT_TREE_H

#include "llvm/ADT/StringRef.h"
#include <set>
#include <string>
#include <vector>

namespace fpin {

bool isCudaSource(llvm::StringRef Path);
/// C or C++.
bool isHostSource(llvm::StringRef Path);
bool isHeader(llvm::StringRef Path);
bool isPython(llvm::StringRef Path);
/// Documents and pictures, which no compiler reads.
bool isProse(llvm::StringRef Path);
/// Whether a Python file's text names Triton and a `jit`, and one of \p Words.
bool mayHoldTriton(const std::string &Path,
                   const std::set<llvm::StringRef> &Words = {"jit"});

/// Such as third_party or site-packages.
bool isForeignFolder(llvm::StringRef Name);

/// The names of all below \p Directory, but for what is hidden or inside a
/// third party's folder.
std::vector<std::string> walkFolder(const std::string &Directory);

struct Listing {
  /// Relative to the folder. A submodule is one name.
  std::vector<std::string> Names;
  /// If so, it lacks what git ignores, and has what a sparse checkout lacks.
  bool IsFromGit;
};

Listing listFolder(const std::string &Directory);

/// The real paths of the sources, headers and Python files below \p Directory,
/// in order, without those that git ignores or that are a third party's.
std::vector<std::string> listSources(const std::string &Directory);

/// The checkout that holds \p Path. Without one: the current directory if that
/// holds it, else its own.
std::string projectRootOf(const std::string &Path);

/// Whether the file is below \p Root, and neither ignored by git, nor in a
/// submodule, nor in a folder such as third_party.
bool belongsTo(const std::string &File, const std::string &Root);

/// Has a name that several headers share stand for the one that the run's flags
/// find, and for the nearest.
struct NamesakeGuess {
  std::set<std::string> SearchPath;
  /// By header, the files that were taken to mean another.
  std::map<std::string, std::set<std::string>> PassedOver = {};
};

/// The .cu files below \p Root that may include one of \p Headers, judging by
/// their #include lines alone.
std::vector<std::string> possibleIncluders(const std::set<std::string> &Headers,
                                           const std::string &Root,
                                           NamesakeGuess *Guess = nullptr);
/// The same for its C and C++ files.
std::vector<std::string>
possibleHostIncluders(const std::set<std::string> &Headers,
                      const std::string &Root, NamesakeGuess *Guess);

} // namespace fpin

#endif
