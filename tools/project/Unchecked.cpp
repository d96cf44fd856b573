#include "tools/project/Unchecked.h"
#include "support/Limits.h"
#include "support/Source.h"
#include "tools/project/Git.h"
#include "tools/project/Tree.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpin {

namespace {

/// A file with one of the endings holds such kernels if it has one word of each
/// list.
struct KernelForm {
  StringLiteral Name, Endings, Words, MoreWords = "";
};

constexpr StringLiteral HostEndings = ".c .cc .cpp .cxx .c++";
/// Stands for those, and for the endings of headers.
constexpr StringLiteral AnyCxx = "C++";

/// The first that fits a file names its kernels.
constexpr KernelForm KernelForms[] = {
    {"HIP", ".hip", ""},
    {"HIP", HostEndings, "__global__", "hip_runtime"},
    {"OpenCL", ".cl .ocl", "kernel __kernel"},
    {"OpenCL", ".py", "__kernel clCreateProgramWithSource pyopencl"},
    {"OpenCL", AnyCxx, "__kernel clCreateProgramWithSource"},
    {"SYCL", AnyCxx, "sycl", "parallel_for single_task"},
    {"NVRTC", AnyCxx, "nvrtcCreateProgram"},
    {"CUDA", HostEndings, "__global__"},
    {"CUDA", HostEndings, "__device__"},
    {"OpenMP or OpenACC", ".c .cc .cpp .cxx .c++ .f90 .F90", "omp acc",
     "teams gang"},
    {"Kokkos", AnyCxx, "KOKKOS_LAMBDA KOKKOS_FUNCTION KOKKOS_INLINE_FUNCTION"},
    {"Metal", ".metal", "kernel"},
    {"shader", ".comp .wgsl .hlsl .slang", ""},
    {"notebook", ".ipynb", "__global__ triton.jit cuda.jit"},
    {"CUDA Fortran", ".cuf .CUF", ""},
    {"PTX", ".ptx", "entry"},
    {"CuPy", ".py", "cupy cupyx",
     "RawKernel RawModule ElementwiseKernel ReductionKernel rawkernel fuse "
     "vectorize"},
    {"Numba", ".py", "numba", "cuda"},
    {"Python's inline CUDA", ".py", "__global__"},
    {"Pallas", ".py", "pallas_call"},
    {"CuTe DSL", ".py", "cutlass", "cute"},
    {"TileLang", ".py", "tilelang", "prim_func"},
    {"Warp", ".py", "warp", "wp.kernel warp.kernel wp.func warp.func"},
    {"cuTile", ".py", "cuda.tile"},
    {"Taichi", ".py", "taichi", "kernel"},
    {"Helion", ".py", "helion", "kernel"},
    {"PyCUDA", ".py", "pycuda",
     "SourceModule ElementwiseKernel ReductionKernel"},
};

bool hasEnding(const KernelForm &Form, StringRef Path) {
  if (Form.Endings == AnyCxx)
    return isHostSource(Path) || isHeader(Path);
  return is_contained(split(Form.Endings, ' '), sys::path::extension(Path));
}

bool hasAnyWord(StringRef Text, StringRef Words) {
  return Words.empty() || any_of(split(Words, ' '), [&](StringRef Word) {
           return Word.contains('.') ? Text.contains(Word)
                                     : hasWord(Text, Word);
         });
}

/// Such as `k.cu.in`, from which a build makes a source.
bool isSourceTemplate(StringRef Path) {
  StringRef Made = sys::path::stem(Path);
  return is_contained({".in", ".j2", ".jinja", ".jinja2", ".tmpl", ".tpl",
                       ".template", ".mako", ".m4"},
                      sys::path::extension(Path)) &&
         Made.contains('.');
}

/// Only files that could hold a kernel are read.
std::string otherKernelsAt(const std::string &Path) {
  if ((!isSourceTemplate(Path) && none_of(KernelForms,
                                          [&](const KernelForm &Form) {
                                            return hasEnding(Form, Path);
                                          })) ||
      errorToBool(checkSourceSize(Path)))
    return "";
  return otherKernelsIn(Path, expectedToOptional(readFile(Path)).value_or(""));
}

bool mayBeKernelSource(const std::string &Path) {
  // CMake keeps the programs with which it tries the compiler there.
  return !StringRef(Path).contains("/CMakeFiles/") &&
         (isCudaSource(Path) || mayHoldTriton(Path) ||
          !otherKernelsAt(Path).empty());
}

/// \p Path is a file or a folder.
size_t countKernelSources(const std::string &Path) {
  if (!sys::fs::is_directory(Path))
    return mayBeKernelSource(Path);
  return count_if(walkFolder(Path), [&](const std::string &Name) {
    return mayBeKernelSource(Path + "/" + Name);
  });
}

/// The part of \p Name up to its first folder of a third party's; empty if it
/// has none.
StringRef foreignPartOf(StringRef Name) {
  for (StringRef Part : split(Name, '/'))
    if (isForeignFolder(Part))
      return {Name.begin(), static_cast<size_t>(Part.end() - Name.begin())};
  return "";
}

} // namespace

std::string otherKernelsIn(StringRef Path, StringRef Text) {
  if (isSourceTemplate(Path) &&
      hasAnyWord(Text, "__global__ __device__ __kernel triton.jit"))
    return "it seems to be a template for kernels; check the file that is made "
           "from it";
  for (const KernelForm &Form : KernelForms)
    if (hasEnding(Form, Path) && hasAnyWord(Text, Form.Words) &&
        hasAnyWord(Text, Form.MoreWords))
      return Form.Name == "CUDA" ? "it has kernels, but is no .cu file; -p "
                                   "gives the build's own command for it"
                                 : "it seems to have " + Form.Name.str() +
                                       " kernels, which fpin cannot build";
  return "";
}

Unchecked findUnchecked(const std::string &Directory) {
  Unchecked Found;
  std::set<std::string> Seen;
  auto PassOver = [&](StringRef Name, StringRef Why) {
    std::string Path = absolutePath(Name.rtrim('/'), Directory);
    if (size_t Count = Seen.insert(Path).second ? countKernelSources(Path) : 0)
      Found[Path] =
          (Why + "; name it to check its " + counted(Count, "source")).str();
  };

  Listing All = listFolder(Directory);
  for (const std::string &Name : All.Names) {
    std::string Path = absolutePath(Name, Directory);
    if (StringRef Foreign = foreignPartOf(Name); !Foreign.empty())
      PassOver(Foreign, "it is a third party's");
    else if (sys::fs::is_directory(Path) && !liesIn(realPath(Path), Directory))
      PassOver(Name, "it is a link to a folder elsewhere");
    else if (All.IsFromGit && sys::fs::exists(Path + "/.git"))
      PassOver(Name, "it is a checkout of its own");
    else if (std::string What = otherKernelsAt(Path); !What.empty())
      Found[realPath(Path)] = What;
  }
  if (!All.IsFromGit)
    return Found;

  auto List = [&](std::vector<std::string> Words) {
    return expectedToOptional(gitList(Directory, std::move(Words)))
        .value_or(std::vector<std::string>());
  };
  for (StringRef Name : List({"ls-files", "-z", "--others", "--ignored",
                              "--exclude-standard", "--directory"}))
    if (!sys::path::filename(Name.rtrim('/')).starts_with("."))
      PassOver(Name, "git ignores it");
  for (StringRef Entry : List({"ls-files", "-z", "-t", "--", "*.cu", "*.py"}))
    if (std::string Path = absolutePath(Entry.drop_front(2), Directory);
        Entry[0] == 'S' && !sys::fs::exists(Path))
      Found[isPython(Path) ? sys::path::parent_path(Path).str() : Path] =
          isPython(Path) ? "it has Python files outside the sparse checkout"
                         : "it is outside the sparse checkout";
  return Found;
}

} // namespace fpin
