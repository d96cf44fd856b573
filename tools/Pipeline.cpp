
#include "support/Diff.h"
#include "tools/Commands.h"
#include "tools/Findings.h"
#include "tools/Placement.h"
#include "tools/Unfusing.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace fpin {
namespace {

Error deliver(Invocation &Run, const Project &P, const FileTexts &Files,
              const HelperPlacement &Helpers) {
  std::vector<FileChange> Changes;
  for (const auto &[Path, Text] : Files) {
    FileChange &Change =
        Changes.emplace_back(FileChange{Path, std::nullopt, Text});
    if (P.Texts.contains(Path))
      Change.Before = P.Texts.at(Path);
    else if (sys::fs::exists(Path))
      Change.Before = Helpers.existingAt(Path);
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
  if (Run.Launches.HasMistakes)
    return Error::success();
  if (P.Units.empty())
    return Run.Out.Errors.empty() ? fail("no build could be checked")
                                  : Error::success();
  for (const Position &Asked : Opts.At)
    if (Run.Out.Errors.empty() && none_of(P.Targets, [&](const Target &T) {
          return !T.Unwanted && T.Where.Where.File == Asked.File;
        }))
      Run.warn(
          Asked.File,
          (Run.Active.looksAtSums() ? "no sum on line " : "nothing on line ") +
              Twine(Asked.Line) +
              (Run.Active.looksAtSums()
                   ? " has a rounding that is the compiler's choice"
                   : " is a site of this rule"));

  FPIN_TRY(Helpers, placeHelpers(P, Opts));
  Judge Verifier(Run, P, Helpers);
  SearchResult Found;
  if (Opts.Command != Options::Check) {
    FPIN_TRY(Searched,
             Run.unfusesChosenSites()
                 ? unfuseChosenSites(P, Verifier)
                 : searchEdits(P, Verifier,
                               Opts.UnsafeFixes     ? Tolerance::AnyChange
                               : Opts.AllowUnproven ? Tolerance::Unproven
                                                    : Tolerance::None));
    Found = std::move(Searched);
  }
  FPIN_TRY(Kept, Verifier.attempt(Found.Edits, /*Other=*/false));
  FPIN_TRY(Off, Verifier.attempt(Found.Edits, /*Other=*/true));
  FPIN_CHECK(reportFindings(Run, P, Found, Kept, Off));
  if (Opts.Command != Options::Fix)
    return Error::success();
  FPIN_CHECK(Run.writeBundle());
  return deliver(Run, P, Kept.Text.Files, Helpers);
}

} // namespace fpin
