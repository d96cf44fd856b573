#include "tools/launches/ProgramRun.h"
#include "support/Process.h"
#include "verify/capture/Folder.h"
#include "verify/compile/Toolchain.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {
namespace {

Error watchCuda(const bundle::Bundle &Wanted, const ScratchDirectory &Folder,
                Command &Cmd) {
  std::string Library = besideProgram("libfpin-capture.so");
  if (!sys::fs::exists(Library))
    Library = besideProgram("../lib/fpin/libfpin-capture.so");
  if (!sys::fs::exists(Library))
    return fail("--run needs " + Library + ", which is missing");
  Cmd.Environment.push_back("CUDA_INJECTION64_PATH=" + Library);
  if (std::optional<std::string> Cupti = expectedToOptional(findCupti()))
    Cmd.Environment.push_back(capture::CuptiVariable + ("=" + *Cupti));
  return writeFile(Folder / capture::WantedFile, bundle::serialise(Wanted));
}

/// How it failed; empty if it did not.
std::string endingOf(const ProcessResult &Result) {
  StringRef Said =
      StringRef(Result.Err.empty() ? Result.Out : Result.Err).trim();
  return Result.Status ? formatv(" ended with status {0} ({1})", Result.Status,
                                 Said.substr(Said.rfind('\n') + 1))
                             .str()
                       : "";
}

} // namespace

Error ProgramRun::run(const Recorder *Own) {
  constexpr unsigned Day = 24 * 3600;
  if (!hasCommand() || std::exchange(HasRun, true))
    return Error::success();
  const LaunchOptions &Opts = Launches.Opts;
  std::string Quoted = "`" + Opts.RunCommand + "`";

  bundle::Bundle Wanted = Launches.wanted();
  if (!Wanted.Jobs.empty() && !Device.hasDevice())
    Run.Log.warn("", "the CUDA launches of " + Quoted + " were not recorded (" +
                         Device.summary().WhyNone + ")");
  bool WatchesCuda = !Wanted.Jobs.empty() && Device.hasDevice();
  if (!WatchesCuda && !Own)
    return Error::success();

  FPIN_TRY(Folder, ScratchDirectory::create());
  Command Cmd{splitShellWords(Opts.RunCommand),
              "",
              {capture::FolderVariable + ("=" + Folder.path()),
               capture::LimitVariable + ("=" + std::to_string(Opts.RunMemory))},
              Day};
  if (Own)
    append_range(Cmd.Environment, Own->Environment);
  if (WatchesCuda)
    FPIN_CHECK(watchCuda(Wanted, Folder, Cmd));
  Run.Pool.say("running " + Opts.RunCommand);
  FPIN_TRY(Result, fpin::run(Cmd));
  FPIN_TRY(SawOwn, Own ? Own->Collect(Folder) : false);
  FPIN_TRY(SawCuda, WatchesCuda ? Launches.readRecorded(Folder.path()) : false);

  std::string Ending = endingOf(Result);
  if (!SawOwn && !SawCuda) {
    std::string Problem = Quoted + Ending + (Result.Status ? " and" : "") +
                          (WatchesCuda ? " launched none of these kernels"
                                       : " launched no " + Own->Subject);
    if (Result.Status || Wanted.Jobs.empty())
      return fail(Problem);
    Run.Log.warn("", Problem);
  } else if (Result.Status) {
    Run.Log.warn("", Quoted + Ending +
                         "; fpin has what it launched until then" +
                         (Device.hasDevice()
                              ? ""
                              : ". With no GPU, launches compute nothing"));
  }
  return Error::success();
}

} // namespace fpin
