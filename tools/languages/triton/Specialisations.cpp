#include "tools/languages/triton/Specialisations.h"
#include "tools/languages/triton/Recording.h"
#include "tools/languages/triton/Rehearsal.h"
#include "tools/project/Tree.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace fpin {

std::string findPython(const TritonOptions &Opts) {
  const char *Chosen = std::getenv("FPIN_PYTHON");
  if (!Opts.Python.empty() || (Chosen && *Chosen))
    return Opts.Python.empty() ? Chosen : Opts.Python;
  std::vector<std::string> Packages = ownSitePackages();
  if (none_of(Packages,
              [](const std::string &Folder) {
                return sys::fs::exists(Folder + "/triton");
              }) &&
      sys::fs::exists(besideProgram("../pyvenv.cfg"))) {
    std::string Path = sys::Process::GetEnv("PATH").value_or("");
    SmallVector<StringRef> Folders(split(Path, ':'));
    erase_if(Folders, [](StringRef Folder) {
      return realPath(Folder) == sys::path::parent_path(ownPath());
    });
    if (ErrorOr<std::string> Other = sys::findProgramByName("python3", Folders);
        Other &&
        !StringRef(expectedToOptional(readFile(besideProgram("../pyvenv.cfg")))
                       .value_or(""))
             .contains("system-site-packages = true"))
      return *Other;
  }
  return sys::findProgramByName("python3") ? "python3" : "python";
}

static std::string recordingPath(const TritonOptions &Opts) {
  if (!Opts.RecordingPath.empty())
    return realPath(Opts.RecordingPath);
  std::string Here = realPath(DefaultRecordingFile);
  std::string AtRoot =
      realPath(DefaultRecordingFile, projectRootOf(realPath(".")));
  return !sys::fs::exists(Here) && sys::fs::exists(AtRoot) ? AtRoot : Here;
}

Expected<std::vector<Specialisation>>
TritonPlanner::record(ProgramRun &Program) {
  const char *Path = std::getenv("PYTHONPATH");
  StringRef Mode = !Program.Device.hasDevice()  ? "mock"
                   : Program.Device.wantsJobs() ? "launches"
                                                : "specialisations";
  std::vector<Specialisation> Found;
  Recorder InPython{
      {"PYTHONPATH=" + Triton->folder() +
           (Path && *Path ? ":" + std::string(Path) : ""),
       "FPIN_RECORD_MODE=" + Mode.str(),
       "FPIN_RECORD_ARCH=" + Architectures[0]},
      "Triton kernel",
      [&](const ScratchDirectory &Folder) -> Expected<bool> {
        FPIN_CHECK(
            readTritonLog(Folder / "log", Opened, Run.Log).moveInto(Found));
        return !Found.empty();
      }};
  FPIN_CHECK(Program.run(&InPython));
  return Found;
}

Expected<std::string> TritonPlanner::learnLaunches(ProgramRun &Program) {
  HasRunProgram = Program.hasCommand();
  std::string Path = recordingPath(Opts);
  if (!Opts.RecordingPath.empty() && !HasRunProgram && !sys::fs::exists(Path))
    return fail(Opts.RecordingPath + ": no such recording; --run makes one");
  for (const std::string &Place :
       {Path, realPath(DefaultRecordingFile, projectRootOf(realPath(".")))})
    Run.Store.watch(Place);
  FPIN_CHECK(readRecording(Path).moveInto(Recorded));

  FPIN_TRY(New, record(Program));
  if (New.empty())
    return "";
  mergeRecordings(std::move(New), Recorded);
  if (Opts.RecordingPath.empty() && !Opts.KeepsRecording)
    return "";

  // A library's kernels are nothing that this project could commit.
  std::string Root = projectRootOf(Path);
  std::vector<Specialisation> Own;
  for (const Specialisation &Each : Recorded)
    if (belongsTo(Each.File, Root) ||
        any_of(Opts.OwnPaths, [&](StringRef Given) {
          return realPath(Given) == Each.File ||
                 belongsTo(Each.File, realPath(Given));
        }))
      Own.push_back(
          {Each.File, Each.Kernel, Each.Settings, Each.Origin, Each.Optional});
  FPIN_CHECK(writeRecording(Path, Own));
  return Path;
}

void TritonPlanner::shareRecording(const std::string &From,
                                   const std::string &To) {
  std::vector<Specialisation> Copies;
  for (const Specialisation &Each : Recorded)
    if (Each.File == From && From != To)
      Copies.emplace_back(Each).File = To;
  mergeRecordings(std::move(Copies), Recorded);
}

Error TritonPlanner::addFromPython(json::Object Request, Specialisation Base,
                                   std::vector<Specialisation> &Into) {
  Request["do"] = "specialise";
  Request["every_config"] = Opts.InfersEveryConfig;
  Request["file"] = Base.File;
  Request["kernel"] = Base.Kernel;
  Expected<json::Object> Answer = Triton->ask(std::move(Request));
  if (!Answer)
    return fail(Base.Kernel + ": " + toString(Answer.takeError()));
  for (const json::Value &Item : itemsAt(*Answer, "specs")) {
    Base.Settings = fieldsIn(Item);
    Into.push_back(Base);
  }
  return Error::success();
}

Expected<std::vector<Specialisation>>
TritonPlanner::specialise(const std::string &File) {
  FPIN_TRY(Scanned, Triton->ask(json::Object{{"do", "scan"}, {"file", File}}));
  std::vector<std::string> Kernels = textsAt(Scanned, "kernels");
  for (const std::string &Gap : textsAt(Scanned, "gaps"))
    Run.Log.notCovered(File, Gap);
  if (std::scoped_lock Guard(Lock); !Helpers.contains(File))
    Helpers[File] = objectAt(Scanned, "helpers");
  std::vector<Specialisation> Real, Own;
  copy_if(Recorded, std::back_inserter(Real),
          [&](const Specialisation &Each) { return Each.File == File; });
  for (const json::Value &Item : itemsAt(Scanned, "specialisations"))
    if (std::optional<Specialisation> Found =
            specialisationIn(fieldsIn(Item), ""))
      Own.push_back(std::move(*Found));
  mergeRecordings(std::move(Own), Real);
  for (const Specialisation &Each : Real) {
    if (is_contained(Kernels, Each.Kernel))
      continue;
    if (is_contained(textsAt(Scanned, "functions"), Each.Kernel))
      Kernels.push_back(Each.Kernel);
    else if (Each.WasLaunched)
      Run.Log.notCovered(File, "the command launched " + Each.Kernel +
                                   ", whose source fpin does not find there");
  }
  std::vector<Specialisation> All;
  for (const std::string &Kernel : Kernels) {
    size_t Known = All.size();
    for (const auto &[Name, Signature] :
         concat<const std::pair<std::string, std::string>>(
             Opts.Signatures, Opts.StandingSignatures))
      if (Name == Kernel)
        FPIN_CHECK(addFromPython(json::Object{{"signature", Signature}},
                                 {File, Kernel, {}, Specialisation::Given},
                                 All));
    copy_if(Real, std::back_inserter(All),
            [&](const Specialisation &Each) { return Each.Kernel == Kernel; });
    if (All.size() == Known && Rehearses) {
      FPIN_TRY(Launched, rehearse(*Triton, File));
      copy_if(
          Launched, std::back_inserter(All),
          [&](const Specialisation &Each) { return Each.Kernel == Kernel; });
    }
    if (All.size() == Known)
      if (Error Failure = addFromPython(
              {},
              {File, Kernel, {}, Specialisation::Inferred, /*Optional=*/true},
              All))
        Run.Log.notCovered(File, toString(std::move(Failure)));
    if (auto It = Changes.find({File, Kernel}); It != Changes.end()) {
      std::vector<Specialisation> Changed =
          underOwnLaunches(ArrayRef(All).drop_front(Known), It->second);
      All.resize(Known);
      append_range(All, Changed);
    }
  }
  return All;
}

void TritonPlanner::logFailure(const std::string &File, const std::string &Why,
                               bool AskedFor) const {
  Run.Store.markUnrepeatable();
  AskedFor
      ? Run.Log.error(File, fail(Why))
      : Run.Log.notCovered(File, "it may call an edited function, but " + Why);
}

std::vector<std::unique_ptr<TritonUnit>>
TritonPlanner::unitsOf(const std::set<std::string> &Files, bool AskedFor) {
  std::vector<std::string> Paths(Files.begin(), Files.end());
  std::vector<std::vector<Specialisation>> ByFile(Paths.size());
  Run.Pool.forEach(Paths.size(), [&](size_t Index) {
    if (Expected<std::vector<Specialisation>> Found = specialise(Paths[Index]))
      ByFile[Index] = std::move(*Found);
    else
      logFailure(Paths[Index], toString(Found.takeError()), AskedFor);
  });
  std::vector<Specialisation> Named, Others;
  for (std::vector<Specialisation> &Own : ByFile)
    for (Specialisation &Each : Own) {
      SeenKernels.insert(Each.Kernel);
      (AskedFor && is_contained(OnlyKernels, Each.Kernel) ? Named : Others)
          .push_back(std::move(Each));
    }
  if (Named.empty())
    return build(Others, AskedFor);
  append_range(Unasked, Others);
  return build(Named, AskedFor);
}

std::vector<std::unique_ptr<TritonUnit>>
TritonPlanner::unaskedUnits(const std::set<std::string> &Functions,
                            const Workspace &Tree) {
  std::map<std::string, std::optional<std::string>> Texts;
  for (const Specialisation &Each : Unasked)
    if (!Texts.contains(Each.File))
      Texts[Each.File] = expectedToOptional(Tree.read(Each.File));
  // A kernel is seldom called: its own file then has its name and a bracket
  // once more than for its `def`.
  auto MayBeCalled = [&](const std::string &Name) {
    return !is_contained(OnlyKernels, Name) ||
           any_of(make_second_range(Texts),
                  [&](const std::optional<std::string> &Text) {
                    if (!Text)
                      return true;
                    StringRef All = *Text;
                    return All.contains("def " + Name + "(")
                               ? All.count(Name + "(") > 1
                               : hasWord(All, Name);
                  });
  };
  if (none_of(Functions, MayBeCalled))
    return {};
  return build(std::exchange(Unasked, {}), /*AskedFor=*/false);
}

std::vector<std::unique_ptr<TritonUnit>>
TritonPlanner::build(ArrayRef<Specialisation> Specs, bool AskedFor) {
  std::vector<std::pair<const Specialisation *, std::string>> Wanted;
  for (const Specialisation &Each : Specs)
    for (const std::string &Architecture : Architectures)
      Wanted.emplace_back(&Each, Architecture);

  std::vector<std::unique_ptr<TritonUnit>> Units(Wanted.size());
  std::vector<std::string> Failures(Wanted.size());
  Run.Pool.forEach(Wanted.size(), [&](size_t Index) {
    const auto &[Spec, Architecture] = Wanted[Index];
    Run.Pool.say("compiling " + Spec->Kernel + " [" + Architecture + "]");
    auto Built = TritonBuild::create(*Spec, Architecture, *Triton, Run.Store);
    if (Built) {
      Units[Index] = std::make_unique<TritonUnit>(
          std::move(*Built),
          HasRunProgram ? std::optional(Spec->WasLaunched) : std::nullopt);
      return;
    }
    if (Built.errorIsA<Mishap>())
      Run.Store.markUnrepeatable();
    Failures[Index] = toString(Built.takeError());
  });

  // One message for each kernel.
  std::map<std::pair<std::string, std::string>, std::vector<size_t>> ByKernel;
  for (auto [Index, Each] : enumerate(Wanted))
    ByKernel[{Each.first->File, Each.first->Kernel}].push_back(Index);
  for (std::vector<size_t> &Indices : make_second_range(ByKernel)) {
    size_t Count = Indices.size();
    erase_if(Indices, [&](size_t Index) { return Units[Index] != nullptr; });
    if (Indices.empty())
      continue;
    size_t First = *min_element(Indices, [&](size_t A, size_t B) {
      return Wanted[A].first->Optional < Wanted[B].first->Optional;
    });
    const Specialisation &Spec = *Wanted[First].first;
    std::string Message =
        (Spec.Kernel + " does not compile in " + Twine(Indices.size()) +
         " of " +
         counted(Count, nameOf(Spec.Origin).str() + " specialisation") + ": " +
         Failures[First])
            .str();
    if (!Spec.Optional)
      logFailure(Spec.File, Message, AskedFor);
    else
      Run.Log.notCovered(
          Spec.File, Message + (Spec.Origin == Specialisation::Inferred
                                    ? "; --run or --signature gives real ones"
                                    : ""));
  }
  erase(Units, nullptr);
  for (const std::unique_ptr<TritonUnit> &Each : Units)
    for (const std::string &Function : Each->build().functions())
      Reached.insert(Function);
  return Units;
}

void TritonPlanner::logUnreached(const std::set<std::string> &Files) const {
  if (!Unasked.empty())
    return;
  for (const auto &[File, Functions] : Helpers) {
    std::set<std::string> Names;
    for (const auto &[Place, Name] : Functions)
      if (Files.contains(File) && !Reached.contains(Place.str()))
        Names.insert(Name.getAsString()->str());
    if (!Names.empty())
      Run.Log.notCovered(File,
                         "no kernel that was built calls " + join(Names, ", "));
  }
}

Error TritonPlanner::checkSignatures() const {
  for (const auto &[Name, Signature] : Opts.Signatures)
    if (!SeenKernels.contains(Name) && !Run.Log.hasErrors())
      return fail("--signature names " + Name +
                  ", which is no Triton kernel of these files");
  return Error::success();
}

} // namespace fpin
