#include "tools/launches/ProgramRun.h"
#include "tools/languages/triton/Recording.h"
#include "verify/capture/Folder.h"
#include "verify/compile/Toolchain.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {
namespace {

void watchTriton(Invocation &Run, const std::string &Modules, Command &Cmd) {
  const char *Path = std::getenv("PYTHONPATH");
  append_values(Cmd.Environment,
                "PYTHONPATH=" + Modules +
                    (Path && *Path ? ":" + std::string(Path) : ""),
                std::string("FPIN_RECORD_MODE=") + (!Run.Device ? "mock"
                                                    : Run.wantsGpuJobs()
                                                        ? "launches"
                                                        : "specialisations"),
                "FPIN_RECORD_ARCH=" + Run.tritonArchitectures()[0]);
}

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

Expected<std::vector<Specialisation>> runProgram(Invocation &Run,
                                                 const std::string &Modules) {
  constexpr unsigned Day = 24 * 3600;
  const Options &Opts = Run.Opts;
  std::string Quoted = "`" + Opts.RunCommand + "`";
  Run.Launches.HasRun = true;
  bundle::Bundle Wanted = Run.Launches.wanted();
  if (!Wanted.Jobs.empty() && !Run.Device)
    Run.warn("", "the CUDA launches of " + Quoted + " were not recorded (" +
                     Run.Out.WhyNoGpu + ")");
  bool WatchesCuda = !Wanted.Jobs.empty() && Run.Device;
  if (!WatchesCuda && Modules.empty())
    return std::vector<Specialisation>();

  FPIN_TRY(Folder, ScratchDirectory::create());
  Command Cmd{splitShellWords(Opts.RunCommand),
              "",
              {capture::FolderVariable + ("=" + Folder.path()),
               capture::LimitVariable + ("=" + std::to_string(Opts.RunMemory))},
              Day};
  if (!Modules.empty())
    watchTriton(Run, Modules, Cmd);
  if (WatchesCuda)
    FPIN_CHECK(watchCuda(Wanted, Folder, Cmd));
  Run.progress("running " + Opts.RunCommand);
  FPIN_TRY(Result, run(Cmd));
  FPIN_TRY(Found, readTritonLog(Run, Folder / "log"));
  FPIN_TRY(SawCuda,
           WatchesCuda ? Run.Launches.readRecorded(Run, Folder.path()) : false);

  std::string Ending = endingOf(Result);
  if (Found.empty() && !SawCuda) {
    std::string Problem = Quoted + Ending + (Result.Status ? " and" : "") +
                          (WatchesCuda ? " launched none of these kernels"
                                       : " launched no Triton kernel");
    if (Result.Status || Wanted.Jobs.empty())
      return fail(Problem);
    Run.warn("", Problem);
  } else if (Result.Status) {
    Run.warn("",
             Quoted + Ending + "; fpin has what it launched until then" +
                 (Run.Device ? "" : ". With no GPU, launches compute nothing"));
  }
  return std::move(Found);
}

Error finishLaunches(Invocation &Run) {
  Run.Launches.reportUnmatched(Run);
  if (Run.Opts.RunCommand.empty() || Run.Launches.HasRun)
    return Error::success();
  return runProgram(Run, "").takeError();
}

} // namespace fpin
