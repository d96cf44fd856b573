// Lays a launch's memory out in one stretch, and names each part of it.
#ifndef FPIN_VERIFY_RUNNER_LAYOUT_H
#define FPIN_VERIFY_RUNNER_LAYOUT_H

#include "verify/bundle/Bundle.h"

namespace fpin::runner {

/// A part of the stretch that one name and type describe.
struct Region {
  std::string Name, Type;
  size_t Begin, End;
  /// Where its element 0 is.
  size_t Origin;
};

struct Layout {
  /// \p L must have its parameters as buffers.
  Layout(const bundle::Job &J, const bundle::Launch &L);

  /// Adds a region of its own at the end, and returns its start.
  size_t append(const std::string &Name, size_t Bytes);

  /// By buffer; only those of memory have one.
  std::vector<size_t> Starts;
  /// In order, and without overlaps.
  std::vector<Region> Regions;
  /// A multiple of 512.
  size_t Size = 0;
};

/// Turns the launch's `Values` and `Targets` into parameters and pointers.
bundle::Launch withParameters(const bundle::Job &J, bundle::Launch L);

/// \p Size bytes of \p B, repeated if it has fewer.
std::string bytesOf(const bundle::Buffer &B, size_t Size);

} // namespace fpin::runner

#endif
