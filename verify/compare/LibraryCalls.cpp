#include "verify/compare/LibraryCalls.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace fpin {

SmallVector<StringRef> libraryCallsIn(StringRef Statement) {
  const Regex Call(
      "(^|[^[:alnum:]_])((a?(sin|cos|tan)h?|(sin|cos|sincos)pi|sincos|atan2|"
      "exp(2|10|m1)?|log(2|10|1p)?|pow|r?cbrt|erfc?(inv|x)?|r?hypot|[lt]gamma|"
      "normcdf(inv)?|[jy][01n])f?) *\\(");
  SmallVector<StringRef> Names, Parts;
  for (; Call.match(Statement, &Parts);
       Statement = Statement.drop_front(Parts[2].end() - Statement.begin()))
    if (!is_contained(Names, Parts[2]))
      Names.push_back(Parts[2]);
  return Names;
}

} // namespace fpin
