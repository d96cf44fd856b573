// The first stage: compiles the builds that a command reaches, and has the rule
// find its sites in each.
#ifndef FPIN_TOOLS_PIPELINE_PROJECT_H
#define FPIN_TOOLS_PIPELINE_PROJECT_H

#include "tools/languages/Frontend.h"

namespace fpin {

struct KernelId {
  unsigned Unit = 0, Kernel = 0;

  auto operator<=>(const KernelId &) const = default;
};

struct Project {
  const Unit::Kernel &kernel(KernelId Id) const {
    return Units[Id.Unit]->Kernels[Id.Kernel];
  }

  std::vector<std::unique_ptr<Unit>> Units;
  /// Every file of the user's that a build reads, as it was read.
  FileTexts Texts;
  /// As in `Loaded`, over all languages.
  std::set<std::string> Scope, Unbuilt, Bystanders;
  std::map<std::string, size_t> WidelyRead;
  HostLines ReadOnHost;
};

/// Adds the builds of \p New to \p Into, compiled and with their sites. One
/// that fails is logged, and the others go on.
void observeBuilds(Loaded New, const Rule &Active, Fusion Reference,
                   const Workspace &Tree, RunContext &Run, Project &Into);

} // namespace fpin

#endif
