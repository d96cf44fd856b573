#include "tools/project/SourceSet.h"
#include "support/Encoding.h"
#include "tools/project/Git.h"
#include "tools/project/Tree.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {
namespace {

std::vector<std::string> defaultPaths(const TreeOptions &Opts,
                                      const std::set<std::string> &Known) {
  std::vector<std::string> Paths;
  std::string Here = realPath(".");
  // In a folder below the config's, only what lies in it.
  bool IsBelow = !Opts.Home.empty() && isUnder(Here, Opts.Home);
  for (const std::string &Path : Opts.DefaultPaths)
    if (!IsBelow || liesIn(Path, Here))
      Paths.push_back(displayPath(Path));
  if (Paths.empty() &&
      none_of(Known, [&](StringRef File) { return isUnder(File, Here); }))
    for (const std::string &File : Known)
      if (belongsTo(File, projectRootOf(File)))
        Paths.push_back(File);
  return Paths.empty() ? std::vector<std::string>{"."} : Paths;
}

/// A hook is handed every file of a commit.
bool concernsHook(const Workspace &Tree, const std::string &File) {
  const TreeOptions &Opts = Tree.Bounds;
  auto IsInPaths = [&](StringRef Each) {
    return any_of(Opts.DefaultPaths,
                  [&](StringRef Path) { return liesIn(Each, Path); });
  };
  return !Tree.isOffLimits(File) &&
         (Opts.DefaultPaths.empty() || IsInPaths(File) ||
          (isHeader(File) &&
           any_of(possibleIncluders({File}, Opts.Home), IsInPaths))) &&
         (Opts.readsStdin() || (belongsTo(File, projectRootOf(File)) &&
                                (!isPython(File) || mayHoldTriton(File))));
}

} // namespace

std::set<std::string> filesIn(Language Kind,
                              const std::set<std::string> &Files) {
  std::set<std::string> Own = Files;
  std::erase_if(Own, [&](StringRef File) { return languageOf(File) != Kind; });
  return Own;
}

Expected<SourceSet> SourceSet::select(const Workspace &Tree,
                                      std::vector<std::string> Paths,
                                      const std::set<std::string> &Known,
                                      bool IsForHook, ProblemLog &Log) {
  std::map<std::string, std::string> RootOfFolder;
  SourceSet Set{.Paths = Paths.empty() ? defaultPaths(Tree.Bounds, Known)
                                       : std::move(Paths),
                .IsAutomatic = IsForHook};

  auto Add = [&](const std::string &File, bool IsNamed, bool IsOwn = true) {
    if (Error Failure = isHeader(File) && !IsNamed ? Error::success()
                                                   : checkSourceSize(File))
      return Log.error(File, std::move(Failure));
    // A header matters only to a build that reads it.
    if (Error Wide =
            isHeader(File) ? Error::success() : checkFileEncoding(File))
      return Log.error(File, std::move(Wide));
    if (IsOwn)
      Set.Given.insert(File);
    bool IsSource = !isHeader(File) || Known.contains(File);
    (IsSource  ? Set.Sources
     : IsNamed ? Set.Headers
               : Set.HeadersInFolders)
        .insert(File);
    if (IsSource && IsNamed)
      Set.NamedSources.insert(File);
  };
  for (const std::string &Given : Set.Paths) {
    std::string Path = realPath(Given);
    bool IsFolder = sys::fs::is_directory(Path),
         IsSource = isCudaSource(Path) || isHeader(Path) || isPython(Path) ||
                    Known.contains(Path);
    if (!sys::fs::exists(Path) && !Tree.Unsaved.Texts.contains(Path))
      return fail(Given + ": no such file or directory");
    FPIN_CHECK(Tree.resolve(Given).takeError());
    if (!IsFolder && IsForHook && !(IsSource && concernsHook(Tree, Path)))
      continue;
    if (!IsFolder && !IsSource)
      return fail(Given + " is not a CUDA source, a header or a Python file" +
                  (StringRef(Given).ends_with(".ptx")
                       ? "; only `verify OLD NEW` takes PTX"
                       : ""));
    // A file that is a link belongs to the checkout in which the link lies.
    std::string Folder =
        IsFolder ? Path : realPath(sys::path::parent_path(absolutePath(Given)));
    std::string Checkout = checkoutAround(Folder);
    bool LeavesCheckout = !Checkout.empty() && !liesIn(Path, Checkout);
    auto [Root, IsNew] = RootOfFolder.try_emplace(
        IsFolder || LeavesCheckout ? Folder
                                   : sys::path::parent_path(Path).str());
    if (IsNew)
      Set.Roots.insert(Root->second =
                           LeavesCheckout ? Checkout : projectRootOf(Path));
    if (!IsFolder) {
      Add(Path, /*IsNamed=*/true, /*IsOwn=*/!LeavesCheckout);
      continue;
    }
    for (const std::string &File : listSources(Path))
      if (!Tree.isOffLimits(File) && (!isPython(File) || mayHoldTriton(File)))
        Add(File, /*IsNamed=*/false, /*IsOwn=*/isUnder(File, Root->second));
    if (!IsForHook)
      Set.Others.merge(findUnchecked(Path));
    for (const std::string &File : Known)
      if (!isCudaSource(File) && !Tree.isOffLimits(File) &&
          belongsTo(File, Path))
        Add(File, /*IsNamed=*/false);
  }
  for (const std::string &File :
       IsForHook ? std::set<std::string>() : Set.NamedSources)
    if (std::string What = otherKernelsIn(
            File, expectedToOptional(Tree.read(File)).value_or(""));
        !What.empty())
      Set.Others[File] = What;
  std::erase_if(Set.Others, [&](const auto &Entry) {
    const std::string &Place = Entry.first;
    return Tree.isOffLimits(Place) ||
           (Set.Sources.contains(Place) && !isPython(Place)) ||
           any_of(Set.Paths, [&](StringRef Given) {
             return sys::fs::is_directory(Place) && realPath(Given) == Place;
           });
  });
  return Set;
}

void SourceSet::narrowTo(const Revision &Past) {
  std::set<std::string> Changed = Past.Added;
  for (const std::string &File : make_first_range(Past.Then.Texts))
    Changed.insert(File);
  // What changed may lie outside the paths, and be reached from within them.
  std::set<std::string> Reached = Past.reachedModules();
  for (const std::string &File : possibleIncluders(Changed, Past.Root))
    Reached.insert(File);
  Headers.merge(HeadersInFolders);
  HeadersInFolders.clear();
  IsAutomatic = true;
  std::erase_if(Others, [&](const auto &Entry) {
    return !Past.hasChangedIn(Entry.first);
  });
  for (const std::string &File : Past.Absent)
    if (any_of(Paths,
               [&](StringRef Path) { return isUnder(File, realPath(Path)); }))
      Others[File] = "it changed, but is outside the sparse checkout";
  keepOnly([&](const std::string &File) {
    return Changed.contains(File) || Reached.contains(File);
  });
}

void SourceSet::narrowTo(const std::set<Language> &Languages) {
  keepOnly([&](const std::string &File) {
    return Languages.contains(languageOf(File));
  });
}

void SourceSet::keepOnly(function_ref<bool(const std::string &)> Test) {
  for (std::set<std::string> *Files :
       {&Sources, &NamedSources, &Headers, &HeadersInFolders})
    std::erase_if(*Files, std::not_fn(Test));
}

} // namespace fpin
