// The files of one rewrite, while their edits are being collected.
#ifndef FPIN_REWRITERS_DRAFT_H
#define FPIN_REWRITERS_DRAFT_H

#include "matchers/Language.h"
#include "rewriters/Choice.h"
#include "support/Files.h"

namespace fpin {

/// A site, and the way in which it is to be written.
struct Decision {
  const fpin::Site *Site;
  fpin::Choice Choice;
};

/// A loop that a pragma holds as the compiler had unrolled it.
struct HeldLoop {
  SourceLoop Loop;
  /// 0 for all its passes.
  unsigned Factor = 0;
};

/// A file of helpers, which edited files include or import.
struct HelperFile {
  /// A real path, and what that file holds now; empty if it does not exist.
  std::string Path, Existing;
  /// For Python: the lines that import it as `fpin`; empty if a file has them.
  std::string Import = {};
};

/// Where each edited file gets its helpers from.
struct HelperPlacement {
  /// Null if the file gets them in itself.
  const HelperFile *of(const std::string &File) const;
  /// What the helper file \p Path held when it was placed.
  std::string existingAt(const std::string &Path) const;

  std::map<std::string, HelperFile> ByFile;
};

struct DraftFile {
  EditSet Edits;
  /// Those whose sites are in this file.
  std::vector<const Decision *> Decisions = {};
  HelperSet Helpers = {};
};

class Draft {
public:
  Draft(const FileTexts &Texts, const HelperPlacement &Helpers)
      : Helpers(Helpers), Texts(Texts) {}

  /// Adds it to `Files` if it is not there yet.
  DraftFile &file(const std::string &Path) {
    return Files.try_emplace(Path, DraftFile{EditSet(Texts.at(Path))})
        .first->second;
  }

  /// Whether any file of any build has it, and so might mean something else.
  bool hasName(llvm::StringRef Name) const {
    return llvm::any_of(
        llvm::make_second_range(Texts),
        [&](llvm::StringRef Text) { return hasWord(Text, Name); });
  }

  std::map<std::string, DraftFile> Files;
  /// The new text of the sites that stand in a copy of their function.
  std::map<const Decision *, std::string> InCopies;
  llvm::ArrayRef<HeldLoop> HeldLoops;
  const HelperPlacement &Helpers;
  const FileTexts &Texts;
};

} // namespace fpin

#endif
