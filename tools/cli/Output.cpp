#include "tools/cli/Output.h"
#include "tools/project/Baseline.h"
#include "tools/report/ExportedFixes.h"
#include "tools/report/Printers.h"

using namespace llvm;

namespace fpin {

static Error writeFiles(const Options &Opts, Report &R) {
  if (!Opts.Output.PatchPath.empty())
    FPIN_CHECK(replaceFile(Opts.Output.PatchPath, R.Patch));
  if (!Opts.Output.ExportPath.empty()) {
    FPIN_TRY(Text, exportFixes(R.Changes));
    FPIN_CHECK(replaceFile(Opts.Output.ExportPath, Text));
  }
  if (Opts.Exempt.WritesBaseline && !R.BaselinePath.empty()) {
    FPIN_TRY(Count,
             writeBaseline(R.BaselinePath, R.baselineEntries(), R.Checked));
    R.BaselineSize = Count;
  }
  return Error::success();
}

ExitStatus deliverReport(const Options &Opts, Report R, StringRef Unsaved) {
  if (Error Failure = writeFiles(Opts, R))
    R.Trouble.Errors.insert({"", toString(std::move(Failure))});
  if (Opts.Output.Format != OutputOptions::Text) {
    (Opts.Output.Format == OutputOptions::Json ? printJson
                                               : printSarif)(R, outs());
    return R.exitStatus();
  }
  // Standard output holds a patch or a file alone, so that it can be piped.
  bool PrintsSource =
      Opts.Command == CommandKind::Fix && Opts.Tree.readsStdin();
  if (Opts.Output.Diff || Opts.Command == CommandKind::Launches)
    outs() << R.Patch << R.LaunchFile;
  else if (PrintsSource)
    outs() << (R.Changes.empty() ? Unsaved : R.Changes[0].After);
  outs().flush();
  printText(R, Opts.Output.Diff || Opts.Command == CommandKind::Launches ||
                       PrintsSource
                   ? errs()
                   : outs());
  outs().flush();
  printErrors(R, errs());
  return R.exitStatus();
}

} // namespace fpin
