#include "verify/runner/Tally.h"
#include <algorithm>
#include <cstdio>

namespace fpin::runner {

static std::string hex(uint64_t Bits, unsigned Bytes) {
  std::array<char, 24> Text{};
  std::snprintf(Text.data(), Text.size(), "0x%0*llx",
                static_cast<int>(2 * Bytes),
                static_cast<unsigned long long>(Bits));
  return Text.data();
}

std::string originOfLaunches(const bundle::Job &J, size_t First) {
  return std::array{
      "recorded", "declared",
      "made-up"}[J.Launches.empty() ? uint64_t(bundle::Launch::MadeUp)
                                    : J.Launches[First].Origin];
}

void Tally::add(const Event &E) {
  if (E.Kind == Event::Starting || E.Kind == Event::NextTask) {
    Running = E.Kind == Event::Starting ? E.Subject : -1;
  } else if (E.Kind == Event::Failed) {
    (Running < 0 ? LastFailure : Candidates[Running].Fault) = E.Text.data();
  } else if (E.Kind == Event::Noticed) {
    Noticed[E.Subject] = true;
  } else if (E.Kind == Event::Timed) {
    std::optional<Event> &Longest = Candidates[E.Subject].Timing;
    if (!Longest || Longest->Old.Median < E.Old.Median)
      Longest = E;
  } else {
    Record &R = Candidates[E.Subject];
    Running = -1;
    Completed.insert(E.Launch);
    R.EqualRuns += E.Kind == Event::Equal;
    R.Unstable |= E.Kind == Event::Unstable;
    R.NanPayloadsDiffer |= E.NanPayloadsDiffer;
    if (E.Kind == Event::Differs && !R.Difference)
      R.Difference = E;
  }
}

Tally::Outcome Tally::outcomeOf(size_t Candidate) const {
  const Record &R = Candidates[Candidate];
  Outcome Result = judge(R);
  Result.NanPayloadsDiffer = R.NanPayloadsDiffer;
  Result.Difference = R.Difference;
  Result.Timing = R.Timing;
  return Result;
}

Tally::Outcome Tally::judge(const Record &R) const {
  if (const std::optional<Event> &D = R.Difference) {
    std::string Distance =
        D->Ulps < 0 ? ""
                    : ", " + std::to_string(D->Ulps) +
                          (D->Ulps == 1 ? " ulp apart" : " ulps apart");
    return {"differs",
            D->Buffer.data() + ("[" + std::to_string(D->Index) + "] is ") +
                hex(D->Got, D->Bytes) + " and was " + hex(D->Want, D->Bytes) +
                Distance + " (" + D->Text.data() + ")"};
  }
  if (!R.Fault.empty())
    return {"differs",
            "the new version fails where the old one runs: " + R.Fault};
  if (J.HasFloatAtomics && (R.Unstable || R.EqualRuns))
    return {"nondeterministic",
            std::string(
                "nondeterministic, because it has floating-point atomics; ") +
                (R.Unstable ? "these runs gave different bits"
                            : "these runs gave equal bits")};
  if (R.Unstable && !R.EqualRuns)
    return {"nondeterministic", "two runs of one version give different bits"};
  if (!R.EqualRuns)
    return {"not-run", "no " + originOfLaunches(J) +
                           " launch ran to its end: " + LastFailure};
  std::string Runs = "equal in " + std::to_string(R.EqualRuns) +
                     (J.Launches.empty() ? "" : " " + originOfLaunches(J)) +
                     " launches";
  auto Missed = std::ranges::find(Noticed, false);
  if (Noticed.empty())
    return {"blind", Runs + ", with no control"};
  if (Missed != Noticed.end())
    return {"blind", Runs + ", but none notices a change at " +
                         J.Watched[Missed - Noticed.begin()]};
  if (R.Unstable)
    return {"blind", Runs + ", but others do not repeat"};
  return {"equal", Runs + ", which notice every control"};
}

} // namespace fpin::runner
