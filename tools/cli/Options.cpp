#include "tools/cli/Options.h"
#include "support/Files.h"
#include "support/Process.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include <functional>

using namespace llvm;

namespace fpin {
namespace {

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
  std::vector<CommandKind> Commands;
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
  using enum CommandKind;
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
  auto Positive = [](StringRef Name, unsigned &Into) {
    return [Name, &Into](StringRef Count) -> Error {
      if (Count.getAsInteger(10, Into) || !Into)
        return fail(Name + " takes a positive number, not '" + Count + "'");
      return Error::success();
    };
  };
  return {
      {"-p",
       {Check, Fix, Verify, Explain, Launches, Mcp},
       nullptr,
       Store(O.Cuda.BuildDirectory)},
      {"--arch",
       {Check, Fix, Verify, Explain, Launches, Mcp},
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
      {"--format",
       {},
       nullptr,
       oneOf("--format", {"text", "json", "sarif"}, O.Output.Format)},
      {"--progress",
       {},
       nullptr,
       oneOf("--progress", {"auto", "lines", "off"}, O.Output.ProgressStyle)},
      {"--config", {}, nullptr, Store(O.ConfigPath)},
      {"--no-config", {}, &O.NoConfig},
      {"--timeout", {}, nullptr, Positive("--timeout", O.TimeLimit)},
      {"--root",
       {Check, Fix, Verify, Explain, Mcp},
       nullptr,
       Store(O.Tree.Root)},
      {"--stdin-filename",
       {Check, Fix, Verify, Explain},
       nullptr,
       Store(O.Tree.StdinName)},
      {"--hook", {Check, Fix}, &O.Hook},
      {"--since", {Check, Fix}, nullptr, Store(O.Exempt.Since)},
      {"--kernel", {Check, Fix}, nullptr, Append(O.Only.Kernels)},
      {"--baseline", {Check}, nullptr, Store(O.Exempt.BaselinePath)},
      {"--write-baseline", {Check}, &O.Exempt.WritesBaseline},
      {"--no-baseline", {Check}, &O.Exempt.NoBaseline},
      {"--export-fixes", {Check, Fix}, nullptr, Store(O.Output.ExportPath)},
      {"--patch", {Fix}, nullptr, Store(O.Output.PatchPath)},
      {"--out", {Batch}, nullptr, Store(O.Batch.OutputDirectory)},
      {"--ray", {Batch}, nullptr, Store(O.Batch.RayAddress)},
      {"--gpu", {}, nullptr, oneOf("--gpu", {"auto", "on", "off"}, O.Gpu.Use)},
      {"-j", {}, nullptr, Positive("-j", O.Threads)},
      {"--bundle", {Fix, Verify}, nullptr, Store(O.Gpu.BundlePath)},
      {"--rule", {Check, Fix, Explain}, nullptr, Append(O.Rules.Names)},
      {"--rules",
       {Check, Fix, Explain, ListRules},
       nullptr,
       Append(O.Rules.Files)},
      {"--unsafe-fixes", {Fix}, &O.Edits.UnsafeFixes},
      {"--fusion-off", {Fix}, &O.Edits.TurnsFusionOff},
      {"--settle", {Fix}, &O.Edits.Settles},
      {"--details", {Check, Fix, Verify}, &O.Output.ShowsDetails},
      {"--diff", {Fix}, &O.Output.Diff},
      {"--rounds", {Check, Fix}, nullptr, Positive("--rounds", O.Edits.Rounds)},
      {"--allow-unproven", {Fix}, &O.Edits.AllowUnproven},
      {"--at",
       {Fix},
       nullptr,
       [&O](StringRef Text) -> Error {
         FPIN_TRY(Where, parsePosition(Text));
         O.Only.At.push_back(Where);
         return Error::success();
       }},
      {"--helper-path", {Fix}, nullptr, Store(O.Edits.Helpers.Path)},
      {"--inline-helpers", {Fix}, &O.Edits.Helpers.AreInline},
      {"--no-helpers", {Fix}, &O.Edits.Helpers.AreForbidden},
      {"--python", {}, nullptr, Store(O.Triton.Python)},
      {"--git", {Verify}, nullptr, Store(O.Revision)},
      {"--new-flags", {Verify}, nullptr, Store(O.Cuda.NewFlags)},
      {"--new-nvcc", {Verify}, nullptr, Store(O.Cuda.NewNvcc)},
      {"--launches", {Fix, Verify}, nullptr, Store(O.Launches.LaunchesPath)},
      {"--run-memory",
       {Fix, Verify},
       nullptr,
       [&O](StringRef Text) { return parseBytes(Text, O.Launches.RunMemory); }},
      {"--new-python", {Fix, Verify}, nullptr, Store(O.Triton.NewPython)},
      {"--run",
       {Check, Fix, Verify, Explain},
       nullptr,
       Store(O.Launches.RunCommand)},
      {"--recording",
       {Check, Fix, Verify, Explain},
       nullptr,
       Store(O.Triton.RecordingPath)},
      {"--signature",
       {Check, Fix, Verify, Explain},
       nullptr,
       [&O](StringRef Text) -> Error {
         auto [Kernel, List] = Text.split('=');
         if (Kernel.trim().empty() || List.trim().empty())
           return fail("--signature takes KERNEL=TYPE,..., not '" + Text + "'");
         O.Triton.Signatures.emplace_back(Kernel.trim(), List);
         return Error::success();
       }},
      {"--pair",
       {Verify},
       nullptr,
       [&O](StringRef Text) -> Error {
         auto [Old, New] = Text.split('=');
         if (Old.trim().empty() || New.trim().empty())
           return fail("--pair takes OLD_KERNEL=NEW_KERNEL, not '" + Text +
                       "'");
         O.Pairs.push_back({Old.trim().str(), New.trim().str()});
         return Error::success();
       }},
      {"--quick", {Check}, &O.Quick},
      {"--infer", {Fix}, &O.Edits.Infer},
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

/// `audit` builds as `explain` does. `batch` passes on the options of `fix`
/// that suit any checkout.
bool takes(CommandKind Command, const Flag &F) {
  return F.Commands.empty() || is_contained(F.Commands, Command) ||
         (Command == CommandKind::Audit &&
          (F.Name == "--kernel" ||
           (is_contained(F.Commands, CommandKind::Explain) &&
            !F.Name.starts_with("--rule")))) ||
         (Command == CommandKind::Batch &&
          is_contained(F.Commands, CommandKind::Fix) &&
          !is_contained({"--at", "--bundle", "--patch", "--export-fixes",
                         "--stdin-filename", "--root", "--hook", "--details"},
                        F.Name));
}

/// The runs of `batch` and `mcp` start in other folders.
void forward(StringRef Name, StringRef Value, Options &O) {
  bool IsBatch = O.Command == CommandKind::Batch;
  if (is_contained({"--format", "--progress", "--out", "--ray", "--root"},
                   Name) ||
      (IsBatch && Name == "-j"))
    return;
  bool IsPath = is_contained({"--rules", "--config"}, Name) ||
                (Name == "-p" && !IsBatch) ||
                (Name.ends_with("-python") && Value.contains('/'));
  O.Forwarded.push_back(Name.str() + (Value.empty() ? "" : "=") +
                        (IsPath ? absolutePath(Value) : Value.str()));
}

Error checkCombinations(const Options &O) {
  for (auto [First, Second] : {std::pair{"--config", "--no-config"},
                               {"--fusion-off", "--settle"},
                               {"--settle", "--allow-unproven"},
                               {"--pair", "--pinned"},
                               {"--pair", "--git"},
                               {"--quick", "--kernel"},
                               {"--quick", "--export-fixes"},
                               {"--write-baseline", "--since"},
                               {"--write-baseline", "--kernel"},
                               {"--write-baseline", "--stdin-filename"},
                               {"--write-baseline", "--hook"},
                               {"--baseline", "--no-baseline"},
                               {"--stdin-filename", "--git"},
                               {"--stdin-filename", "--run"}})
    if (O.Given.contains(First) && O.Given.contains(Second))
      return fail(Twine(First) + " and " + Second + " do not go together");
  for (StringRef Part : {"--at", "--kernel", "--since", "--hook"})
    if (O.aim() != Switching::Either && O.Given.contains(Part.str()))
      return fail("--" + nameOf(O.aim()) +
                  " is for whole files, so it does not take " + Part);
  if (O.Command != CommandKind::Verify && O.aim() != Switching::Either &&
      O.Given.contains("--new-python"))
    return fail(
        "--new-python keeps the bits with fusion on as well, so it does "
        "not go with --" +
        nameOf(O.aim()));
  if (O.Output.Format == OutputOptions::Sarif &&
      !is_contained({CommandKind::Check, CommandKind::Fix, CommandKind::Verify,
                     CommandKind::Audit},
                    O.Command))
    return fail("only check, fix, verify and audit write SARIF");
  return Error::success();
}

Error resolveRootAndStdin(Options &O) {
  if (O.Command == CommandKind::Mcp &&
      O.Paths.size() + !O.Tree.Root.empty() > 1)
    return fail("mcp takes one root");
  if (O.Command == CommandKind::Mcp && O.Tree.Root.empty())
    O.Tree.Root = O.Paths.empty() ? "." : O.Paths[0];
  O.Tree.Root = O.Tree.Root.empty() ? "" : realPath(O.Tree.Root);
  if (!O.Tree.Root.empty() && !sys::fs::is_directory(O.Tree.Root))
    return fail("the root, " + O.Tree.Root + ", is not a folder");
  if (!O.Tree.readsStdin())
    return is_contained(O.Paths, "-") ? fail("`-` needs --stdin-filename")
                                      : Error::success();
  O.Tree.StdinName = realPath(O.Tree.StdinName);
  if (any_of(O.Paths, [&](StringRef Path) {
        return Path != "-" && realPath(Path) != O.Tree.StdinName;
      }))
    return fail("--stdin-filename takes no other path");
  O.Paths = {O.Tree.StdinName};
  // The one text that is printed must stand by itself.
  if (O.Command == CommandKind::Fix && !O.Output.Diff &&
      O.Output.Format == OutputOptions::Text && !O.Edits.Helpers.AreForbidden) {
    O.Edits.Helpers.AreInline = true;
    O.Edits.Helpers.Path.clear();
  }
  return Error::success();
}

Error validate(Options &O) {
  FPIN_CHECK(checkCombinations(O));
  if (O.Quick && !O.Launches.RunCommand.empty())
    return fail("--quick runs none of your code, so it does not take --run");
  if (!O.Launches.RunCommand.empty() &&
      splitShellWords(O.Launches.RunCommand).empty())
    return fail("--run needs a command");
  if (!O.Pairs.empty() && O.Paths.size() == 1)
    O.Paths.push_back(O.Paths[0]);
  if (!O.Pairs.empty() &&
      (O.Paths.size() != 2 || any_of(O.Paths, [](StringRef Path) {
         return sys::fs::is_directory(Path) ||
                languageOf(Path) != Language::Cuda;
       })))
    return fail("--pair takes one CUDA or PTX file, or two");
  if (any_of(O.Paths, isPtx) && O.Command == CommandKind::Verify &&
      (O.Paths.size() != 2 || O.Pinned || O.FusedReference ||
       !O.Cuda.CompilerFlags.empty() ||
       !(O.Revision + O.Cuda.NewFlags + O.Cuda.NewNvcc).empty()))
    return fail("PTX is compiled already, so give two files, and no option "
                "that changes a build");
  if (O.Command == CommandKind::Verify && O.Paths.size() != 2 &&
      (O.Revision + O.Cuda.NewFlags + O.Cuda.NewNvcc + O.Triton.NewPython +
       O.Tree.StdinName)
          .empty())
    return fail("verify takes two files: OLD and NEW; or --git, --new-flags, "
                "--new-nvcc or --new-python");
  if (O.Command == CommandKind::Launches &&
      O.Output.Format != OutputOptions::Text)
    return fail("launches writes YAML, and takes no --format");
  if (is_contained({CommandKind::Doctor, CommandKind::ListRules}, O.Command) &&
      !O.Paths.empty())
    return fail(nameOf(O.Command) + " takes no paths");
  if (!O.Edits.Helpers.Path.empty() + O.Edits.Helpers.AreInline +
          O.Edits.Helpers.AreForbidden >
      1)
    return fail(
        "give only one of --helper-path, --inline-helpers and --no-helpers");
  if (O.Command == CommandKind::Explain) {
    if (O.Paths.size() != 1)
      return fail("explain takes one FILE:LINE");
    FPIN_TRY(Where, parsePosition(O.Paths[0]));
    O.Only.At = {Where};
    O.Paths.clear();
  }
  if (O.Paths.empty())
    for (const Position &Where : O.Only.At)
      O.Paths.push_back(Where.File);
  return resolveRootAndStdin(O);
}

} // namespace

Error Options::set(StringRef Name, StringRef Value) {
  std::vector<Flag> Flags = flagsOf(*this);
  return find_if(Flags, [&](const Flag &Each) { return Each.Name == Name; })
      ->Take(Value);
}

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
  O.Command = static_cast<CommandKind>(Command - CommandNames.begin());

  std::vector<Flag> Flags = flagsOf(O);
  while (!Words.empty()) {
    StringRef Word = Words.consume_front();
    if (Word == "--") {
      O.Cuda.CompilerFlags.assign(Words.begin(), Words.end());
      break;
    }
    if (Word == "--help" || Word == "-h")
      return Options();
    if (!Word.starts_with("-") || Word == "-") {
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
    if (!takes(O.Command, *F))
      return fail(Name + " does not take " + Key);
    bool IsSwitch = !F->Take;
    if (IsSwitch ? !Value.empty() : Value.empty() && Words.empty())
      return fail(Key + (IsSwitch ? " takes no value" : " needs a value"));
    if (IsSwitch) {
      *F->Switch = true;
    } else {
      Value = Value.empty() ? Words.consume_front() : Value.ltrim('=');
      FPIN_CHECK(F->Take(Value));
    }
    O.Given.emplace(Key);
    if ((O.Command == CommandKind::Batch || O.Command == CommandKind::Mcp) &&
        (IsSwitch || !Value.empty()))
      forward(Key, Value, O);
  }
  FPIN_CHECK(validate(O));
  return O;
}

} // namespace fpin
