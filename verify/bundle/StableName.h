// Names a symbol in a way that holds across builds.
#ifndef FPIN_VERIFY_BUNDLE_STABLENAME_H
#define FPIN_VERIFY_BUNDLE_STABLENAME_H

#include <string>
#include <string_view>

namespace fpin::bundle {

/// \p Name without the hashes of path and content that nvcc mixes into the
/// names of internal symbols.
std::string stableName(std::string_view Name);

} // namespace fpin::bundle

#endif
