#include "tools/report/BuildLines.h"
#include "support/Json.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {
namespace {

/// The sources for each value of --fmad.
using SourcesByValue = std::map<StringRef, std::set<std::string>>;

/// CMake and Python both read a string of JSON's.
std::string quotedAll(const std::set<std::string> &Sources,
                      StringRef Separator) {
  return join(map_range(Sources,
                        [](StringRef Each) {
                          return formatv("{0}", jsonText(Each)).str();
                        }),
              Separator);
}

std::string forCMake(const SourcesByValue &Sources) {
  std::string Text;
  for (const auto &[Value, Own] : Sources)
    Text += formatv("set_property(SOURCE {0} APPEND PROPERTY COMPILE_OPTIONS "
                    "--fmad={1})\n",
                    quotedAll(Own, " "), Value);
  return Text;
}

/// nvcc reads the variable itself, whatever a Makefile calls its flags. Make
/// expands it anew for each rule.
std::string forMake(const SourcesByValue &Sources) {
  std::string Text;
  for (const auto &[Value, Own] : Sources)
    Text += formatv("export NVCC_APPEND_FLAGS += $(if $(filter $(abspath {0}),"
                    "$(abspath $^)),--fmad={1})\n",
                    join(Own, " "), Value);
  return Text;
}

/// PyTorch gives all sources of an extension the same flags.
std::string forPyTorch(const SourcesByValue &Sources) {
  std::string Table;
  for (const auto &[Value, Own] : Sources)
    Table += formatv("        \"--fmad={0}\": [{1}],\n", Value,
                     quotedAll(Own, ", "));
  return R"(import os
class BuildWithFmad(BuildExtension):  # cmdclass={"build_ext": BuildWithFmad}
    fmad = {
)" + Table +
         R"(    }
    def build_extension(self, extension):
        compile_all = self.compiler.compile
        def compile_one(source, extra_postargs, **rest):
            flags = extra_postargs
            flags = dict(flags) if isinstance(flags, dict) else {"cxx": flags, "nvcc": flags}
            own = [flag for flag, files in self.fmad.items() if os.path.relpath(source) in files]
            flags["nvcc"] = [*flags.get("nvcc", []), *own]
            return compile_all([source], extra_postargs=flags, **rest)[0]
        self.compiler.compile = lambda sources, **rest: [compile_one(s, **rest) for s in sources]
        super().build_extension(extension)
        self.compiler.compile = compile_all
)";
}

} // namespace

std::vector<BuildLines> buildLinesFor(const Report &R) {
  SourcesByValue Sources{{"false", R.sourcesWithFusion(/*Off=*/true)},
                         {"true", R.sourcesWithFusion(/*Off=*/false)}};
  if (Sources["false"].empty())
    return {};
  std::erase_if(Sources, [](const auto &Each) { return Each.second.empty(); });
  // A flag for all would also reach the files that this run did not check.
  bool IsForAll =
      Sources.size() == 1 && R.Checked.IsWhole && R.Trouble.NotCovered.empty();
  return {{"cmake", "CMakeLists.txt",
           IsForAll ? "string(APPEND CMAKE_CUDA_FLAGS \" --fmad=false\")\n"
                    : forCMake(Sources)},
          {"make", "Makefile",
           IsForAll ? "export NVCC_APPEND_FLAGS += --fmad=false\n"
                    : forMake(Sources)},
          {"setup_py", "setup.py",
           IsForAll
               ? "import os\nos.environ[\"NVCC_APPEND_FLAGS\"] = "
                 "os.getenv(\"NVCC_APPEND_FLAGS\", \"\") + \" --fmad=false\"\n"
               : forPyTorch(Sources)}};
}

} // namespace fpin
