// The text of what `audit` finds, which `explain` prints too.
#ifndef FPIN_TOOLS_REPORT_TEXTAUDIT_H
#define FPIN_TOOLS_REPORT_TEXTAUDIT_H

#include "tools/report/Report.h"

namespace fpin {

void printAudit(const Audit &Found, llvm::raw_ostream &Out);
void printAuditConclusion(const Report &R, llvm::raw_ostream &Out);

} // namespace fpin

#endif
