// All that the pipeline needs of a language. It never asks which one it has.
#ifndef FPIN_TOOLS_LANGUAGES_FRONTEND_H
#define FPIN_TOOLS_LANGUAGES_FRONTEND_H

#include "tools/languages/HelperFiles.h"
#include "tools/languages/Unit.h"
#include "tools/project/RunContext.h"
#include "tools/project/Versions.h"

namespace fpin {

/// What builds of any language take.
struct BuildOptions {
  /// For each step of a compile, in seconds.
  unsigned TimeLimit = DefaultTimeLimitSeconds;
  /// A missing compiler is no error: the files are then only read.
  bool MayLackCompiler = false;
  /// If there are any, other kernels are built only as an edit reaches them.
  std::vector<std::string> OnlyKernels = {};
};

/// The lines that a host compiler was seen to read, and whether one of C did.
using HostLines = std::map<Position, bool>;

/// The builds that a language makes of some files. None is compiled yet.
struct Loaded {
  std::vector<std::unique_ptr<Unit>> Units;
  /// The files whose sites were asked for.
  std::set<std::string> Scope;
  /// Those for which there is no compiler.
  std::set<std::string> Unbuilt;
  /// Edited files that too many others read to build them all unasked, and how
  /// many.
  std::map<std::string, size_t> WidelyRead;
  HostLines ReadOnHost;
  /// The sources that include an edited header, and reach no edit.
  std::set<std::string> Bystanders;
  /// What the other includers of an edited header are made of. An edit may take
  /// no name of theirs.
  std::set<std::string> AlsoRead;
};

/// A build without kernels that edits have broken.
struct Breakage {
  /// The edited files that it reads.
  std::set<std::string> Files;
  std::string Message;
};

/// Takes the sites that files seem to have. Any thread may call it.
class SiteReader {
public:
  /// \p Texts has the file of each site.
  virtual void take(const std::string &Source, llvm::ArrayRef<Site> Sites,
                    const FileTexts &Texts) = 0;
  virtual void fail(const std::string &Source, llvm::Error Failure) = 0;

protected:
  ~SiteReader() = default;
};

/// It outlives its units, which may compile through it. Each function picks the
/// files of its own language. A file that fails is logged, and the others go
/// on.
class Frontend {
public:
  virtual ~Frontend() = default;

  virtual Language language() const = 0;
  virtual const Speller &speller() const = 0;
  /// The sources that the project's own build lists.
  virtual std::set<std::string> knownSources() const { return {}; }

  virtual llvm::Expected<Loaded> load(const SourceSet &Files) = 0;
  /// The builds that were not asked for, but that an edit of these sites
  /// reaches.
  virtual Loaded loadCompanions(llvm::ArrayRef<const Site *> Edited,
                                const SourceSet &Files) = 0;
  /// What \p Edited does to readers that are no unit; `loadCompanions` has
  /// found them.
  virtual std::vector<Breakage> breakagesBy(const FileTexts &Edited,
                                            const HelperPlacement &Helpers) {
    return {};
  }
  /// For `verify`.
  virtual llvm::Expected<std::vector<UnitPair>>
  loadPairs(const Versions &Both) = 0;
  /// The files from which `loadPairs` took each version's own flags.
  virtual std::set<std::string> flagFiles() const { return {}; }
  /// Finds sites with no compiler, and runs none of the user's code.
  /// \p LacksCompiler says that one was wanted and is missing.
  virtual void read(const std::set<std::string> &Files, bool LacksCompiler,
                    SiteReader &Into) = 0;

  /// \p Users are the files whose edits may call a helper.
  virtual llvm::Error placeHelpers(llvm::ArrayRef<std::string> Users,
                                   const HelperOptions &Opts,
                                   HelperPlacement &Into) const = 0;

  /// Changes with whatever decides how these files are read, or with
  /// \p Compiles built, but for the files that the cache watches.
  virtual std::string fingerprint(const SourceSet &Files, bool Compiles) = 0;
  /// Has the cache watch what the builds read by themselves.
  virtual void watchInputs() {}
  /// The file in which this run has kept what the user's program launched.
  virtual std::string recordingWritten() const { return ""; }
};

/// The user's program runs once, when the last of these is loaded or after it.
using Frontends = std::vector<std::unique_ptr<Frontend>>;

bool readsAny(const Build &B, const std::set<std::string> &Files);

/// A build that fails is an error, unless it has an \p Excuse; see
/// Unit::IfItFails.
void logFailure(const std::string &Source, llvm::StringRef Excuse,
                llvm::Error Failure, RunContext &Run);

} // namespace fpin

#endif
