#include "rewriters/rules/SumPlans.h"
#include "rewriters/rules/Instances.h"

using namespace llvm;

namespace fpin {

namespace {

using Group = std::vector<const Sighting *>;
using Groups = std::map<Rounding, Group>;

/// The side on which an unfused use has a product that is free to fuse.
std::optional<unsigned> looseSide(const Site &S, const SumUse &Use,
                                  const Speller &Language) {
  // A product that comes only on some paths counts if the reader can see it.
  for (unsigned Side : {0, 1})
    if (Language.spellsProduct(S, Side)
            ? Use.CouldFuse[Side] || (Use.Loose && Use.IsProduct[Side])
            : Use.CouldFuse[Side] && Use.IsProduct[Side])
      return Side;
  return std::nullopt;
}

std::set<unsigned> instancesOf(const Group &Uses) {
  std::set<unsigned> Keys;
  for (const Sighting *Each : Uses)
    Keys.insert(Each->Use.Instance);
  return Keys;
}

/// Adds each test in the source that would tell \p Others from \p Usual.
void addExceptions(const Site &S, Choice Base, const Group &Usual,
                   const Group &Others, std::vector<Choice> &Into) {
  auto Add = [&](Choice::ExceptionType Kind, unsigned Threshold = 0) {
    Into.push_back({Base.Usual, Kind, Base.Other, Threshold});
  };
  auto ByArchitecture = [](const Sighting *A, const Sighting *B) {
    return A->Architecture < B->Architecture;
  };
  unsigned Lowest = (*min_element(Others, ByArchitecture))->Architecture;
  if ((*max_element(Usual, ByArchitecture))->Architecture < Lowest)
    Add(Choice::Architecture, Lowest);

  auto HasWidth = [&](const Sighting *Each) {
    return Each->Use.Width == Others[0]->Use.Width;
  };
  auto MayHaveWidth = [&](const Sighting *Each) {
    return HasWidth(Each) || !Each->Use.Width;
  };
  if (Others[0]->Use.Width && all_of(Others, HasWidth) &&
      none_of(Usual, MayHaveWidth))
    Add(Choice::Width, Others[0]->Use.Width);

  if (std::optional<std::string> Test =
          testOnParameters(S, instancesOf(Usual), instancesOf(Others))) {
    Add(Choice::Parameter);
    Into.back().Test = *Test;
  }

  if (Base.Other.Form == Rounding::Fused &&
      !S.firstPass(Base.Other.Side).empty())
    Add(Choice::FirstPass);
}

/// ptxas may fuse some lanes of a vector's sum and not the others.
void addLaneExceptions(const Site &S, Choice Base, const Group &Everywhere,
                       const Group &Others, std::vector<Choice> &Into) {
  Group Usual = Everywhere;
  for (const Sighting *Each : Others)
    Base.Lanes |= 1 << Each->Use.Lane;
  size_t Known = Into.size();
  erase_if(Usual, [&](const Sighting *Each) {
    return !(Base.Lanes >> Each->Use.Lane & 1);
  });
  if (Usual.size() == Everywhere.size())
    return;
  if (Usual.empty())
    Into.push_back({Base.Usual, Choice::Lane, Base.Other});
  else
    addExceptions(S, Base, Usual, Others, Into);
  for (Choice &C : drop_begin(Into, Known))
    C.Lanes = Base.Lanes;
}

std::string describe(Rounding R) {
  return R.Form != Rounding::Fused ? "does not fuse"
         : R.RoundsFirst           ? "rounds the first of two products"
         : R.Side                  ? "fuses its right operand"
                                   : "fuses its left operand";
}

/// The call at which the way to \p Use leaves that to \p Other, if it does.
std::string whenceOf(const Sighting &Use, const Sighting &Other) {
  ArrayRef<Position> Own = Use.Use.Callers;
  const auto *Call = std::ranges::mismatch(Own, Other.Use.Callers, {},
                                           &Position::Line, &Position::Line)
                         .in1;
  return " in " + Use.Build +
         (Call == Own.end() || Call == Own.begin()
              ? ""
              : " when called at " + Position{Call->File, Call->Line}.str());
}

std::string describeDisagreement(const Groups &ByRounding) {
  const auto &[First, FirstUses] = *ByRounding.begin();
  const auto &[Second, SecondUses] = *std::next(ByRounding.begin());
  std::set<std::pair<StringRef, std::vector<Position>>> Ways;
  for (const Sighting *Each : FirstUses)
    Ways.emplace(Each->Build, Each->Use.Callers);
  for (const Sighting *Each : SecondUses)
    if (Ways.contains({Each->Build, Each->Use.Callers}))
      return "in " + Each->Build + " it " + describe(First) +
             " in one pass of an unrolled loop, or one copy of a branch, and " +
             describe(Second) + " in another";
  return "it " + describe(First) + whenceOf(*FirstUses[0], *SecondUses[0]) +
         ", and " + describe(Second) + whenceOf(*SecondUses[0], *FirstUses[0]);
}

/// Two roundings need a test in the source that tells their uses apart.
void planDisagreement(const Site &S, const Groups &ByRounding, Plan &P) {
  const auto &[First, FirstUses] = *ByRounding.begin();
  const auto &[Second, SecondUses] = *std::next(ByRounding.begin());
  if (Rounding Last = ByRounding.rbegin()->first;
      Last.Form != First.Form || Last.Side != First.Side)
    P.Finding = Plan::Mixed;
  P.Obstacle = {Cause::UsesDisagree,
                "its uses disagree: " + describeDisagreement(ByRounding)};
  for (auto Add : {addExceptions, addLaneExceptions}) {
    Add(S, {First, Choice::None, Second}, FirstUses, SecondUses, P.Choices);
    Add(S, {Second, Choice::None, First}, SecondUses, FirstUses, P.Choices);
  }
}

/// The one letter or digit of \p From that becomes another in \p To, if nothing
/// else changes.
std::optional<std::pair<char, char>> renamingBetween(StringRef From,
                                                     StringRef To) {
  std::set<std::pair<char, char>> Changes;
  for (auto [Old, New] : zip(From, To))
    if (Old != New)
      Changes.emplace(Old, New);
  return From.size() == To.size() && Changes.size() == 1
             ? std::optional(*Changes.begin())
             : std::nullopt;
}

/// As `a.x * b.y - a.y * b.x`: one factor trades x for y, and the other y for
/// x.
bool isDeterminant(const Site &S, StringRef Source) {
  std::array<std::vector<std::string>, 2> Factors;
  for (unsigned Side : {0, 1})
    for (const Operand &Each : S.factorsIn(Side))
      Factors[Side].push_back(withoutSpaces(Each.Bare.in(Source)));
  if (!S.Subtracts || Factors[0].size() != 2 || Factors[1].size() != 2)
    return false;
  return any_of(std::array{0, 1}, [&](unsigned Partner) {
    auto There = renamingBetween(Factors[0][0], Factors[1][Partner]);
    return There &&
           There == renamingBetween(Factors[1][1 - Partner], Factors[0][1]);
  });
}

/// \p Plain are the uses with no product at all. Such a use rounds like an
/// unfused one, and tells against an fma unless its factor is a one that the
/// compiler folded away.
Plan planFused(const Candidate &Place, const Groups &ByRounding,
               const Group &Plain) {
  const Site &S = Place.Site;
  const auto &[First, FirstUses] = *ByRounding.begin();
  Plan P;
  P.Finding = Plan::Fused;
  P.Side = First.Side;
  if (isDeterminant(S, Place.Source))
    P.Fragility = Fragility::Antisymmetric;
  for (const Sighting &Each : Place.Sightings)
    if (Each.Use.Fragile != Fragility::None)
      P.Fragility = Each.Use.Fragile;
  if (ByRounding.size() > 1)
    planDisagreement(S, ByRounding, P);

  // The observation is a hint, so each rounding that it saw gets a try.
  for (Rounding R : make_first_range(ByRounding))
    append_range(P.Choices, Place.Speller.choicesFor(S, R));
  std::vector<Choice> Lookalikes =
      Place.Speller.lookalikesOf(S, First, FirstUses);
  append_range(P.Choices, Lookalikes);
  if (ByRounding.size() == 1 && !Plain.empty()) {
    addExceptions(S, {{}, Choice::None, First}, Plain, FirstUses, P.Choices);
    addExceptions(S, {First, Choice::None, {}}, FirstUses, Plain, P.Choices);
    for (const Choice &Like : Lookalikes)
      if (Like.Usual.IsLocal)
        addExceptions(S, {{}, Choice::None, Like.Usual}, Plain, FirstUses,
                      P.Choices);
    // Later passes of a loop add to the sum, not to the product.
    std::ranges::stable_partition(P.Choices, [](const Choice &C) {
      return C.Exception == Choice::FirstPass;
    });
  }
  if (Rounding Mirror{Rounding::Fused, 1 - First.Side};
      !ByRounding.contains(Mirror) &&
      Place.Speller.spellsProduct(S, Mirror.Side) &&
      FirstUses[0]->Use.IsProduct[Mirror.Side])
    P.Choices.push_back({Mirror});
  // Another test may merely fit the instances that were seen.
  if (std::optional<Choice> Own =
          Place.Speller.choiceByCause(S, First, FirstUses))
    P.Choices.insert(P.Choices.begin(), *Own);
  for (Choice &C : P.Choices)
    C.Math = FirstUses[0]->Math;
  return P;
}

/// The product on \p Side is free to fuse, and did not.
Plan planUnfused(const Candidate &Place, unsigned Side) {
  Plan P{Plan::Unfused, Side, Place.Speller.unfusedChoices(Side)};
  // Binding a target to a name is the larger edit.
  if (Place.Site.Compound && Place.Site.Operands[0].HasSideEffects)
    std::ranges::reverse(P.Choices);
  return P;
}

std::optional<Plan> planSum(const Candidate &Place) {
  Groups ByRounding;
  Group Plain;
  std::optional<unsigned> LooseSide;
  for (const Sighting &Each : Place.Sightings) {
    std::optional<Rounding> R = roundingOf(Place.Site, Each.Use, Place.Speller);
    (R ? ByRounding[*R] : Plain).push_back(&Each);
    if (!LooseSide && !Each.Use.FusedSide)
      LooseSide = looseSide(Place.Site, Each.Use, Place.Speller);
  }
  if (!ByRounding.empty() && ByRounding.begin()->first.Form == Rounding::Fused)
    return planFused(Place, ByRounding, Plain);
  // The function's other callers fuse there.
  if (!Place.Site.Route.empty())
    return planUnfused(Place, LooseSide.value_or(0));
  if (LooseSide && Place.Speller.pinsUnfusedSums() && !Place.Site.Class)
    return planUnfused(Place, *LooseSide);
  return std::nullopt;
}

std::optional<Plan> planStandIn(const Candidate &Place, const StandIn &Helper) {
  // A sum whose result nobody reads may round in any way.
  std::string Letters(Helper.Sums, '\0');
  Plan P{Plan::Fused};
  for (const Sighting &Each : Place.Sightings) {
    std::optional<unsigned> Side = Each.Use.FusedSide;
    char Seen = !Side ? 'N' : "LR"[*Side], &Known = Letters[Each.Use.Lane];
    if (Known && Known != Seen)
      P.Obstacle = {Cause::UsesDisagree,
                    "its uses disagree on how a sum inside it fuses, as in " +
                        Each.Build};
    Known = Seen;
  }
  if (!P.Obstacle && Letters.find_first_of("LR") == std::string::npos)
    return std::nullopt;
  std::ranges::replace(Letters, '\0', 'L');
  P.Choices = {{.Usual = {Rounding::Fused}, .Letters = Letters}};
  return P;
}

RuleInfo aboutSums(RuleInfo Info) {
  Info.HasCandidates = Info.KeepsIndices = true;
  Info.Words.NoSiteThere =
      "no sum on line {0} has a rounding that is the compiler's choice";
  return Info;
}

} // namespace

std::optional<Rounding> roundingOf(const Site &S, const SumUse &Use,
                                   const Speller &Language) {
  if (Use.FusedSide) {
    // The tail of expf under a constant, as in a sigmoid, needs no edit.
    if (Use.Indifferent && !Language.spellsProduct(S, *Use.FusedSide))
      return std::nullopt;
    return Rounding{.Form = Rounding::Fused,
                    .Side = *Use.FusedSide,
                    .RoundsFirst = Use.RoundsFirst};
  }
  if (Use.IsProduct[0] || Use.IsProduct[1] || Use.CouldFuse[0] ||
      Use.CouldFuse[1])
    return Rounding{Rounding::RoundedSum};
  return std::nullopt;
}

bool canTellUsesApart(const Candidate &Place) {
  std::optional<Plan> P = planSum(Place);
  return P && any_of(P->Choices, [](const Choice &C) {
           return C.Exception != Choice::None &&
                  C.Exception != Choice::FirstPass;
         });
}

std::optional<Plan> planPinning(const Candidate &Place, bool AllowHelpers,
                                bool FusionIsOff) {
  std::optional<Plan> P = Place.Site.Library
                              ? planStandIn(Place, *Place.Site.Library)
                          : Place.Site.Kind == Site::Sum
                              ? planSum(Place)
                              : Plan{.Choices = {{{Rounding::RoundedProduct}}}};
  if (!P)
    return std::nullopt;
  P->Advice = P->Finding == Plan::Unfused
                  ? "write the product with __fmul_rn or its kin"
                  : "write the fma by hand and confirm it with `fpin verify "
                    "--pinned`, or keep fusion on for " +
                        Place.Speller.scopeOfSwitch().str();
  for (Choice &C : P->Choices)
    C.FusionIsOff = FusionIsOff;
  keepSpellable(Place, AllowHelpers, *P);
  return P;
}

void keepSpellable(const Candidate &Place, bool AllowHelpers, Plan &P) {
  std::optional<Reason> FirstObstacle;
  erase_if(P.Choices, [&](const Choice &C) {
    HelperSet Helpers;
    Reason Obstacle =
        reasonOf(Place.Speller.trySpelling(Place.Site, C, Place.Texts)
                     .moveInto(Helpers));
    if (!AllowHelpers && !Helpers.empty()) {
      Obstacle = helperIsForbidden();
      P.Advice = Obstacle.advice();
    }
    P.UsesHelpers |= !Obstacle && !Helpers.empty();
    if (!FirstObstacle)
      FirstObstacle = Obstacle;
    return static_cast<bool>(Obstacle);
  });
  if (!P.Obstacle && FirstObstacle)
    P.Obstacle = *FirstObstacle;
}

SumRule::SumRule(RuleInfo Info, Contract Terms, RuleSettings Settings)
    : Rule(aboutSums(std::move(Info)), std::move(Terms), Settings) {}

bool SumRule::concernsKernel(const Site &S, const SumUse &Use,
                             const Speller &Language) const {
  return S.Kind == Site::LoneProduct ||
         ((Use.FusedSide || Language.pinsUnfusedSums()) &&
          roundingOf(S, Use, Language));
}

} // namespace fpin
