// The command line.
#ifndef FPIN_TOOLS_CLI_OPTIONS_H
#define FPIN_TOOLS_CLI_OPTIONS_H

#include "support/Limits.h"
#include "support/Progress.h"
#include "support/Source.h"
#include "verify/compile/NvccFlags.h"
#include <set>

namespace fpin {

enum ExitStatus : uint8_t {
  /// Nothing is left to do, or the versions are equal.
  ExitClean = 0,
  /// Sites were found or left implicit, or the versions differ.
  ExitFindings = 1,
  ExitError = 2,
  ExitUnproven = 3,
};

struct Options {
  enum CommandType : uint8_t {
    Help,
    Version,
    Check,
    Fix,
    Verify,
    Explain,
    Launches,
    ListRules,
    Doctor,
    Batch,
    Mcp
  };
  CommandType Command = Help;
  std::vector<std::string> Paths;

  /// The names of --rule, and the files of --rules.
  std::vector<std::string> Rules, RuleFiles;
  bool UnsafeFixes = false;
  /// The rules are the config's; this run is that of one among several.
  bool HasStandingRules = false, IsOneOfSeveral = false;
  /// The rule files, even if this run is that of a built-in rule.
  std::vector<std::string> KnownRuleFiles;

  std::string ConfigPath;
  bool NoConfig = false;
  /// The config's folder, its `paths` and its `exclude`.
  std::string Home;
  std::vector<std::string> DefaultPaths, Excluded;
  /// If not empty, no file outside this folder is reported on or written.
  std::string Root;
  /// The real path of the file whose text is on standard input.
  std::string StdinName;

  std::string BuildDirectory;
  std::vector<Architecture> Architectures;
  std::vector<std::string> CompilerFlags;
  /// The reference is the user's build with fusion on, whatever its flags say.
  bool FusedReference = false;

  std::string RunCommand, LaunchesPath;
  /// The most bytes that the recorded launches may take.
  uint64_t RunMemory = 4ULL << 30;

  /// For Triton. A signature is a kernel's name and its list.
  std::string Python, RecordingPath;
  std::vector<std::pair<std::string, std::string>> Signatures;
  /// The config's, which may name kernels of files that this run lacks.
  std::vector<std::pair<std::string, std::string>> StandingSignatures;
  bool Infer = false;

  enum FormatType : uint8_t { Text, Json, Sarif } Format = Text;
  Progress::StyleType ProgressStyle = Progress::Auto;
  unsigned TimeLimit = DefaultTimeLimitSeconds;
  unsigned Threads = 0;
  enum GpuUse : uint8_t { GpuAuto, GpuOn, GpuOff } UseGpu = GpuAuto;
  std::string BundlePath;

  /// For `check`: list candidates from the source alone.
  bool Quick = false;

  bool Hook = false;
  std::string Since, BaselinePath;
  bool WritesBaseline = false, NoBaseline = false;
  std::vector<std::string> Kernels;

  bool Diff = false;
  std::string PatchPath, ExportPath;
  bool AllowUnproven = false;
  /// If not empty, only sites here are rewritten. A column of 0 means any.
  std::vector<Position> At;
  std::string HelperPath;
  bool InlineHelpers = false;
  bool NoHelpers = false;

  /// For `verify`: also build the new version with fusion off.
  bool Pinned = false;
  /// For `verify`: what builds the new version, and where the old one is.
  std::string NewPython, NewNvcc, NewFlags, Revision;

  std::string OutputDirectory = "fpin-batch", RayAddress;
  /// For `batch` and `mcp`: the options that each of their runs is to get.
  std::vector<std::string> Forwarded;

  /// The options that the command line has.
  std::set<std::string> Given;

  static llvm::Expected<Options> parse(llvm::ArrayRef<llvm::StringRef> Words);
  /// As if the command line had this option and value.
  llvm::Error set(llvm::StringRef Flag, llvm::StringRef Value);

  bool readsStdin() const { return !StdinName.empty(); }
  /// Only some sites were asked for.
  bool isNarrowed() const {
    return !At.empty() || !Kernels.empty() || !Since.empty();
  }
  /// Whether edits are sought and verified, if only to suggest them.
  bool seeksEdits() const {
    return Command != Check ||
           (!Quick && (Hook || Format == Sarif || !ExportPath.empty()));
  }
  bool writesSources() const {
    return Command == Fix && !Diff && !readsStdin() &&
           (PatchPath + ExportPath).empty();
  }
};

llvm::StringRef nameOf(Options::CommandType Command);
llvm::StringRef usage();

} // namespace fpin

#endif
