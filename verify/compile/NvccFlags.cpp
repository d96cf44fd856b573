#include "verify/compile/NvccFlags.h"
#include "support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include <deque>
#include <map>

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
    "--lib -res-usage --resource-usage -cuda --cuda -dw --device-w "
    "--generate-dependencies --generate-nonsystem-dependencies "
    "-objtemp --objdir-as-tempdir -jobserver --jobserver";
constexpr StringLiteral DroppedWithValue =
    "-o --output-file -odir --output-directory -MF --dependency-output -MT "
    "--dependency-target-name -keep-dir --keep-dir -t --threads -x --x -time "
    "--time -l --library -L --library-path -run-args --run-args "
    "-fdevice-time-trace --fdevice-time-trace";
/// A value of these may look like an option or an input.
constexpr StringLiteral KeptWithValue =
    "-Xcompiler --compiler-options -Xptxas --ptxas-options -Xlinker "
    "--linker-options -Xnvlink --nvlink-options -Xcudafe -Xcicc -Xfatbin "
    "-include --pre-include -I --include-path -isystem --system-include -D "
    "--define-macro -U --undefine-macro -ccbin --compiler-bindir -Xarchive "
    "--archive-options";

std::vector<std::string> targetsIn(StringRef List) {
  std::vector<std::string> Targets;
  for (StringRef Item : split(List, ','))
    if (!Item.trim("[]\"\\' ").empty())
      Targets.push_back(Item.trim("[]\"\\' ").str());
  return Targets;
}

void addTargets(NvccFlags &Into, StringRef Virtual, StringRef Codes) {
  Into.Virtuals.insert("compute_" + Virtual.split('_').second.str());
  for (const std::string &Code : targetsIn(Codes)) {
    Architecture Target{"compute_" + Virtual.split('_').second.str(), Code};
    if (!StringRef(Code).starts_with("sm_"))
      Into.WithoutMachineCode.push_back(Code);
    else if (!is_contained(Into.Architectures, Target))
      Into.Architectures.push_back(Target);
  }
}

/// Takes `arch=A,code=C` in either order, where C may be a list.
Error addGeneratedCode(NvccFlags &Into, StringRef Specification) {
  std::map<std::string, std::string> Values;
  std::string Key;
  for (StringRef Item : targetsIn(Specification)) {
    if (Item.contains('='))
      Key = Item.split('=').first;
    Values[Key] += Item.substr(Item.find('=') + 1).str() + ",";
  }
  std::vector<std::string> Virtual = targetsIn(Values["arch"]);
  if (Virtual.size() != 1 || Values["code"].empty() || Values.size() != 2)
    return fail("cannot read -gencode " + Specification);
  addTargets(Into, Virtual[0], Values["code"]);
  return Error::success();
}

/// Drops the double quotes that no backslash escapes.
std::string unquoted(StringRef Word, bool KeepsBackslashes) {
  std::string Text;
  for (size_t At = 0; At < Word.size(); ++At) {
    if (Word[At] == '\\' && At + 1 < Word.size())
      Text += Word.substr(At++, 2).drop_front(!KeepsBackslashes);
    else if (Word[At] != '"')
      Text += Word[At];
  }
  return Text;
}

/// The command line that means what an options file does. nvcc takes one level
/// of quotes and escapes off its words, and then drops the quotes that are
/// left, which on a command line it keeps. A single quote is an ordinary
/// character.
std::vector<std::string> wordsOfOptionsFile(StringRef Text) {
  std::vector<std::string> Words = splitNvccWords(Text);
  for (std::string &Word : Words)
    Word = unquoted(unquoted(Word, /*KeepsBackslashes=*/false),
                    /*KeepsBackslashes=*/true);
  return Words;
}

} // namespace

std::vector<std::string> splitNvccWords(StringRef Text) {
  std::vector<std::string> Words;
  while (!(Text = Text.ltrim()).empty()) {
    size_t End = 0;
    for (bool Quoted = false;
         End < Text.size() && (Quoted || !isSpace(Text[End])); ++End) {
      Quoted ^= Text[End] == '"';
      End += Text[End] == '\\';
    }
    Words.emplace_back(Text.substr(0, End));
    Text = Text.substr(End);
  }
  return Words;
}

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
                                     StringRef Directory,
                                     const FileTexts &Revised) {
  NvccFlags Result;
  std::string Arch, Codes;
  bool LinkTimeOptimised = false;
  unsigned OptionFiles = 0;
  for (std::deque<std::string> Left(Arguments.begin(), Arguments.end());
       !Left.empty();) {
    std::string Argument = std::move(Left.front());
    Left.pop_front();
    // Of the options that are dropped, only this one may touch its value.
    if (Regex("^-t[0-9]+$").match(Argument))
      continue;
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
        std::string File = realPath(Path, Directory);
        Result.OptionFiles.insert(File);
        FPIN_TRY(Text, readFile(File, Revised));
        std::vector<std::string> Words = wordsOfOptionsFile(Text);
        Left.insert(Left.begin(), Words.begin(), Words.end());
      }
    } else if (IsGencode) {
      FPIN_CHECK(addGeneratedCode(Result, Value));
    } else if (IsArch) {
      Arch = Value;
    } else if (IsCode) {
      Codes += Value + ",";
    } else if (isOneOf(Name, "-dc --device-c")) {
      Result.Flags.emplace_back("-rdc=true");
    } else if (isOneOf(Name,
                       "-dlto --dlink-time-opt -lto --lto -ltoir --ltoir")) {
      LinkTimeOptimised = true;
    } else if (isOneOf(Name, KeptWithValue)) {
      Result.Flags.insert(Result.Flags.end(), {Name.str(), Value});
    } else if (!isOneOf(Name, DroppedSwitches) &&
               !isOneOf(Name, DroppedWithValue) &&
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
