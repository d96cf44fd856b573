#include "tools/languages/HelperFiles.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {

std::string sharedHelperPath(ArrayRef<std::string> Users, StringRef Name,
                             StringRef Top, StringRef Root) {
  if (!Root.empty() && isUnder(Root, Top))
    Top = Root;
  StringRef Folder = sys::path::parent_path(Users[0]);
  for (const std::string &File : Users)
    while (!isUnder(File, Folder))
      Folder = sys::path::parent_path(Folder);
  for (StringRef Up = Folder; liesIn(Up, Top); Up = sys::path::parent_path(Up))
    if (sys::fs::exists(Up + "/" + Name))
      return (Up + "/" + Name).str();
  return (Folder + "/" + Name).str();
}

/// Empty unless --helper-path names a folder, or a file of this language.
static std::string chosenPath(const HelperOptions &Opts, StringRef Name) {
  std::string Path = Opts.Path.empty() ? "" : realPath(Opts.Path);
  if (sys::fs::is_directory(Path))
    return Path + "/" + Name.str();
  return languageOf(Path) == languageOf(Name) ? Path : "";
}

Expected<std::optional<HelperFile>> placeHelperFile(const HelperOptions &Opts,
                                                    const std::string &Usual) {
  std::string Path = chosenPath(Opts, sys::path::filename(Usual));
  if (Path.empty())
    Path = Usual;
  FPIN_TRY(Existing, sys::fs::exists(Path) ? readFile(Path) : "");
  if (Existing.empty() && !Opts.MayMakeFiles)
    return std::nullopt;
  return HelperFile{Path, Existing};
}

} // namespace fpin
