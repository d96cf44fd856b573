// A launch under which a witness is sought: plain data.
#ifndef FPIN_VERIFY_WITNESSLAUNCH_H
#define FPIN_VERIFY_WITNESSLAUNCH_H

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace fpin {

/// A witness may not depend on an extent that is unset, and picks its own value
/// for such an argument.
struct WitnessLaunch {
  using Extents = std::array<std::optional<uint64_t>, 3>;

  Extents Grid = {1, 1, 1}, Block = {1, 1, 1};
  /// The bits of each parameter.
  std::vector<std::optional<uint64_t>> Arguments = {};
  /// Follows the shape in a sentence, as "at k.cu:12" does.
  std::string Origin = "since the source shows no launch";
};

} // namespace fpin

#endif
