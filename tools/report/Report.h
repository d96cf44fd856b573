// What a command found, apart from how it is shown: plain data.
#ifndef FPIN_TOOLS_REPORT_REPORT_H
#define FPIN_TOOLS_REPORT_REPORT_H

#include "rewriters/rules/Rule.h"
#include "support/Files.h"
#include "support/Problems.h"
#include "tools/languages/BuildInfo.h"
#include "tools/launches/GpuSession.h"
#include "tools/pipeline/Opening.h"
#include "tools/project/Exemptions.h"
#include "tools/report/Command.h"
#include "verify/Verdict.h"
#include "verify/isa/Cubin.h"
#include "llvm/Support/raw_ostream.h"

namespace fpin {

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
  /// The sums are inside a function that it calls.
  bool IsCall = false;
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
  Reason Why;
  /// The verdict on the rewrite, if that is why.
  std::optional<Comparison> Refused;
  /// Indices into the report's kernels.
  std::vector<unsigned> Kernels;
  std::vector<UseReport> Uses;
};

struct KernelReport {
  std::string Name, SourceName, Symbol;
  /// With --pair, the kernel that it was compared with.
  std::string NewName;
  /// An index into the report's builds.
  unsigned Build = 0;
  unsigned Sites = 0, SitesLeft = 0;
  /// The new source under the same flags; unset for `check`.
  std::optional<Comparison> Kept;
  /// The new source, or for `check` the original, with fusion off; or in
  /// another rule's other builds.
  std::optional<Comparison> OtherBuild;
  /// Library functions in which a sum fuses that rounds the same either way.
  std::set<std::string> HarmlessCalls;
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
           (!OtherBuild || OtherBuild->Kind == Verdict::Identical);
  }

  /// Turning fusion off moves none of its bits.
  bool isSafe() const {
    return OtherBuild && OtherBuild->holds() && (!Kept || Kept->holds());
  }
  bool isPinned() const { return isSafe() && SitesLeft == 0; }
  /// What the rewrite costs, in words; empty if little or nothing.
  std::string costWarning() const;
  bool isSlower() const {
    return Kept && Kept->Gpu && Kept->Gpu->Time && Kept->Gpu->Time->isSlower();
  }
};

struct RuleReport {
  static RuleReport of(const Rule &Active);

  std::string Name, Agreement;
  /// The build in which edits are kept, and the others, if there are any.
  std::string KeptName, OthersName;
  bool ChangesBits = false;
  /// The other build is the one with fusion off.
  bool AsksAboutFusion = false;
  Wording Words;
  Switching Aim = Switching::Either;
};

/// One cause that keeps kernels from giving their bits with fusion off.
struct Blocker {
  Reason Why;
  std::set<Position> Places;
  /// Indices into the report's kernels; and how many of those nothing else
  /// blocks.
  std::set<unsigned> Kernels;
  size_t Frees = 0;
};

struct Report {
  RuleReport Rule;
  CommandKind Command = CommandKind::Check;
  /// How the architecture was chosen, if the user did not.
  std::string TargetNote;
  /// Only some sites were asked for, so the others do not count against it.
  bool Narrowed = false;
  bool IsHook = false;
  /// The text lists every site, however many there are.
  bool ShowsDetails = false;
  /// `verify` compares each source with itself, and lists only what changes.
  bool IsSweep = false;
  std::vector<BuildInfo> Builds;
  /// The sources that include an edited header, and were only checked.
  std::set<std::string> Bystanders;
  std::vector<SiteReport> Sites;
  std::vector<KernelReport> Kernels;
  /// Those first that would free the most kernels.
  std::vector<Blocker> Blockers;
  Audit Audited;
  Problems Trouble;

  PassedOver Skipped;
  std::string BaselinePath;
  /// Set if the baseline was written.
  std::optional<size_t> BaselineSize;
  Coverage Checked;

  std::vector<FileChange> Changes;
  std::string Patch, LaunchFile;
  bool Written = false;
  /// The files that a killed run had left to write, and this one wrote first.
  std::vector<std::string> Recovered = {};

  GpuSummary Gpu;
  std::string RecordingPath;

  bool applies(const KernelReport &K) const {
    return Builds[K.Build].WhyInert.empty();
  }
  bool blocks(const KernelReport &K) const {
    return !Rule.OthersName.empty() && applies(K) &&
           !Builds[K.Build].IsCompanion && !K.isSafe();
  }
  /// Whether it fails the run.
  bool countsAgainst(const KernelReport &K) const {
    return blocks(K) && !Narrowed && !IsHook && !K.IsExcused &&
           Rule.Aim != Switching::Settle;
  }
  /// The CUDA sources that are to be built with fusion \p Off, or else on.
  std::set<std::string> sourcesWithFusion(bool Off) const;
  /// How many kernels the answer of `agrees` or `overallVerdict` speaks for.
  size_t kernelsCovered() const;
  /// The kernels that stand in the way of turning fusion off.
  std::vector<const KernelReport *> blockers() const;
  /// Whether the rule's builds agree: for `fma`, whether it is safe to turn
  /// fusion off. Unset if nothing that the rule applies to was checked.
  std::optional<bool> agrees() const;
  /// For `verify`: the worst of all.
  Verdict overallVerdict() const;
  ExitStatus exitStatus() const;

  /// Takes in the sites and the problems that another rule found.
  void absorb(Report Other);
  /// What a baseline would have to hold for this run to pass.
  std::multiset<BaselineEntry> baselineEntries() const;
};

llvm::StringRef nameOf(Plan::FindingType Finding);
/// Why fusing the sum changes its meaning; empty if it does not.
llvm::StringRef describe(Fragility Kind);

BaselineEntry baselineEntryOf(const SiteReport &S);
BaselineEntry baselineEntryOf(const KernelReport &K, const Report &In);

} // namespace fpin

#endif
