// The front of `check`, `fix` and `explain`: chooses the files, and answers
// from the cache if nothing has changed.
#include "support/Commit.h"
#include "support/Serial.h"
#include "tools/cli/Commands.h"
#include "tools/pipeline/Pipeline.h"
#include "tools/pipeline/Quick.h"
#include "tools/project/Tree.h"
#include "verify/compile/Toolchain.h"
#include "llvm/ADT/StringExtras.h"
#include <unistd.h>

using namespace llvm;

namespace fpin {
namespace {

/// Python code may read any variable. These a shell changes by itself.
std::string environment() {
  std::set<std::string> Entries;
  for (char **Entry = environ; *Entry; ++Entry)
    if (!is_contained({"_", "OLDPWD", "SHLVL"},
                      StringRef(*Entry).split('=').first))
      Entries.emplace(*Entry);
  return toBytes(Entries);
}

/// Of all that decides the report, but for the files that the cache watches.
std::string keyOf(Invocation &Run, BuildPlanner &Planner,
                  const SourceSet &Files, const Exemptions &Exempt) {
  Options Settings = Run.Opts;
  Settings.Threads = 0;
  Settings.Given.clear();
  std::string Bytes =
      toBytes(ownStamp(), realPath("."), Settings, Files, Run.Unsaved.Texts,
              Exempt.fingerprint(), environment());
  std::set<std::string> Sources =
      Planner.includersOf(Files.Headers, Files.Roots);
  for (const std::string &File :
       concat<const std::string>(Sources, Files.Sources, Files.Headers))
    Bytes +=
        toBytes(expectedToOptional(Planner.buildsOf(File, /*Quietly=*/true)));
  std::optional<std::string> Nvcc = expectedToOptional(findNvcc());
  Bytes += toBytes(Nvcc, expectedToOptional(findNvdisasm(Nvcc.value_or(""))));
  if (!Files.Modules.empty() && !Run.Opts.Quick)
    Bytes += toBytes(Run.tritonArchitectures());
  return digest({Bytes});
}

/// Leaves out the languages that the rule is not for.
Error narrowToRule(const Invocation &Run, SourceSet &Files) {
  const Options &Opts = Run.Opts;
  bool MayBeEmpty = Opts.Hook || Opts.IsOneOfSeveral || !Run.Out.Errors.empty();
  if (Files.empty() && !MayBeEmpty)
    return fail("no .cu file and no Triton kernel in " +
                join(Files.Paths, ", "));
  if (!Run.Active.ForTriton)
    Files.Modules = Files.NamedModules = {};
  if (!Run.Active.ForCuda)
    Files.Sources = Files.Headers = Files.HeadersInFolders = {};
  if (Files.empty() && !MayBeEmpty)
    return fail(Run.Active.Name + " is for " +
                (Run.Active.ForCuda ? "CUDA" : "Triton") +
                ", and there is none in " + join(Files.Paths, ", "));
  return Error::success();
}

} // namespace

Error runAnalysis(Invocation &Run) {
  const Options &Opts = Run.Opts;
  int64_t Start = fileClock();
  FPIN_TRY(Planner, BuildPlanner::create(Run));
  FPIN_TRY(Files, SourceSet::select(Run, Planner, Opts.Paths));
  for (const std::string &Root : Files.Roots) {
    FPIN_CHECK(Opts.writesSources() ? recoverChange(Root) : Error::success());
    FPIN_TRY(IsHalfWritten, hasHalfWrittenChange(Root));
    if (IsHalfWritten)
      return fail("a killed `fpin fix` wrote part of its change in " + Root +
                  "; `fpin fix` writes the rest");
  }
  FPIN_CHECK(narrowToRule(Run, Files));
  Run.Out.IsWhole = any_of(
      Opts.Paths.empty() ? std::vector<std::string>{"."} : Opts.Paths,
      [&](StringRef Given) {
        return realPath(Given) == Opts.Home ||
               (Opts.Home.empty() && Files.Roots.contains(realPath(Given)) &&
                projectRootOf(realPath(Given)) == projectRootOf(realPath(".")));
      });
  FPIN_TRY(Exempt, Exemptions::load(Run, Files));
  if (Files.empty())
    return Error::success();

  bool MayRepeat = Opts.Command == Options::Check && Opts.RunCommand.empty() &&
                   Run.Out.Errors.empty();
  std::string Key = MayRepeat ? keyOf(Run, Planner, Files, Exempt) : "";
  if (std::optional<std::string> Known =
          MayRepeat ? Run.Store.recall(Key) : std::nullopt) {
    Run.Out = fromBytes<Report>(*Known);
    return Error::success();
  }
  for (const std::string &Path :
       concat<const std::string>(Opts.KnownRuleFiles, Files.Named))
    Run.Store.watch(absolutePath(Path));
  if (Opts.Quick) {
    Files.Sources.merge(Files.Headers);
    Files.Sources.merge(Files.Modules);
    listCandidates(Run, Planner, Exempt, Files.Sources, /*AsStandIn=*/false);
  } else {
    FPIN_CHECK(runPipeline(Run, Planner, Files, Exempt));
  }
  if (MayRepeat && Run.IsRepeatable && Run.Out.Errors.empty())
    Run.Store.remember(Key, toBytes(Run.Out), Run.Store.watched(), Start);
  return Error::success();
}

} // namespace fpin
