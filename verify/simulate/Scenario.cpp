#include "verify/simulate/Scenario.h"
#include "verify/compile/Compiled.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

std::string describe(const Sizes &Chosen) {
  return join(map_range(Chosen,
                        [](const auto &Each) {
                          return Each.first + " = " + itostr(Each.second);
                        }),
              ", ");
}

Expected<const KernelCode &> KernelCodes::of(Compiled &Built,
                                             const ptx::Function &Kernel) {
  if (auto It = Known.find(&Kernel); It != Known.end())
    return It->second;
  KernelCode Code{.Module = &Built.ptx(), .Kernel = &Kernel, .Origin = &Built};
  for (const ptx::Function *F : reachOf(Built.ptx(), Kernel).Functions) {
    FPIN_TRY(Why, Built.whyUnlisted(*F));
    if (Why)
      return refuse(Why.Kind, Why.Message);
    FPIN_TRY(Accounted, Built.subject(*F));
    Code.Ptxas[F] = &Accounted.Ptxas;
  }
  return Known[&Kernel] = std::move(Code);
}

} // namespace fpin
