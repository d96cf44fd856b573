// Sets Clang up to read what was written for nvcc.
#include "matchers/cuda/CudaMatcher.h"
#include "matchers/cuda/CudaErrors.h"
#include "matchers/cuda/CudaParts.h"
#include "matchers/cuda/HostLaunches.h"
#include "matchers/cuda/ast/Chevrons.h"
#include "support/Limits.h"
#include "clang/Basic/DiagnosticLex.h"
#include "clang/Basic/Version.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Tooling/Tooling.h"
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

/// Enough to read most kernels on a machine that has no toolkit.
constexpr llvm::StringLiteral StandInToolkit = R"(#pragma clang system_header
#define __CUDACC__
#define CUDA_VERSION 12080
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
typedef __SIZE_TYPE__ size_t;
#define FPIN_VECTORS(name, T)                                                  \
  struct name##2 { T x, y; };                                                  \
  struct name##3 { T x, y, z; };                                               \
  struct name##4 { T x, y, z, w; };
FPIN_VECTORS(float, float)
FPIN_VECTORS(double, double)
FPIN_VECTORS(int, int)
FPIN_VECTORS(uint, unsigned)
struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, void * = 0);
#include <__clang_cuda_builtin_vars.h>
#include <__clang_cuda_libdevice_declares.h>
#include <__clang_cuda_device_functions.h>
#include <__clang_cuda_math.h>
)";

/// As in ParseResult.
struct ClangErrors {
  std::vector<std::string> Messages;
  std::vector<MissingInclude> MissingIncludes;
  /// Of use only while the parse lasts.
  std::vector<LocatedError> Located;
};

class ErrorCollector : public DiagnosticConsumer {
public:
  ErrorCollector(ClangErrors &Errors, StringRef Directory)
      : Errors(Errors), Directory(Directory) {}

  void HandleDiagnostic(DiagnosticsEngine::Level Level,
                        const Diagnostic &Info) override {
    if (Level < DiagnosticsEngine::Error)
      return;
    SmallString<128> Message;
    Info.FormatDiagnostic(Message);
    std::string Text(Message);
    StringRef File;
    if (Info.hasSourceManager() && Info.getLocation().isValid()) {
      const SourceManager &Sources = Info.getSourceManager();
      SourceLocation At = Sources.getExpansionLoc(Info.getLocation());
      Errors.Located.push_back({At, Text});
      Text = At.printToString(Sources) + ": " + Text;
      File = Sources.getFilename(At);
    }
    Errors.Messages.push_back(Text);
    // An `-include` stands in no file.
    if (Info.getID() == diag::err_pp_file_not_found && !File.empty())
      Errors.MissingIncludes.push_back({realPath(File, Directory), Text});
  }

private:
  ClangErrors &Errors;
  StringRef Directory;
};

class MatchConsumer : public ASTConsumer {
public:
  MatchConsumer(const ParseRequest &Request, const ClangErrors &Errors,
                std::optional<ParseResult> &Result)
      : Request(Request), Errors(Errors), Result(Result) {}

  void HandleTranslationUnit(ASTContext &Context) override {
    const SourceManager &Sources = Context.getSourceManager();
    FileTexts UserTexts;
    std::set<std::string> SystemHeaders;
    std::string Includes;
    for (unsigned I = 0;
         Request.FindsTexts && I < Sources.local_sloc_entry_size(); ++I) {
      const SrcMgr::SLocEntry &Entry = Sources.getLocalSLocEntry(I);
      if (!Entry.isFile() || !Entry.getFile().getContentCache().OrigEntry)
        continue;
      const SrcMgr::FileInfo &File = Entry.getFile();
      std::optional<StringRef> Data =
          File.getContentCache().getBufferDataIfLoaded();
      if (!Data || File.getName().starts_with(VirtualDirectory))
        continue;
      if (SrcMgr::isSystem(File.getFileCharacteristic()))
        SystemHeaders.insert(absolutePath(File.getName(), Request.Directory));
      else
        UserTexts[realPath(File.getName(), Request.Directory)] = *Data;
      if (SourceLocation At = File.getIncludeLoc();
          SrcMgr::isSystem(File.getFileCharacteristic()) && At.isValid() &&
          At.isFileID() && !Sources.isInSystemHeader(At) &&
          Sources.getFileEntryRefForID(Sources.getFileID(At))) {
        StringRef Name = Sources.getBufferData(Sources.getFileID(At))
                             .substr(Sources.getFileOffset(At));
        Includes += "#include " +
                    Name.take_front(Name.find_first_of(">\"\n", 1) + 1).str() +
                    "\n";
      }
    }
    Spelling Text(Context, Request.FindsTexts ? UserTexts : *Request.Texts,
                  Request.Directory);
    if (Request.ReadsHost) {
      Result = readHostLaunches(Text, Errors.Located);
      return;
    }
    Result = matchTranslationUnit(Context, Text, Request.Patterns);
    Result->Unread = errorsInDeviceCode(Text, Errors.Located);
    Result->Texts = std::move(UserTexts);
    Result->Includes = std::move(Includes);
    Result->SystemHeaders.assign(SystemHeaders.begin(), SystemHeaders.end());
  }

  /// A library's template may instantiate the user's; its other functions
  /// cannot.
  bool shouldSkipFunctionBody(Decl *D) override {
    return !D->isTemplated() &&
           !D->getAsFunction()->isTemplateInstantiation() &&
           D->getASTContext().getSourceManager().isInSystemHeader(
               D->getLocation());
  }

private:
  const ParseRequest &Request;
  const ClangErrors &Errors;
  std::optional<ParseResult> &Result;
};

/// The user's files must take the branches that they take for nvcc. System
/// headers must not, or they would use what only nvcc has built in.
class NvccImitator : public PPCallbacks {
public:
  explicit NvccImitator(Preprocessor &Macros) : Macros(Macros) {}

  void FileChanged(SourceLocation At, FileChangeReason,
                   SrcMgr::CharacteristicKind Kind, FileID) override {
    IdentifierInfo *Name = Macros.getIdentifierInfo("__NVCC__");
    if (SrcMgr::isSystem(Kind) != Name->hasMacroDefinition())
      return;
    if (SrcMgr::isSystem(Kind))
      return Macros.appendMacroDirective(Name,
                                         new (Macros.getPreprocessorAllocator())
                                             UndefMacroDirective(At));
    Token One;
    One.startToken();
    One.setKind(tok::numeric_constant);
    Macros.CreateString("1", One);
    MacroInfo *Definition = Macros.AllocateMacroInfo(At);
    Definition->setDefinitionEndLoc(At);
    Definition->setTokens(One, Macros.getPreprocessorAllocator());
    Macros.appendDefMacroDirective(Name, Definition);
  }

private:
  Preprocessor &Macros;
};

class MatchAction : public ASTFrontendAction {
public:
  MatchAction(const ParseRequest &Request, const ClangErrors &Errors,
              std::optional<ParseResult> &Result)
      : Request(Request), Errors(Errors), Result(Result) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    // After a fatal error Clang would stop instantiating templates.
    Compiler.getDiagnostics().setFatalsAsError(true);
    Compiler.getFrontendOpts().SkipFunctionBodies = true;
    Compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<NvccImitator>(Compiler.getPreprocessor()));
    return std::make_unique<MatchConsumer>(Request, Errors, Result);
  }

private:
  const ParseRequest &Request;
  const ClangErrors &Errors;
  std::optional<ParseResult> &Result;
};

class Precompiler : public GeneratePCHAction {
public:
  explicit Precompiler(std::string Path) : Path(std::move(Path)) {}

  bool BeginInvocation(CompilerInstance &Compiler) override {
    Compiler.getFrontendOpts().OutputFile = Path;
    Compiler.getPreprocessorOpts().AllowPCHWithCompilerErrors = true;
    return true;
  }
  bool shouldEraseOutputFiles() override { return false; }

private:
  std::string Path;
};

/// A file with its launches spelled as Clang takes them.
class ClosedChevrons : public llvm::vfs::File {
public:
  explicit ClosedChevrons(std::unique_ptr<llvm::vfs::File> Written)
      : Written(std::move(Written)) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override {
    return Written->status();
  }
  std::error_code close() override { return Written->close(); }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>
  getBuffer(const Twine &Name, int64_t Size, bool EndsInNull,
            bool IsVolatile) override {
    auto Bytes = Written->getBuffer(Name, Size, EndsInNull, IsVolatile);
    if (!Bytes || Name.str().starts_with(VirtualDirectory))
      return Bytes;
    return llvm::MemoryBuffer::getMemBufferCopy(
        withChevronsClosed((*Bytes)->getBuffer()), Name);
  }

private:
  std::unique_ptr<llvm::vfs::File> Written;
};

/// Hides files, and leads a link to the revised text of its target.
class RevisedDisk : public llvm::vfs::ProxyFileSystem {
public:
  RevisedDisk(IntrusiveRefCntPtr<llvm::vfs::FileSystem> Disk,
              const ParseRequest &Request)
      : ProxyFileSystem(std::move(Disk)), Request(Request) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const Twine &Path) override {
    llvm::ErrorOr<llvm::vfs::Status> Found =
        ProxyFileSystem::status(targetOf(Path.str()));
    return Found ? llvm::vfs::Status::copyWithNewName(*Found, Path) : Found;
  }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const Twine &Path) override {
    auto Opened = llvm::vfs::File::getWithPath(
        ProxyFileSystem::openFileForRead(targetOf(Path.str())), Path);
    if (!Opened)
      return Opened;
    return std::make_unique<ClosedChevrons>(std::move(*Opened));
  }

private:
  std::string targetOf(const std::string &Path) const {
    if (Request.Hidden.empty() && Request.Revised.empty())
      return Path;
    std::string Real = realPath(Path, Request.Directory);
    if (Request.Hidden.contains(Real))
      return (VirtualDirectory + "/nothing").str();
    return llvm::is_contained(Request.Revised, Real) ? Real : Path;
  }

  const ParseRequest &Request;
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
  for (const std::string &Path :
       {std::string(Chosen ? Chosen : ""), besideProgram("../share/fpin/clang"),
        std::string(FPIN_CLANG_RESOURCE_DIR)})
    if (llvm::sys::fs::exists(Path + "/include/__clang_cuda_runtime_wrapper.h"))
      return Path;
  return fail("cannot find Clang's resource headers; set FPIN_CLANG_RESOURCES "
              "to what `clang -print-resource-dir` prints");
}

std::string clangVersion() { return CLANG_VERSION_STRING; }

/// \p Includes, if given, are read in place of the source.
static llvm::Error runClang(const ParseRequest &Request,
                            std::unique_ptr<FrontendAction> Work,
                            ClangErrors &Errors,
                            std::optional<StringRef> Includes = std::nullopt) {
  FPIN_TRY(Resources, findClangResources());
  std::vector<std::string> Arguments{
      "clang++", "-fsyntax-only", "-xcuda",
      Request.ReadsHost ? "--cuda-host-only" : "--cuda-device-only",
      "--cuda-gpu-arch=" + Request.Architecture,
      Request.Toolkit.empty() ? "-nocudainc" : "--cuda-path=" + Request.Toolkit,
      "-std=" + Request.Standard, "-resource-dir=" + Resources, "-nocudalib",
      "--no-cuda-version-check", "-fgpu-rdc", "-w", "-Wno-everything",
      "-fbracket-depth=" + std::to_string(MaxNesting + MaxNestedCalls),
      "-ferror-limit=0", "-fno-spell-checking", "-fno-caret-diagnostics",
      // Most templates of the headers are never instantiated.
      "-fdelayed-template-parsing",
      // These two headers take a third of an empty file's time. The first only
      // lowers texture reads, and the second has host functions such as
      // std::cyl_bessel_j.
      "-D__CLANG_CUDA_TEXTURE_INTRINSICS_H__",
      "-D__nv_tex_surf_handler(...)=((void)0)", "-D_GLIBCXX_BITS_SPECFUN_H",
      // Of a toolkit newer than itself Clang assumes the oldest, and then fails
      // at every <<<launch>>>, and so instantiates no kernel template.
      "-Xclang", "-target-sdk-version=12.8", "-idirafter",
      VirtualDirectory.str(), "-include",
      (VirtualDirectory + "/prelude.h").str()};
  addPreprocessorArguments(Request.PreprocessorArguments, Arguments);
  // The cache has checked its headers.
  if (!Request.Precompiled.empty())
    llvm::append_values(Arguments, "-Xclang", "-include-pch", "-Xclang",
                        (VirtualDirectory + "/headers.pch").str(), "-Xclang",
                        "-fno-validate-pch", "-Xclang",
                        "-fallow-pch-with-compiler-errors");
  Arguments.push_back(Includes ? (VirtualDirectory + "/headers.cu").str()
                               : Request.Source);

  auto Memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  auto AddFile = [&](StringRef Name, StringRef Text) {
    Memory->addFile(VirtualDirectory + "/" + Name, 0,
                    llvm::MemoryBuffer::getMemBuffer(Text));
  };
  AddFile("prelude.h", Request.Toolkit.empty() ? StandInToolkit : Prelude);
  AddFile("headers.cu", Includes.value_or(""));
  AddFile("headers.pch",
          Request.Precompiled.empty() ? "" : Request.Precompiled);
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
  auto Files = llvm::makeIntrusiveRefCnt<FileManager>(
      FileSystemOptions(),
      llvm::makeIntrusiveRefCnt<RevisedDisk>(Disk, Request));

  ErrorCollector Collector(Errors, Request.Directory);
  tooling::ToolInvocation Invocation(Arguments, std::move(Work), Files.get());
  Invocation.setDiagnosticConsumer(&Collector);
  Invocation.run();
  return llvm::Error::success();
}

Expected<std::string> precompileHeaders(const ParseRequest &Request,
                                        StringRef Includes) {
  FPIN_TRY(Scratch, ScratchDirectory::create());
  ClangErrors Errors;
  FPIN_CHECK(runClang(Request,
                      std::make_unique<Precompiler>(Scratch / "headers.pch"),
                      Errors, Includes));
  return readFile(Scratch / "headers.pch");
}

Expected<ParseResult> parseCuda(const ParseRequest &Request) {
  std::optional<ParseResult> Result;
  ClangErrors Errors;
  FPIN_CHECK(runClang(
      Request, std::make_unique<MatchAction>(Request, Errors, Result), Errors));
  if (!Result)
    return fail("Clang cannot read " + displayPath(Request.Source) +
                (Errors.Messages.empty() ? "" : ": " + Errors.Messages[0]));
  Result->Errors = std::move(Errors.Messages);
  Result->MissingIncludes = std::move(Errors.MissingIncludes);
  return std::move(*Result);
}

} // namespace fpin
