#include "tools/launches/LaunchSites.h"
#include "tools/launches/LaunchFile.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {
namespace {

/// Nothing says what a size means, so all are equal, and the more there are the
/// smaller: their product may be a buffer's length.
Sizes chooseSizes(const KernelSignature &Kernel, const SizedLaunch &L,
                  bool Small) {
  Sizes Chosen;
  for (const std::string &Formula : L.Site.Block)
    for (const std::string &Name : namesIn(Formula))
      Chosen[Name] = L.Site.Block[1] == "1" ? 128 : 16;
  std::vector<std::string> Formulas(L.Site.Grid.begin(), L.Site.Grid.end());
  Formulas.push_back(L.Site.SharedBytes);
  for (auto [Index, F] : enumerate(Kernel.Fields))
    if (!isFloatType(F.Type))
      Formulas.push_back(L.argumentOf(Kernel, Index));
  std::set<std::string> Free;
  for (const std::string &Name : namesIn(join(Formulas, " ")))
    if (!Chosen.contains(Name))
      Free.insert(Name);
  constexpr std::array<std::array<int64_t, 5>, 2> ByCount{
      {{1, 4096, 256, 128, 32}, {1, 256, 64, 32, 8}}};
  for (const std::string &Name : Free)
    Chosen[Name] = ByCount[Small][std::min<size_t>(Free.size(), 4)];
  return Chosen;
}

std::optional<uint64_t> bitsOfArgument(StringRef Given, StringRef Type,
                                       const Sizes &Chosen) {
  if (!isFloatType(Type))
    return expectedToOptional(evaluate(Given, Chosen));
  double Number = 0;
  return !Given.empty() && to_float(Given, Number)
             ? std::optional(bitsOf(Number, Type))
             : std::nullopt;
}

bool fillShape(const KernelSignature &Kernel, SizedLaunch &L) {
  constexpr uint64_t MaxThreads = 1024, MaxBlocks = 1 << 16,
                     MaxShared = 200 << 10;
  auto ValueOf = [&](StringRef Formula) {
    return expectedToOptional(evaluate(Formula, L.Chosen));
  };
  uint64_t Threads = 1, Blocks = 1;
  for (unsigned Index : {0, 1, 2}) {
    L.Shape.Grid.push_back(
        std::max<int64_t>(ValueOf(L.Site.Grid[Index]).value_or(1), 1));
    L.Shape.Block.push_back(ValueOf(L.Site.Block[Index]).value_or(0));
    Threads = SaturatingMultiply(Threads, L.Shape.Block.back());
    Blocks = SaturatingMultiply(Blocks, L.Shape.Grid.back());
  }
  L.Shape.SharedBytes = ValueOf(L.Site.SharedBytes).value_or(0);
  for (auto [Index, F] : enumerate(Kernel.Fields)) {
    std::optional<uint64_t> Bits =
        bitsOfArgument(L.argumentOf(Kernel, Index), F.Type, L.Chosen);
    L.Shape.Values.push_back(Bits.value_or(0));
    L.Shape.Known.push_back(Bits.has_value());
  }
  return Threads && Threads <= MaxThreads && Blocks <= MaxBlocks &&
         L.Shape.SharedBytes <= MaxShared;
}

} // namespace

std::string SizedLaunch::argumentOf(const KernelSignature &Kernel,
                                    size_t Field) const {
  const KernelSignature::Field &F = Kernel.Fields[Field];
  bool IsNumber = !F.IsPointer && F.Type != "tex" && F.Type != "surf";
  // A flag that is not a constant is left to chance, and is no size.
  std::string Given = IsNumber && F.Parameter < Site.Arguments.size()
                          ? Site.Arguments[F.Parameter]
                          : "";
  return F.Type == "bool" && !namesIn(Given).empty() ? "" : Given;
}

std::vector<std::optional<uint64_t>>
constantArgumentsOf(const KernelSignature &Kernel) {
  std::vector<std::optional<uint64_t>> Constants;
  for (auto [Index, F] : enumerate(Kernel.Fields)) {
    std::set<std::optional<uint64_t>> Passed;
    for (const LaunchSite &Site : Kernel.Launches)
      Passed.insert(bitsOfArgument(SizedLaunch{Site}.argumentOf(Kernel, Index),
                                   F.Type, {}));
    Constants.push_back(Passed.size() == 1 ? *Passed.begin() : std::nullopt);
  }
  return Constants;
}

std::vector<SizedLaunch> sizeLaunches(const KernelSignature &Kernel) {
  constexpr size_t MaxLaunches = 4;
  std::vector<SizedLaunch> Launches;
  for (const LaunchSite &Site : Kernel.Launches)
    for (bool Small : {false, true}) {
      SizedLaunch L{Site};
      for (unsigned Index : {0, 1, 2}) {
        if (L.Site.Grid[Index].empty())
          L.Site.Grid[Index] = Index ? "1" : "4";
        if (L.Site.Block[Index].empty())
          L.Site.Block[Index] = Index ? "1" : "128";
      }
      L.Chosen = chooseSizes(Kernel, L, Small);
      if (fillShape(Kernel, L) && Launches.size() < MaxLaunches &&
          none_of(Launches, [&](const SizedLaunch &Known) {
            return Known.Shape == L.Shape;
          }))
        Launches.push_back(std::move(L));
    }
  return Launches;
}

} // namespace fpin
