#include "tools/pipeline/Pipeline.h"
#include "tools/pipeline/Companions.h"
#include "tools/pipeline/Economy.h"
#include "tools/pipeline/Gaps.h"
#include "tools/pipeline/LostKernels.h"
#include "tools/pipeline/SwitchingOff.h"
#include "tools/pipeline/Unfusing.h"

using namespace llvm;

namespace fpin {

namespace {

std::set<std::string> filesWithErrors(const ProblemLog &Log) {
  std::set<std::string> Files;
  for (const FileProblem &Each : Log.all().Errors)
    Files.insert(Each.File);
  return Files;
}

void announce(const Loaded &New, StringRef Why, Workers &Pool) {
  if (!New.Units.empty())
    Pool.progress().announce("this run needs " +
                             counted(New.Units.size(), "build") + " " + Why);
}

/// Finding the lines of a failed proof takes that proof again, so each unit
/// gets those of the first refusal that will be shown. A draft's has its own.
void locateRefusals(const Analysis &Work, Judge &Verifier, Workers &Pool) {
  std::map<unsigned, Refusal *> ByUnit;
  for (const auto &[Index, Refused] : Work.Found.Refusals)
    if (Refused->Verdict && Refused->Verdict->Parting &&
        Refused->Verdict->Moved.empty() && !Work.Found.Edits.contains(Index) &&
        !Work.Planned.Targets[Index].Plan.Obstacle)
      ByUnit.try_emplace(Refused->Kernel.Unit, Refused.get());
  SmallVector<Refusal *> All(make_second_range(ByUnit));
  erase_if(All, [](const Refusal *Each) { return Each->Setting.IsDraft; });
  // The refusal stands with or without its lines.
  Pool.forEach(All.size(), [&](size_t Index) {
    consumeError(Verifier.locate(*All[Index]));
    Work.Reference.Units[All[Index]->Kernel.Unit]->Reference->release();
  });
}

} // namespace

Expected<Analysis> Pipeline::observeAndPlan(const SourceSet &Files,
                                            Exemptions &Exempt,
                                            ProgramRun &Program) {
  Analysis Work;
  Project &P = Work.Reference;
  for (const std::unique_ptr<Frontend> &Each : Languages) {
    size_t Known = P.Units.size();
    FPIN_TRY(New, Each->load(Files));
    announce(New, "of the files that were asked for", Run.Pool);
    observeBuilds(std::move(New), Active, Opts.Reference, Tree, Run, P);
    if (Opts.UsesLaunches)
      Run.Pool.forEach(P.Units.size() - Known, [&](size_t Index) {
        Unit &U = *P.Units[Known + Index];
        for (const Unit::Kernel &K : U.Kernels)
          U.enrol({U.Reference.get(), K.Function}, Launches);
      });
  }
  if (Tree.Bounds.readsStdin())
    P.Scope = {Tree.Bounds.StdinName};
  logUnbuiltKernels(P, Run.Log);
  Launches.reportUnmatched();
  FPIN_CHECK(Program.run());

  Planner Sites(Active, Opts.Planning, Files, Tree, Exempt);
  LostKernels Lost;
  auto Plan = [&] {
    Work.Planned = Sites.plan(P, filesWithErrors(Run.Log));
    if (sparesLostKernels())
      Lost.withholdEdits(P, Work.Planned.Targets);
  };
  Plan();
  if (Opts.Goal != Aim::Survey && addCompanions(Files, Work))
    Plan();
  for (ArrayRef<unsigned> Batch : unprobedBatchesOf(P)) {
    FPIN_TRY(Wanted, unkeptAmong(Batch, Work));
    for (; !Wanted.empty();
         Wanted = unprobedWithASay(P, Work.Planned.Targets)) {
      FPIN_CHECK(probeCompanions(Wanted, Active, Opts.Reference, Run, P));
      Plan();
    }
  }
  for (const Target &T : Work.Planned.Targets)
    if (!T.Unwanted && T.Plan.Obstacle.Kind == Cause::ReadOnlyFile)
      Run.Log.error(T.Site.Where.File,
                    fail("it is read-only, and was left alone"));
  Run.Pool.progress().finish("observing " + counted(P.Units.size(), "build"));
  return Work;
}

bool Pipeline::keepsFusion() const {
  return Active.Terms.Aim == Switching::Either &&
         !Active.Terms.SplitsChosenSums;
}

bool Pipeline::sparesLostKernels() const {
  // Each of these options asks for more than whole kernels that are proved.
  return Opts.Goal == Aim::Edit && keepsFusion() &&
         Opts.Accepts == Tolerance::None && Opts.Rounds <= DefaultRounds &&
         Opts.Planning.Only.At.empty();
}

bool Pipeline::addCompanions(const SourceSet &Files, Analysis &Work) {
  Project &P = Work.Reference;
  size_t Known = P.Units.size();
  for (const std::unique_ptr<Frontend> &Each : Languages) {
    std::vector<const Site *> Edited;
    for (const Target &T : Work.Planned.Targets)
      if (T.wantsEdit() && languageOf(T.Site.Where.File) == Each->language())
        Edited.push_back(&T.Site);
    Loaded New = Each->loadCompanions(Edited, Files);
    for (const std::unique_ptr<Unit> &U : New.Units) {
      U->IsCompanion = true;
      U->DefersProbe = keepsFusion() && !Active.Info.ChangesBits;
    }
    announce(New, "more, whose kernels may reach an edited line", Run.Pool);
    observeBuilds(std::move(New), Active, Opts.Reference, Tree, Run, P);
  }
  return P.Units.size() > Known || !P.WidelyRead.empty() ||
         !P.ReadOnHost.empty();
}

Expected<std::vector<unsigned>>
Pipeline::unkeptAmong(std::vector<unsigned> Companions, const Analysis &Work) {
  const Project &P = Work.Reference;
  erase_if(Companions,
           [&](unsigned Index) { return !P.Units[Index]->DefersProbe; });
  Selection First;
  for (auto [Index, T] : enumerate(Work.Planned.Targets))
    if (T.wantsEdit())
      First[Index] = 0;
  FPIN_TRY(Helpers, placeHelpers(Work.Planned.Targets));
  Proposal Edits{P, Work.Planned.Targets, Helpers, Languages};
  GpuSession NoGpu({GpuOptions::Off}, Run);
  return Judge(Edits, Active, Tolerance::None, Launches, NoGpu, Run)
      .unkeptAmong(Companions, First);
}

Expected<HelperPlacement>
Pipeline::placeHelpers(ArrayRef<Target> Targets) const {
  std::map<Language, std::vector<std::string>> Users;
  for (const Target &T : Targets)
    if (!Opts.Helpers.AreInline && (!T.Unwanted || T.Plan.StandsBy) &&
        !T.Plan.Choices.empty() && T.Plan.UsesHelpers)
      append_range(Users[languageOf(T.Site.Where.File)], T.Site.files());
  HelperPlacement Result;
  for (const std::unique_ptr<Frontend> &Each : Languages)
    if (auto It = Users.find(Each->language()); It != Users.end())
      FPIN_CHECK(Each->placeHelpers(It->second, Opts.Helpers, Result));
  return Result;
}

Expected<SearchResult> Pipeline::findEdits(Analysis &Work,
                                           Judge &Verifier) const {
  std::vector<Target> &Targets = Work.Planned.Targets;
  if (Opts.Goal == Aim::Survey)
    return SearchResult();
  if (Active.Terms.Aim != Switching::Either)
    return switchOff(Work.Reference, Targets, Active.Terms.Aim, Opts.Accepts,
                     Opts.Rounds, Verifier);
  if (Active.Terms.SplitsChosenSums) {
    FPIN_TRY(Found, unfuseChosenSites(Work.Reference, Targets, Verifier));
    // The neighbours that had to be pinned are now part of the answer.
    for (unsigned Index : make_first_range(Found.Edits))
      Targets[Index].Unwanted = false;
    return std::move(Found);
  }

  std::map<unsigned, ArrayRef<Choice>> Choices;
  for (auto [Index, T] : enumerate(Targets))
    if (T.wantsEdit())
      Choices[Index] = T.Plan.Choices;
  Selection Start;
  // A choice that can be proved is better than an earlier one that cannot.
  if (Opts.Accepts == Tolerance::Unproven) {
    Tolerant Strict(Verifier, Tolerance::None, Opts.Rounds);
    FPIN_TRY(Proved, searchEdits(Choices, Strict));
    Start = Proved.Edits;
  }
  Tolerant AsAsked(Verifier, Opts.Accepts, Opts.Rounds);
  FPIN_TRY(Found, searchEdits(Choices, AsAsked, Start));
  if (Opts.Accepts == Tolerance::None)
    FPIN_CHECK(economise(Work.Reference, Targets, Found.Edits, Verifier)
                   .moveInto(Found.Edits));
  return std::move(Found);
}

Error Pipeline::editAndVerify(Analysis &Work, GpuSession &Device) {
  FPIN_CHECK(placeHelpers(Work.Planned.Targets).moveInto(Work.Helpers));
  Proposal Edits{Work.Reference, Work.Planned.Targets, Work.Helpers, Languages};
  Judge Verifier(Edits, Active, Opts.Accepts, Launches, Device, Run);

  if (size_t Count =
          count_if(Work.Planned.Targets, std::mem_fn(&Target::wantsEdit));
      Count && Opts.Goal != Aim::Survey)
    Run.Pool.progress().announce("to verify " + counted(Count, "edit") +
                                 ", each build that reads one is compiled "
                                 "again; if some are refused, a search of " +
                                 counted(Opts.Rounds, "round") + " follows");
  FPIN_CHECK(findEdits(Work, Verifier).moveInto(Work.Found));
  if (!Work.Found.Edits.empty())
    Run.Pool.progress().finish("verifying " +
                               counted(Work.Found.Edits.size(), "edit"));
  Work.Switched = Verifier.Switched;
  FPIN_CHECK(
      Verifier.attempt(Work.Found.Edits, Builds::Kept).moveInto(Work.Kept));
  if (Opts.Goal == Aim::Edit) {
    for (const auto &[Index, Refused] : Work.Found.Refusals)
      if (Refused->Why.Kind == Cause::SearchGaveUp)
        Verifier.Abandoned.insert(Index);
    FPIN_CHECK(Verifier.attempt(Work.Found.Edits, Builds::Others)
                   .moveInto(Work.Others));
    locateRefusals(Work, Verifier, Run.Pool);
  } else {
    FPIN_CHECK(Verifier.surveyOthers().moveInto(Work.Others));
  }
  for (auto [U, Made] : zip(Work.Reference.Units, Work.Others.Outcomes))
    if (!Made.Failure.empty())
      Run.Log.error(
          U->build().source(),
          fail("with " + Active.Terms.OthersName + ": " + Made.Failure));
  return Error::success();
}

} // namespace fpin
