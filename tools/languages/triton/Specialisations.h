// Decides which specialisations each Triton kernel is built in: those that were
// given or recorded, and else inferred ones.
#ifndef FPIN_TOOLS_LANGUAGES_TRITON_SPECIALISATIONS_H
#define FPIN_TOOLS_LANGUAGES_TRITON_SPECIALISATIONS_H

#include "tools/languages/triton/TritonUnit.h"

namespace fpin {

class TritonPlanner {
public:
  /// Starts the user's Python, and runs the command of --run. \p Revised stands
  /// in for files on disk.
  static llvm::Expected<TritonPlanner> create(Invocation &Run,
                                              const Snapshot &Revised);

  /// Compiles each kernel of \p Files in each specialisation and architecture.
  /// What fails is reported: as an error if \p AskedFor, else as not covered.
  std::vector<std::unique_ptr<TritonUnit>>
  unitsOf(const std::set<std::string> &Files, bool AskedFor);

  /// What was recorded of \p From serves \p To as well.
  void shareRecording(const std::string &From, const std::string &To);
  /// Reports each --signature that has matched no kernel.
  llvm::Error checkSignatures() const;

  Python &python() const { return *Triton; }

private:
  TritonPlanner(Invocation &Run, std::unique_ptr<Python> Triton)
      : Run(&Run), Triton(std::move(Triton)) {}
  llvm::Expected<std::vector<Specialisation>>
  specialise(const std::string &File);
  llvm::Error addFromPython(llvm::json::Object Request, Specialisation Base,
                            std::vector<Specialisation> &Into);

  Invocation *Run;
  std::unique_ptr<Python> Triton;
  std::vector<Specialisation> Recorded;
  std::set<std::string> SeenKernels;
};

/// --python, else FPIN_PYTHON, else python3 or python on PATH. An environment
/// that pip made for fpin alone, as pre-commit has it do, is passed over.
std::string findPython(const Options &Opts);

} // namespace fpin

#endif
