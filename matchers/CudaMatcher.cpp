// Sets Clang up to read what was written for nvcc.
#include "matchers/CudaMatcher.h"
#include "matchers/CudaAst.h"
#include "clang/Basic/Version.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace clang;
using llvm::Expected;

namespace fpin {
namespace {

constexpr llvm::StringLiteral VirtualDirectory = "/fpin-virtual";

/// What nvcc declares and Clang's own CUDA headers lack.
constexpr llvm::StringLiteral Prelude = R"(#pragma clang system_header
template <class A, class B> __host__ auto min(A a, B b) -> decltype(a + b);
template <class A, class B> __host__ auto max(A a, B b) -> decltype(a + b);
#include <cmath>
using std::isfinite;
using std::isinf;
using std::isnan;
using std::signbit;
#define FPIN_CACHED(load, store)                                               \
  template <class T> __device__ T load(const T *);                             \
  template <class T, class V> __device__ void store(T *, V);
FPIN_CACHED(__ldcs, __stcs)
FPIN_CACHED(__ldcg, __stcg)
FPIN_CACHED(__ldca, __stwb)
FPIN_CACHED(__ldlu, __stwt)
#undef FPIN_CACHED
template <class T> __device__ T __ldcv(const T *);
)";

class ErrorCollector : public DiagnosticConsumer {
public:
  explicit ErrorCollector(std::vector<std::string> &Errors) : Errors(Errors) {}

  void HandleDiagnostic(DiagnosticsEngine::Level Level,
                        const Diagnostic &Info) override {
    if (Level < DiagnosticsEngine::Error)
      return;
    SmallString<128> Text;
    if (Info.hasSourceManager() && Info.getLocation().isValid())
      Text = Info.getSourceManager()
                 .getExpansionLoc(Info.getLocation())
                 .printToString(Info.getSourceManager()) +
             ": ";
    Info.FormatDiagnostic(Text);
    Errors.push_back(Text.str().str());
  }

private:
  std::vector<std::string> &Errors;
};

class Consumer : public ASTConsumer {
public:
  Consumer(const ParseRequest &Request, std::optional<ParseResult> &Result)
      : Request(Request), Result(Result) {}

  void HandleTranslationUnit(ASTContext &Context) override {
    Spelling Text(Context, *Request.Texts, Request.Directory);
    Result = matchTranslationUnit(Context, Text, Request.Patterns);
  }

private:
  const ParseRequest &Request;
  std::optional<ParseResult> &Result;
};

class Action : public ASTFrontendAction {
public:
  Action(const ParseRequest &Request, std::optional<ParseResult> &Result)
      : Request(Request), Result(Result) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    // After a fatal error Clang would stop instantiating templates.
    Compiler.getDiagnostics().setFatalsAsError(true);
    return std::make_unique<Consumer>(Request, Result);
  }

private:
  const ParseRequest &Request;
  std::optional<ParseResult> &Result;
};

void addPreprocessorArguments(ArrayRef<std::string> From,
                              std::vector<std::string> &To) {
  for (size_t I = 0; I < From.size(); ++I) {
    StringRef Value = From[I], Option;
    for (StringRef Known :
         {"-D", "-U", "-I", "-isystem", "-iquote", "-include"})
      if (Option.empty() && Value.consume_front(Known))
        Option = Known;
    if (!Option.empty() && Value.empty() && I + 1 < From.size())
      Value = From[++I];
    // Clang defines these in its own way, and its headers rely on that.
    if (Option.empty() || Value == "cuda_runtime.h" || Value == "__CUDACC__" ||
        Value.starts_with("__CUDA_ARCH__") || Value == "__NVCC__" ||
        Value.starts_with("__NVCC_DIAG") ||
        Value.starts_with("__CUDACC_DEVICE_ATOMIC"))
      continue;
    if (Option == "-I" && llvm::sys::fs::exists(Value + "/cuda_runtime.h"))
      Option = "-isystem";
    llvm::append_values(To, Option.str(), Value.str());
  }
}

} // namespace

Expected<std::string> findClangResources() {
  const char *Chosen = std::getenv("FPIN_CLANG_RESOURCES");
  std::string Program = llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  for (const std::string &Path :
       {std::string(Chosen ? Chosen : ""),
        realPath("../share/fpin/clang", llvm::sys::path::parent_path(Program)),
        std::string(FPIN_CLANG_RESOURCE_DIR)})
    if (llvm::sys::fs::exists(Path + "/include/__clang_cuda_runtime_wrapper.h"))
      return Path;
  return fail("cannot find Clang's resource headers; set FPIN_CLANG_RESOURCES "
              "to what `clang -print-resource-dir` prints");
}

std::string clangVersion() { return CLANG_VERSION_STRING; }

Expected<ParseResult> parseCuda(const ParseRequest &Request) {
  FPIN_TRY(Resources, findClangResources());
  std::vector<std::string> Arguments{
      "clang++", "-fsyntax-only", "-xcuda", "--cuda-device-only",
      "--cuda-gpu-arch=" + Request.Architecture,
      "--cuda-path=" + Request.Toolkit, "-std=" + Request.Standard,
      "-resource-dir=" + Resources, "-nocudalib", "--no-cuda-version-check",
      "-fgpu-rdc", "-w", "-Wno-everything", "-ferror-limit=0",
      "-fno-spell-checking", "-fno-caret-diagnostics",
      // Of a toolkit newer than itself Clang assumes the oldest, and then fails
      // at every <<<launch>>>, and so instantiates no kernel template.
      "-Xclang", "-target-sdk-version=12.8", "-idirafter",
      VirtualDirectory.str(), "-include",
      (VirtualDirectory + "/prelude.h").str()};
  addPreprocessorArguments(Request.PreprocessorArguments, Arguments);
  Arguments.push_back(Request.Source);

  auto Memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  auto AddFile = [&](StringRef Name, StringRef Text) {
    Memory->addFile(VirtualDirectory + "/" + Name, 0,
                    llvm::MemoryBuffer::getMemBuffer(Text));
  };
  AddFile("prelude.h", Prelude);
  // GCC keeps omp.h to itself, and a toolkit may come without cuRAND, which
  // Clang's CUDA wrapper includes. Neither has device code of the user's.
  AddFile("omp.h", "");
  AddFile("curand_mtgp32_kernel.h", "");
  for (const std::string &Path : Request.Revised)
    Memory->addFile(Path, 0,
                    llvm::MemoryBuffer::getMemBuffer(Request.Texts->at(Path)));
  auto Disk = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
      llvm::vfs::createPhysicalFileSystem());
  Disk->pushOverlay(Memory);
  if (std::error_code Code =
          Disk->setCurrentWorkingDirectory(Request.Directory))
    return fail("cannot enter " + Request.Directory + ": " + Code.message());
  auto Files =
      llvm::makeIntrusiveRefCnt<FileManager>(FileSystemOptions(), Disk);

  std::optional<ParseResult> Result;
  std::vector<std::string> Errors;
  ErrorCollector Collector(Errors);
  tooling::ToolInvocation Invocation(
      Arguments, std::make_unique<Action>(Request, Result), Files.get());
  Invocation.setDiagnosticConsumer(&Collector);
  Invocation.run();
  if (!Result)
    return fail("Clang cannot read " + displayPath(Request.Source) +
                (Errors.empty() ? "" : ": " + Errors[0]));
  Result->Errors = std::move(Errors);
  return std::move(*Result);
}

} // namespace fpin
