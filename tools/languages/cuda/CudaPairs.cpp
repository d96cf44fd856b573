#include "tools/languages/cuda/CudaPairs.h"
#include "support/Process.h"
#include "tools/languages/cuda/CudaUnit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace fpin {

namespace {

/// Makes the include paths that lead into one folder lead into the other.
void redirect(BuildSpec &Spec, const std::string &From, const std::string &To) {
  mapIncludePaths(Spec.Flags, [&](StringRef Given) {
    std::string Path = realPath(Given, Spec.Directory);
    // One folder may lie inside the other.
    return liesIn(Path, From) && !(isUnder(To, From) && liesIn(Path, To))
               ? To + Path.substr(From.size())
               : Given.str();
  });
}

const Dependency *firstRead(const Build &B,
                            function_ref<bool(const std::string &)> Test) {
  auto It = find_if(B.dependencies(),
                    [&](const Dependency &File) { return Test(File.Real); });
  return It == B.dependencies().end() ? nullptr : &*It;
}

Error applyNewBuild(const CudaOptions &Opts, BuildSpec &Spec) {
  FPIN_TRY(Added,
           NvccFlags::parse(splitShellWords(Opts.NewFlags), realPath(".")));
  append_range(Spec.Flags, Added.Flags);
  if (Added.Architectures.size() > 1 || !Added.ArchitectureSet.empty() ||
      (Added.Architectures.empty() && !Added.WithoutMachineCode.empty()))
    return fail(
        "--new-flags may name one architecture, which must have machine code");
  if (!Added.Architectures.empty()) {
    Spec.Target = Added.Architectures[0];
    Spec.Virtuals.clear();
  }
  if (Opts.NewNvcc.empty())
    return Error::success();
  ErrorOr<std::string> Nvcc = sys::findProgramByName(Opts.NewNvcc);
  if (!Nvcc || !sys::fs::can_execute(*Nvcc))
    return fail("--new-nvcc names " + Opts.NewNvcc +
                ", which is not a program");
  Spec.Nvcc = absolutePath(*Nvcc);
  return Error::success();
}

/// Another compiler or architecture leaves the host's code as it is.
bool haveSameHostCode(const NvccBuild &A, const NvccBuild &B) {
  return A.spec().Flags == B.spec().Flags &&
         llvm::equal(A.dependencies(), B.dependencies(),
                     [&](const Dependency &X, const Dependency &Y) {
                       return A.textRead(X.Real) == B.textRead(Y.Real);
                     });
}

Error findLaunchChanges(CudaUnit &Old, CudaUnit &New, ProblemLog &Log) {
  std::array<ArrayRef<HostLaunch>, 2> Launches;
  for (auto [Version, Own] : zip(std::array{&Old, &New}, Launches)) {
    Expected<const ParseResult &> Host = Version->hostSide();
    if (!Host)
      return Host.takeError();
    Own = Host->Launches;
    for (const UnreadCode &Each : Host->Unread)
      Log.notCovered(Each.Where.File,
                     "Clang cannot read line " + Twine(Each.Where.Line) +
                         ", so of the launches in " + Each.Function +
                         " only the text is compared: " + Each.Message);
  }
  New.LaunchChanges = compareLaunches(Launches[0], Launches[1]);
  return Error::success();
}

/// Empty if the change cannot reach this build.
Expected<UnitPair> pairOf(const BuildSpec &Spec, const std::string &File,
                          const Versions &Both, const CudaOptions &Opts,
                          const Workspace &Tree, RunContext &Run) {
  const Cache &Store = Run.Store;
  const std::string &Old = Both.Old, &New = Both.New;
  BuildSpec Before = Spec, After = Spec;
  Before.Source = File;
  After.Source = Both.twinOf(File);
  bool AreFolders = Old != New && sys::fs::is_directory(Old);
  if (AreFolders) {
    redirect(Before, New, Old);
    redirect(After, Old, New);
  }
  FPIN_CHECK(applyNewBuild(Opts, After));
  bool IsSameBuild = Before == After;
  FPIN_TRY(Now, NvccBuild::create(After, Store, Tree.overlay()));
  if (!Both.Wanted.empty() && !firstRead(Now, [&](const std::string &Each) {
        return Both.Wanted.contains(Each);
      }))
    return UnitPair();
  if (Both.Past && IsSameBuild && !firstRead(Now, [&](const std::string &Each) {
        return Both.Past->hasChanged(Each);
      }))
    return UnitPair();
  Expected<NvccBuild> Then =
      NvccBuild::create(Before, Store, Both.Past ? &Both.Past->Then : nullptr);
  if (!Then)
    return fail((Both.Past ? "as of " + Both.RevisionName + ": " : "") +
                toString(Then.takeError()));
  // A header that both versions took from one folder would hide its change.
  for (auto [Made, Own, Other] :
       {std::tuple{&*Then, Old, New}, {&Now, New, Old}})
    if (const Dependency *Stray =
            firstRead(*Made, [&](const std::string &Each) {
              return AreFolders && isUnder(Each, Other) &&
                     (!isUnder(Each, Own) || isUnder(Other, Own));
            }))
      return fail(displayPath(Made->source()) + " includes " +
                  displayPath(Stray->Real) + ", which is the other version's");
  bool IsSameHost = haveSameHostCode(*Then, Now);
  auto First = std::make_unique<CudaUnit>(std::move(*Then)),
       Second = std::make_unique<CudaUnit>(std::move(Now));
  if (!IsSameHost)
    FPIN_CHECK(findLaunchChanges(*First, *Second, Run.Log));
  return UnitPair{std::move(First), std::move(Second)};
}

} // namespace

std::vector<UnitPair> pairCudaBuilds(const Versions &Both,
                                     const CudaOptions &Opts,
                                     BuildPlanner &Planner,
                                     const Workspace &Tree, RunContext &Run) {
  std::set<std::string> Known = Planner.knownSources();
  std::vector<std::pair<std::string, BuildSpec>> Specs;
  for (const std::string &File : filesIn(Language::Cuda, Both.Sources)) {
    if (!sys::fs::exists(Both.twinOf(File))) {
      Run.Log.notCovered(File, "the new version has no such file");
      continue;
    }
    // A database knows one of the two, and its flags serve both.
    if (auto Found =
            Planner.buildsOf(Known.contains(File) ? File : Both.twinOf(File)))
      for (const BuildSpec &Spec : *Found)
        Specs.emplace_back(File, Spec);
    else
      Run.Log.error("", Found.takeError());
  }
  std::vector<UnitPair> Pairs(Specs.size());
  Run.Pool.forEach(Specs.size(), [&](size_t Index) {
    if (Expected<UnitPair> Pair = pairOf(
            Specs[Index].second, Specs[Index].first, Both, Opts, Tree, Run))
      Pairs[Index] = std::move(*Pair);
    else
      Run.Log.error("", Pair.takeError());
  });
  erase_if(Pairs, [](const UnitPair &Pair) { return !Pair[1]; });
  return Pairs;
}

} // namespace fpin
