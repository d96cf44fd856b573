#include "verify/simulate/Simulate.h"
#include "verify/compare/LibraryCalls.h"
#include "verify/compare/Quote.h"
#include "verify/isa/Symbols.h"
#include "verify/simulate/Sweep.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace fpin {
namespace {

Expected<Quotation> quoteAt(const Routines &Code, PlaceId Place) {
  if (!Place)
    return Quotation();
  auto [In, Instruction] = Code[Place];
  if (!In->Code.Origin || Instruction >= In->Steps.size())
    return Quotation();
  return quoteWithLines(*In->Code.Origin, In->F, Instruction);
}

std::string headlineOf(const Difference &Found) {
  std::string Text = std::array{"rounding only", "another value",
                                "an element is no longer written",
                                "out of bounds", "a race"}[Found.Kind];
  if (Found.Kind == Difference::Rounding && Found.Ulps)
    Text += ", by " + counted(*Found.Ulps, "ulp");
  return Text + (Found.Cause.empty() ? "" : ": " + Found.Cause);
}

std::string adviceOn(const Difference &Found) {
  switch (Found.Kind) {
  case Difference::Rounding:
    return "to keep the bits, restore the old operations and their order at "
           "that line; else accept the new rounding";
  case Difference::Value:
    return "this is no mere rounding; compare the two lines for a mistake";
  case Difference::Unwritten:
    return "check the grid, the loop's bounds and the guard for the last "
           "elements";
  default:
    return "";
  }
}

Expected<Comparison> verdictOf(SweepResult Swept, const Scenario &Ran,
                               const Routines &Code, bool QuotesLines) {
  Trial &Worst = Swept.Worst;
  if (Worst.Kind == Trial::Equal)
    return Comparison{Verdict::Tested};
  bool Differs = Worst.Kind == Trial::Differs;
  Comparison Result{Differs ? Verdict::Differs : Verdict::Unproven, Worst.Why,
                    Swept.HostLine};
  std::array<Quotation, 3> Lines;
  for (auto [Line, Place] :
       zip(Lines,
           std::array{Worst.Places[0], Worst.Places[1], Worst.OtherAccess}))
    if (QuotesLines)
      FPIN_CHECK(quoteAt(Code, Place).moveInto(Line));
  auto &[Old, New, Other] = Lines;
  if (New.Where || Old.Where)
    Result.Where = New.Where ? New.Where : Old.Where;
  if (Differs)
    Swept.At.insert(Ran.Fixed.begin(), Ran.Fixed.end());
  std::string Place =
      (Swept.At.empty() ? "" : " at " + describe(Swept.At) + ",") + " in " +
      Swept.Summary.Origin;
  if (!Differs) {
    if (Worst.Why.Kind == Cause::Faults)
      Result.Why.Kind = Cause::SizeRejected;
    if (Other.Where)
      Result.Why.Message += " (the other access is at " +
                            Position{Other.Where.File, Other.Where.Line}.str() +
                            ")";
    if (Worst.Why.Kind != Cause::LaunchUnknown)
      Result.Why.Message += ";" + Place;
    return Result;
  }

  Difference &Found = Result.Witness.emplace(std::move(Worst.Found));
  Found.At = Swept.At;
  if (SmallVector<StringRef> Names = libraryCallsIn(Old.Text);
      Worst.IsOtherFormula && !Names.empty())
    Found.Cause = "another " + join(Names, " or ");
  if (Worst.OtherAccess)
    Found.OtherAccess = Other;
  Result.Why.Message = headlineOf(Found) +
                       (Found.Results.empty() ? "" : "; " + Worst.Why.Message) +
                       ";" + Place;
  for (const auto &[Name, Value] : Ran.Constants) {
    Found.Given.push_back({Name, "f64", 0, bit_cast<uint64_t>(Value)});
    Result.Why.Message +=
        formatv("; its callers pass {0} = {1}", Name, json::Value(Value));
  }
  if (!Swept.Misaligned.empty())
    Result.Why.Message += "; it may not happen at the program's own sizes, "
                          "which are multiples of " +
                          describe(Swept.Misaligned) + " and past the budget";
  Result.Why.OwnAdvice = adviceOn(Found);
  if (Found.Kind <= Difference::Unwritten)
    Result.Parting =
        Mismatch{Found.Kind == Difference::Rounding    ? Mismatch::FloatingValue
                 : Found.Kind == Difference::Unwritten ? Mismatch::Effect
                                                       : Mismatch::Value,
                 {Worst.Shown[0], Old},
                 {Worst.Shown[1], New}};
  if (Found.Kind <= Difference::Value && New.Where)
    Result.Expression = New;
  return Result;
}

} // namespace

Expected<Comparison> simulate(const Scenarios &All,
                              const SimulationOptions &Options) {
  std::optional<Comparison> Worst, Void;
  std::vector<Simulation> Equal;
  for (const std::unique_ptr<Scenario> &Each : All) {
    Routines Code;
    FPIN_TRY(Swept,
             sweep(*Each, Code,
                   {.SearchBudget = Options.Hastily ? 1'000'000U : 10'000'000U,
                    .IsHopper = Options.IsHopper,
                    .ComparesCommonOnly = Options.ComparesCommonOnly},
                   Options.Hastily || (Each->IsMadeUp && Worst)));
    bool HasRun = Swept.Worst.Kind > Trial::Rejected;
    if (PlaceId Place = std::max(Swept.Worst.Places[0], Swept.Worst.Places[1]);
        Swept.Worst.Kind == Trial::Differs && Place &&
        Options.IsJudgedApart(Code[Place].In->F)) {
      Swept.Worst.Kind = Trial::Undecided;
      Swept.Worst.Why = {Cause::LaunchChanged,
                         "it is launched together with " +
                             readableName(Code[Place].In->F.Name) +
                             ", which differs"};
    }
    if (!Swept.Summary.Equal.empty())
      Equal.push_back(Swept.Summary);
    FPIN_TRY(Own,
             verdictOf(std::move(Swept), *Each, Code, Options.QuotesLines));
    if (!HasRun && Each->IsMadeUp) {
      Void = std::move(Own);
      continue;
    }
    if (Worst && Each->IsMadeUp && Own.Kind != Worst->Kind) {
      if (Own.Kind == Verdict::Unproven)
        return std::move(Own);
      // The kernel may be meant for just one of these blocks.
      Comparison &Differing = Own.Kind == Verdict::Differs ? Own : *Worst;
      return Comparison{
          Verdict::Unproven,
          {Cause::LaunchUnknown,
           "the source shows no launch, and only some made-up ones differ: " +
               Differing.Why.Message},
          Differing.Where};
    }
    if (!Worst || Own.Kind > Worst->Kind)
      Worst = std::move(Own);
    if (Worst->Kind == (Each->IsMadeUp ? Verdict::Unproven : Verdict::Differs))
      break;
  }
  assert((Worst || Void) && "there is a scenario");
  Comparison Result = std::move(Worst ? *Worst : *Void);
  Result.Simulated = std::move(Equal);
  return Result;
}

} // namespace fpin
