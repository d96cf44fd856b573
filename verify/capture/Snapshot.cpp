#include "verify/capture/Snapshot.h"
#include <algorithm>
#include <cstring>
#include <map>

namespace fpin::capture {
namespace {

class Snapshot {
public:
  Snapshot(const bundle::Job &J, ProgramMemory &Memory, uint64_t Limit,
           bundle::Launch &L)
      : J(J), Memory(Memory), Limit(Limit), L(L) {}

  bool take() {
    // Parameters come first, so a launch that is too large costs no copy.
    for (size_t Index = 0; Index < L.Buffers.size() && Total <= Limit;
         ++Index) {
      bundle::Buffer &B = L.Buffers[Index];
      if (B.Size)
        B.Bytes = Memory.read({B.Address, B.Size});
      scan(Index);
    }
    return Total <= Limit;
  }

private:
  void scan(size_t Index) {
    // A number that looks like an address is moved in both versions alike.
    constexpr uint64_t Lowest = 1ULL << 32, Highest = 1ULL << 48,
                       MaxObject = 1 << 20;
    bundle::Blob Bytes = L.Buffers[Index].Bytes;
    bool MayHoldObjects =
        J.Sampled.Channels && L.Buffers[Index].Role != bundle::Buffer::Memory;
    for (size_t At = -L.Buffers[Index].Address % 8; At + 8 <= Bytes.size();
         At += 8) {
      uint64_t Word = 0;
      std::memcpy(&Word, &Bytes.view()[At], 8);
      if (Lowest <= Word && Word < Highest) {
        if (std::optional<size_t> Target = bufferOf(Word))
          L.Pointers.push_back(
              {Index, At, *Target, Word - L.Buffers[*Target].Address});
      } else if (MayHoldObjects && Word && Word < MaxObject &&
                 addTexture(Index, At, Word)) {
        L.Pointers.push_back({Index, At, L.Textures.size() - 1, 0, true});
      }
    }
  }

  std::optional<size_t> bufferOf(uint64_t Address) {
    if (auto It = ByEnd.upper_bound(Address);
        It != ByEnd.end() && L.Buffers[It->second].Address <= Address)
      return It->second;
    cuda::DeviceRange Found = Memory.allocationOf(Address);
    // It may point just past the end.
    if (!Found.Size)
      Found = Memory.allocationOf(Address - 1);
    if (!Found.Size)
      return std::nullopt;
    auto [It, IsNew] =
        ByEnd.try_emplace(Found.Address + Found.Size, L.Buffers.size());
    if (IsNew) {
      L.Buffers.push_back({.Size = Found.Size, .Address = Found.Address});
      Total += Found.Size;
    }
    return It->second;
  }

  /// An object is a small number, so in a parameter only its type tells.
  bool addTexture(size_t Index, size_t Offset, uint64_t Object) {
    auto Field = std::ranges::find_if(J.Fields, [&](const bundle::Field &F) {
      return F.Parameter == Index && F.Offset == Offset;
    });
    bool IsParameter = L.Buffers[Index].Role == bundle::Buffer::Parameter;
    if (IsParameter && (Field == J.Fields.end() ||
                        (Field->Type != "tex" && Field->Type != "surf")))
      return false;
    std::optional<FoundTexture> Found = Memory.textureOf(
        Object, IsParameter ? Field->Type == "surf" : J.Sampled.IsSurface);
    if (!Found)
      return false;
    bundle::Texture &T = Found->Shape;
    if (T.Resource == bundle::Texture::Array) {
      T.Buffer = L.Buffers.size();
      Total += T.bytes();
      L.Buffers.push_back(
          {.Bytes = Total <= Limit ? Memory.readArray(*Found) : ""});
    } else if (std::optional<size_t> Target = bufferOf(Found->Where)) {
      T.Buffer = *Target;
      T.Offset = Found->Where - L.Buffers[*Target].Address;
    } else {
      return false;
    }
    L.Textures.push_back(std::move(T));
    return true;
  }

  const bundle::Job &J;
  ProgramMemory &Memory;
  uint64_t Limit, Total = 0;
  bundle::Launch &L;
  /// The buffers of allocations, by the address after their last byte.
  std::map<uint64_t, size_t> ByEnd;
};

} // namespace

bool takeSnapshot(const bundle::Job &J, ProgramMemory &Memory, uint64_t Limit,
                  bundle::Launch &Into) {
  return Snapshot(J, Memory, Limit, Into).take();
}

} // namespace fpin::capture
