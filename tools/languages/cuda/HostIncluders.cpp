#include "tools/languages/cuda/HostIncluders.h"
#include "support/Serial.h"
#include "tools/project/Tree.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {
namespace {

/// For a file that the database lacks.
Command guessCommand(const std::string &Source,
                     const std::set<std::string> &Headers,
                     const NvccBuild &Model) {
  Command Guess{{Model.hostCompiler(), "-Wall", "-Wextra"},
                Model.spec().Directory,
                Model.spec().Environment,
                Model.spec().TimeLimit};
  std::vector<std::string> &Words = Guess.Arguments;
  if (Source.ends_with(".c"))
    Words.emplace_back("-xc");
  else
    append_values(Words, "-xc++", "-std=gnu" + Model.standard().substr(1));
  // The macros that say it is nvcc start with two underscores.
  StringRef Previous;
  for (StringRef Word : Model.preprocessorArguments())
    if (StringRef Macro = Word;
        (std::exchange(Previous, Word) == "-D" || Macro.consume_front("-D")) &&
        !Macro.empty() && !Macro.starts_with("__"))
      Words.push_back(("-D" + Macro).str());
  for (const std::string &Folder : Model.searchPath())
    Words.push_back("-I" + Folder);
  for (StringRef Up : Headers)
    for (std::string Root = projectRootOf(Up.str()); isUnder(Up, Root);) {
      Up = sys::path::parent_path(Up);
      append_values(Words, Up.ends_with("/include") ? "-I" : "-iquote",
                    Up.str());
    }
  return Guess;
}

Command with(Command Compiler, ArrayRef<std::string> More) {
  append_range(Compiler.Arguments, More);
  Compiler.Environment.emplace_back("LC_ALL=C");
  return Compiler;
}

/// Each warning without its place, which an edit may move.
std::multiset<StringRef> warningsIn(StringRef Diagnostics) {
  std::multiset<StringRef> Found;
  for (StringRef Line : split(Diagnostics, '\n'))
    if (size_t At = Line.find(": warning: "); At != StringRef::npos)
      Found.insert(Line.substr(At + 2));
  return Found;
}

} // namespace

void HostIncluders::warnUnchecked(const std::string &Source, Error Why) const {
  Run.Log.warn(Source, "it may include an edited header, and fpin could not "
                       "check that it still compiles: " +
                           firstError(toString(std::move(Why))));
}

HostLines HostIncluders::find(const std::set<std::string> &Headers,
                              const std::set<std::string> &Roots,
                              const BuildPlanner &Planner,
                              const NvccBuild &Model, NamesakeGuess &Guess) {
  std::set<std::string> Cuda = Planner.knownSources();
  for (const std::string &Root : Roots)
    for (const std::string &Source : possibleHostIncluders(
             Headers, Root, Planner.hasDatabase() ? nullptr : &Guess)) {
      std::vector<Command> Commands = Planner.hostCommandsOf(Source);
      if (Commands.empty() && !Cuda.contains(Source))
        Commands.push_back(guessCommand(Source, Headers, Model));
      for (Command &Each : Commands)
        All.push_back({Source, std::move(Each)});
    }

  std::vector<std::set<Position>> Lines(All.size());
  Run.Pool.forEach(All.size(), [&](size_t Index) {
    Includer &Reader = All[Index];
    Run.Pool.say("preprocessing " + displayPath(Reader.Source));
    Expected<std::string> Text =
        runChecked(with(Reader.Compiler, {"-E", Reader.Source}));
    if (!Text)
      return warnUnchecked(Reader.Source, Text.takeError());
    Reader.Reads = dependenciesOf(*Text, Reader.Compiler.Directory);
    Lines[Index] = linesWithCode(*Text, Reader.Compiler.Directory, Headers);
  });
  HostLines Result;
  for (auto [Reader, Own] : zip(All, Lines))
    for (const Position &Line : Own)
      Result[Line] |= Reader.Source.ends_with(".c");
  return Result;
}

std::set<std::string> HostIncluders::files() const {
  std::set<std::string> Files;
  for (const Includer &Reader : All)
    for (const Dependency &File : Reader.Reads)
      Files.insert(File.Real);
  return Files;
}

Expected<ProcessResult> HostIncluders::compile(Includer &Reader,
                                               const FileTexts &Overlay) {
  std::string Key = digest({toBytes(Overlay)});
  if (auto It = Reader.Said.find(Key); It != Reader.Said.end())
    return It->second;
  FPIN_TRY(Scratch, ScratchDirectory::create());
  std::string Root = Scratch / "tree", Source = Reader.Source;
  Command Compiler = Reader.Compiler;
  if (!Overlay.empty()) {
    FPIN_CHECK(mirror(Root, Reader.Reads, Overlay));
    Compiler.Arguments =
        intoMirror(Root, Compiler.Arguments, Compiler.Directory);
    Source = Root + Source;
    FPIN_TRY(Text, run(with(Compiler, {"-E", Source})));
    for (const Dependency &File : dependenciesOf(Text.Out, Compiler.Directory))
      if (Overlay.contains(File.Real))
        return fail("it includes " + displayPath(File.Real) +
                    " by a path that fpin cannot redirect to the edited copy");
  }
  if (sys::path::filename(Compiler.Arguments[0]) == "nvcc")
    append_values(Compiler.Arguments, "-c", "-o", Scratch / "unit.o",
                  "-Xcompiler");
  FPIN_TRY(Said, run(with(Compiler, {"-fsyntax-only", Source})));
  Said.Err = withoutRoot(Said.Err, Root, Compiler.Directory);
  return Reader.Said[Key] = Said;
}

Expected<std::optional<std::string>>
HostIncluders::harmTo(Includer &Reader, const FileTexts &Overlay) const {
  Run.Pool.say("compiling " + displayPath(Reader.Source));
  FPIN_TRY(After, compile(Reader, Overlay));
  std::multiset<StringRef> Warnings = warningsIn(After.Err);
  if (After.Status == 0 && Warnings.empty())
    return std::nullopt;
  FPIN_TRY(Before, compile(Reader, {}));
  if (Before.Status != 0)
    return fail(Before.Err);
  std::string Start = "with the rewrite, " + displayPath(Reader.Source);
  if (After.Status != 0)
    return Start + " does not build: " + firstError(After.Err);
  // The wording of a warning may quote the code that changed.
  std::multiset<StringRef> Old = warningsIn(Before.Err);
  for (StringRef Each : Warnings)
    if (Warnings.size() > Old.size() && Warnings.count(Each) > Old.count(Each))
      return Start + " has a new " + Each.str();
  return std::nullopt;
}

std::vector<Breakage>
HostIncluders::breakagesBy(const FileTexts &Edited,
                           const HelperPlacement &Helpers) {
  std::vector<Breakage> Found(All.size());
  Run.Pool.forEach(All.size(), [&](size_t Index) {
    Includer &Reader = All[Index];
    FileTexts Overlay = overlayFor(Reader.Reads, Edited, Helpers);
    if (Overlay.empty())
      return;
    Expected<std::optional<std::string>> Harm = harmTo(Reader, Overlay);
    if (!Harm)
      return warnUnchecked(Reader.Source, Harm.takeError());
    auto Files = make_first_range(Overlay);
    Found[Index] = {{Files.begin(), Files.end()}, Harm->value_or("")};
  });
  erase_if(Found, [](const Breakage &Each) { return Each.Message.empty(); });
  return Found;
}

} // namespace fpin
