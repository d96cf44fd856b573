#include "tools/Options.h"
#include "support/Files.h"
#include "support/Process.h"
#include "llvm/ADT/StringExtras.h"
#include <functional>

using namespace llvm;

namespace fpin {
namespace {

constexpr StringLiteral Usage =
    R"(fpin makes a GPU compiler's silent fusions explicit, and shows that no bit changed.

usage: fpin check   [PATH...]   list what the compiler fuses
       fpin fix     [PATH...]   rewrite those sites in place
       fpin verify  OLD NEW     compare two versions of a file or a folder
       fpin verify  --git REV   compare the work tree with a revision
       fpin explain FILE:LINE   show what one expression became, and why
       fpin launches [PATH...]  print a first launch file for CUDA kernels
       fpin rules               list the rules
       fpin doctor              show the tools that were found

rules:
  --rule NAME           default: fma
  --rules FILE          run your own, from a YAML file
  --unsafe-fixes        let double-promotion narrow, which changes bits

builds:
  -p BUILD_DIR          take flags from compile_commands.json or build.ninja
  --arch sm_90[,...]    default: the build's, else the local GPU's, else sm_90
  --reference fused     the reference is the same build with fusion on
  -- FLAGS...           more nvcc flags

Triton:
  --run 'COMMAND'       record the specialisations that it launches
  --recording FILE      where they are kept; default: fpin-recording.json
  --signature 'KERNEL=*fp32:16,i32,512'
                        give one by hand; may be repeated
  --python PATH         the Python that has your Triton; default: python3

check:
  --quick               list candidates from the source alone; imports nothing

fix:
  --diff                print the patch, and write nothing
  --at FILE:LINE[:COL]  rewrite only the sites there; may be repeated
  --allow-unproven      also write edits that are neither proved nor refuted
  --infer               also write on Triton signatures that fpin inferred
  --helper-path FILE    where the helper file goes
  --inline-helpers      put helpers in the edited file
  --no-helpers          leave alone the sites that need one

verify:
  --pinned              also build NEW with fusion off
  --new-flags 'FLAGS'   build NEW with these nvcc flags as well
  --new-nvcc PATH       build NEW with this compiler
  --new-python PATH     build NEW with this Python's Triton; with these three,
                        one path may stand for both OLD and NEW

fix and verify:
  --gpu auto|on|off     also run on the GPU; default: auto
  --run 'COMMAND'       run both versions on its CUDA and Triton launches
  --run-memory SIZE     the most that those may take; default: 4G
  --launches FILE       run them on the launches that this file declares
  --bundle FILE         write the GPU run for fpin-runner to do elsewhere

all:
  --format text|json    default: text
  -j N                  default: one thread for each core

exit status: 0 nothing left to do, or equal; 1 sites found or left, or differs;
2 error; 3 verify ended unproven
)";

constexpr std::array CommandNames{"help",     "version", "check",
                                  "fix",      "verify",  "explain",
                                  "launches", "rules",   "doctor"};

Expected<Position> parsePosition(StringRef Text) {
  Position Result;
  StringRef Rest = Text;
  for (unsigned Count = 0, Number = 0;
       Count < 2 && !Rest.rsplit(':').second.getAsInteger(10, Number);
       ++Count) {
    Result.Column = std::exchange(Result.Line, Number);
    Rest = Rest.rsplit(':').first;
  }
  if (!Result.Line || Rest.empty())
    return fail("'" + Text + "' is not FILE:LINE or FILE:LINE:COLUMN");
  Result.File = realPath(Rest);
  return Result;
}

Error parseBytes(StringRef Text, uint64_t &Into) {
  StringRef Unit = Text;
  uint32_t Count = 0;
  size_t Power = Unit.consumeInteger(10, Count) ||
                         !is_contained({"", "B", "iB"}, Unit.substr(1)) ||
                         Unit.empty()
                     ? StringRef::npos
                     : StringRef("KMG").find(toUpper(Unit[0]));
  if (Power == StringRef::npos || !Count)
    return fail("--run-memory takes a size such as 512M or 8G, not '" + Text +
                "'");
  Into = uint64_t(Count) << 10 * (Power + 1);
  return Error::success();
}

struct Flag {
  StringRef Name;
  /// The commands that take it; all if empty.
  std::vector<Options::CommandType> Commands;
  bool *Switch = nullptr;
  std::function<Error(StringRef Value)> Take = nullptr;
};

template <typename T>
std::function<Error(StringRef)>
oneOf(StringRef Name, const std::vector<StringRef> &Values, T &Into) {
  return [=, &Into](StringRef Value) -> Error {
    auto It = find(Values, Value);
    if (It == Values.end())
      return fail(Name + " takes " + join(Values, " or ") + ", not '" + Value +
                  "'");
    Into = static_cast<T>(It - Values.begin());
    return Error::success();
  };
}

std::vector<Flag> flagsOf(Options &O) {
  using enum Options::CommandType;
  auto Store = [](std::string &Into) {
    return [&Into](StringRef Value) -> Error {
      Into = Value;
      return Error::success();
    };
  };
  auto Append = [](std::vector<std::string> &Into) {
    return [&Into](StringRef Value) -> Error {
      if (!is_contained(Into, Value))
        Into.push_back(Value.str());
      return Error::success();
    };
  };
  return {
      {"-p",
       {Check, Fix, Verify, Explain, Launches},
       nullptr,
       Store(O.BuildDirectory)},
      {"--arch",
       {Check, Fix, Verify, Explain, Launches},
       nullptr,
       [&O](StringRef List) -> Error {
         for (StringRef Name : split(List, ',')) {
           FPIN_TRY(Target, Architecture::parse(Name));
           if (!is_contained(O.Architectures, Target))
             O.Architectures.push_back(Target);
         }
         return Error::success();
       }},
      {"--reference",
       {Check, Fix, Verify, Explain},
       nullptr,
       oneOf("--reference", {"configured", "fused"}, O.FusedReference)},
      {"--format", {}, nullptr, oneOf("--format", {"text", "json"}, O.Json)},
      {"--gpu", {}, nullptr, oneOf("--gpu", {"auto", "on", "off"}, O.UseGpu)},
      {"-j",
       {},
       nullptr,
       [&O](StringRef Count) -> Error {
         if (Count.getAsInteger(10, O.Threads) || !O.Threads)
           return fail("-j takes a positive number, not '" + Count + "'");
         return Error::success();
       }},
      {"--bundle", {Fix, Verify}, nullptr, Store(O.BundlePath)},
      {"--rule", {Check, Fix, Explain}, nullptr, Append(O.Rules)},
      {"--rules",
       {Check, Fix, Explain, ListRules},
       nullptr,
       Append(O.RuleFiles)},
      {"--unsafe-fixes", {Fix}, &O.UnsafeFixes},
      {"--diff", {Fix}, &O.Diff},
      {"--allow-unproven", {Fix}, &O.AllowUnproven},
      {"--at",
       {Fix},
       nullptr,
       [&O](StringRef Text) -> Error {
         FPIN_TRY(Where, parsePosition(Text));
         O.At.push_back(Where);
         return Error::success();
       }},
      {"--helper-path", {Fix}, nullptr, Store(O.HelperPath)},
      {"--inline-helpers", {Fix}, &O.InlineHelpers},
      {"--no-helpers", {Fix}, &O.NoHelpers},
      {"--python", {}, nullptr, Store(O.Python)},
      {"--git", {Verify}, nullptr, Store(O.Revision)},
      {"--new-flags", {Verify}, nullptr, Store(O.NewFlags)},
      {"--new-nvcc", {Verify}, nullptr, Store(O.NewNvcc)},
      {"--launches", {Fix, Verify}, nullptr, Store(O.LaunchesPath)},
      {"--run-memory",
       {Fix, Verify},
       nullptr,
       [&O](StringRef Text) { return parseBytes(Text, O.RunMemory); }},
      {"--new-python", {Verify}, nullptr, Store(O.NewPython)},
      {"--run", {Check, Fix, Verify, Explain}, nullptr, Store(O.RunCommand)},
      {"--recording",
       {Check, Fix, Verify, Explain},
       nullptr,
       Store(O.RecordingPath)},
      {"--signature",
       {Check, Fix, Verify, Explain},
       nullptr,
       [&O](StringRef Text) -> Error {
         auto [Kernel, List] = Text.split('=');
         if (Kernel.trim().empty() || List.trim().empty())
           return fail("--signature takes KERNEL=TYPE,..., not '" + Text + "'");
         O.Signatures.emplace_back(Kernel.trim(), List);
         return Error::success();
       }},
      {"--quick", {Check}, &O.Quick},
      {"--infer", {Fix}, &O.Infer},
      {"--pinned", {Verify}, &O.Pinned},
  };
}

Error unknown(StringRef Kind, StringRef Word, ArrayRef<StringRef> Known) {
  StringRef Nearest = nearestTo(Word, Known);
  if (Nearest.size() > 2 && Nearest.edit_distance(Word) <= 2)
    return fail("unknown " + Kind + " '" + Word + "'; did you mean " + Nearest +
                "?");
  return fail("unknown " + Kind + " '" + Word + "'; " +
              (Kind == "option" ? "compiler flags go after --, and " : "") +
              "`fpin --help` lists the " + Kind + "s");
}

Error validate(Options &O) {

  if (O.Quick && !O.RunCommand.empty())
    return fail("--quick runs none of your code, so it does not take --run");
  if (!O.RunCommand.empty() && splitShellWords(O.RunCommand).empty())
    return fail("--run needs a command");
  if (O.Command == Options::Verify && O.Paths.size() != 2 &&
      (O.Revision + O.NewFlags + O.NewNvcc + O.NewPython).empty())
    return fail("verify takes two files: OLD and NEW; or --git, --new-flags, "
                "--new-nvcc or --new-python");
  if (O.Command == Options::Launches && O.Json)
    return fail("launches writes YAML, and takes no --format");
  if (is_contained({Options::Doctor, Options::ListRules}, O.Command) &&
      !O.Paths.empty())
    return fail(nameOf(O.Command) + " takes no paths");
  if (!O.HelperPath.empty() + O.InlineHelpers + O.NoHelpers > 1)
    return fail(
        "give only one of --helper-path, --inline-helpers and --no-helpers");
  if (O.Command == Options::Explain) {
    if (O.Paths.size() != 1)
      return fail("explain takes one FILE:LINE");
    FPIN_TRY(Where, parsePosition(O.Paths[0]));
    O.At = {Where};
    O.Paths.clear();
  }
  if (O.Paths.empty())
    for (const Position &Where : O.At)
      O.Paths.push_back(Where.File);
  return Error::success();
}

} // namespace

StringRef usage() { return Usage; }
StringRef nameOf(Options::CommandType Command) { return CommandNames[Command]; }

Expected<Options> Options::parse(ArrayRef<StringRef> Words) {
  Options O;
  if (Words.empty())
    return fail("no command given; `fpin --help` lists them");
  StringRef Name = Words.consume_front();
  if (is_contained({"--help", "--version"}, Name))
    Name = Name.drop_front(2);
  const auto *Command = find(CommandNames, Name == "-h" ? "help" : Name);
  if (Command == CommandNames.end())
    return unknown(
        "command", Name,
        SmallVector<StringRef>(CommandNames.begin(), CommandNames.end()));
  O.Command = static_cast<CommandType>(Command - CommandNames.begin());

  std::vector<Flag> Flags = flagsOf(O);
  while (!Words.empty()) {
    StringRef Word = Words.consume_front();
    if (Word == "--") {
      O.CompilerFlags.assign(Words.begin(), Words.end());
      break;
    }
    if (Word == "--help" || Word == "-h")
      return Options();
    if (!Word.starts_with("-")) {
      O.Paths.push_back(Word.str());
      continue;
    }
    StringRef Key = Word.starts_with("-j") ? "-j" : Word.split('=').first;
    StringRef Value = Word.drop_front(Key.size());
    auto F = find_if(Flags, [&](const Flag &Each) { return Each.Name == Key; });
    if (F == Flags.end())
      return unknown("option", Key,
                     SmallVector<StringRef>(map_range(
                         Flags, [](const Flag &Each) { return Each.Name; })));
    if (!F->Commands.empty() && !is_contained(F->Commands, O.Command))
      return fail(Name + " does not take " + Key);
    bool IsSwitch = !F->Take;
    if (IsSwitch ? !Value.empty() : Value.empty() && Words.empty())
      return fail(Key + (IsSwitch ? " takes no value" : " needs a value"));
    if (IsSwitch)
      *F->Switch = true;
    else
      FPIN_CHECK(
          F->Take(Value.empty() ? Words.consume_front() : Value.ltrim('=')));
  }
  FPIN_CHECK(validate(O));
  return O;
}

} // namespace fpin
