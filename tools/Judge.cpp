#include "tools/Judge.h"
#include "support/Parallel.h"
#include "verify/Compare.h"

using namespace llvm;

namespace fpin {

Expected<Rewritten> Judge::render(const Selection &Edits) const {
  std::vector<Decision> Decisions;
  for (auto [Index, Chosen] : Edits)
    Decisions.push_back(
        {&P.Targets[Index].Where, P.Targets[Index].How.Choices[Chosen]});
  return rewrite(Decisions, P.Texts, Helpers);
}

Expected<Trial> Judge::attempt(const Selection &Edits, bool FusionOff) {
  FPIN_TRY(Text, render(Edits));
  Trial Result{std::move(Text), std::vector<const Outcome *>(P.Units.size())};
  forEachIndex(P.Units.size(), Run.Opts.Threads, [&](size_t Index) {
    Result.Outcomes[Index] =
        &outcomeOf(Index, Edits, Result.Text.Files, FusionOff);
  });
  return Result;
}

Outcome &Judge::outcomeOf(unsigned UnitIndex, const Selection &Edits,
                          const FileTexts &Files, bool FusionOff) {
  const Unit &U = *P.Units[UnitIndex];
  FileTexts Overlay = U.overlayOf(Files, Helpers);
  // Nobody asked whether a companion is pinned.
  FusionOff &= U.Fuses && U.HasArithmetic && !U.Companion;
  std::string Identity = U.identityOf(Overlay);
  auto [It, IsNew] =
      Known[UnitIndex].try_emplace(Identity + (FusionOff ? " off" : " on"));
  Outcome &Result = It->second;
  if (!IsNew)
    return Result;
  if (Identity == U.identityOf({}) && !FusionOff) {
    for (const Unit::Kernel &K : U.Kernels) {
      Result.Verdicts.emplace_back();
      Result.Costs.push_back(U.Reference->cubin().costOf(K.Function->Name));
    }
  } else if (Error Cause = fill(UnitIndex, Edits, Overlay, FusionOff, Result)) {
    Result = {toString(std::move(Cause)), {}, {}};
  }
  return Result;
}

Expected<Compiled> Judge::compile(const Unit &U, const FileTexts &Overlay,
                                  bool FusionOff) const {
  return Compiled::create(U.build(), Overlay,
                          {FusionOff ? Fusion::Off : Run.referenceFusion()});
}

Error Judge::fill(unsigned UnitIndex, const Selection &Edits,
                  const FileTexts &Overlay, bool FusionOff, Outcome &Into) {
  Unit &U = *P.Units[UnitIndex];
  Run.progress("verifying " + displayPath(U.build().source()) + " [" +
               U.build().architecture() +
               (FusionOff ? "] with fusion off" : "]"));
  FPIN_TRY(New, compile(U, Overlay, FusionOff));
  if (!FusionOff)
    FPIN_CHECK(U.checkHostSide(Overlay));
  bundle::Bundle Jobs;
  std::vector<unsigned> Doubtful;
  for (auto [Index, K] : enumerate(U.Kernels)) {
    FPIN_TRY(Result,
             compare(*U.Reference, *K.Function, New, /*SeekWitness=*/false));
    if (!Result.holds() && Result.Moved.empty() && !FusionOff && U.Fuses &&
        Run.runsOnGpu() && canRun(*K.Function, New)) {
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
  return Error::success();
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
  forEachIndex(P.Units.size(), Run.Opts.Threads, [&](size_t Index) {
    if (Error Cause = confirmUnit(Index, Edits, Text.Files))
      Run.warn(P.Units[Index]->build().source(),
               "it was not run on the GPU: " + toString(std::move(Cause)));
  });
  return Error::success();
}

Error Judge::confirmUnit(unsigned UnitIndex, const Selection &Edits,
                         const FileTexts &Files) {
  const Unit &U = *P.Units[UnitIndex];
  FileTexts Overlay = U.overlayOf(Files, Helpers);
  if (Overlay.empty() || !U.Fuses || !U.HasArithmetic || U.Companion)
    return Error::success();
  Outcome &Kept = outcomeOf(UnitIndex, Edits, Files, /*FusionOff=*/false);
  Outcome &Pinned = outcomeOf(UnitIndex, Edits, Files, /*FusionOff=*/true);
  if (!Kept.Failure.empty() || !Pinned.Failure.empty())
    return Error::success();
  FPIN_TRY(On, compile(U, Overlay, /*FusionOff=*/false));
  FPIN_TRY(Off, compile(U, Overlay, /*FusionOff=*/true));

  bundle::Bundle Jobs;
  std::vector<std::vector<Comparison *>> Waiting;
  for (auto [Index, K] : enumerate(U.Kernels)) {
    FPIN_TRY(Request,
             requestFor({UnitIndex, static_cast<unsigned>(Index)}, Edits));
    if (Request.Watches.empty() || !canRun(*K.Function, On) ||
        Kept.Verdicts[Index].Kind == Verdict::Differs)
      continue;
    Request.Candidates = {{"same flags", &On}};
    Request.IsTimed = true;
    Waiting.push_back({&Kept.Verdicts[Index]});
    if (Comparison &Switched = Pinned.Verdicts[Index]; Switched.Moved.empty()) {
      // The switch can reach any part of the kernel, so a run that is to stand
      // in for a proof must notice changes everywhere.
      if (!Switched.holds())
        append_range(Request.Watches,
                     watchEveryBlock(U.Reference->ptx(), *K.Function));
      Request.Candidates.emplace_back("fusion off", &Off);
      Waiting.back().push_back(&Switched);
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
