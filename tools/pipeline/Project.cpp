#include "tools/pipeline/Project.h"
#include "tools/languages/cuda/CudaUnit.h"
#include "tools/launches/ProgramRun.h"
#include "tools/project/Tree.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {
namespace {

bool includesAny(const Build &B, const std::set<std::string> &Files) {
  return any_of(B.dependencies(),
                [&](const Dependency &D) { return Files.contains(D.Real); });
}

bool hasDeviceCode(const Invocation &Run, const std::string &File) {
  std::string Text = expectedToOptional(Run.readSource(File)).value_or("");
  return StringRef(Text).contains("__global__") ||
         StringRef(Text).contains("__device__");
}

} // namespace

Expected<Project> Project::load(Invocation &Run, BuildPlanner &Planner,
                                const SourceSet &Files, Exemptions &Exempt) {
  Project P(Run, Planner, Files, Exempt);
  FPIN_CHECK(P.addFiles());
  P.plan();
  if (!Run.Opts.seeksEdits())
    return P;

  // An edit to a header must hold in every build that includes it.
  std::set<std::string> Edited;
  for (const Target &T : P.Targets)
    if (!T.Unwanted && !T.How.Choices.empty() && !T.Where.Triton)
      Edited.insert(T.Where.Where.File);
  if (!Planner.hasDatabase() || any_of(Edited, std::not_fn(isCudaSource)))
    P.addCompanions(std::move(Edited));
  P.addCallers();
  return P;
}

void Project::addCompanions(std::set<std::string> Edited) {
  // The cache does not watch the whole checkout.
  if (!Edited.empty())
    Run->IsRepeatable = false;
  auto Unvisited = [&](const std::set<std::string> &Files) {
    std::set<std::string> Sources = Planner->includersOf(Files, Asked->Roots);
    std::erase_if(Sources, [&](const std::string &File) {
      return Visited.contains(File);
    });
    return Sources;
  };
  // Someone who names one file does not expect the whole project to be built.
  constexpr size_t MaxCompanions = 32;
  std::set<std::string> Sources = Unvisited(Edited);
  if (!Planner->hasDatabase() && Sources.size() > MaxCompanions) {
    for (const std::string &File : Edited)
      if (size_t Count = isHeader(File) ? Unvisited({File}).size() : 0;
          Count > MaxCompanions)
        WidelyIncluded[File] = Count;
    std::erase_if(Edited, [&](const std::string &File) {
      return WidelyIncluded.contains(File);
    });
    Sources = Unvisited(Edited);
  }
  size_t Known = Units.size();
  addUnits(Sources, /*Companion=*/true, Edited);
  if (Units.size() > Known || !WidelyIncluded.empty())
    plan();
}

Error Project::addFiles() {
  const Options &Opts = Run->Opts;
  if (Asked->Modules.empty() && !Opts.RunCommand.empty() &&
      Opts.Command != Options::Fix)
    return fail("here --run only records Triton kernels, and these files have "
                "none; fix and verify use it for CUDA too");
  addCuda();
  // Someone who checks a folder of CUDA may have no use for its Triton files.
  if (!Asked->Modules.empty())
    FPIN_CHECK(
        addModules(Asked->Sources.empty() || !Asked->NamedModules.empty() ||
                   !Opts.Python.empty() || !Opts.RunCommand.empty() ||
                   !Opts.Signatures.empty() || !Opts.RecordingPath.empty()));
  for (const std::string &File : Asked->HeadersInFolders)
    if (!Texts.contains(File) && !Unbuilt.contains(File) &&
        hasDeviceCode(*Run, File))
      Run->notCovered(File, "no build that was checked includes it");
  if (Opts.readsStdin())
    Scope = {Opts.StdinName};
  return finishLaunches(*Run);
}

void Project::addCuda() {
  std::set<std::string> Headers = Asked->Headers;
  bool IsHook = Run->Opts.Hook;
  if (std::string Why = IsHook ? Planner->whyNoToolkit() : ""; !Why.empty()) {
    Unbuilt = Asked->Sources;
    for (const std::string &File :
         concat<const std::string>(Headers, Asked->HeadersInFolders))
      if (hasDeviceCode(*Run, File))
        Unbuilt.insert(File);
    if (!Unbuilt.empty())
      Run->warn("", counted(Unbuilt.size(), "CUDA file") +
                        " could only be read, and not compiled: " + Why);
    return;
  }
  addUnits(Asked->Sources, /*Companion=*/false);
  Scope = Headers;
  for (const auto &Entry : Texts)
    Scope.insert(Entry.first);
  addUnits(Planner->includersOf(Headers, Asked->Roots), /*Companion=*/false,
           Headers);
  // A header that nothing includes may still compile by itself. One that nobody
  // named need not.
  bool AreUnnamed = IsHook || !Run->Opts.Since.empty();
  std::erase_if(Headers, [&](const std::string &File) {
    return Texts.contains(File) || (AreUnnamed && !hasDeviceCode(*Run, File));
  });
  addUnits(Headers, /*Companion=*/false,
           AreUnnamed ? Headers : std::set<std::string>());
}

Error Project::addModules(bool AskedFor) {
  const std::set<std::string> &Modules = Asked->Modules;
  Expected<TritonPlanner> Started = TritonPlanner::create(*Run, Run->Unsaved);
  if (!Started) {
    bool IsMissing = Started.errorIsA<MissingTool>();
    std::string Why = toString(Started.takeError()),
                Count = counted(Modules.size(), "Triton file");
    Run->IsRepeatable = false;
    if (Run->Opts.Hook && IsMissing) {
      Unbuilt.insert(Modules.begin(), Modules.end());
      Run->warn("", Count + " could only be read, and not compiled: " + Why);
    } else if (AskedFor) {
      Run->error("", fail(Why));
    } else {
      Run->notCovered("", Count + ": " + Why);
    }
    return Error::success();
  }
  Triton = std::move(*Started);
  addTritonUnits(Modules, /*Companion=*/false);
  FPIN_CHECK(Triton->checkSignatures());
  Scope.insert(Modules.begin(), Modules.end());
  copy_if(make_first_range(Texts), std::inserter(Scope, Scope.end()), isPython);
  // A module of helpers is checked through the kernels that may call them.
  for (const std::string &File : Asked->NamedModules)
    if (!Texts.contains(File))
      addTritonUnits(callersOf({sys::path::stem(File)}), /*Companion=*/false,
                     {File});
  return Error::success();
}

void Project::addUnits(const std::set<std::string> &Sources, bool Companion,
                       const std::set<std::string> &Needed) {
  // A file that nobody named may need flags that this run lacks.
  auto Fail = [&](const std::string &Source, Error Failure) {
    Run->IsRepeatable = false;
    if (Needed.empty())
      return Run->error(Source, std::move(Failure));
    Run->notCovered(
        Source,
        (Needed.contains(Source)
             ? "no source includes it"
             : "it may include " + displayPath(*Needed.begin()) +
                   (Needed.size() > 1 ? " or another edited file" : "")) +
            (Needed.contains(Source) ? ", and it" : ", but") +
            " cannot be built here: " +
            firstError(toString(std::move(Failure))));
  };
  std::vector<BuildSpec> Specs;
  for (const std::string &Source : Sources) {
    if (Visited.contains(Source))
      continue;
    if (Expected<std::vector<BuildSpec>> Found = Planner->buildsOf(Source))
      append_range(Specs, *Found);
    else
      Fail(Source, Found.takeError());
    if (Needed.empty())
      Visited.insert(Source);
  }

  std::vector<std::unique_ptr<Unit>> New(Specs.size());
  Run->forEach(Specs.size(), [&](size_t Index) {
    Run->progress("preprocessing " + displayPath(Specs[Index].Source));
    Expected<NvccBuild> B =
        NvccBuild::create(Specs[Index], Run->Store, Run->overlay());
    if (!B)
      Fail(Specs[Index].Source, B.takeError());
    else if (Needed.empty() || includesAny(*B, Needed))
      New[Index] = std::make_unique<CudaUnit>(std::move(*B));
  });
  erase(New, nullptr);
  adopt(std::move(New), Companion, Fail);
}

void Project::addTritonUnits(const std::set<std::string> &Files, bool Companion,
                             const std::set<std::string> &Needed) {
  if (!Triton)
    return;
  Visited.insert(Files.begin(), Files.end());
  std::vector<std::unique_ptr<Unit>> New;
  for (std::unique_ptr<TritonUnit> &U : Triton->unitsOf(Files, Needed.empty()))
    if (Needed.empty() || includesAny(U->build(), Needed))
      New.push_back(std::move(U));
  adopt(std::move(New), Companion,
        [&](const std::string &Source, Error Failure) {
          Run->error(Source, std::move(Failure));
        });
}

std::set<std::string>
Project::callersOf(const std::set<StringRef> &Names) const {
  std::set<std::string> Files;
  if (Names.empty())
    return Files;
  Run->IsRepeatable = false;
  for (const std::string &Root : Asked->Roots)
    for (const std::string &File : listSources(Root))
      if (!Visited.contains(File) && mayHoldTriton(File, Names))
        Files.insert(File);
  return Files;
}

void Project::addCallers() {
  std::set<std::string> Edited;
  std::set<StringRef> Names;
  for (const Target &T : Targets) {
    const Site &S = T.Where;
    // Only a kernel's own sites can ask about its parameters.
    if (!S.Triton || T.Unwanted || T.How.Choices.empty() ||
        !S.Function.Parameters.empty())
      continue;
    Edited.insert(S.Where.File);
    Names.insert({sys::path::stem(S.Where.File), S.Triton->Function});
  }
  size_t Known = Units.size();
  addTritonUnits(callersOf(Names), /*Companion=*/true, Edited);
  if (Units.size() > Known)
    plan();
}

void Project::adopt(std::vector<std::unique_ptr<Unit>> New, bool Companion,
                    function_ref<void(const std::string &, Error)> Fail) {
  for (const std::unique_ptr<Unit> &U : New) {
    U->Companion = Companion;
    Visited.insert(U->build().source());
    for (const Dependency &File : U->build().dependencies())
      if (!Texts.contains(File.Real))
        if (std::optional<std::string> Text =
                expectedToOptional(Run->readSource(File.Real)))
          Texts[File.Real] = std::move(*Text);
  }
  auto SizeOf = [&](size_t Index) {
    auto It = Texts.find(New[Index]->build().source());
    return It == Texts.end() ? 0 : It->second.size();
  };
  Run->forEach(
      New.size(),
      [&](size_t Index) {
        std::string Source = New[Index]->build().source();
        Run->progress("observing " + displayPath(Source) + " [" +
                      New[Index]->build().architecture() + "]");
        if (Error Failure = New[Index]->analyse(*Run, Texts)) {
          Fail(Source, std::move(Failure));
          New[Index].reset();
        } else if (!Companion && Run->Opts.Command == Options::Fix) {
          for (const Unit::Kernel &K : New[Index]->Kernels)
            Run->Launches.enrol(*Run, *New[Index],
                                {New[Index]->Reference.get(), K.Function});
        }
      },
      SizeOf);
  for (std::unique_ptr<Unit> &U : New)
    if (U)
      Units.push_back(std::move(U));
}

} // namespace fpin
