// Decides which sites a run passes over: those with an ignore comment, those
// from before --since, and those in the baseline.
#ifndef FPIN_TOOLS_PROJECT_EXEMPTIONS_H
#define FPIN_TOOLS_PROJECT_EXEMPTIONS_H

#include "matchers/Site.h"
#include "tools/project/Baseline.h"
#include "tools/project/SourceSet.h"
#include <functional>

namespace fpin {

struct ExemptionOptions {
  std::string Since, BaselinePath;
  bool WritesBaseline = false, NoBaseline = false;
};

enum class Exemption : uint8_t { None, OutOfScope, Ignored, Baselined };

/// How many sites were passed over.
struct PassedOver {
  void operator+=(const PassedOver &More) {
    Ignored += More.Ignored;
    Baselined += More.Baselined;
  }

  unsigned Ignored = 0, Baselined = 0;
};

/// \p Text is that of the site's file.
BaselineEntry baselineEntryOf(const Site &S, std::string Rule,
                              llvm::StringRef Text);

class Exemptions {
public:
  /// Fails on a name that is no rule's.
  using RuleCheck = std::function<llvm::Error(llvm::StringRef Name)>;

  /// With --since, it also narrows \p Files.
  static llvm::Expected<Exemptions> load(const ExemptionOptions &Opts,
                                         const Workspace &Tree,
                                         SourceSet &Files, RuleCheck CheckRule,
                                         ProblemLog &Log);

  /// All but the baseline, which must see the sites together. \p Text is that
  /// of the site's file.
  Exemption of(const Site &S, llvm::StringRef Rule, llvm::StringRef Text);

  /// Changes with anything that could change an answer, but for the sources.
  std::string fingerprint() const;

  Baseline Accepted;
  /// The file that was read, or is to be written; empty if neither.
  std::string BaselinePath;

private:
  /// How one file differs from the revision.
  struct Novelty {
    std::vector<Span> Lines;
    /// The tokens of each.
    std::string Then, Now;
  };

  Exemptions(RuleCheck CheckRule, ProblemLog &Log)
      : CheckRule(std::move(CheckRule)), Log(&Log) {}
  bool isIgnored(const Site &S, llvm::StringRef Rule,
                 llvm::StringRef Text) const;
  bool isNew(const Site &S, llvm::StringRef Text);

  RuleCheck CheckRule;
  ProblemLog *Log;
  std::optional<Revision> Past;
  std::map<std::string, Novelty> Changes;
};

} // namespace fpin

#endif
