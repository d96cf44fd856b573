// Spans and positions in source text.
#ifndef FPIN_SUPPORT_SOURCE_H
#define FPIN_SUPPORT_SOURCE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <compare>
#include <string>

namespace fpin {

/// A half-open range of bytes in one file.
struct Span {
  unsigned Begin = 0;
  unsigned End = 0;

  bool empty() const { return Begin == End; }
  bool contains(Span Other) const {
    return Begin <= Other.Begin && Other.End <= End;
  }
  llvm::StringRef in(llvm::StringRef Text) const {
    return Text.slice(Begin, End);
  }
  auto operator<=>(const Span &) const = default;
};

/// Lines and columns count from 1, columns in bytes; 0 means unknown.
struct Position {
  std::string File;
  unsigned Line = 0;
  unsigned Column = 0;

  explicit operator bool() const { return Line != 0; }
  /// FILE:LINE:COLUMN, as a report shows it.
  std::string str() const;
  auto operator<=>(const Position &) const = default;
};

constexpr llvm::StringLiteral ByteOrderMark = "\xEF\xBB\xBF";

/// A span as an editor counts it: in characters, from 1, and without a byte
/// order mark.
struct TextRange {
  unsigned Line = 0, Column = 0, EndLine = 0, EndColumn = 0;
};

/// \p Line is that of \p Offset, from which the lines are counted.
TextRange rangeOf(llvm::StringRef Text, Span Part, unsigned Offset = 0,
                  unsigned Line = 1);

/// Line \p Line of \p Text, without its line ending.
llvm::StringRef lineOf(llvm::StringRef Text, unsigned Line);

/// The offset at which the line that holds \p Offset starts.
unsigned lineStart(llvm::StringRef Text, unsigned Offset);

/// The end of a `//` comment that follows \p Offset on its line; else \p
/// Offset.
unsigned pastComment(llvm::StringRef Text, unsigned Offset);

/// The leading blanks of the line that holds \p Offset.
llvm::StringRef indentationAt(llvm::StringRef Text, unsigned Offset);

/// "\r\n" if the first line ends so, else "\n".
llvm::StringRef lineEndingOf(llvm::StringRef Text);

/// \p Text, whose lines end in "\n", with \p Ending in its place.
std::string withLineEndings(llvm::StringRef Text, llvm::StringRef Ending);

bool isNameCharacter(char C);
/// Whether \p Word stands in \p Text as a whole name.
bool hasWord(llvm::StringRef Text, llvm::StringRef Word);

/// The one of \p Known, which must have one, that is spelled most like \p Word.
llvm::StringRef nearestTo(llvm::StringRef Word,
                          llvm::ArrayRef<llvm::StringRef> Known);

/// Also without the backslashes that continue lines.
std::string withoutSpaces(llvm::StringRef Text);

/// "1 site", "2 sites".
std::string counted(size_t Count, llvm::StringRef Noun);

/// In columns.
unsigned widthOfLine(llvm::StringRef Line);
/// The width to which the lines of \p Text keep: 80, 100 or 120.
unsigned columnLimitOf(llvm::StringRef Text);

} // namespace fpin

#endif
