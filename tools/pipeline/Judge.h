// The verifying stage: builds edited source, and gives each kernel its verdict
// against the reference.
#ifndef FPIN_TOOLS_PIPELINE_JUDGE_H
#define FPIN_TOOLS_PIPELINE_JUDGE_H

#include "tools/launches/GpuSession.h"
#include "tools/pipeline/LoopHolds.h"
#include "tools/pipeline/Search.h"
#include "tools/pipeline/Targets.h"

namespace fpin {

/// What an edit may be, short of kept.
enum class Tolerance : uint8_t {
  None,
  Unproven,
  /// With fusion off, sums may fuse in another way, and nothing else change.
  OtherFusion,
  AnyChange,
};

/// The build in which edits must be kept, or the rule's other builds.
enum class Builds : uint8_t { Kept, Others };

/// One unit with one set of edits.
struct Outcome {
  /// Why it could not be built or compared; then the lists are empty.
  std::string Failure;
  /// By kernel.
  std::vector<Comparison> Verdicts = {};
  std::vector<Cost> Costs = {};
  /// The kernels that are not kept, and whose loops have changed their sizes.
  std::vector<unsigned> Reshaped = {};
};

struct Trial {
  Rewritten Text;
  /// By unit.
  std::vector<Outcome> Outcomes;
};

/// All that may be edited, and how.
struct Proposal {
  const Project &Reference;
  llvm::ArrayRef<Target> Targets;
  const HelperPlacement &Helpers;
  const Frontends &Languages;
};

class Judge {
public:
  Judge(const Proposal &Edits, const Rule &Active, Tolerance Accepts,
        const RealLaunches &Launches, GpuSession &Device, RunContext &Run)
      : Proposed(Edits), Units(Edits.Reference.Units), Active(Active),
        Accepts(Accepts), Launches(Launches), Device(Device), Run(Run),
        Known(Units.size()), Compared(Units.size()) {}

  /// These units take the flag. Their edits must be kept with fusion off, and
  /// they have no other builds.
  std::set<unsigned> Switched;

  /// With a GPU, a kernel that is neither proved nor seen to move is run.
  llvm::Expected<Trial> attempt(const Selection &Edits, Builds Which);
  /// The original in the rule's other builds. What the rule can tell in advance
  /// is not built.
  Trial surveyOthers();

  /// What stands against \p Edits, beyond what is \p Tolerated. Where they
  /// make the compiler unroll a loop in another way, it first holds that loop.
  llvm::Expected<std::vector<Objection>> objectionsTo(const Selection &Edits,
                                                      Tolerance Tolerated);
  /// What stands against \p Edits, which give \p Files, in builds without
  /// kernels.
  std::vector<Objection> breakagesBy(const Selection &Edits,
                                     const FileTexts &Files) const;
  /// Lets go of the loops that \p Edits do not need held. Then it runs, or
  /// bundles, every kernel that they touch, in all builds. The results go into
  /// the verdicts that `attempt` returns.
  llvm::Error confirm(const Selection &Edits);
  /// Gives the refusal's verdict its source lines, which takes two compiles.
  llvm::Error locate(Refusal &Which);

private:
  llvm::Expected<Rewritten> render(const Selection &Edits) const;
  /// Returns whether any hold changed.
  llvm::Expected<bool> holdLoops(const Selection &Edits, const Trial &Tried,
                                 Tolerance Tolerated);
  llvm::Error releaseLoops(const Selection &Edits);
  Trial onEveryUnit(
      Rewritten Text,
      llvm::function_ref<Outcome(unsigned, const FileTexts &)> Judgement);
  bool hasOthers(unsigned UnitIndex) const;
  Variant keptBuildOf(unsigned UnitIndex) const;
  /// Has \p Made say of each kernel whether only its fusion differs in \p New.
  llvm::Error noteOtherFusion(const Unit &U, const Compiled &New,
                              Outcome &Made) const;
  Outcome &outcomeOf(unsigned UnitIndex, const Selection &Edits,
                     const FileTexts &Files, Builds Which);
  llvm::Expected<Compiled> compile(const Unit &U, const FileTexts &Overlay,
                                   Variant Setting) const;
  llvm::Expected<Outcome> build(unsigned UnitIndex, const Selection &Edits,
                                const FileTexts &Overlay, Builds Which,
                                const Variant &Setting);
  llvm::Error confirmUnit(unsigned UnitIndex, const Selection &Edits,
                          const FileTexts &Files);
  /// One for each edited site of the kernel.
  std::vector<Watch> watchSites(KernelId Id, const Selection &Edits) const;
  std::set<unsigned> editsReadBy(const Unit &U, const Selection &Edits) const;

  const Proposal &Proposed;
  llvm::ArrayRef<std::unique_ptr<Unit>> Units;
  const Rule &Active;
  Tolerance Accepts;
  const RealLaunches &Launches;
  GpuSession &Device;
  RunContext &Run;
  LoopHolds Holds{Proposed.Reference, Proposed.Targets};
  /// By unit, then by a digest of what was built, and whether it is switched.
  std::vector<std::map<std::tuple<std::string, Builds, bool>, Outcome>> Known;
  /// By unit, by kernel, and by `codeIdentityOf`.
  std::vector<std::map<size_t, std::map<std::string, Comparison>>> Compared;
};

/// The judge, as one search sees it.
class Tolerant final : public Referee {
public:
  /// Unless it \p Confirms, the search only prepares another.
  Tolerant(Judge &Verifier, Tolerance Tolerated, bool Confirms = true)
      : Verifier(Verifier), Tolerated(Tolerated), Confirms(Confirms) {}

  llvm::Expected<std::vector<Objection>>
  objectionsTo(const Selection &Edits) override {
    return Verifier.objectionsTo(Edits, Tolerated);
  }
  llvm::Error confirm(const Selection &Edits) override {
    return Confirms ? Verifier.confirm(Edits) : llvm::Error::success();
  }

private:
  Judge &Verifier;
  Tolerance Tolerated;
  bool Confirms;
};

Refusal refusalOfBuild(const Outcome &Failed);

} // namespace fpin

#endif
