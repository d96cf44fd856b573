#include "verify/runner/Experiment.h"
#include "verify/runner/MadeUp.h"
#include <algorithm>

namespace fpin::runner {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::seconds;

constexpr seconds ShortLimit(5), RealLaunchLimit(60);
constexpr unsigned SharedLimit = 48 << 10;

uint64_t product(const std::array<unsigned, 3> &Sizes) {
  return uint64_t(Sizes[0]) * Sizes[1] * Sizes[2];
}

Time summaryOf(std::vector<uint64_t> Times) {
  std::ranges::sort(Times);
  size_t Count = Times.size();
  return {(Times[Count / 2] + Times[(Count - 1) / 2]) / 2,
          Times[Count - 1 - Count / 4] - Times[Count / 4]};
}

} // namespace

Experiment::Experiment(Driver &Gpu, const bundle::Bundle &B,
                       const bundle::Job &J, unsigned Shape, const Tally &SoFar,
                       const Sink &Report)
    : Gpu(Gpu), B(B), J(J), Shape(Shape), SoFar(SoFar), Report(Report) {
  Versions.emplace_back(Gpu, B, J.Reference);
  for (const bundle::Program &P : J.Candidates)
    Versions.emplace_back(Gpu, B, P);
}

void Experiment::setStage(Range From) {
  Limits Allowed{1024, SharedLimit};
  for (const LoadedProgram &P : Versions)
    Allowed = {
        std::min(Allowed.Threads, Gpu.maxThreads(P.Kernel)),
        std::min(Allowed.SharedBytes,
                 SharedLimit -
                     std::min(SharedLimit, Gpu.staticSharedBytes(P.Kernel)))};
  bool IsMadeUp = J.Launches.empty();
  auto [Launch, Integers] = IsMadeUp ? makeUpLaunch(J, Shape, From, Allowed)
                                     : MadeUpLaunch{J.Launches[Shape], ""};
  LaunchMemory.emplace(Gpu, J, std::move(Launch), Versions);
  Limit = IsMadeUp ? ShortLimit : RealLaunchLimit;
  Description =
      (IsMadeUp ? "made-up " + (nameOf(From) + std::string(" values, "))
                : "a " + originOfLaunches(J, Shape) + " launch, ") +
      std::to_string(product(LaunchMemory->config().Grid)) + " blocks of " +
      std::to_string(product(LaunchMemory->config().Block)) + " threads" +
      (Integers.empty() ? "" : ", integers " + Integers);
}

void Experiment::execute(const LoadedProgram &P, int Subject) {
  Report({Event::Starting, Subject});
  LaunchMemory->run(P, Limit);
}

void Experiment::send(Event E, size_t Candidate) {
  E.Subject = static_cast<int>(Candidate);
  E.Launch = Shape;
  setText(E.Text, Description);
  Report(E);
}

void Experiment::compare() {
  for (Range From :
       std::span(AllRanges).first(J.Launches.empty() ? AllRanges.size() : 1)) {
    std::vector<int> Open;
    for (size_t Index = 0; Index < J.Candidates.size(); ++Index)
      if (!SoFar.isSettled(Index))
        Open.push_back(static_cast<int>(Index));
    if (Open.empty())
      return;
    setStage(From);
    Clock::time_point Began = Clock::now();
    execute(Versions[0]);
    // A version that takes ten times as long is taken to hang.
    Limit = std::clamp(std::chrono::ceil<seconds>(10 * (Clock::now() - Began)),
                       ShortLimit, 2 * RealLaunchLimit);
    LaunchMemory->keepAs(Stage::Wanted);
    execute(Versions[0]);
    bool Repeats = !differsFrom(Stage::Wanted);
    for (int Index : Open) {
      execute(Versions[Index + 1], Index);
      send(Repeats ? judge(Index) : Event{Event::Unstable}, Index);
    }
    if (Repeats)
      runControls();
  }
}

Event Experiment::judge(int Candidate) {
  Event Result = LaunchMemory->compareWith(Stage::Wanted);
  if (Result.Kind == Event::Equal)
    return Result;
  if (J.HasFloatAtomics)
    return {Event::Unstable};
  // A launch may race. A real difference repeats exactly.
  constexpr unsigned Repeats = 4;
  LaunchMemory->keepAs(Stage::Spare);
  for (unsigned Run = 0; Run < Repeats; ++Run) {
    execute(Versions[0]);
    if (differsFrom(Stage::Wanted))
      return {Event::Unstable};
    execute(Versions[Candidate + 1], Candidate);
    if (differsFrom(Stage::Spare))
      return {Event::Unstable};
  }
  Result.Outputs = LaunchMemory->census();
  // So does a race that each version always ends in its own way.
  return races() ? Event{Event::Unstable} : Result;
}

bool Experiment::loadControl() {
  if (!ControlBuild && !J.Watched.empty())
    ControlBuild.emplace(Gpu, B, J.ControlBuild);
  return ControlBuild && Gpu.maxThreads(ControlBuild->Kernel) >=
                             product(LaunchMemory->config().Block);
}

void Experiment::runControl(uint32_t Selector) {
  Gpu.upload(
      Gpu.variable(ControlBuild->Module, bundle::ControlVariable).Address,
      &Selector, sizeof(Selector));
  execute(*ControlBuild);
}

bool Experiment::races() {
  if (!loadControl())
    return false;
  runControl(bundle::StaggerUp);
  LaunchMemory->keepAs(Stage::Spare);
  runControl(bundle::StaggerDown);
  return differsFrom(Stage::Spare);
}

void Experiment::runControls() {
  if (std::ranges::find(SoFar.Noticed, false) == SoFar.Noticed.end() ||
      !loadControl())
    return;
  runControl(0);
  LaunchMemory->keepAs(Stage::Spare);
  runControl(0);
  if (differsFrom(Stage::Spare))
    return;
  for (uint32_t Place = 1; Place <= SoFar.Noticed.size(); ++Place) {
    if (SoFar.Noticed[Place - 1])
      continue;
    runControl(Place);
    if (differsFrom(Stage::Spare))
      Report({Event::Noticed, static_cast<int>(Place - 1)});
  }
}

std::array<uint64_t, 2> Experiment::timeInTurn(const LoadedProgram &First,
                                               const LoadedProgram &Second) {
  std::array<uint64_t, 2> Times{};
  std::array<Handle, 2> Marks{};
  for (Handle &Mark : Marks)
    Gpu.invoke("cuEventCreate", &Mark, 0U);
  for (unsigned Turn : {0, 1}) {
    const LoadedProgram &P = Turn ? Second : First;
    LaunchMemory->reset(P);
    Gpu.pause();
    Gpu.invoke("cuEventRecord", Marks[0], Handle());
    LaunchMemory->start(P);
    Gpu.invoke("cuEventRecord", Marks[1], Handle());
    Gpu.await(nullptr, Limit);
    float Milliseconds = 0;
    Gpu.invoke("cuEventElapsedTime", &Milliseconds, Marks[0], Marks[1]);
    Times[Turn] = static_cast<uint64_t>(Milliseconds * 1e6);
  }
  for (Handle Mark : Marks)
    Gpu.invoke("cuEventDestroy_v2", Mark);
  return Times;
}

void Experiment::time() {
  constexpr unsigned MinRounds = 4, RoundsInDoubt = 16, MaxRounds = 100;
  constexpr std::chrono::milliseconds Budget(200);
  setStage(Range::Ordinary);
  for (size_t Index = 0; Index < J.Candidates.size(); ++Index) {
    if (SoFar.hasFailed(Index))
      continue;
    std::array<const LoadedProgram *, 2> Pair{&Versions.front(),
                                              &Versions[Index + 1]};
    timeInTurn(*Pair[0], *Pair[1]);
    std::array<std::vector<uint64_t>, 2> Times;
    Clock::time_point Deadline = Clock::now() + Budget;
    // A few rounds of a long kernel can make equal code look 10% slower.
    auto IsInDoubt = [&] {
      return Times[0].size() < RoundsInDoubt &&
             summaryOf(Times[1]).Median >
                 summaryOf(Times[0]).Median * 101 / 100;
    };
    for (unsigned Round = 0; Round < MinRounds || Round % 2 || IsInDoubt() ||
                             (Round < MaxRounds && Clock::now() < Deadline);
         ++Round) {
      Report({Event::Starting});
      // Each goes first equally often.
      unsigned Lead = Round % 2;
      std::array<uint64_t, 2> Taken = timeInTurn(*Pair[Lead], *Pair[!Lead]);
      Times[Lead].push_back(Taken[0]);
      Times[!Lead].push_back(Taken[1]);
    }
    send({.Kind = Event::Timed,
          .Old = summaryOf(Times[0]),
          .New = summaryOf(Times[1]),
          .Rounds = static_cast<unsigned>(Times[0].size())},
         Index);
  }
}

} // namespace fpin::runner
