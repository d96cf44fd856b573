// Runs the command of --run, once, and takes down what it launches.
#ifndef FPIN_TOOLS_LAUNCHES_PROGRAMRUN_H
#define FPIN_TOOLS_LAUNCHES_PROGRAMRUN_H

#include "tools/cli/Invocation.h"
#include "verify/compile/TritonBuild.h"

namespace fpin {

/// Returns Triton's specialisations, and leaves the launches of enrolled CUDA
/// kernels with \p Run. \p Modules is the folder of fpin's Python side; empty
/// if Triton is of no interest.
llvm::Expected<std::vector<Specialisation>>
runProgram(Invocation &Run, const std::string &Modules);

/// Call it once all kernels are enrolled. It runs the command if Triton's
/// planner has not, and reports the launch file's entries that met no kernel.
llvm::Error finishLaunches(Invocation &Run);

} // namespace fpin

#endif
