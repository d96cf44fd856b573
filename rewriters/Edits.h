// Edits that nest: the new text of one may quote source that holds others.
#ifndef FPIN_REWRITERS_EDITS_H
#define FPIN_REWRITERS_EDITS_H

#include "support/Source.h"
#include <optional>
#include <vector>

namespace fpin {

/// New text, and spans of the source with their own edits applied.
class Snippet {
public:
  Snippet() = default;
  Snippet(std::string Text) : Pieces{{std::move(Text), std::nullopt}} {}
  Snippet(const char *Text) : Snippet(std::string(Text)) {}
  Snippet(Span Quoted) : Pieces{{"", Quoted}} {}

  /// Quotes what a temporary now stands for, rather than the temporary.
  static Snippet valueOf(Span Quoted) {
    Snippet Result(Quoted);
    Result.Pieces[0].SeesThroughTemporary = true;
    return Result;
  }

  Snippet &operator+=(const Snippet &Next) {
    Pieces.insert(Pieces.end(), Next.Pieces.begin(), Next.Pieces.end());
    return *this;
  }
  friend Snippet operator+(Snippet A, const Snippet &B) { return A += B; }
  bool empty() const { return Pieces.empty(); }

private:
  friend class EditSet;
  struct Piece {
    std::string Text;
    std::optional<Span> Quoted;
    bool SeesThroughTemporary = false;
  };
  std::vector<Piece> Pieces;
};

struct Edit {
  Span Target;
  Snippet Text;
  /// The target with parentheses that the new text does not need.
  std::optional<Span> Wider = std::nullopt;
  /// It puts a temporary's name in place of a value.
  bool NamesTemporary = false;
  /// If set, `Text` is for the device alone, and FPIN_PINNED gives the host
  /// this.
  std::optional<Snippet> OnHost = std::nullopt;
};

/// The edits of one file. Of two with the same target, the first is outside.
class EditSet {
public:
  explicit EditSet(llvm::StringRef Source) : Source(Source) {}

  void add(Edit E);
  /// Puts it around those that have the same target.
  void addOutside(Edit E);
  void insert(unsigned Offset, Snippet Text) {
    add({{Offset, Offset}, std::move(Text)});
  }
  bool empty() const { return Edits.empty(); }
  llvm::StringRef source() const { return Source; }

  /// The whole file. \p Changed receives the new text's places in the result.
  std::string apply(std::vector<Span> *Changed = nullptr) const;
  std::string render(const Snippet &Text) const;

private:
  /// Edits inside one arm of an FPIN_PINNED need no other.
  enum class Arm : uint8_t { Both, Device, Host };
  struct Active {
    std::vector<const Edit *> Edits;
    Arm Within = Arm::Both;
  };
  void write(const Edit &E, Active &Open, std::string &Out) const;
  void write(const Snippet &Text, Active &Open, std::string &Out) const;
  void quote(const Snippet::Piece &Piece, Active &Open, std::string &Out,
             std::vector<Span> *Changed) const;

  llvm::StringRef Source;
  /// By start; then insertions first, then the longer first.
  std::vector<Edit> Edits;
};

} // namespace fpin

#endif
