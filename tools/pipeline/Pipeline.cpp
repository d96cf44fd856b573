#include "tools/pipeline/Pipeline.h"
#include "support/Commit.h"
#include "support/Diff.h"
#include "tools/pipeline/Placement.h"
#include "tools/pipeline/Quick.h"
#include "tools/pipeline/Unfusing.h"
#include "tools/project/Tree.h"
#include "tools/report/Findings.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace fpin {
namespace {

Error deliver(Invocation &Run, const Project &P, const FileTexts &Files,
              const HelperPlacement &Helpers, const std::string &Checkout) {
  const Options &Opts = Run.Opts;
  // Every verdict rests on what was read, edited or not.
  for (const auto &[Path, Text] : P.Texts)
    if (!Run.Unsaved.Texts.contains(Path))
      FPIN_CHECK(checkUnchanged(Path, Text));
  for (const std::string &Path : make_first_range(Files)) {
    if (!Opts.Root.empty() && !isUnder(Path, Opts.Root))
      return fail("the change reaches " + Path + ", which is outside the root");
    if (Opts.readsStdin() && Opts.InlineHelpers && !Opts.Diff &&
        Path != Opts.StdinName)
      return fail("the change reaches " + displayPath(Path) +
                  " too; --diff prints all of it");
  }
  std::vector<FileChange> &Changes = Run.Out.Changes;
  for (const auto &[Path, Text] : Files) {
    FileChange &Change =
        Changes.emplace_back(FileChange{Path, std::nullopt, Text});
    if (P.Texts.contains(Path))
      Change.Before = P.Texts.at(Path);
    else if (sys::fs::exists(Path))
      Change.Before = Helpers.existingAt(Path);
    Run.Out.Patch +=
        unifiedDiff(Change, StringRef(displayPath(Path)).ltrim('/'));
  }
  if (!Opts.writesSources() || Changes.empty())
    return Error::success();
  FPIN_CHECK(commitChanges(Changes, Checkout));
  Run.Out.Written = true;
  return Error::success();
}

/// Says so if --at or --kernel names nothing.
Error checkNarrowing(Invocation &Run, const Project &P) {
  if (!Run.Out.Errors.empty())
    return Error::success();
  for (const Position &Asked : Run.Opts.At)
    if (none_of(P.Targets, [&](const Target &T) {
          return !T.Unwanted && T.Where.Where.File == Asked.File;
        }))
      Run.warn(Asked.File,
               Run.Out.Ignored
                   ? "line " + Twine(Asked.Line) + " has an ignore comment"
                   : (Run.Active.looksAtSums() ? "no sum on line "
                                               : "nothing on line ") +
                         Twine(Asked.Line) +
                         (Run.Active.looksAtSums()
                              ? " has a rounding that is the compiler's choice"
                              : " is a site of this rule"));
  for (const std::string &Name : Run.Opts.Kernels) {
    std::vector<std::string> Others;
    bool IsKnown = false;
    for (const std::unique_ptr<Unit> &U : P.Units)
      for (const Unit::Kernel &K : U->Kernels) {
        IsKnown |= isKernelNamed(K.Function->Name, Name);
        Others.push_back(sourceName(K.Function->Name));
      }
    if (!IsKnown)
      return fail("these files have no kernel '" + Name + "'" +
                  (Others.empty()
                       ? ""
                       : "; the nearest is " +
                             nearestTo(Name, SmallVector<StringRef>(
                                                 Others.begin(), Others.end()))
                                 .str()));
  }
  return Error::success();
}

Expected<SearchResult> findEdits(const Invocation &Run, Project &P,
                                 Judge &Verifier) {
  const Options &Opts = Run.Opts;
  if (!Opts.seeksEdits())
    return SearchResult();
  if (Run.unfusesChosenSites())
    return unfuseChosenSites(P, Verifier);
  return searchEdits(P, Verifier,
                     Opts.UnsafeFixes     ? Tolerance::AnyChange
                     : Opts.AllowUnproven ? Tolerance::Unproven
                                          : Tolerance::None);
}

} // namespace

Error runPipeline(Invocation &Run, BuildPlanner &Planner,
                  const SourceSet &Files, Exemptions &Exempt) {
  const Options &Opts = Run.Opts;
  bool IsCheck = Opts.Command == Options::Check;
  FPIN_TRY(P, Project::load(Run, Planner, Files, Exempt));
  if (!P.Unbuilt.empty() && Run.Active.looksAtSums())
    listCandidates(Run, Planner, Exempt, P.Unbuilt, /*AsStandIn=*/true);
  scope_exit WatchPython([&] {
    if (P.Triton)
      Run.watchInputsOf(P.Triton->python());
  });
  if (Run.Launches.HasMistakes)
    return Error::success();
  if (P.Units.empty())
    return Run.Out.Errors.empty() && !Opts.Hook && Opts.Since.empty()
               ? fail("no build could be checked")
               : Error::success();
  FPIN_CHECK(checkNarrowing(Run, P));

  FPIN_TRY(Helpers, placeHelpers(P, Run));
  Judge Verifier(Run, P, Helpers);
  FPIN_TRY(Found, findEdits(Run, P, Verifier));
  FPIN_TRY(Kept, Verifier.attempt(Found.Edits, /*Other=*/false));
  FPIN_TRY(Off, Verifier.attempt(IsCheck ? Selection() : Found.Edits,
                                 /*Other=*/true));
  FPIN_CHECK(reportFindings(Run, P, Found, Kept, Off));
  for (KernelReport &K : Run.Out.Kernels)
    K.IsExcused |= !K.Sites && is_contained(Exempt.Accepted.Entries,
                                            BaselineEntry::of(K, Run.Out));
  // A file that failed hides sites. So does a part of the project, in a file
  // that others use too.
  Run.Out.IsWhole &= Run.Out.Errors.empty();
  if (Run.Out.IsWhole)
    copy_if(make_first_range(P.Texts),
            std::inserter(Run.Out.Checked, Run.Out.Checked.end()),
            [&](const std::string &File) { return P.Scope.contains(File); });
  for (const std::unique_ptr<Unit> &U : P.Units)
    if (Run.Out.Errors.empty() && !U->Companion &&
        !isHeader(U->build().source()))
      Run.Out.Checked.insert(U->build().source());
  if (Opts.Command == Options::Explain)
    return Error::success();
  FPIN_CHECK(Run.writeBundle());
  return deliver(Run, P, Kept.Text.Files, Helpers, *Files.Roots.begin());
}

} // namespace fpin
