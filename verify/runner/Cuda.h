// CUDA's driver API, loaded at run time, so that what uses it builds and starts
// on a machine without it. The numbers and layouts are those of cuda.h.
#ifndef FPIN_VERIFY_RUNNER_CUDA_H
#define FPIN_VERIFY_RUNNER_CUDA_H

#include "verify/bundle/Launch.h"
#include <array>
#include <chrono>
#include <stdexcept>

namespace fpin::cuda {

/// After one of these the context may be dead.
class DriverError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

using DeviceAddress = uint64_t;
using Handle = void *;

struct DeviceRange {
  DeviceAddress Address = 0;
  size_t Size = 0;
};

struct LaunchAttribute {
  enum IdType : uint8_t { Cooperative = 2, ClusterDimension = 4 };
  unsigned Id = 0;
  alignas(8) std::array<unsigned, 16> Value{};
};

struct LaunchConfig {
  std::array<unsigned, 3> Grid{1, 1, 1}, Block{1, 1, 1};
  unsigned SharedBytes = 0;
  Handle Stream = nullptr;
  const LaunchAttribute *Attributes = nullptr;
  unsigned AttributeCount = 0;
};

struct ArrayDescription {
  size_t Width = 0, Height = 0, Depth = 0;
  unsigned Format = 0, Channels = 0, Flags = 0;
};

struct ResourceDescription {
  unsigned Kind = 0;
  /// For an array, its handle, and nothing after it.
  DeviceAddress Address = 0;
  unsigned Format = 0, Channels = 0;
  /// For linear memory, the width is in bytes.
  size_t Width = 0, Height = 0, Pitch = 0;
  std::array<unsigned, 24> Reserved{};
};

struct TextureDescription {
  enum FlagType : uint8_t { ReadAsInteger = 1 };
  std::array<unsigned, 3> AddressModes{};
  unsigned FilterMode = 0, Flags = 0;
  std::array<unsigned, 21> Rest{};
};

/// One side of a copy in three dimensions.
struct CopyEnd {
  enum KindType : uint8_t { InHost = 1, InDevice = 2, InArray = 3 };
  std::array<size_t, 4> Start{};
  unsigned Kind = 0;
  void *Host = nullptr;
  DeviceAddress Device = 0;
  Handle Array = nullptr, Reserved = nullptr;
  size_t Pitch = 0, Height = 0;
};

struct Copy {
  CopyEnd From, To;
  size_t RowBytes = 0, Height = 0, Depth = 0;

  /// Of all the elements of \p T, with no gaps between the rows.
  static Copy of(const bundle::Texture &T, CopyEnd From, CopyEnd To);
};

class Api {
public:
  /// Throws if there is no driver.
  Api();

  /// Returns the status; one of failure, if the driver lacks the function.
  template <typename... Arguments>
  int attempt(const char *Name, Arguments... Values) const {
    void *Entry = find(Name);
    return Entry ? reinterpret_cast<int (*)(Arguments...)>(Entry)(Values...)
                 : NotSupported;
  }
  template <typename... Arguments>
  void invoke(const char *Name, Arguments... Values) const {
    check(Name, attempt(Name, Values...));
  }
  void check(const char *Name, int Status) const;

  /// Throws if the stream's work fails, or takes longer than \p Limit.
  void await(Handle Stream, std::chrono::seconds Limit) const;
  /// Empty if the module lacks it.
  DeviceRange variable(Handle Module, const std::string &Name) const;

private:
  static constexpr int NotFound = 500, NotReady = 600, NotSupported = 801;
  void *find(const char *Name) const;

  void *Library;
};

} // namespace fpin::cuda

#endif
