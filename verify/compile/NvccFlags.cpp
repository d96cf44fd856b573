#include "verify/compile/NvccFlags.h"
#include "support/Files.h"
#include "support/Process.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include <deque>

using namespace llvm;

namespace fpin {
namespace {

bool isOneOf(StringRef Word, StringRef List) {
  return is_contained(split(List, ' '), Word);
}

constexpr StringLiteral DroppedSwitches =
    "-c --compile -cubin --cubin -ptx --ptx -fatbin --fatbin -E --preprocess "
    "-M -MM -MD -MMD -MP --generate-dependencies-with-compile "
    "--generate-nonsystem-dependencies-with-compile "
    "--generate-dependency-targets -keep --keep -save-temps --save-temps -v "
    "--verbose -dryrun --dryrun -shared --shared -link --link -run --run -lib "
    "--lib -res-usage --resource-usage";
constexpr StringLiteral DroppedWithValue =
    "-o --output-file -odir --output-directory -MF --dependency-output -MT "
    "--dependency-target-name -keep-dir --keep-dir -t --threads -x --x -time "
    "--time";
/// A value of these may look like an option or an input.
constexpr StringLiteral KeptWithValue =
    "-Xcompiler --compiler-options -Xptxas --ptxas-options -Xlinker "
    "--linker-options -Xnvlink --nvlink-options -Xcudafe -Xcicc -Xfatbin "
    "-include --pre-include -I --include-path -isystem --system-include -D "
    "--define-macro -U -ccbin --compiler-bindir";

std::vector<std::string> targetsIn(StringRef List) {
  std::vector<std::string> Targets;
  for (StringRef Item : split(List, ','))
    if (!Item.trim("[]\"\\' ").empty())
      Targets.push_back(Item.trim("[]\"\\' ").str());
  return Targets;
}

void addTargets(NvccFlags &Into, StringRef Virtual, StringRef Codes) {
  for (const std::string &Code : targetsIn(Codes)) {
    Architecture Target{"compute_" + Virtual.split('_').second.str(), Code};
    if (!StringRef(Code).starts_with("sm_"))
      Into.WithoutMachineCode.push_back(Code);
    else if (!is_contained(Into.Architectures, Target))
      Into.Architectures.push_back(Target);
  }
}

} // namespace

Expected<Architecture> Architecture::parse(StringRef Name) {
  StringRef Number = Name;
  Number.consume_front("sm_");
  if (!Regex("^[0-9]{2,3}[af]?$").match(Number))
    return fail("'" + Name + "' is not a GPU architecture such as sm_90");
  return Architecture{"compute_" + Number.str(), "sm_" + Number.str()};
}

void mapIncludePaths(std::vector<std::string> &Flags,
                     function_ref<std::string(StringRef)> Map) {
  constexpr StringLiteral Options =
      "-I --include-path -isystem --system-include -include --pre-include";
  for (size_t At = 0; At < Flags.size(); ++At) {
    StringRef Flag = Flags[At], Name = Flag.split('=').first;
    size_t Start = isOneOf(Name, Options) ? Name.size() + 1 : 2;
    if (isOneOf(Flag, Options) && At + 1 < Flags.size()) {
      Flag = Flags[++At];
      Start = 0;
    } else if (!isOneOf(Name, Options) && !Flag.starts_with("-I")) {
      continue;
    }
    Flags[At] = Flag.take_front(Start).str() +
                join(map_range(split(Flag.substr(Start), ','), Map), ",");
  }
}

Expected<NvccFlags> NvccFlags::parse(ArrayRef<std::string> Arguments,
                                     StringRef Directory) {
  NvccFlags Result;
  std::string Arch, Codes;
  bool LinkTimeOptimised = false;
  unsigned OptionFiles = 0;
  for (std::deque<std::string> Left(Arguments.begin(), Arguments.end());
       !Left.empty();) {
    std::string Argument = std::move(Left.front());
    Left.pop_front();
    StringRef Name = StringRef(Argument).split('=').first;
    bool Joined = Name.size() != Argument.size();
    bool IsGencode = isOneOf(Name, "-gencode --generate-code");
    bool IsArch = isOneOf(Name, "-arch --gpu-architecture");
    bool IsCode = isOneOf(Name, "-code --gpu-code");
    bool IsFile = isOneOf(Name, "-optf --options-file");
    std::string Value = Joined ? Argument.substr(Name.size() + 1) : "";
    if (!Joined &&
        (IsGencode || IsArch || IsCode || IsFile ||
         isOneOf(Name, DroppedWithValue) || isOneOf(Name, KeptWithValue))) {
      if (Left.empty())
        return fail("the compiler flag " + Name + " needs a value");
      Value = std::move(Left.front());
      Left.pop_front();
    }

    if (IsFile) {
      constexpr unsigned MaxOptionFiles = 64;
      std::vector<std::string> Paths = targetsIn(Value);
      for (const std::string &Path : reverse(Paths)) {
        if (++OptionFiles > MaxOptionFiles)
          return fail("the options file " + Path + " includes itself");
        FPIN_TRY(Text, readFile(absolutePath(Path, Directory)));
        std::vector<std::string> Words = splitShellWords(Text);
        Left.insert(Left.begin(), Words.begin(), Words.end());
      }
    } else if (IsGencode) {
      auto [Virtual, Real] = StringRef(Value).split(",code=");
      if (Real.empty())
        return fail("cannot read -gencode " + Value);
      addTargets(Result, Virtual, Real);
    } else if (IsArch || IsCode) {
      (IsArch ? Arch : Codes) = Value;
    } else if (isOneOf(Name, "-dc --device-c")) {
      Result.Flags.emplace_back("-rdc=true");
    } else if (isOneOf(Name, "-dlto --dlink-time-opt -ltoir --ltoir")) {
      LinkTimeOptimised = true;
    } else if (isOneOf(Name, KeptWithValue)) {
      Result.Flags.insert(Result.Flags.end(), {Name.str(), Value});
    } else if (!isOneOf(Name, DroppedSwitches) &&
               !isOneOf(Name, DroppedWithValue) &&
               !isOneOf(Name, "-dw --device-w") &&
               (Name.starts_with("-") ||
                !isOneOf(sys::path::extension(Argument),
                         ".cu .cuh .c .cc .cpp .cxx .o .obj .a .so"))) {
      Result.Flags.push_back(Argument);
    }
  }
  if (isOneOf(Arch, "native all all-major"))
    Result.ArchitectureSet = Arch;
  else if (!Arch.empty())
    addTargets(Result, Arch, Codes.empty() ? Arch : Codes);
  if (LinkTimeOptimised) {
    Result.Architectures.clear();
    Result.ArchitectureSet.clear();
    Result.WithoutMachineCode = {"-dlto"};
  }
  return Result;
}

} // namespace fpin
