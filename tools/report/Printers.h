// Prints a report in each format.
#ifndef FPIN_TOOLS_REPORT_PRINTERS_H
#define FPIN_TOOLS_REPORT_PRINTERS_H

#include "tools/report/Report.h"

namespace fpin {

/// Everything but the errors, which go to another stream.
void printText(const Report &R, llvm::raw_ostream &Out);
void printErrors(const Report &R, llvm::raw_ostream &Out);
void printSarif(const Report &R, llvm::raw_ostream &Out);
void printJson(const Report &R, llvm::raw_ostream &Out);

} // namespace fpin

#endif
