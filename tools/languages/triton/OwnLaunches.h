// Reads each version's launches from its Python, and gives each version the
// constants and options of its own.
#ifndef FPIN_TOOLS_LANGUAGES_TRITON_OWNLAUNCHES_H
#define FPIN_TOOLS_LANGUAGES_TRITON_OWNLAUNCHES_H

#include "tools/launches/LaunchChanges.h"
#include "tools/project/Versions.h"
#include "verify/compile/TritonBuild.h"

namespace fpin {

/// By the old version's file, and the kernel's name there.
using TritonLaunchChanges =
    std::map<std::pair<std::string, std::string>, std::vector<LaunchChange>>;

/// Of the kernels in \p Modules. It imports nothing of the user's. \p Revised
/// stands in for the files of the old and of the new version. If a command
/// \p IsRun, it may launch a kernel of which the source shows no launch.
llvm::Expected<TritonLaunchChanges>
readLaunchChanges(const std::string &Program, const Versions &Both,
                  const std::set<std::string> &Modules,
                  std::array<const FileTexts *, 2> Revised, bool IsRun);

/// Whether \p Change concerns the pair of builds that \p Spec describes.
bool concerns(const LaunchChange &Change, const Specialisation &Spec);

/// Whether a file that is no Python differs from the revision's.
bool hasChangedData(const Versions &Both);
/// Only today's program runs, so a changed file among those that it \p Opened
/// may have changed any launch.
std::optional<LaunchChange>
changedInputAmong(const std::set<std::string> &Opened, const Versions &Both);

/// \p Known is of one version, and nothing says of which. Returns the old
/// version's specialisations, each with the `NewSettings` that stand in its
/// place. Marks the \p Changes that those pairs cover.
std::vector<Specialisation>
underOwnLaunches(llvm::ArrayRef<Specialisation> Known,
                 llvm::MutableArrayRef<LaunchChange> Changes);

} // namespace fpin

#endif
