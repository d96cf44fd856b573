// The data that both versions of a launch start from, as terms.
#ifndef FPIN_VERIFY_EXECUTE_INPUTS_H
#define FPIN_VERIFY_EXECUTE_INPUTS_H

#include "verify/execute/Script.h"
#include "llvm/ADT/Sequence.h"

namespace fpin {

/// A type as a field or a PTX instruction names it.
struct ElementType {
  static ElementType named(llvm::StringRef Name);
  std::string name() const;

  unsigned Bytes = 4;
  /// Unset for an integer.
  std::optional<FloatFormat> Format = FloatFormat::Single;
};

class Inputs {
public:
  /// A buffer, a variable of the module, or a floating argument.
  struct Source {
    std::string Name;
    ElementType Type;
    bool IsScalar = false;
    /// The bytes that it is known to start with. They repeat.
    std::string Contents = {};
    /// A witness may choose its contents.
    bool IsFree = true;
    /// Which versions have it: the old one is bit 0.
    unsigned Versions = 0;
  };
  struct Element {
    unsigned Source;
    int64_t Offset;
    ElementType Type;
    TermId Term;
  };

  /// Where a pointer to the start of a source leads. Each has a terabyte.
  static constexpr unsigned SourceShift = 40;
  static uint64_t addressOf(unsigned Source) {
    return (2ULL * Source + 3) << (SourceShift - 1);
  }

  explicit Inputs(TermGraph &G) : G(G) {}

  /// The number of the source with this \p Key, which \p Described is if there
  /// is none yet.
  unsigned enter(llvm::StringRef Key, Source Described, unsigned Version);
  /// The element that holds this byte. If there is none yet, it is made to suit
  /// an access of \p Bytes, which is floating if it has a \p Format.
  const Element &elementAt(unsigned Source, int64_t Offset, unsigned Bytes,
                           std::optional<FloatFormat> Format);
  /// Null for any other term.
  const Element *elementOf(const Term &T) const;
  /// Such as "x[3]".
  std::string nameOf(unsigned Source, int64_t Offset, unsigned Bytes) const;

  /// What nobody has written. It differs between the versions.
  TermId undefined(unsigned Version, unsigned Width);
  static bool isUndefined(const Term &T);

  TermGraph &G;
  std::vector<Source> Sources;
  std::deque<Element> Elements;

private:
  llvm::StringMap<unsigned> Numbers;
  /// For each source, its elements by their first bytes.
  std::vector<llvm::DenseMap<int64_t, unsigned>> Starts;
};

} // namespace fpin

#endif
