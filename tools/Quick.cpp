// `fpin check --quick`: lists candidates from the source alone. It compiles
// nothing, and imports none of the user's code.
#include "matchers/TritonMatcher.h"
#include "support/Parallel.h"
#include "tools/Builds.h"
#include "tools/Commands.h"
#include "tools/Findings.h"
#include "tools/Specialisations.h"
#include "tools/Tree.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace fpin {
namespace {

/// The sites of one file, and the texts that they lie in.
struct Matched {
  std::vector<Site> Sites;
  FileTexts Texts;
};

Error matchCuda(const BuildSpec &Spec, const Cache &Store, Matched &Into) {
  FPIN_TRY(B, NvccBuild::create(Spec, Store));
  std::string Root = projectRootOf(Spec.Source);
  for (const Dependency &File : B.dependencies())
    if (File.Real == Spec.Source || belongsTo(File.Real, Root)) {
      FPIN_TRY(Text, readFile(File.Real));
      Into.Texts[File.Real] = Text;
    }
  FPIN_TRY(Parsed, parseSource(B, Into.Texts));
  Into.Sites = std::move(Parsed.Sites);
  return Error::success();
}

Error matchTriton(const std::string &File, Python &Reader, Matched &Into) {
  FPIN_TRY(Answer,
           Reader.ask(json::Object{{"do", "candidates"}, {"file", File}}));
  FPIN_TRY(Text, readFile(File));
  Into.Texts[File] = Text;
  for (const json::Value &Item : itemsAt(Answer, "sites"))
    Into.Sites.push_back(readTritonSite(fieldsIn(Item)));
  return Error::success();
}

} // namespace

Error runQuickCheck(Invocation &Run) {
  std::vector<std::string> Paths = Run.Opts.Paths;
  if (Paths.empty())
    Paths.emplace_back(".");
  std::set<std::string> Files;
  for (const std::string &Given : Paths) {
    std::string Path = realPath(Given);
    if (!sys::fs::exists(Path))
      return fail(Given + ": no such file or directory");
    if (!sys::fs::is_directory(Path)) {
      if (!isCudaSource(Path) && !isHeader(Path) && !isPython(Path))
        return fail(Given + " is not a CUDA source, a header or a Python file");
      Files.insert(Path);
      continue;
    }
    for (const std::string &File : listSources(Path))
      if (isCudaSource(File) || mayHoldTriton(File))
        Files.insert(File);
  }
  if (Files.empty())
    return fail("no .cu file and no Triton kernel in " + join(Paths, ", "));

  FPIN_TRY(Planner, BuildPlanner::create(Run));
  std::vector<BuildSpec> Specs;
  std::vector<std::string> Modules;
  for (const std::string &File : Files) {
    if (isPython(File))
      Modules.push_back(File);
    else if (Expected<std::vector<BuildSpec>> Found = Planner.buildsOf(File))
      append_range(Specs, *Found);
    else
      Run.error(File, Found.takeError());
  }
  FPIN_TRY(Reader,
           Modules.empty() ? nullptr : startPython(findPython(Run.Opts)));
  std::vector<Matched> Results(Specs.size() + Modules.size());
  forEachIndex(Results.size(), Run.Opts.Threads, [&](size_t Index) {
    bool IsCuda = Index < Specs.size();
    const std::string &File =
        IsCuda ? Specs[Index].Source : Modules[Index - Specs.size()];
    if (Error Cause = IsCuda
                          ? matchCuda(Specs[Index], Run.Store, Results[Index])
                          : matchTriton(File, *Reader, Results[Index]))
      Run.error(File, std::move(Cause));
  });

  std::map<Position, SiteReport> Candidates;
  for (const Matched &Each : Results)
    for (const Site &S : Each.Sites)
      for (unsigned Side : {0, 1})
        if (mayFuse(S, Side))
          Candidates.try_emplace(S.Where,
                                 describeSite(S, Plan::Candidate, Side,
                                              Each.Texts.at(S.Where.File)));
  append_range(Run.Out.Sites, make_second_range(Candidates));
  return Error::success();
}

} // namespace fpin
