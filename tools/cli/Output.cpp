#include "tools/cli/Output.h"
#include "tools/project/Baseline.h"
#include "tools/report/ExportedFixes.h"

using namespace llvm;

namespace fpin {

static Error writeFiles(const Options &Opts, Report &R) {
  if (!Opts.PatchPath.empty())
    FPIN_CHECK(replaceFile(Opts.PatchPath, R.Patch));
  if (!Opts.ExportPath.empty()) {
    FPIN_TRY(Text, exportFixes(R.Changes));
    FPIN_CHECK(replaceFile(Opts.ExportPath, Text));
  }
  if (Opts.WritesBaseline && !R.BaselinePath.empty()) {
    FPIN_TRY(Count, writeBaseline(R.BaselinePath, R));
    R.BaselineSize = Count;
  }
  return Error::success();
}

ExitStatus deliverReport(const Options &Opts, Report R, StringRef Unsaved) {
  if (Error Failure = writeFiles(Opts, R))
    R.Errors.push_back({"", toString(std::move(Failure))});
  if (Opts.Format != Options::Text) {
    (Opts.Format == Options::Json ? printJson : printSarif)(R, outs());
    return R.exitStatus();
  }
  // Standard output holds a patch or a file alone, so that it can be piped.
  bool PrintsSource = Opts.Command == Options::Fix && Opts.readsStdin();
  if (Opts.Diff || Opts.Command == Options::Launches)
    outs() << R.Patch << R.LaunchFile;
  else if (PrintsSource)
    outs() << (R.Changes.empty() ? Unsaved : R.Changes[0].After);
  outs().flush();
  printText(R, Opts.Diff || Opts.Command == Options::Launches || PrintsSource
                   ? errs()
                   : outs());
  outs().flush();
  printErrors(R, errs());
  return R.exitStatus();
}

} // namespace fpin
