// `fpin doctor`: shows what was found, and how to get the rest.
#include "matchers/cuda/CudaMatcher.h"
#include "tools/cli/Commands.h"
#include "tools/languages/cuda/Builds.h"
#include "tools/languages/triton/Specialisations.h"
#include "tools/report/Document.h"
#include "verify/compile/Toolchain.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace fpin {
namespace {

struct Finding {
  StringRef Name;
  bool Required;
  StringRef Advice;
  bool Found = false;
  std::string Detail = {};
};

Expected<std::string> withVersion(Expected<std::string> Tool) {
  FPIN_TRY(Path, std::move(Tool));
  FPIN_TRY(Version, versionOf(Path));
  return Path + " (" + Version + ")";
}

/// Takes a small kernel through the compiler, the disassembler and Clang.
Expected<std::string> selfTest() {
  FPIN_TRY(Nvcc, findNvcc());
  FPIN_TRY(Scratch, ScratchDirectory::create());
  FileTexts Texts{
      {Scratch / "test.cu",
       "__global__ void k(float *x) { x[0] = x[1] * x[2] + x[3]; }\n"}};
  FPIN_CHECK(writeFile(Scratch / "test.cu", Texts.begin()->second));
  Cache None("");
  FPIN_TRY(B, NvccBuild::create(
                  {Scratch / "test.cu", Scratch.path(), Nvcc, {}, {}}, None));
  FPIN_TRY(Built, Compiled::create(B, {}, {}));
  FPIN_TRY(Listing, Built.listing());
  if (none_of(Listing.Instructions, [](const sass::Instruction &I) {
        return I.arithmetic() == sass::Arithmetic::Fma && I.PtxLine;
      }))
    return fail("nvdisasm's listing of a test kernel shows no fma");
  FPIN_TRY(Parsed, parseSource(B, Texts));
  if (Parsed.Sites.empty() || !Parsed.Errors.empty())
    return fail("Clang cannot read this toolkit's headers" +
                (Parsed.Errors.empty() ? "" : ": " + Parsed.Errors[0]));
  return "a test kernel compiles with " + B.hostCompiler() +
         ", disassembles and parses";
}

} // namespace

ExitStatus runDoctor(const Options &Opts, raw_ostream &Out) {
  std::vector<Finding> Findings;
  auto Add = [&](Finding F, Expected<std::string> Result) {
    F.Found = static_cast<bool>(Result);
    F.Detail = Result ? *Result : toString(Result.takeError());
    Findings.push_back(std::move(F));
  };
  Add({"nvcc", true,
       "install the CUDA toolkit, or install fpin with its `nvcc` extra"},
      withVersion(findNvcc()));
  Add({"nvdisasm", true,
       "install NVIDIA's nvidia-cuda-nvdisasm (pip) or cuda-nvdisasm (conda), "
       "and set FPIN_NVDISASM"},
      withVersion(findNvdisasm(expectedToOptional(findNvcc()).value_or(""))));
  Add({"clang", true,
       "install Clang 22's resource headers (libclang-common-22-dev on "
       "Debian)"},
      []() -> Expected<std::string> {
        FPIN_TRY(Resources, findClangResources());
        return clangVersion() + ", built in, with headers in " + Resources;
      }());
  Add({"self-test", true,
       "mend what is missing above; nvcc also needs a g++ that it supports"},
      selfTest());
  Add({"triton", false,
       "only .py files need it; --python names the Python that has it"},
      [&]() -> Expected<std::string> {
        FPIN_TRY(Started, startTriton(findPython(Opts.Triton), "sm_90"));
        return textAt(Started->about(), "triton") + ", in " +
               textAt(Started->about(), "python");
      }());
  Add({"gpu", false,
       "proofs need none; `fix --bundle FILE` and fpin-runner do the run on "
       "another machine"},
      []() -> Expected<std::string> {
        FPIN_TRY(Device, Gpu::find());
        return Device.Name + " (" + Device.Architecture + ")";
      }());
  Add({"cupti", false,
       "only --run on CUDA kernels needs it; install NVIDIA's "
       "nvidia-cuda-cupti, and set FPIN_CUPTI"},
      findCupti());
  std::string CacheDirectory = Cache::fromEnvironment().directory();
  Add({"config", false, ""},
      Opts.ConfigPath.empty() ? "none" : Opts.ConfigPath);
  Add({"cache", false, ""}, CacheDirectory.empty() ? "off" : CacheDirectory);

  json::Array Items;
  for (const Finding &F : Findings) {
    Items.push_back(
        json::Object{{"name", F.Name},
                     {"required", F.Required},
                     {"found", F.Found},
                     {"detail", jsonText(F.Detail)},
                     {"advice", jsonText(F.Found ? "" : F.Advice)}});
    if (Opts.Output.Format == OutputOptions::Json)
      continue;
    Out << left_justify(F.Found      ? "ok"
                        : F.Required ? "missing"
                                     : "none",
                        9)
        << left_justify(F.Name, 11) << F.Detail << "\n";
    if (!F.Found)
      Out.indent(20) << F.Advice << "\n";
  }
  ExitStatus Status =
      any_of(Findings, [](const Finding &F) { return F.Required && !F.Found; })
          ? ExitError
          : ExitClean;
  if (Opts.Output.Format == OutputOptions::Json)
    printDocument(CommandKind::Doctor,
                  json::Object{{"checks", std::move(Items)},
                               {"exit_status", static_cast<int>(Status)}},
                  Out);
  return Status;
}

} // namespace fpin
