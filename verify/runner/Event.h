// What the process on the GPU tells its supervisor. It crosses a pipe, so it
// holds no pointers.
#ifndef FPIN_VERIFY_RUNNER_EVENT_H
#define FPIN_VERIFY_RUNNER_EVENT_H

#include "verify/runner/Values.h"
#include <functional>
#include <string>

namespace fpin::runner {

/// The median and the interquartile range of a kernel's times, in nanoseconds.
struct Time {
  uint64_t Median = 0, Spread = 0;
};

struct Event {
  enum KindType : uint8_t {
    /// Program `Subject` is about to run: a candidate, or -1 for any other.
    Starting,
    Equal,
    Differs,
    /// The reference, or the candidate, does not agree with itself.
    Unstable,
    /// The nudge at watched place `Subject` changed the output.
    Noticed,
    /// The process is about to end, for the reason in `Text`.
    Failed,
    /// The worker goes on to task `Subject`.
    NextTask,
    Timed,
  };
  KindType Kind = Starting;
  int Subject = -1;
  bool NanPayloadsDiffer = false;
  /// The job's launch that it concerns.
  unsigned Launch = 0;
  /// For `Differs`: the first element that does. The distance is negative where
  /// it has no meaning.
  int64_t Index = 0, Ulps = -1;
  uint64_t Want = 0, Got = 0;
  unsigned Bytes = 0;
  Census Outputs{};
  /// For `Timed`.
  Time Old{}, New{};
  unsigned Rounds = 0;
  std::array<char, 96> Buffer{};
  std::array<char, 256> Text{};
};

using Sink = std::function<void(const Event &)>;

template <size_t Size>
void setText(std::array<char, Size> &To, const std::string &Text) {
  To = {};
  Text.copy(To.data(), Size - 1);
}

} // namespace fpin::runner

#endif
