#include "rewriters/cuda/ClangFormat.h"
#include "clang/Format/Format.h"
#include "clang/Tooling/Inclusions/HeaderIncludes.h"

using namespace clang;

namespace fpin {

std::optional<std::string> formatChanges(StringRef Path, StringRef Text,
                                         ArrayRef<Span> Changed) {
  std::optional<format::FormatStyle> Style = llvm::expectedToOptional(
      format::getStyle("file", Path, "none", Text, nullptr,
                       /*AllowUnknownOptions=*/true,
                       [](const llvm::SMDiagnostic &, void *) {}));
  if (!Style || Style->DisableFormat)
    return std::nullopt;
  // These options change tokens, and fpin was asked to change layout at most.
  Style->QualifierAlignment = format::FormatStyle::QAS_Leave;
  Style->InsertBraces = Style->RemoveBracesLLVM = Style->RemoveSemicolon =
      false;
  Style->InsertNewlineAtEOF = Style->FixNamespaceComments = false;
  Style->RemoveParentheses = format::FormatStyle::RPS_Leave;
  Style->LineEnding = lineEndingOf(Text) == "\n" ? format::FormatStyle::LE_LF
                                                 : format::FormatStyle::LE_CRLF;
  std::vector<tooling::Range> Ranges;
  for (Span S : Changed)
    if (!S.empty())
      Ranges.emplace_back(S.Begin, S.End - S.Begin);
  if (Ranges.empty())
    return Text.str();

  // clang-format also touches the neighbours of a line. Only the space between
  // the tokens of a changed line may change here, not its indentation.
  tooling::Replacements Inside;
  for (const tooling::Replacement &R :
       format::reformat(*Style, Text, Ranges, Path))
    if (llvm::any_of(Changed, [&](Span S) {
          unsigned First =
              lineStart(Text, S.Begin) + indentationAt(Text, S.Begin).size();
          size_t Last =
              std::min(Text.find_first_of("\r\n", S.End), Text.size());
          return !S.empty() && First < R.getOffset() &&
                 R.getOffset() + R.getLength() < Last;
        }))
      llvm::consumeError(Inside.add(R));
  return llvm::expectedToOptional(tooling::applyAllReplacements(Text, Inside))
      .value_or(Text.str());
}

unsigned placeForInclude(StringRef Path, StringRef Text) {
  unsigned Mark = Text.starts_with(ByteOrderMark) ? ByteOrderMark.size() : 0;

  std::optional<tooling::Replacement> Insertion =
      tooling::HeaderIncludes(Path, Text.drop_front(Mark), {})
          .insert("~", /*IsAngled=*/false, tooling::IncludeDirective::Include);
  unsigned Offset = Mark + (Insertion ? Insertion->getOffset() : 0);
  // That is a place within the block. Some headers insist on coming first.
  for (StringRef Rest = Text.substr(Offset).ltrim();
       Rest.starts_with("#include") && Rest.contains('\n');
       Rest = Rest.ltrim()) {
    StringRef Line = Rest.split('\n').first;
    if (Line.count("/*") != Line.count("*/"))
      break;
    Rest = Rest.split('\n').second;
    Offset = Text.size() - Rest.size();
  }
  return Offset;
}

} // namespace fpin
