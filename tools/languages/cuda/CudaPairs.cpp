#include "tools/languages/cuda/CudaPairs.h"
#include "support/Process.h"
#include "tools/languages/cuda/CudaUnit.h"
#include "tools/project/Tree.h"
#include "llvm/ADT/StringExtras.h"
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

/// Without the line markers, which spell a path as it was reached.
Expected<std::string> codeOf(const NvccBuild &B) {
  FPIN_TRY(Text, B.preprocess({}));
  std::string Code;
  for (StringRef Line : split(Text, '\n'))
    if (!Line.starts_with("# "))
      Code += Line;
  return Code;
}

Error checkPastIsKnown(const NvccBuild &B, const Revision &Past) {
  for (const std::string &File : Past.Unreadable)
    if (firstRead(B, [Real = realPath(File)](const std::string &Each) {
          return Each == Real;
        }))
      return fail(displayPath(File) +
                  " changed, and --git cannot read the past of a link or "
                  "of a data file over 1 MiB; compare two checkouts with `fpin "
                  "verify OLD NEW`");
  return Error::success();
}

/// A build may have made untracked files, and today's flags may lead to a
/// renamed one. They are lent only if the old version cannot do without.
Expected<NvccBuild> buildAsOf(const Revision &Past, const BuildSpec &Spec,
                              RunContext &Run) {
  BuildSpec AsNamed = Spec;
  if (auto It = Past.Renamed.find(Spec.Source); It != Past.Renamed.end())
    AsNamed.Source = It->second;
  if (std::optional<NvccBuild> Exact = expectedToOptional(
          NvccBuild::create(AsNamed, Run.Store, &Past.Exact)))
    return std::move(*Exact);
  FPIN_TRY(Helped, NvccBuild::create(Spec, Run.Store, &Past.Then));
  for (const Dependency &File : Helped.dependencies())
    if (Past.Added.contains(File.Real))
      Run.Log.notCovered(
          File.Real,
          "git does not track it, so both versions read today's text");
  return std::move(Helped);
}

/// A source that nobody named may need flags that this run lacks.
void logPairFailure(const std::string &File, Error Failure,
                    const Versions &Both, ProblemLog &Log) {
  if (!Both.Past || !Both.Doubtful.contains(File))
    return Log.error("", std::move(Failure));
  std::string Why = toString(std::move(Failure));
  if (any_of(Both.Past->touched(), isHeader))
    Log.notCovered(
        File, "it may read a changed header, but cannot be built here: " + Why);
}

/// How the two versions of one build are made.
struct SpecPair {
  std::string File;
  BuildSpec Before, After;
};

/// Empty if the change cannot reach this build.
Expected<UnitPair> pairOf(SpecPair Specs, const Versions &Both,
                          const CudaOptions &Opts, const Workspace &Tree,
                          RunContext &Run) {
  const Cache &Store = Run.Store;
  const std::string &Old = Both.Old, &New = Both.New;
  auto &[File, Before, After] = Specs;
  Before.Source = File;
  After.Source = Both.twinOf(File);
  bool AreFolders = Old != New && sys::fs::is_directory(Old);
  if (AreFolders) {
    redirect(Before, New, Old);
    redirect(After, Old, New);
  }
  FPIN_CHECK(applyNewBuild(Opts, After));
  bool IsSameBuild = Before == After;
  Expected<NvccBuild> Today = NvccBuild::create(After, Store, Tree.overlay());
  if (!Today) {
    logPairFailure(File, Today.takeError(), Both, Run.Log);
    return UnitPair();
  }
  NvccBuild &Now = *Today;
  if (!Both.Wanted.empty() && !firstRead(Now, [&](const std::string &Each) {
        return Both.Wanted.contains(Each);
      }))
    return UnitPair();
  const std::optional<Revision> &Past = Both.Past;
  if (Past)
    FPIN_CHECK(checkPastIsKnown(Now, *Past));
  auto HasChanged = [&](const std::string &Each) {
    return Past && Past->hasChanged(Each);
  };
  bool SeemsApart = Past && IsSameBuild && !firstRead(Now, HasChanged);
  // A file that comes or goes can change what an #include finds.
  if (SeemsApart && Past->Exact.Missing.empty() && Past->Deleted.empty())
    return UnitPair();
  Expected<NvccBuild> Then =
      Past ? buildAsOf(*Past, Before, Run) : NvccBuild::create(Before, Store);
  if (!Then)
    return fail((Both.Past ? "as of " + Both.RevisionName + ": " : "") +
                toString(Then.takeError()));
  if (Past)
    FPIN_CHECK(checkPastIsKnown(*Then, *Past));
  if (SeemsApart && !firstRead(*Then, HasChanged)) {
    FPIN_TRY(OldCode, codeOf(*Then));
    FPIN_TRY(NewCode, codeOf(Now));
    if (OldCode == NewCode)
      return UnitPair();
  }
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
  bool IsSameHost = !SeemsApart && haveSameHostCode(*Then, Now);
  auto First = std::make_unique<CudaUnit>(std::move(*Then)),
       Second = std::make_unique<CudaUnit>(std::move(Now));
  if (!IsSameHost)
    FPIN_CHECK(findLaunchChanges(*First, *Second, Run.Log));
  return UnitPair{std::move(First), std::move(Second)};
}

/// The revision's own command for each of today's builds of a file.
std::vector<SpecPair> withOldCommands(const std::string &File,
                                      ArrayRef<BuildSpec> Today,
                                      BuildPlanner &Then, const Revision &Past,
                                      ProblemLog &Log) {
  std::vector<BuildSpec> Old;
  for (const std::string &Name :
       {Past.Renamed.contains(File) ? Past.Renamed.at(File) : File, File})
    if (Old.empty())
      Old = expectedToOptional(Then.buildsOf(Name, /*Quietly=*/true))
                .value_or(Old);
  for (BuildSpec &Each : Old)
    Each.Source = File;
  std::vector<BuildSpec> Gone = Old;
  erase_if(Gone,
           [&](const BuildSpec &Each) { return is_contained(Today, Each); });
  std::vector<SpecPair> Pairs;
  for (const BuildSpec &Spec : Today) {
    Pairs.push_back({File, Spec, Spec});
    if (is_contained(Old, Spec))
      continue;
    auto It = find_if(Gone, [&](const BuildSpec &Each) {
      return Each.Target == Spec.Target;
    });
    if (It == Gone.end() || !sys::fs::is_directory(It->Directory)) {
      Log.notCovered(
          File, "the revision has no usable command for one of its builds, "
                "so both versions get today's flags");
      continue;
    }
    Pairs.back().Before = *It;
    Gone.erase(It);
  }
  return Pairs;
}

} // namespace

std::vector<UnitPair> pairCudaBuilds(const Versions &Both,
                                     const CudaOptions &Opts,
                                     BuildPlanner &Planner,
                                     const Workspace &Tree, RunContext &Run) {
  std::set<std::string> Known = Planner.knownSources();
  std::optional<BuildPlanner> Then;
  if (Error Failure = Both.Past ? Planner.asOf(Both, Opts).moveInto(Then)
                                : Error::success())
    Run.Log.error("", fail("as of " + Both.RevisionName + ": " +
                           toString(std::move(Failure))));
  std::vector<SpecPair> Specs;
  for (const std::string &File : filesIn(Language::Cuda, Both.Sources)) {
    if (!sys::fs::exists(Both.twinOf(File))) {
      Run.Log.notCovered(File, "the new version has no such file");
      continue;
    }
    // A database knows one of the two, and its flags serve both.
    Expected<std::vector<BuildSpec>> Found =
        Planner.buildsOf(Known.contains(File) ? File : Both.twinOf(File),
                         Both.Doubtful.contains(File));
    if (!Found)
      logPairFailure(File, Found.takeError(), Both, Run.Log);
    else if (Then && Both.Past)
      append_range(Specs,
                   withOldCommands(File, *Found, *Then, *Both.Past, Run.Log));
    else
      for (const BuildSpec &Spec : *Found)
        Specs.push_back({File, Spec, Spec});
  }
  std::vector<UnitPair> Pairs(Specs.size());
  Run.Pool.forEach(Specs.size(), [&](size_t Index) {
    if (Expected<UnitPair> Pair = pairOf(Specs[Index], Both, Opts, Tree, Run))
      Pairs[Index] = std::move(*Pair);
    else
      Run.Log.error("", Pair.takeError());
  });
  erase_if(Pairs, [](const UnitPair &Pair) { return !Pair[1]; });
  return Pairs;
}

} // namespace fpin
