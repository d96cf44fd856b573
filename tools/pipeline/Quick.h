// Lists candidates from the source alone. It compiles nothing, and imports none
// of the user's code.
#ifndef FPIN_TOOLS_PIPELINE_QUICK_H
#define FPIN_TOOLS_PIPELINE_QUICK_H

#include "tools/languages/Frontend.h"
#include "tools/project/Exemptions.h"

namespace fpin {

struct Candidates {
  struct Entry {
    fpin::Site Site;
    /// The operand that holds the product.
    unsigned Side;
  };

  /// In order of file and position.
  std::vector<Entry> Entries;
  /// Of their files.
  FileTexts Texts;
  /// The sources that could be read.
  std::set<std::string> Read;
  PassedOver Skipped;
};

/// Those of \p Files, and of the project's headers that they include.
/// \p LacksCompiler says that one was wanted and is missing: then nothing that
/// goes wrong fails the run.
Candidates listCandidates(const std::set<std::string> &Files,
                          bool LacksCompiler, llvm::StringRef RuleName,
                          const Frontends &Languages, const Workspace &Tree,
                          Exemptions &Exempt, RunContext &Run);

} // namespace fpin

#endif
