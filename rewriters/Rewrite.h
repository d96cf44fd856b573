// Turns the choices made for a set of sites into the new text of every file.
#ifndef FPIN_REWRITERS_REWRITE_H
#define FPIN_REWRITERS_REWRITE_H

#include "rewriters/Speller.h"

namespace fpin {

struct Rewritten {
  /// Only the files that changed, the helper files among them.
  FileTexts Files;
  /// The new text of each decision's site.
  std::vector<std::string> Replacements;
};

using Spellers = std::map<Language, const Speller *>;

llvm::Expected<Rewritten> rewrite(llvm::ArrayRef<Decision> Decisions,
                                  const FileTexts &Texts,
                                  const HelperPlacement &Helpers,
                                  const Spellers &Languages,
                                  llvm::ArrayRef<HeldLoop> HeldLoops = {});

} // namespace fpin

#endif
