// One build of one file: its reference, its sites, and what became of them.
#ifndef FPIN_TOOLS_LANGUAGES_UNIT_H
#define FPIN_TOOLS_LANGUAGES_UNIT_H

#include "rewriters/Rewrite.h"
#include "rewriters/rules/Rule.h"
#include "support/Parallel.h"
#include "tools/languages/BuildInfo.h"
#include "tools/launches/LaunchChanges.h"
#include "tools/launches/Launches.h"
#include "tools/scenarios/Contest.h"

namespace fpin {

/// The part of \p Edited that a build with these dependencies reads.
FileTexts overlayFor(llvm::ArrayRef<Dependency> Read, const FileTexts &Edited,
                     const HelperPlacement &Helpers);

class Unit : public SiteFinder {
public:
  struct Kernel {
    const ptx::Function *Function;
    /// Sites are numbered as in `Sites`.
    KernelObservation Seen;
  };

  Unit() = default;
  /// The reference points to the build.
  Unit(const Unit &) = delete;
  virtual ~Unit() = default;

  /// Compiles the untouched source, which gives `Reference` and `Kernels`.
  llvm::Error compile(Fusion Wanted);
  /// Has the rule find the `Sites` of the compiled source.
  llvm::Error findSites(const Rule &Active, const FileTexts &Texts,
                        Workers &Threads);

  virtual const Build &build() const = 0;
  virtual const Speller &speller() const = 0;
  virtual BuildInfo describe() const;
  /// Such as "softmax<float> [sm_90]".
  virtual std::string labelOf(const Kernel &K) const;
  bool applies() const { return WhyInert.empty(); }
  virtual bool isInferred() const { return false; }

  /// For the new version of a kernel that was not kept: a cause that lies
  /// outside its source. Empty if none is known.
  virtual std::string causeOutsideSource() const { return ""; }

  /// Logs the code that its compiler or its matcher has passed over.
  virtual void logGaps(ProblemLog &) const {}

  /// The part of \p Edited that this build reads.
  FileTexts overlayOf(const FileTexts &Edited,
                      const HelperPlacement &Helpers) const {
    return overlayFor(build().dependencies(), Edited, Helpers);
  }
  /// Equal for two overlays that cannot differ to this build.
  virtual std::string identityOf(const FileTexts &Overlay) const;
  /// Fails if the edits break what the device compile does not see.
  virtual llvm::Error checkHostSide(const FileTexts &) const {
    return llvm::Error::success();
  }

  /// So many of its builds make a round of the search, which needs more where
  /// no verdict can name a site.
  virtual unsigned buildsPerRound() const { return LocatesSites ? 1 : 8; }

  /// Work that fills the cache for `observeSums`. It may run beside `compile`.
  virtual Guesses guessProbe(Fusion, const FileTexts &) const { return {}; }
  /// The same for these builds of an overlay, and for its host side.
  virtual Guesses guessBuilds(const FileTexts &,
                              llvm::ArrayRef<Variant>) const {
    return {};
  }

  /// Adds what the source says of the parameters of the request's kernel.
  virtual llvm::Error describeLaunch(GpuRequest &Into) = 0;
  /// Those that the host's code of this version and of \p New makes; see
  /// hostScenarios. With \p RunsNothing, none of the user's code may run.
  virtual llvm::Expected<Scenarios> scenariosWith(Unit &New, Contest &Of,
                                                  bool RunsNothing) {
    return Scenarios();
  }
  /// The block that all launches of the kernel have; empty if there is none.
  virtual llvm::Expected<std::vector<uint64_t>>
  soleBlockOf(const ptx::Function &) {
    return std::vector<uint64_t>();
  }
  /// Makes the request's kernel known, before the user's program runs.
  virtual void enrol(GpuRequest Request, RealLaunches &Launches) = 0;
  /// By the command of --run; unset if nobody looked out for the kernel.
  virtual std::optional<bool>
  wasLaunched(const ptx::Function &Kernel,
              const RealLaunches &Launches) const = 0;

  MathMode math() const override { return {}; }
  std::string whyNoFusion() const override {
    return build().whyNoFusion(Switch);
  }
  llvm::Error observeSums(const FileTexts &Texts) override;
  llvm::Error keepUsesInDouble() override;
  llvm::Error trySpellings(SpellingsOf, Variant, const FileTexts &) override {
    return llvm::Error::success();
  }
  llvm::Error takeAsReference(Variant Wanted) override;

  /// It was not asked for, but reads a file that has edits.
  bool IsCompanion = false;
  /// `observeSums` is to find the sites, but not what became of them. Once
  /// they are found, it says that a probe is still to be had.
  bool DefersProbe = false;
  /// If not empty, nobody named its file, and this is how to say that it is not
  /// covered if it fails. The cause follows.
  std::string IfItFails;
  /// Why the rule has nothing to do in this build; empty if it may have.
  std::string WhyInert;
  /// It has floating arithmetic that the rule's other builds could change.
  bool HasArithmetic = true;
  /// Why the compiler's new release cannot build the original.
  Reason RejectedByNewRelease;
  /// Each use of a site names its instruction in the reference.
  bool LocatesSites = false;

  /// For the new version in `verify`. Kernels go by `launchNameOf`.
  std::vector<LaunchChange> LaunchChanges;

  std::unique_ptr<Compiled> Reference;
  std::vector<Kernel> Kernels;
  std::vector<Site> Sites;
  std::vector<SourceLoop> Loops;
  LibraryCalls Library;
  /// The matcher reads on past what only the compiler accepts, but may miss
  /// sites there.
  std::vector<std::string> ParseErrors;

protected:
  /// How the user's build sets the switch.
  Fusion Switch = Fusion::AsConfigured;

  /// Whether it has sites even where nothing can fuse.
  virtual bool changesRelease() const { return false; }

private:
  /// Finds `Sites`, and returns the PTX of a build in which they carry tags.
  virtual llvm::Expected<std::string> probe(const FileTexts &Texts) = 0;
  /// Finds `Sites` alone, unless the language saves nothing by that.
  virtual llvm::Error findSitesUnprobed(const FileTexts &) {
    DefersProbe = false;
    return llvm::Error::success();
  }
  /// Puts an observation into the terms of the language.
  virtual void interpret(KernelObservation &) const {}

  /// While `findSites` runs.
  Workers *Pool = nullptr;
};

/// The old and the new version of one build.
using UnitPair = std::array<std::unique_ptr<Unit>, 2>;

} // namespace fpin

#endif
