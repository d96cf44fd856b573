#include "verify/bundle/Bundle.h"
#include <algorithm>
#include <type_traits>

namespace fpin::bundle {
namespace {

constexpr std::string_view Magic = "fpin-bundle ";

/// The one statement of the format's order, for reading and for writing.
template <typename Stream, typename T> void transfer(Stream &S, T &V) {
  using Plain = std::remove_const_t<T>;
  auto All = [&](auto &...Members) { (transfer(S, Members), ...); };
  if constexpr (std::is_same_v<Plain, uint64_t> ||
                std::is_same_v<Plain, std::string>) {
    S.item(V);
  } else if constexpr (std::is_same_v<Plain, Program>) {
    All(V.Name, V.Cubin, V.Kernel, V.Variables);
    if (S.Version >= 2)
      All(V.SharedBytes);
  } else if constexpr (std::is_same_v<Plain, Buffer>) {
    All(V.Name, V.Type, V.Bytes);
  } else if constexpr (std::is_same_v<Plain, RecordedLaunch>) {
    All(V.Grid, V.Buffers, V.Values, V.Targets);
  } else if constexpr (std::is_same_v<Plain, Field>) {
    All(V.Name, V.Parameter, V.Offset, V.Size, V.IsPointer, V.Type);
  } else if constexpr (std::is_same_v<Plain, Variable>) {
    All(V.Name, V.NeedsValues);
  } else if constexpr (std::is_same_v<Plain, Job>) {
    All(V.Label, V.Reference, V.Candidates, V.Control, V.Watched,
        V.ParameterSizes, V.Fields, V.Variables, V.RequiredBlock,
        V.BlockDimensions, V.UsesDoubles, V.HasFloatAtomics);
    if (S.Version >= 2)
      All(V.Tile, V.Launches);
  } else if constexpr (std::is_same_v<Plain, Bundle>) {
    All(V.Cubins, V.Jobs);
  } else {
    S.count(V);
    for (auto &Element : V)
      transfer(S, Element);
  }
}

struct Writer {
  std::string Bytes;
  unsigned Version = FormatVersion;

  void item(uint64_t Number) {
    for (unsigned Shift = 0; Shift < 64; Shift += 8)
      Bytes += static_cast<char>(Number >> Shift);
  }
  void item(const std::string &Text) {
    item(Text.size());
    Bytes += Text;
  }
  template <typename T> void count(const std::vector<T> &List) {
    item(List.size());
  }
};

struct Reader {
  std::string_view Rest;
  unsigned Version;
  bool Failed = false;

  std::string_view take(uint64_t Count) {
    Failed |= Count > Rest.size();
    std::string_view Taken = Rest.substr(0, Failed ? 0 : Count);
    Rest.remove_prefix(Taken.size());
    return Taken;
  }
  uint64_t number() {
    uint64_t Number = 0;
    unsigned Shift = 0;
    for (char Byte : take(8))
      Number |= uint64_t(static_cast<uint8_t>(Byte)) << 8 * Shift++;
    return Number;
  }
  void item(uint64_t &Number) { Number = number(); }
  void item(std::string &Text) { Text = take(number()); }
  template <typename T> void count(std::vector<T> &List) {
    // Every element takes eight bytes at least.
    uint64_t Count = number();
    Failed |= Count > Rest.size() / 8;
    List.resize(Failed ? 0 : Count);
  }
};

bool isConsistent(const Bundle &B, const Job &J) {
  constexpr uint64_t MaxParameterBytes = 1 << 15, MaxBlock = 1024;
  auto Fits = [&](const Program &P) {
    return P.Cubin < B.Cubins.size() &&
           P.Variables.size() == J.Variables.size();
  };
  auto LiesInside = [&](const Field &F) {
    return F.Parameter < J.ParameterSizes.size() && F.Size <= 8 &&
           F.Offset <= MaxParameterBytes &&
           F.Offset + F.Size <= J.ParameterSizes[F.Parameter];
  };
  auto IsWhole = [&](const RecordedLaunch &L) {
    return L.Grid.size() == 3 && L.Values.size() == J.Fields.size() &&
           L.Targets.size() == J.Fields.size() &&
           std::ranges::all_of(L.Targets, [&](uint64_t Target) {
             return Target <= L.Buffers.size();
           });
  };
  return Fits(J.Reference) && std::ranges::all_of(J.Launches, IsWhole) &&
         std::ranges::all_of(J.Candidates, Fits) &&
         (J.Watched.empty() || Fits(J.Control)) &&
         std::ranges::all_of(J.Fields, LiesInside) &&
         std::ranges::all_of(
             J.ParameterSizes,
             [](uint64_t Size) { return Size <= MaxParameterBytes; }) &&
         J.RequiredBlock.size() <= 3 &&
         std::ranges::all_of(J.RequiredBlock,
                             [](uint64_t Size) { return Size <= MaxBlock; });
}

std::string header(unsigned Version) {
  return std::string(Magic) + std::to_string(Version) + "\n";
}

} // namespace

std::string serialise(const Bundle &B) {
  Writer Out{header(FormatVersion)};
  transfer(Out, B);
  return std::move(Out.Bytes);
}

std::optional<Bundle> parse(std::string_view Bytes, std::string &Problem) {
  unsigned Version = FormatVersion;
  while (Version && !Bytes.starts_with(header(Version)))
    --Version;
  if (!Version) {
    Problem =
        Bytes.starts_with(Magic)
            ? "its format is newer than this runner's, which reads version " +
                  std::to_string(FormatVersion)
            : "it is not an fpin bundle";
    return std::nullopt;
  }
  Bundle B;
  Reader In{Bytes.substr(header(Version).size()), Version};
  transfer(In, B);
  if (!In.Failed && In.Rest.empty() &&
      std::ranges::all_of(B.Jobs,
                          [&](const Job &J) { return isConsistent(B, J); }))
    return B;
  Problem = "it is cut short or damaged";
  return std::nullopt;
}

} // namespace fpin::bundle
