// fpin-runner: runs bundles on the first GPU. It needs only the driver.
#include "verify/runner/Supervisor.h"
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>

using namespace fpin;
using namespace fpin::runner;

namespace {

constexpr const char *Usage = R"(usage: fpin-runner [--json] BUNDLE...
       fpin-runner --device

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

void printJson(const std::string &Device, size_t Job, const std::string &Label,
               const std::string &Candidate, const Tally::Outcome &O) {
  std::cout << R"({"schema_version": 1, "device": )" << ::quoted(Device)
            << R"(, "job": )" << Job << R"(, "label": )" << ::quoted(Label)
            << R"(, "candidate": )" << ::quoted(Candidate) << R"(, "result": )"
            << ::quoted(O.Result) << R"(, "detail": )" << ::quoted(O.Detail)
            << R"(, "nan_payloads_differ": )" << std::boolalpha
            << O.NanPayloadsDiffer;
  if (const std::optional<Event> &D = O.Difference) {
    std::cout << R"(, "buffer": )" << ::quoted(D->Buffer.data())
              << R"(, "index": )" << D->Index << std::hex
              << R"(, "old_bits": "0x)" << D->Want << R"(", "new_bits": "0x)"
              << D->Got << '"' << std::dec;
    if (D->Ulps >= 0)
      std::cout << R"(, "ulps": )" << D->Ulps;
  }
  std::cout << "}\n";
}

std::optional<bundle::Bundle> load(const std::string &Path) {
  std::ifstream File(Path, std::ios::binary);
  std::ostringstream Bytes;
  Bytes << File.rdbuf();
  std::string Problem = "it cannot be opened";
  std::optional<bundle::Bundle> B =
      File ? bundle::parse(Bytes.str(), Problem) : std::nullopt;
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
        const std::string &Name = B.Jobs[Job].Candidates[Index].Name;
        Tally::Outcome O = Tallies[Job].outcomeOf(Index);
        AnyDiffers |= O.Result == "differs";
        AllEqual &= O.Result == "equal";
        if (Json)
          printJson(Device.Name, Job, B.Jobs[Job].Label, Name, O);
        else
          std::cout << B.Jobs[Job].Label << ", " << Name << ": " << O.Result
                    << ": " << O.Detail
                    << (O.NanPayloadsDiffer ? "; NaN payloads differ\n" : "\n");
      }
  }
  return AnyDiffers ? Differs : AllEqual ? Equal : Undecided;
}
