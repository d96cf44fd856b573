#include "verify/runner/Supervisor.h"
#include "verify/runner/Experiment.h"
#include "verify/runner/MadeUp.h"
#include "verify/runner/Turn.h"
#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

namespace fpin::runner {
namespace {

Event failure(const std::string &Why) {
  Event E{Event::Failed};
  setText(E.Text, Why);
  return E;
}

/// Returns whether \p Work ran to its end. If not, \p Receive gets a failure.
bool runInChild(const std::function<void(const Sink &)> &Work,
                const Sink &Receive) {
  // Only a stuck driver stays silent this long: each launch has its own limit.
  constexpr int SilenceLimitMs = 180'000;
  std::array<int, 2> Pipe{};
  std::fflush(nullptr);
  pid_t Child = pipe(Pipe.data()) ? -1 : fork();
  if (Child == 0) {
    // What a kernel prints must stay out of the results.
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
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

struct Task {
  size_t Job;
  unsigned Shape;
};

void runTasks(const bundle::Bundle &B, const std::vector<Task> &Tasks,
              bool Timing, std::vector<Tally> &Tallies) {
  size_t Next = 0;
  Sink Count = [&](const Event &E) {
    if (E.Kind == Event::NextTask)
      Next = E.Subject;
    Tallies[Tasks[Next].Job].add(E);
  };
  auto Work = [&](const Sink &Send) {
    // The child keeps its own count, to know what is left to do.
    Sink Report = [&](const Event &E) {
      Count(E);
      Send(E);
    };
    Driver Gpu;
    for (; Next < Tasks.size(); ++Next) {
      Report({Event::NextTask, static_cast<int>(Next)});
      auto [Job, Shape] = Tasks[Next];
      Turn Mine(Timing, Report);
      Experiment Run(Gpu, B, B.Jobs[Job], Shape, Tallies[Job], Report);
      Timing ? Run.time() : Run.compare();
    }
  };
  for (; Next < Tasks.size(); ++Next)
    runInChild(Work, Count);
}

} // namespace

DeviceInfo describeDevice() {
  DeviceInfo Info;
  runInChild(
      [](const Sink &Send) {
        Driver Gpu;
        Event E = failure(Gpu.deviceName());
        setText(E.Buffer, Gpu.architecture());
        Send(E);
      },
      [&](const Event &E) { Info = {E.Text.data(), E.Buffer.data()}; });
  return Info;
}

std::vector<Tally> runBundle(const bundle::Bundle &B) {
  std::vector<Tally> Tallies(B.Jobs.begin(), B.Jobs.end());
  std::vector<Task> Tasks;
  for (size_t Job = 0; Job < B.Jobs.size(); ++Job)
    for (unsigned Shape = 0; Shape < shapeCount(B.Jobs[Job]); ++Shape)
      Tasks.push_back({Job, Shape});
  runTasks(B, Tasks, /*Timing=*/false, Tallies);
  std::erase_if(Tasks, [&](const Task &T) {
    const std::set<unsigned> &Done = Tallies[T.Job].Completed;
    return !B.Jobs[T.Job].IsTimed || !Done.contains(T.Shape) ||
           (B.Jobs[T.Job].Launches.empty() && T.Shape != *Done.begin());
  });
  runTasks(B, Tasks, /*Timing=*/true, Tallies);
  return Tallies;
}

} // namespace fpin::runner
