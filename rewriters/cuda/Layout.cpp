#include "rewriters/cuda/Layout.h"
#include "support/Macros.h"
#include "support/Source.h"
#include "support/Tokens.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"
#include <map>

using namespace llvm;

namespace fpin {
namespace {

constexpr unsigned Continuation = 4;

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

/// Whether fpin writes calls of this name.
bool isOurs(StringRef Name) {
  static const Regex Names("^(fmaf?|__[fdh](fma|add|sub|mul)2?(_rn)?|fms|"
                           "fnm[as]|(add|sub|mul)_.*|.*_each|FPIN_PINNED)$");
  return Names.match(Name);
}

/// The places at which a line may end, from the loosest.
enum class Joint : uint8_t {
  Body,
  Statement,
  Argument,
  Assignment,
  Choice,
  Sum,
  Product
};

/// A line with edits, and the lines that they continue on.
class Passage {
public:
  Passage(StringRef File, Span Part, unsigned Limit) : Limit(Limit) {
    StringRef Head = File.slice(lineStart(File, Part.Begin), Part.Begin);
    bool IsInMacro = isInDirective(File, Part.Begin);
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
      if (!Original.contains(textOf(First, End)))
        fit(First, End);
      if (End < Words.size())
        Indent =
            StringRef(Words[End].Gap).rsplit('\n').second.take_while(isSpace);
      First = End;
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
                   return Each && isOurs(Words[Each - 1].Text);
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

  /// Breaks the words of one line at their loosest joints, and then each piece
  /// that is still too long at its own.
  void fit(size_t First, size_t End) {
    if (Words[End - 1].end() <= Limit)
      return;
    std::vector<size_t> Cuts = loosestJoints(First, End);
    if (Cuts.empty())
      return;
    Joint Kind = *jointAt(Cuts[0], End);
    if (Kind == Joint::Body) {
      cutAt(End - 1, widthOfLine(Indent));
      cutAt(Cuts[0], indentFor(Cuts[0]));
      return fit(Cuts[0], End - 1);
    }
    Cuts.push_back(End);
    hangIfCramped(First, Cuts);
    bool FollowsSeveralLines = false;
    for (size_t Begin = First; size_t Next : Cuts) {
      unsigned Column = Words[Begin].Column, Last = Words[Next - 1].end();
      if (Begin != First && (FollowsSeveralLines || Last > Limit)) {
        unsigned To = indentFor(Begin);
        // A value stays beside its target, unless that costs it much room.
        if (To < Column &&
            (Kind != Joint::Assignment || Last - Column + To <= Limit ||
             Column > To + MinRoom / 2))
          cutAt(Begin, To);
      }
      fit(Begin, Next);
      FollowsSeveralLines =
          any_of(ArrayRef(Words).slice(Begin, Next - Begin).drop_front(),
                 std::mem_fn(&Word::startsLine));
      Begin = Next;
    }
  }

  /// Starts the inside of a bracket on a new line, if it opens so far to the
  /// right that the pieces which end at \p Cuts find no room under each other.
  void hangIfCramped(size_t First, ArrayRef<size_t> Cuts) {
    std::optional<size_t> Bracket = Words[Cuts[0]].Bracket;
    if (!Bracket || *Bracket < First)
      return;
    unsigned Aligned = Words[*Bracket + 1].Column, Widest = 0;
    for (size_t Begin = *Bracket + 1; size_t Next : Cuts)
      Widest = std::max(Widest, Words[Next - 1].end() -
                                    Words[std::exchange(Begin, Next)].Column);
    size_t Line = *Bracket;
    while (Line && !Words[Line].startsLine())
      --Line;
    unsigned To =
        (Line ? Words[Line].Column : widthOfLine(Indent)) + Continuation;
    if (Aligned + std::min(Widest, MinRoom) > Limit &&
        To + Continuation < Aligned)
      cutAt(*Bracket + 1, To);
  }

  void cutAt(size_t At, unsigned Column) {
    unsigned Base = widthOfLine(Indent);
    Words[At].Gap = (StringRef(Words[At].Gap).rtrim() + Break + Indent).str() +
                    std::string(std::max(Column, Base) - Base, ' ');
    place(At);
  }

  /// Under the first operand. The calls of a long chain stand under each other.
  unsigned indentFor(size_t At) const {
    std::optional<size_t> Bracket = Words[At].Bracket;
    if (!Bracket)
      return widthOfLine(Indent) + Continuation;
    if (!continuesChain(At))
      return Words[*Bracket + 1].Column;
    size_t Name = *Bracket - 1;
    return Words[Name >= 3 && Words[Name - 3].Text == "fpin" ? Name - 3 : Name]
        .Column;
  }

  /// Whether one of fpin's calls is the last argument of another, among four
  /// or more that end together.
  bool continuesChain(size_t At) const {
    constexpr size_t MinCalls = 4;
    size_t Outer = *Words[At].Bracket;
    size_t Open = At + (Words[At].Text == "fpin" ? 4 : 1);
    if (!Outer || Open >= Words.size() || Words[At - 1].Text != "," ||
        Words[Open].Text != "(" || !isOurs(Words[Open - 1].Text) ||
        !isOurs(Words[Outer - 1].Text))
      return false;
    auto Closes = [](const Word &Each) { return Each.Text == ")"; };
    ArrayRef<Word> From = ArrayRef(Words).drop_until(
        [&](const Word &Each) { return Closes(Each) && Each.Bracket == Open; });
    size_t After = From.take_while(Closes).size();
    auto Before = reverse(ArrayRef(Words).drop_back(From.size()));
    return After > 1 &&
           After + (find_if_not(Before, Closes) - Before.begin()) >= MinCalls;
  }

  /// As in `f(x)+g(y)`. After a bracket an operator is no sign and no part of a
  /// number, and before one it is no part of `++` or `->`.
  bool followsTightOperator(size_t At) const {
    // Another's call may be a macro that makes a string of its argument.
    for (auto Open = Words[At].Bracket; Open; Open = Words[*Open].Bracket)
      if (StringRef Name = *Open ? Words[*Open - 1].Text : "(";
          isNameCharacter(Name[0]) && !isOurs(Name) && Name != "return")
        return false;
    return At > 1 && Words[At - 2].Text == ")" &&
           is_contained({"+", "-", "*", "/"}, Words[At - 1].Text) &&
           (Words[At].Text == "(" || isNameCharacter(Words[At].Text[0]));
  }

  /// The joint before a word, if a line may end there.
  std::optional<Joint> jointAt(size_t At, size_t End) const {
    StringRef Last = Words[At - 1].Text, Own = Words[At].Text;
    if (StringRef(Words[At].Gap).contains('/') ||
        (Words[At].Gap.empty() && !followsTightOperator(At)))
      return std::nullopt;
    // The body of a function that stood on one line.
    if (Last == "{" && Words[End - 1].Text == "}" &&
        Words[End - 2].Text == ";" && !Words[At].Bracket)
      return Joint::Body;
    if (Last == ";")
      return Joint::Statement;
    if (Last == ",")
      return Joint::Argument;
    if (Own == "?" || Own == ":")
      return Joint::Choice;
    if (Last == "=" && At > 1 &&
        !StringRef("<>!=").contains(Words[At - 2].Text))
      return Joint::Assignment;
    if (Last == "+" || Last == "-")
      return Joint::Sum;
    if (Last == "*" || Last == "/")
      return Joint::Product;
    return std::nullopt;
  }

  /// Those in the fewest brackets, and of the loosest kind there.
  std::vector<size_t> loosestJoints(size_t First, size_t End) const {
    std::map<std::pair<unsigned, Joint>, std::vector<size_t>> Joints;
    for (size_t At = First + 1; At < End; ++At)
      if (std::optional<Joint> Kind = jointAt(At, End))
        Joints[{Words[At].Depth, *Kind}].push_back(At);
    return Joints.empty() ? std::vector<size_t>() : Joints.begin()->second;
  }

  /// The columns that the inside of a bracket should have.
  static constexpr unsigned MinRoom = 44;
  std::vector<Word> Words;
  /// What follows the last word, and the indentation of the author's line.
  StringRef Rest, Indent;
  std::string Break;
  unsigned Start, Limit;
};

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
