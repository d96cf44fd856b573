// Lets the preprocessor read edited text without touching the user's files.
#ifndef FPIN_VERIFY_COMPILE_OVERLAY_H
#define FPIN_VERIFY_COMPILE_OVERLAY_H

#include "support/Files.h"
#include "support/Source.h"
#include <set>

namespace fpin {

/// A file that the preprocessor opened.
struct Dependency {
  /// Absolute, as it was reached: with its links and its "..".
  std::string Spelled;
  std::string Real;
  bool System = false;
};

/// A tree as it was at another time.
struct Snapshot {
  /// The files that differed.
  FileTexts Texts;
  /// Others that those may have included.
  std::vector<Dependency> Headers;
  /// It is an editor's text, so reports may give its lines.
  bool IsPresent = false;
  /// The folder that it is a version of; empty for an editor's text.
  std::string Checkout = {};
  /// The files of today that it did not have.
  std::set<std::string> Missing = {};

  /// Whether \p Path is one of those, or a link to one.
  bool lacks(const std::string &Path) const;
};

/// Reads the line markers of preprocessed text.
std::vector<Dependency> dependenciesOf(llvm::StringRef Preprocessed,
                                       llvm::StringRef Directory);

/// The lines of \p Files that left a token in \p Preprocessed.
std::set<Position> linesWithCode(llvm::StringRef Preprocessed,
                                 llvm::StringRef Directory,
                                 const std::set<std::string> &Files);

/// The lines of code that come from other files than these, in their order.
std::vector<llvm::StringRef> codeOutside(llvm::StringRef Preprocessed,
                                         llvm::StringRef Directory,
                                         const FileTexts &Files);

/// The files of \p Read, and the folders in which a new file could take the
/// place of one.
std::set<std::string> inputsOf(llvm::ArrayRef<Dependency> Read,
                               std::set<std::string> SearchPath);

/// Copies the layout of \p Dependencies under \p Root, so that `Root + Spelled`
/// holds the text of \p Edited where there is one, and links to the original
/// elsewhere. Relative includes then resolve inside the copy. What \p Past
/// lacks is left out.
llvm::Error mirror(const std::string &Root,
                   llvm::ArrayRef<Dependency> Dependencies,
                   const FileTexts &Edited, const Snapshot *Past = nullptr);

/// Adds the rest of \p Past to that copy, so that it can stand in for the whole
/// checkout.
llvm::Error completeMirror(const std::string &Root, const Snapshot &Past);

/// A compiler's \p Arguments, which now look for headers in that copy first,
/// and within the folder \p Whole nowhere else.
std::vector<std::string> intoMirror(const std::string &Root,
                                    llvm::ArrayRef<std::string> Arguments,
                                    llvm::StringRef Directory,
                                    llvm::StringRef Whole = "");

/// Makes the paths of line markers absolute.
std::string withAbsoluteMarkers(llvm::StringRef Preprocessed,
                                llvm::StringRef Directory);

/// Takes \p Root out of line markers and of what __FILE__ became, so that
/// each path is spelled as in the original build.
std::string withoutRoot(llvm::StringRef Text, llvm::StringRef Root,
                        llvm::StringRef Directory);

} // namespace fpin

#endif
