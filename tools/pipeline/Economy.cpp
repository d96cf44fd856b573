#include "tools/pipeline/Economy.h"

using namespace llvm;

namespace fpin {
namespace {

/// What one set of edits makes of one kernel.
struct Price {
  Price(const Project &P, const Trial &Tried, KernelId Id)
      : Original(P.Units[Id.Unit]->Reference->cubin().costOf(
            P.kernel(Id).Function->Name)) {
    const Outcome &Made = Tried.Outcomes[Id.Unit];
    if (!Made.Failure.empty())
      return;
    const Comparison &C = Made.Verdicts[Id.Kernel];
    Own = Made.Costs[Id.Kernel];
    // A made-up launch is small, so its time is mostly that of launching.
    if (C.Gpu && C.Gpu->Launches != "made-up")
      Time = C.Gpu->Time;
  }

  bool hasRisen() const {
    return Time ? Time->isSlower() : !describeRise(Original, Own).empty();
  }
  bool isBelow(const Price &Other) const {
    return Time && Other.Time ? Time->ratio() < Other.Time->ratio()
                              : isCheaper(Own, Other.Own);
  }

  Cost Original, Own;
  std::optional<Timing> Time;
};

class Economy {
public:
  Economy(const Project &P, ArrayRef<Target> Targets, const Selection &Edits,
          Judge &Verifier)
      : P(P), Targets(Targets), Edits(Edits), Verifier(Verifier) {}

  Expected<Selection> run() {
    FPIN_CHECK(Verifier.attempt(Edits, Builds::Kept).moveInto(Before));
    std::set<KernelId> Costly;
    for (KernelId Id : kernelsOf(Edits))
      if (Price(P, Before, Id).hasRisen())
        Costly.insert(Id);
    // The second try is for the kernels that gained by the first.
    for (unsigned Tries = 2; Tries && respell(Costly) != Edits; --Tries) {
      Selection Other = respell(Costly);
      FPIN_TRY(Losers, losersBy(Other, Costly));
      if (Losers.empty())
        return Other;
      // The latest run is the one that a bundle keeps.
      if (std::exchange(HasRun, false))
        FPIN_CHECK(Verifier.confirm(Edits));
      if (!std::erase_if(Costly,
                         [&](KernelId Id) { return Losers.contains(Id); }))
        break;
    }
    return Edits;
  }

private:
  std::set<KernelId> kernelsOf(const Selection &Chosen) const {
    std::set<KernelId> All;
    for (unsigned Index : make_first_range(Chosen))
      for (KernelId Id : make_first_range(Targets[Index].Uses))
        All.insert(Id);
    return All;
  }

  /// A product that does not fuse is kept so by rounding the sum, or the
  /// product. The other choices of a site that fuses are other roundings.
  Selection respell(const std::set<KernelId> &Kernels) const {
    Selection Other = Edits;
    for (auto &[Index, Chosen] : Other)
      if (const Target &T = Targets[Index];
          T.Plan.Finding == Plan::Unfused &&
          Chosen + 1 < T.Plan.Choices.size() &&
          any_of(make_first_range(T.Uses),
                 [&](KernelId Id) { return Kernels.contains(Id); }))
        ++Chosen;
    return Other;
  }

  /// The kernels for which \p Other is worse, or for a \p Costly one, no
  /// better. The cheap tests come first.
  Expected<std::set<KernelId>> losersBy(const Selection &Other,
                                        const std::set<KernelId> &Costly) {
    FPIN_TRY(After, Verifier.attempt(Other, Builds::Kept));
    std::set<KernelId> Losers = unkept(After, Before);
    auto AddDearer = [&](bool AreTimed) {
      for (KernelId Id : kernelsOf(Edits))
        if (Price Old(P, Before, Id), New(P, After, Id);
            Old.Time.has_value() == AreTimed && New.hasRisen() &&
            !(Costly.contains(Id) && New.isBelow(Old)))
          Losers.insert(Id);
    };
    AddDearer(/*AreTimed=*/false);
    if (!Losers.empty())
      return Losers;
    if (any_of(After.Outcomes,
               [](const Outcome &Each) { return !Each.Failure.empty(); }) ||
        !Verifier.breakagesBy(Other, After.Text.Files).empty())
      return Costly;

    FPIN_TRY(Rest, Verifier.attempt(Other, Builds::Others));
    if (!unkept(Rest, After).empty()) {
      FPIN_TRY(RestBefore, Verifier.attempt(Edits, Builds::Others));
      if (Losers = unkept(Rest, RestBefore); !Losers.empty())
        return Losers;
    }
    HasRun = true;
    FPIN_CHECK(Verifier.confirm(Other));
    FPIN_CHECK(Verifier.attempt(Other, Builds::Kept).moveInto(After));
    Losers = unkept(After, Before);
    AddDearer(/*AreTimed=*/true);
    return Losers;
  }

  /// Those that hold in \p Earlier alone.
  std::set<KernelId> unkept(const Trial &Tried, const Trial &Earlier) const {
    std::set<KernelId> Found;
    for (auto [UnitIndex, Made, Old] :
         enumerate(Tried.Outcomes, Earlier.Outcomes))
      for (auto [Index, C] : enumerate(Old.Verdicts))
        if (C.holds() &&
            (!Made.Failure.empty() || !Made.Verdicts[Index].holds()))
          Found.insert(
              {static_cast<unsigned>(UnitIndex), static_cast<unsigned>(Index)});
    return Found;
  }

  const Project &P;
  ArrayRef<Target> Targets;
  const Selection &Edits;
  Judge &Verifier;
  Trial Before;
  bool HasRun = false;
};

} // namespace

Expected<Selection> economise(const Project &P, ArrayRef<Target> Targets,
                              const Selection &Edits, Judge &Verifier) {
  return Economy(P, Targets, Edits, Verifier).run();
}

} // namespace fpin
