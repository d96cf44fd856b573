// The fpin program.
#include "tools/Commands.h"
#include "tools/Rules.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"

using namespace fpin;
using namespace llvm;

static ExitStatus runCommand(const Options &Opts) {
  Invocation Run(Opts);
  Error Failure = Run.start();
  if (!Failure)
    Failure = Opts.Command == Options::Verify     ? runVerify(Run)
              : Opts.Command == Options::Launches ? runLaunches(Run)
              : Opts.Quick                        ? runQuickCheck(Run)
                                                  : runPipeline(Run);
  if (Failure)
    Run.error("", std::move(Failure));
  Report Result = Run.finish();
  if (Opts.Json) {
    printJson(Result, outs());
  } else if (Opts.Diff || Opts.Command == Options::Launches) {
    // Standard output holds the patch or the file alone, so that it can be
    // piped.
    outs() << Result.Patch << Result.LaunchFile;
    outs().flush();
    printText(Result, errs());
  } else {
    printText(Result, outs());
  }
  outs().flush();
  if (!Opts.Json)
    printErrors(Result, errs());
  return Result.exitStatus();
}

int main(int Count, char **Arguments) {
  InitLLVM Handlers(Count, Arguments);
  setBugReportMsg("fpin crashed, which is a bug. Files are replaced whole or "
                  "not at all.\n");
  Expected<Options> Opts =
      Options::parse(SmallVector<StringRef>(Arguments + 1, Arguments + Count));
  if (!Opts) {
    errs() << "fpin: error: " << toString(Opts.takeError()) << "\n";
    return ExitError;
  }
  switch (Opts->Command) {
  case Options::Help:
    outs() << usage();
    return ExitClean;
  case Options::Version:
    outs() << "fpin " FPIN_VERSION "\n";
    return ExitClean;
  case Options::ListRules:
    return runRules(*Opts, outs());
  case Options::Doctor:
    return runDoctor(*Opts, outs());
  default:
    return runCommand(*Opts);
  }
}
