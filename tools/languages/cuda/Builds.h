// Decides how each source file is compiled: from the build database, or from
// the command line.
#ifndef FPIN_TOOLS_LANGUAGES_CUDA_BUILDS_H
#define FPIN_TOOLS_LANGUAGES_CUDA_BUILDS_H

#include "matchers/cuda/CudaMatcher.h"
#include "support/Problems.h"
#include "tools/languages/Frontend.h"
#include "tools/project/Architectures.h"
#include "tools/project/CompilationDatabase.h"
#include "tools/project/Tree.h"
#include "verify/compile/NvccBuild.h"

namespace fpin {

struct CudaOptions {
  std::string BuildDirectory;
  std::vector<std::string> CompilerFlags;
  /// For `verify`: what builds the new version.
  std::string NewNvcc, NewFlags;
};

class BuildPlanner {
public:
  static llvm::Expected<BuildPlanner>
  create(const CudaOptions &Opts, const BuildOptions &Limits,
         ArchitectureChoice &Targets, ProblemLog &Log, FileTexts Revised = {});
  /// Plans with the database, the option files and the config of a revision.
  llvm::Expected<BuildPlanner> asOf(const Versions &Both,
                                    CudaOptions Opts) const;

  /// The database, and the option files that were read so far.
  const std::set<std::string> &flagFiles() const { return FlagFiles; }
  bool hasDatabase() const { return Database.has_value(); }
  /// The database's CUDA sources.
  std::set<std::string> knownSources() const;

  /// One for each command and architecture. What has no machine code to read,
  /// or no command, is reported as not covered.
  llvm::Expected<std::vector<BuildSpec>> buildsOf(const std::string &Source,
                                                  bool Quietly = false);
  /// The sources of the database, or else of these checkouts, that may include
  /// one of \p Headers.
  std::set<std::string> includersOf(const std::set<std::string> &Headers,
                                    const std::set<std::string> &Roots,
                                    NamesakeGuess *Guess = nullptr) const;
  /// The database's commands for a source that is not CUDA, each from its
  /// compiler on. Those that fpin cannot follow are left out.
  std::vector<Command> hostCommandsOf(const std::string &Source) const;
  /// Why no CUDA can be built on this machine; empty if it can.
  std::string whyNoToolkit() const;

private:
  BuildPlanner(const CudaOptions &Opts, BuildOptions Limits,
               ArchitectureChoice &Targets, ProblemLog &Log)
      : CompilerFlags(Opts.CompilerFlags), Limits(std::move(Limits)),
        Chosen(&Targets), Log(&Log) {}
  llvm::Error addBuilds(BuildSpec Base, std::vector<std::string> Arguments,
                        std::vector<BuildSpec> &Into, bool Quietly);
  llvm::Expected<std::vector<Architecture>> expand(const std::string &Nvcc,
                                                   llvm::StringRef Set);

  std::vector<std::string> CompilerFlags;
  /// Stands in for files that hold flags.
  FileTexts Revised;
  std::set<std::string> FlagFiles;
  BuildOptions Limits;
  ArchitectureChoice *Chosen;
  ProblemLog *Log;
  std::optional<std::multimap<std::string, CompileCommand>> Database;
  std::multimap<std::string, CompileCommand> HostCommands;
  /// Why a hook has to do without the database.
  std::string WhyNoDatabase;
};

ParseRequest requestFor(const NvccBuild &B);

/// Parses the source of \p B as that build would see it.
llvm::Expected<ParseResult> parseSource(const NvccBuild &B,
                                        const FileTexts &Texts,
                                        llvm::ArrayRef<Pattern> Patterns = {});

} // namespace fpin

#endif
