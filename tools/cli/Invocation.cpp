#include "tools/cli/Invocation.h"
#include "support/Parallel.h"
#include "support/Serial.h"
#include "tools/cli/Config.h"
#include "tools/cli/Rules.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace fpin {

std::vector<Variant> Invocation::variants(bool Others) const {
  if (!Others || !hasOtherBuilds())
    return {{unfusesAll() ? Fusion::Off : referenceFusion()}};
  std::vector<Variant> All = Active.Others;
  for (Variant &Each : All)
    if (Each.Switch == Fusion::AsConfigured)
      Each.Switch = referenceFusion();
  return All;
}

Error Invocation::start() {
  FPIN_TRY(Chosen, chooseRule(Opts));
  Active = std::move(Chosen);
  // Which files the preprocessor reads today is known for certain only by
  // running it.
  Store.RecallsEarlierRuns = Opts.Command == Options::Check;
  Out.Rule = {Active.Name,
              unfusesChosenSites()
                  ? "the result, and the original with just these sums unfused"
                  : Active.Agreement,
              unfusesAll() ? "fusion off" : "same flags",
              hasOtherBuilds() ? Active.OthersName : "",
              Active.ChangesBits || Opts.UnsafeFixes};
  if (!Opts.LaunchesPath.empty()) {
    FPIN_TRY(File, LaunchFile::read(Opts.LaunchesPath));
    Launches.File = std::move(File);
  }
  Out.WhyNoGpu = "--gpu off";
  Out.RulesRun = {Active.Name};
  for (const Pattern &Each : Active.Patterns)
    Out.RulesRun.insert(Each.Name);
  if (Opts.UseGpu == Options::GpuOff ||
      (Opts.UseGpu == Options::GpuAuto && Opts.Command == Options::Check &&
       Opts.RunCommand.empty()))
    return Error::success();
  Expected<Gpu> Found = Gpu::find();
  if (Found) {
    Device = std::move(*Found);
    Out.WhyNoGpu = unfusesChosenSites()
                       ? "no build has just these sums unfused, to compare with"
                       : "no kernel needed it";
    return Error::success();
  }
  Out.WhyNoGpu = "no GPU: " + toString(Found.takeError());
  return Opts.UseGpu == Options::GpuOn
             ? fail("--gpu on, but there is " + Out.WhyNoGpu)
             : Error::success();
}

Expected<std::optional<std::vector<std::vector<GpuResult>>>>
Invocation::runOnGpu(const bundle::Bundle &Jobs) {
  if (!Device || !runsOnGpu())
    return std::nullopt;
  FPIN_TRY(Results, Device->run(Jobs));
  for (auto [Index, Job] : enumerate(Results))
    for (GpuResult &Each : Job)
      // The runs that are not timed are those of a search, and go unreported.
      if (Each.Kind == GpuResult::Differs && Jobs.Jobs[Index].IsTimed)
        Each.Bundle = keepDifference(
            extractLaunch(Jobs, Index, Each.Launch.value_or(-1)));
  std::scoped_lock Guard(Lock);
  for (const std::vector<GpuResult> &Job : Results)
    for (const GpuResult &Each : Job) {
      if (Each.Kind == GpuResult::NotRun)
        Out.WhyNoGpu = Each.Detail;
      else
        Out.GpuName = Device->Name;
    }
  return std::move(Results);
}

std::string Invocation::keepDifference(const bundle::Bundle &One) {
  const bundle::Job &Job = One.Jobs[0];
  std::string Path =
      Store.pathFor(digest({Job.Label, Opts.RunCommand, Opts.LaunchesPath,
                            join(One.Cubins, "")})
                        .substr(0, 12) +
                    ".bundle");
  Error Failure = writeBundleTo(Path, One);
  if (!Failure)
    return Path;
  warn("", toString(std::move(Failure)));
  return "";
}

void Invocation::record(bundle::Bundle Jobs) {
  std::scoped_lock Guard(Lock);
  if (!Opts.BundlePath.empty() && !Jobs.Jobs.empty()) {
    std::string Key = Jobs.Jobs[0].Label + digest({Jobs.Cubins[0]});
    Recorded[Key] = std::move(Jobs);
  }
}

Error Invocation::writeBundle() {
  if (Opts.BundlePath.empty())
    return Error::success();
  bundle::Bundle All;
  for (bundle::Bundle &Part : make_second_range(Recorded))
    mergeBundles(std::move(Part), All);
  FPIN_CHECK(replaceFile(Opts.BundlePath, bundle::serialise(All)));
  Out.BundlePath = Opts.BundlePath;
  return Error::success();
}

void Invocation::error(const std::string &File, Error Failure) {
  constexpr size_t MaxLines = 20;
  std::string Message = toString(std::move(Failure));
  SmallVector<StringRef> Lines(split(Message, '\n'));
  if (Lines.size() > MaxLines) {
    Lines.resize(MaxLines);
    Lines.emplace_back("...");
  }
  std::scoped_lock Guard(Lock);
  Out.Errors.push_back({File, join(Lines, "\n")});
}

void Invocation::warn(const std::string &File, const Twine &Message) {
  std::scoped_lock Guard(Lock);
  Out.Warnings.push_back({File, Message.str()});
}

void Invocation::notCovered(const std::string &File, const Twine &Reason) {
  std::scoped_lock Guard(Lock);
  Out.NotCovered.push_back({File, Reason.str()});
}

void Invocation::forEach(size_t Count, function_ref<void(size_t)> Job,
                         function_ref<size_t(size_t)> Weight) {
  std::vector<std::pair<size_t, size_t>> Order;
  Order.reserve(Count);
  for (size_t Index = 0; Index < Count; ++Index)
    Order.emplace_back(Weight ? ~Weight(Index) : 0, Index);
  sort(Order);
  Bar.begin(Count);
  forEachIndex(Count, Opts.Threads, [&](size_t At) {
    Job(Order[At].second);
    Bar.advance();
  });
}

bool Invocation::isOffLimits(const std::string &File) const {
  return isExcluded(Opts, File) ||
         (!Opts.Root.empty() && !isUnder(File, Opts.Root));
}

void Invocation::watchInputsOf(Python &Interpreter) const {
  for (const std::string &Path : Interpreter.inputs())
    Store.watch(Path);
  // These choose the interpreter behind pyenv's `python3`.
  Store.watch(realPath(".python-version"));
  if (std::optional<std::string> Pyenv = sys::Process::GetEnv("PYENV_ROOT"))
    Store.watch(*Pyenv + "/version");
}

/// Starting the driver takes longer than a check that the cache answers.
static std::string architectureOfLocalGpu(const Cache &Store) {
  std::set<std::string> Devices;
  std::error_code Code;
  for (sys::fs::directory_iterator It("/dev", Code), End; It != End && !Code;
       It.increment(Code))
    if (StringRef(It->path()).starts_with("/dev/nvidia"))
      Devices.insert(It->path());
  std::string Key = digest({toBytes(
      Devices, sys::Process::GetEnv("CUDA_VISIBLE_DEVICES"),
      sys::Process::GetEnv("CUDA_DEVICE_ORDER"),
      expectedToOptional(readFile("/proc/sys/kernel/random/boot_id")))});
  return expectedToOptional(Store.getOrCompute(Key,
                                               []() -> Expected<std::string> {
                                                 FPIN_TRY(Found, Gpu::find());
                                                 return Found.Architecture;
                                               }))
      .value_or("");
}

std::string Invocation::defaultArchitecture() {
  std::call_once(HasSoughtGpu, [&] {
    if (Device)
      LocalArchitecture = Device->Architecture;
    else if (Opts.Command == Options::Check && Opts.UseGpu == Options::GpuAuto)
      LocalArchitecture = architectureOfLocalGpu(Store);
  });
  bool IsLocal = !LocalArchitecture.empty();
  std::string Name = IsLocal ? LocalArchitecture : "sm_90";
  std::scoped_lock Guard(Lock);
  Out.TargetNote =
      Name + (IsLocal ? ", the local GPU's" : ", the default without a GPU") +
      "; --arch chooses others";
  return Name;
}

std::vector<std::string> Invocation::tritonArchitectures() {
  std::vector<std::string> Names;
  Names.reserve(Opts.Architectures.size());
  for (const Architecture &Each : Opts.Architectures)
    Names.push_back(Each.Real);
  return Names.empty() ? std::vector{defaultArchitecture()} : Names;
}

Report Invocation::finish() {
  Bar.clear();
  Store.prune();
  return std::move(Out);
}

KernelReport describe(const Compiled &C, const ptx::Function &Kernel,
                      unsigned Build) {
  KernelReport K;
  K.Name = readableName(Kernel.Name);
  K.SourceName = sourceName(Kernel.Name);
  K.Symbol = Kernel.Name;
  K.Build = Build;
  K.HasFloatAtomics = hasFloatAtomics(C.ptx(), Kernel);
  K.Before = C.cubin().costOf(Kernel.Name);
  return K;
}

} // namespace fpin
