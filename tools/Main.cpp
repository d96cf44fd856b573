// The fpin program.
#include "tools/batch/Batch.h"
#include "tools/cli/Child.h"
#include "tools/cli/Commands.h"
#include "tools/cli/Config.h"
#include "tools/cli/Output.h"
#include "tools/cli/Rules.h"
#include "tools/mcp/Server.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include <malloc.h>

using namespace fpin;
using namespace llvm;

static Report runOnce(const Options &Opts, const FileTexts &Unsaved) {
  Invocation Run(Opts);
  Run.Unsaved.Texts = Unsaved;
  Error Failure = Run.start();
  if (!Failure)
    Failure = Opts.Command == Options::Verify     ? runVerify(Run)
              : Opts.Command == Options::Launches ? runLaunches(Run)
                                                  : runAnalysis(Run);
  if (Failure)
    Run.error("", std::move(Failure));
  return Run.finish();
}

static Expected<ExitStatus> runCommand(Options &Opts) {
  FPIN_CHECK(applyConfig(Opts));
  ScratchDirectory::clearAbandoned();
  FileTexts Unsaved;
  if (Opts.readsStdin()) {
    FPIN_TRY(Text, readStandardInput(MaxSourceBytes));
    Unsaved[Opts.StdinName] = Text;
  }
  FPIN_TRY(Runs, splitByRule(Opts));
  Report Result = runOnce(Runs[0], Unsaved);
  for (const Options &Next : drop_begin(Runs))
    if (Opts.Command == Options::Check)
      Result.absorb(runOnce(Next, Unsaved));
    else if (Opts.Command == Options::Fix && !Opts.Hook)
      Result.Warnings.push_back(
          {"",
           "fix runs one rule at a time; --rule chooses the config's others"});
  Result.sortProblems();
  return deliverReport(Opts, std::move(Result), Unsaved[Opts.StdinName]);
}

/// A program that asked for JSON or SARIF gets it, however early the run ends.
static Expected<ExitStatus> runAndReport(Options &Opts) {
  Expected<ExitStatus> Status = runCommand(Opts);
  if (Status || Opts.Format == Options::Text)
    return Status;
  Invocation Run(Opts);
  Run.error("", Status.takeError());
  return deliverReport(Opts, Run.finish(), "");
}

static Expected<ExitStatus> dispatch(ArrayRef<StringRef> Words) {
  FPIN_TRY(Opts, Options::parse(Words));
  switch (Opts.Command) {
  case Options::Help:
    outs() << usage();
    return ExitClean;
  case Options::Version:
    outs() << "fpin " FPIN_VERSION "\n";
    return ExitClean;
  case Options::Batch:
    return runBatch(Opts);
  case Options::Mcp:
    return serveMcp(Opts);
  case Options::ListRules:
  case Options::Doctor:
    FPIN_CHECK(applyConfig(Opts));
    return (Opts.Command == Options::Doctor ? runDoctor : runRules)(Opts,
                                                                    outs());
  default:
    return runAndReport(Opts);
  }
}

int main(int Count, char **Arguments) {
  InitLLVM Handlers(Count, Arguments);
  setBugReportMsg("fpin crashed, which is a bug. Files are replaced whole or "
                  "not at all.\n");
  endWithParent();
  // Clang and the prover allocate much and free little, so the heap should grow
  // in large steps.
  mallopt(M_TOP_PAD, 32 << 20);
  Expected<ExitStatus> Status =
      dispatch(SmallVector<StringRef>(Arguments + 1, Arguments + Count));
  outs().flush();
  if (Status && outs().has_error())
    Status =
        fail("cannot write to standard output: " + outs().error().message());
  outs().clear_error();
  if (Status)
    return *Status;
  errs() << "fpin: error: " << toString(Status.takeError()) << "\n";
  return ExitError;
}
