// Makes a launch's texture and surface objects again.
#ifndef FPIN_VERIFY_RUNNER_TEXTURES_H
#define FPIN_VERIFY_RUNNER_TEXTURES_H

#include "verify/runner/Driver.h"

namespace fpin::runner {

class LiveTexture {
public:
  /// The elements of \p T are at \p Elements.
  LiveTexture(Driver &Gpu, const bundle::Texture &T, DeviceAddress Elements);
  LiveTexture(const LiveTexture &) = delete;
  ~LiveTexture();

  uint64_t object() const { return Object; }
  /// An array has memory of its own, which these copy to and from.
  void load();
  void store();

private:
  Driver &Gpu;
  const bundle::Texture &T;
  cuda::CopyEnd Flat, Array;
  uint64_t Object = 0;
};

} // namespace fpin::runner

#endif
