// Decides what `verify` compares: two files, two folders, two revisions, or one
// source under two builds.
#ifndef FPIN_TOOLS_PIPELINE_PAIRS_H
#define FPIN_TOOLS_PIPELINE_PAIRS_H

#include "tools/languages/cuda/Builds.h"
#include "tools/languages/triton/Specialisations.h"
#include "tools/project/Revision.h"

namespace fpin {

/// The old and the new version of one build.
using UnitPair = std::array<std::unique_ptr<Unit>, 2>;

/// It outlives its units, which compile through it.
class Pairing {
public:
  static llvm::Expected<Pairing> create(Invocation &Run);

  /// What fails is reported, and left out.
  std::vector<UnitPair> cuda();
  /// Also runs the command of --run, if there are Triton files.
  llvm::Expected<std::vector<UnitPair>> triton();

  /// Each source is compared with itself, and most kernels will not change.
  bool isSweep() const { return Old.empty(); }

  /// Something that was asked for, or that the change reaches, gave no build.
  bool hasUncovered() const { return Run->Out.NotCovered.size() > Skipped; }

private:
  Pairing(Invocation &Run, BuildPlanner Planner)
      : Run(&Run), Planner(std::move(Planner)) {}
  llvm::Error addPaths(llvm::ArrayRef<std::string> Paths);
  llvm::Error narrowToRevision(llvm::ArrayRef<std::string> Paths);
  std::string twinOf(const std::string &File) const {
    return New + File.substr(Old.size());
  }
  llvm::Expected<UnitPair> pairOf(const BuildSpec &Spec,
                                  const std::string &File) const;
  llvm::Error applyNewBuild(BuildSpec &Spec) const;

  Invocation *Run;
  BuildPlanner Planner;
  /// OLD and NEW, if there are two.
  std::string Old, New;
  std::optional<Revision> Past;
  /// The files that are reported as new or deleted.
  size_t Skipped = 0;
  /// As the old version names them.
  std::set<std::string> Sources, Modules;
  /// If not empty, a source counts only if it is one of these, or includes one.
  std::set<std::string> Wanted;
  std::optional<TritonPlanner> OldTriton;
  std::unique_ptr<Python> NewTriton;
};

} // namespace fpin

#endif
