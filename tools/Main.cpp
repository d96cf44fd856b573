// The fpin program.
#include "tools/batch/Batch.h"
#include "tools/cli/Child.h"
#include "tools/cli/Commands.h"
#include "tools/cli/Config.h"
#include "tools/cli/Rules.h"
#include "tools/cli/Runs.h"
#include "tools/mcp/Server.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include <malloc.h>

using namespace fpin;
using namespace llvm;

static Expected<ExitStatus> dispatch(ArrayRef<StringRef> Words) {
  FPIN_TRY(Opts, Options::parse(Words));
  switch (Opts.Command) {
  case CommandKind::Help:
    outs() << usage();
    return ExitClean;
  case CommandKind::Version:
    outs() << "fpin " FPIN_VERSION "\n";
    return ExitClean;
  case CommandKind::Batch:
    return runBatch(Opts);
  case CommandKind::Mcp:
    return serveMcp(Opts);
  case CommandKind::ListRules:
  case CommandKind::Doctor:
    FPIN_CHECK(applyConfig(Opts));
    return Opts.Command == CommandKind::Doctor ? runDoctor(Opts, outs())
                                               : runRules(Opts, outs());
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
