#include "tools/languages/cuda/CudaFrontend.h"
#include "support/Process.h"
#include "support/Serial.h"
#include "tools/languages/cuda/Bystanders.h"
#include "tools/languages/cuda/CudaPairs.h"
#include "tools/languages/cuda/CudaReading.h"
#include "tools/languages/cuda/CudaUnit.h"
#include "tools/languages/cuda/HostIncluders.h"
#include "tools/languages/cuda/PtxPairs.h"
#include "tools/project/Tree.h"
#include "verify/compile/Toolchain.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {

namespace {

/// How to say that a file which nobody named is not covered. It may need flags
/// that this run lacks.
std::string excuseFor(const std::string &Source,
                      const std::set<std::string> &Needed) {
  if (Needed.empty())
    return "";
  if (Needed.contains(Source))
    return "no source includes it, and it cannot be built here: ";
  return "it may include " + displayPath(*Needed.begin()) +
         (Needed.size() > 1 ? " or another edited file" : "") +
         ", but cannot be built here: ";
}

/// Where the helpers of \p File must be: where it includes them from already,
/// or else beside a header, which may be installed without the rest of the
/// tree. Empty if any place serves.
std::string helperFileOf(const std::string &File, StringRef Text) {
  StringRef Folder = sys::path::parent_path(File);
  for (StringRef Line : split(Text, '\n'))
    if (StringRef Name = Line.split('"').second.split('"').first;
        Line.starts_with("#include") &&
        is_contained({DefaultHelperFile, SecondHelperFile},
                     sys::path::filename(Name)))
      if (std::string Path = realPath(Name, Folder); sys::fs::exists(Path))
        return Path;
  if (!isHeader(File))
    return "";
  std::string Path = realPath(DefaultHelperFile, Folder);
  return File.ends_with(".h") &&
                 isForCxxAlone(expectedToOptional(readFile(Path)).value_or(""))
             ? realPath(SecondHelperFile, Folder)
             : Path;
}

class CudaFrontend : public Frontend {
public:
  CudaFrontend(CudaOptions Opts, BuildOptions Limits, BuildPlanner Planner,
               const Workspace &Tree, const ArchitectureChoice &Targets,
               RunContext &Run)
      : Opts(std::move(Opts)), Limits(std::move(Limits)),
        Planner(std::move(Planner)), Tree(Tree), Targets(Targets), Run(Run) {}

  Language language() const override { return Language::Cuda; }
  const Speller &speller() const override { return cudaSpeller(); }
  std::set<std::string> knownSources() const override {
    return Planner.knownSources();
  }

  Expected<Loaded> load(const SourceSet &Files) override {
    std::string Missing = Limits.MayLackCompiler ? Planner.whyNoToolkit() : "";
    Loaded Result =
        Missing.empty() ? loadBuilds(Files) : withoutCompiler(Files, Missing);
    for (const std::string &File : Files.HeadersInFolders)
      if (!Included.contains(File) && !Result.Unbuilt.contains(File) &&
          hasDeviceCode(File))
        Run.Log.notCovered(File, "no build that was checked includes it");
    return Result;
  }

  /// An edit to a header must hold in every build that includes it.
  Loaded loadCompanions(ArrayRef<const Site *> Sites,
                        const SourceSet &Files) override {
    std::set<std::string> Edited;
    for (const Site *S : Sites)
      Edited.merge(S->files());
    Loaded Result;
    std::erase_if(Unasked, [&](const std::unique_ptr<Unit> &U) {
      return !readsAny(U->build(), Edited);
    });
    Result.Units = std::move(Unasked);
    if (Edited.empty() ||
        (Planner.hasDatabase() && all_of(Edited, isCudaSource)))
      return Result;
    // The cache does not watch the whole checkout.
    Run.Store.markUnrepeatable();
    NamesakeGuess Guess{FirstBuild->searchPath()};
    addUnits(Planner.includersOf(Edited, Files.Roots, &Guess), Edited, Result);
    keepCompanions(Sites, Edited, Result);
    std::erase_if(Edited, isCudaSource);
    if (!Edited.empty())
      Result.ReadOnHost =
          Hosts.find(Edited, Files.Roots, Planner, *FirstBuild, Guess);
    for (auto &[Header, Others] : Guess.PassedOver) {
      std::erase_if(Others, [&](const std::string &File) {
        return Visited.contains(File) || Included.contains(File);
      });
      if (!Others.empty())
        Run.Log.notCovered(
            Header, counted(Others.size(), "file") +
                        " may include it, but seemed to mean another header of "
                        "its name, such as " +
                        displayPath(*Others.begin()) + "; -p settles that");
    }
    Result.AlsoRead.merge(Hosts.files());
    return Result;
  }

  std::vector<Breakage> breakagesBy(const FileTexts &Edited,
                                    const HelperPlacement &Helpers) override {
    std::vector<Breakage> Found = Hosts.breakagesBy(Edited, Helpers);
    append_range(Found, Unreached.breakagesBy(Edited, Helpers));
    for (const auto &[Path, Text] : Edited)
      if (Error Beyond = languageOf(Path) == language() ? checkSourceText(Text)
                                                        : Error::success())
        Found.push_back(
            {{Path}, "with the rewrite, " + toString(std::move(Beyond))});
    return Found;
  }

  Expected<std::vector<UnitPair>> loadPairs(const Versions &Both) override {
    if (isPtx(Both.Old)) {
      std::vector<std::string> Named;
      for (const Architecture &Each : Targets.given())
        Named.push_back(Each.Real);
      return pairPtxBuilds(Both, Named, Limits.TimeLimit, Run);
    }
    return pairCudaBuilds(Both, Opts, Planner, Tree, Run);
  }

  std::set<std::string> flagFiles() const override {
    return Planner.flagFiles();
  }

  void read(const std::set<std::string> &Files, bool LacksCompiler,
            SiteReader &Into) override {
    bool HasNvcc = !LacksCompiler && !errorToBool(findNvcc().takeError());
    std::vector<BuildSpec> Specs;
    for (const std::string &File : filesIn(language(), Files)) {
      if (!HasNvcc)
        Specs.push_back({File, realPath("."), "", Opts.CompilerFlags});
      else if (Expected<std::vector<BuildSpec>> Found = Planner.buildsOf(File))
        append_range(Specs, *Found);
      else
        Into.fail(File, Found.takeError());
    }
    if (!HasNvcc && !LacksCompiler && !Specs.empty())
      Run.Log.warn("", "there is no nvcc, so CUDA was read without its "
                       "headers, and candidates may be missing");

    // As an editor or a commit has. A file's headers take tens of megabytes.
    constexpr size_t FewFiles = 4;
    Run.Pool.forEach(Specs.size(), [&](size_t Index) {
      const std::string &Source = Specs[Index].Source;
      Run.Pool.say("reading " + displayPath(Source));
      Expected<ParseResult> Found =
          readCuda(Specs[Index], Tree, Run.Store, Specs.size() <= FewFiles);
      if (!Found)
        return Into.fail(Source, Found.takeError());
      // Without the toolkit's headers, errors are to be expected.
      if (HasNvcc)
        logUnread(Found->Unread, Run.Log);
      erase_if(Found->Sites, [&](const Site &S) {
        return helpersIn(Found->Texts.at(S.Where.File)).contains(S.Text);
      });
      Into.take(Source, Found->Sites, Found->Texts);
    });
  }

  Error placeHelpers(ArrayRef<std::string> Users, const HelperOptions &Helpers,
                     HelperPlacement &Into) const override {
    std::map<std::string, std::string> Paths;
    std::vector<std::string> Sources;
    for (const std::string &File :
         std::set<std::string>(Users.begin(), Users.end())) {
      FPIN_TRY(Text, Tree.read(File));
      if (std::string Own = helperFileOf(File, Text); !Own.empty())
        Paths[File] = Own;
      else
        Sources.push_back(File);
    }
    for (const std::string &File : Sources)
      Paths[File] =
          sharedHelperPath(Sources, DefaultHelperFile,
                           projectRootOf(Sources[0]), Tree.Bounds.Root);
    for (const auto &[File, Path] : Paths) {
      FPIN_TRY(Placed, placeHelperFile(Helpers, Path));
      if (Placed)
        Into.ByFile[File] = *Placed;
    }
    return Error::success();
  }

  std::string fingerprint(const SourceSet &Files, bool) override {
    std::set<std::string> Includers =
                              Planner.includersOf(Files.Headers, Files.Roots),
                          Sources = filesIn(language(), Files.Sources);
    std::string Bytes;
    for (const std::string &File :
         concat<const std::string>(Includers, Sources, Files.Headers))
      Bytes +=
          toBytes(expectedToOptional(Planner.buildsOf(File, /*Quietly=*/true)));
    std::optional<std::string> Nvcc = expectedToOptional(findNvcc());
    return Bytes +
           toBytes(Nvcc, expectedToOptional(findNvdisasm(Nvcc.value_or(""))));
  }

private:
  bool hasDeviceCode(const std::string &File) const {
    std::string Text = expectedToOptional(Tree.read(File)).value_or("");
    return StringRef(Text).contains("__global__") ||
           StringRef(Text).contains("__device__");
  }

  Loaded withoutCompiler(const SourceSet &Files, const std::string &Why) {
    Loaded Result{.Unbuilt = filesIn(language(), Files.Sources)};
    for (const std::string &File :
         concat<const std::string>(Files.Headers, Files.HeadersInFolders))
      if (hasDeviceCode(File))
        Result.Unbuilt.insert(File);
    if (!Result.Unbuilt.empty())
      Run.Log.warn("", counted(Result.Unbuilt.size(), "CUDA file") +
                           " could only be read, and not compiled: " + Why);
    return Result;
  }

  Loaded loadBuilds(const SourceSet &Files) {
    std::set<std::string> Headers = Files.Headers;
    Loaded Result{.Scope = Headers};
    addUnits(filesIn(language(), Files.Sources), {}, Result);
    Result.Scope.insert(Included.begin(), Included.end());
    addUnits(Planner.includersOf(Headers, Files.Roots), Headers, Result);

    // A header that nothing includes may still compile by itself. One that
    // nobody named need not.
    std::erase_if(Headers, [&](const std::string &File) {
      return Included.contains(File) ||
             (Files.IsAutomatic && !hasDeviceCode(File));
    });
    addUnits(Headers, Files.IsAutomatic ? Headers : std::set<std::string>(),
             Result);
    setUnaskedAside(Result);
    return Result;
  }

  /// Takes the units for which \p Goes holds out of \p From.
  std::vector<std::unique_ptr<Unit>>
  extract(Loaded &From, function_ref<bool(const NvccBuild &)> Goes) {
    std::vector<std::unique_ptr<Unit>> Taken(From.Units.size());
    Run.Pool.forEach(Taken.size(), [&](size_t Index) {
      if (Goes(static_cast<CudaUnit &>(*From.Units[Index]).build()))
        Taken[Index] = std::move(From.Units[Index]);
    });
    erase(From.Units, nullptr);
    erase(Taken, nullptr);
    return Taken;
  }

  /// A build that lacks the name of each wanted kernel is at most a companion.
  void setUnaskedAside(Loaded &From) {
    if (Limits.OnlyKernels.empty())
      return;
    Unasked = extract(From, [&](const NvccBuild &B) {
      std::string Text = expectedToOptional(B.preprocess({})).value_or("");
      return none_of(Limits.OnlyKernels, [&](StringRef Name) {
        return hasWord(Text, identifierOf(Name));
      });
    });
    // The error for a wrong name offers the nearest of all kernels.
    if (From.Units.empty())
      From.Units = std::exchange(Unasked, {});
  }

  /// \p From reads \p Edited files. Its other builds become bystanders, and a
  /// header that would need too many companions is no longer edited.
  void keepCompanions(ArrayRef<const Site *> Sites,
                      std::set<std::string> &Edited, Loaded &From) {
    auto BuildOf = [&](size_t Index) -> const NvccBuild & {
      return static_cast<CudaUnit &>(*From.Units[Index]).build();
    };
    std::vector<std::set<std::string>> Reached(From.Units.size());
    Run.Pool.forEach(Reached.size(), [&](size_t Index) {
      Reached[Index] = filesReachedBy(BuildOf(Index), Sites);
    });
    std::map<std::string, std::set<std::string>> Reachers;
    for (auto [Index, Files] : enumerate(Reached))
      for (const std::string &File : Files)
        Reachers[File].insert(BuildOf(Index).source());
    // Someone who names one file does not expect the whole project to be built.
    constexpr size_t MaxCompanions = 32;
    for (const auto &[File, Sources] : Reachers)
      if (!Planner.hasDatabase() && isHeader(File) &&
          Sources.size() > MaxCompanions) {
        From.WidelyRead[File] = Sources.size();
        Edited.erase(File);
      }

    for (auto [Index, U, Files] : enumerate(From.Units, Reached)) {
      if (any_of(Files, [&](const std::string &File) {
            return Edited.contains(File);
          }))
        continue;
      if (readsAny(U->build(), Edited)) {
        Unreached.add(BuildOf(Index));
        From.Bystanders.insert(U->build().source());
        for (const Dependency &File : U->build().dependencies())
          From.AlsoRead.insert(File.Real);
      }
      U.reset();
    }
    erase(From.Units, nullptr);
    if (Unreached.size())
      Run.Pool.progress().announce(
          counted(Unreached.size(), "build") +
          " with an edited header will only be checked, since no kernel there "
          "reaches an edit");
  }

  /// If there are any \p Needed, a build that includes none is dropped.
  void addUnits(const std::set<std::string> &Sources,
                const std::set<std::string> &Needed, Loaded &Into) {
    auto Fail = [&](const std::string &Source, Error Failure) {
      logFailure(Source, excuseFor(Source, Needed), std::move(Failure), Run);
    };
    std::vector<BuildSpec> Specs;
    for (const std::string &Source : Sources) {
      if (Visited.contains(Source))
        continue;
      if (Expected<std::vector<BuildSpec>> Found = Planner.buildsOf(Source))
        append_range(Specs, *Found);
      else
        Fail(Source, Found.takeError());
      if (Needed.empty())
        Visited.insert(Source);
    }

    std::vector<std::unique_ptr<CudaUnit>> New(Specs.size());
    Run.Pool.forEach(Specs.size(), [&](size_t Index) {
      Run.Pool.say("preprocessing " + displayPath(Specs[Index].Source));
      Expected<NvccBuild> B =
          NvccBuild::create(Specs[Index], Run.Store, Tree.overlay());
      if (!B)
        Fail(Specs[Index].Source, B.takeError());
      else if (Needed.empty() || readsAny(*B, Needed))
        New[Index] = std::make_unique<CudaUnit>(std::move(*B));
    });
    erase(New, nullptr);
    if (!FirstBuild && !New.empty())
      FirstBuild.emplace(New[0]->build());
    for (std::unique_ptr<CudaUnit> &U : New) {
      U->IfItFails = excuseFor(U->build().source(), Needed);
      Visited.insert(U->build().source());
      for (const Dependency &File : U->build().dependencies())
        Included.insert(File.Real);
      Into.Units.push_back(std::move(U));
    }
  }

  CudaOptions Opts;
  BuildOptions Limits;
  BuildPlanner Planner;
  const Workspace &Tree;
  const ArchitectureChoice &Targets;
  RunContext &Run;
  /// The sources that have their builds, and the files that those read.
  std::set<std::string> Visited, Included;
  /// It lends its compiler and its flags to host files that have none.
  std::optional<NvccBuild> FirstBuild;
  std::vector<std::unique_ptr<Unit>> Unasked;
  Bystanders Unreached{Run};
  HostIncluders Hosts{Run};
};

} // namespace

Expected<std::unique_ptr<Frontend>> cudaFrontend(CudaOptions Opts,
                                                 const BuildOptions &Limits,
                                                 const Workspace &Tree,
                                                 ArchitectureChoice &Targets,
                                                 RunContext &Run) {
  FPIN_TRY(Planner, BuildPlanner::create(Opts, Limits, Targets, Run.Log));
  return std::make_unique<CudaFrontend>(std::move(Opts), Limits,
                                        std::move(Planner), Tree, Targets, Run);
}

} // namespace fpin
