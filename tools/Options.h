// The command line.
#ifndef FPIN_TOOLS_OPTIONS_H
#define FPIN_TOOLS_OPTIONS_H

#include "support/Source.h"
#include "verify/NvccFlags.h"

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
    Doctor
  };
  CommandType Command = Help;
  std::vector<std::string> Paths;

  /// The names of --rule, and the files of --rules.
  std::vector<std::string> Rules, RuleFiles;
  bool UnsafeFixes = false;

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
  bool Infer = false;

  bool Json = false;
  unsigned Threads = 0;
  enum GpuUse : uint8_t { GpuAuto, GpuOn, GpuOff } UseGpu = GpuAuto;
  std::string BundlePath;

  /// For `check`: list candidates from the source alone.
  bool Quick = false;

  bool Diff = false;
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

  static llvm::Expected<Options> parse(llvm::ArrayRef<llvm::StringRef> Words);
};

llvm::StringRef nameOf(Options::CommandType Command);
llvm::StringRef usage();

} // namespace fpin

#endif
