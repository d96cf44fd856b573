// Takes the files of `check`, `fix` or `explain` through the stages: observe,
// plan, edit and verify. It writes nothing, and knows no report.
#ifndef FPIN_TOOLS_PIPELINE_PIPELINE_H
#define FPIN_TOOLS_PIPELINE_PIPELINE_H

#include "tools/launches/ProgramRun.h"
#include "tools/pipeline/Judge.h"

namespace fpin {

/// How far the pipeline goes.
enum class Aim : uint8_t {
  /// Says what the original does in the rule's other builds.
  Survey,
  /// The same, and finds the edits that `fix` would make.
  Suggest,
  /// Judges the edited source in all builds.
  Edit,
};

struct PipelineOptions {
  Aim Goal = Aim::Survey;
  /// How the reference sets the fusion switch.
  Fusion Reference = Fusion::AsConfigured;
  PlanOptions Planning;
  HelperOptions Helpers;
  Tolerance Accepts = Tolerance::None;
  /// See Judge::roundsSpent.
  unsigned Rounds = DefaultRounds;
  /// Kernels are to be run on their real launches.
  bool UsesLaunches = false;
};

struct Analysis {
  Project Reference;
  Planning Planned;
  HelperPlacement Helpers;
  SearchResult Found;
  /// The found edits under the reference's flags; and in the rule's other
  /// builds those edits, or the original, as the aim has it.
  Trial Kept, Others;
  /// The units that take the flag. Both trials have them with fusion off.
  std::set<unsigned> Switched;
};

class Pipeline {
public:
  Pipeline(const Rule &Active, PipelineOptions Opts, const Frontends &Languages,
           const Workspace &Tree, RealLaunches &Launches, RunContext &Run)
      : Active(Active), Opts(std::move(Opts)), Languages(Languages), Tree(Tree),
        Launches(Launches), Run(Run) {}

  /// Gives `Reference` and `Planned`. A file that fails is logged, and the
  /// others go on.
  llvm::Expected<Analysis> observeAndPlan(const SourceSet &Files,
                                          Exemptions &Exempt,
                                          ProgramRun &Program);
  /// Gives the rest.
  llvm::Error editAndVerify(Analysis &Work, GpuSession &Device);

private:
  /// Every build is to stay under its own flags.
  bool keepsFusion() const;
  bool sparesLostKernels() const;
  /// Returns whether there were any.
  bool addCompanions(const SourceSet &Files, Analysis &Work);
  /// Those without a probe that the first choices do not keep.
  llvm::Expected<std::vector<unsigned>>
  unkeptAmong(std::vector<unsigned> Companions, const Analysis &Work);
  llvm::Expected<HelperPlacement>
  placeHelpers(llvm::ArrayRef<Target> Targets) const;
  llvm::Expected<SearchResult> findEdits(Analysis &Work, Judge &Verifier) const;

  const Rule &Active;
  PipelineOptions Opts;
  const Frontends &Languages;
  const Workspace &Tree;
  RealLaunches &Launches;
  RunContext &Run;
};

} // namespace fpin

#endif
