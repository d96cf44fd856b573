#include "verify/runner/Supervisor.h"
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

namespace fpin::runner {
namespace {

using Sink = std::function<void(const Event &)>;

Event failure(const std::string &Why) {
  Event E{Event::Failed};
  Why.copy(E.Text.data(), E.Text.size() - 1);
  return E;
}

/// Returns whether \p Work ran to its end. If not, \p Receive gets a failure.
bool runInChild(const std::function<void(const Sink &)> &Work,
                const Sink &Receive) {
  // Only a stuck driver stays silent this long: each launch has its own limit.
  constexpr int SilenceLimitMs = 120'000;
  std::array<int, 2> Pipe{};
  std::fflush(nullptr);
  pid_t Child = pipe(Pipe.data()) ? -1 : fork();
  if (Child == 0) {
    Sink Send = [&](const Event &E) {
      if (write(Pipe[1], &E, sizeof(E)) != sizeof(E))
        _exit(2);
    };
    try {
      Work(Send);
    } catch (const std::exception &Error) {
      Send(failure(Error.what()));
      _exit(1);
    }
    _exit(0);
  }
  close(Pipe[1]);
  Event E;
  pollfd Waiting{Pipe[0], POLLIN, 0};
  int Ready = 0;
  while (Child > 0 && (Ready = poll(&Waiting, 1, SilenceLimitMs)) > 0 &&
         read(Pipe[0], &E, sizeof(E)) == sizeof(E))
    Receive(E);
  close(Pipe[0]);
  int Status = -1;
  if (Child > 0 && Ready <= 0)
    kill(Child, SIGKILL);
  if (Child > 0)
    waitpid(Child, &Status, 0);
  if (Status != 0 && E.Kind != Event::Failed) {
    // This says nothing of the kernel that happened to be running.
    Receive({Event::Starting});
    Receive(failure("the process that ran it died"));
  }
  return Status == 0;
}

std::string hex(uint64_t Bits, unsigned Bytes) {
  std::array<char, 24> Text{};
  std::snprintf(Text.data(), Text.size(), "0x%0*llx",
                static_cast<int>(2 * Bytes),
                static_cast<unsigned long long>(Bits));
  return Text.data();
}

} // namespace

void Tally::add(const Event &E) {
  if (E.Kind == Event::Starting || E.Kind == Event::NextTask) {
    Running = E.Kind == Event::Starting ? E.Subject : -1;
  } else if (E.Kind == Event::Failed) {
    (Running < 0 ? LastFailure : Candidates[Running].Fault) = E.Text.data();
  } else if (E.Kind == Event::Noticed) {
    Noticed[E.Subject] = true;
  } else {
    Record &R = Candidates[E.Subject];
    Running = -1;
    R.EqualRuns += E.Kind == Event::Equal;
    R.Unstable |= E.Kind == Event::Unstable;
    R.NanPayloadsDiffer |= E.NanPayloadsDiffer;
    if (E.Kind == Event::Differs && !R.Difference)
      R.Difference = E;
  }
}

Tally::Outcome Tally::outcomeOf(size_t Candidate) const {
  const Record &R = Candidates[Candidate];
  if (const std::optional<Event> &D = R.Difference) {
    std::string Distance =
        D->Ulps < 0 ? ""
                    : ", " + std::to_string(D->Ulps) +
                          (D->Ulps == 1 ? " ulp apart" : " ulps apart");
    return {"differs",
            D->Buffer.data() + ("[" + std::to_string(D->Index) + "] is ") +
                hex(D->Got, D->Bytes) + " and was " + hex(D->Want, D->Bytes) +
                Distance + " (" + D->Text.data() + ")",
            R.NanPayloadsDiffer, D};
  }
  if (!R.Fault.empty())
    return {"differs",
            "the new version fails where the old one runs: " + R.Fault};
  if (R.Unstable && (!R.EqualRuns || J.HasFloatAtomics))
    return {"nondeterministic", "two runs of one version give different bits"};
  if (!R.EqualRuns)
    return {"not-run",
            (J.Launches.empty() ? "no made-up launch ran to its end: "
                                : "no recorded launch ran to its end: ") +
                LastFailure};
  std::string Runs = "equal in " + std::to_string(R.EqualRuns) +
                     (J.Launches.empty() ? " launches" : " recorded launches");
  auto Missed = std::ranges::find(Noticed, false);
  if (Noticed.empty())
    return {"blind", Runs + ", with no control", R.NanPayloadsDiffer};
  if (Missed != Noticed.end())
    return {"blind",
            Runs + ", but none notices a change at " +
                J.Watched[Missed - Noticed.begin()],
            R.NanPayloadsDiffer};
  if (R.Unstable)
    return {"blind", Runs + ", but others do not repeat", R.NanPayloadsDiffer};
  return {"equal", Runs + ", which notice every control", R.NanPayloadsDiffer};
}

DeviceInfo describeDevice() {
  DeviceInfo Info;
  runInChild(
      [](const Sink &Send) {
        Driver Gpu;
        Event E = failure(Gpu.deviceName());
        Gpu.architecture().copy(E.Buffer.data(), E.Buffer.size() - 1);
        Send(E);
      },
      [&](const Event &E) { Info = {E.Text.data(), E.Buffer.data()}; });
  return Info;
}

std::vector<Tally> runBundle(const bundle::Bundle &B) {
  std::vector<Tally> Tallies(B.Jobs.begin(), B.Jobs.end());
  std::vector<std::pair<size_t, unsigned>> Shapes;
  for (size_t Job = 0; Job < B.Jobs.size(); ++Job)
    for (unsigned Shape = 0; Shape < shapeCount(B.Jobs[Job]); ++Shape)
      Shapes.emplace_back(Job, Shape);
  size_t Tasks = Shapes.size();
  for (size_t Task = 0; Task < Tasks; ++Task)
    runInChild(
        [&](const Sink &Send) {
          Driver Gpu;
          for (; Task < Tasks; ++Task) {
            Send({Event::NextTask, static_cast<int>(Task)});
            auto [Job, Shape] = Shapes[Task];
            runExperiment(Gpu, B, B.Jobs[Job], Shape, Tallies[Job].Noticed,
                          Send);
          }
        },
        [&](const Event &E) {
          if (E.Kind == Event::NextTask)
            Task = E.Subject;
          Tallies[Shapes[Task].first].add(E);
        });
  return Tallies;
}

} // namespace fpin::runner
