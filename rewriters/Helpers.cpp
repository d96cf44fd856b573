#include "rewriters/Helpers.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace fpin {

constexpr StringLiteral AllHelpers =
#include "embedded/helpers.inc"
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

} // namespace fpin
