// What a command found, apart from how it is shown: plain data.
#ifndef FPIN_TOOLS_REPORT_REPORT_H
#define FPIN_TOOLS_REPORT_REPORT_H

#include "rewriters/Plan.h"
#include "support/Files.h"
#include "tools/cli/Options.h"
#include "verify/Verdict.h"
#include "verify/isa/Cubin.h"
#include "llvm/Support/raw_ostream.h"

namespace fpin {

struct BuildReport {
  std::string File, Architecture, Compiler, CompilerVersion;
  std::vector<std::string> Flags;
  /// The flag that keeps it from fusing; empty if it fuses.
  std::string WhyNoFusion;
  /// It was not asked for, but includes a header that has edits.
  bool Companion = false;
  /// For Triton: the kernel, its specialisation, and how fpin came by that.
  std::string Kernel = {}, Signature = {}, SignatureOrigin = {};

  /// Why the rule has nothing to do in it; empty if it has.
  std::string WhyInert = {};

  bool isTriton() const { return !Kernel.empty(); }
};

/// What one use of a site became, for `explain`.
struct UseReport {
  std::string Build;
  std::optional<unsigned> FusedSide;
  std::string Ptx;
  std::vector<std::string> Sass;
};

struct SiteReport {
  Position Where;
  std::string SourceLine, Expression;
  /// Of the operator, and of the whole expression.
  unsigned Offset = 0;
  TextRange Range;
  /// The operand that holds the product.
  std::string Product;
  Plan::FindingType Finding = Plan::Unfused;
  std::string Rule;
  /// What a rule with patterns says of it.
  std::string Message;
  Fragility Fragile = Fragility::None;
  /// Its new text; empty if it stays implicit.
  std::string Replacement;
  /// For `check`, if it sought edits: the text that `fix` would give it.
  std::string Suggestion;
  /// It does not fail the run.
  bool IsAdvisory = false;
  /// Why `fix` left it, and what the user can do.
  std::string Reason, Advice;
  /// Indices into the report's kernels.
  std::vector<unsigned> Kernels;
  std::vector<UseReport> Uses;
};

struct KernelReport {
  std::string Name, SourceName, Symbol;
  /// An index into the report's builds.
  unsigned Build = 0;
  unsigned Sites = 0, SitesLeft = 0;
  /// The new source under the same flags; unset for `check`.
  std::optional<Comparison> Kept;
  /// The new source, or for `check` the original, with fusion off; or in
  /// another rule's other builds.
  std::optional<Comparison> FusionOff;
  Cost Before;
  std::optional<Cost> After;
  bool HasFloatAtomics = false;
  /// By the command of --run; unset if nobody looked out for it.
  std::optional<bool> Launched;
  /// An ignore comment or the baseline accepts that it is not pinned.
  bool IsExcused = false;

  bool isNondeterministic() const {
    return HasFloatAtomics || (Kept && Kept->Gpu &&
                               Kept->Gpu->Kind == GpuResult::Nondeterministic);
  }
  bool isIdentical() const {
    return Kept && Kept->Kind == Verdict::Identical &&
           (!FusionOff || FusionOff->Kind == Verdict::Identical);
  }

  /// Turning fusion off moves none of its bits.
  bool isSafe() const {
    return FusionOff && FusionOff->holds() && (!Kept || Kept->holds());
  }
  bool isPinned() const { return isSafe() && SitesLeft == 0; }
  /// What the rewrite costs, in words; empty if little or nothing.
  std::string costWarning() const;
};

struct FileProblem {
  /// Empty if it concerns the whole run.
  std::string File;
  std::string Message;

  auto operator<=>(const FileProblem &) const = default;
};

struct RuleReport {
  std::string Name = "fma", Agreement;
  /// The build in which edits are kept, and the others, if there are any.
  std::string KeptName = "same flags", OthersName = "fusion off";
  bool ChangesBits = false;

  bool isFma() const { return Name == "fma"; }
};

struct Report {
  RuleReport Rule;
  Options::CommandType Command = Options::Check;
  /// How the architecture was chosen, if the user did not.
  std::string TargetNote;
  /// Only some sites were asked for, so the others do not count against it.
  bool Narrowed = false;
  bool IsHook = false;
  /// `verify` compares each source with itself, and lists only what changes.
  bool IsSweep = false;
  std::vector<BuildReport> Builds;
  std::vector<SiteReport> Sites;
  std::vector<KernelReport> Kernels;
  std::vector<FileProblem> Errors, Warnings, NotCovered;

  /// How many sites were passed over.
  unsigned Ignored = 0, Baselined = 0;
  std::string BaselinePath;
  /// Set if the baseline was written.
  std::optional<size_t> BaselineSize;
  /// The files whose sites are all here, and the rules that were run.
  std::set<std::string> Checked, RulesRun;
  /// The run covers the whole project.
  bool IsWhole = false;

  std::vector<FileChange> Changes;
  std::string Patch, LaunchFile;
  bool Written = false;

  /// The GPU that ran kernels, or why none did.
  std::string GpuName, WhyNoGpu;
  std::string BundlePath, RecordingPath;

  bool applies(const KernelReport &K) const {
    return Builds[K.Build].WhyInert.empty();
  }
  bool blocks(const KernelReport &K) const {
    return !Rule.OthersName.empty() && applies(K) &&
           !Builds[K.Build].Companion && !K.isSafe();
  }
  /// Whether it fails the run.
  bool countsAgainst(const KernelReport &K) const {
    return blocks(K) && !Narrowed && !IsHook && !K.IsExcused;
  }
  /// The kernels that stand in the way of turning fusion off.
  std::vector<const KernelReport *> blockers() const;
  /// For `fma`: whether it is safe to turn fusion off. Unset if nothing that
  /// the rule applies to was checked.
  std::optional<bool> agrees() const;
  /// For `verify`: the worst of all.
  Verdict overallVerdict() const;
  ExitStatus exitStatus() const;

  /// Takes in the sites and the problems that another rule found.
  void absorb(Report Other);
  /// Puts them in an order that does not depend on the threads.
  void sortProblems();
};

llvm::StringRef nameOf(Plan::FindingType Finding);
/// Why fusing the sum changes its meaning; empty if it does not.
llvm::StringRef describe(Fragility Kind);

/// Everything but the errors, which go to another stream.
void printText(const Report &R, llvm::raw_ostream &Out);
void printErrors(const Report &R, llvm::raw_ostream &Out);
void printSarif(const Report &R, llvm::raw_ostream &Out);
void printJson(const Report &R, llvm::raw_ostream &Out);

} // namespace fpin

#endif
