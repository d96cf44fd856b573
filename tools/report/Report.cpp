#include "tools/report/Report.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {

StringRef nameOf(Plan::FindingType Finding) {
  return std::array{"fused", "unfused", "mixed", "candidate",
                    "matched"}[Finding];
}

StringRef describe(Fragility Kind) {
  return std::array{
      "",
      "the product is subtracted from what may be its own rounded copy, so "
      "fused it leaves a rounding error where the source says zero",
      "this is a compensated sum, whose correction takes the product to be "
      "rounded",
      "swapping its inputs must negate this difference, and equal inputs must "
      "give zero; with one product fused, neither holds"}[static_cast<size_t>(
      Kind)];
}

RuleReport RuleReport::of(const Rule &Active) {
  const Contract &Terms = Active.Terms;
  return {Active.Info.Name,        Terms.Agreement,
          Terms.KeptName,          Terms.OthersName,
          Active.Info.ChangesBits, Terms.asksAboutFusion(),
          Active.Info.Words,       Terms.Aim};
}

std::string KernelReport::costWarning() const {
  return After ? describeRise(Before, *After) : "";
}

std::vector<const KernelReport *> Report::blockers() const {
  std::vector<const KernelReport *> Found;
  for (const KernelReport &K : Kernels)
    if (blocks(K))
      Found.push_back(&K);
  return Found;
}

std::set<std::string> Report::sourcesWithFusion(bool Off) const {
  std::set<std::string> Sources;
  // A file without a checked kernel may have one in another configuration.
  for (const KernelReport &K : Kernels)
    if (const BuildInfo &B = Builds[K.Build];
        B.Kind == Language::Cuda && B.WhyInert.empty() && B.TakesFlag == Off)
      Sources.insert(displayPath(B.File));
  return Sources;
}

size_t Report::kernelsCovered() const {
  return Audited.Kernels + count_if(Kernels, [&](const KernelReport &K) {
           return applies(K) && !Builds[K.Build].IsCompanion;
         });
}

std::optional<bool> Report::agrees() const {
  if (!blockers().empty() ||
      (Rule.OthersName.empty() && any_of(Kernels, [&](const KernelReport &K) {
         return applies(K) && K.Kept && !K.Kept->holds();
       })))
    return false;
  if (!Trouble.Errors.empty() ||
      none_of(Builds, [](const BuildInfo &B) { return B.WhyInert.empty(); }))
    return std::nullopt;
  return true;
}

Verdict Report::overallVerdict() const {
  Verdict Worst = Verdict::Identical;
  for (const KernelReport &K : Kernels)
    for (const std::optional<Comparison> *Each : {&K.Kept, &K.OtherBuild})
      if (*Each)
        Worst = std::max(Worst, (*Each)->Kind);
  return Worst;
}

ExitStatus Report::exitStatus() const {
  if (!Trouble.Errors.empty())
    return ExitError;
  if (Command == CommandKind::Launches)
    return ExitClean;
  if (Command == CommandKind::Audit)
    return Audited.Openings.empty() ? ExitClean : ExitFindings;
  if (Command == CommandKind::Verify) {
    Verdict Worst = overallVerdict();
    return Worst == Verdict::Differs    ? ExitFindings
           : Worst == Verdict::Unproven ? ExitUnproven
                                        : ExitClean;
  }
  bool HasFindings =
      any_of(Sites,
             [](const SiteReport &S) {
               return S.Replacement.empty() && !S.IsAdvisory;
             }) ||
      any_of(Kernels, [&](const KernelReport &K) { return countsAgainst(K); });
  return HasFindings && !BaselineSize ? ExitFindings : ExitClean;
}

void Report::absorb(Report Other) {
  for (SiteReport &S : Other.Sites) {
    // Its kernels are those of other builds, and its edit was not verified with
    // these.
    S.Kernels.clear();
    S.Suggestion.clear();
    Sites.push_back(std::move(S));
  }
  Trouble.merge(std::move(Other.Trouble));
  Skipped += Other.Skipped;
  Checked.Files.merge(Other.Checked.Files);
  Checked.Rules.merge(Other.Checked.Rules);
}

BaselineEntry baselineEntryOf(const SiteReport &S) {
  return BaselineEntry::ofSite(S.Where.File, S.Rule, S.Expression,
                               S.SourceLine);
}

BaselineEntry baselineEntryOf(const KernelReport &K, const Report &In) {
  return BaselineEntry::ofKernel(In.Builds[K.Build].File, In.Rule.Name,
                                 K.SourceName);
}

std::multiset<BaselineEntry> Report::baselineEntries() const {
  std::multiset<BaselineEntry> All;
  for (const SiteReport &S : Sites)
    All.insert(baselineEntryOf(S));
  for (const KernelReport *K : blockers())
    if (BaselineEntry Entry = baselineEntryOf(*K, *this);
        !K->Sites && !All.contains(Entry))
      All.insert(Entry);
  return All;
}

} // namespace fpin
