#include "rewriters/cuda/Layout.h"
#include "support/Tokens.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace fpin {
namespace {

constexpr unsigned TabWidth = 4, Continuation = 4;

unsigned widthOfLine(StringRef Line) {
  return Line.size() + (TabWidth - 1) * Line.count('\t');
}

struct Word {
  /// The blanks and comments before it, and itself.
  std::string Gap;
  StringRef Text;
  /// The innermost bracket that is open before it, and how many are.
  std::optional<size_t> Bracket;
  unsigned Depth = 0, Column = 0;

  bool startsLine() const { return StringRef(Gap).contains('\n'); }
  unsigned end() const { return Column + Text.size(); }
};

/// A line with edits, and the lines that they continue on.
class Passage {
public:
  Passage(StringRef File, Span Part, unsigned Limit) : Limit(Limit) {
    StringRef Head = File.slice(lineStart(File, Part.Begin), Part.Begin);
    unsigned First = lineStart(File, Part.Begin);
    while (File.take_front(First).rtrim("\r\n").ends_with("\\"))
      First = lineStart(File, First - 1);
    bool IsInMacro = File.substr(First).ltrim(" \t").starts_with("#");
    Break = ((IsInMacro ? " \\" : "") + lineEndingOf(File)).str();
    Indent = indentationAt(File, Part.Begin);
    Start = widthOfLine(Head);
    this->Limit -= IsInMacro ? 2 : 0;
    split(Part.in(File));
  }

  /// A line that stands in \p Original is the author's, however long it is.
  std::string layOut(StringRef Original) {
    for (size_t First = 0; First < Words.size();) {
      size_t End = place(First);
      std::optional<size_t> Cut =
          Words[End - 1].end() > Limit && !Original.contains(textOf(First, End))
              ? bestCut(First, End)
              : std::nullopt;
      if (Cut)
        cutAt(*Cut, End);
      else if (End < Words.size())
        Indent =
            StringRef(Words[End].Gap).rsplit('\n').second.take_while(isSpace);
      First = Cut.value_or(End);
    }
    return textOf(0, Words.size()) + Rest.str();
  }

private:
  std::string textOf(size_t First, size_t End) const {
    std::string Text;
    for (const Word &Each : ArrayRef(Words).slice(First, End - First))
      Text += Each.Gap + Each.Text.str();
    return Text;
  }

  void split(StringRef Text) {
    static const Regex IsOurs("^(fmaf?|__[fdh](fma|add|sub|mul)2?(_rn)?|fms|"
                              "fnm[as]|(add|sub|mul)_.*|.*_each|FPIN_PINNED)$");
    // The lexer would take a backslash for a part of the next token.
    std::string Plain = Text.str();
    for (size_t At = 0; (At = Text.find('\\', At)) != StringRef::npos; ++At)
      if (Text.substr(At + 1).ltrim('\r').starts_with("\n"))
        Plain[At] = ' ';
    std::vector<size_t> Open;
    size_t Done = 0;
    for (StringRef Token : tokensOf(Plain)) {
      size_t At = Token.data() - Plain.data();
      Word New{Text.slice(Done, At).str(), Text.substr(At, Token.size()),
               Open.empty() ? std::nullopt : std::optional(Open.back()),
               static_cast<unsigned>(Open.size())};
      // A call has put its operands in another order than their lines had.
      if (New.startsLine() && !StringRef(New.Gap).contains('/') &&
          any_of(Open,
                 [&](size_t Each) {
                   return Each && IsOurs.match(Words[Each - 1].Text);
                 }) &&
          !Token.starts_with("#") && !Words.back().Text.starts_with("#"))
        New.Gap = Words.back().Text == "(" || Token == ")" ? "" : " ";
      if (Token == "(" || Token == "[")
        Open.push_back(Words.size());
      else if ((Token == ")" || Token == "]") && !Open.empty())
        Open.pop_back();
      Words.push_back(std::move(New));
      Done = At + Token.size();
    }
    Rest = Text.substr(Done);
  }

  /// Gives the words of the line from \p First their columns. Returns its end.
  size_t place(size_t First) {
    size_t At = First;
    for (; At < Words.size() && (At == First || !Words[At].startsLine());
         ++At) {
      StringRef Gap = Words[At].Gap;
      Words[At].Column =
          Words[At].startsLine()
              ? widthOfLine(Gap.rsplit('\n').second)
              : (At ? Words[At - 1].end() : Start) + widthOfLine(Gap);
    }
    return At;
  }

  void cutAt(size_t At, size_t End) {
    Words[At].Gap = Break + Indent.str() +
                    std::string(indentFor(At) - widthOfLine(Indent), ' ');
    if (Words[At - 1].Text == "{")
      Words[End - 1].Gap =
          (StringRef(Words[End - 1].Gap).rtrim() + Break + Indent).str();
  }

  /// Under the first operand, unless that leaves too little room.
  unsigned indentFor(size_t At) const {
    constexpr unsigned MinRoom = 28;
    std::optional<size_t> Bracket = Words[At].Bracket;
    unsigned Base = widthOfLine(Indent);
    if (!Bracket)
      return Base + Continuation;
    unsigned Aligned = Words[*Bracket].end();
    return Aligned > Base && Aligned + MinRoom <= Limit
               ? Aligned
               : Base + 2 * Continuation;
  }

  /// In columns, how much worse than after a comma it is to break before a
  /// word. Nothing where no line may end.
  std::optional<int> costOfCut(size_t At, size_t End) const {
    StringRef Last = Words[At - 1].Text, Own = Words[At].Text;
    if (Words[At].Gap.empty() || StringRef(Words[At].Gap).contains('/'))
      return std::nullopt;
    // The body of a function that stood on one line.
    if (Last == "{" && Words[End - 1].Text == "}" &&
        Words[End - 2].Text == ";" && !Words[At].Bracket)
      return -static_cast<int>(Limit);
    if (Last == "," || Last == ";" || Own == "?" || Own == ":")
      return 0;
    if (Last == "+" || Last == "-" || Last == "=")
      return 12;
    if (Last == "*" || Last == "/")
      return 28;
    return std::nullopt;
  }

  std::optional<size_t> bestCut(size_t First, size_t End) const {
    constexpr int CostOfDepth = 20, CostOfAnotherLine = 30, MinGain = 10,
                  CostOfOverflow = 1000;
    std::optional<std::pair<int, size_t>> Best;
    for (size_t At = First + 1; At < End; ++At) {
      std::optional<int> Cost = costOfCut(At, End);
      int Column = static_cast<int>(Words[At].Column),
          Gain = Column - static_cast<int>(indentFor(At));
      bool RestFits = Words[End - 1].end() <= Limit + Gain;
      if (!Cost || Gain < (RestFits ? 1 : MinGain))
        continue;
      int Total = Words[At - 1].end() > Limit
                      ? CostOfOverflow + Column
                      : *Cost +
                            CostOfDepth * static_cast<int>(Words[At].Depth) +
                            (RestFits ? 0 : CostOfAnotherLine) - Column;
      if (!Best || Total < Best->first)
        Best = {Total, At};
    }
    return Best ? std::optional(Best->second) : std::nullopt;
  }

  std::vector<Word> Words;
  /// What follows the last word, and the indentation of the author's line.
  StringRef Rest, Indent;
  std::string Break;
  unsigned Start, Limit;
};

/// The width to which the lines of \p Text keep.
unsigned columnLimitOf(StringRef Text) {
  std::vector<unsigned> Widths;
  for (StringRef Line : split(Text, '\n'))
    Widths.push_back(widthOfLine(Line.rtrim()));
  sort(Widths);
  // A few lines may break any limit, and a narrow one needs some to come near.
  constexpr size_t OneIn = 40, Witnesses = 8;
  unsigned Usual = Widths[Widths.size() - 1 - Widths.size() / OneIn];
  if (Usual <= 80 && count_if(Widths, [](unsigned Each) {
                       return Each > 70 && Each <= 80;
                     }) >= static_cast<ptrdiff_t>(Witnesses))
    return 80;
  return Usual <= 100 ? 100 : 120;
}

} // namespace

std::string breakLongLines(StringRef Text, ArrayRef<Span> Changed,
                           StringRef Original) {
  unsigned Limit = columnLimitOf(Original);
  std::string Result;
  unsigned Done = 0;
  Changed = Changed.drop_while(std::mem_fn(&Span::empty));
  while (!Changed.empty()) {
    Span Part{Changed[0].Begin, Changed[0].Begin};
    // The start of the line has brackets too, unless it may not be code.
    if (StringRef Head =
            Text.slice(lineStart(Text, Part.Begin), Part.Begin).ltrim();
        Head.find_first_of("#\"") == StringRef::npos && !Head.contains("/*") &&
        !Head.contains("*/") && !Head.contains("//"))
      Part.Begin -= Head.size();
    while (!Changed.empty() && Changed[0].Begin <= Part.End)
      Part.End = std::min(
          Text.find_first_of("\r\n", Changed.consume_front().End), Text.size());
    // A new directive is no part of the line below it.
    if (StringRef Own = Part.in(Text); Own.ltrim().starts_with("#pragma"))
      Part.Begin = Part.End - Own.ltrim().split('\n').second.ltrim().size();
    Result += Text.slice(Done, Part.Begin);
    Result += Passage(Text, Part, Limit).layOut(Original);
    Done = Part.End;
    Changed = Changed.drop_while(std::mem_fn(&Span::empty));
  }
  return Result + Text.substr(Done).str();
}

} // namespace fpin
