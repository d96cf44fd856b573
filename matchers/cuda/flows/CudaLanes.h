// Tells the operators that work on a small vector class lane by lane.
#ifndef FPIN_MATCHERS_CUDA_FLOWS_CUDALANES_H
#define FPIN_MATCHERS_CUDA_FLOWS_CUDALANES_H

#include "matchers/cuda/ast/CudaAst.h"

namespace fpin {

/// The two to four floats, or doubles, that are all that \p Type holds, such as
/// ".x" or ".e[0]"; nothing for any other type.
std::vector<std::string> lanesOf(clang::QualType Type);

/// Whether \p E calls an operator, and each lane of its result is that operator
/// on the same lane of each operand. A number serves all lanes.
bool worksByLane(const clang::Expr *E, const Spelling &Text);

/// For a sum that works by lane, in the function \p Holder.
LaneClass laneClassOf(const clang::CXXOperatorCallExpr &Sum,
                      const clang::FunctionDecl &Holder, const Spelling &Text);

} // namespace fpin

#endif
