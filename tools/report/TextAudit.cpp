#include "tools/report/TextAudit.h"
#include "tools/report/TextConclusion.h"
#include "tools/report/TextDetails.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace fpin {

void printAudit(const Audit &Found, raw_ostream &Out) {
  for (const Opening &Each : Found.Openings) {
    Out << Each.Where.str() << ": warning: " << Each.Message << " ["
        << nameOf(Each.Kind) << "]\n";
    if (Each.Where.Line)
      Out << format_decimal(Each.Where.Line, 5) << " | "
          << brief(Each.SourceLine, 160) << "\n";
    Out << "      = in " << listed({Each.Kernels.begin(), Each.Kernels.end()})
        << "; what to do: " << Each.Advice << "\n";
  }
  for (const Tuning &Each : Found.Tunings) {
    Out << "\n"
        << displayPath(Each.File) << ": the configs of " << Each.Kernel << " <"
        << Each.Signature << ">"
        << (Each.Classes.size() == 1
                ? " all give the same bits\n"
                : " make " + utostr(Each.Classes.size()) +
                      " classes, each with its own bits\n");
    for (auto [Number, Class] : enumerate(Each.Classes)) {
      Out << "  class " << Number + 1
          << (!Number ? ""
                      : (Class.Differs ? " differs from the first: "
                                       : " may differ from the first: ") +
                            brief(Class.Why, 300))
          << "\n";
      for (const std::string &Config : Class.Configs)
        Out << "    " << Config << "\n";
    }
  }
}

void printAuditConclusion(const Report &R, raw_ostream &Out) {
  std::map<Opening::KindType, size_t> Counts;
  for (const Opening &Each : R.Audited.Openings)
    ++Counts[Each.Kind];
  Out << "Found " << counted(R.Audited.Openings.size(), "open place");
  ListSeparator Comma;
  for (auto [Kind, Count] : Counts)
    Out << (Kind == Counts.begin()->first ? ": " : "") << Comma << Count << " "
        << nameOf(Kind);
  Out << exceptionsTo(R) << ".\n";
}

} // namespace fpin
