#include "verify/bundle/StableName.h"
#include <charconv>

namespace fpin::bundle {

/// Takes a number off \p Text, if it has one that the rest is as long as.
static bool takeLength(std::string_view &Text, size_t &Length) {
  auto [End, Failure] = std::from_chars(Text.begin(), Text.end(), Length);
  Text.remove_prefix(End - Text.begin());
  return Failure == std::errc() && Length <= Text.size();
}

std::string stableName(std::string_view Name) {
  constexpr std::string_view Static = "__nv_static_";
  std::string Result;
  // Each is a length-prefixed component of a mangled name.
  while (!Name.empty()) {
    bool IsStatic = Name.starts_with(Static);
    std::string_view Rest = Name.substr(IsStatic ? Static.size() : 0);
    size_t Length = 0;
    bool HasLength = takeLength(Rest, Length);
    if (HasLength && IsStatic && Length + 2 <= Rest.size()) {
      Name = Rest.substr(Length + 2);
    } else if (HasLength && (Rest.starts_with("_GLOBAL__N_") ||
                             Rest.starts_with("_INTERNAL_"))) {
      Result += Rest.starts_with("_G") ? "12_GLOBAL__N_1" : "9_INTERNAL";
      Name = Rest.substr(Length);
    } else {
      Result += Name[0];
      Name.remove_prefix(1);
    }
  }
  return Result;
}

} // namespace fpin::bundle
