// Puts numbers to the formulas of a kernel's <<<...>>> sites.
#ifndef FPIN_TOOLS_LAUNCHES_LAUNCHSITES_H
#define FPIN_TOOLS_LAUNCHES_LAUNCHSITES_H

#include "matchers/Site.h"
#include "support/Formula.h"
#include "verify/bundle/Bundle.h"

namespace fpin {

/// A launch that fits in memory. It has a formula for each dimension.
struct SizedLaunch {
  LaunchSite Site;
  Sizes Chosen;
  bundle::Shape Shape;

  /// The formula or number that the site gives a field; empty if none.
  std::string argumentOf(const KernelSignature &Kernel, size_t Field) const;
};

/// A few for each site whose formulas give a launch; the roomiest comes first.
std::vector<SizedLaunch> sizeLaunches(const KernelSignature &Kernel);

/// For each field, the bits that every site passes, if that is one constant.
std::vector<std::optional<uint64_t>>
constantArgumentsOf(const KernelSignature &Kernel);

} // namespace fpin

#endif
