#include "rewriters/Helpers.h"
#include "support/Diff.h"
#include "tools/Commands.h"
#include "tools/Findings.h"
#include "tools/Tree.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {
namespace {

/// The deepest folder that holds every file with a site to rewrite.
std::string commonFolder(const Project &P) {
  std::optional<StringRef> Folder;
  for (const Target &T : P.Targets) {
    StringRef File = T.Where.Where.File;
    if (T.Unwanted || T.How.Choices.empty() || !T.How.UsesHelpers)
      continue;
    Folder = Folder.value_or(sys::path::parent_path(File));
    while (!isUnder(File, *Folder))
      Folder = sys::path::parent_path(*Folder);
  }
  return Folder.value_or("").str();
}

Expected<HelperPlacement> placeHelpers(const Project &P, const Options &Opts) {
  std::string Folder = commonFolder(P);
  if (Opts.InlineHelpers || Folder.empty())
    return HelperPlacement();
  std::string Path = Folder + "/" + DefaultHelperFile.str();
  if (!Opts.HelperPath.empty()) {
    Path = realPath(Opts.HelperPath);
    if (sys::fs::is_directory(Path))
      Path += "/" + DefaultHelperFile.str();
  } else {
    // One that an earlier run put further up serves as well.
    std::string Root = projectRootOf(Folder);
    for (StringRef Up = Folder; Up == Root || isUnder(Up, Root);
         Up = sys::path::parent_path(Up))
      if (sys::fs::exists(Up + "/" + DefaultHelperFile)) {
        Path = (Up + "/" + DefaultHelperFile).str();
        break;
      }
  }
  if (!sys::fs::exists(Path))
    return HelperPlacement{Path, ""};
  FPIN_TRY(Existing, readFile(Path));
  return HelperPlacement{Path, Existing};
}

Error deliver(Invocation &Run, const Project &P, const FileTexts &Files,
              const HelperPlacement &Helpers) {
  std::vector<FileChange> Changes;
  for (const auto &[Path, Text] : Files) {
    FileChange &Change =
        Changes.emplace_back(FileChange{Path, std::nullopt, Text});
    if (P.Texts.contains(Path))
      Change.Before = P.Texts.at(Path);
    else if (sys::fs::exists(Path))
      Change.Before = Helpers.Existing;
    Run.Out.ChangedFiles.push_back(Path);
    Run.Out.Patch +=
        unifiedDiff(Change, StringRef(displayPath(Path)).ltrim('/'));
  }
  if (Run.Opts.Diff || Changes.empty())
    return Error::success();
  FPIN_CHECK(commitChanges(Changes));
  Run.Out.Written = true;
  return Error::success();
}

} // namespace

Error runPipeline(Invocation &Run) {
  const Options &Opts = Run.Opts;
  FPIN_TRY(P, Project::load(Run));
  if (P.Units.empty())
    return Run.Out.Errors.empty() ? fail("no build could be checked")
                                  : Error::success();
  for (const Position &Asked : Opts.At)
    if (Run.Out.Errors.empty() && none_of(P.Targets, [&](const Target &T) {
          return !T.Unwanted && T.Where.Where.File == Asked.File;
        }))
      Run.warn(Asked.File, "no sum on line " + Twine(Asked.Line) +
                               " has a rounding that is the compiler's choice");

  FPIN_TRY(Helpers, placeHelpers(P, Opts));
  Judge Verifier(Run, P, Helpers);
  SearchResult Found;
  if (Opts.Command != Options::Check) {
    FPIN_TRY(Searched, searchEdits(P, Verifier, Opts.AllowUnproven));
    Found = std::move(Searched);
  }
  FPIN_TRY(Kept, Verifier.attempt(Found.Edits, /*FusionOff=*/false));
  FPIN_TRY(Off, Verifier.attempt(Found.Edits, /*FusionOff=*/true));
  FPIN_CHECK(reportFindings(Run, P, Found, Kept, Off));
  if (Opts.Command != Options::Fix)
    return Error::success();
  FPIN_CHECK(Run.writeBundle());
  return deliver(Run, P, Kept.Text.Files, Helpers);
}

} // namespace fpin
