#include "tools/languages/cuda/Builds.h"
#include "support/Process.h"
#include "support/Serial.h"
#include "tools/project/Tree.h"
#include "verify/compile/Toolchain.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace fpin {

/// Launchers such as ccache may stand before the compiler.
static auto findCompiler(const std::vector<std::string> &Arguments) {
  return find_if(Arguments, [](StringRef Word) {
    return sys::path::filename(Word) == "nvcc" && !Word.starts_with("-");
  });
}

/// Takes in what a command does before it starts the compiler: `cd DIR &&`,
/// `NAME=VALUE`, and `env` or `cmake -E env` with their options.
static Error readPreamble(ArrayRef<std::string> Words, BuildSpec &Into) {
  static const Regex Assignment("^[A-Za-z_][A-Za-z0-9_]*=");
  auto Set = [&](StringRef Entry) { Into.Environment.emplace_back(Entry); };
  for (bool IsInEnv = false; !Words.empty();) {
    StringRef Word = Words.consume_front();
    if (Assignment.match(Word) || (IsInEnv && Word.consume_front("--unset=")))
      Set(Word);
    else if (sys::path::filename(Word) == "env" || Word == "&&" || Word == ";")
      IsInEnv = Word.ends_with("env");
    else if (!Words.empty() &&
             (IsInEnv ? Word == "-C" || Word == "--chdir" : Word == "cd"))
      Into.Directory = realPath(Words.consume_front(), Into.Directory);
    else if (!Words.empty() &&
             (IsInEnv ? Word == "-u" || Word == "--unset" : Word == "unset"))
      Set(Words.consume_front());
    else if (IsInEnv && Word.starts_with("-") && Word != "--")
      return fail("its command has `env " + Word +
                  "`, which fpin cannot follow; set the variables by name");
  }
  return Error::success();
}

Expected<BuildPlanner> BuildPlanner::create(const CudaOptions &Opts,
                                            const BuildOptions &Limits,
                                            ArchitectureChoice &Targets,
                                            ProblemLog &Log,
                                            FileTexts Revised) {
  BuildPlanner Planner(Opts, Limits, Targets, Log);
  Planner.Revised = std::move(Revised);
  if (Opts.BuildDirectory.empty())
    return Planner;
  std::vector<CompileCommand> Commands;
  if (Error Failure = readCompileCommands(Opts.BuildDirectory, Planner.Revised)
                          .moveInto(Commands)) {
    if (!Limits.MayLackCompiler)
      return Failure;
    Planner.WhyNoDatabase = toString(std::move(Failure));
    return Planner;
  }
  Planner.FlagFiles = {
      realPath(Opts.BuildDirectory),
      realPath(Opts.BuildDirectory + "/compile_commands.json")};
  // ninja reads its own file, and so only today's.
  std::erase_if(Planner.FlagFiles,
                [](StringRef File) { return File.ends_with(".ninja"); });
  Planner.Database.emplace();
  for (CompileCommand &Each : Commands) {
    // nvcc hands a .cpp file to the host compiler, unless it is told otherwise.
    auto Language = find_if(Each.Arguments, [](StringRef Word) {
      return Word == "-x" || Word == "--x";
    });
    bool IsCuda = isCudaSource(Each.File) ||
                  is_contained(Each.Arguments, "-x=cu") ||
                  (Each.Arguments.end() - Language > 1 && Language[1] == "cu");
    (IsCuda ? *Planner.Database : Planner.HostCommands)
        .emplace(Each.File, std::move(Each));
  }
  return Planner;
}

Expected<BuildPlanner> BuildPlanner::asOf(const Versions &Both,
                                          CudaOptions Opts) const {
  Opts.CompilerFlags = Both.OldFlags.value_or(Opts.CompilerFlags);
  return create(Opts, Limits, *Chosen, *Log,
                Both.Past ? Both.Past->Then.Texts : FileTexts());
}

std::set<std::string> BuildPlanner::knownSources() const {
  std::set<std::string> Sources;
  if (Database)
    for (const auto &Entry : *Database)
      Sources.insert(Entry.first);
  return Sources;
}

Expected<std::vector<BuildSpec>>
BuildPlanner::buildsOf(const std::string &Source, bool Quietly) {
  std::vector<BuildSpec> Builds;
  if (!Database) {
    FPIN_TRY(Nvcc, findNvcc());
    FPIN_CHECK(
        addBuilds({Source, realPath("."), Nvcc, {}, {}}, {}, Builds, Quietly));
    return Builds;
  }
  if (!Database->contains(Source) && !Quietly)
    Log->notCovered(Source, "the build database has no command for it");
  for (const CompileCommand &Each :
       make_second_range(make_range(Database->equal_range(Source)))) {
    auto Compiler = findCompiler(Each.Arguments);
    if (Compiler == Each.Arguments.end())
      return fail("it is built by " + Each.Arguments[0] +
                  ", and fpin can observe only nvcc");
    BuildSpec Base{Source, Each.Directory};
    FPIN_CHECK(readPreamble(ArrayRef(Each.Arguments.data(), &*Compiler), Base));
    std::string &Nvcc = Base.Nvcc = absolutePath(*Compiler, Base.Directory);
    if (!StringRef(*Compiler).contains('/')) {
      // The command may bring its own PATH.
      bool SetsPath = any_of(Base.Environment, [](StringRef Entry) {
        return Entry.starts_with("PATH=");
      });
      std::string Path = variableUnder(Base.Environment, "PATH").value_or("");
      if (ErrorOr<std::string> Own = sys::findProgramByName(
              "nvcc", SmallVector<StringRef>(split(Path, ':')));
          SetsPath && Own) {
        Nvcc = *Own;
      } else {
        FPIN_CHECK(findNvcc().moveInto(Nvcc));
      }
    } else if (!sys::fs::can_execute(Nvcc)) {
      return fail("its compiler, " + Nvcc + ", is not on this machine");
    }
    auto End = std::find_if(Compiler, Each.Arguments.end(), [](StringRef Word) {
      return Word == "&&" || Word == ";";
    });
    FPIN_CHECK(addBuilds(Base, {Compiler + 1, End}, Builds, Quietly));
  }
  return Builds;
}

std::set<std::string>
BuildPlanner::includersOf(const std::set<std::string> &Headers,
                          const std::set<std::string> &Roots,
                          NamesakeGuess *Guess) const {
  if (hasDatabase() || Headers.empty())
    return Headers.empty() ? Headers : knownSources();
  std::set<std::string> Sources;
  for (const std::string &Root : Roots)
    for (const std::string &File : possibleIncluders(Headers, Root, Guess))
      Sources.insert(File);
  return Sources;
}

std::vector<Command>
BuildPlanner::hostCommandsOf(const std::string &Source) const {
  static const Regex Name(
      "(^|/|-)(nv|g|mpi)?(cc|clang|(c|g|clang)\\+\\+|cxx|icp?x)(-[0-9.]+)?$");
  std::vector<Command> Found;
  for (const CompileCommand &Each :
       make_second_range(make_range(HostCommands.equal_range(Source)))) {
    ArrayRef<std::string> Words = Each.Arguments;
    ArrayRef<std::string> Before = Words.take_until(
        [](StringRef Word) { return !Word.contains('=') && Name.match(Word); });
    BuildSpec Setting{Source, Each.Directory};
    if (Before.size() == Words.size() ||
        errorToBool(readPreamble(Before, Setting)))
      continue;
    Words = Words.drop_front(Before.size()).take_until([](StringRef Word) {
      return Word == "&&" || Word == ";";
    });
    Found.push_back({withoutFiles({Source, Setting.Directory, Words}),
                     Setting.Directory, Setting.Environment, Limits.TimeLimit});
  }
  return Found;
}

std::string BuildPlanner::whyNoToolkit() const {
  if (!WhyNoDatabase.empty())
    return WhyNoDatabase;
  std::string Nvcc;
  if (Database && !Database->empty()) {
    const CompileCommand &Any = Database->begin()->second;
    if (auto Compiler = findCompiler(Any.Arguments);
        Compiler != Any.Arguments.end())
      Nvcc = absolutePath(*Compiler, Any.Directory);
  }
  if (!sys::fs::can_execute(Nvcc))
    if (Error Failure = findNvcc().moveInto(Nvcc))
      return toString(std::move(Failure));
  return toString(findNvdisasm(Nvcc).takeError());
}

Error BuildPlanner::addBuilds(BuildSpec Base,
                              std::vector<std::string> Arguments,
                              std::vector<BuildSpec> &Into, bool Quietly) {
  auto WordsOf = [&](StringRef Name) {
    return splitNvccWords(variableUnder(Base.Environment, Name).value_or(""));
  };
  std::vector<std::string> First = WordsOf(NvccFlagVariables[0]);
  Arguments.insert(Arguments.begin(), First.begin(), First.end());
  append_range(Arguments, CompilerFlags);
  append_range(Arguments, WordsOf(NvccFlagVariables[1]));
  FPIN_TRY(Parsed, NvccFlags::parse(Arguments, Base.Directory, Revised));
  FlagFiles.merge(Parsed.OptionFiles);
  Base.Flags = Parsed.Flags;
  Base.TimeLimit = Limits.TimeLimit;
  std::vector<Architecture> Targets = Chosen->given();
  if (Targets.empty()) {
    FPIN_TRY(Expanded, expand(Base.Nvcc, Parsed.ArchitectureSet));
    Targets = Parsed.Architectures;
    append_range(Targets, Expanded);
    Base.Virtuals = Parsed.Virtuals;
    for (const std::string &Name : Parsed.WithoutMachineCode)
      if (!Quietly && none_of(Targets, [&](const Architecture &T) {
            return T.Virtual == Name;
          }))
        Log->notCovered(
            Base.Source,
            Name + " makes no machine code to read; --arch names some");
    if (Targets.empty() && !Parsed.WithoutMachineCode.empty())
      return Error::success();
  }
  if (Targets.empty() && !Database) {
    FPIN_TRY(Local, expand(Base.Nvcc, "native"));
    Targets = Local;
  }
  for (const Architecture &Each : Targets)
    Base.Virtuals.insert(Each.Virtual);
  if (Base.Virtuals.size() == 1)
    Base.Virtuals.clear();
  // With a database and no architecture, nvcc's own default is the user's.
  for (size_t Index = 0; Index < std::max<size_t>(Targets.size(), 1); ++Index) {
    Base.Target =
        Targets.empty() ? std::nullopt : std::optional(Targets[Index]);
    if (!is_contained(Into, Base))
      Into.push_back(Base);
  }
  return Error::success();
}

Expected<std::vector<Architecture>>
BuildPlanner::expand(const std::string &Nvcc, StringRef Set) {
  std::string Names;
  if (Set == "native") {
    Names = Chosen->fallback();
  } else if (!Set.empty()) {
    FPIN_TRY(Listed, runChecked({{Nvcc, "--list-gpu-code"}}));
    Names = Listed;
  }
  SmallVector<StringRef> Words;
  SplitString(Names, Words);
  std::vector<Architecture> Targets;
  for (StringRef Name : Words)
    if (Set != "all-major" || Name.ends_with("0") || Targets.empty()) {
      FPIN_TRY(Target, Architecture::parse(Name));
      Targets.push_back(Target);
    }
  return Targets;
}

ParseRequest requestFor(const NvccBuild &B) {
  ParseRequest Request{B.spec().Source,  B.spec().Directory,
                       B.architecture(), B.standard(),
                       B.toolkitRoot(),  B.preprocessorArguments().vec()};
  if (B.snapshot())
    Request.Hidden = B.snapshot()->Missing;
  return Request;
}

Expected<ParseResult> parseSource(const NvccBuild &B, const FileTexts &Texts,
                                  ArrayRef<Pattern> Patterns) {
  ParseRequest Request = requestFor(B);
  FileTexts Own;
  for (const Dependency &File : B.dependencies())
    if (auto It = Texts.find(File.Real);
        It != Texts.end() && Own.insert(*It).second && B.isOverlaid(File.Real))
      Request.Revised.push_back(File.Real);
  Request.Texts = &Own;
  Request.Patterns = Patterns;
  std::string Key =
      digest({ownStamp(), B.fingerprint(),
              toBytes(B.spec(), B.architecture(), Own, Patterns.vec())});
  FPIN_TRY(Bytes, B.cache().getOrCompute(Key, [&]() -> Expected<std::string> {
    TimeTraceScope Step("parse", B.source());
    FPIN_TRY(Parsed, parseCuda(Request));
    return toBytes(Parsed);
  }));
  return fromBytes<ParseResult>(Bytes);
}

} // namespace fpin
