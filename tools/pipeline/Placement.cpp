#include "tools/pipeline/Placement.h"
#include "tools/project/Tree.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {
namespace {

/// In the deepest folder that holds all of \p Users, unless an earlier run has
/// put one further up, as far as \p Top.
std::string defaultPath(ArrayRef<std::string> Users, StringRef Name,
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
std::string chosenPath(const Options &Opts, StringRef Name) {
  std::string Path = Opts.HelperPath.empty() ? "" : realPath(Opts.HelperPath);
  if (sys::fs::is_directory(Path))
    return Path + "/" + Name.str();
  return isPython(Path) == isPython(Name) ? Path : "";
}

Expected<std::string> textOf(const std::string &Path) {
  return sys::fs::exists(Path) ? readFile(Path) : "";
}

/// The outermost package that holds \p File; empty if none does.
StringRef topPackageOf(StringRef File) {
  auto HasInit = [](StringRef Folder) {
    return sys::fs::exists(Folder + "/__init__.py");
  };
  StringRef Top;
  // A folder inside a package needs no __init__.py of its own.
  for (StringRef Up = sys::path::parent_path(File);
       all_of(sys::path::filename(Up), isNameCharacter) && !Up.empty() &&
       (HasInit(Up) || HasInit(sys::path::parent_path(Up)));
       Up = sys::path::parent_path(Up))
    Top = Up;
  return Top;
}

std::string importOf(StringRef Module) {
  std::string Import = ("import " + sys::path::stem(Module) + " as fpin").str();
  StringRef Top = topPackageOf(Module);
  if (Top.empty())
    return Import;
  std::string Package =
      relativePath(sys::path::parent_path(Module), sys::path::parent_path(Top));
  replace(Package, '/', '.');
  return "from " + Package + " " + Import;
}

} // namespace

Expected<HelperPlacement> placeHelpers(const Project &P,
                                       const Invocation &Run) {
  const Options &Opts = Run.Opts;
  // A list of replacements cannot make a file, so there helpers go into the
  // edited one.
  bool MakesFiles = Opts.ExportPath.empty() &&
                    (Opts.Format != Options::Sarif || Opts.writesSources());
  HelperPlacement Result;
  std::vector<std::string> CudaUsers;
  // Python finds a module in the same package, or beside a file that has none.
  std::map<StringRef, std::vector<std::string>> PythonUsers;
  for (const Target &T : P.Targets) {
    const std::string &File = T.Where.Where.File;
    if (Opts.InlineHelpers || (T.Unwanted && !Run.unfusesChosenSites()) ||
        T.How.Choices.empty() || !T.How.UsesHelpers)
      continue;
    StringRef Top = T.Where.Triton ? topPackageOf(File) : "";
    (T.Where.Triton
         ? PythonUsers[Top.empty() ? sys::path::parent_path(File) : Top]
         : CudaUsers)
        .push_back(File);
  }
  if (!CudaUsers.empty()) {
    Result.Path = chosenPath(Opts, DefaultHelperFile);
    if (Result.Path.empty())
      Result.Path = defaultPath(CudaUsers, DefaultHelperFile,
                                projectRootOf(CudaUsers[0]), Opts.Root);
    FPIN_TRY(Existing, textOf(Result.Path));
    Result.Existing = Existing;
    if (Existing.empty() && !MakesFiles)
      Result.Path.clear();
  }
  for (const auto &[Top, Users] : PythonUsers) {
    std::string Path = chosenPath(Opts, DefaultHelperModule);
    if (Path.empty())
      Path = defaultPath(Users, DefaultHelperModule, Top, Opts.Root);
    FPIN_TRY(Existing, textOf(Path));
    for (const std::string &File : Users)
      if (!Existing.empty() || MakesFiles)
        Result.Modules[File] = {Path, Existing, importOf(Path)};
  }
  return Result;
}

} // namespace fpin
