#include "tools/cli/Session.h"
#include "tools/languages/cuda/CudaFrontend.h"
#include "tools/languages/triton/TritonFrontend.h"

using namespace llvm;

namespace fpin {

Session::Session(const Options &Opts, FileTexts Unsaved)
    : Opts(Opts),
      Run{Cache::fromEnvironment(), {Opts.Threads, Opts.Output.ProgressStyle}},
      Tree{Opts.Tree}, Device(Opts.Gpu, Run),
      Targets(Opts.Architectures, [this] { return Device.architecture(); }),
      Launches(Opts.Launches, Run.Log), Program(Launches, Device, Run) {
  Tree.Unsaved.Texts = std::move(Unsaved);
  // Which files the preprocessor reads today is known for certain only by
  // running it.
  Run.Store.RecallsEarlierRuns = Opts.Command == CommandKind::Check;
}

static GpuSession::Purpose purposeOf(const Options &Opts) {
  if (Opts.Command == CommandKind::Fix || Opts.Command == CommandKind::Verify)
    return GpuSession::Purpose::Comparison;
  return Opts.Launches.RunCommand.empty() ? GpuSession::Purpose::Target
                                          : GpuSession::Purpose::Program;
}

Error Session::start() {
  FPIN_CHECK(Launches.readLaunchFile());
  FPIN_CHECK(Device.open(purposeOf(Opts)));

  BuildOptions Limits{Opts.TimeLimit, /*MayLackCompiler=*/Opts.Hook,
                      Opts.Only.Kernels};
  FPIN_TRY(Cuda, cudaFrontend(Opts.Cuda, Limits, Tree, Targets, Run));
  Languages.push_back(std::move(Cuda));
  TritonOptions Triton = Opts.Triton;
  Triton.OwnPaths = Opts.Paths;
  Triton.InfersEveryConfig = Opts.Command == CommandKind::Audit;
  Triton.KeepsRecording = Opts.writesSources() ||
                          purposeOf(Opts) != GpuSession::Purpose::Comparison;
  Languages.push_back(
      tritonFrontend(std::move(Triton), Limits, Tree, Targets, Program, Run));
  return Error::success();
}

std::set<std::string> Session::knownSources() const {
  std::set<std::string> Known;
  for (const std::unique_ptr<Frontend> &Each : Languages)
    Known.merge(Each->knownSources());
  return Known;
}

void Session::describe(Report &Into) const {
  Into.Trouble.merge(Run.Log.all());
  Into.Gpu = Device.summary();
  if (!Targets.note().empty())
    Into.TargetNote = Targets.note();
  for (const std::unique_ptr<Frontend> &Each : Languages)
    if (std::string Path = Each->recordingWritten(); !Path.empty())
      Into.RecordingPath = Path;
}

} // namespace fpin
