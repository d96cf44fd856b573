#include "verify/simulate/FarSizes.h"
#include "verify/execute/Execute.h"
#include "verify/isa/Symbols.h"

using namespace llvm;

namespace fpin {
namespace {

/// Of all the launches of one version.
struct Extent {
  double Threads = 0;
  bool Fits = true;
  /// A kernel reads the size of its grid, as a loop does that steps by it.
  bool MayStride = false;
};

bool readsGrid(const KernelCode &Code) {
  for (const ptx::Function *F : reachOf(*Code.Module, *Code.Kernel).Functions)
    for (const ptx::Instruction &I : F->Instructions)
      if (any_of(I.Operands, [](const ptx::Operand &Each) {
            return Each.Name.starts_with("%nctaid");
          }))
        return true;
  return false;
}

using Extents = std::array<Extent, 2>;

std::optional<Extents> extentsAt(Scenario &Wanted, const Sizes &Chosen) {
  auto Scripts = expectedToOptional(Wanted.scriptsAt(Chosen));
  if (!Scripts)
    return std::nullopt;
  Extents Both;
  for (auto [Own, Version] : zip(Both, *Scripts))
    for (const auto &Step : Version.Steps)
      if (const auto *Launch = std::get_if<Script::Launch>(&Step)) {
        double Threads = 1;
        for (uint64_t Each :
             concat<const uint64_t>(Launch->Grid, Launch->Block))
          Threads *= Each;
        Own.Threads += Threads;
        Own.Fits &= driverTakes(*Launch);
        Own.MayStride |= readsGrid(*Launch->Code);
      }
  return Both;
}

} // namespace

std::vector<FarSize> farSizesOf(Scenario &Wanted, const Sizes &Ground) {
  constexpr int64_t Largest = 1 << 28;
  std::vector<FarSize> Found;
  for (const Scenario::Size &Each : Wanted.Free) {
    std::vector<std::pair<Sizes, Extents>> Steps;
    int64_t Most = std::min(Each.Most, Largest);
    for (Sizes Chosen = Ground;;) {
      int64_t &Value = Chosen[Each.Name];
      if (std::optional<Extents> Both = extentsAt(Wanted, Chosen);
          Both && (*Both)[0].Fits)
        Steps.emplace_back(Chosen, *Both);
      if (Value >= Most)
        break;
      Value = std::min(2 * std::max<int64_t>(Value, 1), Most);
    }
    if (auto Refused = find_if(
            Steps, [](const auto &Step) { return !Step.second[1].Fits; });
        Refused != Steps.end())
      Found.push_back({Refused->first,
                       "the driver would refuse the new version's launch",
                       Each.IsUsed});
    for (unsigned Side : {0, 1}) {
      if (Steps.size() < 2)
        break;
      const Extents &Last = Steps.back().second,
                    &Before = Steps.end()[-2].second;
      double Cap = Last[Side].Threads;
      if (Before[Side].Threads != Cap ||
          Before[!Side].Threads >= Last[!Side].Threads ||
          Last[!Side].Threads <= Cap)
        continue;
      // A thread that takes a vector covers several of the other's.
      double Enough = Cap * (Last[Side].MayStride ? 2 : 16);
      auto Past = find_if(drop_end(Steps), [&](const auto &Step) {
        return Step.second[!Side].Threads > Enough;
      });
      Found.push_back({Past->first,
                       std::string(Side ? "the new" : "the old") +
                           " version's grid has stopped growing",
                       !Last[Side].MayStride});
    }
  }
  return Found;
}

} // namespace fpin
