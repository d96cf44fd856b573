#include "support/Source.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"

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

StringRef lineOf(StringRef Text, unsigned Line) {
  for (; Line > 1; --Line)
    Text = Text.split('\n').second;
  return Text.split('\n').first.rtrim('\r');
}

unsigned lineStart(StringRef Text, unsigned Offset) {
  size_t Break = Text.take_front(Offset).rfind('\n');
  return Break == StringRef::npos ? 0 : Break + 1;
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
  return *min_element(Known, [&](StringRef A, StringRef B) {
    return A.edit_distance(Word) < B.edit_distance(Word);
  });
}

std::string counted(size_t Count, StringRef Noun) {
  return (Twine(Count) + " " + Noun + (Count == 1 ? "" : "s")).str();
}

} // namespace fpin
