#include "verify/witness/Witness.h"
#include <cmath>

using namespace llvm;

namespace fpin {

WitnessSearch::WitnessSearch(const Inputs &Data, bool IsHopper)
    : Numbers(Data,
              [this](const Inputs::Element &Each) { return choose(Each); }),
      Data(Data) {
  Numbers.Set.IsHopper = IsHopper;
}

std::optional<uint64_t> WitnessSearch::choose(const Inputs::Element &Wanted) {
  const Inputs::Source &From = Data.Sources[Wanted.Source];
  if (!From.Contents.empty() && Wanted.Offset >= 0) {
    uint64_t Bits = 0;
    for (unsigned At : reverse(seq(Wanted.Type.Bytes)))
      Bits = Bits << 8 |
             static_cast<uint8_t>(
                 From.Contents[(Wanted.Offset + At) % From.Contents.size()]);
    return Bits;
  }
  // What only one version has may be the other's under a new name.
  if (!From.IsFree || (HasRun && From.Versions != 3))
    return std::nullopt;
  if (auto *It = Settled.find(&Wanted); It != Settled.end())
    return It->second;
  if (Kept)
    return Kept->lookup(&Wanted);
  return draw(static_cast<Flavour>(Seed % FlavourCount), Wanted, Seed,
              Data.G[Wanted.Term].Value, Learnt);
}

std::optional<uint64_t> WitnessSearch::certainValueOf(TermId Id) {
  Number Own = Numbers.of(Id);
  return Own.isKnown() && !Own.RestsOnInput ? std::optional(Own.Bits)
                                            : std::nullopt;
}

std::optional<uint64_t> WitnessSearch::settle(TermId Id) {
  Number Own = Numbers.of(Id);
  if (!Own.isKnown() || Own.RestsOnUndefined)
    return std::nullopt;
  for (SmallVector<TermId> Open{Id}; !Open.empty();) {
    TermId Next = Open.pop_back_val();
    if (!Fixed.insert(Next).second)
      continue;
    if (const Inputs::Element *Input = Data.elementOf(Data.G[Next]))
      Settled[Input] = Numbers.of(Next).Bits;
    append_range(Open, Numbers.operandsOf(Next));
  }
  return Own.Bits;
}

std::optional<std::set<std::string>> WitnessSearch::settledBuffers() const {
  std::set<std::string> Names;
  for (const Inputs::Element *Each : make_first_range(Settled)) {
    const Inputs::Source &From = Data.Sources[Each->Source];
    if (From.Contents.empty() || !From.IsFree)
      return std::nullopt;
    Names.insert(From.Name);
  }
  return Names;
}

unsigned WitnessSearch::seedOf(unsigned Trial) const {
  // An atomic sum has known bits only if few of its addends are not zero.
  if (HasAtomics && MetUnknown && Trial > 2 && Trial % 4)
    return Trial * FlavourCount + to_underlying(Flavour::Sparse);
  return Trial < 8 * FlavourCount || Trial % 8 == 0
             ? Trial
             : Trial * FlavourCount + Trial / 2 % 4;
}

void WitnessSearch::drawAgain(unsigned Trial) {
  Seed = Trial;
  Numbers.forget();
}

std::optional<Witness> WitnessSearch::test(const Suspect &Each) {
  Witness Found{
      Each, false, {Numbers.of(Each.Terms[0]), Numbers.of(Each.Terms[1])}};
  auto &[Old, New] = Found.Results;
  MetUndefined |= Old.RestsOnUndefined;
  if (Old.State == Number::Unknown || New.State == Number::Unknown) {
    MetUnknown = true;
    return std::nullopt;
  }
  std::optional<FloatFormat> Format = Each.Type.Format;
  for (Number &Own : Found.Results)
    if (Format && std::isnan(toDouble(Own.Bits, *Format)))
      Own.State = Number::SomeNan;
  // In an integer, a NaN of the hardware's choice may be any other NaN.
  if (Old.RestsOnUndefined ||
      (Old.isKnown() && New.isKnown() ? Old.Bits == New.Bits
                                      : Old.State == New.State || !Format))
    return std::nullopt;
  Found.IsRounding = Format && !New.RestsOnUndefined &&
                     agreeAsReals(Numbers.realOf(Each.Terms[0], *Format),
                                  Numbers.realOf(Each.Terms[1], *Format));
  return Found;
}

bool WitnessSearch::survivesOtherGarbage(const Suspect &Each) {
  Numbers.forget();
  Numbers.Set.Garbage = 0x3fc93fc93fc93fc9;
  bool Differs = test(Each).has_value();
  Numbers.Set.Garbage = 0;
  Numbers.forget();
  return Differs;
}

void WitnessSearch::learnReads() {
  Learnt.Reads.clear();
  for (TermId Id : Numbers.Visited)
    if (const Inputs::Element *Input = Data.elementOf(Data.G[Id]))
      ++Learnt.Reads[Input->Source];
}

void WitnessSearch::learnThresholds() {
  std::set<double> Seen;
  for (TermId Id : Numbers.Visited)
    if (const Term &T = Data.G[Id]; T.Width == 1)
      if (std::optional<FloatMode> Mode = floatModeOf(T))
        for (TermId Arg : T.Args)
          if (std::optional<uint64_t> Bits = Data.G.asConstant(Arg))
            if (double Value = toDouble(*Bits, Mode->Format);
                std::isfinite(Value))
              Seen.insert({Value, -Value});
  Learnt.Thresholds.assign(Seen.begin(), Seen.end());
}

std::optional<Witness> WitnessSearch::find(ArrayRef<Suspect> All,
                                           uint64_t Budget) {
  constexpr unsigned MaxTrials = 20'000, MaxGarbageChecks = 16;
  constexpr uint64_t TermsInTrial = 50'000;
  uint64_t TermsInLook = std::max<uint64_t>(Budget / 2, 300'000);
  HasRun = true;
  std::optional<Witness> Rounding;
  unsigned SeedOfRounding = 0, GarbageChecks = 0;
  uint64_t End = UINT64_MAX;
  for (unsigned Trial = 0; Trial < MaxTrials && Numbers.Work < End; ++Trial) {
    // After one of each flavour, only what can show a rounding is worth more.
    bool IsLook = Trial < 2;
    if (Rounding && Trial >= 4 * FlavourCount)
      break;
    drawAgain(seedOf(Trial));
    uint64_t Last = Numbers.Work + (IsLook ? TermsInLook : TermsInTrial);
    // Neighbours share most of their terms, and the ends have the most faults.
    size_t First = Trial / FlavourCount * 7919 % All.size();
    for (size_t Step = 0; Step < All.size() && Numbers.Work < Last; ++Step) {
      size_t At = (First + Step) % All.size();
      if (Trial % 2)
        At = All.size() - 1 - At;
      std::optional<Witness> Found = test(All[At]);
      if (!Trial && !Step)
        learnReads();
      if (!Found)
        continue;
      // Real numbers mean little where a float overflows, or loses all its
      // bits.
      bool IsOrdinary =
          is_contained({Flavour::Positive, Flavour::Signed, Flavour::Wide,
                        Flavour::Small, Flavour::Thresholds},
                       static_cast<Flavour>(Seed % FlavourCount));
      auto IsFinite = [&](const Number &Own) {
        return !Found->Of.Type.Format ||
               (Own.isKnown() &&
                std::isfinite(toDouble(Own.Bits, *Found->Of.Type.Format)));
      };
      if (Found->IsRounding ||
          (Rounding && !(IsOrdinary && all_of(Found->Results, IsFinite)))) {
        if (!Rounding)
          std::tie(Rounding, SeedOfRounding) = std::pair(Found, Seed);
        continue;
      }
      if (!Found->Results[1].RestsOnUndefined ||
          (GarbageChecks++ < MaxGarbageChecks && survivesOtherGarbage(All[At])))
        return shrink(*Found);
    }
    if (Trial == 1) {
      learnThresholds();
      End = Numbers.Work + Budget;
    }
  }
  if (!Rounding)
    return std::nullopt;
  drawAgain(SeedOfRounding);
  return shrink(*Rounding);
}

/// Makes as many inputs zero as it can, in ever shorter runs.
Witness WitnessSearch::shrink(Witness Found) {
  constexpr uint64_t Budget = 600'000;
  using Input = std::pair<const Inputs::Element *, uint64_t>;
  auto InputsRead = [&] {
    Numbers.forget();
    test(Found.Of);
    std::vector<Input> Read;
    for (TermId Id : Numbers.Visited)
      if (const Inputs::Element *Own = Data.elementOf(Data.G[Id]);
          Own && Numbers.of(Id).Bits && !Settled.contains(Own))
        Read.emplace_back(Own, Numbers.of(Id).Bits);
    return Read;
  };
  // A zero or a NaN in place of a number would be another story.
  auto CharacterOf = [&](const Witness &Each) {
    std::array<int, 3> Kinds{Each.IsRounding};
    for (unsigned Side : {0, 1})
      if (std::optional<FloatFormat> Format = Each.Of.Type.Format)
        Kinds[1 + Side] =
            Each.Results[Side].isKnown()
                ? std::fpclassify(toDouble(Each.Results[Side].Bits, *Format))
                : FP_NAN;
    return Kinds;
  };
  std::vector<Input> Needed = InputsRead();
  auto Holds = [&](size_t From, size_t Count) {
    Kept.emplace(Needed.begin(), Needed.begin() + From);
    Kept->insert(Needed.begin() + From + Count, Needed.end());
    Numbers.forget();
    std::optional<Witness> Again = test(Found.Of);
    return Again && CharacterOf(*Again) == CharacterOf(Found) &&
           (!Again->Results[1].RestsOnUndefined ||
            survivesOtherGarbage(Found.Of));
  };
  uint64_t End = Numbers.Work + Budget;
  for (size_t Run = bit_ceil(Needed.size()); Run; Run /= 2)
    for (size_t From = 0; From < Needed.size() && Numbers.Work < End;)
      if (size_t Count = std::min(Run, Needed.size() - From);
          Holds(From, Count))
        Needed.erase(Needed.begin() + From, Needed.begin() + From + Count);
      else
        From += Count;
  Kept.emplace(Needed.begin(), Needed.end());
  std::vector<Input> Given = InputsRead();
  copy_if(Settled, std::back_inserter(Given),
          [](const Input &Each) { return Each.second; });
  Found = *test(Found.Of);
  sort(Given, [](const Input &A, const Input &B) {
    return std::tie(A.first->Source, A.first->Offset) <
           std::tie(B.first->Source, B.first->Offset);
  });
  Found.Given = std::move(Given);
  return Found;
}

} // namespace fpin
