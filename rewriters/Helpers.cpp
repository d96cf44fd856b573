#include "rewriters/Helpers.h"
#include "support/Source.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace fpin {

constexpr StringLiteral AllHelpers =
#include "embedded/helpers.cuh.inc"
    ;
constexpr StringLiteral SectionStart = "\n\n#if";

std::string missingHelpers(HelperSet Wanted, StringRef Existing) {
  // Most files need only fma or its kin, and only for float and double. A short
  // section serves them, where the long one is not there anyway.
  auto IsShort = [](StringRef Name) { return Name.starts_with("ONCE_"); };
  bool NeedsCore = any_of(Wanted, [&](StringRef Name) {
    return !IsShort(Name) && Name != "PINNED";
  });
  if (NeedsCore || Existing.contains("#define FPIN_CORE_V1")) {
    if (std::erase_if(Wanted, IsShort))
      Wanted.insert("FMA");
    Wanted.insert("CORE");
  } else if (any_of(Wanted, IsShort)) {
    Wanted.insert("ONCE");
  }
  for (auto [Section, Needs] : {std::pair{"COMPLEX", "LETTERS"},
                                {"NORMAL", "LETTERS"},
                                {"LETTERS", "FMA"},
                                {"LETTERS", "RN"},
                                {"FMA_AS", "HELD"},
                                {"TAIL_AS", "HELD"},
                                {"PRODUCT", "FMA"},
                                {"QUOTIENT", "EXACT_QUOTIENT"},
                                {"FULL_QUOTIENT", "EXACT_QUOTIENT"}})
    if (Wanted.contains(Section))
      Wanted.insert(Needs);
  SmallVector<StringRef> Sections;
  AllHelpers.split(Sections, SectionStart);
  std::string Text;
  for (StringRef Section : ArrayRef(Sections).drop_front()) {
    StringRef Guard = lineOf(Section, 2);
    StringRef Name = Guard.split("FPIN_").second.rsplit('_').first;
    if (Wanted.contains(Name.str()) && !Existing.contains(Guard))
      Text += ("\n#if" + Section.rtrim() + "\n").str();
  }
  return Text;
}

Span helpersIn(StringRef Text) {
  auto Find = [&](StringRef Mark) -> unsigned {
    return std::min(Text.find(Mark), Text.size());
  };
  return {std::min(Find("#define FPIN_ONCE_V1"), Find("#define FPIN_CORE_V1")),
          Find(InlineHelpersEnd)};
}

bool isForCxxAlone(StringRef Existing) {
  return Existing.contains("#ifndef FPIN_CORE_V1");
}

std::string helperFileWith(const HelperSet &Wanted, StringRef Existing) {
  std::string Start = Existing.empty()
                          ? AllHelpers.split(SectionStart).first.str() + "\n"
                          : Existing.str();
  return Start + missingHelpers(Wanted, Existing);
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
  for (auto [Section, Needs] : {std::pair{"CHAINED_SOFTMAX", "CHAIN"},
                                {"CHAINED_SOFTMAX", "FMA"},
                                {"CHAINED_PRODUCTS", "CHAIN"},
                                {"CHAINED_PRODUCTS", "SUM"},
                                {"SOFTMAX", "FMA"},
                                {"LOCAL_SUM", "SUM"},
                                {"SUM", "REORDER"},
                                {"SUM", "COMBINE"},
                                {"CUMSUM", "COMBINE"},
                                {"ADD_QUOTIENT", "QUOTIENT"},
                                {"ADD_QUOTIENT", "FMA"},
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
