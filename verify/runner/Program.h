// One build of a job's kernel, loaded on the GPU.
#ifndef FPIN_VERIFY_RUNNER_PROGRAM_H
#define FPIN_VERIFY_RUNNER_PROGRAM_H

#include "verify/bundle/Bundle.h"
#include "verify/runner/Driver.h"

namespace fpin::runner {

class LoadedProgram {
public:
  LoadedProgram(Driver &Gpu, const bundle::Bundle &B, const bundle::Program &P)
      : Gpu(Gpu), Module(Gpu.loadModule(B.Cubins[P.Cubin])),
        Kernel(Gpu.function(Module, P.Kernel)) {
    for (const std::string &Name : P.Variables) {
      DeviceRange Range = Variables.emplace_back(Gpu.variable(Module, Name));
      Gpu.download(Initial.emplace_back(Range.Size, '\0').data(), Range.Address,
                   Range.Size);
    }
  }
  LoadedProgram(const LoadedProgram &) = delete;
  ~LoadedProgram() {
    // During an error the process is about to end, and a kernel may still run.
    if (!std::uncaught_exceptions())
      Gpu.attempt("cuModuleUnload", Module);
  }

  Driver &Gpu;
  Handle Module, Kernel;
  /// By the job's variables.
  std::vector<DeviceRange> Variables;
  std::vector<std::string> Initial;
};

} // namespace fpin::runner

#endif
