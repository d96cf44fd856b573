#include "tools/report/Findings.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {
namespace {

/// Says where a sum that moved comes from, if it is none of the user's sites.
void locate(const Project &P, const Unit &U, const Unit::Kernel &K,
            Comparison &C) {
  if (C.holds() || C.Kind == Verdict::Differs)
    return;
  for (const InstructionRef &Sum : C.Moved) {
    auto It = K.Seen.Sums.find(Sum);
    if (It == K.Seen.Sums.end())
      continue;
    ArrayRef<Position> Chain = It->second.Positions;
    const auto *Own = find_if(Chain, [&](const Position &Each) {
      return P.Texts.contains(Each.File);
    });
    if (Own == Chain.end())
      continue;
    // The probe's tags have shifted the columns.
    C.Where = {Own->File, Own->Line};
    if (Own != Chain.begin())
      C.Why.Message = "a sum inside " +
                      sys::path::filename(Chain[0].File).str() +
                      " fuses, and fpin does not edit toolkit headers";
    else if (It->second.Sites.empty())
      C.Why.Message =
          "a sum fuses here that is inside a library function, or that "
          "fpin did not match" +
          (U.ParseErrors.empty() ? ""
                                 : " (Clang says: " + U.ParseErrors[0] + ")");
    return;
  }
}

Error addUses(Project &P, const Target &T, SiteReport &Into) {
  for (const auto &[Id, Uses] : T.Uses) {
    Unit &U = *P.Units[Id.Unit];
    FPIN_TRY(Listing, U.Reference->listing());
    // An unrolled loop repeats itself, so each kind of use is shown once.
    std::set<std::pair<StringRef, std::optional<unsigned>>> Shown;
    for (const SumUse &Use : Uses) {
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

} // namespace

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
  return R;
}

SiteReport describeTarget(const Project &P, const Target &T) {
  SiteReport Site = describeSite(T.Where, T.How.Finding, T.How.Side,
                                 P.Texts.at(T.Where.Where.File));
  Site.Rule = T.How.RuleName;
  Site.Message = T.How.Message;
  Site.Fragile = T.How.Fragility;
  return Site;
}

Error reportFindings(Invocation &Run, Project &P, const SearchResult &Found,
                     const Trial &Kept, const Trial &Off) {
  Report &Out = Run.Out;
  bool Rewrites = Run.Opts.Command != Options::Check;
  std::map<KernelId, unsigned> Rows;
  for (auto [UnitIndex, U] : enumerate(P.Units)) {
    Out.Builds.push_back(U->describe(Run.referenceFusion()));
    Out.Builds.back().Companion = U->Companion;
    Out.Builds.back().WhyInert = U->WhyInert;
    const Outcome &Same = *Kept.Outcomes[UnitIndex],
                  &Switched = *Off.Outcomes[UnitIndex];
    if (!Switched.Failure.empty())
      Run.error(U->build().source(),
                fail("with " + Out.Rule.OthersName + ": " + Switched.Failure));
    for (auto [Index, K] : enumerate(U->Kernels)) {
      Rows[{static_cast<unsigned>(UnitIndex), static_cast<unsigned>(Index)}] =
          Out.Kernels.size();
      KernelReport &Row = Out.Kernels.emplace_back(
          describe(*U->Reference, *K.Function, UnitIndex));
      Row.Launched = U->wasLaunched(Run, *K.Function);
      if (Rewrites) {
        Row.Kept = Same.Verdicts[Index];
        Row.After = Same.Costs[Index];
      }
      if (U->applies() && !U->Companion && Switched.Failure.empty()) {
        Comparison C = Switched.Verdicts[Index];
        locate(P, *U, K, C);
        Row.FusionOff = std::move(C);
      }
    }
  }

  auto Replacement = Kept.Text.Replacements.begin();
  for (auto [Index, T] : enumerate(P.Targets)) {
    bool HasEdit = Found.Edits.contains(Index), Edited = HasEdit && Rewrites;
    if (T.Unwanted && Run.unfusesChosenSites())
      continue;
    SiteReport Site = describeTarget(P, T);
    for (const auto &[Id, Uses] : T.Uses) {
      // A shared function's sum may get a product from one kernel alone.
      if (!Edited && none_of(Uses, [&Where = T.Where](const SumUse &Use) {
            return meetsProduct(Where, Use);
          }))
        continue;
      Site.Kernels.push_back(Rows[Id]);
      ++Out.Kernels[Rows[Id]].Sites;
      Out.Kernels[Rows[Id]].SitesLeft += !Edited;
      Out.Kernels[Rows[Id]].IsExcused |= T.IsExcused;
    }
    if (T.Unwanted)
      continue;
    if (HasEdit) {
      (Edited ? Site.Replacement : Site.Suggestion) = *Replacement++;
    } else if (Run.Opts.seeksEdits()) {
      Site.IsAdvisory = Run.Opts.Hook;
      auto Refusal = Found.Refusals.find(Index);
      Site.Reason = T.How.Reason.empty() && Refusal != Found.Refusals.end()
                        ? Refusal->second
                        : T.How.Reason;
      Site.Advice = T.How.Advice;
    }
    if (Run.Opts.Command == Options::Explain && !T.Where.Match)
      FPIN_CHECK(addUses(P, T, Site));
    Out.Sites.push_back(std::move(Site));
  }
  return Error::success();
}

} // namespace fpin
