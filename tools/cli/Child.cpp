#include "tools/cli/Child.h"
#include "support/Files.h"
#include "support/Progress.h"
#include "support/Python.h"
#include <csignal>
#include <sys/prctl.h>
#include <unistd.h>

using namespace llvm;

namespace fpin {

constexpr const char *ParentVariable = "FPIN_PARENT";

std::string parentVariable() {
  return ParentVariable + ("=" + std::to_string(getpid()));
}

void endWithParent() {
  const char *Parent = std::getenv(ParentVariable);
  if (!Parent)
    return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (Parent != std::to_string(getppid()))
    raise(SIGKILL);
  unsetenv(ParentVariable);
}

Expected<json::Object> reportIn(const ProcessResult &Said) {
  constexpr size_t MaxShown = 2000;
  std::optional<json::Value> Parsed = expectedToOptional(json::parse(Said.Out));
  if (Parsed && fieldsIn(*Parsed).getInteger("exit_status"))
    return std::move(*Parsed->getAsObject());
  StringRef Why = StringRef(Said.Err).trim();
  if (Why.consume_front("fpin: error: "))
    return fail(Why);
  return fail("fpin ended with status " + Twine(Said.Status) +
              (Why.empty() ? "" : ": ") + Why.take_front(MaxShown));
}

Expected<json::Object> runChild(const ChildRun &Run) {
  // What a killed child leaves in its temporary folder goes with this one.
  FPIN_TRY(Scratch, ScratchDirectory::create());
  FPIN_CHECK(writeFile(Scratch / "input", Run.Text));
  Command Cmd{{ownPath(), Run.Words[0], "--format=json", "--progress=lines"},
              Run.Directory,
              {"TMPDIR=" + Scratch.path(), parentVariable()},
              /*TimeLimitSeconds=*/0,
              Scratch / "input"};
  append_range(Cmd.Arguments, drop_begin(Run.Words));
  Cmd.Cancelled = Run.Cancelled;
  Cmd.TakeLine = [&](StringRef Line) {
    bool IsProgress = Line.consume_front(Progress::Prefix);
    if (IsProgress && Run.OnProgress)
      Run.OnProgress(Line);
    return IsProgress;
  };
  FPIN_TRY(Said, run(Cmd));
  return reportIn(Said);
}

} // namespace fpin
