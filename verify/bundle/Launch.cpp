#include "verify/bundle/Launch.h"
#include <algorithm>
#include <array>

namespace fpin::bundle {
namespace {

struct ChannelFormat {
  uint64_t Number, Bytes;
  const char *Type;
};

ChannelFormat formatNumbered(uint64_t Number) {
  constexpr std::array<ChannelFormat, 8> Formats{{{0x01, 1, "i8"},
                                                  {0x02, 2, "i16"},
                                                  {0x03, 4, "i32"},
                                                  {0x08, 1, "i8"},
                                                  {0x09, 2, "i16"},
                                                  {0x0a, 4, "i32"},
                                                  {0x10, 2, "f16"},
                                                  {0x20, 4, "f32"}}};
  const auto *It = std::ranges::find(Formats, Number, &ChannelFormat::Number);
  return It == Formats.end() ? ChannelFormat{Number, 0, ""} : *It;
}

} // namespace

uint64_t Texture::elementBytes() const {
  return formatNumbered(Format).Bytes * Channels;
}

const char *Texture::type() const { return formatNumbered(Format).Type; }

Texture Texture::as(bool Surface) const {
  constexpr uint64_t AllowsSurfaces = 2, MaxArrayWidth = 1 << 15;
  Texture T = *this;
  T.IsSurface = Surface;
  if (Surface) {
    T.Resource = Array;
    T.ArrayFlags |= AllowsSurfaces;
    T.Width = std::min(Width, MaxArrayWidth);
  }
  return T;
}

uint64_t Texture::bytes() const {
  return Width * elementBytes() * std::max<uint64_t>(Height, 1) *
         std::max<uint64_t>(Depth, 1);
}

} // namespace fpin::bundle
