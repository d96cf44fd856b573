// Names the temporaries that a rewrite adds to one file.
#ifndef FPIN_REWRITERS_NAMES_H
#define FPIN_REWRITERS_NAMES_H

#include "llvm/ADT/StringRef.h"
#include <map>
#include <string>

namespace fpin {

class FreshNames {
public:
  /// \p Boundary is text that stands between two functions, and frees a name.
  FreshNames(llvm::StringRef Source, llvm::StringRef Boundary)
      : Source(Source), Boundary(Boundary) {}

  /// \p Wanted, with a number if the file has that word, or the function around
  /// the offset \p Near has taken it.
  std::string take(const std::string &Wanted, unsigned Near);

private:
  llvm::StringRef Source, Boundary;
  std::multimap<std::string, unsigned> Taken;
};

} // namespace fpin

#endif
