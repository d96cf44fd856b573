// The builds that a command reaches, and what the compiler did at each site.
#ifndef FPIN_TOOLS_PIPELINE_PROJECT_H
#define FPIN_TOOLS_PIPELINE_PROJECT_H

#include "tools/languages/triton/Specialisations.h"
#include "tools/project/Exemptions.h"

namespace fpin {

struct KernelId {
  unsigned Unit = 0, Kernel = 0;

  auto operator<=>(const KernelId &) const = default;
};

/// A site whose rounding is the compiler's choice, over all builds.
struct Target {
  Site Where;
  Plan How;
  /// The reference's instructions that it became, by kernel.
  std::map<KernelId, std::vector<SumUse>> Uses;
  /// The run was not asked about it, or passes over it.
  bool Unwanted = false;
  /// Its kernels need not be pinned for the run to pass.
  bool IsExcused = false;
};

class Project {
public:
  /// Finds, compiles, parses and observes. A file that fails is reported to
  /// \p Run, and the others go on.
  static llvm::Expected<Project> load(Invocation &Run, BuildPlanner &Planner,
                                      const SourceSet &Files,
                                      Exemptions &Exempt);

  /// The sites among the sums \p Moved of a kernel.
  std::set<unsigned> targetsAt(KernelId In,
                               llvm::ArrayRef<InstructionRef> Moved) const;

  /// It outlives the units, which compile through it.
  std::optional<TritonPlanner> Triton;
  std::vector<std::unique_ptr<Unit>> Units;
  /// In order of file and position.
  std::vector<Target> Targets;
  /// Every file of the user's that a build reads, as it was read.
  FileTexts Texts;
  /// The files whose sites were asked for.
  std::set<std::string> Scope;
  /// Those for which a hook found no compiler.
  std::set<std::string> Unbuilt;

private:
  Project(Invocation &Run, BuildPlanner &Planner, const SourceSet &Files,
          Exemptions &Exempt)
      : Run(&Run), Planner(&Planner), Asked(&Files), Exempt(&Exempt) {}

  llvm::Error addFiles();
  void addCuda();
  /// With \p AskedFor, a Python that cannot start is an error.
  llvm::Error addModules(bool AskedFor);
  /// Those of the builds that include none of \p Needed are dropped.
  void addUnits(const std::set<std::string> &Sources, bool Companion,
                const std::set<std::string> &Needed = {});
  void addTritonUnits(const std::set<std::string> &Files, bool Companion,
                      const std::set<std::string> &Needed = {});
  /// Reads their files, and keeps those that can be analysed.
  void
  adopt(std::vector<std::unique_ptr<Unit>> New, bool Companion,
        llvm::function_ref<void(const std::string &Source, llvm::Error)> Fail);
  /// Adds the kernels of other files that may call a function with edits.
  void addCallers();
  /// The Python files not yet visited that have Triton code and one of these
  /// words.
  std::set<std::string> callersOf(const std::set<llvm::StringRef> &Names) const;
  /// Adds the builds that were not asked for, but include an edited file.
  void addCompanions(std::set<std::string> Edited);

  // These are in Targets.cpp.
  void plan();
  bool isAskedFor(const Target &T) const;
  /// Takes its choices away if `fix` may not write them.
  void withholdEdits(Target &T);
  void applyBaseline();
  bool isEditable(const std::string &File);

  Invocation *Run;
  BuildPlanner *Planner;
  const SourceSet *Asked;
  Exemptions *Exempt;
  std::set<std::string> Visited;
  /// The files with an error.
  std::set<std::string> Broken;
  std::map<std::string, bool> Editable;
  /// Headers with too many includers to build unasked, and how many.
  std::map<std::string, size_t> WidelyIncluded;
};

} // namespace fpin

#endif
