// One launch of a kernel, with all the memory that it can reach: plain data.
#ifndef FPIN_VERIFY_BUNDLE_LAUNCH_H
#define FPIN_VERIFY_BUNDLE_LAUNCH_H

#include "verify/bundle/Blob.h"
#include <cstdint>
#include <vector>

namespace fpin::bundle {

/// Some bytes, as they are just before the launch.
struct Buffer {
  enum RoleType : uint8_t {
    Memory,
    /// The parameters come in their order.
    Parameter,
    /// The start of the job's variable of this name.
    Variable
  };

  /// As a size: the bytes repeat to the end of a variable.
  static constexpr uint64_t Endless = 1ULL << 40;

  /// Memory without a name takes that of the parameters that point into it.
  std::string Name, Type;
  Blob Bytes;
  // The rest is since version 3.
  uint64_t Role = Memory;
  /// If this is more than there are bytes, they repeat.
  uint64_t Size = 0;
  /// Where it was in the program. Its order and alignment are kept.
  uint64_t Address = 0;

  uint64_t size() const { return std::max<uint64_t>(Size, Bytes.size()); }
};

/// Eight bytes of a buffer that the replay has to fill in.
struct Pointer {
  uint64_t Buffer = 0, Offset = 0;
  /// A buffer of memory and a place in it, or a texture.
  uint64_t Target = 0, TargetOffset = 0;
  uint64_t IsTexture = 0;
};

/// A texture or surface object. The numbers are those of cuda.h.
struct Texture {
  enum ResourceType : uint8_t { Array = 0, Linear = 2, Pitched = 3 };

  uint64_t IsSurface = 0, Resource = Array;
  uint64_t Format = 0, Channels = 0;
  /// In elements. A dimension that it lacks is 0.
  uint64_t Width = 0, Height = 0, Depth = 0;
  uint64_t ArrayFlags = 0, Pitch = 0;
  /// Where its elements are.
  uint64_t Buffer = 0, Offset = 0;
  /// A CUDA_TEXTURE_DESC; what is missing of it is zero.
  std::string Sampling;

  /// 0 for a format that fpin does not know.
  uint64_t elementBytes() const;
  /// The type of one channel, as a field would name it.
  const char *type() const;
  uint64_t bytes() const;
  /// The same elements, as a surface or a texture.
  Texture as(bool Surface) const;
};

struct Launch {
  enum OriginType : uint8_t { Recorded, Declared, MadeUp };

  /// Three numbers.
  std::vector<uint64_t> Grid;
  std::vector<Buffer> Buffers;
  /// These two stand in for buffers of parameters. For each field: its bits, or
  /// its offset if it points into a buffer; and that buffer, counted from 1.
  std::vector<uint64_t> Values, Targets;
  // The rest is since version 3.
  uint64_t Origin = Recorded;
  /// Three numbers each; or none, for the kernel's own.
  std::vector<uint64_t> Block = {}, Cluster = {};
  uint64_t SharedBytes = 0, IsCooperative = 0;
  std::vector<Pointer> Pointers = {};
  std::vector<Texture> Textures = {};
};

} // namespace fpin::bundle

#endif
