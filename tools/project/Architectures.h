// Chooses the GPU architectures that are built for.
#ifndef FPIN_TOOLS_PROJECT_ARCHITECTURES_H
#define FPIN_TOOLS_PROJECT_ARCHITECTURES_H

#include "verify/compile/NvccFlags.h"
#include <functional>
#include <mutex>

namespace fpin {

/// Any thread may call it.
class ArchitectureChoice {
public:
  /// \p AskGpu gives the local GPU's, or nothing. It is called once at most.
  ArchitectureChoice(std::vector<Architecture> Given,
                     std::function<std::string()> AskGpu)
      : Given(std::move(Given)), AskGpu(std::move(AskGpu)) {}

  /// Those of --arch.
  const std::vector<Architecture> &given() const { return Given; }
  /// The one to take when nothing names any.
  std::string fallback();
  /// Those of --arch, or else the fallback.
  std::vector<std::string> names();
  /// How the fallback was chosen; empty if nothing needed it. Call it once the
  /// threads are done.
  const std::string &note() const { return Note; }

private:
  std::vector<Architecture> Given;
  std::function<std::string()> AskGpu;
  std::once_flag HasAsked;
  std::string Fallback, Note;
};

} // namespace fpin

#endif
