// fpin-runner: runs bundles on the first GPU. It needs only the driver.
#include "verify/runner/Supervisor.h"
#include <algorithm>
#include <iomanip>
#include <iostream>
#include <sstream>

using namespace fpin;
using namespace fpin::runner;

namespace {

constexpr const char *Usage = R"(usage: fpin-runner [--json] BUNDLE...
       fpin-runner [--json] --device

Runs the bundles that `fpin fix --bundle` and `fpin verify --bundle` write.
Exit status: 0 equal, 1 differs, 2 error or no GPU, 3 a run decided nothing.
)";

enum ExitStatus : uint8_t {
  Equal = 0,
  Differs = 1,
  Failure = 2,
  Undecided = 3
};

std::string quoted(const std::string &Text) {
  std::ostringstream Out;
  Out << '"' << std::hex << std::setfill('0');
  for (char C : Text) {
    if (C == '"' || C == '\\' || static_cast<uint8_t>(C) < ' ')
      Out << "\\u" << std::setw(4) << static_cast<int>(C);
    else
      Out << C;
  }
  return Out.str() + '"';
}

void printDifference(const Event &D) {
  std::cout << R"(, "launch": )" << D.Launch << R"(, "buffer": )"
            << ::quoted(D.Buffer.data()) << R"(, "index": )" << D.Index
            << std::hex << R"(, "old_bits": "0x)" << D.Want
            << R"(", "new_bits": "0x)" << D.Got << '"' << std::dec;
  if (D.Ulps >= 0)
    std::cout << R"(, "ulps": )" << D.Ulps;
  std::cout << R"(, "outputs": )" << D.Outputs.Written << R"(, "histogram": [)";
  for (size_t Class = 0; Class < D.Outputs.Differing.size(); ++Class)
    std::cout << (Class ? ", " : "") << R"({"ulps": ")" << Census::nameOf(Class)
              << R"(", "count": )" << D.Outputs.Differing[Class] << "}";
  std::cout << "]";
}

void printJson(const std::string &Device, const bundle::Bundle &B, size_t Job,
               size_t Candidate, const Tally &T) {
  const bundle::Job &J = B.Jobs[Job];
  Tally::Outcome O = T.outcomeOf(Candidate);
  std::cout << R"({"schema_version": 1, "device": )" << ::quoted(Device)
            << R"(, "job": )" << Job << R"(, "label": )" << ::quoted(J.Label)
            << R"(, "candidate": )" << ::quoted(J.Candidates[Candidate].Name)
            << R"(, "result": )" << ::quoted(O.Result) << R"(, "detail": )"
            << ::quoted(O.Detail) << R"(, "nan_payloads_differ": )"
            << std::boolalpha << O.NanPayloadsDiffer << R"(, "launches": )"
            << ::quoted(originOfLaunches(J)) << R"(, "controls": )"
            << T.Noticed.size() << R"(, "controls_noticed": )"
            << std::ranges::count(T.Noticed, true);
  if (O.Difference)
    printDifference(*O.Difference);
  if (const std::optional<Event> &E = O.Timing)
    std::cout << R"(, "time": {"old_ns": )" << E->Old.Median
              << R"(, "old_spread_ns": )" << E->Old.Spread << R"(, "new_ns": )"
              << E->New.Median << R"(, "new_spread_ns": )" << E->New.Spread
              << R"(, "rounds": )" << E->Rounds << R"(, "launch": )"
              << ::quoted(E->Text.data()) << "}";
  std::cout << "}\n";
}

void printText(const bundle::Job &J, size_t Candidate,
               const Tally::Outcome &O) {
  std::cout << J.Label << ", " << J.Candidates[Candidate].Name << ": "
            << O.Result << ": " << O.Detail
            << (O.NanPayloadsDiffer ? "; NaN payloads differ" : "");
  if (const std::optional<Event> &E = O.Timing)
    std::cout << "; " << E->Old.Median << " ns, then " << E->New.Median
              << " ns";
  std::cout << "\n";
}

std::optional<bundle::Bundle> load(const std::string &Path) {
  std::optional<bundle::Blob> Bytes = bundle::Blob::ofFile(Path);
  std::string Problem = "it cannot be opened";
  std::optional<bundle::Bundle> B =
      Bytes ? bundle::parse(*Bytes, Problem) : std::nullopt;
  if (!B)
    std::cerr << "fpin-runner: error: cannot read " << Path << ": " << Problem
              << "\n";
  return B;
}

} // namespace

int main(int Count, char **Arguments) {
  std::vector<bundle::Bundle> Bundles;
  bool Json = false, DeviceOnly = false;
  for (const std::string &Word :
       std::vector<std::string>(Arguments + 1, Arguments + Count)) {
    if (Word == "--json" || Word == "--device") {
      (Word == "--json" ? Json : DeviceOnly) = true;
    } else if (Word.starts_with("-")) {
      (Word == "--help" ? std::cout : std::cerr) << Usage;
      return Word == "--help" ? Equal : Failure;
    } else if (std::optional<bundle::Bundle> B = load(Word)) {
      Bundles.push_back(std::move(*B));
    } else {
      return Failure;
    }
  }
  if (Bundles.empty() && !DeviceOnly) {
    std::cerr << Usage;
    return Failure;
  }
  DeviceInfo Device = describeDevice();
  if (DeviceOnly && Json) {
    bool Found = !Device.Architecture.empty();
    std::cout << R"({"architecture": )" << ::quoted(Device.Architecture)
              << (Found ? R"(, "device": )" : R"(, "problem": )")
              << ::quoted(Device.Name) << "}\n";
    return Found ? Equal : Failure;
  }
  if (Device.Architecture.empty()) {
    std::cerr << "fpin-runner: error: no GPU: " << Device.Name << "\n";
    return Failure;
  }
  if (DeviceOnly || !Json)
    std::cout << Device.Architecture << " " << Device.Name << "\n";

  bool AnyDiffers = false, AllEqual = true;
  for (const bundle::Bundle &B : Bundles) {
    std::vector<Tally> Tallies = runBundle(B);
    for (size_t Job = 0; Job < Tallies.size(); ++Job)
      for (size_t Index = 0; Index < B.Jobs[Job].Candidates.size(); ++Index) {

        Tally::Outcome O = Tallies[Job].outcomeOf(Index);
        AnyDiffers |= O.Result == "differs";
        AllEqual &= O.Result == "equal";
        if (Json)
          printJson(Device.Name, B, Job, Index, Tallies[Job]);
        else
          printText(B.Jobs[Job], Index, O);
      }
  }
  return AnyDiffers ? Differs : AllEqual ? Equal : Undecided;
}
