#include "rewriters/triton/TritonBranches.h"
#include "rewriters/triton/PythonLayout.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {

Snippet expressionOf(const Branches &All) {
  Snippet Result = All.back().Value;
  for (const Branch &Each : drop_begin(reverse(All)))
    Result = Each.Value + " if " + Each.Test + " else " + Result;
  return Result;
}

std::string statementOf(const Branches &All, const StatementFrame &Around,
                        const EditSet &Edits, StringRef Indentation,
                        unsigned Limit) {
  auto With = [&](const Snippet &Value) {
    return onOneLine(Around.Head + Edits.render(Value) + Around.Tail);
  };
  if (std::string Line = With(expressionOf(All));
      All.size() == 2 && StringRef(Around.Head).ends_with("= ") &&
      Around.Tail.empty() && StringRef(Line).count(" else ") == 1 &&
      Indentation.size() + Line.size() <= Limit)
    return Line;
  std::string Break = (lineEndingOf(Edits.source()) + Indentation).str(), Text;
  for (const Branch &Each : All)
    Text += (&Each == &All.back() ? Break + "else"
                                  : (Text.empty() ? "if " : Break + "elif ") +
                                        onOneLine(Edits.render(Each.Test))) +
            ":" + Break + indentationStep(Indentation).str() + With(Each.Value);
  return Text;
}

} // namespace fpin
