#include "tools/cli/Runs.h"
#include "rewriters/rules/BuiltInRules.h"
#include "support/Interrupt.h"
#include "tools/cli/Commands.h"
#include "tools/cli/Config.h"
#include "tools/cli/Output.h"
#include "tools/cli/Rules.h"

using namespace llvm;

namespace fpin {

static Report emptyReport(const Options &Opts) {
  return {.Rule = RuleReport::of(*builtInRules()[0]),
          .Command = Opts.Command,
          .Narrowed = Opts.isNarrowed(),
          .IsHook = Opts.Hook,
          .ShowsDetails = Opts.Output.ShowsDetails};
}

static Error fillReport(Session &S, Report &Out) {
  FPIN_TRY(Active, chooseRule(S.Opts));
  Out.Rule = RuleReport::of(*Active);
  FPIN_CHECK(S.start());
  return S.Opts.Command == CommandKind::Verify ? runVerify(S, Out)
         : S.Opts.Command == CommandKind::Launches
             ? runLaunches(S, Out)
             : runAnalysis(S, *Active, Out);
}

static std::string lastWords(RunContext &Run, const Report &Out) {
  Progress &Bar = Run.Pool.progress();
  Bar.clear();
  bool HasWritten = Out.Written || !Out.Recovered.empty();
  return "fpin: interrupted" +
         std::string(HasWritten ? " after it wrote its change\n"
                                : "; no source was changed\n") +
         Bar.summary() +
         (Run.Store.directory().empty()
              ? ""
              : "  The same command resumes: what was compiled and proved is "
                "in the cache.\n");
}

static Report runOnce(const Options &Opts, const FileTexts &Unsaved) {
  Session S(Opts, Unsaved);
  Report Out = emptyReport(Opts);
  Farewell IfInterrupted([&] { return lastWords(S.Run, Out); });
  if (Error Failure = fillReport(S, Out))
    S.Run.Log.error("", std::move(Failure));
  S.describe(Out);
  S.Run.Store.prune();
  return Out;
}

static Expected<ExitStatus> runCommand(Options &Opts) {
  FPIN_CHECK(applyConfig(Opts));
  ScratchDirectory::clearAbandoned();
  FileTexts Unsaved;
  if (Opts.Tree.readsStdin()) {
    FPIN_TRY(Text, readStandardInput(MaxSourceBytes));
    Unsaved[Opts.Tree.StdinName] = Text;
  }
  if (Opts.Command == CommandKind::Audit)
    Opts.Rules = {};
  FPIN_TRY(Runs, splitByRule(Opts));
  Report Result = runOnce(Runs[0], Unsaved);
  for (const Options &Next : drop_begin(Runs))
    if (Opts.Command == CommandKind::Check)
      Result.absorb(runOnce(Next, Unsaved));
    else if (Opts.Command == CommandKind::Fix && !Opts.Hook)
      Result.Trouble.Warnings.insert(
          {"",
           "fix runs one rule at a time; --rule chooses the config's others"});

  return deliverReport(Opts, std::move(Result), Unsaved[Opts.Tree.StdinName]);
}

Expected<ExitStatus> runAndReport(Options &Opts) {
  Expected<ExitStatus> Status = runCommand(Opts);
  if (Status || Opts.Output.Format == OutputOptions::Text)
    return Status;
  Report Out = emptyReport(Opts);
  Out.Trouble.Errors = {{"", toString(Status.takeError())}};
  return deliverReport(Opts, std::move(Out), "");
}

} // namespace fpin
