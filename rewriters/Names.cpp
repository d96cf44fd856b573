#include "rewriters/Names.h"
#include "support/Source.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {

std::string FreshNames::take(const std::string &Wanted, unsigned Near) {
  auto IsNear = [&](const auto &Entry) {
    auto [From, To] = std::minmax(Entry.second, Near);
    return !Source.slice(From, To).contains(Boundary);
  };
  std::string Name = Wanted;
  for (unsigned Count = 2; hasWord(Source, Name) ||
                           any_of(make_range(Taken.equal_range(Name)), IsNear);
       ++Count)
    Name = Wanted + std::to_string(Count);
  Taken.emplace(Name, Near);
  return Name;
}

} // namespace fpin
