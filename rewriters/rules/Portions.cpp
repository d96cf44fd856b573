#include "rewriters/rules/Portions.h"
#include "rewriters/rules/SumPlans.h"
#include <numeric>

using namespace llvm;

namespace fpin {
namespace {

using Roundings = std::set<Rounding>;

class Divider {
public:
  explicit Divider(const Candidate &Place) : Place(Place) {
    for (const Sighting &Each : Place.Sightings)
      if (std::optional<Rounding> R =
              roundingOf(Place.Site, Each.Use, Place.Speller);
          R && R->Form == Rounding::Fused)
        Fuses[R->Side] = true;
  }

  /// The first is for the uses that the route of \p Whole is enough for.
  std::vector<Portion> divide(const Portion &Whole,
                              ArrayRef<Caller> Callers) const {
    if (!needsCaller(Whole) &&
        (roundingsOf(Whole).size() < 2 || isToldApartWithin(Whole)))
      return {Whole};
    std::vector<Portion> All{{Whole.Route, {}}};
    for (const auto &[Call, Uses] : groupByCall(Whole, Callers)) {
      if (!Call) {
        All[0].Uses = Uses;
        continue;
      }
      Portion Own{Whole.Route, Uses};
      Own.Route.push_back({Call->Call, Call->Arguments, Call->Obstacles});
      append_range(All, divide(Own, Call->Callers));
    }
    keepCommonestInPlace(All);
    return All;
  }

private:
  Roundings roundingsOf(const Portion &Part) const {
    Roundings All;
    for (unsigned Index : Part.Uses) {
      const SumUse &Use = Place.Sightings[Index].Use;
      if (std::optional<Rounding> R =
              roundingOf(Place.Site, Use, Place.Speller))
        All.insert(*R);
      // A product of constants was rounded ahead of time.
      else if ((Fuses[0] && Use.IsConstant[0] && !Use.IsConstant[1]) ||
               (Fuses[1] && Use.IsConstant[1] && !Use.IsConstant[0]))
        All.insert({Rounding::RoundedSum});
    }
    return All;
  }

  /// Whether a product fuses that comes in by the parameter of a function, at
  /// so many calls from the sum.
  bool isPassedAt(const Portion &Part, size_t Depth) const {
    return any_of(roundingsOf(Part), [&](Rounding R) {
      const std::optional<Flow> &F =
          (Depth ? Part.Route[Depth - 1].Arguments : Place.Site.Flows)[R.Side];
      return R.Form == Rounding::Fused && F &&
             F->Source.Kind == Product::Passed;
    });
  }
  bool needsCaller(const Portion &Part) const {
    return isPassedAt(Part, Part.Route.size());
  }

  bool isToldApartWithin(const Portion &Part) const {
    std::vector<Sighting> Own;
    Own.reserve(Part.Uses.size());
    for (unsigned Index : Part.Uses)
      Own.push_back(Place.Sightings[Index]);
    return canTellUsesApart(
        {Place.Site, Own, Place.Source, Place.Speller, Place.Texts});
  }

  /// The sum may lie inside an intrinsic or an operator that the site calls.
  ArrayRef<Position> fromSiteOn(ArrayRef<Position> Chain) const {
    const Site &S = Place.Site;
    ArrayRef<Position> Own = Chain.drop_until([&](const Position &At) {
      return At.File == S.Where.File && At.Line == S.StatementLine;
    });
    return Own.empty() ? Chain : Own;
  }

  /// Null stands for the calls that are not known. Line information names only
  /// a statement, so its calls of one function go by the order of their sums.
  std::map<const Caller *, std::vector<unsigned>>
  groupByCall(const Portion &Whole, ArrayRef<Caller> Callers) const {
    size_t Depth = Whole.Route.size() + 1;
    std::map<std::tuple<StringRef, unsigned, std::vector<Position>>,
             std::vector<unsigned>>
        Alike;
    for (unsigned Index : Whole.Uses) {
      const Sighting &Each = Place.Sightings[Index];
      Alike[{Each.Build, Each.Use.Lane, Each.Use.Callers}].push_back(Index);
    }
    std::map<const Caller *, std::vector<unsigned>> Groups;
    for (const auto &[Key, Uses] : Alike) {
      ArrayRef<Position> Chain = fromSiteOn(std::get<2>(Key));
      std::vector<const Caller *> Calls;
      for (const Caller &Each : Callers)
        if (Depth < Chain.size() && Each.Call.File == Chain[Depth].File &&
            Each.Call.FirstLine == Chain[Depth].Line)
          Calls.push_back(&Each);
      sort(Calls, [](const Caller *A, const Caller *B) {
        return A->Call.Text.End < B->Call.Text.End;
      });
      if (Calls.empty() || Uses.size() % Calls.size())
        Calls = {nullptr};
      for (auto [Rank, Index] : enumerate(Uses))
        Groups[Calls[Rank % Calls.size()]].push_back(Index);
    }
    return Groups;
  }

  /// The calls that round as the function itself will need no copy of it.
  void keepCommonestInPlace(std::vector<Portion> &All) const {
    size_t Depth = All[0].Route.size();
    auto MayStay = [&](const Portion &Part) {
      return &Part != All.data() && Part.Route.size() == Depth + 1 &&
             !isPassedAt(Part, Depth);
    };
    std::map<Roundings, size_t> Counts;
    for (const Portion &Each : All)
      if (Roundings Own = roundingsOf(Each); MayStay(Each) && !Own.empty())
        ++Counts[Own];
    Roundings Usual = roundingsOf(All[0]);
    if (Usual.empty() && !Counts.empty())
      Usual = max_element(Counts, less_second())->first;
    std::vector<Portion> Kept{All[0]};
    for (Portion &Each : drop_begin(All)) {
      Roundings Own = roundingsOf(Each);
      if (MayStay(Each) && (Own.empty() || Own == Usual))
        append_range(Kept[0].Uses, Each.Uses);
      else
        Kept.push_back(std::move(Each));
    }
    All = std::move(Kept);
  }

  const Candidate &Place;
  std::array<bool, 2> Fuses{};
};

} // namespace

std::vector<Portion> divideByCalls(const Candidate &Place) {
  if (Place.Site.Kind != Site::Sum || Place.Site.Function.Callers.empty())
    return {};
  Portion Whole{{}, std::vector<unsigned>(Place.Sightings.size())};
  std::iota(Whole.Uses.begin(), Whole.Uses.end(), 0);
  std::vector<Portion> All =
      Divider(Place).divide(Whole, Place.Site.Function.Callers);
  return All.size() > 1 ? All : std::vector<Portion>();
}

} // namespace fpin
