#include "tools/report/TextDetails.h"
#include "support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {
namespace {

std::string duration(uint64_t Nanoseconds, uint64_t Spread) {
  bool IsLong = Nanoseconds >= 1'000'000;
  double Unit = IsLong ? 1e6 : 1e3;
  return formatv("{0:F2} {1} (spread {2:F2})", Nanoseconds / Unit,
                 IsLong ? "ms" : "us", Spread / Unit);
}

void printRun(const GpuResult &G, StringRef Prefix, raw_ostream &Out) {
  if (G.Kind != GpuResult::Differs)
    Out << "    GPU: " << Prefix << G.Detail
        << (G.NanPayloadsDiffer ? "; only NaN payloads differ\n" : "\n");
  if (G.Outputs)
    Out << "    " << describeDifference(G) << "\n";
  if (!G.Bundle.empty())
    Out << "    to reproduce it: fpin-runner " << displayPath(G.Bundle) << "\n";
  if (const std::optional<Timing> &T = G.Time)
    Out << "    " << (T->isSlower() ? "warning: slower: " : "time: ") << Prefix
        << duration(T->Old, T->OldSpread) << ", then "
        << duration(T->New, T->NewSpread)
        << formatv(": {0:F3} times", T->ratio())
        << (G.Launches == "made-up" ? ", in a made-up launch\n" : "\n");
}

/// Such as "n = 1, 2 and 64, with rows = 3". Each size lists all that it took.
std::string describeSizes(ArrayRef<Sizes> All) {
  std::map<std::string, std::set<int64_t>> Values;
  for (const Sizes &Each : All)
    for (const auto &[Name, Value] : Each)
      Values[Name].insert(Value);
  std::vector<std::string> Lists;
  Lists.reserve(Values.size());
  for (const auto &[Name, Own] : Values)
    Lists.push_back(Name + " = " + join(map_range(Own, itostr), ", "));
  return (Values.size() > 1 && All.size() > 1
              ? utostr(All.size()) + " combinations of "
              : "") +
         (Lists.empty() ? "its own sizes" : join(Lists, "; "));
}

void printSimulations(const Comparison &C, StringRef Prefix, raw_ostream &Out) {
  constexpr size_t MaxShown = 4;
  for (const Simulation &Each : ArrayRef(C.Simulated).take_front(MaxShown)) {
    Out << "    " << Prefix
        << (C.holds() ? "the same bits" : "the bits are the same")
        << " for all data in " << Each.Origin << ", at "
        << describeSizes(Each.Equal) << "\n";
    for (const std::string &Limit : Each.Limits)
      Out << "      " << Limit << "\n";
  }
  if (C.Simulated.size() > MaxShown)
    Out << "    and in " << C.Simulated.size() - MaxShown
        << " more, which the JSON lists\n";
  if (C.holds() && !C.Simulated.empty())
    Out << "    No GPU ran this. It takes the buffers not to overlap, and to "
           "be aligned and not null, unless the launch shows otherwise.\n";
}

} // namespace

std::string listed(const Names &All, size_t MaxShown) {
  std::string Text = join(All.getArrayRef().take_front(MaxShown), ", ");
  if (All.size() > MaxShown)
    Text += " and " + std::to_string(All.size() - MaxShown) + " more";
  return Text;
}

std::string brief(StringRef Code, size_t Limit) {
  SmallVector<StringRef> Words;
  SplitString(Code, Words, " \t\r\n\\");
  std::string Text = join(Words, " ");
  return Text.size() > Limit ? Text.substr(0, Limit - 3) + "..." : Text;
}

std::string describeDifference(const GpuResult &G) {
  std::vector<std::string> Classes;
  for (const auto &[Ulps, Count] : G.Histogram)
    if (Count)
      Classes.push_back(Ulps + ": " + std::to_string(Count));
  return formatv("{0} of {1} outputs differ ({2:P}); by ulps: {3}",
                 G.differing(), G.Outputs, G.share(), join(Classes, ", "));
}

std::string findingOf(const SiteReport &S) {
  std::string Product = "`" + brief(S.Product, 60) + "`";
  return S.Finding == Plan::Matched     ? S.Message
         : S.IsCall                     ? "a sum inside " + Product + " fuses"
         : S.Finding == Plan::Fused     ? Product + " fuses into this sum"
         : S.Finding == Plan::Candidate ? Product + " may fuse into this sum"
         : S.Finding == Plan::Mixed
             ? Product + " fuses into this sum in only some of its uses"
             : Product + " is free to fuse into a sum, but does not";
}

void printMismatch(const Mismatch &Parting, unsigned Indent, raw_ostream &Out) {
  for (auto [Name, Side] :
       {std::pair{"old", &Parting.Old}, {"new", &Parting.New}}) {
    Out.indent(Indent) << Name << ": "
                       << (Side->Term.empty() ? "nothing" : Side->Term) << "\n";
    if (const Quotation &Source = Side->Source; Source.Where)
      Out.indent(Indent + 5)
          << Position{Source.Where.File, Source.Where.Line}.str() << ": "
          << brief(Source.Text) << "\n";
  }
}

void printDetails(const Comparison &C, StringRef Prefix, bool QuotesSource,
                  raw_ostream &Out) {
  if (!C.holds()) {
    Out << "    " << (C.Where ? C.Where.str() + ": " : "") << Prefix
        << C.Why.Message << "\n";
    bool IsExpression = C.Expression && C.Expression->Where == C.Where;
    if (std::optional<std::string> Text =
            C.Where && QuotesSource && !IsExpression
                ? expectedToOptional(readFile(C.Where.File))
                : std::nullopt)
      Out << "    " << format_decimal(C.Where.Line, 5) << " | "
          << lineOf(*Text, C.Where.Line) << "\n";
    if (C.Parting && QuotesSource)
      printMismatch(*C.Parting, /*Indent=*/6, Out);
    if (C.Witness && C.Witness->OtherAccess)
      Out << "      the other access: "
          << Position{C.Witness->OtherAccess->Where.File,
                      C.Witness->OtherAccess->Where.Line}
                 .str()
          << ": " << brief(C.Witness->OtherAccess->Text) << "\n";
    if (C.Expression && !C.Witness)
      Out << "    " << C.Expression->Where.str()
          << ": the first expression that "
          << (C.Kind == Verdict::Differs ? "rounds" : "may round")
          << " differently: " << brief(C.Expression->Text, 200) << "\n";
    if (const auto &[Why, Where] = C.Stopped;
        Why && C.Kind == Verdict::Unproven)
      Out << "    " << (Where ? Where.str() + ": " : "")
          << "its whole launches do not decide it: " << Why.Message << "\n";
    if (QuotesSource && (C.Kind == Verdict::Unproven || C.Witness))
      Out << "    what to do: " << C.advice() << "\n";
  }
  if (C.Kind != Verdict::Differs || C.Witness)
    printSimulations(C, Prefix, Out);
  if (C.Gpu)
    printRun(*C.Gpu, Prefix, Out);
}

} // namespace fpin
