#include "rewriters/Names.h"
#include "support/Macros.h"
#include "support/Tokens.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {

static bool hasInDirective(StringRef Text, StringRef Name) {
  // This reads the whole project for each name, so it skips to the directives.
  for (size_t At = 0; (At = Text.find('#', At)) != StringRef::npos;) {
    StringRef Directive = directiveAtStartOf(Text.substr(At));
    if (hasWord(Directive, Name) && isInDirective(Text, At))
      return true;
    At += Directive.size();
  }
  return false;
}

std::string FreshNames::take(const std::string &Wanted, unsigned Near) {
  auto IsNear = [&](const auto &Entry) {
    auto [From, To] = std::minmax(Entry.second, Near);
    return !Source.slice(From, To).contains(Boundary);
  };
  std::string Name = Wanted;
  auto HasIt = [&](const auto &File) {
    return hasInDirective(File.second, Name);
  };
  for (unsigned Count = 2;
       hasWord(Source, Name) || (Others && any_of(*Others, HasIt)) ||
       any_of(make_range(Taken.equal_range(Name)), IsNear);
       ++Count)
    Name = Wanted + std::to_string(Count);
  Taken.emplace(Name, Near);
  return Name;
}

} // namespace fpin
