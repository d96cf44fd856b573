// Names the temporaries that a rewrite adds to one file.
#ifndef FPIN_REWRITERS_NAMES_H
#define FPIN_REWRITERS_NAMES_H

#include "support/Files.h"
#include <map>
#include <string>

namespace fpin {

class FreshNames {
public:
  /// \p Boundary is text that stands between two functions, and frees a name.
  /// The macros of \p Others may be used in the file.
  FreshNames(llvm::StringRef Source, llvm::StringRef Boundary,
             const FileTexts *Others = nullptr)
      : Source(Source), Boundary(Boundary), Others(Others) {}

  /// \p Wanted, with a number if the file or a macro has that word, or the
  /// function around the offset \p Near has taken it.
  std::string take(const std::string &Wanted, unsigned Near);

private:
  llvm::StringRef Source, Boundary;
  const FileTexts *Others;
  std::multimap<std::string, unsigned> Taken;
};

} // namespace fpin

#endif
