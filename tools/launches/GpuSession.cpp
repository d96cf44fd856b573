#include "tools/launches/GpuSession.h"
#include "support/Serial.h"
#include "verify/gpu/Jobs.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace fpin {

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

Error GpuSession::open(Purpose Wanted) {
  Use = Wanted;
  if (Opts.Use == GpuOptions::Off ||
      (Opts.Use == GpuOptions::Auto && Use == Purpose::Target))
    return Error::success();
  Expected<Gpu> Found = Gpu::find();
  if (Found) {
    Device = std::move(*Found);
    Summary.WhyNone = "no kernel needed it";
    return Error::success();
  }
  Summary.WhyNone = "no GPU: " + toString(Found.takeError());
  return Opts.Use == GpuOptions::On
             ? fail("--gpu on, but there is " + Summary.WhyNone)
             : Error::success();
}

void GpuSession::withhold(StringRef Why) {
  if (compares())
    Summary.WhyNone = Why;
  Use = std::min(Use, Purpose::Program);
}

std::string GpuSession::architecture() const {
  if (Device)
    return Device->Architecture;
  return Use == Purpose::Target && Opts.Use == GpuOptions::Auto
             ? architectureOfLocalGpu(Run.Store)
             : "";
}

Expected<GpuSession::Results> GpuSession::run(const bundle::Bundle &Jobs,
                                              StringRef Origin) {
  if (!compares())
    return Results();
  FPIN_TRY(Found, Device->run(Jobs));
  for (auto [Index, Job] : enumerate(Found))
    for (GpuResult &Each : Job)
      // The runs that are not timed are those of a search, and go unreported.
      if (Each.Kind == GpuResult::Differs && Jobs.Jobs[Index].IsTimed)
        Each.Bundle = keepDifference(
            extractLaunch(Jobs, Index, Each.Launch.value_or(-1)), Origin);

  std::scoped_lock Guard(Lock);
  for (const std::vector<GpuResult> &Job : Found)
    for (const GpuResult &Each : Job) {
      if (Each.Kind == GpuResult::NotRun)
        Summary.WhyNone = Each.Detail;
      else
        Summary.Name = Device->Name;
    }
  return std::move(Found);
}

std::string GpuSession::keepDifference(const bundle::Bundle &One,
                                       StringRef Origin) {
  std::string Path = Run.Store.pathFor(
      digest({One.Jobs[0].Label, Origin, join(One.Cubins, "")}).substr(0, 12) +
      ".bundle");
  Error Failure = writeBundleTo(Path, One);
  if (!Failure)
    return Path;
  Run.Log.warn("", toString(std::move(Failure)));
  return "";
}

void GpuSession::keep(bundle::Bundle Jobs) {
  std::scoped_lock Guard(Lock);
  if (!Opts.BundlePath.empty() && !Jobs.Jobs.empty()) {
    std::string Key = Jobs.Jobs[0].Label + digest({Jobs.Cubins[0]});
    Kept[Key] = std::move(Jobs);
  }
}

Error GpuSession::writeBundle() {
  if (Opts.BundlePath.empty())
    return Error::success();
  bundle::Bundle All;
  for (bundle::Bundle &Part : make_second_range(Kept))
    mergeBundles(std::move(Part), All);
  FPIN_CHECK(replaceFile(Opts.BundlePath, bundle::serialise(All)));
  Summary.BundlePath = Opts.BundlePath;
  return Error::success();
}

} // namespace fpin
