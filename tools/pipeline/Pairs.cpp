#include "tools/pipeline/Pairs.h"
#include "tools/languages/cuda/CudaUnit.h"
#include "tools/project/SourceSet.h"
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

} // namespace

Expected<Pairing> Pairing::create(Invocation &Run) {
  const Options &Opts = Run.Opts;
  std::vector<std::string> Paths;
  for (const std::string &Given : !Opts.Paths.empty() ? Opts.Paths
                                  : !Opts.DefaultPaths.empty()
                                      ? Opts.DefaultPaths
                                      : std::vector<std::string>{"."}) {
    if (!sys::fs::exists(Given))
      return fail(Given + ": no such file");
    Paths.push_back(realPath(Given));
    if (!Opts.Root.empty() && !liesIn(Paths.back(), Opts.Root))
      return fail(Given + " is outside the root, " + Opts.Root);
  }
  FPIN_TRY(Planner, BuildPlanner::create(Run));
  Pairing P(Run, std::move(Planner));
  if (Opts.Paths.size() == 2 && Opts.Revision.empty()) {
    P.Old = Paths[0];
    P.New = Paths[1];
    bool AreFolders =
        sys::fs::is_directory(P.Old) && sys::fs::is_directory(P.New);
    for (const std::string &Path : Opts.Paths)
      if (!AreFolders && !sys::fs::is_regular_file(Path))
        return fail(Path + " is not a file");
    if (isPython(P.Old) != isPython(P.New))
      return fail("one version is a Python file, and the other is not");
    Paths.pop_back();
  }
  FPIN_CHECK(P.addPaths(Paths));
  // Each of these changes the builds of one language only.
  bool ChangesNvcc = !Opts.NewFlags.empty() || !Opts.NewNvcc.empty();
  if (ChangesNvcc && P.Sources.empty())
    return fail("--new-flags and --new-nvcc are for CUDA sources");
  if (!Opts.NewPython.empty() && P.Modules.empty())
    return fail("--new-python is for Triton kernels");
  if (!Opts.Revision.empty()) {
    FPIN_CHECK(P.narrowToRevision(Paths));
    P.Skipped = Run.Out.NotCovered.size();
  } else if (P.Sources.empty() && P.Modules.empty()) {
    return fail("no .cu file and no Triton kernel in " + displayPath(Paths[0]));
  } else if (P.Old == P.New && ChangesNvcc != !Opts.NewPython.empty()) {
    (ChangesNvcc ? P.Modules : P.Sources).clear();
  }
  return P;
}

Error Pairing::addPaths(ArrayRef<std::string> Paths) {
  // OLD may have any name.
  if (!isSweep() && !sys::fs::is_directory(Old)) {
    (isPython(Old) ? Modules : Sources).insert(Old);
    return Error::success();
  }
  FPIN_TRY(Found, SourceSet::select(*Run, Planner, Paths));
  Sources = Found.Sources;
  Modules = Found.Modules;
  const std::set<std::string> &Headers = Found.Headers;
  if (Headers.empty())
    return Error::success();
  Wanted = Sources;
  Wanted.insert(Headers.begin(), Headers.end());
  std::vector<std::string> Includers =
      possibleIncluders(Headers, projectRootOf(Paths[0]));
  Sources.insert(Includers.begin(), Includers.end());
  if (Sources.empty())
    return fail("no .cu file includes " + displayPath(*Headers.begin()));
  return Error::success();
}

Error Pairing::narrowToRevision(ArrayRef<std::string> Paths) {
  const Options &Opts = Run->Opts;
  FPIN_TRY(Read, Revision::read(Opts.Revision, Paths[0]));
  Past = std::move(Read);
  for (const std::string &Path : Paths)
    if (!liesIn(Path, Past->Root))
      return fail(displayPath(Path) + " is not in the checkout " + Past->Root);
  for (const std::string &File : Past->Deleted)
    if (any_of(Paths, [&](StringRef Path) { return isUnder(File, Path); }) &&
        (isCudaSource(File) ||
         StringRef(Past->Then.Texts[File]).contains("triton.jit")))
      Run->notCovered(File, "it was deleted");
  for (const std::string &File : Past->Unreadable)
    if (sys::fs::is_directory(File) || isHeader(File) || isCudaSource(File) ||
        isPython(File))
      Run->error(File,
                 fail("it changed, and --git cannot read the past of a link or "
                      "a submodule; "
                      "compare two checkouts with `fpin verify OLD NEW`"));

  std::set<std::string> Known = Planner.knownSources(),
                        Reached = Past->reachedModules();
  auto Changed = make_first_range(Past->Then.Texts);
  Reached.insert(Changed.begin(), Changed.end());
  for (const std::string &File : possibleIncluders(Reached, Past->Root))
    Reached.insert(File);
  for (std::set<std::string> *Files : {&Sources, &Modules}) {

    bool KeepsAll = Files == &Modules
                        ? !Opts.NewPython.empty()
                        : !Opts.NewFlags.empty() || !Opts.NewNvcc.empty();
    std::erase_if(*Files, [&](const std::string &File) {
      if (Past->Added.contains(File))
        Run->notCovered(File, "it is new, and has nothing to be compared with");
      // The preprocessor has the last word on a source that a database knows.
      bool MayRead = Known.contains(File) && !all_of(Changed, isPython);
      return Past->Added.contains(File) ||
             (!KeepsAll && !MayRead && !Reached.contains(File));
    });
  }
  return Error::success();
}

Error Pairing::applyNewBuild(BuildSpec &Spec) const {
  const Options &Opts = Run->Opts;
  FPIN_TRY(Added,
           NvccFlags::parse(splitShellWords(Opts.NewFlags), realPath(".")));
  append_range(Spec.Flags, Added.Flags);
  if (Added.Architectures.size() > 1 || !Added.ArchitectureSet.empty() ||
      (Added.Architectures.empty() && !Added.WithoutMachineCode.empty()))
    return fail(
        "--new-flags may name one architecture, which must have machine code");
  if (!Added.Architectures.empty())
    Spec.Target = Added.Architectures[0];
  if (Opts.NewNvcc.empty())
    return Error::success();
  ErrorOr<std::string> Nvcc = sys::findProgramByName(Opts.NewNvcc);
  if (!Nvcc || !sys::fs::can_execute(*Nvcc))
    return fail("--new-nvcc names " + Opts.NewNvcc +
                ", which is not a program");
  Spec.Nvcc = absolutePath(*Nvcc);
  return Error::success();
}

Expected<UnitPair> Pairing::pairOf(const BuildSpec &Spec,
                                   const std::string &File) const {
  BuildSpec Before = Spec, After = Spec;
  Before.Source = File;
  After.Source = twinOf(File);
  bool AreFolders = Old != New && sys::fs::is_directory(Old);
  if (AreFolders) {
    redirect(Before, New, Old);
    redirect(After, Old, New);
  }
  FPIN_CHECK(applyNewBuild(After));
  bool IsSameBuild = Before == After;
  FPIN_TRY(Now, NvccBuild::create(After, Run->Store, Run->overlay()));
  if (!Wanted.empty() && !firstRead(Now, [&](const std::string &Each) {
        return Wanted.contains(Each);
      }))
    return UnitPair();
  if (Past && IsSameBuild && !firstRead(Now, [&](const std::string &Each) {
        return Past->hasChanged(Each);
      }))
    return UnitPair();
  Expected<NvccBuild> Then =
      NvccBuild::create(Before, Run->Store, Past ? &Past->Then : nullptr);
  if (!Then)
    return fail((Past ? "as of " + Run->Opts.Revision + ": " : "") +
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
  return UnitPair{std::make_unique<CudaUnit>(std::move(*Then)),
                  std::make_unique<CudaUnit>(std::move(Now))};
}

std::vector<UnitPair> Pairing::cuda() {
  std::set<std::string> Known = Planner.knownSources();
  std::vector<std::pair<std::string, BuildSpec>> Specs;
  for (const std::string &File : Sources) {
    if (!sys::fs::exists(twinOf(File))) {
      Run->notCovered(File, "the new version has no such file");
      continue;
    }
    // A database knows one of the two, and its flags serve both.
    if (auto Found =
            Planner.buildsOf(Known.contains(File) ? File : twinOf(File)))
      for (const BuildSpec &Spec : *Found)
        Specs.emplace_back(File, Spec);
    else
      Run->error("", Found.takeError());
  }
  std::vector<UnitPair> Pairs(Specs.size());
  Run->forEach(Specs.size(), [&](size_t Index) {
    if (Expected<UnitPair> Both =
            pairOf(Specs[Index].second, Specs[Index].first))
      Pairs[Index] = std::move(*Both);
    else
      Run->error("", Both.takeError());
  });
  erase_if(Pairs, [](const UnitPair &Both) { return !Both[1]; });
  return Pairs;
}

Expected<std::vector<UnitPair>> Pairing::triton() {
  if (Modules.empty())
    return std::vector<UnitPair>();
  const Options &Opts = Run->Opts;
  Snapshot Revised;
  if (Past)
    copy_if(Past->Then.Texts, std::inserter(Revised.Texts, Revised.Texts.end()),
            [](const auto &Entry) { return isPython(Entry.first); });
  FPIN_TRY(Started, TritonPlanner::create(*Run, Revised));
  OldTriton = std::move(Started);
  // The two versions may be modules of one name, so each has its own Python.
  FPIN_TRY(
      Other,
      startTriton(Opts.NewPython.empty() ? findPython(Opts) : Opts.NewPython,
                  Run->tritonArchitectures()[0], Run->Unsaved, Opts.TimeLimit));
  NewTriton = std::move(Other);

  // The old version says which specialisations there are.
  for (const std::string &File : Modules)
    OldTriton->shareRecording(twinOf(File), File);
  std::vector<std::unique_ptr<TritonUnit>> Units =
      OldTriton->unitsOf(Modules, /*AskedFor=*/true);
  std::vector<UnitPair> Pairs(Units.size());
  Run->forEach(Units.size(), [&](size_t Index) {
    const TritonBuild &Before = Units[Index]->build();
    const Specialisation &Spec = Before.spec();
    std::string File = twinOf(Spec.File);
    auto Built =
        TritonBuild::create({File, Spec.Kernel, Spec.Settings, Spec.Origin},
                            Before.architecture(), *NewTriton, Run->Store);
    if (!Built)
      return Run->error(
          File, fail("the new version of " + Spec.Kernel +
                     " does not compile: " + toString(Built.takeError())));
    Pairs[Index] = {std::move(Units[Index]),
                    std::make_unique<TritonUnit>(std::move(*Built))};
  });
  FPIN_CHECK(OldTriton->checkSignatures());
  erase_if(Pairs, [](const UnitPair &Both) { return !Both[1]; });
  return Pairs;
}

} // namespace fpin
