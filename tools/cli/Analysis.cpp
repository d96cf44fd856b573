// `check`, `fix`, `explain` and `audit`: chooses the files, answers from the
// cache if nothing has changed, and else runs the stages.
#include "support/Commit.h"
#include "support/Serial.h"
#include "tools/cli/Commands.h"
#include "tools/cli/Delivery.h"
#include "tools/cli/Rules.h"
#include "tools/pipeline/Audit.h"
#include "tools/project/Tree.h"
#include "tools/report/Blockers.h"
#include "tools/report/Findings.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <unistd.h>

using namespace llvm;

namespace fpin {

namespace {

/// Python code may read any variable. These a shell changes by itself.
std::string environment() {
  std::set<std::string> Entries;
  for (char **Entry = environ; *Entry; ++Entry)
    if (!is_contained({"_", "OLDPWD", "SHLVL"},
                      StringRef(*Entry).split('=').first))
      Entries.emplace(*Entry);
  return toBytes(Entries);
}

/// Of all that decides the report, but for the files that the cache watches.
std::string keyOf(Session &S, const SourceSet &Files,
                  const Exemptions &Exempt) {
  Options Settings = S.Opts;
  Settings.Threads = 0;
  Settings.Given.clear();
  std::string Bytes =
      toBytes(ownStamp(), realPath("."), Settings, Files, S.Tree.Unsaved.Texts,
              Exempt.fingerprint(), environment());
  for (const std::unique_ptr<Frontend> &Each : S.Languages)
    Bytes += toBytes(Each->fingerprint(Files, /*Compiles=*/!S.Opts.Quick));
  return digest({Bytes});
}

/// \p Read are the files that some build includes.
void logUnchecked(const SourceSet &Files, const FileTexts &Read,
                  ProblemLog &Log) {
  for (const auto &[Place, What] : Files.Others)
    if (!Read.contains(Place) || Files.Sources.contains(Place))
      Log.notCovered(Place, What);
}

/// The files that were asked for, in the languages that the rule is for.
Expected<SourceSet> selectFiles(Session &S, const RuleInfo &Rule, Report &Out) {
  const Options &Opts = S.Opts;
  FPIN_TRY(Files, SourceSet::select(S.Tree, Opts.Paths, S.knownSources(),
                                    Opts.Hook, S.Run.Log));
  for (const std::string &Root : Files.Roots) {
    if (Opts.writesSources()) {
      FPIN_TRY(Written, recoverChange(Root));
      for (const std::string &File : Written)
        S.Run.Log.warn(File, "this run wrote it, as the rest of the change "
                             "that a killed `fpin fix` began");
      append_range(Out.Recovered, Written);
    }
    FPIN_TRY(IsHalfWritten, hasHalfWrittenChange(Root));
    if (IsHalfWritten)
      return fail("a killed `fpin fix` wrote part of its change in " + Root +
                  "; `fpin fix` writes the rest");
  }

  bool MayBeEmpty =
      Opts.Hook || Opts.Rules.IsOneOfSeveral || S.Run.Log.hasErrors();
  if (Files.empty() && !MayBeEmpty) {
    logUnchecked(Files, {}, S.Run.Log);
    return fail("no .cu file and no Triton kernel in " +
                join(Files.Paths, ", "));
  }
  Files.narrowTo(Rule.Languages);
  if (Files.empty() && !MayBeEmpty)
    return fail(Rule.Name + " is for " +
                factsOf(*Rule.Languages.begin()).Title +
                ", and there is none in " + join(Files.Paths, ", "));
  return std::move(Files);
}

bool isWholeProject(const Options &Opts, const SourceSet &Files) {
  return any_of(Opts.Paths.empty() ? std::vector<std::string>{"."} : Opts.Paths,
                [&](StringRef Given) {
                  std::string Path = realPath(Given);
                  return Path == Opts.Tree.Home ||
                         (Opts.Tree.Home.empty() &&
                          Files.Roots.contains(Path) &&
                          projectRootOf(Path) == projectRootOf(realPath(".")));
                });
}

PipelineOptions pipelineOptions(const Options &Opts) {
  bool IsFix = Opts.Command == CommandKind::Fix;
  bool Suggests = Opts.Hook || Opts.Output.Format == OutputOptions::Sarif ||
                  !Opts.Output.ExportPath.empty();
  PipelineOptions Result{
      .Goal = Opts.Command == CommandKind::Audit   ? Aim::Survey
              : Opts.Command != CommandKind::Check ? Aim::Edit
              : Suggests                           ? Aim::Suggest
                                                   : Aim::Survey,
      .Reference = Opts.referenceFusion(),
      .Planning = {.Only = Opts.Only,
                   .HidesForeignFiles = Opts.Hook,
                   .Writes = Opts.writesSources(),
                   .TrustsInferred = !IsFix || Opts.Edits.Infer},
      .Helpers = Opts.Edits.Helpers,
      .Accepts = Opts.Edits.UnsafeFixes     ? Tolerance::AnyChange
                 : Opts.Edits.AllowUnproven ? Tolerance::Unproven
                                            : Tolerance::None,
      .Rounds = Opts.Edits.Rounds,
      .UsesLaunches = IsFix};
  Result.Helpers.MayMakeFiles =
      Opts.Output.ExportPath.empty() &&
      (Opts.Output.Format != OutputOptions::Sarif || Opts.writesSources());
  return Result;
}

/// Says so if --at or --kernel names nothing.
Error checkNarrowing(const Narrowing &Only, const Analysis &Work,
                     const Wording &Words, ProblemLog &Log) {
  if (Log.hasErrors())
    return Error::success();
  for (const Position &Asked : Only.At)
    if (none_of(Work.Planned.Targets, [&](const Target &T) {
          return !T.Unwanted && T.Site.Where.File == Asked.File;
        }))
      Log.warn(Asked.File, formatv(Work.Planned.Skipped.Ignored
                                       ? "line {0} has an ignore comment"
                                       : Words.NoSiteThere.c_str(),
                                   Asked.Line));
  for (const std::string &Name : Only.Kernels) {
    std::vector<std::string> Others;
    bool IsKnown = false;
    for (const std::unique_ptr<Unit> &U : Work.Reference.Units)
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

/// A file that failed hides sites. So does a part of the project, in a file
/// that others use too.
void noteCoverage(const Project &P, bool HasErrors, Coverage &Checked) {
  Checked.IsWhole &= !HasErrors;
  if (Checked.IsWhole)
    copy_if(make_first_range(P.Texts),
            std::inserter(Checked.Files, Checked.Files.end()),
            [&](const std::string &File) { return P.Scope.contains(File); });
  for (const std::unique_ptr<Unit> &U : P.Units)
    if (!HasErrors && !U->IsCompanion && !isHeader(U->build().source()))
      Checked.Files.insert(U->build().source());
}

Error runStages(Session &S, const Rule &Active, const SourceSet &Files,
                Exemptions &Exempt, Report &Out) {
  const Options &Opts = S.Opts;
  ProblemLog &Log = S.Run.Log;
  if (S.Program.hasCommand() && Opts.Command != CommandKind::Fix &&
      filesIn(Language::Triton, Files.Sources).empty())
    return fail("here --run only records Triton kernels, and these files have "
                "none; fix and verify use it for CUDA too");
  if (Active.Terms.SplitsChosenSums)
    S.Device.withhold("no build has just these sums unfused, to compare with");

  PipelineOptions Stages = pipelineOptions(Opts);
  Pipeline Line(Active, Stages, S.Languages, S.Tree, S.Launches, S.Run);
  FPIN_TRY(Work, Line.observeAndPlan(Files, Exempt, S.Program));
  logUnchecked(Files, Work.Reference.Texts, Log);
  if (Opts.Hook && Opts.Command == CommandKind::Check)
    checkHelpersAreTracked(Work.Reference.Texts, Opts, S.Run);
  Out.Skipped = Work.Planned.Skipped;
  if (!Work.Reference.Unbuilt.empty() && Active.Info.HasCandidates)
    describeCandidates(listCandidates(Work.Reference.Unbuilt,
                                      /*LacksCompiler=*/true, Active.Info.Name,
                                      S.Languages, S.Tree, Exempt, S.Run),
                       /*AreAdvisory=*/true, Out);
  if (S.Launches.hasMistakes())
    return Error::success();
  if (Work.Reference.Units.empty())
    return Log.hasErrors() || Opts.Hook || !Opts.Exempt.Since.empty()
               ? Error::success()
               : fail("no build could be checked");
  bool IsAudit = Opts.Command == CommandKind::Audit;
  if (IsAudit ||
      (Opts.Command == CommandKind::Explain && Out.Rule.AsksAboutFusion))
    Out.Audited = audit(Work, Opts.Only, IsAudit, S.Launches, Exempt, S.Run);
  Narrowing Unanswered = Opts.Only;
  if (!Out.Audited.Openings.empty())
    Unanswered.At.clear();
  FPIN_CHECK(checkNarrowing(Unanswered, Work, Active.Info.Words, Log));
  if (IsAudit) {
    for (const std::unique_ptr<Unit> &U : Work.Reference.Units)
      Out.Builds.emplace_back(U->describe()).WhyInert.clear();
    return Error::success();
  }

  FPIN_CHECK(Line.editAndVerify(Work, S.Device));
  FPIN_CHECK(describeAnalysis(Work, Active, Stages.Goal, S.Launches, Out));
  for (KernelReport &K : Out.Kernels)
    K.IsExcused |= !K.Sites && is_contained(Exempt.Accepted.Entries,
                                            baselineEntryOf(K, Out));
  if (!Out.Narrowed && !Out.IsHook && Out.Rule.AsksAboutFusion)
    Out.Blockers = rankBlockers(Work, Out);
  noteCoverage(Work.Reference, Log.hasErrors(), Out.Checked);
  if (Opts.Command == CommandKind::Explain)
    return Error::success();
  FPIN_CHECK(S.Device.writeBundle());
  return deliverChanges(Work, Opts, Files, Out);
}

} // namespace

Error runAnalysis(Session &S, const Rule &Active, Report &Out) {
  const Options &Opts = S.Opts;
  const Cache &Store = S.Run.Store;
  FPIN_TRY(Files, selectFiles(S, Active.Info, Out));
  Out.Checked.IsWhole = isWholeProject(Opts, Files);
  Out.Checked.Rules = {Active.Info.Name};
  for (const RuleInfo &Each : Active.members())
    Out.Checked.Rules.insert(Each.Name);

  ExemptionOptions Exempting = Opts.Exempt;
  Exempting.NoBaseline |= Opts.Command != CommandKind::Check;
  auto CheckRule = [&](StringRef Name) {
    return checkRuleNames({Name.str()}, Opts.Rules.KnownFiles);
  };
  FPIN_TRY(Exempt,
           Exemptions::load(Exempting, S.Tree, Files, CheckRule, S.Run.Log));
  Out.BaselinePath = Exempt.BaselinePath;
  if (Files.empty()) {
    logUnchecked(Files, {}, S.Run.Log);
    return Error::success();
  }

  bool MayRepeat = Opts.Command == CommandKind::Check &&
                   !S.Program.hasCommand() && !S.Run.Log.hasErrors();
  std::string Key = MayRepeat ? keyOf(S, Files, Exempt) : "";
  if (std::optional<std::string> Known =
          MayRepeat ? Store.recall(Key) : std::nullopt) {
    Out = fromBytes<Report>(*Known);
    return Error::success();
  }
  for (const std::string &Path :
       concat<const std::string>(Opts.Rules.KnownFiles, Files.Given))
    Store.watch(absolutePath(Path));

  if (Opts.Quick) {
    logUnchecked(Files, {}, S.Run.Log);
    Files.Sources.merge(Files.Headers);
    describeCandidates(listCandidates(Files.Sources, /*LacksCompiler=*/false,
                                      Active.Info.Name, S.Languages, S.Tree,
                                      Exempt, S.Run),
                       /*AreAdvisory=*/false, Out);
  } else {
    FPIN_CHECK(runStages(S, Active, Files, Exempt, Out));
  }
  if (!MayRepeat || !Store.isRepeatable() || S.Run.Log.hasErrors())
    return Error::success();
  for (const std::unique_ptr<Frontend> &Each : S.Languages)
    Each->watchInputs();
  S.describe(Out);
  Store.remember(Key, toBytes(Out), Store.watched(), S.Started);
  return Error::success();
}

} // namespace fpin
