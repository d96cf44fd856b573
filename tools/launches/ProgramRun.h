// Runs the command of --run, once, and takes down what it launches.
#ifndef FPIN_TOOLS_LAUNCHES_PROGRAMRUN_H
#define FPIN_TOOLS_LAUNCHES_PROGRAMRUN_H

#include "tools/launches/GpuSession.h"
#include "tools/launches/Launches.h"

namespace fpin {

/// A language's own recorder, which runs inside the program.
struct Recorder {
  /// NAME=VALUE entries that put it there.
  std::vector<std::string> Environment;
  /// What it records, as in "launched no Triton kernel".
  std::string Subject;
  /// Reads what it left in the folder, and returns whether it saw a launch.
  std::function<llvm::Expected<bool>(const ScratchDirectory &)> Collect;
};

class ProgramRun {
public:
  ProgramRun(RealLaunches &Launches, const GpuSession &Device, RunContext &Run)
      : Device(Device), Launches(Launches), Run(Run) {}

  bool hasCommand() const { return !Launches.Opts.RunCommand.empty(); }
  /// Does nothing without a command, or a second time. The kernels that are
  /// enrolled by then get their launches.
  llvm::Error run(const Recorder *Own = nullptr);

  const GpuSession &Device;

private:
  RealLaunches &Launches;
  RunContext &Run;
  bool HasRun = false;
};

} // namespace fpin

#endif
