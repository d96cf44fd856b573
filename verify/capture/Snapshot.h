// Copies all the memory that a launch can reach, by following every word that
// is an address on the GPU.
#ifndef FPIN_VERIFY_CAPTURE_SNAPSHOT_H
#define FPIN_VERIFY_CAPTURE_SNAPSHOT_H

#include "verify/bundle/Bundle.h"
#include "verify/runner/Cuda.h"

namespace fpin::capture {

struct FoundTexture {
  bundle::Texture Shape;
  /// The address of its elements, or its array.
  uint64_t Where = 0;
};

/// The program's memory, as a snapshot needs to see it.
class ProgramMemory {
public:
  virtual ~ProgramMemory() = default;
  /// The allocation that holds \p Address; empty if none does.
  virtual cuda::DeviceRange allocationOf(uint64_t Address) = 0;
  virtual std::string read(cuda::DeviceRange Range) = 0;
  virtual std::optional<FoundTexture> textureOf(uint64_t Object,
                                                bool IsSurface) = 0;
  virtual std::string readArray(const FoundTexture &T) = 0;
};

/// \p Into has the parameters and variables of a launch of \p J, and gets the
/// rest. Returns false if that is more than \p Limit bytes.
bool takeSnapshot(const bundle::Job &J, ProgramMemory &Memory, uint64_t Limit,
                  bundle::Launch &Into);

} // namespace fpin::capture

#endif
