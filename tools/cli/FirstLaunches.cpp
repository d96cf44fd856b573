// `fpin launches`: writes a first launch file, for the user to correct.
#include "tools/cli/Commands.h"
#include "tools/languages/cuda/Builds.h"
#include "tools/languages/cuda/CudaUnit.h"
#include "tools/launches/LaunchSites.h"
#include "tools/project/SourceSet.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;

namespace fpin {
namespace {

std::string scalar(StringRef Text) {
  bool IsPlain = all_of(Text, [](char C) {
    return isNameCharacter(C) || StringRef(" .()+-*/").contains(C);
  });
  return IsPlain ? Text.str() : "\"" + yaml::escape(Text) + "\"";
}

std::string dimensions(const std::array<std::string, 3> &Formulas) {
  ArrayRef<std::string> Used = Formulas;
  while (Used.size() > 1 && Used.back() == "1")
    Used = Used.drop_back();
  return "[" + join(map_range(Used, scalar), ", ") + "]";
}

/// Enough for a thread each, and for a table with a dimension for each size.
uint64_t roomFor(const SizedLaunch &L) {
  constexpr uint64_t Least = 1 << 16, Most = 1 << 26;
  uint64_t Threads = 1, Table = 1;
  for (uint64_t Size : concat<const uint64_t>(L.Shape.Grid, L.Shape.Block))
    Threads *= Size;
  for (const auto &[Name, Size] : L.Chosen)
    if (none_of(L.Site.Block,
                [&](StringRef Formula) { return hasWord(Formula, Name); }))
      Table = SaturatingMultiply<uint64_t>(Table, Size);
  return std::clamp(4 * std::min(std::max(Threads, Table), Most), Least, Most);
}

std::string argument(const KernelSignature::Field &F, StringRef Given,
                     uint64_t Room) {
  std::string Range = isFloatType(F.Type) ? "range: [-2, 2]"
                      : F.Type == "bool"  ? "range: [0, 1]"
                                          : "range: [0, 7]";
  if (F.IsPointer)
    return "{elements: " + std::to_string(Room) + ", " + Range + "}  # " +
           F.Type;
  if (F.Type == "tex" || F.Type == "surf")
    return "{range: [0, 1]}";
  if (!Given.empty())
    return scalar(Given);
  return (isFloatType(F.Type) ? "0.3"
          : F.Type == "bool"  ? "true"
                              : "64") +
         std::string("  # a guess");
}

std::string entryFor(StringRef Name, KernelSignature Kernel,
                     const bundle::Job &Job) {
  std::vector<SizedLaunch> Sized = sizeLaunches(Kernel);
  if (Sized.empty()) {
    Kernel.Launches = {{}};
    Sized = sizeLaunches(Kernel);
  }
  const SizedLaunch &L = Sized[0];
  std::string Text =
      "  - kernel: " + scalar(Name) + "  # " +
      (L.Site.Where
           ? "as launched at " +
                 Position{L.Site.Where.File, L.Site.Where.Line}.str()
           : "no launch of it was found, so the grid and block are guesses") +
      "\n";
  std::vector<std::string> Sizes;
  for (const auto &[Size, Value] : L.Chosen)
    Sizes.push_back(Size + ": " + std::to_string(Value));
  if (!Sizes.empty())
    Text += "    sizes: {" + join(Sizes, ", ") + "}\n";
  std::array<std::string, 3> Grid = L.Site.Grid;
  for (std::string &Formula : Grid)
    if (expectedToOptional(evaluate(Formula, L.Chosen)).value_or(0) < 1)
      Formula = "1";
  Text += "    grid: " + dimensions(Grid) +
          "\n    block: " + dimensions(L.Site.Block) + "\n";
  if (L.Shape.SharedBytes)
    Text += "    shared: " + scalar(L.Site.SharedBytes) + "\n";
  for (auto [Index, F] : enumerate(Kernel.Fields))
    Text += (Index ? "" : "    arguments:\n") + ("      " + scalar(F.Name)) +
            ": " +
            argument(F, L.Shape.Known[Index] ? L.argumentOf(Kernel, Index) : "",
                     roomFor(L)) +
            "\n";
  StringRef Heading = "    variables:\n";
  for (const bundle::Variable &V : Job.Variables)
    if (V.NeedsValues)
      Text += std::exchange(Heading, "").str() + "      " +
              scalar(variableName(V.Name)) + ": {type: f32, range: [-2, 2]}\n";
  return Text;
}

Expected<std::vector<std::string>> entriesOf(const BuildSpec &Spec,
                                             RunContext &Run) {
  FPIN_TRY(Made, NvccBuild::create(Spec, Run.Store));
  CudaUnit Source(std::move(Made));
  FPIN_TRY(Built, Compiled::create(Source.build(), {}, {}));
  std::vector<std::string> Entries;
  std::vector<const ptx::Function *> Kernels = Built.entryPoints();
  for (const ptx::Function *Kernel : Kernels) {
    if (!Kernel->IsKernel)
      continue;
    FPIN_TRY(Signature, Source.signatureOf(*Kernel));
    FPIN_TRY(Job, describeJob({&Built, Kernel}));
    std::string Name = readableName(Kernel->Name);
    bool IsOverloaded = count_if(Kernels, [&](const ptx::Function *F) {
                          return readableName(F->Name) == Name;
                        }) > 1;
    if (Signature)
      Entries.push_back(
          entryFor(IsOverloaded ? ptx::stableName(Kernel->Name) : Name,
                   *Signature, Job));
    else
      Run.Log.notCovered(Spec.Source, "the signature of " + Name +
                                          " is not in the project's files");
  }
  return Entries;
}

} // namespace

Error runLaunches(Session &S, Report &Out) {
  RunContext &Run = S.Run;
  FPIN_TRY(Planner, BuildPlanner::create(S.Opts.Cuda, {S.Opts.TimeLimit},
                                         S.Targets, Run.Log));
  FPIN_TRY(Files,
           SourceSet::select(S.Tree, S.Opts.Paths, Planner.knownSources(),
                             /*IsForHook=*/false, Run.Log));
  Files.narrowTo(std::set{Language::Cuda});
  for (const std::string &Path : Files.Paths)
    if (languageOf(Path) != Language::Cuda)
      return fail(displayPath(realPath(Path)) + " is not a CUDA source");
  std::vector<BuildSpec> Specs;
  for (const std::string &File :
       concat<const std::string>(Files.Sources, Files.Headers)) {
    FPIN_TRY(Found, Planner.buildsOf(File));
    append_range(Specs, ArrayRef(Found).take_front());
  }
  std::vector<std::vector<std::string>> Entries(Specs.size());
  Run.Pool.forEach(Specs.size(), [&](size_t Index) {
    if (Expected<std::vector<std::string>> Own = entriesOf(Specs[Index], Run))
      Entries[Index] = std::move(*Own);
    else
      Run.Log.error(Specs[Index].Source, Own.takeError());
  });
  std::set<std::string> Seen;
  std::string Text;
  for (const std::vector<std::string> &Own : Entries)
    for (const std::string &Entry : Own)
      Text += Seen.insert(Entry).second ? Entry : "";
  if (Text.empty())
    return !Run.Log.hasErrors() ? fail("these files have no CUDA kernel")
                                : Error::success();
  Out.LaunchFile = "# For `fpin verify --launches`. The sizes, lengths and "
                   "ranges are guesses.\nversion: " +
                   std::to_string(LaunchFileVersion) + "\nlaunches:\n" + Text;
  return Error::success();
}

} // namespace fpin
