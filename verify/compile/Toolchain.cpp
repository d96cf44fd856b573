#include "verify/compile/Toolchain.h"
#include "support/Files.h"
#include "support/Process.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace fpin {
namespace {

Expected<std::string> findTool(StringRef Name, ArrayRef<const char *> Overrides,
                               StringRef FirstDirectory) {
  for (const char *Variable : Overrides) {
    const char *Chosen = std::getenv(Variable);
    if (!Chosen || !*Chosen)
      continue;
    ErrorOr<std::string> Path = sys::findProgramByName(Chosen);
    if (!Path || !sys::fs::can_execute(*Path))
      return fail(Twine(Variable) + " names " + Chosen +
                  ", which is not a program");
    return absolutePath(*Path);
  }
  auto Under = [&](const char *Variable) {
    const char *Root = std::getenv(Variable);
    return Root && *Root ? (Root + ("/bin/" + Name)).str() : "";
  };
  ErrorOr<std::string> OnPath = sys::findProgramByName(Name);
  for (const std::string &Path :
       {FirstDirectory.empty() ? "" : (FirstDirectory + "/" + Name).str(),
        OnPath ? *OnPath : "", Under("CUDA_HOME"), Under("CUDA_PATH"),
        ("/usr/local/cuda/bin/" + Name).str(), Under("FPIN_TOOLKIT"),
        besideProgram(Name)})
    if (!Path.empty() && sys::fs::can_execute(Path))
      return absolutePath(Path);
  // Where pip puts NVIDIA's packages, if it installed fpin too.
  for (const std::string &Folder : ownSitePackages())
    if (std::string Path = Folder + "/nvidia/cu13/bin/" + Name.str();
        sys::fs::can_execute(Path))
      return Path;
  return fail("cannot find " + Name + "; put it on PATH or set " +
              Overrides[0] + " (`fpin doctor` says how to get it)");
}

} // namespace

Expected<std::string> findNvcc() {
  return findTool("nvcc", {"FPIN_NVCC", "CUDACXX"}, "");
}

Expected<std::string> findPtxas() {
  std::string Nvcc = expectedToOptional(findNvcc()).value_or("");
  return findTool("ptxas", {"FPIN_PTXAS"},
                  Nvcc.empty() ? ""
                               : sys::path::parent_path(realPath(Nvcc)).str());
}

Expected<std::string> findNvdisasm(StringRef Nvcc) {
  return findTool("nvdisasm", {"FPIN_NVDISASM"},
                  Nvcc.empty() ? "" : sys::path::parent_path(realPath(Nvcc)));
}

Expected<std::string> findCupti() {
  if (const char *Chosen = std::getenv("FPIN_CUPTI"); Chosen && *Chosen)
    return absolutePath(Chosen);
  std::optional<std::string> Nvcc = expectedToOptional(findNvcc());
  const char *Own = std::getenv("FPIN_TOOLKIT");
  for (const std::string &Root :
       {Nvcc ? sys::path::parent_path(sys::path::parent_path(realPath(*Nvcc)))
                   .str()
             : "",
        std::string(Own ? Own : "")})
    for (StringRef Folder :
         {"lib64", "lib", "extras/CUPTI/lib64", "lib/x86_64-linux-gnu"})
      for (StringRef Suffix : {"", ".13", ".12"})
        if (std::string Path =
                (Root + "/" + Folder + "/libcupti.so" + Suffix).str();
            !Root.empty() && sys::fs::exists(Path))
          return Path;
  return fail("the toolkit has no libcupti.so");
}

Expected<std::string> versionOf(const std::string &Tool) {
  FPIN_TRY(Said, runChecked({{Tool, "--version"}}));
  StringRef Version = StringRef(Said).split(", V").second.split('\n').first;
  if (Version.empty())
    return fail(Tool + " is not one of NVIDIA's CUDA tools");
  return Version.trim().str();
}

} // namespace fpin
