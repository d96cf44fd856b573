#include "tools/cli/Delivery.h"
#include "support/Commit.h"
#include "support/Diff.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace fpin {

Error deliverChanges(const Analysis &Work, const Options &Opts,
                     const std::string &Checkout, Report &Out) {
  const Project &P = Work.Reference;
  const FileTexts &Files = Work.Kept.Text.Files;
  // Every verdict rests on what was read, edited or not.
  for (const auto &[Path, Text] : P.Texts)
    if (Path != Opts.Tree.StdinName)
      FPIN_CHECK(checkUnchanged(Path, Text));
  for (const std::string &Path : make_first_range(Files)) {
    if (!Opts.Tree.Root.empty() && !isUnder(Path, Opts.Tree.Root))
      return fail("the change reaches " + Path + ", which is outside the root");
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
  FPIN_CHECK(commitChanges(Changes, Checkout));
  Out.Written = true;
  return Error::success();
}

} // namespace fpin
