#include "tools/pipeline/Judge.h"
#include "verify/compare/Compare.h"
#include "verify/isa/Symbols.h"

using namespace llvm;

namespace fpin {

/// A kernel in which a site fuses cannot be called safe, whatever a build with
/// fusion off would show. Nothing if there is any other kernel.
static std::optional<Outcome> foreseeFusionOff(const Unit &U) {
  Outcome Result;
  for (const Unit::Kernel &K : U.Kernels) {
    Comparison C{
        Verdict::Unproven,
        {Cause::RoundingMoved, "the rounding of a sum that fuses would move"}};
    for (const SumUse &Use : K.Seen.Uses)
      if (Use.FusedSide && !Use.Indifferent &&
          meetsProduct(U.Sites[Use.Site], Use))
        C.Moved.push_back(Use.Instruction);
    if (C.Moved.empty())
      return std::nullopt;
    Result.Verdicts.push_back(std::move(C));
  }
  return Result;
}

Expected<Rewritten> Judge::render(const Selection &Edits) const {
  std::vector<Decision> Decisions;
  for (auto [Index, Chosen] : Edits)
    Decisions.push_back(
        {&P.Targets[Index].Where, P.Targets[Index].How.Choices[Chosen]});
  return rewrite(Decisions, P.Texts, Helpers);
}

Expected<Trial> Judge::attempt(const Selection &Edits, bool Other) {
  FPIN_TRY(Text, render(Edits));
  Trial Result{std::move(Text), std::vector<const Outcome *>(P.Units.size())};
  Run.forEach(
      P.Units.size(),
      [&](size_t Index) {
        Result.Outcomes[Index] =
            &outcomeOf(Index, Edits, Result.Text.Files, Other);
      },
      [&](size_t Index) {
        return P.Units[Index]->Reference->ptx().Text.size();
      });
  return Result;
}

Outcome &Judge::outcomeOf(unsigned UnitIndex, const Selection &Edits,
                          const FileTexts &Files, bool Other) {
  const Unit &U = *P.Units[UnitIndex];
  FileTexts Overlay = U.overlayOf(Files, Helpers);
  // Nobody asked whether a companion is pinned.
  Other &=
      Run.hasOtherBuilds() && U.applies() && U.HasArithmetic && !U.Companion;
  std::string Identity = U.identityOf(Overlay);
  auto [It, IsNew] =
      Known[UnitIndex].try_emplace(Identity + (Other ? " off" : " on"));
  Outcome &Result = It->second;
  if (!IsNew)
    return Result;
  if (Identity == U.identityOf({}) && !Other) {
    for (const Unit::Kernel &K : U.Kernels) {
      Result.Verdicts.emplace_back();
      Result.Costs.push_back(U.Reference->cubin().costOf(K.Function->Name));
    }
    return Result;
  }
  if (std::optional<Outcome> Foreseen =
          Other && Overlay.empty() && Run.Out.Rule.isFma() &&
                  Run.Opts.Command == Options::Check
              ? foreseeFusionOff(U)
              : std::nullopt)
    return Result = std::move(*Foreseen);
  for (const Variant &How : Run.variants(Other)) {
    Outcome One;
    if (Error Failure = fill(UnitIndex, Edits, Overlay, Other, How, One))
      return Result = {toString(std::move(Failure)), {}, {}};
    for (auto [Worst, Known] : zip(One.Verdicts, Result.Verdicts))
      if (Known.Kind > Worst.Kind)
        Worst = Known;
    Result = std::move(One);
  }
  return Result;
}

Error Judge::fill(unsigned UnitIndex, const Selection &Edits,
                  const FileTexts &Overlay, bool Other, const Variant &How,
                  Outcome &Into) {
  Unit &U = *P.Units[UnitIndex];
  Run.progress("verifying " + displayPath(U.build().source()) + " [" +
               U.build().architecture() +
               (Other ? "] with " + Run.Active.OthersName : "]"));
  FPIN_TRY(New, Compiled::create(U.build(), Overlay, How));
  bundle::Bundle Jobs;
  std::vector<unsigned> Doubtful;
  // Where an edit needs no proof, it matters whether it can be refuted.
  bool NeedsProof = !Run.Opts.AllowUnproven && !Run.Opts.UnsafeFixes;
  for (auto [Index, K] : enumerate(U.Kernels)) {
    FPIN_TRY(Result, compare(*U.Reference, *K.Function, New,
                             /*SeekWitness=*/!NeedsProof));
    if (!Result.holds() && Result.Moved.empty() && !Other && U.applies() &&
        namesCulprits() && Run.runsOnGpu() && canRun(*K.Function, New)) {
      FPIN_TRY(Request,
               requestFor({UnitIndex, static_cast<unsigned>(Index)}, Edits));
      Request.Candidates = {{"kept", &New}};
      // A kernel that cannot be launched just stays unproven.
      if (!errorToBool(addJob(Request, Jobs)))
        Doubtful.push_back(Index);
    }
    Into.Verdicts.push_back(std::move(Result));
    Into.Costs.push_back(New.cubin().costOf(K.Function->Name));
  }
  FPIN_TRY(Runs, Run.runOnGpu(Jobs));
  if (Runs)
    for (auto [Index, Results] : zip(Doubtful, *Runs))
      takeIn(Results[0], Into.Verdicts[Index]);
  // The host pass costs a compile, and is wasted on edits that will be refused.
  bool IsRefused = U.applies() && NeedsProof &&
                   !all_of(Into.Verdicts, std::mem_fn(&Comparison::holds));
  return Other || IsRefused ? Error::success() : U.checkHostSide(Overlay);
}

Expected<GpuRequest> Judge::requestFor(KernelId Id,
                                       const Selection &Edits) const {
  Unit &U = *P.Units[Id.Unit];
  const ptx::Function &Kernel = *U.Kernels[Id.Kernel].Function;
  GpuRequest Request{U.Reference.get(), &Kernel, {}, U.Reference.get(), {}, {}};
  FPIN_CHECK(U.describeLaunch(Request));
  Run.Launches.supply(Request);
  for (unsigned Index : make_first_range(Edits)) {
    const Target &T = P.Targets[Index];
    auto It = T.Uses.find(Id);
    if (It == T.Uses.end())
      continue;
    Watch &W = Request.Watches.emplace_back(Watch{T.Where.Where.str(), {}});
    for (const SumUse &Use : It->second)
      W.Instructions.insert(Use.Instruction);
  }
  return Request;
}

Error Judge::confirm(const Selection &Edits) {
  if (!Run.wantsGpuJobs())
    return Error::success();
  FPIN_TRY(Text, render(Edits));
  Run.forEach(P.Units.size(), [&](size_t Index) {
    if (Error Failure = confirmUnit(Index, Edits, Text.Files))
      Run.warn(P.Units[Index]->build().source(),
               "it was not run on the GPU: " + toString(std::move(Failure)));
  });
  return Error::success();
}

Error Judge::confirmUnit(unsigned UnitIndex, const Selection &Edits,
                         const FileTexts &Files) {
  const Unit &U = *P.Units[UnitIndex];
  FileTexts Overlay = U.overlayOf(Files, Helpers);
  if (Overlay.empty() || !U.applies() || !U.HasArithmetic || U.Companion)
    return Error::success();
  Outcome &Kept = outcomeOf(UnitIndex, Edits, Files, /*Other=*/false);
  Outcome &Pinned = outcomeOf(UnitIndex, Edits, Files, /*Other=*/true);
  if (!Kept.Failure.empty() || !Pinned.Failure.empty())
    return Error::success();
  FPIN_TRY(On, Compiled::create(U.build(), Overlay, Run.variants(false)[0]));
  std::deque<Compiled> Others;
  for (const Variant &How :
       Run.hasOtherBuilds() ? Run.variants(true) : std::vector<Variant>()) {
    FPIN_TRY(Built, Compiled::create(U.build(), Overlay, How));
    Others.push_back(std::move(Built));
  }

  bundle::Bundle Jobs;
  std::vector<std::vector<Comparison *>> Waiting;
  for (auto [Index, K] : enumerate(U.Kernels)) {
    FPIN_TRY(Request,
             requestFor({UnitIndex, static_cast<unsigned>(Index)}, Edits));
    if (Request.Watches.empty() || !canRun(*K.Function, On) ||
        (Kept.Verdicts[Index].Kind == Verdict::Differs &&
         !Run.Opts.UnsafeFixes))
      continue;
    Request.Candidates = {{Run.Out.Rule.KeptName, &On}};
    Request.IsTimed = true;
    Waiting.push_back({&Kept.Verdicts[Index]});
    if (Comparison &Switched = Pinned.Verdicts[Index]; Switched.Moved.empty()) {
      // The switch can reach any part of the kernel, so a run that is to stand
      // in for a proof must notice changes everywhere.
      if (!Switched.holds())
        append_range(Request.Watches,
                     watchEveryBlock(U.Reference->ptx(), *K.Function));
      for (const Compiled &Each : Others) {
        Request.Candidates.emplace_back(Run.Active.OthersName, &Each);
        Waiting.back().push_back(&Switched);
      }
    }
    if (!namesCulprits()) {
      // No instruction of the reference stands for such a site.
      Compiled &Last = Others.empty() ? On : Others[0];
      Request.Watched = &Last;
      Request.Watches =
          watchEveryBlock(Last.ptx(), *counterpartOf(*K.Function, Last.ptx()));
      if (!Pinned.Verdicts[Index].holds()) {
        FPIN_TRY(Changes, watchChanges(*U.Reference, *K.Function, Last));
        append_range(Request.Watches, Changes);
      }
    }
    FPIN_CHECK(addJob(Request, Jobs));
  }
  FPIN_TRY(Runs, Run.runOnGpu(Jobs));
  Run.record(std::move(Jobs));
  if (Runs)
    for (auto [Verdicts, Results] : zip(Waiting, *Runs))
      for (auto [Into, Result] : zip(Verdicts, Results))
        takeIn(Result, *Into);
  return Error::success();
}

} // namespace fpin
