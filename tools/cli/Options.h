// The command line, as the options of each stage.
#ifndef FPIN_TOOLS_CLI_OPTIONS_H
#define FPIN_TOOLS_CLI_OPTIONS_H

#include "tools/languages/cuda/Builds.h"
#include "tools/languages/triton/Specialisations.h"
#include "tools/pipeline/Targets.h"
#include "tools/report/Command.h"

namespace fpin {

struct RuleOptions {
  /// The names of --rule, and the files of --rules.
  std::vector<std::string> Names, Files;
  /// The rule files, even if this run is that of a built-in rule.
  std::vector<std::string> KnownFiles;
  /// The rules are the config's; this run is that of one among several.
  bool AreStanding = false, IsOneOfSeveral = false;
};

/// Which edits `fix` may make.
struct EditOptions {
  bool UnsafeFixes = false, AllowUnproven = false, Infer = false;
  unsigned Rounds = DefaultRounds;
  bool TurnsFusionOff = false, Settles = false;
  HelperOptions Helpers;
};

struct OutputOptions {
  enum FormatType : uint8_t { Text, Json, Sarif } Format = Text;
  Progress::StyleType ProgressStyle = Progress::Auto;
  bool Diff = false, ShowsDetails = false;
  std::string PatchPath, ExportPath;
};

struct BatchOptions {
  std::string OutputDirectory = "fpin-batch", RayAddress;
};

struct Options {
  static llvm::Expected<Options> parse(llvm::ArrayRef<llvm::StringRef> Words);
  /// As if the command line had this option and value.
  llvm::Error set(llvm::StringRef Flag, llvm::StringRef Value);

  /// How the reference, and whatever is compared with it, sets the switch.
  Fusion referenceFusion() const {
    return FusedReference ? Fusion::On : Fusion::AsConfigured;
  }
  Switching aim() const {
    return Edits.Settles          ? Switching::Settle
           : Edits.TurnsFusionOff ? Switching::FusionOff
                                  : Switching::Either;
  }
  /// Only some sites were asked for.
  bool isNarrowed() const {
    return !Only.At.empty() || !Only.Kernels.empty() || !Exempt.Since.empty();
  }
  bool writesSources() const {
    return Command == CommandKind::Fix && !Output.Diff && !Tree.readsStdin() &&
           (Output.PatchPath + Output.ExportPath).empty();
  }

  CommandKind Command = CommandKind::Help;
  std::vector<std::string> Paths;
  std::string ConfigPath;
  /// How many of the compiler's flags, from the first on, are the config's.
  size_t ConfigFlags = 0;
  bool NoConfig = false;
  /// The options that the command line has. For `batch` and `mcp`, also those
  /// that each of their runs is to get.
  std::set<std::string> Given;
  std::vector<std::string> Forwarded;

  /// Switches that change what a command does.
  bool Quick = false, Hook = false, Pinned = false, FusedReference = false;
  /// For `verify`: where the old version is.
  std::string Revision;
  /// And the kernels of --pair.
  std::vector<std::array<std::string, 2>> Pairs;
  std::vector<Architecture> Architectures;
  unsigned TimeLimit = DefaultTimeLimitSeconds, Threads = 0;

  TreeOptions Tree;
  RuleOptions Rules;
  CudaOptions Cuda;
  TritonOptions Triton;
  Narrowing Only;
  ExemptionOptions Exempt;
  EditOptions Edits;
  LaunchOptions Launches;
  GpuOptions Gpu;
  OutputOptions Output;
  BatchOptions Batch;
};

llvm::StringRef usage();

} // namespace fpin

#endif
