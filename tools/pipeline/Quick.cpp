#include "tools/pipeline/Quick.h"
#include "matchers/triton/TritonMatcher.h"
#include "support/Serial.h"
#include "tools/languages/triton/Specialisations.h"
#include "tools/project/Tree.h"
#include "tools/report/Findings.h"
#include "verify/compile/Toolchain.h"

using namespace llvm;

namespace fpin {
namespace {

std::set<std::string> inputsOfParse(const ParseResult &Parsed,
                                    const std::set<std::string> &SearchPath) {
  std::vector<Dependency> Read;
  for (const std::string &File : make_first_range(Parsed.Texts))
    Read.push_back({File, File});
  for (const std::string &File : Parsed.SystemHeaders)
    Read.push_back({File, File, /*System=*/true});
  return inputsOf(Read, SearchPath);
}

/// Starts from the library headers that the file had last time, if they were
/// kept. With \p Keeps they are, which makes this parse slower and the one
/// after an edit much faster.
Expected<ParseResult>
parseFromKeptHeaders(const Cache &Store, const ParseRequest &Request,
                     const std::set<std::string> &SearchPath, bool Keeps) {
  std::string Key =
      digest({"headers", ownStamp(),
              toBytes(Request.Source, Request.Directory, Request.Toolkit,
                      Request.Architecture, Request.Standard,
                      Request.PreprocessorArguments, SearchPath)});
  if (std::optional<std::string> Known = Store.recall(Key)) {
    ParseRequest Short = Request;
    Short.Precompiled = *Known;
    auto Then = serial::next<ParseResult>(Short.Precompiled);
    // They were read without the file's own macros, which may matter.
    if (std::optional<ParseResult> Parsed =
            expectedToOptional(parseCuda(Short));
        Parsed && Parsed->Errors.size() <= Then.Errors.size()) {
      append_range(Parsed->SystemHeaders, Then.SystemHeaders);
      return std::move(*Parsed);
    }
    Keeps = false;
  }
  int64_t Start = fileClock();
  FPIN_TRY(Parsed, parseCuda(Request));
  ParseResult Summary{.Errors = Parsed.Errors,
                      .SystemHeaders = Parsed.SystemHeaders};
  if (std::optional<std::string> Bytes =
          Keeps && !Store.directory().empty()
              ? expectedToOptional(precompileHeaders(Request, Parsed.Includes))
              : std::nullopt)
    Store.remember(Key, toBytes(Summary) + *Bytes,
                   inputsOfParse(Summary, SearchPath), Start);
  return std::move(Parsed);
}

Expected<ParseResult> matchCuda(Invocation &Run, const BuildSpec &Spec,
                                bool KeepsHeaders) {
  FPIN_TRY(Text, Run.readSource(Spec.Source));
  FPIN_CHECK(checkSourceText(Text));
  bool HasToolkit = !Spec.Nvcc.empty();
  ParseRequest Request{Spec.Source, Spec.Directory, "sm_90", "c++17",
                       "",          Spec.Flags};
  std::set<std::string> SearchPath;
  mapIncludePaths(Request.PreprocessorArguments, [&](StringRef Path) {
    return *SearchPath.insert(absolutePath(Path, Spec.Directory)).first;
  });
  if (HasToolkit) {
    FPIN_TRY(B, NvccBuild::plan(Spec, Run.Store));
    Request = requestFor(B);
    SearchPath = B.searchPath();
  }
  Request.Texts = &Run.Unsaved.Texts;
  append_range(Request.Revised, make_first_range(Run.Unsaved.Texts));
  Request.FindsTexts = true;
  std::string Key = digest(
      {ownStamp(), toBytes(Spec, Request.Toolkit, Request.PreprocessorArguments,
                           SearchPath, Run.Unsaved.Texts)});
  if (std::optional<std::string> Known = Run.Store.recall(Key))
    return fromBytes<ParseResult>(*Known);
  int64_t Start = fileClock();
  FPIN_TRY(Parsed, parseFromKeptHeaders(Run.Store, Request, SearchPath,
                                        KeepsHeaders && HasToolkit));
  // Without the toolkit its headers are bound to be missing.
  for (StringRef Problem : Parsed.Errors)
    if (HasToolkit && Problem.ends_with("file not found") &&
        Parsed.Texts.contains(
            realPath(Problem.split(':').first, Spec.Directory)))
      return fail(Problem);
  Run.Store.remember(Key, toBytes(Parsed), inputsOfParse(Parsed, SearchPath),
                     Start);
  return std::move(Parsed);
}

Expected<ParseResult> matchTriton(Invocation &Run, const std::string &File,
                                  Python &Reader) {
  Run.Store.watch(File);
  FPIN_TRY(Answer,
           Reader.ask(json::Object{{"do", "candidates"}, {"file", File}}));
  FPIN_TRY(Text, Run.readSource(File));
  ParseResult Found{.Texts = {{File, Text}}};
  for (const json::Value &Item : itemsAt(Answer, "sites"))
    Found.Sites.push_back(readTritonSite(fieldsIn(Item)));
  return Found;
}

} // namespace

void listCandidates(Invocation &Run, BuildPlanner &Planner, Exemptions &Exempt,
                    const std::set<std::string> &Files, bool AsStandIn) {
  auto Fail = [&](const std::string &File, Error Failure) {
    Run.IsRepeatable = false;
    AsStandIn ? Run.notCovered(File, toString(std::move(Failure)))
              : Run.error(File, std::move(Failure));
  };
  bool HasNvcc = !errorToBool(findNvcc().takeError());
  std::vector<BuildSpec> Specs;
  std::unique_ptr<Python> Reader;
  if (any_of(Files, isPython))
    if (Error Failure = startPython(findPython(Run.Opts), Run.Unsaved.Texts)
                            .moveInto(Reader))
      Fail("", std::move(Failure));
  for (const std::string &File : Files) {
    if (isPython(File) || !HasNvcc || AsStandIn) {
      if (Reader || !isPython(File))
        Specs.push_back({File, realPath("."), "", Run.Opts.CompilerFlags});
      if (!isPython(File) && !AsStandIn)
        Run.warn("", "there is no nvcc, so CUDA was read without its headers, "
                     "and candidates may be missing");
    } else if (Expected<std::vector<BuildSpec>> Found =
                   Planner.buildsOf(File)) {
      append_range(Specs, *Found);
    } else {
      Fail(File, Found.takeError());
    }
  }

  // As an editor or a commit has. A file's headers take tens of megabytes.
  constexpr size_t FewFiles = 4;
  std::mutex Lock;
  std::map<Position, std::pair<Exemption, SiteReport>> Candidates;
  Run.forEach(Specs.size(), [&](size_t Index) {
    const std::string &Source = Specs[Index].Source;
    Run.progress("reading " + displayPath(Source));
    Expected<ParseResult> Found =
        isPython(Source)
            ? matchTriton(Run, Source, *Reader)
            : matchCuda(Run, Specs[Index], Specs.size() <= FewFiles);
    if (!Found)
      return Fail(Source, Found.takeError());
    std::map<std::string, bool> IsOwn{{Source, true}};
    std::scoped_lock Guard(Lock);
    Run.Out.Checked.insert(Source);
    for (const Site &S : Found->Sites) {
      const std::string &File = S.Where.File, &Text = Found->Texts.at(File);
      if ((!mayFuse(S, 0) && !mayFuse(S, 1)) || Candidates.contains(S.Where))
        continue;
      if (!IsOwn.contains(File))
        IsOwn[File] =
            !Run.isOffLimits(File) && belongsTo(File, projectRootOf(Source));
      if (!IsOwn[File])
        continue;
      SiteReport Described =
          describeSite(S, Plan::Candidate, !mayFuse(S, 0), Text);
      Described.Rule = Run.Active.Name;
      Described.IsAdvisory = AsStandIn;
      Candidates[S.Where] = {Exempt.of(S, Described.Rule, Text), Described};
    }
  });
  if (Reader)
    Run.watchInputsOf(*Reader);

  std::vector<const SiteReport *> Open;
  std::vector<BaselineEntry> Entries;
  for (const auto &[Kind, Described] : make_second_range(Candidates)) {
    Run.Out.Ignored += Kind == Exemption::Ignored;
    if (Kind == Exemption::None)
      Entries.push_back(BaselineEntry::of(*Open.emplace_back(&Described)));
  }
  for (auto [Described, IsAccepted] :
       zip(Open, Exempt.Accepted.covers(Entries)))
    IsAccepted ? (void)++Run.Out.Baselined
               : Run.Out.Sites.push_back(*Described);
}

} // namespace fpin
