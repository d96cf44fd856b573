#include "tools/languages/cuda/CudaReading.h"
#include "support/Limits.h"
#include "support/Serial.h"
#include "tools/languages/cuda/Builds.h"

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

} // namespace

Expected<ParseResult> readCuda(const BuildSpec &Spec, const Workspace &Tree,
                               const Cache &Store, bool KeepsHeaders) {
  FPIN_TRY(Text, Tree.read(Spec.Source));
  FPIN_CHECK(checkSourceText(Text));
  bool HasToolkit = !Spec.Nvcc.empty();
  ParseRequest Request{Spec.Source, Spec.Directory, "sm_90", "c++17",
                       "",          Spec.Flags};
  std::set<std::string> SearchPath;
  mapIncludePaths(Request.PreprocessorArguments, [&](StringRef Path) {
    return *SearchPath.insert(absolutePath(Path, Spec.Directory)).first;
  });
  if (HasToolkit) {
    FPIN_TRY(B, NvccBuild::plan(Spec, Store));
    Request = requestFor(B);
    SearchPath = B.searchPath();
  }
  Request.Texts = &Tree.Unsaved.Texts;
  append_range(Request.Revised, make_first_range(Tree.Unsaved.Texts));
  Request.FindsTexts = true;
  std::string Key = digest(
      {ownStamp(), toBytes(Spec, Request.Toolkit, Request.PreprocessorArguments,
                           SearchPath, Tree.Unsaved.Texts)});
  if (std::optional<std::string> Known = Store.recall(Key))
    return fromBytes<ParseResult>(*Known);
  int64_t Start = fileClock();
  FPIN_TRY(Parsed, parseFromKeptHeaders(Store, Request, SearchPath,
                                        KeepsHeaders && HasToolkit));
  // Without the toolkit its headers are bound to be missing.
  for (const MissingInclude &Each : Parsed.MissingIncludes)
    if (HasToolkit && Parsed.Texts.contains(Each.Includer))
      return fail(Each.Message);
  Store.remember(Key, toBytes(Parsed), inputsOfParse(Parsed, SearchPath),
                 Start);
  return std::move(Parsed);
}

void logUnread(ArrayRef<UnreadCode> Unread, ProblemLog &Log) {
  for (const UnreadCode &Each : Unread)
    Log.notCovered(Each.Where.File, "Clang cannot read line " +
                                        Twine(Each.Where.Line) +
                                        ", so sites in " + Each.Function +
                                        " may be missing: " + Each.Message);
}

} // namespace fpin
