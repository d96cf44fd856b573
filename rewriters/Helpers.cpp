#include "rewriters/Helpers.h"
#include "support/Source.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace fpin {

constexpr StringLiteral AllHelpers =
#include "embedded/helpers.cuh.inc"
    ;
constexpr StringLiteral SectionStart = "\n#ifndef FPIN_";

std::string missingHelpers(const HelperSet &Wanted, StringRef Existing) {
  SmallVector<StringRef> Sections;
  AllHelpers.split(Sections, SectionStart);
  std::string Text;
  for (StringRef Section : ArrayRef(Sections).drop_front()) {
    StringRef Guard = Section.split('\n').first;
    StringRef Name = Guard.rsplit('_').first;
    if ((Name == "CORE" || Wanted.contains(Name.str())) &&
        !Existing.contains(("#define FPIN_" + Guard).str()))
      Text += (SectionStart + Section).str();
  }
  return Text;
}

std::string helperFileWith(const HelperSet &Wanted, StringRef Existing) {
  StringRef Start =
      Existing.empty() ? AllHelpers.split(SectionStart).first : Existing;
  return Start.str() + missingHelpers(Wanted, Existing);
}

constexpr StringLiteral AllTritonHelpers =
#include "embedded/helpers.py.inc"
    ;
constexpr StringLiteral TritonSectionStart = "# fpin: ";

/// Puts \p Prefix before each name that the helpers define.
static std::string withPrefix(StringRef Text, StringRef Prefix) {
  std::string Result;
  while (!Text.empty()) {
    StringRef Word = Text.take_while(isNameCharacter);
    if (!Result.ends_with('.') &&
        AllTritonHelpers.contains(("\ndef " + Word + "(").str()) &&
        Text.drop_front(Word.size()).find_first_of("(,") == 0)
      Result += Prefix;
    size_t Length = std::max<size_t>(Word.size(), 1);
    Result += Text.take_front(Length);
    Text = Text.drop_front(Length);
  }
  return Result;
}

std::string missingTritonHelpers(HelperSet Wanted, StringRef Existing,
                                 StringRef Prefix) {
  Wanted.insert("CORE");
  for (auto [Section, Needs] : {std::pair{"SOFTMAX", "FMA"},
                                {"SUM", "COMBINE"},
                                {"CUMSUM", "COMBINE"},
                                {"SIGMOID_FACTORS", "QUOTIENT"}})
    if (Wanted.contains(Section))
      Wanted.insert(Needs);
  SmallVector<StringRef> Sections;
  AllTritonHelpers.split(Sections, TritonSectionStart);
  std::string Text;
  for (StringRef Section : ArrayRef(Sections).drop_front()) {
    StringRef Mark = Section.split('\n').first;
    if (Wanted.contains(Mark.rsplit('_').first.str()) &&
        !Existing.contains((TritonSectionStart + Mark).str()))
      Text +=
          (TritonSectionStart + withPrefix(Section.rtrim(), Prefix) + "\n\n\n")
              .str();
  }
  return Text;
}

std::string helperModuleWith(const HelperSet &Wanted, StringRef Existing) {
  std::string Added = missingTritonHelpers(Wanted, Existing);
  if (Added.empty())
    return Existing.str();
  std::string Start =
      Existing.empty() ? AllTritonHelpers.split(TritonSectionStart).first.str()
                       : Existing.rtrim().str() + "\n\n\n";
  return Start + StringRef(Added).rtrim().str() + "\n";
}

} // namespace fpin
