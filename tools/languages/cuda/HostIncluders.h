// Compiles the C and C++ files that include an edited header. An edit may give
// them no error and no warning that they did not have.
#ifndef FPIN_TOOLS_LANGUAGES_CUDA_HOSTINCLUDERS_H
#define FPIN_TOOLS_LANGUAGES_CUDA_HOSTINCLUDERS_H

#include "tools/languages/cuda/Builds.h"

namespace fpin {

class HostIncluders {
public:
  explicit HostIncluders(RunContext &Run) : Run(Run) {}

  /// Finds those of \p Headers in the checkouts \p Roots, and returns the lines
  /// that they read there. One that the database lacks gets flags like those of
  /// \p Model.
  HostLines find(const std::set<std::string> &Headers,
                 const std::set<std::string> &Roots,
                 const BuildPlanner &Planner, const NvccBuild &Model,
                 NamesakeGuess &Guess);
  /// All that those read.
  std::set<std::string> files() const;

  std::vector<Breakage> breakagesBy(const FileTexts &Edited,
                                    const HelperPlacement &Helpers);

private:
  struct Includer {
    std::string Source;
    /// Without the source, and without a flag that says what to make of it.
    Command Compiler;
    std::vector<Dependency> Reads = {};
    /// What the compiler says, by a digest of the edited files.
    std::map<std::string, ProcessResult> Said = {};
  };

  /// Nothing if \p Overlay does it no harm.
  llvm::Expected<std::optional<std::string>>
  harmTo(Includer &Reader, const FileTexts &Overlay) const;
  static llvm::Expected<ProcessResult> compile(Includer &Reader,
                                               const FileTexts &Overlay);
  void warnUnchecked(const std::string &Source, llvm::Error Why) const;

  RunContext &Run;
  std::vector<Includer> All;
};

} // namespace fpin

#endif
