// libFuzzer's entry to the readers. FPIN_FUZZ names one: ptx, sass, cubin,
// bundle or source.
#include "support/Limits.h"
#include "verify/account/SassDataflow.h"
#include "verify/bundle/Bundle.h"
#include "verify/compile/Prune.h"
#include "verify/isa/ControlFlow.h"
#include "verify/isa/Cubin.h"
#include "verify/isa/Sass.h"
#include <cstdlib>

using namespace fpin;

static void readPtx(const std::string &Text) {
  auto Parsed = llvm::expectedToOptional(
      ptx::Module::parse(ptx::oneStatementPerLine(Text)));
  if (!Parsed)
    return;
  for (const ptx::Function &F : (*Parsed)->Functions) {
    for (const ptx::Instruction &I : F.Instructions)
      (*Parsed)->positionsOf(I);
    if (F.Defined)
      llvm::consumeError(ControlFlow::analyse(F).takeError());
  }
}

static void readSass(const std::string &Text) {
  sass::Listing Code(Text);
  for (auto [Index, I] : llvm::enumerate(Code.Instructions)) {
    if (!llvm::is_contained(Code.atLine(I.PtxLine), Index))
      std::abort();
    I.arithmetic();
  }
  flow::Graph G;
  for (const sass::Routine &Each : Code.Routines)
    flow::readRoutine(G, Code, Each, {});
  G.finish();
}

/// What is read must be written so that it reads the same.
static void readBundle(const std::string &Bytes) {
  std::string Problem;
  std::optional<bundle::Bundle> First = bundle::parse(Bytes, Problem);
  if (!First)
    return;
  std::string Written = bundle::serialise(*First);
  std::optional<bundle::Bundle> Second = bundle::parse(Written, Problem);
  if (!Second || bundle::serialise(*Second) != Written)
    std::abort();
}

static void readSource(const std::string &Text) {
  llvm::consumeError(checkSourceText(Text));
  std::string Short = draftText(
      Text, [](llvm::StringRef Path) { return Path.ends_with(".cu"); });
  if (llvm::count(Short, '\n') != llvm::count(Text, '\n'))
    std::abort();
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  const char *Chosen = std::getenv("FPIN_FUZZ");
  llvm::StringRef Reader = Chosen ? Chosen : "";
  std::string Input(Data, Size);
  if (Reader == "ptx")
    readPtx(Input);
  else if (Reader == "sass")
    readSass(Input);
  else if (Reader == "cubin")
    llvm::consumeError(Cubin::parse(Input).takeError());
  else if (Reader == "bundle")
    readBundle(Input);
  else if (Reader == "source")
    readSource(Input);
  else
    std::abort();
  return 0;
}
