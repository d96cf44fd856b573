#include "matchers/cuda/ast/Chevrons.h"
#include <algorithm>

using namespace llvm;

namespace fpin {

/// The end of three \p Chevron that start at \p At; 0 if there are not three.
static size_t endOfThree(StringRef Text, size_t At, StringRef Chevron) {
  StringRef Rest = Text.substr(At);
  for (unsigned Count = 0; Count < 3; ++Count)
    if (Rest = Rest.ltrim(); !Rest.consume_front(Chevron))
      return 0;
  return Text.size() - Rest.size();
}

std::string withChevronsClosed(StringRef Text) {
  std::string Closed = Text.str();
  auto Gather = [&](size_t Begin, size_t End) {
    std::stable_partition(Closed.data() + Begin, Closed.data() + End,
                          [](char C) { return C == '<' || C == '>'; });
  };
  for (size_t Open = Text.find('<'); Open != StringRef::npos;
       Open = Text.find('<', Open + 1)) {
    size_t Inside = endOfThree(Text, Open, "<");
    // As in `friend ostream &operator<< <T>(...)`.
    if (!Inside || Text.take_front(Open).rtrim().ends_with("operator"))
      continue;
    StringRef Statement = Text.take_front(Text.find(';', Inside));
    for (size_t Close = Statement.find('>', Inside); Close != StringRef::npos;
         Close = Statement.find('>', Close + 1))
      if (size_t End = endOfThree(Statement, Close, ">");
          End && Statement.substr(End).ltrim().starts_with("(")) {
        Gather(Open, Inside);
        Gather(Close, End);
        break;
      }
  }
  return Closed;
}

} // namespace fpin
