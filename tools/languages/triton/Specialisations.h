// Decides which specialisations each Triton kernel is built in: those that were
// given or recorded, and else inferred ones.
#ifndef FPIN_TOOLS_LANGUAGES_TRITON_SPECIALISATIONS_H
#define FPIN_TOOLS_LANGUAGES_TRITON_SPECIALISATIONS_H

#include "tools/languages/triton/OwnLaunches.h"
#include "tools/languages/triton/TritonUnit.h"
#include "tools/launches/ProgramRun.h"
#include "tools/project/Workspace.h"

namespace fpin {

struct TritonOptions {
  /// A kernel's name, and its list.
  using Signature = std::pair<std::string, std::string>;

  /// The interpreter; and that of the new version, or the new release.
  std::string Python, NewPython;
  std::string RecordingPath;
  std::vector<Signature> Signatures;
  /// The config's, which may name kernels of files that this run lacks.
  std::vector<Signature> StandingSignatures;
  /// What --run records is written even if no file is named for it.
  bool KeepsRecording = true;
  bool InfersEveryConfig = false;
  /// Paths whose kernels are the user's, wherever the recording lies.
  std::vector<std::string> OwnPaths;
};

class TritonPlanner {
public:
  /// \p Triton is the user's Python, which builds for each of \p Architectures.
  TritonPlanner(const TritonOptions &Opts, std::unique_ptr<Python> Triton,
                std::vector<std::string> Architectures, RunContext &Run)
      : Opts(Opts), Triton(std::move(Triton)),
        Architectures(std::move(Architectures)), Run(Run) {}

  /// Reads the recording, and adds what the program launches, if there is one.
  /// Returns the file that it wrote; empty if none.
  llvm::Expected<std::string> learnLaunches(ProgramRun &Program);

  /// Compiles each kernel of \p Files in each specialisation and architecture.
  /// What fails is reported: as an error if \p AskedFor, else as not covered.
  std::vector<std::unique_ptr<TritonUnit>>
  unitsOf(const std::set<std::string> &Files, bool AskedFor);
  /// The same for those that `OnlyKernels` has held back, if they may call one
  /// of these \p Functions.
  std::vector<std::unique_ptr<TritonUnit>>
  unaskedUnits(const std::set<std::string> &Functions, const Workspace &Tree);

  /// What was recorded of \p From serves \p To as well.
  void shareRecording(const std::string &From, const std::string &To);
  /// Reports each --signature that has matched no kernel.
  llvm::Error checkSignatures() const;

  /// Enters the functions of \p Files that no build has reached in the ledger.
  void logUnreached(const std::set<std::string> &Files) const;

  Python &python() const { return *Triton; }

  /// If the files that were asked for have one of these, `unitsOf` holds
  /// back their other kernels.
  std::vector<std::string> OnlyKernels;
  /// For `verify`. `unitsOf` builds the old version under its own launch.
  TritonLaunchChanges Changes;
  /// For `verify`: a kernel with no other specialisation takes those that its
  /// file launches as a script.
  bool Rehearses = false;
  /// The files that the program read, modules aside.
  std::set<std::string> Opened;

private:
  llvm::Expected<std::vector<Specialisation>> record(ProgramRun &Program);
  llvm::Expected<std::vector<Specialisation>>
  specialise(const std::string &File);
  std::vector<std::unique_ptr<TritonUnit>>
  build(llvm::ArrayRef<Specialisation> Specs, bool AskedFor);
  void logFailure(const std::string &File, const std::string &Why,
                  bool AskedFor) const;
  llvm::Error addFromPython(llvm::json::Object Request, Specialisation Base,
                            std::vector<Specialisation> &Into);

  const TritonOptions &Opts;
  std::unique_ptr<Python> Triton;
  std::vector<std::string> Architectures;
  RunContext &Run;
  bool HasRunProgram = false;
  std::vector<Specialisation> Recorded, Unasked;
  std::set<std::string> SeenKernels;
  std::mutex Lock;
  /// By file, the name of each function that is no kernel, by FILE:LINE.
  std::map<std::string, llvm::json::Object> Helpers;
  std::set<std::string> Reached;
};

/// --python, else FPIN_PYTHON, else python3 or python on PATH. An environment
/// that pip made for fpin alone, as pre-commit has it do, is passed over.
std::string findPython(const TritonOptions &Opts);

} // namespace fpin

#endif
