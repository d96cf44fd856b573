#include "verify/runner/Layout.h"
#include "verify/runner/Values.h"
#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

namespace fpin::runner {
namespace {

/// That of cudaMalloc, and what textures need.
constexpr size_t Alignment = 512;
/// Takes what runs over the end of the last buffer.
constexpr size_t SlackBytes = 1 << 21;

size_t aligned(size_t Bytes) {
  return (Bytes + Alignment - 1) / Alignment * Alignment;
}

struct Label {
  std::string Name, Type;
};

/// For each buffer of memory, what points into it, by offset.
std::vector<std::map<size_t, Label>> labelsOf(const bundle::Job &J,
                                              const bundle::Launch &L) {
  std::vector<std::map<size_t, Label>> Labels(L.Buffers.size());
  std::vector<size_t> Parameters;
  for (size_t Index = 0; Index < L.Buffers.size(); ++Index)
    if (L.Buffers[Index].Role == bundle::Buffer::Parameter)
      Parameters.push_back(Index);
  // A pointer comes after the one that led to its own buffer.
  for (const bundle::Pointer &P : L.Pointers) {
    const bundle::Buffer &Holder = L.Buffers[P.Buffer];
    auto Field = std::ranges::find_if(J.Fields, [&](const bundle::Field &F) {
      return Parameters[F.Parameter] == P.Buffer && F.Offset == P.Offset;
    });
    const bundle::Texture *T = P.IsTexture ? &L.Textures[P.Target] : nullptr;
    std::map<size_t, Label> &Known = Labels[T ? T->Buffer : P.Target];
    size_t Offset = T ? T->Offset : P.TargetOffset;
    if (Field != J.Fields.end()) {
      Known.try_emplace(Offset,
                        Label{Field->Name, T ? T->type() : Field->Type});
    } else if (Known.empty()) {
      const std::map<size_t, Label> &Outer = Labels[P.Buffer];
      std::string Name =
          Outer.empty() ? Holder.Name : Outer.begin()->second.Name;
      Known[Offset] = {"(pointer at byte " + std::to_string(P.Offset) + " of " +
                           Name + ")",
                       T ? T->type() : ""};
    }
  }
  return Labels;
}

} // namespace

Layout::Layout(const bundle::Job &J, const bundle::Launch &L)
    : Starts(L.Buffers.size()) {
  std::vector<size_t> Order(L.Buffers.size());
  std::iota(Order.begin(), Order.end(), 0);
  // Neighbours stay neighbours, so that a pointer to one's end stays right.
  std::ranges::stable_sort(
      Order, {}, [&](size_t Index) { return L.Buffers[Index].Address; });
  std::vector<std::map<size_t, Label>> Labels = labelsOf(J, L);
  for (size_t Index : Order) {
    const bundle::Buffer &B = L.Buffers[Index];
    if (B.Role != bundle::Buffer::Memory)
      continue;
    size_t First = Size, Start = Starts[Index] = Size + B.Address % Alignment;
    Size = aligned(Start + B.size());
    if (!B.Name.empty() || Labels[Index].empty())
      Labels[Index] = {{0, {B.Name, B.Type}}};
    for (const auto &[Offset, Each] : Labels[Index]) {
      size_t Origin = Start + Offset,
             Bytes = ElementType::named(Each.Type).Bytes;
      size_t Begin = Offset == Labels[Index].begin()->first
                         ? First
                         : std::min(Origin / Bytes * Bytes, Size);
      if (Begin != First)
        Regions.back().End = Begin = std::max(Begin, Regions.back().Begin);
      Regions.push_back({Each.Name, Each.Type, Begin, Size, Origin});
    }
  }
  Size += SlackBytes;
  if (!Regions.empty())
    Regions.back().End = Size;
}

size_t Layout::append(const std::string &Name, size_t Bytes) {
  size_t Start = Size;
  Size = aligned(Start + Bytes);
  Regions.push_back({Name, "", Start, Size, Start});
  return Start;
}

bundle::Launch withParameters(const bundle::Job &J, bundle::Launch L) {
  if (std::ranges::count(L.Buffers, bundle::Buffer::Parameter,
                         &bundle::Buffer::Role))
    return L;
  std::vector<std::string> Parameters;
  Parameters.reserve(J.ParameterSizes.size());
  for (uint64_t Size : J.ParameterSizes)
    Parameters.emplace_back(Size, '\0');
  for (size_t Index = 0; Index < L.Values.size(); ++Index) {
    const bundle::Field &F = J.Fields[Index];
    std::memcpy(Parameters[F.Parameter].data() + F.Offset, &L.Values[Index],
                F.Size);
    if (!L.Targets[Index] || F.Size != 8)
      continue;
    uint64_t Target = L.Targets[Index] - 1;
    auto Texture =
        std::ranges::find(L.Textures, Target, &bundle::Texture::Buffer);
    bool IsTexture = Texture != L.Textures.end();
    L.Pointers.push_back({L.Buffers.size() + F.Parameter, F.Offset,
                          IsTexture ? Texture - L.Textures.begin() : Target,
                          L.Values[Index], IsTexture});
  }
  for (std::string &Bytes : Parameters)
    L.Buffers.push_back({"", "", std::move(Bytes), bundle::Buffer::Parameter});
  L.Values = L.Targets = {};
  return L;
}

std::string bytesOf(const bundle::Buffer &B, size_t Size) {
  std::string Bytes(Size, '\0');
  for (size_t At = 0; At < Size && B.Bytes.size(); At += B.Bytes.size())
    B.Bytes.view().copy(&Bytes[At], Size - At);
  return Bytes;
}

} // namespace fpin::runner
