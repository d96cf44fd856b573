#include "rewriters/triton/PythonLayout.h"
#include "support/Files.h"
#include "llvm/ADT/Sequence.h"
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

int nestingOf(StringRef Code) {
  int Depth = 0;
  for (char C : Code)
    Depth += nestingOf(C);
  return Depth;
}

/// Whether the innermost bracket that \p Text leaves open is a call's.
bool leavesCallOpen(StringRef Text) {
  std::string Code = codeOf(Text);
  int Depth = 0;
  for (size_t At : reverse(seq<size_t>(Code.size()))) {
    Depth += nestingOf(Code[At]);
    if (Depth > 0)
      return Code[At] == '(' && At && isNameCharacter(Code[At - 1]);
  }
  return false;
}

/// Lays out one line, which has no comment.
class Breaker {
public:
  Breaker(StringRef Text, StringRef Ending, unsigned Limit)
      : Text(Text), Code(codeOf(Text)), Ending(Ending), Limit(Limit) {}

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
    std::optional<Span> Value = IsInBrackets ? std::nullopt : valueIn(Part);
    size_t Joints = Value ? loosestJoints(*Value).size() : 0;
    Span Body = widestBrackets(Part);
    // One operator can stay on the first line, before the call that ends it.
    bool IsBeforeCall = Joints == 1 && Body.End + 1 == Part.End &&
                        isNameCharacter(Code[Body.Begin - 2]) &&
                        Indent.size() + Body.Begin - Part.Begin <= Limit &&
                        Inner.size() + Value->in(Text).size() > Limit;
    if (Joints && !IsBeforeCall)
      return Indent + Text.slice(Part.Begin, Value->Begin).str() + "(" +
             Ending + fit(*Value, Inner, true) + Ending + Indent + ")" +
             Text.slice(Value->End, Part.End).str();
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
            return Span{At, Part.End}.in(Code).starts_with(Word);
          }))
        Found.push_back(At);
    }
    return Found;
  }

  /// Each is just after a comma, or just before an operator.
  std::vector<unsigned> loosestJoints(Span Part) const {
    static const std::vector<StringRef> Kinds[] = {
        {", "},  {" if ", " else "}, {" or "},      {" and "}, {" | "},
        {" & "}, {" + ", " - "},     {" * ", " / "}};
    for (ArrayRef<StringRef> Words : Kinds)
      if (std::vector<unsigned> Found = outside(Part, Words); !Found.empty()) {
        for (unsigned &At : Found)
          ++At;
        return Found;
      }
    return {};
  }

  /// What a whole statement assigns, returns or tests.
  std::optional<Span> valueIn(Span Part) const {
    StringRef Own = Part.in(Code);
    if (nestingOf(Own) || !outside(Part, {";", "\\"}).empty())
      return std::nullopt;
    auto After = [&](unsigned At) -> unsigned {
      return Code.find(' ', At) + 1;
    };
    if ((Own.starts_with("if ") || Own.starts_with("elif ")) &&
        Own.ends_with(":"))
      return Span{After(Part.Begin), Part.End - 1};
    std::vector<unsigned> Found = outside(Part, {"= ", "return "});
    if (Found.empty() || !outside(Part, {":"}).empty())
      return std::nullopt;
    return Span{After(Found[0]), Part.End};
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

  StringRef Text;
  std::string Code, Ending;
  unsigned Limit;
};

/// Lays out the changed lines of one file.
class Layout {
public:
  Layout(StringRef Original, unsigned Limit)
      : Authors(from_range, split(Original, '\n')),
        Ending(lineEndingOf(Original)), Limit(Limit) {}

  /// Takes apart `if a: b; c` where it has gained a statement, or is too long.
  std::string separateStatements(StringRef Text) const {
    std::string Code = codeOf(Text), Result;
    for (size_t Begin = 0, End = 0; Begin < Text.size(); Begin = End) {
      // The colon of a header and the semicolons, in no bracket.
      std::vector<size_t> Cuts;
      StringRef Word = StringRef(Code).substr(Begin).ltrim(" \t").take_while(
          isNameCharacter);
      bool HasHeader =
          is_contained({"if", "elif", "else", "for", "while", "with"}, Word);
      for (int Depth = 0; End < Text.size();) {
        char C = Code[End++];
        Depth += nestingOf(C);
        if (!Depth && (C == ';' || (C == ':' && HasHeader && Cuts.empty())))
          Cuts.push_back(End);
        if (C == '\n' && !Depth &&
            !StringRef(Code).slice(Begin, End).rtrim().ends_with("\\"))
          break;
      }
      erase_if(Cuts, [&](size_t At) {
        return StringRef(Code).slice(At, End).trim().empty();
      });
      if (none_of(split(Text.slice(Begin, End), '\n'), [&](StringRef Line) {
            return !Line.empty() && !Authors.contains(Line) &&
                   (Line.contains(StatementSeparator) ||
                    Line.rtrim().size() > Limit);
          }))
        Cuts.clear();
      std::string Indent = indentationAt(Text, Begin).str();
      if (HasHeader)
        Indent += indentationStep(Indent);
      for (size_t At : Cuts) {
        Result += Text.slice(Begin, At).rtrim("; ").str() + Ending + Indent;
        Begin = Text.find_first_not_of(" \t\f", At);
      }
      Result += Text.slice(Begin, End);
    }
    return Result;
  }

  std::string breakLines(StringRef Text) const {
    std::string Code = codeOf(Text), Result;
    int Depth = 0;
    for (size_t Begin = 0, End = 0; Begin < Text.size(); Begin = End + 1) {
      End = std::min(Text.find('\n', Begin), Text.size());
      StringRef Line = Text.slice(Begin, End);
      StringRef Own = StringRef(Code).slice(Begin, End).rtrim();
      size_t Done = Begin;
      if (Line.rtrim().size() > Limit && !Own.empty() &&
          !Authors.contains(Line)) {
        std::string Indent = Own.take_while(isSpace).str();
        End = endOfGroup(Text, Code, Begin, End);
        Done = Begin + StringRef(Code).slice(Begin, End).rtrim().size();
        StringRef Kept = Text.slice(Begin, Done),
                  Comment = Text.slice(Done, End).rtrim();
        StringRef Above = StringRef(Code).take_front(Begin).rtrim();
        bool IsInList = (Own.ends_with(",") && (Depth || nestingOf(Own))) ||
                        (Depth && Above.ends_with(",") && !Kept.contains('\n'));
        std::string Lines =
            IsInList ? fill(Kept, Indent, indentationAt(Text, End + 1), Depth)
                     : fit(onOneLine(Kept), Indent, Depth);
        if (Lines.size() - (Lines.rfind('\n') + 1) + Comment.size() > Limit &&
            isProse(Comment) && !Above.ends_with("\\")) {
          Result += Indent + Comment.ltrim().str() + Ending;
          Done += Comment.size();
        }
        Result += Lines;
      }
      // A diff would show the blanks that end a changed line as errors.
      StringRef Rest = Text.slice(Done, End + 1), Visible = Rest.rtrim();
      if (!Own.empty() && !Authors.contains(Line) && Rest.ends_with(Ending))
        Result += Visible.str() + Ending;
      else
        Result += Rest;
      Depth += nestingOf(StringRef(Code).slice(Begin, End));
    }
    return Result;
  }

private:
  /// A tool's comment, such as `# noqa`, must stay on its line.
  static bool isProse(StringRef Comment) {
    static const Regex ForTool("# *(noqa|nosec|[a-z]+:)", Regex::IgnoreCase);
    return any_of(Comment, isAlnum) && !ForTool.match(Comment);
  }

  /// A line that ends in an opening bracket was broken to fit as it was then,
  /// so it is laid out anew with the lines up to the closing one.
  static size_t endOfGroup(StringRef Text, StringRef Code, size_t Begin,
                           size_t End) {
    StringRef Own = Code.slice(Begin, End).trim();
    if (nestingOf(Own.back()) <= 0 || nestingOf(Own) <= 0)
      return End;
    size_t Last = End;
    while (Last < Code.size() && nestingOf(Code.slice(Begin, Last)) > 0)
      Last = std::min(Code.find('\n', Last + 1), Code.size());
    StringRef Group = Text.slice(Begin, Last);
    return Group.contains('#') || Group.contains("\"\"\"") ||
                   Group.contains("'''")
               ? End
               : Last;
  }

  std::string fit(StringRef Line, const std::string &Indent,
                  bool IsInBrackets) const {
    return Breaker(Line, Ending, Limit)
        .fit({0, static_cast<unsigned>(Line.size())}, Indent, IsInBrackets);
  }

  /// \p Line holds items of a list that goes on at the indentation \p Next. Its
  /// author put several on a line, so those that do not fit take one more.
  std::string fill(StringRef Line, const std::string &Indent, StringRef Next,
                   bool IsInBrackets) const {
    std::string Code = codeOf(Line);
    int Opened = std::max(0, nestingOf(Code));
    if (Line.size() > Limit)
      for (size_t At : reverse(seq<size_t>(Limit)))
        if (Code[At] == ',' &&
            nestingOf(StringRef(Code).take_front(At)) == Opened) {
          std::string Below = Opened ? Next.str() : Indent;
          return Line.take_front(At + 1).str() + Ending +
                 fill(Below + Line.drop_front(At + 1).ltrim().str(), Below,
                      Next, true);
        }
    return fit(Line, Indent, IsInBrackets);
  }

  StringSet<> Authors;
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

std::string onOneLine(StringRef Code) {
  std::string Result;
  for (StringRef Line : split(Code, '\n')) {
    Line = Line.trim();
    if (Line.consume_back("\\"))
      Line = Line.rtrim();
    if (Line.empty())
      continue;
    bool Closes = nestingOf(Line[0]) < 0;
    // The last comma of a tuple may be what makes it one.
    if (Closes && StringRef(Result).ends_with(",") && leavesCallOpen(Result))
      Result.pop_back();
    if (!Result.empty() && !Closes && Line[0] != '.' &&
        nestingOf(Result.back()) <= 0)
      Result += ' ';
    Result += Line;
  }
  return Result;
}

StringRef indentationStep(StringRef Indentation) {
  return Indentation.contains('\t') ? "\t" : "    ";
}

std::string separateStatements(StringRef Text, StringRef Original,
                               unsigned Limit) {
  std::string Result = Layout(Original, Limit).separateStatements(Text),
              Code = codeOf(Result);
  for (size_t At : reverse(seq<size_t>(Code.size())))
    if (StringRef(Code).substr(At).starts_with(CommentMark))
      Result.replace(At, CommentMark.size(), "  # ");
  return Result;
}

/// The blank at which \p Text is best cut to \p Width: one between the terms of
/// a sum, if it has any.
static size_t cutFor(StringRef Text, size_t Width) {
  if (Text.size() <= Width)
    return Text.size();
  for (size_t At : reverse(seq<size_t>(Width + 1)))
    if (is_contained({" + ", " - "}, Text.substr(At, 3)) &&
        nestingOf(Text.take_front(At)) <= 0)
      return At;
  return std::min(
      {Text.rfind(' ', Width + 1), Text.find(' ', Width), Text.size()});
}

std::string commentAbove(StringRef Text, StringRef Indentation,
                         StringRef Ending, unsigned Limit) {
  constexpr int MinWidth = 20;
  int Width =
      std::max<int>(MinWidth, Limit - Indentation.size() - strlen("# "));
  std::string Lines;
  while (!Text.empty()) {
    size_t Cut = cutFor(Text, Width);
    Lines += ("# " + Text.take_front(Cut) + Ending + Indentation).str();
    Text = Text.drop_front(Cut).ltrim();
  }
  return Lines;
}

std::string breakPythonLines(StringRef Text, StringRef Original,
                             unsigned Limit) {
  return Layout(Original, Limit).breakLines(Text);
}

std::optional<unsigned> firstNewLineWith(StringRef Code, StringRef Text,
                                         StringRef Original) {
  std::string All = codeOf(Text);
  for (size_t At = 0; (At = All.find(Code, At)) < All.size(); ++At) {
    unsigned Begin = lineStart(Text, At);
    if (Original.contains(Text.slice(Begin, Text.find('\n', At))))
      continue;
    // No comment can follow a backslash.
    while (StringRef(All).take_front(Begin).rtrim().ends_with("\\"))
      Begin = lineStart(Text, Begin - 1);
    return Begin;
  }
  return std::nullopt;
}

} // namespace fpin
