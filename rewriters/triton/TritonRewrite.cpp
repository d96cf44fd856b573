// Rewrites one Python file, and gives it the helpers that it calls.
#include "rewriters/Rewrite.h"
#include "rewriters/triton/TritonFma.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

constexpr StringLiteral InlineHelpersEnd = "# End of fpin's helpers.";

static void addInlineHelpers(const HelperSet &Wanted, unsigned ImportAt,
                             EditSet &Edits) {
  StringRef Source = Edits.source();
  std::string Text = missingTritonHelpers(Wanted, Source, "fpin_");
  size_t Last = Source.rfind(InlineHelpersEnd);
  if (Last == StringRef::npos)
    Text = "\n" + Text + InlineHelpersEnd.str() + "\n";
  Edits.insert(Last == StringRef::npos ? ImportAt : Last,
               withLineEndings(Text, lineEndingOf(Source)));
}

Error rewriteTriton(ArrayRef<const Decision *> Decisions,
                    const HelperModule *Module, EditSet &Edits,
                    HelperSet &Helpers) {
  TritonFmaRewriter Rule(Edits, Module ? "fpin." : "fpin_");
  for (const Decision *D : Decisions)
    Rule.announce(*D->Where, D->What);
  for (const Decision *D : Decisions)
    FPIN_CHECK(Rule.rewrite(*D->Where, D->What));
  Rule.finish();
  Helpers = Rule.helpers();
  if (Helpers.empty())
    return Error::success();
  unsigned ImportAt = Decisions[0]->Where->Triton->ImportAt;
  if (!Module)
    addInlineHelpers(Helpers, ImportAt, Edits);
  else if (!Edits.source().contains(Module->Import))
    Edits.insert(ImportAt, Module->Import + lineEndingOf(Edits.source()).str());
  return Error::success();
}

} // namespace fpin
