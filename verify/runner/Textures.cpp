#include "verify/runner/Textures.h"
#include <bit>

namespace fpin::runner {

LiveTexture::LiveTexture(Driver &Gpu, const bundle::Texture &T,
                         DeviceAddress Elements)
    : Gpu(Gpu), T(T), Flat{.Kind = cuda::CopyEnd::InDevice, .Device = Elements},
      Array{.Kind = cuda::CopyEnd::InArray} {
  auto Kind = static_cast<unsigned>(T.Resource),
       Format = static_cast<unsigned>(T.Format),
       Channels = static_cast<unsigned>(T.Channels);
  cuda::ResourceDescription Resource{Kind,
                                     Elements,
                                     Format,
                                     Channels,
                                     Kind == bundle::Texture::Linear ? T.bytes()
                                                                     : T.Width,
                                     T.Height,
                                     T.Pitch};
  if (Kind == bundle::Texture::Array) {
    cuda::ArrayDescription Shape{T.Width,  T.Height,
                                 T.Depth,  Format,
                                 Channels, static_cast<unsigned>(T.ArrayFlags)};
    Gpu.invoke("cuArray3DCreate_v2", &Array.Array, &Shape);
    Resource = {Kind, std::bit_cast<DeviceAddress>(Array.Array)};
  }
  cuda::TextureDescription Sampling;
  T.Sampling.copy(reinterpret_cast<char *>(&Sampling), sizeof(Sampling));
  if (T.IsSurface)
    Gpu.invoke("cuSurfObjectCreate", &Object, &Resource);
  else
    Gpu.invoke("cuTexObjectCreate", &Object, &Resource, &Sampling, Handle());
}

LiveTexture::~LiveTexture() {
  if (std::uncaught_exceptions())
    return;
  Gpu.attempt(T.IsSurface ? "cuSurfObjectDestroy" : "cuTexObjectDestroy",
              Object);
  if (Array.Array)
    Gpu.attempt("cuArrayDestroy", Array.Array);
}

void LiveTexture::load() {
  cuda::Copy In = cuda::Copy::of(T, Flat, Array);
  if (Array.Array)
    Gpu.invoke("cuMemcpy3D_v2", &In);
}

void LiveTexture::store() {
  cuda::Copy Out = cuda::Copy::of(T, Array, Flat);
  if (Array.Array && T.IsSurface)
    Gpu.invoke("cuMemcpy3D_v2", &Out);
}

} // namespace fpin::runner
