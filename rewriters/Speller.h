// What the rules need to know of a language: which roundings it can spell, and
// how.
#ifndef FPIN_REWRITERS_SPELLER_H
#define FPIN_REWRITERS_SPELLER_H

#include "rewriters/Draft.h"
#include "rewriters/Plan.h"

namespace fpin {

class Speller {
public:
  virtual ~Speller() = default;

  /// Whether the source shows a multiplication behind the operand on \p Side.
  virtual bool spellsProduct(const Site &S, unsigned Side) const = 0;
  /// Whether the source alone gives reason to expect a fusion there.
  virtual bool mayFuse(const Site &S, unsigned Side) const {
    return spellsProduct(S, Side);
  }
  /// Whether a sum that did not fuse needs an edit to count as pinned.
  virtual bool pinsUnfusedSums() const = 0;
  /// What fusion is switched for, as advice names it.
  virtual llvm::StringRef scopeOfSwitch() const = 0;

  /// The ways to keep the product on \p Side out of its sum, the best first.
  virtual std::vector<Choice> unfusedChoices(unsigned Side) const = 0;
  /// The ways to spell the rounding \p R, the best first.
  virtual std::vector<Choice> choicesFor(const Site &S, Rounding R) const {
    return {{R}};
  }
  /// \p R for just the \p Uses that have it, if the source's own tests tell
  /// those from the site's other uses.
  virtual std::optional<Choice>
  choiceByCause(const Site &S, Rounding R,
                llvm::ArrayRef<const Sighting *> Uses) const {
    return std::nullopt;
  }
  /// Roundings that an observation cannot tell from \p R, which \p Uses have.
  virtual std::vector<Choice>
  lookalikesOf(const Site &S, Rounding R,
               llvm::ArrayRef<const Sighting *> Uses) const = 0;
  /// Spells \p C by itself, and returns the helpers that it took. The error
  /// carries a `Reason`.
  virtual llvm::Expected<HelperSet>
  trySpelling(const Site &S, const Choice &C, const FileTexts &Texts) const = 0;

  /// Adds the edits for these sums, which are all those of its language.
  virtual llvm::Error spellSums(llvm::ArrayRef<const Decision *> Sums,
                                Draft &All) const = 0;
  /// The file's new text. It drops the helpers that the text does not use.
  virtual std::string finish(const std::string &Path, DraftFile &File,
                             const HelperFile *Helpers) const = 0;
  /// \p Existing, which may be empty, with the helpers that it lacks.
  virtual std::string helperFileWith(const HelperSet &Wanted,
                                     llvm::StringRef Existing) const = 0;
};

} // namespace fpin

#endif
