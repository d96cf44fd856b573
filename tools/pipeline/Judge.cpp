#include "tools/pipeline/Judge.h"
#include "support/Process.h"
#include "support/Serial.h"
#include "tools/pipeline/Confirmation.h"
#include "tools/pipeline/WholeLaunches.h"
#include "verify/compare/Compare.h"
#include "verify/isa/Symbols.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace fpin {

bool Tolerant::hasRoundsLeft() const {
  // However little of a project they rebuild, the search must end soon.
  constexpr double LeastPart = 1.0 / 12;
  // An edit that does not compile costs its file all the others, and is worth
  // the search.
  double Built =
      Verifier.hasBrokenABuild() ? 0 : Verifier.roundsSpent() - Start;
  return std::max(Built, Asked * LeastPart) + LeastPart / 2 < Rounds;
}

Refusal refusalOfBuild(const Outcome &Failed) {
  return {{Cause::RewriteDoesNotBuild,
           "the rewrite does not build: " + firstError(Failed.Failure)}};
}

Judge::Judge(const Proposal &Edits, const Rule &Active, Tolerance Accepts,
             const RealLaunches &Launches, GpuSession &Device, RunContext &Run)
    : Proposed(Edits), Units(Edits.Reference.Units), Active(Active),
      Accepts(Accepts), Launches(Launches), Device(Device), Run(Run),
      Known(Units.size()), Guessed(Units.size()) {
  for (auto [Index, U] : enumerate(Units))
    Drafted.emplace_back(*U, Index, Edits.Targets);
}

double Judge::roundsSpent() const {
  // Starting the compilers costs about as much as so many bytes of PTX.
  constexpr size_t Start = 100'000;
  double Spent = 0, Whole = 0;
  for (auto [U, Count] : zip(Units, Guessed)) {
    auto Size = static_cast<double>(Start + U->Reference->ptx().Text.size());
    Spent += Count * Size / U->buildsPerRound();
    Whole += Size;
  }
  return Units.empty() ? 0 : Spent / Whole;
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
  return onEveryUnit(std::move(Text),
                     [&](unsigned Index, const FileTexts &Files) {
                       return outcomeOf(Index, Edits, Files, Which);
                     });
}

/// A kernel with a sum that is known to move cannot be called safe, whatever a
/// build would show. Nothing if there is any other kernel.
static std::optional<Outcome>
foresee(const Unit &U, const Rule &Active,
        function_ref<bool(unsigned Kernel, const SumUse &)> IsUnedited) {
  Outcome Result;
  for (auto [Index, K] : enumerate(U.Kernels)) {
    Comparison C{
        Verdict::Unproven,
        {Cause::RoundingMoved, "the rounding of a sum that fuses would move"}};
    for (const SumUse &Use : K.Seen.Uses)
      if (Active.movesInOtherBuilds(U.Sites[Use.Site], Use, U.speller()) &&
          IsUnedited(Index, Use))
        C.Moved.push_back(Use.Instruction);
    if (C.Moved.empty())
      return std::nullopt;
    Result.Verdicts.push_back(std::move(C));
  }
  return Result;
}

Expected<Trial> Judge::surveyOthers(const Selection &Edits,
                                    const std::set<unsigned> *Abandoned) {
  std::map<KernelId, std::set<InstructionRef>> Left;
  for (unsigned Index : Abandoned ? *Abandoned : std::set<unsigned>())
    for (const auto &[Id, Uses] : Proposed.Targets[Index].Uses)
      for (const SumUse &Use : Uses)
        Left[Id].insert(Use.Instruction);
  FPIN_TRY(Text, render(Edits));
  return onEveryUnit(
      std::move(Text), [&](unsigned Index, const FileTexts &Files) {
        auto IsUnedited = [&](unsigned Kernel, const SumUse &Use) {
          auto It = Left.find({Index, Kernel});
          return !Abandoned ||
                 (It != Left.end() && It->second.contains(Use.Instruction));
        };
        std::optional<Outcome> Foreseen =
            hasOthers(Index) ? foresee(*Units[Index], Active, IsUnedited)
                             : std::nullopt;
        return Foreseen ? *Foreseen
                        : outcomeOf(Index, Edits, Files, Builds::Others);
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
  if (Which == Builds::Others ? !hasOthers(UnitIndex)
                              : Which == Builds::Kept || IsReference ||
                                    Known[UnitIndex].contains(
                                        {Identity, Builds::Kept, IsSwitched}) ||
                                    !draftOf(UnitIndex, Edits).IsDraft)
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
  Guessed[UnitIndex] += IsGuess;
  for (const Variant &Setting :
       Which == Builds::Others
           ? Active.Terms.Others
           : std::vector{Which == Builds::Kept ? keptBuildOf(UnitIndex)
                                               : draftOf(UnitIndex, Edits)}) {
    Expected<Outcome> One = build(UnitIndex, Edits, Overlay, Which, Setting);
    if (!One)
      return Result = {toString(One.takeError())};
    // The earlier build is nearer to the user's, and so has the plainer cause.
    for (auto [Worst, Earlier] : zip(One->Verdicts, Result.Verdicts))
      if (Earlier.Kind >= Worst.Kind)
        Worst = Earlier;
    Result = std::move(*One);
  }
  if (Which == Builds::Kept)
    Drafted[UnitIndex].startFrom(Edits, Result);
  // A proof that fails with no sum to blame has tried every tactic. For a long
  // kernel, that takes longer than its build.
  constexpr size_t InstructionsPerBuild = 3000;
  for (auto [K, C] : zip(U.Kernels, Result.Verdicts))
    if (Which != Builds::Others && !C.holds() && C.Moved.empty())
      Guessed[UnitIndex] +=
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
  auto Compare = [&](unsigned Index) -> Error {
    if (const Outcome *True = Drafted[UnitIndex].standInFor(Index, Setting)) {
      Result.Verdicts[Index] = True->Verdicts[Index];
      Result.Costs[Index] = True->Costs[Index];
      return Error::success();
    }
    Result.Costs[Index] = New.cubin().costOf(U.Kernels[Index].Function->Name);
    return verdictOn({UnitIndex, Index}, New).moveInto(Result.Verdicts[Index]);
  };
  // The search for a witness reads the unit's host code on first use.
  Workers Alone(1, Progress::Off);
  FPIN_CHECK((Accepts == Tolerance::None ? Run.Pool : Alone)
                 .tryEachPart(U.Kernels.size(), Compare));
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

std::set<unsigned> Judge::editsReadBy(const Unit &U,
                                      const Selection &Edits) const {
  std::set<unsigned> Found, All;
  for (unsigned Index : make_first_range(Edits)) {
    All.insert(Index);
    if (readsAny(U.build(), Proposed.Targets[Index].Site.files()))
      Found.insert(Index);
  }
  // It may read nothing edited but the helper file.
  return Found.empty() ? All : Found;
}

std::vector<Objection> Judge::breakagesBy(const Selection &Edits,
                                          const FileTexts &Files) const {
  std::vector<Objection> Objections;
  for (const std::unique_ptr<Frontend> &Each : Proposed.Languages)
    for (const Breakage &Broken : Each->breakagesBy(Files, Proposed.Helpers)) {
      Objection &New = Objections.emplace_back(
          Objection{.Evidence = std::make_shared<Refusal>(Refusal{
                        {Cause::RewriteDoesNotBuild, Broken.Message}})});
      for (unsigned Index : make_first_range(Edits))
        if (any_of(Proposed.Targets[Index].Site.files(),
                   [&](const std::string &File) {
                     return Broken.Files.contains(File);
                   }))
          New.Suspects.insert(Index);
      // It may read nothing edited but a call or the helper file.
      if (New.Suspects.empty())
        for (unsigned Index : make_first_range(Edits))
          New.Suspects.insert(Index);
    }
  return Objections;
}

static bool tolerates(Tolerance Tolerated, const Comparison &C) {
  return C.holds() || Tolerated == Tolerance::AnyChange ||
         (Tolerated == Tolerance::OtherFusion && C.DiffersOnlyInFusion) ||
         (Tolerated == Tolerance::Unproven && C.Kind == Verdict::Unproven &&
          C.Moved.empty());
}

Expected<bool> Judge::holdLoops(const Selection &Edits, const Trial &Tried,
                                Tolerance Tolerated) {
  std::map<unsigned, std::vector<unsigned>> Open;
  for (auto [Index, Made] : enumerate(Tried.Outcomes))
    for (unsigned Kernel : Made.Reshaped)
      if (!tolerates(Tolerated, Made.Verdicts[Kernel]) &&
          Holds.mayHelp({static_cast<unsigned>(Index), Kernel}))
        Open[Index].push_back(Kernel);
  bool HasChanged = false;
  for (bool Again = !Open.empty(); Again; HasChanged |= Again) {
    FPIN_TRY(Text, render(Edits));
    std::vector<std::vector<ResizedLoop>> Found(Units.size());
    Run.Pool.forEach(Open.size(), [&](size_t Rank) {
      const auto &[Index, Kernels] = *std::next(Open.begin(), Rank);
      // The verdict stands with or without a hold.
      consumeError(Holds
                       .findResized(Index, Kernels,
                                    Units[Index]->overlayOf(Text.Files,
                                                            Proposed.Helpers),
                                    draftOf(Index, Edits))
                       .moveInto(Found[Index]));
    });
    Again = Holds.adjust(Found, Edits);
  }
  return HasChanged;
}

Error Judge::releaseLoops(const Selection &Edits) {
  auto CountKept = [](const Trial &Tried) {
    size_t Count = 0;
    for (const Outcome &Each : Tried.Outcomes)
      Count += count_if(Each.Verdicts,
                        [](const Comparison &C) {
                          return C.holds() || C.DiffersOnlyInFusion;
                        }) +
               count_if(Each.Verdicts, std::mem_fn(&Comparison::holds));
    return Count;
  };
  for (const HeldLoop &Each : Holds.neededBy(Edits)) {
    FPIN_TRY(Held, attempt(Edits, Builds::Draft));
    Holds.setReleased(Each.Loop, true);
    FPIN_TRY(Free, attempt(Edits, Builds::Draft));
    Holds.setReleased(Each.Loop, CountKept(Free) >= CountKept(Held));
  }
  return Error::success();
}

Expected<std::vector<Objection>>
Judge::objectionsTo(const Selection &Edits, Tolerance Tolerated, Builds Which) {
  FPIN_TRY(Tried, attempt(Edits, Which));
  FPIN_TRY(HasNewHolds, holdLoops(Edits, Tried, Tolerated));
  if (HasNewHolds) {
    FPIN_TRY(Likely, objectionsTo(Edits, Tolerated, Builds::Draft));
    return Likely.empty() ? objectionsTo(Edits, Tolerated, Which)
                          : std::move(Likely);
  }
  std::vector<Objection> Objections;
  auto IsKept = [&](KernelId Id) {
    ArrayRef<Comparison> Verdicts = Tried.Outcomes[Id.Unit].Verdicts;
    return !Verdicts.empty() && Verdicts[Id.Kernel].holds();
  };
  for (auto [UnitIndex, U, Made] : enumerate(Units, Tried.Outcomes)) {
    if (!Made.Failure.empty())
      Objections.push_back({editsReadBy(*U, Edits),
                            {},
                            std::make_shared<Refusal>(refusalOfBuild(Made))});
    // A build that does not fuse is bound to move, and has no veto.
    if (!U->applies())
      continue;
    for (auto [Index, C] : enumerate(Made.Verdicts)) {
      if (tolerates(Tolerated, C))
        continue;
      KernelId Id{static_cast<unsigned>(UnitIndex),
                  static_cast<unsigned>(Index)};
      bool Differs = C.Kind == Verdict::Differs;
      Reason Why{Differs ? Cause::RewriteDiffers : Cause::RewriteUnproven,
                 "with the rewrite, " + U->labelOf(U->Kernels[Index]) +
                     (Differs ? " is not kept: " : " is unproven: ") +
                     C.Why.Message};
      Objection &New = Objections.emplace_back(
          Objection{.Evidence = std::make_shared<Refusal>(
                        Refusal{Why, Edits, Id, C, Made.Setting})});
      auto EditsAt = [&](ArrayRef<InstructionRef> Sums) {
        std::set<unsigned> Found = targetsAt(Proposed.Targets, Id, Sums);
        std::erase_if(Found,
                      [&](unsigned Target) { return !Edits.contains(Target); });
        return Found;
      };
      if (U->LocatesSites) {
        New.Guilty = EditsAt(C.Blamed);
        New.Doubted = EditsAt(C.Moved);
      }
      for (unsigned Target : make_first_range(Edits))
        if (const auto &Uses = Proposed.Targets[Target].Uses;
            Uses.contains(Id)) {
          New.Suspects.insert(Target);
          if (any_of(make_first_range(Uses), IsKept))
            New.Shared.insert(Target);
        }
      if (New.Suspects.empty())
        New.Suspects = editsReadBy(*U, Edits);
    }
  }
  // Edits seldom break a build without kernels, so until some do, those builds
  // see only what may be final.
  if (HasBrokenABuild || (Objections.empty() && Which == Builds::Kept))
    append_range(Objections, breakagesBy(Edits, Tried.Text.Files));
  HasBrokenABuild |= any_of(
      Objections, [](const Objection &F) { return !F.Evidence->Verdict; });
  return Objections;
}

Error Judge::locate(Refusal &Which) {
  assert(Which.Verdict && "a build that failed has no place to find");
  Unit &U = *Units[Which.Kernel.Unit];
  FPIN_TRY(Text, render(Which.Edits));
  FPIN_TRY(New, compile(U, U.overlayOf(Text.Files, Proposed.Helpers),
                        Which.Setting));
  return fpin::locate(*U.Reference, *U.Kernels[Which.Kernel.Kernel].Function,
                      New, *Which.Verdict);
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
