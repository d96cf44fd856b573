#include "verify/compile/NvccFlags.h"
#include "support/Files.h"
#include "gtest/gtest.h"

using namespace fpin;
using llvm::cantFail;

namespace {

using FlagWords = std::vector<std::string>;

NvccFlags flagsOf(llvm::StringRef Line, llvm::StringRef Directory = "/") {
  return cantFail(NvccFlags::parse(splitNvccWords(Line), Directory));
}

FlagWords machinesOf(llvm::StringRef Line) {
  FlagWords Names;
  for (const Architecture &Each : flagsOf(Line).Architectures)
    Names.push_back(Each.Real);
  return Names;
}

TEST(NvccFlags, EverySpellingOfTwoTargetsGivesBoth) {
  for (const char *Line :
       {"-arch=compute_80 -code=sm_80,sm_90",
        "-arch compute_80 -code=sm_80 --gpu-code sm_90",
        "-gencode arch=compute_80,code=[sm_80,sm_90]",
        "-gencode=arch=compute_80,code=\"sm_80,sm_90\"",
        ("-gencode code=sm_80,arch=compute_80 "
         "--generate-code=code=[compute_90,sm_90],arch=compute_90")})
    EXPECT_EQ(machinesOf(Line), (FlagWords{"sm_80", "sm_90"})) << Line;
}

TEST(NvccFlags, ATargetWithoutMachineCodeIsInTheList) {
  NvccFlags Read = flagsOf("-gencode arch=compute_80,code=sm_80 "
                           "-gencode arch=compute_90,code=compute_90");
  EXPECT_EQ(Read.Virtuals, (std::set<std::string>{"compute_80", "compute_90"}));
  EXPECT_EQ(Read.WithoutMachineCode, FlagWords{"compute_90"});
}

TEST(NvccFlags, HalfAGencodeIsAnError) {
  EXPECT_TRUE(llvm::errorToBool(
      NvccFlags::parse({"-gencode", "code=sm_90"}, "/").takeError()));
}

TEST(NvccFlags, WhatLeavesTheCodeAloneGoesWithItsValue) {
  EXPECT_EQ(flagsOf("-t2 -t 2 --threads=0 --keep -l cublas -L lib -O3 -o k.o "
                    "-Xcompiler -o")
                .Flags,
            (FlagWords{"-O3", "-Xcompiler", "-o"}));
}

TEST(NvccFlags, AnOptionsFileLosesOnlyDoubleQuotes) {
  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  cantFail(writeFile(Scratch / "flags", "-DMODE='f'\n\"-DSUM=1 + 2\""));
  EXPECT_EQ(flagsOf("-optf flags", Scratch.path()).Flags,
            (FlagWords{"-DMODE='f'", "-DSUM=1 + 2"}));
}

} // namespace
