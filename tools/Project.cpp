#include "tools/Project.h"
#include "support/Parallel.h"
#include "tools/CudaUnit.h"
#include "tools/ProgramRun.h"
#include "tools/Tree.h"
#include "verify/Symbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {
namespace {

bool includesAny(const Build &B, const std::set<std::string> &Files) {
  return any_of(B.dependencies(),
                [&](const Dependency &D) { return Files.contains(D.Real); });
}

bool covers(const Position &Asked, const Site &S, StringRef Text) {
  if (Asked.File != S.Where.File)
    return false;
  unsigned First =
      S.Where.Line - Text.slice(S.Text.Begin, S.Offset).count('\n');
  unsigned Last = S.Where.Line + Text.slice(S.Offset, S.Text.End).count('\n');
  return Asked.Column ? Asked == S.Where
                      : First <= Asked.Line && Asked.Line <= Last;
}

/// All that the builds say of one place.
struct Merged {
  Site Where;
  std::vector<Sighting> Sightings;
  std::map<KernelId, std::vector<SumUse>> Uses;
};

/// In `tl.sum(x).sum()`, two sites start at one offset.
using Places = std::map<std::pair<std::string, Span>, Merged>;

void gather(const Unit &U, unsigned UnitIndex, Places &Into) {
  std::vector<Merged *> ByNumber;
  for (const Site &S : U.Sites) {
    auto [It, IsNew] = Into.try_emplace(
        {S.Where.File, {S.Offset, S.Triton || S.Match ? S.Text.End : 0}},
        Merged{S, {}, {}});
    if (!IsNew)
      It->second.Where.merge(S);
    ByNumber.push_back(&It->second);
  }
  unsigned Number = 0;
  StringRef(U.build().architecture()).drop_front(3).consumeInteger(10, Number);
  MathMode Math = U.math();
  for (auto [Index, K] : enumerate(U.Kernels)) {
    KernelId Id{UnitIndex, static_cast<unsigned>(Index)};
    std::string Label = U.labelOf(K);
    for (const SumUse &Use : K.Seen.Uses) {
      ByNumber[Use.Site]->Sightings.push_back({Use, 10 * Number, Math, Label});
      ByNumber[Use.Site]->Uses[Id].push_back(Use);
    }
    for (const auto &[Statement, Sums] : K.Seen.ProductsBeyondSites)
      for (auto [S, Entry] : zip(U.Sites, ByNumber))
        if (S.Kind == Site::LoneProduct && !S.InMacro &&
            S.Where.File == Statement.File &&
            S.StatementLine <= Statement.Line && Statement.Line <= S.Where.Line)
          for (const InstructionRef &Sum : Sums)
            Entry->Uses[Id].emplace_back().Instruction = Sum;
  }
}

} // namespace

Expected<Project> Project::load(Invocation &Run) {
  FPIN_TRY(Planner, BuildPlanner::create(Run));
  Project P(Run, std::move(Planner));
  FPIN_CHECK(P.addPaths());
  P.plan();
  if (Run.Opts.Command == Options::Check)
    return P;

  // An edit to a header must hold in every build that includes it.
  std::set<std::string> Edited;
  for (const Target &T : P.Targets)
    if (!T.Unwanted && !T.How.Choices.empty() && !T.Where.Triton)
      Edited.insert(T.Where.Where.File);
  if (!P.Planner.hasDatabase() || any_of(Edited, std::not_fn(isCudaSource)))
    P.addCompanions(std::move(Edited));
  P.addCallers();
  return P;
}

void Project::addCompanions(std::set<std::string> Edited) {
  auto Unvisited = [&](const std::set<std::string> &Files) {
    std::set<std::string> Sources = includersOf(Files);
    std::erase_if(Sources, [&](const std::string &File) {
      return Visited.contains(File);
    });
    return Sources;
  };
  // Someone who names one file does not expect the whole project to be built.
  constexpr size_t MaxCompanions = 32;
  std::set<std::string> Sources = Unvisited(Edited);
  if (!Planner.hasDatabase() && Sources.size() > MaxCompanions) {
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

Error Project::addPaths() {
  std::set<std::string> Sources, Headers, Modules, NamedModules;
  std::vector<std::string> HeadersInFolders, Paths = Run->Opts.Paths;
  std::set<std::string> Known = Planner.knownSources();
  if (Paths.empty() && none_of(Known, [](StringRef File) {
        return isUnder(File, realPath("."));
      }))
    for (const std::string &File : Known)
      if (belongsTo(File, projectRootOf(File)))
        Paths.push_back(File);
  if (Paths.empty())
    Paths.emplace_back(".");
  for (const std::string &Given : Paths) {
    std::string Path = realPath(Given);
    if (!sys::fs::exists(Path))
      return fail(Given + ": no such file or directory");
    Roots.insert(projectRootOf(Path));
    if (sys::fs::is_directory(Path)) {
      for (const std::string &File : listSources(Path)) {
        Named.insert(File);
        if (mayHoldTriton(File))
          Modules.insert(File);
        if (!isPython(File))
          isHeader(File) ? HeadersInFolders.push_back(File)
                         : (void)Sources.insert(File);
      }
      for (const std::string &File : Known)
        if (!isCudaSource(File) && belongsTo(File, Path))
          Sources.insert(File);
    } else if (isCudaSource(Path) || Known.contains(Path) || isHeader(Path)) {
      (isHeader(Path) ? Headers : Sources).insert(Path);
      Named.insert(Path);
    } else if (isPython(Path)) {
      Modules.insert(Path);
      NamedModules.insert(Path);
      Named.insert(Path);
    } else {
      return fail(Given + " is not a CUDA source, a header or a Python file");
    }
  }
  if (Sources.empty() && Headers.empty() && Modules.empty())
    return fail("no .cu file and no Triton kernel in " + join(Paths, ", "));
  if (!Run->Active.ForTriton)
    Modules = NamedModules = {};
  if (!Run->Active.ForCuda) {
    Sources = Headers = {};
    HeadersInFolders.clear();
  }
  if (Sources.empty() && Headers.empty() && Modules.empty())
    return fail(Run->Active.Name + " is for " +
                (Run->Active.ForCuda ? "CUDA" : "Triton") +
                ", and there is none in " + join(Paths, ", "));
  if (Modules.empty() && !Run->Opts.RunCommand.empty() &&
      Run->Opts.Command != Options::Fix)
    return fail("here --run only records Triton kernels, and these files have "
                "none; fix and verify use it for CUDA too");

  addUnits(Sources, /*Companion=*/false);
  Scope = Headers;
  for (const auto &Entry : Texts)
    Scope.insert(Entry.first);
  if (!Headers.empty())
    addUnits(includersOf(Headers), /*Companion=*/false, Headers);
  // A header that nothing includes may still compile by itself.
  std::erase_if(Headers,
                [&](const std::string &File) { return Texts.contains(File); });
  addUnits(Headers, /*Companion=*/false);
  // Someone who checks a folder of CUDA may have no use for its Triton files.
  const Options &Opts = Run->Opts;
  if (!Modules.empty())
    FPIN_CHECK(addModules(
        Modules, NamedModules,
        Sources.empty() || !NamedModules.empty() || !Opts.Python.empty() ||
            !Opts.RunCommand.empty() || !Opts.Signatures.empty() ||
            !Opts.RecordingPath.empty()));
  reportUnreached(HeadersInFolders);
  return finishLaunches(*Run);
}

Error Project::addModules(const std::set<std::string> &Modules,
                          const std::set<std::string> &NamedModules,
                          bool AskedFor) {
  Expected<TritonPlanner> Started = TritonPlanner::create(*Run);
  if (!Started) {
    if (AskedFor)
      Run->error("", Started.takeError());
    else
      Run->notCovered("", counted(Modules.size(), "Triton file") + ": " +
                              toString(Started.takeError()));
    return Error::success();
  }
  Triton = std::move(*Started);
  addTritonUnits(Modules, /*Companion=*/false);
  FPIN_CHECK(Triton->checkSignatures());
  Scope.insert(Modules.begin(), Modules.end());
  copy_if(make_first_range(Texts), std::inserter(Scope, Scope.end()), isPython);
  // A module of helpers is checked through the kernels that may call them.
  for (const std::string &File : NamedModules)
    if (!Texts.contains(File))
      addTritonUnits(callersOf({sys::path::stem(File)}), /*Companion=*/false,
                     {File});
  return Error::success();
}

std::set<std::string>
Project::includersOf(const std::set<std::string> &Headers) const {
  if (Planner.hasDatabase() || Headers.empty())
    return Headers.empty() ? Headers : Planner.knownSources();
  std::set<std::string> Sources;
  for (const std::string &Root : Roots)
    for (const std::string &File : possibleIncluders(Headers, Root))
      Sources.insert(File);
  return Sources;
}

void Project::reportUnreached(ArrayRef<std::string> Headers) {
  for (const std::string &File : Headers) {
    std::string Text = Texts.contains(File)
                           ? ""
                           : expectedToOptional(readFile(File)).value_or("");
    if (StringRef(Text).contains("__global__") ||
        StringRef(Text).contains("__device__"))
      Run->notCovered(File, "no build that was checked includes it");
  }
}

void Project::addUnits(const std::set<std::string> &Sources, bool Companion,
                       const std::set<std::string> &Needed) {
  // A file that nobody named may need flags that this run lacks.
  auto Fail = [&](const std::string &Source, Error Cause) {
    if (Needed.empty())
      return Run->error(Source, std::move(Cause));
    Run->notCovered(Source,
                    "it may include " + displayPath(*Needed.begin()) +
                        (Needed.size() > 1 ? " or another edited file" : "") +
                        ", but cannot be built here: " +
                        firstError(toString(std::move(Cause))));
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

  std::vector<std::unique_ptr<Unit>> New(Specs.size());
  forEachIndex(Specs.size(), Run->Opts.Threads, [&](size_t Index) {
    Expected<NvccBuild> B = NvccBuild::create(Specs[Index], Run->Store);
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
  adopt(std::move(New), Companion, [&](const std::string &Source, Error Cause) {
    Run->error(Source, std::move(Cause));
  });
}

std::set<std::string>
Project::callersOf(const std::set<StringRef> &Names) const {
  std::set<std::string> Files;
  if (Names.empty())
    return Files;
  for (const std::string &Root : Roots)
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
                expectedToOptional(readFile(File.Real)))
          Texts[File.Real] = std::move(*Text);
  }
  forEachIndex(New.size(), Run->Opts.Threads, [&](size_t Index) {
    std::string Source = New[Index]->build().source();
    Run->progress("observing " + displayPath(Source) + " [" +
                  New[Index]->build().architecture() + "]");
    if (Error Cause = New[Index]->analyse(*Run, Texts)) {
      Fail(Source, std::move(Cause));
      New[Index].reset();
    } else if (!Companion && Run->Opts.Command == Options::Fix) {
      for (const Unit::Kernel &K : New[Index]->Kernels)
        Run->Launches.enrol(*Run, *New[Index],
                            {New[Index]->Reference.get(), K.Function});
    }
  });
  for (std::unique_ptr<Unit> &U : New)
    if (U)
      Units.push_back(std::move(U));
}

bool Project::isEditable(const std::string &File) {
  auto [It, IsNew] = Editable.try_emplace(File, Named.contains(File));
  if (IsNew && !It->second)
    It->second = any_of(
        Roots, [&](const std::string &Root) { return belongsTo(File, Root); });
  return It->second;
}

std::pair<std::string, std::string>
Project::whyUntouchable(const std::string &File) {
  if (any_of(Run->Out.Errors,
             [&](const FileProblem &P) { return P.File == File; }))
    return {"another build of its file failed",
            "mend that build, or leave it out"};
  if (!isEditable(File))
    return {"its file is outside the project, or a third party's",
            "name the file on the command line if it is yours to change"};
  if (auto It = WidelyIncluded.find(File); It != WidelyIncluded.end())
    return {counted(It->second, "file") +
                " outside this run may include its header",
            "run fpin on the header or on the whole folder, or give it the "
            "build with -p"};
  return {};
}

void Project::plan() {
  Places All;
  for (auto [Index, U] : enumerate(Units))
    gather(*U, Index, All);
  const Options &Opts = Run->Opts;
  Targets.clear();
  for (Merged &M : make_second_range(All)) {
    const std::string &File = M.Where.Where.File;
    if (all_of(M.Uses, [&](const auto &Use) {
          return Units[Use.first.Unit]->Companion;
        }))
      continue;
    const std::string &Text = Texts.at(File);
    bool Wanted =
        Scope.contains(File) &&
        (Opts.At.empty() || any_of(Opts.At, [&](const Position &Asked) {
           return covers(Asked, M.Where, Text);
         }));
    Candidate Place{M.Where, M.Sightings, Text, !Opts.NoHelpers,
                    Opts.UnsafeFixes};
    // A neighbour of an unfused site may have to be pinned.
    bool IsNeighbour = !Wanted && Run->unfusesChosenSites();
    std::optional<Plan> How =
        IsNeighbour ? fmaRule().Decide(Place) : Run->Active.Decide(Place);
    if (!How)
      continue;
    if (IsNeighbour)
      How->RuleName = "fma";
    auto Withhold = [&](std::string Reason, std::string Advice) {
      How->Choices.clear();
      How->Reason = std::move(Reason);
      How->Advice = std::move(Advice);
    };
    if (auto [Reason, Advice] = whyUntouchable(File); !Reason.empty())
      Withhold(Reason, Advice);
    else if (Opts.Command == Options::Fix && !Opts.Infer &&
             !How->Choices.empty() && all_of(M.Uses, [&](const auto &Use) {
               return Units[Use.first.Unit]->IsInferred;
             }))
      Withhold("it was seen only in signatures that fpin inferred",
               "record the real ones with --run, give them with --signature, "
               "or accept these with --infer");
    Targets.push_back(
        {std::move(M.Where), std::move(*How), std::move(M.Uses), !Wanted});
  }
}

std::set<unsigned> Project::targetsAt(KernelId In,
                                      ArrayRef<InstructionRef> Moved) const {
  std::set<InstructionRef> Sums(Moved.begin(), Moved.end());
  std::set<unsigned> Found;
  for (auto [Index, T] : enumerate(Targets))
    if (auto It = T.Uses.find(In);
        It != T.Uses.end() && any_of(It->second, [&](const SumUse &Use) {
          return Sums.contains(Use.Instruction);
        }))
      Found.insert(Index);
  return Found;
}

} // namespace fpin
