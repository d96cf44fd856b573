// The part of CUDA's driver API that the runner uses. It is loaded at run time,
// so the runner builds and starts on a machine without it.
#ifndef FPIN_VERIFY_RUNNER_DRIVER_H
#define FPIN_VERIFY_RUNNER_DRIVER_H

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace fpin::runner {

/// After one of these the context may be dead, so the process has to end.
class DriverError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

using DeviceAddress = uint64_t;
using Handle = void *;

struct Launch {
  std::array<unsigned, 3> Grid{1, 1, 1};
  std::array<unsigned, 3> Block{1, 1, 1};
  unsigned SharedBytes = 0;
};

struct DeviceRange {
  DeviceAddress Address = 0;
  size_t Size = 0;
};

/// A context on the first device. Every member throws DriverError.
class Driver {
public:
  Driver();

  std::string deviceName();
  /// Such as "sm_90".
  std::string architecture();

  Handle loadModule(const std::string &Image);
  void unloadModule(Handle Module);
  Handle function(Handle Module, const std::string &Name);
  /// Empty if the linker dropped the variable.
  DeviceRange variable(Handle Module, const std::string &Name);
  unsigned maxThreads(Handle Function);
  unsigned staticSharedBytes(Handle Function);

  DeviceAddress allocate(size_t Bytes);
  void release(DeviceAddress Address);
  void upload(DeviceAddress To, const void *From, size_t Bytes);
  void download(void *To, DeviceAddress From, size_t Bytes);
  void copy(DeviceAddress To, DeviceAddress From, size_t Bytes);

  /// Waits for the kernel. Shared memory is zero when it starts, so that what
  /// an earlier kernel left there cannot pass for a difference.
  void launch(Handle Function, const Launch &Shape,
              std::vector<void *> Parameters);

private:
  template <typename... Arguments>
  int attempt(const char *Name, Arguments... Values);
  template <typename... Arguments>
  void invoke(const char *Name, Arguments... Values);
  void check(const char *Name, int Status);
  unsigned deviceAttribute(int Attribute);
  void start(Handle Function, const Launch &Shape, void **Parameters);

  void *Library = nullptr;
  int Device = 0;
  Handle Scrubber = nullptr;
  Launch ScrubShape;
};

} // namespace fpin::runner

#endif
