#include "tools/cli/Delivery.h"
#include "support/Commit.h"
#include "support/Diff.h"
#include "tools/project/Git.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {

void checkHelpersAreTracked(const FileTexts &Read, const Options &Opts,
                            RunContext &Run) {
  const std::string &Chosen = Opts.Edits.Helpers.Path;
  for (const std::string &File : make_first_range(Read)) {
    StringRef Name = sys::path::filename(File);
    if (Name != DefaultHelperFile && Name != SecondHelperFile &&
        Name != DefaultHelperModule &&
        (Chosen.empty() || File != realPath(Chosen)))
      continue;
    // The cache does not watch git's index.
    Run.Store.markUnrepeatable();
    std::optional<std::string> Untracked = expectedToOptional(
        git(sys::path::parent_path(File).str(),
            {"--literal-pathspecs", "ls-files", "--others", "--", Name.str()}));
    if (Untracked && !Untracked->empty())
      Run.Log.error(File, fail("the sources need this helper file, and git "
                               "does not have it; `git add` it"));
  }
}

/// Where all the files lie in checkouts, so must what is written for them.
static bool staysInCheckouts(const std::string &Path, const SourceSet &Asked) {
  return any_of(Asked.Roots, [&](const std::string &Root) {
    return checkoutAround(Root) != Root || isUnder(realPath(Path), Root);
  });
}

Error deliverChanges(const Analysis &Work, const Options &Opts,
                     const SourceSet &Asked, Report &Out) {
  const Project &P = Work.Reference;
  const FileTexts &Files = Work.Kept.Text.Files;
  // Every verdict rests on what was read, edited or not.
  for (const auto &[Path, Text] : P.Texts)
    if (Path != Opts.Tree.StdinName)
      FPIN_CHECK(checkUnchanged(Path, Text));
  for (const std::string &Path : make_first_range(Files)) {
    if (!Opts.Tree.Root.empty() && !isUnder(Path, Opts.Tree.Root))
      return fail("the change reaches " + Path + ", which is outside the root");
    if (Opts.writesSources() && Opts.Edits.Helpers.Path.empty() &&
        !staysInCheckouts(Path, Asked))
      return fail("the change reaches " + Path +
                  ", which is outside the checkout; run fpin in each checkout, "
                  "or give --helper-path or --inline-helpers");
    if (Opts.Tree.readsStdin() && Opts.Edits.Helpers.AreInline &&
        !Opts.Output.Diff && Path != Opts.Tree.StdinName)
      return fail("the change reaches " + displayPath(Path) +
                  " too; --diff prints all of it");
  }
  std::vector<FileChange> &Changes = Out.Changes;
  for (const auto &[Path, Text] : Files) {
    FileChange &Change =
        Changes.emplace_back(FileChange{Path, std::nullopt, Text});
    if (P.Texts.contains(Path))
      Change.Before = P.Texts.at(Path);
    else if (sys::fs::exists(Path))
      Change.Before = Work.Helpers.existingAt(Path);
    Out.Patch += unifiedDiff(Change, StringRef(displayPath(Path)).ltrim('/'));
  }
  if (!Opts.writesSources() || Changes.empty())
    return Error::success();
  return commitChanges(Changes, *Asked.Roots.begin(), Out.Written);
}

} // namespace fpin
