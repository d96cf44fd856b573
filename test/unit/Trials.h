// Runs two kernels of Kernels.h as whole launches.
#ifndef FPIN_TEST_UNIT_TRIALS_H
#define FPIN_TEST_UNIT_TRIALS_H

#include "test/unit/Kernels.h"
#include "verify/prover/Proof.h"
#include "verify/simulate/Trial.h"

namespace fpin {

/// In one block of so many threads, with `n` at 3.
inline Trial trialOf(const Subject &Old, const Subject &New,
                     uint64_t Threads = 1) {
  using Argument = Script::Argument;
  std::array<KernelCode, 2> Codes;
  std::array<Script, 2> Scripts;
  for (auto [Of, Code, Own] :
       llvm::zip(std::array{&Old, &New}, Codes, Scripts)) {
    Code = {&Of->Module, &Of->Function, {{&Of->Function, &Of->Ptxas}}};
    Own = {{{"out", "f32"}, {"in", "f32"}},
           {Script::Launch{&Code,
                           {1, 1, 1},
                           {Threads, 1, 1},
                           0,
                           {{0, 0, 8, Argument::Pointer, 0, "out"},
                            {1, 0, 8, Argument::Pointer, 0, "in"},
                            {2, 0, 4, Argument::Number, 3}}}}};
  }
  Routines Code;
  TrialOptions Options{.SearchBudget = 100'000, .IsHopper = true};
  return runTrial(Scripts, Code, Options);
}

} // namespace fpin

#endif
