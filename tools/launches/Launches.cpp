#include "tools/launches/Launches.h"
#include "verify/capture/Folder.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace fpin {

Error RealLaunches::readLaunchFile() {
  if (Opts.LaunchesPath.empty())
    return Error::success();
  return LaunchFile::read(Opts.LaunchesPath).moveInto(File);
}

static bool isOfOneVersion(const YamlNode *Entry) { return Entry->find("of"); }

void RealLaunches::enrol(GpuRequest Request,
                         function_ref<Error(GpuRequest &)> Describe,
                         bool IsCaptured) {
  const ptx::Function &Kernel = *Request.Kernel;
  const std::string &Path = Request.Reference->build().source();
  std::vector<const YamlNode *> Entries =
      File ? File->entriesFor(Kernel.Name) : std::vector<const YamlNode *>();
  if (std::scoped_lock Guard(Lock); File)
    Matched.insert(Entries.begin(), Entries.end());
  erase_if(Entries, isOfOneVersion);
  bool IsWatched = IsCaptured && !Opts.RunCommand.empty();
  // A kernel that cannot be described says so when it is to be run.
  if (!Kernel.IsKernel || (Entries.empty() && !IsWatched) ||
      errorToBool(Describe(Request)))
    return;
  std::optional<bundle::Job> Job = expectedToOptional(describeJob(Request));
  if (!Job)
    return;
  std::vector<bundle::Launch> Own;
  for (const YamlNode *Entry : Entries) {
    Expected<bundle::Launch> Made = declaredLaunch(*Entry, *Job);
    if (Made) {
      Own.push_back(std::move(*Made));
    } else {
      Log.error("", Made.takeError());
      HasMistakes = true;
    }
  }
  std::scoped_lock Guard(Lock);
  Declared[&Kernel] = std::move(Own);
  if (!IsWatched)
    return;
  Job->Label = ptx::stableName(Kernel.Name);
  Watched &Known =
      Cuda.try_emplace(Job->Label, Watched{*Job, Path}).first->second;
  for (const bundle::Variable &V : Job->Variables)
    if (none_of(Known.Job.Variables, [&](const bundle::Variable &Each) {
          return Each.Name == V.Name;
        }))
      Known.Job.Variables.push_back(V);
}

void RealLaunches::reportUnmatched() const {
  if (!File)
    return;
  for (const YamlNode &Entry : File->entries())
    if (!Matched.contains(&Entry))
      Log.warn("", Entry.Where + ": no kernel of this run is called " +
                       Entry.find("kernel")->Text);
}

bundle::Bundle RealLaunches::wanted() const {
  bundle::Bundle All{{""}, {}};
  for (const Watched &Each : make_second_range(Cuda)) {
    bundle::Job &Job = All.Jobs.emplace_back(Each.Job);
    Job.Reference.Variables.resize(Job.Variables.size());
  }
  return All;
}

Expected<bool> RealLaunches::readRecorded(const std::string &Folder) {
  for (Watched &Each : make_second_range(Cuda))
    Each.Launched = false;
  std::string Lines =
      expectedToOptional(readFile(Folder + "/" + capture::LogFile))
          .value_or("");
  for (StringRef Line : split(Lines, '\n')) {
    auto [Label, Problem] = Line.split('\t');
    if (Label.empty() && !Problem.empty())
      return fail("--run cannot record CUDA launches: " + Problem);
    if (auto It = Cuda.find(Label.str()); It != Cuda.end()) {
      It->second.Launched = true;
      if (It->second.Problem.empty())
        It->second.Problem = Problem;
    }
  }
  std::set<std::string> Files;
  std::error_code Code;
  for (sys::fs::directory_iterator It(Folder, Code), End; It != End;
       It.increment(Code))
    if (StringRef(It->path()).ends_with(capture::LaunchSuffix))
      Files.insert(It->path());
  for (const std::string &Path : Files) {
    std::string Problem;
    std::optional<bundle::Bundle> One =
        bundle::parse(bundle::Blob::ofFile(Path).value_or(""), Problem);
    if (!One)
      return fail("cannot read a recorded launch: " + Problem);
    for (const bundle::Job &Job : One->Jobs)
      if (auto It = Cuda.find(Job.Label); It != Cuda.end())
        append_range(It->second.Job.Launches, Job.Launches);
  }
  for (const auto &[Name, Each] : Cuda)
    if (Each.Job.Launches.empty() && !Each.Problem.empty())
      Log.warn(Each.Source, "no launch of " + readableName(Name) +
                                " was kept: " + Each.Problem);
  return !Lines.empty();
}

void RealLaunches::supply(GpuRequest &Into) const {
  std::scoped_lock Guard(Lock);
  const ptx::Function &Kernel = *Into.Kernel;
  auto Sizes = map_range(Kernel.Parameters,
                         [](const ptx::Variable *V) { return V->Size; });
  // The program's function pointers mean nothing in another module.
  if (auto It = Cuda.find(ptx::stableName(Kernel.Name));
      It != Cuda.end() && !Into.Tile &&
      equal(Sizes, It->second.Job.ParameterSizes) &&
      !reachOf(Into.Reference->ptx(), Kernel).CallsIndirectly)
    append_range(Into.Launches, It->second.Job.Launches);
  if (auto It = Declared.find(&Kernel); It != Declared.end())
    append_range(Into.Launches, It->second);
}

bool RealLaunches::differByVersion(const ptx::Function &Kernel) const {
  return File && any_of(File->entriesFor(Kernel.Name), isOfOneVersion);
}

Error RealLaunches::supplyOwn(GpuRequest &Into, unsigned Version,
                              bool TakesShared) const {
  if (!File)
    return Error::success();
  // Entries pair in order, so those of one version come first.
  std::vector<const YamlNode *> Entries = File->entriesFor(Into.Kernel->Name);
  std::ranges::stable_partition(Entries, isOfOneVersion);
  for (const YamlNode *Entry : Entries) {
    const YamlNode *Of = Entry->find("of");
    if (Of ? Of->Text != (Version ? "new" : "old") : !TakesShared)
      continue;
    FPIN_TRY(Job, describeJob(Into));
    FPIN_TRY(Made, declaredLaunch(*Entry, Job));
    Into.Launches.push_back(std::move(Made));
    std::scoped_lock Guard(Lock);
    Matched.insert(Entry);
  }
  return Error::success();
}

std::optional<bool>
RealLaunches::wasLaunched(const ptx::Function &Kernel) const {
  auto It = Cuda.find(ptx::stableName(Kernel.Name));
  return It == Cuda.end() ? std::nullopt : It->second.Launched;
}

} // namespace fpin
