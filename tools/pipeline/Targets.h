// The planning stage: merges what the builds say of each site, and has the rule
// plan its edits.
#ifndef FPIN_TOOLS_PIPELINE_TARGETS_H
#define FPIN_TOOLS_PIPELINE_TARGETS_H

#include "tools/pipeline/Project.h"
#include "tools/project/Exemptions.h"

namespace fpin {

/// A kernel of so many instructions is long: a proof of it that fails takes as
/// long as a build.
constexpr size_t InstructionsPerBuild = 3000;

/// A site of the rule, over all builds.
struct Target {
  fpin::Site Site;
  fpin::Plan Plan;
  /// The reference's instructions that it became, by kernel.
  std::map<KernelId, std::vector<SumUse>> Uses;
  /// The run was not asked about it, or passes over it.
  bool Unwanted = false;
  /// Its kernels need not be pinned for the run to pass.
  bool IsExcused = false;
  /// It had choices, which are not tried: see LostKernels.
  bool IsWithheld = false;

  bool wantsEdit() const { return !Unwanted && !Plan.Choices.empty(); }
  /// A place whose calls round in different ways has a target for each portion
  /// of its uses, one after another.
  bool isSamePlaceAs(const Target &Other) const {
    return Site.Where.File == Other.Site.Where.File &&
           Site.identity() == Other.Site.identity();
  }
};

/// The sites that were asked for by name; all if both are empty.
struct Narrowing {
  /// A column of 0 means any.
  std::vector<Position> At;
  std::vector<std::string> Kernels;
};

struct PlanOptions {
  Narrowing Only;
  /// A hook has nothing to say of what nobody here can change.
  bool HidesForeignFiles = false;
  /// The edits will be written in place.
  bool Writes = false;
  /// Edits may rest on signatures that fpin made up.
  bool TrustsInferred = true;
};

struct Planning {
  /// In order of file and position.
  std::vector<Target> Targets;
  PassedOver Skipped;
};

class Planner {
public:
  Planner(const Rule &Active, PlanOptions Opts, const SourceSet &Files,
          const Workspace &Tree, Exemptions &Exempt)
      : Active(Active), Opts(std::move(Opts)), Files(Files), Tree(Tree),
        Exempt(Exempt) {}

  /// \p Broken are the files of which some build has failed.
  Planning plan(const Project &P, const std::set<std::string> &Broken);

private:
  bool isEditable(const std::string &File);
  bool isAskedFor(const Project &P, const Target &T) const;
  /// Why `fix` may not write its edits; unset if it may.
  Reason whyWithheld(const Project &P, const Target &T,
                     const std::set<std::string> &Broken);
  void applyBaseline(const Project &P, Planning &Planned) const;

  const Rule &Active;
  PlanOptions Opts;
  const SourceSet &Files;
  const Workspace &Tree;
  Exemptions &Exempt;
  /// Each answer may take a call of git.
  std::map<std::string, bool> Editable;
};

/// The indices of those that are among the sums \p Moved of a kernel.
std::set<unsigned> targetsAt(llvm::ArrayRef<Target> Targets, KernelId In,
                             llvm::ArrayRef<InstructionRef> Moved);

} // namespace fpin

#endif
