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

/// A file of helpers, which edited files include or import.
struct HelperFile {
  /// A real path, and what that file holds now; empty if it does not exist.
  std::string Path, Existing;
  /// For Python: the lines that import it as `fpin`; empty if a file has them.
  std::string Import = {};
};

struct DraftFile {
  EditSet Edits;
  /// Those whose sites are in this file.
  std::vector<const Decision *> Decisions = {};
  HelperSet Helpers = {};
};

class Draft {
public:
  explicit Draft(const FileTexts &Texts) : Texts(Texts) {}

  /// Adds it to `Files` if it is not there yet.
  DraftFile &file(const std::string &Path) {
    return Files.try_emplace(Path, DraftFile{EditSet(Texts.at(Path))})
        .first->second;
  }

  std::map<std::string, DraftFile> Files;

private:
  const FileTexts &Texts;
};

} // namespace fpin

#endif
