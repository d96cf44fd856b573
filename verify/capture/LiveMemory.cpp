#include "verify/capture/LiveMemory.h"
#include <bit>
#include <cstdlib>
#include <fstream>

namespace fpin::capture {

/// The stream may be waiting for what the host does after this launch.
constexpr std::chrono::seconds WaitLimit(20);

LiveMemory::LiveMemory(const cuda::Api &Driver, cuda::Handle Stream)
    : Driver(Driver), Stream(Stream) {
  Driver.await(Stream, WaitLimit);
  std::ifstream Maps("/proc/self/maps");
  for (std::string Line; std::getline(Maps, Line);) {
    char *Dash = nullptr;
    uint64_t Start = std::strtoull(Line.c_str(), &Dash, 16);
    if (*Dash == '-')
      Mappings[std::strtoull(Dash + 1, nullptr, 16)] = Start;
  }
}

cuda::DeviceRange LiveMemory::allocationOf(uint64_t Address) {
  // The driver reserves each GPU address in the process too. Asking it about
  // every pair of integers in a large array would take minutes.
  auto It = Mappings.upper_bound(Address);
  cuda::DeviceRange Range;
  if ((!Mappings.empty() && (It == Mappings.end() || Address < It->second)) ||
      Driver.attempt("cuMemGetAddressRange_v2", &Range.Address, &Range.Size,
                     Address))
    return {};
  return Range;
}

std::string LiveMemory::read(cuda::DeviceRange Range) {
  std::string Bytes(Range.Size, '\0');
  Driver.invoke("cuMemcpyAsync", Bytes.data(), Range.Address, Range.Size,
                Stream);
  Driver.invoke("cuStreamSynchronize", Stream);
  return Bytes;
}

std::optional<FoundTexture> LiveMemory::textureOf(uint64_t Object,
                                                  bool IsSurface) {
  cuda::ResourceDescription Resource;
  cuda::TextureDescription Sampling;
  if (IsSurface
          ? Driver.attempt("cuSurfObjectGetResourceDesc", &Resource, Object)
          : Driver.attempt("cuTexObjectGetResourceDesc", &Resource, Object) ||
                Driver.attempt("cuTexObjectGetTextureDesc", &Sampling, Object))
    return std::nullopt;
  bundle::Texture T{IsSurface, Resource.Kind, Resource.Format,
                    Resource.Channels};
  if (T.Resource == bundle::Texture::Array) {
    cuda::ArrayDescription Array;
    Driver.invoke("cuArray3DGetDescriptor_v2", &Array, Resource.Address);
    T = {IsSurface,   Resource.Kind, Array.Format, Array.Channels,
         Array.Width, Array.Height,  Array.Depth,  Array.Flags};
  } else if (T.Resource == bundle::Texture::Pitched) {
    T.Width = Resource.Width;
    T.Height = Resource.Height;
    T.Pitch = Resource.Pitch;
  } else if (T.Resource == bundle::Texture::Linear && T.elementBytes()) {
    T.Width = Resource.Width / T.elementBytes();
  }
  if (!T.bytes())
    throw cuda::DriverError(
        "it has a texture with mipmaps, or in a packed format");
  T.Sampling.assign(reinterpret_cast<const char *>(&Sampling),
                    sizeof(Sampling));
  return FoundTexture{T, Resource.Address};
}

std::string LiveMemory::readArray(const FoundTexture &T) {
  std::string Bytes(T.Shape.bytes(), '\0');
  cuda::Copy Out =
      cuda::Copy::of(T.Shape,
                     {.Kind = cuda::CopyEnd::InArray,
                      .Array = std::bit_cast<cuda::Handle>(T.Where)},
                     {.Kind = cuda::CopyEnd::InHost, .Host = Bytes.data()});
  Driver.invoke("cuMemcpy3DAsync_v2", &Out, Stream);
  Driver.invoke("cuStreamSynchronize", Stream);
  return Bytes;
}

} // namespace fpin::capture
