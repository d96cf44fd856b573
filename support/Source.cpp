#include "support/Source.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace fpin {

std::string Position::str() const {
  std::string Text = displayPath(File);
  if (Line)
    Text += ":" + std::to_string(Line);
  if (Line && Column)
    Text += ":" + std::to_string(Column);
  return Text;
}

TextRange rangeOf(StringRef Text, Span Part, unsigned Offset, unsigned Line) {
  auto LineAt = [&](unsigned At) -> unsigned {
    return Line + Text.slice(Offset, At).count('\n') -
           Text.slice(At, Offset).count('\n');
  };
  auto ColumnAt = [&](unsigned At) -> unsigned {
    StringRef Before = Text.slice(lineStart(Text, At), At);
    Before.consume_front(ByteOrderMark);
    return 1 +
           (json::isUTF8(Before)
                ? count_if(Before, [](char C) { return (C & 0xC0) != 0x80; })
                : Before.size());
  };
  return {LineAt(Part.Begin), ColumnAt(Part.Begin), LineAt(Part.End),
          ColumnAt(Part.End)};
}

StringRef lineOf(StringRef Text, unsigned Line) {
  for (; Line > 1; --Line)
    Text = Text.split('\n').second;
  return Text.split('\n').first.rtrim('\r');
}

unsigned lineStart(StringRef Text, unsigned Offset) {
  size_t Break = Text.take_front(Offset).rfind('\n');
  return Break == StringRef::npos ? 0 : Break + 1;
}

unsigned pastComment(StringRef Text, unsigned Offset) {
  StringRef Rest = Text.slice(Offset, Text.find_first_of("\r\n", Offset));
  return Offset + (Rest.ltrim().starts_with("//") ? Rest.size() : 0);
}

StringRef indentationAt(StringRef Text, unsigned Offset) {
  return Text.drop_front(lineStart(Text, Offset)).take_while([](char C) {
    return C == ' ' || C == '\t';
  });
}

StringRef lineEndingOf(StringRef Text) {
  return Text.split('\n').first.ends_with("\r") ? "\r\n" : "\n";
}

bool isNameCharacter(char C) { return isAlnum(C) || C == '_'; }

bool hasWord(StringRef Text, StringRef Word) {
  for (size_t At = Text.find(Word); At != StringRef::npos;
       At = Text.find(Word, At + 1))
    if ((At == 0 || !isNameCharacter(Text[At - 1])) &&
        Text.drop_front(At).take_while(isNameCharacter) == Word)
      return true;
  return false;
}

std::string withLineEndings(StringRef Text, StringRef Ending) {
  return join(SmallVector<StringRef>(split(Text, '\n')), Ending);
}

StringRef nearestTo(StringRef Word, ArrayRef<StringRef> Known) {
  // An abbreviation is as near as a slip of one letter.
  auto DistanceTo = [&](StringRef Each) {
    return std::min(
        Each.edit_distance(Word),
        Word.size() > 2
            ? 1 + 2 * Each.take_front(Word.size()).edit_distance(Word)
            : UINT_MAX);
  };
  return *min_element(Known, [&](StringRef A, StringRef B) {
    return DistanceTo(A) < DistanceTo(B);
  });
}

std::string withoutSpaces(StringRef Text) {
  std::string Dense;
  copy_if(Text, std::back_inserter(Dense),
          [](char C) { return !isSpace(C) && C != '\\'; });
  return Dense;
}

std::string counted(size_t Count, StringRef Noun) {
  return (Twine(Count) + " " + Noun + (Count == 1 ? "" : "s")).str();
}

unsigned widthOfLine(StringRef Line) {
  constexpr unsigned TabWidth = 4;
  return Line.size() + (TabWidth - 1) * Line.count('\t');
}

unsigned columnLimitOf(StringRef Text) {
  std::vector<unsigned> Widths;
  for (StringRef Line : split(Text, '\n'))
    Widths.push_back(widthOfLine(Line.rtrim()));
  sort(Widths);
  // A few lines may break any limit, and a narrow one needs some to come near.
  constexpr size_t OneIn = 40, Witnesses = 8;
  unsigned Usual = Widths[Widths.size() - 1 - Widths.size() / OneIn];
  if (Usual <= 80 && count_if(Widths, [](unsigned Each) {
                       return Each > 70 && Each <= 80;
                     }) >= static_cast<ptrdiff_t>(Witnesses))
    return 80;
  return Usual <= 100 ? 100 : 120;
}

} // namespace fpin
