// The verifying stage: builds edited source, and gives each kernel its verdict
// against the reference.
#ifndef FPIN_TOOLS_PIPELINE_JUDGE_H
#define FPIN_TOOLS_PIPELINE_JUDGE_H

#include "tools/launches/GpuSession.h"
#include "tools/pipeline/Drafts.h"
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

/// The build in which edits must be kept, a draft of that, or the rule's other
/// builds.
enum class Builds : uint8_t { Kept, Draft, Others };

struct Trial {
  Rewritten Text;
  /// By unit.
  std::vector<Outcome> Outcomes;
};

/// By kernel, the verdict that is known without a comparison.
using Foresight = std::vector<std::optional<Comparison>>;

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
        const RealLaunches &Launches, GpuSession &Device, RunContext &Run);

  /// These units take the flag. Their edits must be kept with fusion off, and
  /// they have no other builds.
  std::set<unsigned> Switched;
  /// The targets that were given up untried. A kernel that one of them would
  /// move in the rule's other builds is not compared there.
  std::set<unsigned> Abandoned;

  /// With a GPU, a kernel that is neither proved nor seen to move is run.
  llvm::Expected<Trial> attempt(const Selection &Edits, Builds Which);
  /// Those of the \p Chosen units in which \p Edits do not keep each kernel.
  llvm::Expected<std::vector<unsigned>>
  unkeptAmong(llvm::ArrayRef<unsigned> Chosen, const Selection &Edits);
  /// The original in the rule's other builds. A unit is not built if the rule
  /// can tell in advance that each of its kernels moves.
  llvm::Expected<Trial> surveyOthers();

  /// A round is a draft of every unit. One that rebuilds a few counts as their
  /// part of the code, but two drafts of one unit make a round too.
  double roundsSpent() const;
  bool hasBrokenABuild() const { return HasBrokenABuild; }

  /// What stands against \p Edits, beyond what is \p Tolerated. Where they
  /// make the compiler unroll a loop in another way, it first holds that loop.
  llvm::Expected<std::vector<Objection>>
  objectionsTo(const Selection &Edits, Tolerance Tolerated,
               Builds Which = Builds::Kept);
  /// What stands against \p Edits, which give \p Files, in builds without
  /// kernels.
  std::vector<Objection> breakagesBy(const Selection &Edits,
                                     const FileTexts &Files) const;
  /// Lets go of the loops that \p Edits do not need held.
  llvm::Error releaseLoops(const Selection &Edits);
  /// Runs, or bundles, every kernel that \p Edits touch, in all builds. The
  /// results go into the verdicts that `attempt` returns.
  llvm::Error confirm(const Selection &Edits);
  /// Gives the refusal's verdict its source lines, which takes two drafts.
  llvm::Error locate(Refusal &Which);

private:
  llvm::Expected<Rewritten> render(const Selection &Edits) const;
  /// Returns whether any hold changed.
  llvm::Expected<bool> holdLoops(const Selection &Edits, const Trial &Tried,
                                 Tolerance Tolerated);
  Trial onEveryUnit(
      Rewritten Text,
      llvm::function_ref<Outcome(unsigned, const FileTexts &)> Judgement);
  bool hasOthers(unsigned UnitIndex) const;
  /// By kernel, its verdict in the other builds if `Abandoned` tells it.
  Foresight foreseeAbandoned(unsigned UnitIndex, const Selection &Edits) const;
  Variant keptBuildOf(unsigned UnitIndex) const;
  Variant draftOf(unsigned UnitIndex, const Selection &Edits);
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
  llvm::Expected<Comparison> verdictOn(KernelId Id, Compiled &New);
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
  /// Some edits have failed to build, so drafts too are checked on the host.
  bool HasBrokenABuild = false;
  LoopHolds Holds{Proposed.Reference, Proposed.Targets};
  /// By unit, then by a digest of what was built, and whether it is switched.
  std::vector<std::map<std::tuple<std::string, Builds, bool>, Outcome>> Known;
  /// By unit.
  std::vector<Drafts> Drafted;
  struct Tally {
    /// The builds of guesses, and the builds that other work in vain counts as.
    unsigned Builds = 0, InVain = 0;
    bool SoughtHolds = false;
  };
  std::vector<Tally> Guessed;
  /// By a digest of both versions of the kernel.
  std::map<std::string, Comparison> Compared;
  std::mutex ComparedLock;
};

/// The judge, as one search sees it.
class Tolerant final : public Referee {
public:
  /// Unless it \p Confirms, the search only prepares another.
  Tolerant(Judge &Verifier, Tolerance Tolerated, unsigned Rounds,
           bool Confirms = true)
      : Verifier(Verifier), Tolerated(Tolerated), Rounds(Rounds),
        Start(Verifier.roundsSpent()), Confirms(Confirms) {}

  llvm::Expected<std::vector<Objection>>
  objectionsTo(const Selection &Edits) override {
    return Verifier.objectionsTo(Edits, Tolerated);
  }
  llvm::Expected<std::vector<Objection>>
  likelyObjectionsTo(const Selection &Edits) override {
    ++Asked;
    return Verifier.objectionsTo(Edits, Tolerated, Builds::Draft);
  }
  bool hasRoundsLeft() const override;
  llvm::Error simplify(const Selection &Edits) override {
    return Confirms ? Verifier.releaseLoops(Edits) : llvm::Error::success();
  }
  llvm::Error confirm(const Selection &Edits) override {
    return Confirms ? Verifier.confirm(Edits) : llvm::Error::success();
  }

private:
  Judge &Verifier;
  Tolerance Tolerated;
  unsigned Rounds, Asked = 0;
  double Start;
  bool Confirms;
};

Refusal refusalOfBuild(const Outcome &Failed);

} // namespace fpin

#endif
