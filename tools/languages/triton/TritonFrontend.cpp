#include "tools/languages/triton/TritonFrontend.h"
#include "matchers/triton/TritonMatcher.h"
#include "support/Serial.h"
#include "tools/languages/triton/HelperModule.h"
#include "tools/project/Tree.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace fpin {

namespace {

class TritonFrontend : public Frontend {
public:
  TritonFrontend(TritonOptions Opts, BuildOptions Limits, const Workspace &Tree,
                 ArchitectureChoice &Targets, ProgramRun &Program,
                 RunContext &Run)
      : Opts(std::move(Opts)), Limits(std::move(Limits)), Tree(Tree),
        Targets(Targets), Program(Program), Run(Run) {}

  Language language() const override { return Language::Triton; }
  const Speller &speller() const override { return tritonSpeller(); }
  std::string recordingWritten() const override { return Recording; }

  Expected<Loaded> load(const SourceSet &Files) override {
    std::set<std::string> Modules = filesIn(language(), Files.Sources);
    if (Modules.empty())
      return Loaded();
    if (Error Failure = start(Tree.Unsaved))
      return withoutTriton(Files, std::move(Failure));

    if (!Opts.NewPython.empty())
      FPIN_CHECK(startNewTriton());

    Loaded Result{.Scope = Modules};
    Planner->OnlyKernels = Limits.OnlyKernels;
    addUnits(Modules, {}, Result);
    FPIN_CHECK(Planner->checkSignatures());
    Result.Scope.merge(filesIn(language(), Imported));
    // A module of helpers is checked through the kernels that may call them.
    for (const std::string &File : filesIn(language(), Files.NamedSources))
      if (!Imported.contains(File))
        addUnits(callersOf({sys::path::stem(File)}, Files), {File}, Result);
    Planner->logUnreached(Modules);
    return Result;
  }

  /// The kernels of other files that may call a function with edits.
  Loaded loadCompanions(ArrayRef<const Site *> Sites,
                        const SourceSet &Files) override {
    std::set<std::string> Edited, Functions;
    std::set<StringRef> Names;
    for (const Site *S : Sites) {
      Functions.insert(S->Triton->Function);
      // Only a kernel's own sites can ask about its parameters.
      if (!S->Function.Parameters.empty())
        continue;
      Edited.insert(S->Where.File);
      Names.insert({sys::path::stem(S->Where.File), S->Triton->Function});
    }
    Loaded Result;
    if (!Functions.empty())
      for (std::unique_ptr<TritonUnit> &U :
           Planner->unaskedUnits(Functions, Tree))
        Result.Units.push_back(std::move(U));
    if (!Edited.empty())
      addUnits(callersOf(Names, Files), Edited, Result);
    return Result;
  }

  Expected<std::vector<UnitPair>> loadPairs(const Versions &Both) override {
    std::set<std::string> Modules = filesIn(language(), Both.Sources);
    std::set<std::string> All = filesIn(language(), Both.Unreached);
    All.insert(Modules.begin(), Modules.end());
    if (All.empty())
      return std::vector<UnitPair>();
    Snapshot Revised;
    if (Both.Past)
      copy_if(Both.Past->Then.Texts,
              std::inserter(Revised.Texts, Revised.Texts.end()),
              [](const auto &Entry) { return isPython(Entry.first); });
    TritonLaunchChanges Changes;
    if (Both.Old != Both.New || !Revised.Texts.empty() ||
        !Tree.Unsaved.Texts.empty())
      FPIN_CHECK(readLaunchChanges(findPython(Opts), Both, All,
                                   {&Revised.Texts, &Tree.Unsaved.Texts},
                                   Program.hasCommand())
                     .moveInto(Changes));
    for (const auto &[File, Kernel] : make_first_range(Changes))
      Modules.insert(File);
    if (Modules.empty() && !(Program.hasCommand() && hasChangedData(Both)))
      return std::vector<UnitPair>();
    FPIN_CHECK(start(Revised));
    Planner->Changes = std::move(Changes);
    Planner->Rehearses = true;
    std::optional<LaunchChange> Data = changedInputAmong(Planner->Opened, Both);
    return pairsOf(Data ? All : Modules, Both, Data);
  }

  void read(const std::set<std::string> &Files, bool,
            SiteReader &Into) override {
    std::set<std::string> Own = filesIn(language(), Files);
    std::vector<std::string> Modules(Own.begin(), Own.end());
    if (Modules.empty())
      return;
    std::unique_ptr<Python> Reader;
    if (Error Failure =
            startPython(findPython(Opts), Tree.Unsaved.Texts).moveInto(Reader))
      return Into.fail("", std::move(Failure));
    Run.Pool.forEach(Modules.size(), [&](size_t Index) {
      Run.Pool.say("reading " + displayPath(Modules[Index]));
      if (Error Failure = readModule(Modules[Index], *Reader, Into))
        Into.fail(Modules[Index], std::move(Failure));
    });
    watchInputsOf(*Reader);
  }

  Error placeHelpers(ArrayRef<std::string> Users, const HelperOptions &Helpers,
                     HelperPlacement &Into) const override {
    for (const std::string &File :
         std::set<std::string>(Users.begin(), Users.end())) {
      FPIN_TRY(Text, Tree.read(File));
      FPIN_TRY(Module, placeHelperModule(Helpers, File, Text));
      if (!Module)
        continue;
      Into.ByFile[File] = *Module;
      if (StringRef Advice = adviceOn(*Module); !Advice.empty())
        Run.Log.warn(Module->Path, Advice);
    }
    return Error::success();
  }

  std::string fingerprint(const SourceSet &Files, bool Compiles) override {
    return Compiles && !filesIn(language(), Files.Sources).empty()
               ? toBytes(Targets.names())
               : "";
  }

  void watchInputs() override {
    if (Planner)
      watchInputsOf(Planner->python());
  }

private:
  /// Starts the user's Python, and runs the command of --run. \p Revised stands
  /// in for files on disk.
  Error start(const Snapshot &Revised) {
    FPIN_TRY(Started, startTriton(findPython(Opts), Targets.names()[0], Revised,
                                  Limits.TimeLimit));
    Planner.emplace(Opts, std::move(Started), Targets.names(), Run);
    return Planner->learnLaunches(Program).moveInto(Recording);
  }

  Error startNewTriton() {
    bool IsOwn = Opts.NewPython.empty();
    Error Failure =
        startTriton(IsOwn ? findPython(Opts) : Opts.NewPython,
                    Targets.names()[0], Tree.Unsaved, Limits.TimeLimit)
            .moveInto(NewTriton);
    if (IsOwn)
      return Failure;
    if (Failure)
      return fail("--new-python: " + toString(std::move(Failure)));
    std::string Old = textAt(Planner->python().about(), "triton"),
                New = textAt(NewTriton->about(), "triton");
    if (StringRef(New).compare_numeric(Old) <= 0)
      Run.Log.warn("", "--new-python has Triton " + New +
                           ", which is no newer than your " + Old);
    return Error::success();
  }

  /// \p Data concerns every kernel that the command launched.
  Expected<std::vector<UnitPair>>
  pairsOf(const std::set<std::string> &Modules, const Versions &Both,
          const std::optional<LaunchChange> &Data) {
    // The two versions may be modules of one name, so each has its own Python.
    FPIN_CHECK(startNewTriton());

    // The old version says which specialisations there are.
    for (const std::string &File : Modules)
      Planner->shareRecording(Both.twinOf(File), File);
    std::vector<std::unique_ptr<TritonUnit>> Units =
        Planner->unitsOf(Modules, /*AskedFor=*/true);
    std::vector<UnitPair> Pairs(Units.size());
    Run.Pool.forEach(Units.size(), [&](size_t Index) {
      const TritonBuild &Before = Units[Index]->build();
      std::unique_ptr<TritonUnit> After = newVersionOf(Before, Both);
      if (After && Data && Before.spec().WasLaunched)
        After->LaunchChanges.push_back(*Data);
      Pairs[Index] = {std::move(Units[Index]), std::move(After)};
    });
    Planner->logUnreached(Modules);
    FPIN_CHECK(Planner->checkSignatures());
    erase_if(Pairs, [](const UnitPair &Pair) { return !Pair[1]; });
    return Pairs;
  }

  /// Null if it does not compile, which is logged.
  std::unique_ptr<TritonUnit> newVersionOf(const TritonBuild &Before,
                                           const Versions &Both) const {
    const Specialisation &Spec = Before.spec();
    std::string File = Both.twinOf(Spec.File);
    auto Built = TritonBuild::create(
        {File, Spec.Kernel, Spec.NewSettings.value_or(Spec.Settings),
         Spec.Origin},
        Before.architecture(), *NewTriton, Run.Store);
    if (!Built) {
      Run.Log.error(File,
                    fail("the new version of " + Spec.Kernel +
                         " does not compile: " + toString(Built.takeError())));
      return nullptr;
    }
    auto After = std::make_unique<TritonUnit>(std::move(*Built));
    After->Older = &Before;
    if (auto It = Planner->Changes.find({Spec.File, Spec.Kernel});
        It != Planner->Changes.end())
      copy_if(It->second, std::back_inserter(After->LaunchChanges),
              [&](const LaunchChange &Each) { return concerns(Each, Spec); });
    return After;
  }

  Loaded withoutTriton(const SourceSet &Files, Error Failure) {
    Run.Store.markUnrepeatable();
    std::set<std::string> Modules = filesIn(language(), Files.Sources);
    std::string Count = counted(Modules.size(), "Triton file");
    if (Limits.MayLackCompiler && Failure.isA<MissingTool>()) {
      Run.Log.warn("", Count + " could only be read, and not compiled: " +
                           toString(std::move(Failure)));
      return {.Unbuilt = Modules};
    }
    // Someone who checks a folder of CUDA may have no use for its Triton files.
    if (Modules == Files.Sources ||
        !filesIn(language(), Files.NamedSources).empty() ||
        !Opts.Python.empty() || Program.hasCommand() ||
        !Opts.Signatures.empty() || !Opts.RecordingPath.empty())
      Run.Log.error("", std::move(Failure));
    else
      Run.Log.notCovered("", Count + ": " + toString(std::move(Failure)));
    return {};
  }

  /// If there are any \p Needed, a build that calls into none is dropped.
  void addUnits(const std::set<std::string> &Modules,
                const std::set<std::string> &Needed, Loaded &Into) {
    Visited.insert(Modules.begin(), Modules.end());
    std::vector<std::unique_ptr<TritonUnit>> Units =
        Planner->unitsOf(Modules, Needed.empty());
    if (NewTriton && Needed.empty())
      Run.Pool.forEach(Units.size(), [&](size_t Index) {
        Run.Pool.say("compiling " + Units[Index]->build().spec().Kernel +
                     " on the new release");
        Units[Index]->addNewRelease(*NewTriton);
      });
    for (std::unique_ptr<TritonUnit> &U : Units) {
      if (!Needed.empty() && !readsAny(U->build(), Needed))
        continue;
      for (const Dependency &File : U->build().dependencies())
        Imported.insert(File.Real);
      Into.Units.push_back(std::move(U));
    }
  }

  /// The Python files not yet visited that have Triton code and one of these
  /// words.
  std::set<std::string> callersOf(const std::set<StringRef> &Names,
                                  const SourceSet &Files) const {
    Run.Store.markUnrepeatable();
    std::set<std::string> Callers;
    for (const std::string &Root : Files.Roots)
      for (const std::string &File : listSources(Root))
        if (!Visited.contains(File) && mayHoldTriton(File, Names))
          Callers.insert(File);
    return Callers;
  }

  Error readModule(const std::string &File, Python &Reader,
                   SiteReader &Into) const {
    Run.Store.watch(File);
    FPIN_TRY(Answer,
             Reader.ask(json::Object{{"do", "candidates"}, {"file", File}}));
    FPIN_TRY(Text, Tree.read(File));
    std::vector<Site> Sites;
    for (const json::Value &Item : itemsAt(Answer, "sites"))
      Sites.push_back(readTritonSite(fieldsIn(Item)));
    Into.take(File, Sites, {{File, Text}});
    return Error::success();
  }

  void watchInputsOf(Python &Interpreter) const {
    for (const std::string &Path : Interpreter.inputs())
      Run.Store.watch(Path);
    // These choose the interpreter behind pyenv's `python3`.
    Run.Store.watch(realPath(".python-version"));
    if (std::optional<std::string> Pyenv = sys::Process::GetEnv("PYENV_ROOT"))
      Run.Store.watch(*Pyenv + "/version");
  }

  TritonOptions Opts;
  BuildOptions Limits;
  const Workspace &Tree;
  ArchitectureChoice &Targets;
  ProgramRun &Program;
  RunContext &Run;
  std::optional<TritonPlanner> Planner;
  std::unique_ptr<Python> NewTriton;
  std::string Recording;
  /// The modules that have their builds, and the files that those read.
  std::set<std::string> Visited, Imported;
};

} // namespace

std::unique_ptr<Frontend> tritonFrontend(TritonOptions Opts,
                                         const BuildOptions &Limits,
                                         const Workspace &Tree,
                                         ArchitectureChoice &Targets,
                                         ProgramRun &Program, RunContext &Run) {
  return std::make_unique<TritonFrontend>(std::move(Opts), Limits, Tree,
                                          Targets, Program, Run);
}

} // namespace fpin
