// Runs the versions of one job's kernel under one launch.
#ifndef FPIN_VERIFY_RUNNER_EXPERIMENT_H
#define FPIN_VERIFY_RUNNER_EXPERIMENT_H

#include "verify/runner/Stage.h"
#include "verify/runner/Tally.h"

namespace fpin::runner {

class Experiment {
public:
  /// \p SoFar is told all that \p Report is.
  Experiment(Driver &Gpu, const bundle::Bundle &B, const bundle::Job &J,
             unsigned Shape, const Tally &SoFar, const Sink &Report);

  /// Compares each candidate with the reference, and runs the controls.
  void compare();
  /// Times each candidate against the reference, in turns.
  void time();

private:
  void setStage(Range From);
  void execute(const LoadedProgram &P, int Subject = -1);
  bool differsFrom(Stage::Plane Kept) {
    return LaunchMemory->compareWith(Kept).Kind == Event::Differs;
  }
  Event judge(int Candidate);
  /// Returns false if there is none, or it does not take this launch.
  bool loadControl();
  void runControl(uint32_t Selector);
  bool races();
  void runControls();
  /// Of one launch of each of the two, in nanoseconds.
  std::array<uint64_t, 2> timeInTurn(const LoadedProgram &First,
                                     const LoadedProgram &Second);
  void send(Event E, size_t Candidate);

  Driver &Gpu;
  const bundle::Bundle &B;
  const bundle::Job &J;
  unsigned Shape;
  const Tally &SoFar;
  const Sink &Report;
  /// The reference, then the candidates.
  std::deque<LoadedProgram> Versions;
  std::optional<LoadedProgram> ControlBuild;
  std::optional<Stage> LaunchMemory;
  std::string Description;
  std::chrono::seconds Limit{};
};

} // namespace fpin::runner

#endif
