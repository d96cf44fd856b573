#include "support/Python.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace fpin {

Expected<json::Object> Python::converse(Coprocess &With, json::Object Request) {
  TimeTraceScope Step("python " + textAt(Request, "do"),
                      textAt(Request, "kernel"));
  FPIN_TRY(Line, With.exchange(
                     formatv("{0}", json::Value(std::move(Request))).str()));
  FPIN_TRY(Parsed, json::parse(Line));
  std::scoped_lock Guard(Lock);
  for (std::string &Path : textsAt(fieldsIn(Parsed), "read"))
    Read.insert(std::move(Path));
  json::Object Answer = fieldsIn(Parsed);
  Answer.erase("read");
  return Answer;
}

std::set<std::string> Python::inputs() {
  std::scoped_lock Guard(Lock);
  return Read;
}

static Expected<json::Object> withoutError(json::Object Answer) {
  std::optional<StringRef> Message = Answer.getString("error");
  if (!Message)
    return Answer;
  std::string Kind = textAt(Answer, "error_kind");
  return Kind == "missing-tool" ? failAs<MissingTool>(*Message)
         : Kind == "mishap"     ? failAs<Mishap>(*Message)
                                : fail(*Message);
}

Expected<std::unique_ptr<Python>> Python::start(std::string Program,
                                                const FileTexts &Modules,
                                                json::Object Greeting) {
  FPIN_TRY(Home, ScratchDirectory::create());
  for (const auto &[Name, Text] : Modules)
    FPIN_CHECK(writeFile(Home / Name, Text));
  std::unique_ptr<Python> Result(
      new Python(std::move(Program), std::move(Home), std::move(Greeting)));
  FPIN_TRY(First, Result->acquire());
  Result->Idle.push_back(std::move(First));
  return Result;
}

Python::~Python() {
  for (const std::unique_ptr<Coprocess> &Each : Idle)
    consumeError(converse(*Each, json::Object{{"do", "goodbye"}}).takeError());
}

Expected<std::unique_ptr<Coprocess>> Python::acquire() {
  if (std::scoped_lock Guard(Lock); !Idle.empty()) {
    std::unique_ptr<Coprocess> Found = std::move(Idle.back());
    Idle.pop_back();
    return Found;
  }
  // -B keeps __pycache__ out of the user's tree.
  // A compile has a time limit of its own, which may be longer than the usual
  // one.
  FPIN_TRY(New, Coprocess::start(
                    {.Arguments = {Program, "-B", Home / "fpin_worker.py"},
                     .TimeLimitSeconds =
                         DefaultTimeLimitSeconds +
                         static_cast<unsigned>(
                             Greeting.getInteger("seconds").value_or(0))}));
  FPIN_TRY(Answer, converse(*New, Greeting));
  FPIN_TRY(Told, withoutError(std::move(Answer)));
  if (std::scoped_lock Guard(Lock); About.empty())
    About = std::move(Told);
  return std::move(New);
}

Expected<json::Object> Python::ask(json::Object Request) {
  FPIN_TRY(Worker, acquire());
  FPIN_TRY(Answer, converse(*Worker, std::move(Request)));
  std::scoped_lock Guard(Lock);
  Idle.push_back(std::move(Worker));
  return withoutError(std::move(Answer));
}

} // namespace fpin
