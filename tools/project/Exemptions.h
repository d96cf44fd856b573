// Decides which sites a run passes over: those with an ignore comment, those
// from before --since, and those in the baseline.
#ifndef FPIN_TOOLS_PROJECT_EXEMPTIONS_H
#define FPIN_TOOLS_PROJECT_EXEMPTIONS_H

#include "tools/project/Baseline.h"
#include "tools/project/Revision.h"
#include "tools/project/SourceSet.h"

namespace fpin {

enum class Exemption : uint8_t { None, OutOfScope, Ignored, Baselined };

class Exemptions {
public:
  /// With --since, it also narrows \p Files.
  static llvm::Expected<Exemptions> load(Invocation &Run, SourceSet &Files);

  /// All but the baseline, which must see the sites together. \p Text is that
  /// of the site's file.
  Exemption of(const Site &S, llvm::StringRef Rule, llvm::StringRef Text);

  /// Changes with anything that could change an answer, but for the sources.
  std::string fingerprint() const;

  Baseline Accepted;

private:
  /// How one file differs from the revision.
  struct Novelty {
    std::vector<Span> Lines;
    /// The tokens of each.
    std::string Then, Now;
  };

  explicit Exemptions(Invocation &Run) : Run(&Run) {}
  bool isIgnored(const Site &S, llvm::StringRef Rule,
                 llvm::StringRef Text) const;
  bool isNew(const Site &S, llvm::StringRef Text);

  Invocation *Run;
  std::optional<Revision> Past;
  std::map<std::string, Novelty> Changes;
};

} // namespace fpin

#endif
