#include "tools/languages/cuda/Bystanders.h"
#include "support/Process.h"
#include "support/Tokens.h"
#include "tools/languages/cuda/CudaUnit.h"

using namespace llvm;

namespace fpin {

std::set<std::string> filesReachedBy(const NvccBuild &B,
                                     ArrayRef<const Site *> Edited) {
  std::optional<std::string> Text = expectedToOptional(B.reachedText({}));
  std::set<std::string> Files, Found;
  for (const Site *S : Edited)
    Files.merge(S->files());
  std::set<Position> Reached =
      linesWithCode(Text.value_or(""), B.directory(), Files);
  // The preprocessor may put all of a macro's arguments on its first line, and
  // leaves nothing on the lines of its definition.
  for (const Site *S : Edited)
    if (auto Line = Reached.lower_bound({S->Where.File, S->StatementLine});
        S->InMacro || !Text ? readsAny(B, {S->Where.File})
                            : Line != Reached.end() && *Line <= S->Where)
      Found.insert(S->Where.File);
  return Found;
}

/// Without its line markers, and without the ends of namespaces that are empty.
static std::vector<StringRef> codeOf(StringRef Text) {
  std::vector<StringRef> Code;
  for (StringRef Token : tokensOf(Text)) {
    if (Token.starts_with("# "))
      continue;
    Code.push_back(Token);
    if (Token != "}" || Code.size() < 4 || Code.end()[-2] != "{" ||
        Code.end()[-4] != "namespace")
      continue;
    Code.resize(Code.size() - 4);
    if (Code.size() > 1 && Code.end()[-2] == "extern")
      Code.resize(Code.size() - 2);
  }
  return Code;
}

/// If not, the device's pass has parsed all of the project's code that the
/// host's would.
static bool mayReadOtherwiseOnHost(const NvccBuild &B) {
  return any_of(B.dependencies(), [&](const Dependency &File) {
    std::optional<std::string> Text = expectedToOptional(B.textOf(File.Real));
    return !Text || StringRef(*Text).contains("__CUDA_ARCH");
  });
}

/// Empty if there is none. Where the cheap checks leave a doubt, it builds.
static Expected<std::string> harmTo(const NvccBuild &B,
                                    const FileTexts &Overlay, ProblemLog &Log) {
  const Variant WithoutKernels{.Quiet = true, .IsDraft = true, .Focus = " "};
  FPIN_TRY(Whole, B.preprocess({}));
  FPIN_TRY(WholeEdited, B.preprocess(Overlay));
  FPIN_TRY(Before, B.reachedText({}));
  FPIN_TRY(After, B.reachedText(Overlay));
  // A helper's #include may bring a library in, or earlier, or under other
  // macros.
  bool IsInDoubt = codeOutside(Whole, B.directory(), Overlay) !=
                       codeOutside(WholeEdited, B.directory(), Overlay) ||
                   codeOf(Before) != codeOf(After) ||
                   errorToBool(B.compile(Overlay, WithoutKernels).takeError());
  if (IsInDoubt) {
    // A file that never built here is no fault of the edit's.
    Expected<Compiled> Old = Compiled::create(B, {}, {});
    if (!Old) {
      Log.notCovered(
          B.source(),
          "it includes an edited header, but cannot be built here: " +
              firstError(toString(Old.takeError())));
      return "";
    }
    FPIN_TRY(New, Compiled::create(B, Overlay, {}));
    if (!Old->cubin().hasSameCodeAs(New.cubin()) ||
        Old->cubin().sharedData() != New.cubin().sharedData())
      return "has other machine code; name it too, and it is verified";
  }
  if (IsInDoubt || mayReadOtherwiseOnHost(B))
    FPIN_CHECK(checkHostSideOf(B, Overlay));
  return "";
}

std::vector<Breakage> Bystanders::breakagesBy(const FileTexts &Edited,
                                              const HelperPlacement &Helpers) {
  std::vector<Breakage> Found(All.size());
  Run.Pool.forEach(All.size(), [&](size_t Index) {
    auto &[B, Harms] = All[Index];
    FileTexts Overlay = overlayFor(B.dependencies(), Edited, Helpers);
    auto [Harm, IsNew] = Harms.try_emplace(Overlay);
    if (IsNew && !Overlay.empty()) {
      Run.Pool.say("checking " + displayPath(B.source()));
      if (Error Failure = harmTo(B, Overlay, Run.Log).moveInto(Harm->second))
        Harm->second =
            "does not build: " + firstError(toString(std::move(Failure)));
    }
    auto Files = make_first_range(Overlay);
    if (!Harm->second.empty())
      Found[Index] = {{Files.begin(), Files.end()},
                      "with the rewrite, " + displayPath(B.source()) + " " +
                          Harm->second};
  });
  erase_if(Found, [](const Breakage &Each) { return Each.Message.empty(); });
  return Found;
}

} // namespace fpin
