#include "rewriters/Plan.h"
#include "rewriters/cuda/CudaFma.h"
#include "rewriters/rules/Instances.h"
#include "rewriters/triton/TritonFma.h"
#include "llvm/ADT/STLExtras.h"
#include <algorithm>

using namespace llvm;

namespace fpin {
namespace {

using Group = std::vector<const Sighting *>;

bool endsInProduct(const Origin &O) {
  return O.Kind == Origin::Product || any_of(O.Inner, endsInProduct);
}

bool spellsProduct(const Site &S, unsigned Side) {
  if (S.Triton)
    return S.Triton->Origins[Side] && endsInProduct(*S.Triton->Origins[Side]);
  const std::optional<Flow> &F = S.Flows[Side];
  return F && F->Source.Kind == Product::Multiply;
}

/// How a use rounds; nothing if it has no product, so that any rewrite suits
/// it.
std::optional<Rounding> roundingOf(const Site &S, const SumUse &Use) {
  if (Use.FusedSide) {
    // The tail of expf under a constant, as in a sigmoid, needs no edit.
    if (Use.Indifferent && !spellsProduct(S, *Use.FusedSide))
      return std::nullopt;
    return Rounding{Rounding::Fused, *Use.FusedSide};
  }
  if (Use.IsProduct[0] || Use.IsProduct[1] || Use.CouldFuse[0] ||
      Use.CouldFuse[1])
    return Rounding{Rounding::RoundedSum};
  return std::nullopt;
}

/// The side on which an unfused use has a product that is free to fuse.
std::optional<unsigned> looseSide(const Site &S, const SumUse &Use) {
  for (unsigned Side : {0, 1})
    if (Use.CouldFuse[Side] ||
        (Use.Loose && Use.IsProduct[Side] && spellsProduct(S, Side)))
      return Side;
  return std::nullopt;
}

/// The calls that the uses came through; nothing if one is not known.
std::optional<std::set<CallSite>> callsOf(const Site &S, const Group &Uses) {
  std::set<CallSite> Calls;
  for (const Sighting *Each : Uses) {
    if (Each->Use.Callers.size() < 2)
      return std::nullopt;
    const Position &Caller = Each->Use.Callers[1];
    bool Known = false;
    for (const CallSite &Call : S.Function.Calls)
      if (Call.File == Caller.File && Call.FirstLine <= Caller.Line &&
          Caller.Line <= Call.LastLine) {
        Calls.insert(Call);
        Known = true;
      }
    if (!Known)
      return std::nullopt;
  }
  return Calls;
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
  auto Add = [&](Choice::ExceptionType Kind, unsigned Threshold = 0,
                 std::set<CallSite> Calls = {}) {
    Into.push_back({Base.Usual, Kind, Base.Other, Threshold, std::move(Calls)});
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
  if (all_of(Others, HasWidth) && none_of(Usual, HasWidth))
    Add(Choice::Width, Others[0]->Use.Width);

  if (std::optional<std::string> Test =
          testOnParameters(S, instancesOf(Usual), instancesOf(Others))) {
    Add(Choice::Parameter);
    Into.back().Test = *Test;
  }

  if (Base.Other.Form == Rounding::Fused &&
      !S.firstPass(Base.Other.Side).empty())
    Add(Choice::FirstPass);

  std::optional<std::set<CallSite>> Ours = callsOf(S, Usual),
                                    Theirs = callsOf(S, Others);
  if (!Ours || !Theirs || Base.Other < Base.Usual)
    return;
  // Line information cannot tell two calls of one statement apart.
  std::set<CallSite> Certain;
  std::vector<CallSite> Doubtful;
  for (const CallSite &Call : *Theirs)
    Ours->contains(Call) ? Doubtful.push_back(Call)
                         : (void)Certain.insert(Call);
  constexpr size_t MaxDoubtful = 2;
  if (Doubtful.empty())
    Add(Choice::Caller, 0, Certain);
  for (const CallSite &Call :
       Doubtful.size() == MaxDoubtful ? Doubtful : std::vector<CallSite>()) {
    std::set<CallSite> Guess = Certain;
    Guess.insert(Call);
    Add(Choice::Caller, 0, std::move(Guess));
  }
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
  erase_if(Into, [](const Choice &C) {
    return C.Lanes && C.Exception == Choice::Caller;
  });
}

std::string describe(Rounding R, const Group &Uses) {
  return (R.Form != Rounding::Fused ? "does not fuse"
          : R.Side                  ? "fuses its right operand"
                                    : "fuses its left operand") +
         (" in " + Uses[0]->Build);
}

template <typename Rule>
Error trySpelling(const Site &S, const Choice &C, StringRef Source,
                  bool &UsesHelpers) {
  EditSet Scratch(Source);
  Rule Trial(Scratch);
  Trial.announce(S, C);
  FPIN_CHECK(Trial.rewrite(S, C));
  UsesHelpers = !Trial.helpers().empty();
  return Error::success();
}

} // namespace

void keepSpellable(const Site &S, StringRef Source, bool AllowHelpers,
                   Plan &P) {
  std::optional<std::string> FirstObstacle;
  erase_if(P.Choices, [&](Choice C) {
    if (C.Exception == Choice::Caller)
      C.Exception = Choice::Width;
    bool UsesHelpers = false;
    std::string Obstacle = toString(
        S.Triton ? trySpelling<TritonFmaRewriter>(S, C, Source, UsesHelpers)
                 : trySpelling<FmaRewriter>(S, C, Source, UsesHelpers));
    if (!AllowHelpers && UsesHelpers) {
      Obstacle = "no intrinsic can say it, and --no-helpers forbids a helper";
      P.Advice = "run fpin without --no-helpers, or with --inline-helpers";
    }
    P.UsesHelpers |= Obstacle.empty() && UsesHelpers;
    if (!FirstObstacle)
      FirstObstacle = Obstacle;
    return !Obstacle.empty();
  });
  if (!P.Choices.empty() && S.LoopStart)
    for (unsigned Factor : {4, 2, 1})
      P.Choices.emplace_back(Choice(P.Choices[0])).Unroll = Factor;
  if (P.Reason.empty())
    P.Reason = FirstObstacle.value_or("");
  if (P.Advice.empty())
    P.Advice = P.Finding == Plan::Unfused
                   ? "write the product with __fmul_rn or its kin"
                   : "write the fma by hand and confirm it with `fpin verify "
                     "--pinned`, or keep fusion on for " +
                         std::string(S.Triton ? "its kernels" : "this file");
}

std::optional<Plan> planSum(const Site &S, ArrayRef<Sighting> Sightings,
                            StringRef Source, bool AllowHelpers) {
  std::map<Rounding, Group> Groups;
  std::optional<unsigned> LooseSide;
  for (const Sighting &Each : Sightings) {
    if (std::optional<Rounding> R = roundingOf(S, Each.Use))
      Groups[*R].push_back(&Each);
    if (!LooseSide && !Each.Use.FusedSide)
      LooseSide = looseSide(S, Each.Use);
  }
  bool Fuses = !Groups.empty() && Groups.begin()->first.Form == Rounding::Fused;
  // In Triton a sum that did not fuse is pinned as it stands.
  if (!Fuses && (!LooseSide || S.Triton))
    return std::nullopt;

  Plan P;
  if (!Fuses) {
    P.Side = *LooseSide;
    P.Choices = {{{Rounding::RoundedSum}},
                 {{Rounding::RoundedProduct, P.Side}}};
    // Binding a target to a name is the larger edit.
    if (S.Compound && S.Operands[0].HasSideEffects)
      std::swap(P.Choices[0], P.Choices[1]);
    keepSpellable(S, Source, AllowHelpers, P);
    return P;
  }

  auto [First, FirstUses] = *Groups.begin();
  P.Finding = Plan::Fused;
  P.Side = First.Side;
  for (const Sighting &Each : Sightings)
    P.Fragility = std::max(P.Fragility, Each.Use.Fragile);
  // A use with no product at all rounds like an unfused one, and tells against
  // an fma unless its factor is a one that the compiler folded away.
  Group Plain;
  for (const Sighting &Each : Sightings)
    if (!roundingOf(S, Each.Use))
      Plain.push_back(&Each);
  if (Groups.size() > 1) {
    auto [Second, SecondUses] = *std::next(Groups.begin());
    P.Finding = Plan::Mixed;
    P.Reason = "its uses disagree: it " + describe(First, FirstUses) +
               ", and " + describe(Second, SecondUses);
    P.Advice =
        "give each use a sum of its own, or keep fusion on for this file";
    for (auto Add : {addExceptions, addLaneExceptions}) {
      Add(S, {First, Choice::None, Second}, FirstUses, SecondUses, P.Choices);
      Add(S, {Second, Choice::None, First}, SecondUses, FirstUses, P.Choices);
    }
  }
  // The observation is a hint, so each rounding that it saw gets a try.
  for (Rounding R : make_first_range(Groups)) {
    P.Choices.push_back({R});
    // Each operand may have all of a site's types, but not at the same time.
    if (S.Triton && S.Types.size() > 1 && suitsPlainFma(S, R.Side))
      P.Choices.emplace_back(Choice{R}).ByHelper = true;
  }
  if (const std::optional<Flow> &F = S.Flows[First.Side];
      F && F->Source.Kind == Product::Quotient && FirstUses[0]->Math.Fast)
    P.Choices.push_back(
        {{Rounding::Fused, First.Side, /*OpaqueReciprocal=*/true}});
  if (S.Triton && S.Triton->Form == TritonSite::Reduction) {
    // A tag does not tell which element of a block fused.
    if (any_of(FirstUses,
               [](const Sighting *Each) { return Each->Use.Width == 16; }))
      P.Choices.emplace_back(Choice{First}).Usual.InPairs = true;
    P.Choices.emplace_back(Choice{First}).Usual.RoundsFirst = true;
  }
  if (Groups.size() == 1 && !Plain.empty()) {
    addExceptions(S, {{}, Choice::None, First}, Plain, FirstUses, P.Choices);
    addExceptions(S, {First, Choice::None, {}}, FirstUses, Plain, P.Choices);
    // Later passes of a loop add to the sum, not to the product.
    std::ranges::stable_partition(P.Choices, [](const Choice &C) {
      return C.Exception == Choice::FirstPass;
    });
  }
  if (Rounding Mirror{Rounding::Fused, 1 - First.Side};
      !Groups.contains(Mirror) && spellsProduct(S, Mirror.Side) &&
      FirstUses[0]->Use.IsProduct[Mirror.Side])
    P.Choices.push_back({Mirror});
  for (Choice &C : P.Choices)
    C.Math = FirstUses[0]->Math;
  keepSpellable(S, Source, AllowHelpers, P);
  return P;
}

bool mayFuse(const Site &S, unsigned Side) {
  return S.Triton ? S.Triton->Origins[Side].has_value()
                  : spellsProduct(S, Side);
}

bool meetsProduct(const Site &S, const SumUse &Use) {
  if (S.Match)
    return true;
  if (S.Triton)
    return Use.FusedSide && roundingOf(S, Use);
  return S.Kind == Site::LoneProduct || roundingOf(S, Use);
}

Plan planLoneProduct(const Site &S, StringRef Source, bool AllowHelpers) {
  Plan P;
  P.Choices = {{{Rounding::RoundedProduct}}};
  keepSpellable(S, Source, AllowHelpers, P);
  return P;
}

} // namespace fpin
