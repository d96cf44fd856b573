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
                std::is_same_v<Plain, std::string> ||
                std::is_same_v<Plain, Blob>) {
    S.item(V);
  } else if constexpr (std::is_same_v<Plain, Program>) {
    All(V.Name, V.Cubin, V.Kernel, V.Variables);
    if (S.Version >= 2)
      All(V.SharedBytes);
  } else if constexpr (std::is_same_v<Plain, Buffer>) {
    All(V.Name, V.Type, V.Bytes);
    if (S.Version >= 3)
      All(V.Role, V.Size, V.Address);
  } else if constexpr (std::is_same_v<Plain, Pointer>) {
    All(V.Buffer, V.Offset, V.Target, V.TargetOffset, V.IsTexture);
  } else if constexpr (std::is_same_v<Plain, Texture>) {
    All(V.IsSurface, V.Resource, V.Format, V.Channels, V.Width, V.Height,
        V.Depth, V.ArrayFlags, V.Pitch, V.Buffer, V.Offset, V.Sampling);
  } else if constexpr (std::is_same_v<Plain, Shape>) {
    All(V.Grid, V.Block, V.SharedBytes, V.Values, V.Known);
  } else if constexpr (std::is_same_v<Plain, Launch>) {
    All(V.Grid, V.Buffers, V.Values, V.Targets);
    if (S.Version >= 3)
      All(V.Origin, V.Block, V.Cluster, V.SharedBytes, V.IsCooperative,
          V.Pointers, V.Textures);
  } else if constexpr (std::is_same_v<Plain, Field>) {
    All(V.Name, V.Parameter, V.Offset, V.Size, V.IsPointer, V.Type);
  } else if constexpr (std::is_same_v<Plain, Variable>) {
    All(V.Name, V.NeedsValues);
  } else if constexpr (std::is_same_v<Plain, Job>) {
    All(V.Label, V.Reference, V.Candidates, V.ControlBuild, V.Watched,
        V.ParameterSizes, V.Fields, V.Variables, V.RequiredBlock,
        V.BlockDimensions, V.UsesDoubles, V.HasFloatAtomics);
    if (S.Version >= 2)
      All(V.Tile, V.Launches);
    if (S.Version >= 3)
      All(V.Shapes, V.Sampled, V.IsTimed);
  } else if constexpr (std::is_same_v<Plain, Bundle>) {
    All(V.Cubins, V.Jobs);
  } else {
    S.count(V);
    for (auto &Element : V)
      transfer(S, Element);
  }
}

struct Writer {
  const std::function<void(std::string_view)> &Write;
  unsigned Version = FormatVersion;

  void item(uint64_t Number) {
    std::string Bytes;
    for (unsigned Shift = 0; Shift < 64; Shift += 8)
      Bytes += static_cast<char>(Number >> Shift);
    Write(Bytes);
  }
  void text(std::string_view Text) {
    item(Text.size());
    Write(Text);
  }
  void item(const std::string &Text) { text(Text); }
  void item(const Blob &Bytes) { text(Bytes.view()); }
  template <typename T> void count(const std::vector<T> &List) {
    item(List.size());
  }
};

struct Reader {
  const Blob &Whole;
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
  void item(Blob &Bytes) { Bytes = Whole.share(take(number())); }
  template <typename T> void count(std::vector<T> &List) {
    // Every element takes eight bytes at least.
    uint64_t Count = number();
    Failed |= Count > Rest.size() / 8;
    List.resize(Failed ? 0 : Count);
  }
};

/// Far beyond any GPU's memory, and small enough that no sum overflows.
constexpr uint64_t MaxBytes = Buffer::Endless;

bool isBounded(const Texture &T) {
  constexpr uint64_t MaxSide = 1 << 16;
  return T.Channels <= 4 && T.Height <= 2 * MaxSide && T.Depth <= MaxSide &&
         T.Width <= (T.Height || T.Depth ? 2 * MaxSide : MaxBytes);
}

bool isConsistent(const Job &J, const Launch &L) {
  auto IsMemory = [&](uint64_t Index) {
    return Index < L.Buffers.size() && L.Buffers[Index].Role == Buffer::Memory;
  };
  auto Leads = [&](const Pointer &P) {
    return P.Buffer < L.Buffers.size() && P.Offset < MaxBytes &&
           P.Offset + 8 <= L.Buffers[P.Buffer].Bytes.size() &&
           (P.IsTexture ? P.Target < L.Textures.size() : IsMemory(P.Target));
  };
  std::vector<uint64_t> Sizes;
  for (const Buffer &Each : L.Buffers) {
    if (Each.Size > MaxBytes || Each.Role > Buffer::Variable)
      return false;
    if (Each.Role == Buffer::Parameter)
      Sizes.push_back(Each.size());
  }
  bool HasValues = Sizes.empty() && L.Values.size() == J.Fields.size();
  return L.Grid.size() == 3 && (L.Block.empty() || L.Block.size() == 3) &&
         (L.Cluster.empty() || L.Cluster.size() == 3) &&
         L.Origin <= Launch::MadeUp &&
         (HasValues || (L.Values.empty() && Sizes == J.ParameterSizes)) &&
         L.Targets.size() == L.Values.size() &&
         std::ranges::all_of(L.Targets,
                             [&](uint64_t Target) {
                               return !Target || IsMemory(Target - 1);
                             }) &&
         std::ranges::all_of(L.Pointers, Leads) &&
         std::ranges::all_of(L.Textures, [&](const Texture &T) {
           return IsMemory(T.Buffer) && isBounded(T);
         });
}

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
  auto IsWhole = [&](const Shape &S) {
    return S.Grid.size() == 3 && S.Block.size() == 3 &&
           S.Values.size() == J.Fields.size() &&
           S.Known.size() == J.Fields.size();
  };
  return Fits(J.Reference) &&
         std::ranges::all_of(
             J.Launches, [&](const Launch &L) { return isConsistent(J, L); }) &&
         std::ranges::all_of(J.Shapes, IsWhole) && isBounded(J.Sampled) &&
         std::ranges::all_of(J.Candidates, Fits) &&
         (J.Watched.empty() || Fits(J.ControlBuild)) &&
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

void serialise(const Bundle &B,
               const std::function<void(std::string_view)> &Write) {
  Write(header(FormatVersion));
  Writer Out{Write};
  transfer(Out, B);
}

std::string serialise(const Bundle &B) {
  std::string Bytes;
  serialise(B, [&](std::string_view Part) { Bytes += Part; });
  return Bytes;
}

std::optional<Bundle> parse(const Blob &Whole, std::string &Problem) {
  std::string_view Bytes = Whole.view();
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
  Reader In{Whole, Bytes.substr(header(Version).size()), Version};
  transfer(In, B);
  if (!In.Failed && In.Rest.empty() &&
      std::ranges::all_of(B.Jobs,
                          [&](const Job &J) { return isConsistent(B, J); }))
    return B;
  Problem = "it is cut short or damaged";
  return std::nullopt;
}

} // namespace fpin::bundle
