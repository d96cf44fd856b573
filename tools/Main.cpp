// The fpin program.
#include "support/Interrupt.h"
#include "support/Parallel.h"
#include "support/Process.h"
#include "tools/batch/Batch.h"
#include "tools/cli/Child.h"
#include "tools/cli/Commands.h"
#include "tools/cli/Config.h"
#include "tools/cli/Rules.h"
#include "tools/cli/Runs.h"
#include "tools/mcp/Server.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/TimeProfiler.h"
#include <malloc.h>
#include <unistd.h>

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

/// With FPIN_TRACE, it also writes where the time went to that file.
static Expected<ExitStatus> runTraced(ArrayRef<StringRef> Words) {
  std::string Trace = sys::Process::GetEnv("FPIN_TRACE").value_or("");
  if (Trace.empty())
    return dispatch(Words);
  timeTraceProfilerInitialize(TraceGrain, "fpin");
  FPIN_TRY(Status, dispatch(Words));
  FPIN_CHECK(timeTraceProfilerWrite(Trace, ""));
  return Status;
}

static int report(Expected<ExitStatus> Status) {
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

int main(int Count, char **Arguments) {
  InitLLVM Handlers(Count, Arguments);
  setBugReportMsg("fpin crashed, which is a bug. Files are replaced whole or "
                  "not at all.\n");
  install_bad_alloc_error_handler([](void *, const char *, bool) {
    errs() << "fpin: error: out of memory; a lower -j needs less\n";
    _exit(ExitError);
  });
  endWithParent();
  // Clang and the prover allocate much and free little, so the heap should grow
  // in large steps.
  mallopt(M_TOP_PAD, 32 << 20);
  int Status = ExitError;
  if (Error Failure = runOnLargeStack([&] {
        handleInterrupts(killChildren);
        Status = report(runTraced(
            SmallVector<StringRef>(Arguments + 1, Arguments + Count)));
      }))
    return report(std::move(Failure));
  return Status;
}
