// What a test of two integers has seen, over all the sizes that were run.
#ifndef FPIN_VERIFY_EXECUTE_TESTHISTORY_H
#define FPIN_VERIFY_EXECUTE_TESTHISTORY_H

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace fpin {

class TestHistory {
public:
  /// A constant that the other operand has stayed below.
  struct Bound {
    int64_t Limit, Reached;
    /// The test asks for just that number.
    bool IsExact;
  };

  void note(int64_t A, int64_t B, bool Outcome, bool IsEquality) {
    Outcomes |= 1U << Outcome;
    IsExact = IsEquality;
    Least = {std::min(Least[0], A), std::min(Least[1], B)};
    Most = {std::max(Most[0], A), std::max(Most[1], B)};
  }

  /// If the test has always had one outcome, which other sizes may change.
  std::optional<Bound> uncrossed() const {
    // Larger ones guard against overflow, and no launch in budget nears them.
    constexpr int64_t MaxLimit = 1 << 30;
    for (unsigned Side : {0, 1})
      if ((Outcomes == 1 || Outcomes == 2) && Least[Side] == Most[Side] &&
          Least[!Side] != Most[!Side] && Most[Side] > 1 &&
          Most[Side] < MaxLimit && (IsExact || Most[!Side] <= Most[Side]))
        return Bound{Most[Side], Most[!Side], IsExact};
    return std::nullopt;
  }

private:
  unsigned Outcomes = 0;
  bool IsExact = false;
  std::array<int64_t, 2> Least{INT64_MAX, INT64_MAX},
      Most{INT64_MIN, INT64_MIN};
};

} // namespace fpin

#endif
