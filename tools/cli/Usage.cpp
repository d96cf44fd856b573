// What `fpin --help` prints.
#include "tools/cli/Options.h"

llvm::StringRef fpin::usage() {
  return R"(fpin makes a GPU compiler's silent fusions explicit, and shows that no bit changed.

usage: fpin check   [PATH...]   list what the compiler fuses
       fpin fix     [PATH...]   rewrite those sites in place
       fpin verify  OLD NEW     compare two versions of a file or a folder, or two .ptx
       fpin verify  --git REV   compare the work tree with a revision
       fpin audit   [PATH...]   list all that the source leaves open
       fpin explain FILE:LINE   show what one expression became, and why
       fpin launches [PATH...]  print a first launch file for CUDA kernels
       fpin batch   LIST...     make a patch for each checkout, and one report
       fpin mcp     [ROOT]      serve a coding agent on standard input and output
       fpin rules               list the rules
       fpin doctor              show the tools that were found

rules:
  --rule NAME           default: fma
  --rules FILE          run your own, from a YAML file
  --unsafe-fixes        let double-promotion narrow, which changes bits

builds:
  -p BUILD_DIR          take flags from compile_commands.json or build.ninja
  --arch sm_90[,...]    default: the build's, else the local GPU's, else sm_90
  --reference fused     the reference is the same build with fusion on
  -- FLAGS...           more nvcc flags

Triton:
  --run 'COMMAND'       record the specialisations that it launches
  --recording FILE      where they are kept; default: fpin-recording.json
  --signature 'KERNEL=*fp32:16,i32,512'
                        give one by hand; may be repeated
  --python PATH         the Python that has your Triton; default: python3

check, fix, verify and explain:
  --stdin-filename FILE read that file's text from standard input
  --root FOLDER         report on and write nothing outside it

check and fix:
  --hook                skip what has no kernel, and fail only on what fix can pin
  --since REV           only the sites that are new since this git revision
  --kernel NAME         only the sites that this kernel uses; may be repeated
  --details             list every site and kernel, however many there are
  --export-fixes FILE   write the edits for clang-apply-replacements

check:
  --quick               list candidates from the source alone; imports nothing
  --write-baseline      accept today's sites, so that later checks pass over them
  --baseline FILE       where they are kept; default: fpin-baseline.json
  --no-baseline         report them all the same

fix:
  --fusion-off          write only what lets a file be built with fusion off
  --settle              let every file be built so, and list what changes once
  --new-python PATH     keep the bits under this Python's Triton as well
  --diff                print the patch, and write nothing
  --patch FILE          put the patch there instead
  --at FILE:LINE[:COL]  rewrite only the sites there; may be repeated
  --rounds N            where edits are refused, rebuild up to N more times (3)
  --allow-unproven      also write edits that are neither proved nor refuted
  --infer               also write on Triton signatures that fpin inferred
  --helper-path FILE    where the helper file goes
  --inline-helpers      put helpers in the edited file
  --no-helpers          leave alone the sites that need one

verify:
  --pair OLD=NEW        compare two kernels of different names, in one file or two
  --pinned              also build NEW with fusion off
  --new-flags 'FLAGS'   build NEW with these nvcc flags as well
  --new-nvcc PATH       build NEW with this compiler
  --new-python PATH     build NEW with this Python's Triton; with these three,
                        one path may stand for both OLD and NEW

fix and verify:
  --run 'COMMAND'       run both versions on its CUDA and Triton launches
  --run-memory SIZE     the most that those may take; default: 4G
  --launches FILE       run them on the launches that this file declares
  --bundle FILE         write the GPU run for fpin-runner to do elsewhere

batch (also takes those options of fix that suit any checkout):
  --out FOLDER          default: fpin-batch; a killed run resumes from there
  --ray ADDRESS         spread the work over a Ray cluster

all:
  --format text|json|sarif
  --config FILE         default: the nearest .fpin.yaml; --no-config reads none
  --timeout SECONDS     for each step of a compile; default: 1800
  --gpu auto|on|off     use the local GPU; fix and verify also run on it
  --progress auto|lines|off
  -j N                  default: one thread for each core

exit status: 0 nothing left to do, or equal; 1 sites found or left, or differs;
2 error; 3 verify ended unproven
)";
}
