#include "tools/project/Git.h"
#include "support/Files.h"
#include "support/Process.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace fpin {

std::string checkoutAround(StringRef Path) {
  while (!Path.empty() && !sys::fs::exists(Path + "/.git"))
    Path = sys::path::parent_path(Path);
  return Path.str();
}

/// A hook inherits variables that tie git to one repository, and that make any
/// folder in which it starts look like the top of the work tree.
static std::vector<std::string> gitEnvironment(const std::string &Folder) {
  std::optional<std::string> Repository = sys::Process::GetEnv("GIT_DIR");
  if (!Repository || !checkoutAround(Folder).empty())
    return {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE",
            "GIT_PREFIX"};
  // Only they tell where this repository is, and from the current folder.
  return {"GIT_DIR=" + absolutePath(*Repository),
          "GIT_WORK_TREE=" +
              absolutePath(sys::Process::GetEnv("GIT_WORK_TREE").value_or(".")),
          "GIT_INDEX_FILE"};
}

Expected<std::string> git(const std::string &Folder,
                          std::vector<std::string> Words) {
  Words.insert(Words.begin(), "git");
  return runChecked({Words, Folder, gitEnvironment(Folder)});
}

Expected<std::vector<std::string>> gitList(const std::string &Folder,
                                           std::vector<std::string> Words) {
  FPIN_TRY(Listing, git(Folder, std::move(Words)));
  SmallVector<StringRef> Items;
  StringRef(Listing).split(Items, '\0', -1, /*KeepEmpty=*/false);
  return std::vector<std::string>(Items.begin(), Items.end());
}

} // namespace fpin
