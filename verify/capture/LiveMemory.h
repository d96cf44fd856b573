// Reads the running program's GPU memory, in the order of one of its streams.
#ifndef FPIN_VERIFY_CAPTURE_LIVEMEMORY_H
#define FPIN_VERIFY_CAPTURE_LIVEMEMORY_H

#include "verify/capture/Snapshot.h"
#include <map>

namespace fpin::capture {

/// Its members throw cuda::DriverError.
class LiveMemory : public ProgramMemory {
public:
  /// Waits for the work that the stream has so far.
  LiveMemory(const cuda::Api &Driver, cuda::Handle Stream);

  cuda::DeviceRange allocationOf(uint64_t Address) override;
  std::string read(cuda::DeviceRange Range) override;
  std::optional<FoundTexture> textureOf(uint64_t Object,
                                        bool IsSurface) override;
  std::string readArray(const FoundTexture &T) override;

private:
  const cuda::Api &Driver;
  cuda::Handle Stream;
  /// The start of each of the process's mappings, by its end.
  std::map<uint64_t, uint64_t> Mappings;
};

} // namespace fpin::capture

#endif
