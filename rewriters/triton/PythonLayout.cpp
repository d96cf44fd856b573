#include "rewriters/triton/PythonLayout.h"
#include "support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace fpin {
namespace {

/// \p Text with `_` for what is in a string, and blanks for each comment.
std::string codeOf(StringRef Text) {
  std::string Code = Text.str();
  for (size_t At = 0; (At = Text.find_first_of("#\"'", At)) < Text.size();) {
    bool IsComment = Text[At] == '#';
    StringRef Quote = Text.substr(At, 3);
    if (!all_equal(Quote))
      Quote = Quote.take_front();
    size_t End = At + Quote.size();
    while (!IsComment && End < Text.size() &&
           !Text.substr(End).starts_with(Quote))
      End += 1 + (Text[End] == '\\');
    End = std::min(IsComment ? Text.find_first_of("\r\n", At)
                             : End + Quote.size(),
                   Text.size());
    for (; At < End; ++At)
      if (Text[At] != '\n')
        Code[At] = IsComment ? ' ' : '_';
  }
  return Code;
}

int nestingOf(char C) {
  return StringRef("([{").contains(C) - StringRef(")]}").contains(C);
}

/// Lays out one line, which has no comment.
class Breaker {
public:
  Breaker(StringRef Text, StringRef Code, StringRef Ending, unsigned Limit)
      : Text(Text), Code(Code), Ending(Ending), Limit(Limit) {}

  /// Inside brackets, a line may end at any operator.
  std::string fit(Span Part, const std::string &Indent, bool IsInBrackets,
                  StringRef Tail = "") const {
    Part = trimmed(Part);
    if (Indent.size() + Part.in(Text).size() + Tail.size() <= Limit)
      return Indent + Part.in(Text).str() + Tail.str();
    std::string Inner = Indent + "    ";
    std::vector<unsigned> Cuts = loosestJoints(Part);
    if (IsInBrackets && !Cuts.empty()) {
      SmallVector<std::string> Lines;
      Cuts.push_back(Part.End);
      for (unsigned Begin = Part.Begin; unsigned End : Cuts)
        Lines.push_back(fit({std::exchange(Begin, End), End}, Indent, true,
                            End == Part.End ? Tail : ""));
      return join(Lines, Ending);
    }
    std::optional<unsigned> Value = IsInBrackets ? std::nullopt : valueIn(Part);
    if (Value && !loosestJoints({*Value, Part.End}).empty())
      return Indent + Text.slice(Part.Begin, *Value).str() + "(" + Ending +
             fit({*Value, Part.End}, Inner, true) + Ending + Indent + ")";
    Span Body = widestBrackets(Part);
    if (Body.empty())
      return Indent + Part.in(Text).str() + Tail.str();
    bool IsList = !outside(Body, {", "}).empty();
    bool GetsComma = IsList && Inner.size() + Body.in(Text).size() > Limit;
    return Indent + Text.slice(Part.Begin, Body.Begin).str() + Ending +
           fit(Body, Inner, true, GetsComma ? "," : "") + Ending +
           fit({Body.End, Part.End}, Indent, IsInBrackets, Tail);
  }

private:
  Span trimmed(Span Part) const {
    StringRef Kept = Part.in(Text).trim();
    unsigned Begin = Kept.data() - Text.data();
    return {Begin, Begin + static_cast<unsigned>(Kept.size())};
  }

  /// Where one of \p Words starts, in no bracket that \p Part opens.
  std::vector<unsigned> outside(Span Part, ArrayRef<StringRef> Words) const {
    std::vector<unsigned> Found;
    int Depth = 0;
    for (unsigned At = Part.Begin; At < Part.End; ++At) {
      Depth = std::max(0, Depth + nestingOf(Code[At]));
      if (!Depth && any_of(Words, [&](StringRef Word) {
            return Code.slice(At, Part.End).starts_with(Word);
          }))
        Found.push_back(At);
    }
    return Found;
  }

  /// Each is just after a comma, or just before an operator.
  std::vector<unsigned> loosestJoints(Span Part) const {
    static const std::vector<StringRef> Kinds[] = {
        {", "},  {" if ", " else "}, {" | "},
        {" & "}, {" + ", " - "},     {" * ", " / "}};
    for (ArrayRef<StringRef> Words : Kinds)
      if (std::vector<unsigned> Found = outside(Part, Words); !Found.empty()) {
        for (unsigned &At : Found)
          ++At;
        return Found;
      }
    return {};
  }

  /// The start of what a whole statement assigns or returns.
  std::optional<unsigned> valueIn(Span Part) const {
    int Depth = 0;
    for (char C : Part.in(Code))
      Depth += nestingOf(C);
    std::vector<unsigned> Found = outside(Part, {"= ", "return "});
    if (Depth || Found.empty() || !outside(Part, {":", ";", "\\"}).empty())
      return std::nullopt;
    return Code.find(' ', Found[0]) + 1;
  }

  /// The inside of the widest pair; empty if there is none worth its lines.
  Span widestBrackets(Span Part) const {
    constexpr size_t MinWidth = 12;
    std::vector<unsigned> Open;
    Span Widest;
    for (unsigned At = Part.Begin; At < Part.End; ++At)
      if (nestingOf(Code[At]) > 0)
        Open.push_back(At + 1);
      else if (nestingOf(Code[At]) < 0 && !Open.empty()) {
        if (At - Open.back() >= std::max(MinWidth, Widest.in(Text).size()))
          Widest = {Open.back(), At};
        Open.pop_back();
      }
    return Widest;
  }

  StringRef Text, Code;
  std::string Ending;
  unsigned Limit;
};

} // namespace

unsigned pythonColumnLimit(StringRef Path, StringRef Text) {
  static const Regex Setting("^(max[-_])?line[-_]length *= *([0-9]+)",
                             Regex::Newline);
  for (StringRef Up = sys::path::parent_path(Path); !Up.empty();
       Up = sys::path::parent_path(Up))
    for (const char *Name : {".ruff.toml", "ruff.toml", "pyproject.toml",
                             ".flake8", "setup.cfg", "tox.ini"}) {
      std::string Settings =
          expectedToOptional(readFile((Up + "/" + Name).str())).value_or("");
      unsigned Limit = 0;
      if (SmallVector<StringRef> Parts;
          Setting.match(Settings, &Parts) && to_integer(Parts[2], Limit))
        return Limit;
    }
  return columnLimitOf(Text);
}

bool breaksOutsideBrackets(StringRef Expression) {
  int Depth = 0;
  return any_of(codeOf(Expression), [&](char C) {
    Depth += nestingOf(C);
    return C == '\n' && !Depth;
  });
}

std::string breakPythonLines(StringRef Text, StringRef Original,
                             unsigned Limit) {
  std::string Code = codeOf(Text), Result;
  StringSet<> Authors(from_range, split(Original, '\n'));
  Breaker Lines(Text, Code, lineEndingOf(Text), Limit);
  int Depth = 0;
  for (unsigned Begin = 0; Begin < Text.size();) {
    StringRef Line = Text.substr(Begin).split('\n').first;
    StringRef Own = StringRef(Code).substr(Begin, Line.size()).rtrim();
    unsigned End = Begin + Own.size();
    bool IsBroken = Own.size() > Limit && !Authors.contains(Line);
    if (IsBroken)
      Result += Lines.fit({Begin, End}, Own.take_while(isSpace).str(), Depth);
    Result += Text.slice(IsBroken ? End : Begin, Begin + Line.size() + 1);
    for (char C : Own)
      Depth += nestingOf(C);
    Begin += Line.size() + 1;
  }
  return Result;
}

} // namespace fpin
