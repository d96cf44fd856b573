#include "tools/project/Versions.h"
#include "support/Encoding.h"
#include "tools/project/Tree.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace fpin {

static Error addSources(Versions &Into, ArrayRef<std::string> Paths,
                        const Workspace &Tree,
                        const std::set<std::string> &Known, ProblemLog &Log) {
  // OLD may have any name.
  if (!Into.isSweep() && !sys::fs::is_directory(Into.Old)) {
    Into.Sources.insert(Into.Old);
    return Error::success();
  }
  FPIN_TRY(Found,
           SourceSet::select(Tree, Paths, Known, /*IsForHook=*/false, Log));
  Into.Sources = Found.Sources;
  Into.Others = Found.Others;
  const std::set<std::string> &Headers = Found.Headers;
  if (Headers.empty())
    return Error::success();

  Into.Wanted = Found.Sources;
  Into.Wanted.insert(Headers.begin(), Headers.end());
  for (const std::string &File :
       possibleIncluders(Headers, projectRootOf(Paths[0])))
    Into.Sources.insert(File);
  if (filesIn(languageOf(*Headers.begin()), Into.Sources).empty())
    return fail("no .cu file includes " + displayPath(*Headers.begin()));
  return Error::success();
}

/// Reports what changed and cannot be compared.
static Error checkRevision(Revision &Past, ArrayRef<std::string> Paths,
                           ProblemLog &Log) {
  for (const std::string &Path : Paths)
    if (!liesIn(Path, Past.Root))
      return fail(displayPath(Path) + " is not in the checkout " + Past.Root);
  for (const std::string &File : Past.Deleted)
    if (any_of(Paths, [&](StringRef Path) { return isUnder(File, Path); }) &&
        (isCudaSource(File) ||
         StringRef(Past.Then.Texts[File]).contains("triton.jit") ||
         !otherKernelsIn(File, Past.Then.Texts[File]).empty()))
      Log.notCovered(File, "it was deleted");
  for (const std::string &File : Past.Absent)
    if (any_of(Paths, [&](StringRef Path) { return isUnder(File, Path); }))
      Log.error(File, fail("it changed, but is outside the sparse checkout; "
                           "`git sparse-checkout add` brings it in"));
  for (const std::string &File : Past.Unreadable)
    if (sys::fs::is_directory(File) || isHeader(File) || isCudaSource(File) ||
        isPython(File))
      Log.error(File,
                fail("it changed, and --git cannot read the past of a link or "
                     "a submodule; "
                     "compare two checkouts with `fpin verify OLD NEW`"));

  return Error::success();
}

/// Keeps the sources that the change may reach.
static void narrowToRevision(Versions &Into, const VersionRequest &Asked,
                             const std::set<std::string> &Known,
                             ProblemLog &Log) {
  const Revision &Past = *Into.Past;
  std::set<std::string> Reached = Past.reachedModules();
  bool MayReachCuda = false;
  for (const std::string &File : Past.touched())
    if (!isPython(File) && !isProse(File)) {
      Reached.insert(File);
      MayReachCuda = true;
    }
  for (const std::string &File : possibleIncluders(Reached, Past.Root))
    Reached.insert(File);
  std::erase_if(Into.Others, [&](const auto &Entry) {
    return Asked.Rebuilt.empty() && !Past.hasChangedIn(Entry.first);
  });
  std::erase_if(Into.Sources, [&](const std::string &File) {
    if (Past.Added.contains(File)) {
      Log.notCovered(File, "it is new, and has nothing to be compared with");
      return true;
    }
    if (Asked.Rebuilt.contains(languageOf(File)) || Reached.contains(File))
      return false;
    if (MayReachCuda && languageOf(File) == Language::Cuda) {
      if (!Known.contains(File))
        Into.Doubtful.insert(File);
      return false;
    }
    Into.Unreached.insert(File);
    return true;
  });
}

Expected<Versions> Versions::select(const VersionRequest &Asked,
                                    const Workspace &Tree,
                                    const std::set<std::string> &Known,
                                    ProblemLog &Log) {
  std::vector<std::string> Paths;
  for (const std::string &Given : !Asked.Paths.empty() ? Asked.Paths
                                  : !Tree.Bounds.DefaultPaths.empty()
                                      ? Tree.Bounds.DefaultPaths
                                      : std::vector<std::string>{"."}) {
    if (!sys::fs::exists(Given))
      return fail(Given + ": no such file");
    FPIN_TRY(Path, Tree.resolve(Given));
    Paths.push_back(Path);
  }

  Versions V{.RevisionName = Asked.Revision};
  if (Asked.Paths.size() == 2 && Asked.Revision.empty()) {
    V.Old = Paths[0];
    V.New = Paths[1];
    bool AreFolders =
        sys::fs::is_directory(V.Old) && sys::fs::is_directory(V.New);
    for (const std::string &Path : Asked.Paths)
      if (!AreFolders && !sys::fs::is_regular_file(Path))
        return fail(Path + " is not a file");
    for (const std::string &Path : Asked.Paths)
      if (Error Wide = checkFileEncoding(Path))
        return fail(Path + ": " + toString(std::move(Wide)));
    if (languageOf(V.Old) != languageOf(V.New))
      return fail("one version is a Python file, and the other is not");
    if (isPtx(V.Old) != isPtx(V.New))
      return fail("one version is PTX, and the other is not");
    Paths.pop_back();
  }
  FPIN_CHECK(addSources(V, Paths, Tree, Known, Log));
  // What only the new folder has would go unmentioned.
  if (!V.isSweep() && V.Old != V.New && sys::fs::is_directory(V.New)) {
    V.Others.merge(findUnchecked(V.New));
    for (const std::string &File : listSources(V.New))
      if (isUnder(File, V.New) &&
          !sys::fs::exists(V.Old + File.substr(V.New.size())) &&
          (isCudaSource(File) || mayHoldTriton(File)))
        V.Others[File] = "it is new, and has nothing to be compared with";
  }
  for (const auto &[Kind, Complaint] : Asked.Rebuilt)
    if (filesIn(Kind, V.Sources).empty())
      return fail(Complaint);

  if (!Asked.Revision.empty()) {
    FPIN_TRY(Past, Revision::read(Asked.Revision, Paths[0]));
    FPIN_CHECK(checkRevision(Past, Paths, Log));
    V.Past = std::move(Past);
    V.Paths = Paths;
    narrowToRevision(V, Asked, Known, Log);
  } else if (V.Sources.empty()) {
    return fail("no .cu file and no Triton kernel in " + displayPath(Paths[0]));
  } else if (V.Old == V.New && !Asked.Rebuilt.empty()) {
    // The same text under the same build cannot differ.
    std::erase_if(V.Sources, [&](StringRef File) {
      return !Asked.Rebuilt.contains(languageOf(File));
    });
  }
  return V;
}

} // namespace fpin
