// Makes, from the options, the parts that a command hands to its stages.
#ifndef FPIN_TOOLS_CLI_SESSION_H
#define FPIN_TOOLS_CLI_SESSION_H

#include "tools/cli/Options.h"
#include "tools/project/Architectures.h"
#include "tools/report/Report.h"

namespace fpin {

/// Only commands see it. A stage gets the parts that it needs.
class Session {
public:
  Session(const Options &Opts, FileTexts Unsaved);

  /// Reads the launch file and the build database, and looks for the GPU.
  llvm::Error start();
  /// The sources that the project's own build lists.
  std::set<std::string> knownSources() const;
  /// Adds what the parts have seen on the way.
  void describe(Report &Into) const;

  const Options &Opts;
  /// The `fileClock` before anything was read.
  const int64_t Started = fileClock();
  RunContext Run;
  Workspace Tree;
  GpuSession Device;
  ArchitectureChoice Targets;
  RealLaunches Launches;
  ProgramRun Program;
  Frontends Languages;
};

} // namespace fpin

#endif
