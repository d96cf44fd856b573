// The stages of `verify`: compares two versions of each build, whoever wrote
// them.
#ifndef FPIN_TOOLS_PIPELINE_VERSIONCOMPARISON_H
#define FPIN_TOOLS_PIPELINE_VERSIONCOMPARISON_H

#include "tools/languages/Frontend.h"
#include "tools/launches/ProgramRun.h"

namespace fpin {

struct ComparisonOptions {
  /// How both versions set the fusion switch.
  Fusion Reference = Fusion::AsConfigured;
  /// Also builds the new version with fusion off.
  bool Pinned = false;
  /// The new version has flags of its own, which may well stop fusion.
  bool HasNewFlags = false;
  /// If there are any, only these kernels are compared: an old and a new one.
  std::vector<std::array<std::string, 2>> Pairs = {};
};

struct ComparedKernel {
  bool isIdentical() const {
    return Kept.Kind == Verdict::Identical &&
           (!FusionOff || FusionOff->Kind == Verdict::Identical);
  }

  /// Of the old version.
  const ptx::Function *Function;
  Comparison Kept;
  std::optional<Comparison> FusionOff = std::nullopt;
  /// If not, a run of both versions under one launch would show nothing.
  bool SharesLaunches = true;
  /// The new version's, if the user has named it.
  const ptx::Function *Partner = nullptr;
};

struct ComparedBuild {
  UnitPair Units;
  /// The new version with fusion off, if it is wanted.
  std::optional<Compiled> FusionOff = std::nullopt;
  std::vector<ComparedKernel> Kernels = {};
  /// The kernels of other files whose launches in this one changed, by name.
  std::map<std::string, Comparison> OnlyLaunched = {};
};

/// A build that fails is logged, and left out.
llvm::Expected<std::vector<ComparedBuild>>
compareVersions(const Versions &Both, const ComparisonOptions &Opts,
                const Frontends &Languages, RealLaunches &Launches,
                ProgramRun &Program, GpuSession &Device, RunContext &Run);

} // namespace fpin

#endif
