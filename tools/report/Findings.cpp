#include "tools/report/Findings.h"
#include "tools/report/Blockers.h"
#include "verify/isa/Symbols.h"

using namespace llvm;

namespace fpin {
namespace {

/// Says where a sum that moved comes from, if it is none of the user's sites.
void nameMovedSum(const Project &P, const Unit &U, const Unit::Kernel &K,
                  Comparison &C) {
  if (C.holds() || C.Kind == Verdict::Differs)
    return;
  for (const InstructionRef &Sum : C.Moved)
    if (auto [Where, Why] = originOf(P, U, K, Sum); Where || Why) {
      C.Where = Where;
      if (Why)
        C.Why = Why;
      return;
    }
}

std::set<std::string> harmlessCallsOf(const Unit &U, const Unit::Kernel &K) {
  std::set<std::string> Names;
  for (const Provenance &From : make_second_range(K.Seen.Sums))
    if (From.FusesHarmlessly && From.Sites.empty() && !From.Positions.empty())
      if (auto Calls =
              U.Library.find({From.Positions[0].File, From.Positions[0].Line});
          Calls != U.Library.end())
        Names.insert(join(Calls->second, " or "));
  return Names;
}

Error addUses(const Project &P, const Target &T, SiteReport &Into) {
  for (const auto &[Id, Uses] : T.Uses) {
    Unit &U = *P.Units[Id.Unit];
    FPIN_TRY(Listing, U.Reference->listing());
    // An unrolled loop repeats itself, so each kind of use is shown once.
    std::set<std::pair<StringRef, std::optional<unsigned>>> Shown;
    for (const SumUse &Use : Uses) {
      if (Use.isFolded())
        continue;
      const ptx::Module &M = U.Reference->ptx();
      const ptx::Instruction &I = M.function(Use.Instruction.Function)
                                      ->Instructions[Use.Instruction.Index];
      if (!Shown.emplace(I.Mnemonic, Use.FusedSide).second)
        continue;
      UseReport &New =
          Into.Uses.emplace_back(UseReport{U.labelOf(U.Kernels[Id.Kernel]),
                                           Use.FusedSide,
                                           I.Text.in(M.Text).str(),
                                           {}});
      for (unsigned At : Listing.atLine(I.Line))
        if (Listing.Instructions[At].arithmetic() != sass::Arithmetic::None &&
            New.Sass.size() < 4)
          New.Sass.push_back(Listing.Instructions[At].Text.str());
    }
  }
  return Error::success();
}

/// \p Side holds the product, and \p Text is that of the site's file.
SiteReport describeSite(const Site &S, Plan::FindingType Finding, unsigned Side,
                        StringRef Text) {
  SiteReport R;
  R.Where = S.Where;
  R.SourceLine = lineOf(Text.drop_front(lineStart(Text, S.Offset)), 1);
  R.Expression = S.Text.in(Text);
  R.Offset = S.Offset;
  R.Range = rangeOf(Text, S.Text, S.Offset, S.Where.Line);
  if (!S.Match)
    R.Product = (S.Kind == Site::Sum ? S.Operands[Side].Bare : S.Text).in(Text);
  R.Finding = Finding;
  R.IsCall = S.Library.has_value();
  return R;
}

KernelReport describeKernel(const Compiled &C, const ptx::Function &Kernel,
                            unsigned Build) {
  KernelReport K;
  K.Name = readableName(Kernel.Name);
  K.SourceName = sourceName(Kernel.Name);
  K.Symbol = Kernel.Name;
  K.Build = Build;
  K.HasFloatAtomics = hasFloatAtomics(C.ptx(), Kernel);
  K.Before = C.cubin().costOf(Kernel.Name);
  return K;
}

/// Returns the row of each kernel.
std::map<KernelId, unsigned> describeBuilds(const Analysis &Work, bool Rewrites,
                                            const RealLaunches &Launches,
                                            Report &Into) {
  std::map<KernelId, unsigned> Rows;
  for (auto [UnitIndex, U, Same, Switched] : enumerate(
           Work.Reference.Units, Work.Kept.Outcomes, Work.Others.Outcomes)) {
    bool TakesFlag = Work.Switched.contains(UnitIndex);
    Into.Builds.emplace_back(U->describe()).TakesFlag = TakesFlag;
    for (auto [Index, K] : enumerate(U->Kernels)) {
      Rows[{static_cast<unsigned>(UnitIndex), static_cast<unsigned>(Index)}] =
          Into.Kernels.size();
      KernelReport &Row = Into.Kernels.emplace_back(
          describeKernel(*U->Reference, *K.Function, UnitIndex));
      Row.Launched = U->wasLaunched(*K.Function, Launches);
      Row.HarmlessCalls = harmlessCallsOf(*U, K);
      if (Rewrites)
        Row.After = Same.Costs[Index];
      if (Rewrites && !TakesFlag)
        Row.Kept = Same.Verdicts[Index];
      if (U->applies() && !U->IsCompanion && Switched.Failure.empty())
        nameMovedSum(Work.Reference, *U, K,
                     Row.OtherBuild.emplace(Switched.Verdicts[Index]));
    }
  }
  return Rows;
}

void sayWhyItStays(const Target &T, const Refusal *Refused, SiteReport &Into) {
  Into.Why = T.Plan.Obstacle;
  if (!Into.Why && Refused) {
    Into.Why = Refused->Why;
    Into.Refused = Refused->Verdict;
  }
  if (Into.Why.advice().empty())
    Into.Why.OwnAdvice = T.Plan.Advice;
}

/// A site is pinned only if all portions of its uses are.
void addPortion(SiteReport Portion, Report &Into) {
  SiteReport &Site = Into.Sites.back();
  bool WasPinned = !Site.Replacement.empty(),
       IsPinned = !Portion.Replacement.empty();
  if ((WasPinned && !IsPinned) ||
      (WasPinned == IsPinned && Site.Finding == Plan::Unfused))
    std::swap(Site, Portion);
  if (Site.Finding != Portion.Finding || Site.Product != Portion.Product)
    Site.Finding = Plan::Mixed;
  append_range(Site.Uses, Portion.Uses);
  for (unsigned Row : Portion.Kernels) {
    if (!is_contained(Site.Kernels, Row)) {
      if (WasPinned == IsPinned)
        Site.Kernels.push_back(Row);
      continue;
    }
    KernelReport &K = Into.Kernels[Row];
    --K.Sites;
    K.SitesLeft -= !WasPinned && !IsPinned;
  }
}

} // namespace

void describeCandidates(const Candidates &Found, bool AreAdvisory,
                        Report &Into) {
  for (const Candidates::Entry &Each : Found.Entries) {
    SiteReport &Site = Into.Sites.emplace_back(
        describeSite(Each.Site, Plan::Candidate, Each.Side,
                     Found.Texts.at(Each.Site.Where.File)));
    Site.Rule = Into.Rule.Name;
    Site.IsAdvisory = AreAdvisory;
  }
  Into.Checked.Files.insert(Found.Read.begin(), Found.Read.end());
  Into.Skipped += Found.Skipped;
}

Error describeAnalysis(const Analysis &Work, const Rule &Active, Aim Goal,
                       const RealLaunches &Launches, Report &Into) {
  const Project &P = Work.Reference;
  std::map<KernelId, unsigned> Rows =
      describeBuilds(Work, Goal == Aim::Edit, Launches, Into);
  Into.Bystanders = P.Bystanders;
  auto Replacement = Work.Kept.Text.Replacements.begin();
  const Target *Latest = nullptr;
  for (auto [Index, T] : enumerate(Work.Planned.Targets)) {
    bool HasEdit = Work.Found.Edits.contains(Index),
         Edited = HasEdit && Goal == Aim::Edit;
    // The sums that were not chosen are meant to stay as they are.
    if (T.Unwanted && Active.Terms.SplitsChosenSums)
      continue;
    // To observe is to guess. A sum that had fused would move with the flag.
    if (!HasEdit && T.Plan.Finding == Plan::Fused &&
        Work.Found.Refusals.contains(Index) && !T.Uses.empty() &&
        all_of(make_first_range(T.Uses), [&](KernelId Id) {
          const KernelReport &Row = Into.Kernels[Rows[Id]];
          return Row.isSafe() && Row.OtherBuild->Kind != Verdict::Tested;
        }))
      continue;
    SiteReport Site = describeSite(T.Site, T.Plan.Finding, T.Plan.Side,
                                   P.Texts.at(T.Site.Where.File));
    Site.Rule = T.Plan.RuleName;
    Site.Message = T.Plan.Message;
    Site.Fragile = T.Plan.Fragility;
    for (const auto &[Id, Uses] : T.Uses) {
      // A shared function's sum may get a product from one kernel alone.
      if (!Edited && none_of(Uses, [&](const SumUse &Use) {
            return Active.concernsKernel(T.Site, Use,
                                         P.Units[Id.Unit]->speller());
          }))
        continue;
      KernelReport &Row = Into.Kernels[Site.Kernels.emplace_back(Rows[Id])];
      ++Row.Sites;
      Row.SitesLeft += !Edited;
      Row.IsExcused |= T.IsExcused;
    }
    if (T.Unwanted)
      continue;

    if (HasEdit) {
      (Edited ? Site.Replacement : Site.Suggestion) = *Replacement++;
    } else if (Goal != Aim::Survey) {
      // With another aim, the kernels alone say whether the run has failed.
      Site.IsAdvisory = Into.IsHook || Active.Terms.Aim != Switching::Either;
      auto It = Work.Found.Refusals.find(Index);
      sayWhyItStays(
          T, It == Work.Found.Refusals.end() ? nullptr : It->second.get(),
          Site);
    }
    if (Into.Command == CommandKind::Explain && !T.Site.Match)
      FPIN_CHECK(addUses(P, T, Site));
    if (Latest && T.isSamePlaceAs(*Latest))
      addPortion(std::move(Site), Into);
    else
      Into.Sites.push_back(std::move(Site));
    Latest = &T;
  }
  return Error::success();
}

void describeComparisons(ArrayRef<ComparedBuild> Builds,
                         const RealLaunches &Launches, Report &Into) {
  for (const ComparedBuild &Pair : Builds) {
    const Unit &Old = *Pair.Units[0], &New = *Pair.Units[1];
    for (const ComparedKernel &K : Pair.Kernels) {
      KernelReport &Row = Into.Kernels.emplace_back(
          describeKernel(*Old.Reference, *K.Function, Into.Builds.size()));
      Row.Kept = K.Kept;
      Row.OtherBuild = K.FusionOff;
      Row.Launched = Old.wasLaunched(*K.Function, Launches);
      if (K.Partner)
        Row.NewName = readableName(K.Partner->Name);
      if (const ptx::Function *Twin =
              K.Partner ? K.Partner
                        : counterpartOf(*K.Function, New.Reference->ptx())) {
        Row.After = New.Reference->cubin().costOf(Twin->Name);
        Row.HasFloatAtomics |= hasFloatAtomics(New.Reference->ptx(), *Twin);
      }
    }
    for (const auto &[Name, Changed] : Pair.OnlyLaunched) {
      KernelReport &Row = Into.Kernels.emplace_back();
      Row.Name = Row.SourceName = Name;
      Row.Build = Into.Builds.size();
      Row.Kept = Changed;
    }
    Into.Builds.push_back(New.describe());
  }
}

} // namespace fpin
