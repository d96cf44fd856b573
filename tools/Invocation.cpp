#include "tools/Invocation.h"
#include "tools/Rules.h"
#include "verify/Symbols.h"
#include "llvm/ADT/StringExtras.h"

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
  if (Opts.UseGpu == Options::GpuOff)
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
  Error Cause = writeBundleTo(Path, One);
  if (!Cause)
    return Path;
  warn("", toString(std::move(Cause)));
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

void Invocation::error(const std::string &File, Error Cause) {
  constexpr size_t MaxLines = 20;
  std::string Message = toString(std::move(Cause));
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

void Invocation::progress(const Twine &Message) {
  std::scoped_lock Guard(Lock);
  if (errs().is_displayed())
    errs() << "fpin: " << Message << "\n";
}

std::string Invocation::defaultArchitecture() {
  std::string Name = Device ? Device->Architecture : "sm_90";
  std::scoped_lock Guard(Lock);
  Out.TargetNote =
      Name + (Device ? ", the local GPU's" : ", the default without a GPU") +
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
  for (std::vector<FileProblem> *List :
       {&Out.Errors, &Out.Warnings, &Out.NotCovered}) {
    sort(*List);
    List->erase(unique(*List), List->end());
  }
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
