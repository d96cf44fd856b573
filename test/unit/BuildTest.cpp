#include "verify/compile/Compiled.h"
#include "verify/compile/NvccBuild.h"
#include "verify/compile/Toolchain.h"
#include "gtest/gtest.h"

using namespace fpin;
using llvm::cantFail;

namespace {

TEST(Build, ReplayGivesWhatNvccGives) {
  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  cantFail(writeFile(Scratch / "k.cu",
                     "__constant__ float c[2] = {1, 2};\n"
                     "__global__ void k(float *y) { y[0] = y[1] / "
                     "c[threadIdx.x] - expf(y[2]) * y[3]; }"));
  std::string Nvcc = cantFail(findNvcc());
  Cache None("");
  NvccBuild B =
      cantFail(NvccBuild::create({Scratch / "k.cu",
                                  Scratch.path(),
                                  Nvcc,
                                  {"--use_fast_math"},
                                  cantFail(Architecture::parse("sm_90"))},
                                 None));

  for (auto [Switch, Flag] : {std::pair{Fusion::AsConfigured, "--fmad=true"},
                              {Fusion::Off, "--fmad=false"}}) {
    cantFail(runChecked(
        {{Nvcc, "-cubin", "-arch=sm_90", "--use_fast_math", Flag, "k.cu"},
         Scratch.path()}));
    Cubin Want =
        cantFail(Cubin::parse(cantFail(readFile(Scratch / "k.cubin"))));
    Compiled Got = cantFail(Compiled::create(B, {}, {Switch}));
    EXPECT_NE(Want.codeOf("_Z1kPf"), "");
    EXPECT_TRUE(Got.cubin().hasSameCodeAs(Want)) << Flag;
    EXPECT_EQ(Got.cubin().sharedData(), Want.sharedData());
    EXPECT_GT(Got.cubin().costOf("_Z1kPf").Registers, 0U);
  }
}

} // namespace
