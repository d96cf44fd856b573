// The `fma` rule: writes down the rounding that the compiler chose for a sum.
#include "rewriters/rules/BuiltInRules.h"
#include "rewriters/rules/Portions.h"
#include "rewriters/rules/SumPlans.h"

using namespace llvm;

namespace fpin {

namespace {

Contract contractFor(const RuleSettings &Settings) {
  Contract Terms{.Agreement =
                     "the result with fusion on and off, and the original",
                 .Kept = {Settings.Reference},
                 .Others = {{Fusion::Off}},
                 .OthersName = "fusion off",
                 .Aim = Settings.Aim};
  if (Settings.Upgrades) {
    Terms.Agreement += ", on both releases";
    Terms.Others.push_back({.Switch = Fusion::Off, .InNewRelease = true});
    Terms.OthersName = "fusion off on both releases";
  }
  return Terms;
}

/// For a site in which nothing fuses. The speller knows the old meaning.
Plan planOldMeaning(const Candidate &Place, bool AllowsHelpers) {
  Plan P = planFor(Place.Site.Triton->ChangeInRelease);
  P.Choices.emplace_back();
  P.Advice = "keep the old Triton for its kernels, or accept new bits";
  keepSpellable(Place, AllowsHelpers, P);
  return P;
}

class Fma : public SumRule {
public:
  explicit Fma(const RuleSettings &Settings)
      : SumRule({.Name = "fma",
                 .Summary = "writes down the fusions that the compiler chose",
                 .Words = {.Present = "pins",
                           .Past = "Pinned",
                           .Participle = "pinned",
                           .Finished = "pinned",
                           .AdviceLabel = "to pin it",
                           .WhatFixDoes = "`fpin fix` makes them explicit"}},
                contractFor(Settings), Settings) {}

  std::string whyInert(const SiteFinder &Build) const override {
    return Settings.Upgrades ? "" : SumRule::whyInert(Build);
  }

  bool concernsKernel(const Site &S, const SumUse &Use,
                      const Speller &Language) const override {
    return S.changesWithRelease() || SumRule::concernsKernel(S, Use, Language);
  }

  std::vector<Portion> divide(const Candidate &Place) const override {
    return divideByCalls(Place);
  }

  std::optional<Plan> plan(const Candidate &Place) const override {
    bool FusionIsOff = Settings.Aim != Switching::Either;
    std::optional<Plan> Made =
        planPinning(Place, Settings.AllowsHelpers, FusionIsOff);
    if (!Made && Place.Site.changesWithRelease() && !Place.Sightings.empty())
      return planOldMeaning(Place, Settings.AllowsHelpers);
    // What did not fuse has no way to, once fusion is off.
    if (Made && FusionIsOff && Made->Finding == Plan::Unfused &&
        Place.Site.Route.empty())
      return std::nullopt;
    return Made;
  }

  bool movesInOtherBuilds(const Site &S, const SumUse &Use,
                          const Speller &Language) const override {
    return Use.FusedSide && !Use.Indifferent &&
           concernsKernel(S, Use, Language);
  }
};

} // namespace

std::unique_ptr<Rule> fmaRule(const RuleSettings &Settings) {
  return std::make_unique<Fma>(Settings);
}

} // namespace fpin
