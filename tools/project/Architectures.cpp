#include "tools/project/Architectures.h"

using namespace llvm;

namespace fpin {

std::string ArchitectureChoice::fallback() {
  std::call_once(HasAsked, [&] {
    std::string Local = AskGpu();
    Fallback = Local.empty() ? "sm_90" : Local;
    Note =
        Fallback +
        (Local.empty() ? ", the default without a GPU" : ", the local GPU's") +
        "; --arch chooses others";
  });
  return Fallback;
}

std::vector<std::string> ArchitectureChoice::names() {
  std::vector<std::string> Names;
  Names.reserve(Given.size());
  for (const Architecture &Each : Given)
    Names.push_back(Each.Real);
  return Names.empty() ? std::vector{fallback()} : Names;
}

} // namespace fpin
