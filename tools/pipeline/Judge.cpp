#include "tools/pipeline/Judge.h"
#include "support/Serial.h"
#include "tools/pipeline/Confirmation.h"
#include "tools/pipeline/WholeLaunches.h"
#include "verify/compare/Compare.h"
#include "verify/isa/Symbols.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace fpin {

Judge::Judge(const Proposal &Edits, const Rule &Active, Tolerance Accepts,
             const RealLaunches &Launches, GpuSession &Device, RunContext &Run)
    : Proposed(Edits), Units(Edits.Reference.Units), Active(Active),
      Accepts(Accepts), Launches(Launches), Device(Device), Run(Run),
      Known(Units.size()), Guessed(Units.size()) {
  for (auto [Index, U] : enumerate(Units))
    Drafted.emplace_back(*U, Index, Edits.Targets);
  for (auto [Index, T] : enumerate(Edits.Targets))
    if (T.IsWithheld)
      Abandoned.insert(Index);
}

Expected<Rewritten> Judge::render(const Selection &Edits) const {
  TimeTraceScope Step("rewrite");
  std::vector<Decision> Decisions;
  for (auto [Index, Chosen] : Edits) {
    const Target &T = Proposed.Targets[Index];
    Decisions.push_back({&T.Site, T.Plan.Choices[Chosen]});
  }
  Spellers Languages;
  for (const std::unique_ptr<Frontend> &Each : Proposed.Languages)
    Languages[Each->language()] = &Each->speller();
  return rewrite(Decisions, Proposed.Reference.Texts, Proposed.Helpers,
                 Languages, Holds.neededBy(Edits));
}

Trial Judge::onEveryUnit(
    Rewritten Text,
    function_ref<Outcome(unsigned, const FileTexts &)> Judgement) {
  Trial Result{std::move(Text), std::vector<Outcome>(Units.size())};
  Run.Pool.forEach(
      Units.size(),
      [&](size_t Index) {
        Result.Outcomes[Index] = Judgement(Index, Result.Text.Files);
        Units[Index]->Reference->release();
      },
      [&](size_t Index) { return Units[Index]->Reference->ptx().Text.size(); });
  return Result;
}

Expected<Trial> Judge::attempt(const Selection &Edits, Builds Which) {
  FPIN_TRY(Text, render(Edits));
  return onEveryUnit(std::move(Text), [&](unsigned Index,
                                          const FileTexts &Files) {
    // With fusion off, fewer edits are no safer.
    const Outcome *Likely = Which == Builds::Draft && !Switched.contains(Index)
                                ? Drafted[Index].standInForAll(Edits)
                                : nullptr;
    return Likely ? *Likely : outcomeOf(Index, Edits, Files, Which);
  });
}

Expected<std::vector<unsigned>> Judge::unkeptAmong(ArrayRef<unsigned> Chosen,
                                                   const Selection &Edits) {
  FPIN_TRY(Text, render(Edits));
  Trial Tried =
      onEveryUnit(std::move(Text), [&](unsigned Index, const FileTexts &Files) {
        return is_contained(Chosen, Index)
                   ? outcomeOf(Index, Edits, Files, Builds::Kept)
                   : Outcome();
      });
  std::vector<unsigned> Unkept;
  for (auto [Index, Made] : enumerate(Tried.Outcomes))
    if (!Made.Failure.empty() ||
        !all_of(Made.Verdicts, std::mem_fn(&Comparison::holds)))
      Unkept.push_back(Index);
  return Unkept;
}

/// A kernel with a sum that is known to move cannot be called safe, whatever a
/// build would show.
static Foresight
foresee(const Unit &U, const Rule &Active,
        function_ref<bool(unsigned Kernel, const SumUse &)> IsUnedited) {
  Foresight Result(U.Kernels.size());
  for (auto [Index, K] : enumerate(U.Kernels)) {
    Comparison C{
        Verdict::Unproven,
        {Cause::RoundingMoved, "the rounding of a sum that fuses would move"}};
    for (const SumUse &Use : K.Seen.Uses)
      if (IsUnedited(Index, Use) &&
          Active.movesInOtherBuilds(U.Sites[Use.Site], Use, U.speller()))
        C.Moved.push_back(Use.Instruction);
    if (!C.Moved.empty())
      Result[Index] = std::move(C);
  }
  return Result;
}

/// Nothing if any kernel needs a build.
static std::optional<Outcome> withoutBuild(const Foresight &Foreseen) {
  Outcome Result;
  for (const std::optional<Comparison> &Each : Foreseen) {
    if (!Each)
      return std::nullopt;
    Result.Verdicts.push_back(*Each);
  }
  return Result;
}

Foresight Judge::foreseeAbandoned(unsigned UnitIndex,
                                  const Selection &Edits) const {
  std::map<unsigned, std::set<InstructionRef>> Left;
  for (unsigned Index : Abandoned)
    for (const auto &[Id, Uses] : Proposed.Targets[Index].Uses)
      if (Id.Unit == UnitIndex && !Edits.contains(Index))
        for (const SumUse &Use : Uses)
          Left[Id.Kernel].insert(Use.Instruction);
  return foresee(*Units[UnitIndex], Active,
                 [&](unsigned Kernel, const SumUse &Use) {
                   return Left[Kernel].contains(Use.Instruction);
                 });
}

Expected<Trial> Judge::surveyOthers() {
  FPIN_TRY(Text, render({}));
  return onEveryUnit(std::move(Text), [&](unsigned Index,
                                          const FileTexts &Files) {
    auto IsAny = [](unsigned, const SumUse &) { return true; };
    std::optional<Outcome> Foreseen =
        hasOthers(Index) ? withoutBuild(foresee(*Units[Index], Active, IsAny))
                         : std::nullopt;
    return Foreseen ? *Foreseen : outcomeOf(Index, {}, Files, Builds::Others);
  });
}

bool Judge::hasOthers(unsigned UnitIndex) const {
  const Unit &U = *Units[UnitIndex];
  // Nobody asked whether a companion is pinned.
  return !Active.Terms.Others.empty() && U.applies() && U.HasArithmetic &&
         !U.IsCompanion && !Switched.contains(UnitIndex);
}

Variant Judge::keptBuildOf(unsigned UnitIndex) const {
  return Switched.contains(UnitIndex) ? Active.Terms.Others[0]
                                      : Active.Terms.Kept;
}

Variant Judge::draftOf(unsigned UnitIndex, const Selection &Edits) {
  return Drafted[UnitIndex].draftOf(keptBuildOf(UnitIndex), Edits);
}

Outcome &Judge::outcomeOf(unsigned UnitIndex, const Selection &Edits,
                          const FileTexts &Files, Builds Which) {
  const Unit &U = *Units[UnitIndex];
  FileTexts Overlay = U.overlayOf(Files, Proposed.Helpers);
  std::string Identity = U.identityOf(Overlay);
  bool IsSwitched = Switched.contains(UnitIndex) && U.HasArithmetic;
  bool IsReference = Identity == U.identityOf({}) && !IsSwitched,
       IsGuess = Which == Builds::Draft;
  if (Which == Builds::Others && !hasOthers(UnitIndex))
    Which = Builds::Kept;
  // A true build serves a guess if it is at hand, or the unit has no drafts.
  if (IsGuess &&
      (IsReference ||
       Known[UnitIndex].contains({Identity, Builds::Kept, IsSwitched}) ||
       !draftOf(UnitIndex, Edits).IsDraft))
    Which = Builds::Kept;
  auto [It, IsNew] =
      Known[UnitIndex].try_emplace({Identity, Which, IsSwitched});
  Outcome &Result = It->second;
  if (!IsNew)
    return Result;

  if (IsReference && Which == Builds::Kept) {
    for (const Unit::Kernel &K : U.Kernels) {
      Result.Verdicts.emplace_back();
      Result.Costs.push_back(U.Reference->cubin().costOf(K.Function->Name));
    }
    return Result;
  }
  Guessed[UnitIndex].Builds += IsGuess;
  for (const Variant &Setting :
       Which == Builds::Others
           ? Active.Terms.Others
           : std::vector{Which == Builds::Kept ? keptBuildOf(UnitIndex)
                                               : draftOf(UnitIndex, Edits)}) {
    Expected<Outcome> One = build(UnitIndex, Edits, Overlay, Which, Setting);
    if (!One) {
      Result = {toString(One.takeError())};
      break;
    }
    // The earlier build is nearer to the user's, and so has the plainer cause.
    for (auto [Worst, Earlier] : zip(One->Verdicts, Result.Verdicts))
      if (Earlier.Kind >= Worst.Kind)
        Worst = Earlier;
    Result = std::move(*One);
  }
  if (Which == Builds::Kept)
    Drafted[UnitIndex].startFrom(Edits, Result);
  else if (Which == Builds::Draft)
    Drafted[UnitIndex].note(Result);
  // A proof that fails with no sum to blame has tried every tactic.
  for (auto [K, C] : zip(U.Kernels, Result.Verdicts))
    if (Which != Builds::Others && !C.holds() && C.Moved.empty())
      Guessed[UnitIndex].InVain +=
          K.Function->Instructions.size() / InstructionsPerBuild;
  return Result;
}

Expected<Compiled> Judge::compile(const Unit &U, const FileTexts &Overlay,
                                  Variant Setting) const {
  FPIN_TRY(New, Compiled::create(U.build(), Overlay, Setting));
  New.HasOldIndices = Active.Info.KeepsIndices &&
                      !factsOf(languageOf(U.build().source())).IndicesWrap;
  return std::move(New);
}

/// No site is to blame, so the verdict itself must say where and why.
static Error blameRelease(const Unit &U, const ptx::Function &Kernel,
                          Compiled &New, Comparison &Found) {
  FPIN_CHECK(locate(*U.Reference, Kernel, New, Found));
  Found.Moved.clear();
  Found.Why.Message = "under Triton " + New.build().compilerVersion() + ", " +
                      Found.Why.Message;
  if (std::string Why = U.causeOutsideSource(); !Why.empty())
    Found.Why.Message += "; " + Why;
  return Error::success();
}

Expected<Comparison> Judge::verdictOn(KernelId Id, Compiled &New) {
  Unit &U = *Units[Id.Unit];
  const ptx::Function &Kernel = *U.Kernels[Id.Kernel].Function;
  // Where an edit needs no proof, it matters whether it can be refuted.
  bool SeeksWitness =
      Accepts == Tolerance::Unproven || Accepts == Tolerance::AnyChange;
  // Most edits leave most kernels with the code of an earlier attempt, and
  // builds may share a kernel. A witness rests on the unit's own launches.
  std::string Key = pairIdentityOf(*U.Reference, Kernel, New);
  if (!Key.empty() && SeeksWitness)
    Key += toBytes(Id);
  Comparison Found;
  std::unique_lock Guard(ComparedLock);
  if (auto It = Compared.find(Key); It != Compared.end()) {
    Found = It->second;
  } else {
    Guard.unlock();
    FPIN_CHECK(compare(*U.Reference, Kernel, New, Accepts != Tolerance::None)
                   .moveInto(Found));
    if (SeeksWitness)
      FPIN_CHECK(seekWitness(U, Kernel, New, Launches, Found));
    Guard.lock();
    if (!Key.empty())
      Compared.emplace(Key, Found);
  }
  Guard.unlock();
  if (New.variant().InNewRelease && !Found.holds())
    FPIN_CHECK(blameRelease(U, Kernel, New, Found));
  return Found;
}

Expected<Outcome> Judge::build(unsigned UnitIndex, const Selection &Edits,
                               const FileTexts &Overlay, Builds Which,
                               const Variant &Setting) {
  Unit &U = *Units[UnitIndex];
  bool MustKeep = Which != Builds::Others;
  Foresight Foreseen = MustKeep ? Foresight(U.Kernels.size())
                                : foreseeAbandoned(UnitIndex, Edits);
  if (std::optional<Outcome> Whole = withoutBuild(Foreseen); Whole && !MustKeep)
    return std::move(*Whole);
  TimeTraceScope Step("judge", U.build().source());
  Run.Pool.say("verifying " + displayPath(U.build().source()) + " [" +
               U.build().architecture() +
               (MustKeep && !Switched.contains(UnitIndex)
                    ? "]"
                    : "] with " + Active.Terms.OthersName));
  if (Setting.InNewRelease && U.RejectedByNewRelease)
    return Outcome{.Verdicts = {U.Kernels.size(),
                                {Verdict::Unproven, U.RejectedByNewRelease}}};
  std::vector<Variant> Coming = Active.Terms.Others;
  Coming.push_back(Setting);
  std::optional<Compiled> Built;
  FPIN_CHECK(Run.Pool.withGuesses(
      [&] { return compile(U, Overlay, Setting).moveInto(Built); },
      Which == Builds::Kept && hasOthers(UnitIndex) && !Overlay.empty()
          ? U.guessBuilds(Overlay, Coming)
          : Guesses()));
  Compiled &New = Built.value();

  Outcome Result{.Verdicts = std::vector<Comparison>(U.Kernels.size()),
                 .Costs = std::vector<Cost>(U.Kernels.size()),
                 .Setting = Setting};
  std::vector<unsigned> Open;
  std::vector<const ptx::Function *> ToProve;
  for (auto [Index, K] : enumerate(U.Kernels)) {
    const Outcome *True = Drafted[UnitIndex].standInFor(Index, Setting);
    Result.Costs[Index] =
        True ? True->Costs[Index] : New.cubin().costOf(K.Function->Name);
    if (std::optional<Comparison> Own =
            True ? True->Verdicts[Index] : Foreseen[Index]) {
      Result.Verdicts[Index] = std::move(*Own);
      continue;
    }
    Open.push_back(Index);
    if (const ptx::Function *Twin = toProve(*U.Reference, *K.Function, New))
      ToProve.push_back(Twin);
  }
  // Idle threads have made the whole listing by now.
  if (!Run.Pool.hasIdleThread())
    New.listOnly(ToProve);
  auto Compare = [&](size_t Rank) {
    return verdictOn({UnitIndex, Open[Rank]}, New)
        .moveInto(Result.Verdicts[Open[Rank]]);
  };
  // The search for a witness reads the unit's host code on first use.
  Workers Alone(1, Progress::Off);
  FPIN_CHECK((Accepts == Tolerance::None ? Run.Pool : Alone)
                 .tryEachPart(Open.size(), Compare));
  for (auto [Index, K, Found] : enumerate(U.Kernels, Result.Verdicts))
    if (const ptx::Function *Twin = counterpartOf(*K.Function, New.ptx());
        Twin && !Found.holds() && !U.Loops.empty() &&
        !areOfOneShape(loopSizesOf(U.Reference->ptx(), *K.Function),
                       loopSizesOf(New.ptx(), *Twin)))
      Result.Reshaped.push_back(Index);
  if (!MustKeep)
    return Result;
  if (Switched.contains(UnitIndex) && Active.Terms.Aim == Switching::Settle)
    FPIN_CHECK(noteOtherFusion(U, New, Result));

  if (U.LocatesSites && Device.compares()) {
    Confirmation Doubtful(U, Launches, Device, /*IsFinal=*/false);
    for (auto [Index, K, Found] : enumerate(U.Kernels, Result.Verdicts))
      if (!Found.holds() && Found.Moved.empty() && canRun(*K.Function, New))
        // A kernel that cannot be launched just stays unproven.
        consumeError(Doubtful.add(
            {K.Function,
             {{"kept", &New, &Found}},
             watchSites({UnitIndex, static_cast<unsigned>(Index)}, Edits)}));
    FPIN_CHECK(Doubtful.run());
  }
  if (Which == Builds::Draft && !HasBrokenABuild)
    return Result;
  // The host pass is wasted on edits that will be refused.
  if (!U.applies() || Accepts != Tolerance::None ||
      all_of(Result.Verdicts, [](const Comparison &C) {
        return C.holds() || C.DiffersOnlyInFusion;
      }))
    FPIN_CHECK(U.checkHostSide(Overlay));
  return Result;
}

Error Judge::noteOtherFusion(const Unit &U, const Compiled &New,
                             Outcome &Made) const {
  // The switch alone may give a loop another shape than the reference's.
  std::optional<Compiled> Unedited;
  for (auto [K, C] : zip(U.Kernels, Made.Verdicts)) {
    C.DiffersOnlyInFusion =
        !C.holds() && differOnlyInFusion(*U.Reference, *K.Function, New);
    if (C.holds() || C.DiffersOnlyInFusion)
      continue;
    if (!Unedited) {
      FPIN_TRY(Built, Compiled::create(U.build(), {}, New.variant()));
      Unedited.emplace(std::move(Built));
    }
    C.DiffersOnlyInFusion = differOnlyInFusion(*Unedited, *K.Function, New);
  }
  return Error::success();
}

std::vector<Watch> Judge::watchSites(KernelId Id,
                                     const Selection &Edits) const {
  std::vector<Watch> Watches;
  for (unsigned Index : make_first_range(Edits)) {
    const Target &T = Proposed.Targets[Index];
    auto It = T.Uses.find(Id);
    if (It == T.Uses.end())
      continue;
    Watch &W = Watches.emplace_back(Watch{T.Site.Where.str(), {}});
    for (const SumUse &Use : It->second)
      if (!Use.isFolded())
        W.Instructions.insert(Use.Instruction);
  }
  return Watches;
}

Error Judge::confirm(const Selection &Edits) {
  if (!Device.wantsJobs())
    return Error::success();
  FPIN_TRY(Text, render(Edits));
  Run.Pool.forEach(Units.size(), [&](size_t Index) {
    if (Error Failure = confirmUnit(Index, Edits, Text.Files))
      Run.Log.warn(Units[Index]->build().source(),
                   "it was not run on the GPU: " +
                       toString(std::move(Failure)));
  });
  return Error::success();
}

Error Judge::confirmUnit(unsigned UnitIndex, const Selection &Edits,
                         const FileTexts &Files) {
  Unit &U = *Units[UnitIndex];
  const Contract &Terms = Active.Terms;
  FileTexts Overlay = U.overlayOf(Files, Proposed.Helpers);
  bool IsSwitched = Switched.contains(UnitIndex);
  if ((Overlay.empty() && !IsSwitched) || !U.applies() || !U.HasArithmetic ||
      U.IsCompanion)
    return Error::success();
  Outcome &Kept = outcomeOf(UnitIndex, Edits, Files, Builds::Kept);
  Outcome &Rest = outcomeOf(UnitIndex, Edits, Files, Builds::Others);
  if (!Kept.Failure.empty() || !Rest.Failure.empty())
    return Error::success();
  FPIN_TRY(Same, Compiled::create(U.build(), Overlay, keptBuildOf(UnitIndex)));
  std::deque<Compiled> Others;
  for (const Variant &Setting :
       IsSwitched ? ArrayRef<Variant>() : ArrayRef(Terms.Others)) {
    if (Setting.InNewRelease && U.RejectedByNewRelease)
      return Error::success();
    FPIN_TRY(Built, Compiled::create(U.build(), Overlay, Setting));
    Others.push_back(std::move(Built));
  }

  Confirmation Final(U, Launches, Device, /*IsFinal=*/true);
  for (auto [Index, K, InSame, InOthers] :
       enumerate(U.Kernels, Kept.Verdicts, Rest.Verdicts)) {
    KernelCheck Check{
        K.Function,
        {{IsSwitched ? Terms.OthersName : Terms.KeptName, &Same, &InSame}},
        watchSites({UnitIndex, static_cast<unsigned>(Index)}, Edits)};
    // Bits that are allowed to change are run, to see by how much they do.
    bool IsWorthARun =
        InSame.DiffersOnlyInFusion ||
        (!Check.Sites.empty() &&
         (InSame.Kind != Verdict::Differs || Accepts == Tolerance::AnyChange));
    if (!IsWorthARun || !canRun(*K.Function, Same))
      continue;
    // No run can make up for a sum that is seen to move.
    bool MayAgree = InOthers.Moved.empty();
    if (MayAgree)
      for (const Compiled &Each : Others)
        Check.Contenders.push_back({Terms.OthersName, &Each, &InOthers});
    if (!U.LocatesSites)
      Check.Changed = Others.empty() ? &Same : &Others[0];
    Check.LacksProof = !InOthers.holds() && (MayAgree || Check.Changed);
    FPIN_CHECK(Final.add(Check));
  }
  return Final.run();
}

} // namespace fpin
