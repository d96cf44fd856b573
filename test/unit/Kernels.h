// A kernel around a few lines of PTX, for the tests of the prover.
#ifndef FPIN_TEST_UNIT_KERNELS_H
#define FPIN_TEST_UNIT_KERNELS_H

#include "verify/isa/Ptx.h"

namespace fpin {

/// The body finds three loaded floats in a, b and c, and leaves its result in
/// r.
inline std::unique_ptr<ptx::Module> kernelWith(const std::string &Body) {
  return llvm::cantFail(ptx::Module::parse(ptx::oneStatementPerLine(R"(
.version 8.0
.target sm_90
.shared .align 4 .b8 tile[64];
.visible .entry k(.param .u64 p0, .param .u64 p1, .param .u32 p2) {
  .reg .pred p, q; .reg .f32 a, b, c, r, t, u; .reg .b32 i, j, n; .reg .b64 out, in, w;
  ld.param.u64 out, [p0]; ld.param.u64 in, [p1]; ld.param.u32 n, [p2];
  ld.global.f32 a, [in]; ld.global.f32 b, [in+4]; ld.global.f32 c, [in+8];
  mov.f32 r, a; mov.u32 i, 0; setp.gt.f32 p, a, b;
  )" + Body + "\n st.global.f32 [out], r; ret; }")));
}

} // namespace fpin

#endif
