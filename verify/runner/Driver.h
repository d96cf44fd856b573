// The runner's context on the first GPU, and what it does there.
#ifndef FPIN_VERIFY_RUNNER_DRIVER_H
#define FPIN_VERIFY_RUNNER_DRIVER_H

#include "verify/runner/Cuda.h"

namespace fpin::runner {

using cuda::DeviceAddress, cuda::DeviceRange, cuda::Handle;

/// Every member throws cuda::DriverError, and then the process has to end.
class Driver : public cuda::Api {
public:
  static constexpr size_t ChunkBytes = 1 << 16;

  Driver();

  std::string deviceName();
  /// Such as "sm_90".
  std::string architecture();

  Handle loadModule(const std::string &Image);
  Handle function(Handle Module, const std::string &Name);
  unsigned maxThreads(Handle Function);
  unsigned staticSharedBytes(Handle Function);

  DeviceAddress allocate(size_t Bytes);
  void upload(DeviceAddress To, const void *From, size_t Bytes);
  void download(void *To, DeviceAddress From, size_t Bytes);
  void copy(DeviceAddress To, DeviceAddress From, size_t Bytes);

  /// Does not wait.
  void start(Handle Function, const cuda::LaunchConfig &Config,
             void **Parameters);
  /// Zeroes shared memory, so that what an earlier kernel left there cannot
  /// pass for a difference.
  void scrubSharedMemory();
  /// Keeps the GPU busy while the host queues what follows.
  void pause();
  /// Sets the byte of \p Flags for each chunk in which the two differ.
  /// \p Bytes is a multiple of 16.
  void markDifferences(DeviceAddress A, DeviceAddress B, size_t Bytes,
                       DeviceAddress Flags);

private:
  unsigned deviceAttribute(int Attribute);
  /// Starts one of the runner's own kernels on \p Blocks for each
  /// multiprocessor.
  void startOwn(const char *Name, unsigned Blocks, unsigned SharedBytes,
                void **Parameters);

  int Device = 0;
  Handle OwnKernels = nullptr;
};

} // namespace fpin::runner

#endif
