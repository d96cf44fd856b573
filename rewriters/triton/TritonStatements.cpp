#include "rewriters/triton/TritonStatements.h"
#include "rewriters/triton/PythonLayout.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {

/// Whether a comment would be left behind if \p Statement went.
static bool hasComment(StringRef Source, Span Statement) {
  return Source.slice(Statement.Begin, Source.find('\n', Statement.End))
      .contains('#');
}

void StatementRewriter::release(const Origin &O) {
  Released.push_back(&O);
  // Removing a copy takes a reader from the variable that it copied.
  for (size_t Known = -1; Known != Gone.size();) {
    Known = Gone.size();
    for (const Origin *Each : Released)
      findUnused(*Each);
  }
}

void StatementRewriter::findUnused(const Origin &O) {
  if (O.Kind == Origin::Variable)
    Gone.insert(O.ReadAt);
  // Beyond a call, and in the other operand of a merge, the value is still
  // read.
  if (O.Kind == Origin::Parameter || O.Kind == Origin::Result ||
      O.Kind == Origin::Merge)
    return;
  if (O.Kind == Origin::Definition) {
    auto Calls = [](auto &Self, const Origin &Step) -> bool {
      return Step.Kind == Origin::Result ||
             (Step.Kind != Origin::Variable &&
              any_of(Step.Inner,
                     [&](const Origin &Each) { return Self(Self, Each); }));
    };
    if (!O.IsRemovable || O.Inner.empty() ||
        hasComment(Edits.source(), O.Statement) || Calls(Calls, O) ||
        !all_of(O.Readers, [&](unsigned At) { return Gone.contains(At); }))
      return;
    Unused.insert(O.Statement.Begin);
  }
  for (const Origin &Inner : O.Inner)
    findUnused(Inner);
}

StatementRewriter::Statement &
StatementRewriter::entryFor(const Origin &Definition) {
  Statement &Entry = Statements[Definition.Statement.Begin];
  Entry.Whole = Definition.Statement;
  Entry.Definition = &Definition;
  return Entry;
}

std::string StatementRewriter::save(const Operand &Part,
                                    const Origin &Definition,
                                    const std::string &Wanted) {
  Statement &Entry = entryFor(Definition);
  if (auto It = Entry.Saved.find(Part.Bare); It != Entry.Saved.end())
    return It->second.first;
  StringRef Spelled = Part.Bare.in(Edits.source());
  bool IsName = all_of(Spelled, isNameCharacter);
  // Each arm defines the variable once, and so sets such a name once.
  std::string
      &Shared =
          SharedNames[{Definition.Branching, Definition.Name + " " + Wanted}],
      Name = Shared;
  if (!Definition.Branching || Name.empty() ||
      is_contained(make_first_range(make_second_range(Entry.Saved)), Name))
    Name = Names.take(Wanted, Part.Bare.Begin);
  if (Shared.empty())
    Shared = Name;
  Snippet Value = Snippet::valueOf(Part.Bare);
  Entry.Saved[Part.Bare] = {Name, Entry.Before.size()};
  Entry.Before.push_back(
      Name + " = " +
      (breaksOutsideBrackets(Spelled) ? "(" + Value + ")" : Value));
  // A bare copy looks as if it could be cleaned up.
  if (IsName)
    Entry.Before.back() +=
        CommentMark.str() + "Kept for an fma below, which rounds only once.";
  // The factor may itself be a sum that was rewritten.
  if (!IsName)
    Edits.addOutside({Part.Bare, Name, Part.Text, /*NamesTemporary=*/true});
  return Name;
}

std::pair<std::array<std::string, 2>, bool>
StatementRewriter::pairFor(const Origin &Variable,
                           const std::array<std::string, 2> &Roles) {
  std::vector<unsigned> Key;
  Key.reserve(Variable.Inner.size());
  for (const Origin &Definition : Variable.Inner)
    Key.push_back(Definition.Statement.Begin);
  auto [It, IsNew] = Pairs.try_emplace({Variable.Name, Key});
  if (IsNew)
    It->second = {Names.take(Variable.Name + "_" + Roles[0], Key[0]),
                  Names.take(Variable.Name + "_" + Roles[1], Key[0])};
  return {It->second, IsNew};
}

void StatementRewriter::addLine(const Origin &Definition, Snippet Line,
                                bool IsAfter) {
  Statement &Entry = entryFor(Definition);
  (IsAfter ? Entry.After : Entry.Before).push_back(std::move(Line));
}

void StatementRewriter::passIn(const Origin &Parameter, const Origin &Argument,
                               Snippet Factors) {
  const std::string &Name = Parameter.Crossing.Parameter;
  for (const auto &[At, Value] :
       {std::pair{Parameter.Crossing.ParametersEnd, Snippet("None")},
        {Argument.Crossing.ArgumentsEnd, std::move(Factors)}})
    if (Added.emplace(At, Name).second)
      Edits.insert(At, ", " + Name + "=" + Value);
}

std::string StatementRewriter::passOut(const Origin &Result,
                                       const Snippet &Factors,
                                       StringRef Language) {
  const Origin::CallCrossing &Own = Result.Crossing;
  if (Added.emplace(Own.ParametersEnd, Own.Parameter).second)
    Edits.insert(Own.ParametersEnd, ", " + Own.Parameter + ": " +
                                        Language.str() + ".constexpr = False");
  Exporter &Callee = Exporters[Own.Return.Begin];
  Callee.Result = &Result;
  Callee.Factors.try_emplace(Own.Element, Factors);
  auto &[Call, ByElement] = Callee.Calls[Own.Call.Begin];
  Call = &Result;
  std::string &Name = ByElement[Own.Element];
  if (Name.empty())
    Name = Names.take(Result.Name + "_factors", Own.Call.Begin);
  return Name;
}

void StatementRewriter::noteBranches(const Site &S,
                                     const Origin::SumPlace &Place,
                                     Branches All) {
  Statement &Entry = Statements[S.Triton->StatementAt];
  Entry.Whole = {S.Triton->StatementAt, Place.StatementEnd};
  Entry.Sums.push_back({&S, &Place, std::move(All)});
}

void StatementRewriter::explain(const Site &S, const std::string &Comment) {
  if (unsigned At = S.Triton->StatementAt;
      At && !is_contained(Comments[At], Comment))
    Comments[At].push_back(Comment);
}

std::string StatementRewriter::lineBreakAt(unsigned Offset) const {
  return (lineEndingOf(Edits.source()) + indentationAt(Edits.source(), Offset))
      .str();
}

void StatementRewriter::finish(Exporter &Callee) {
  const Origin::CallCrossing &Own = Callee.Result->Crossing;
  // The factors join the elements of a tuple, since Triton 3.6 unpacks no more
  // than one level.
  bool IsBracketed = Own.Returned.in(Edits.source()).contains('\n');
  Snippet All = (IsBracketed ? "(" : "") + Snippet(Own.Returned);
  for (const Snippet &Each : make_second_range(Callee.Factors))
    All += ", " + Each;
  std::string Break = lineBreakAt(Own.Return.Begin);
  Edits.addOutside({Own.Return, "if " + Own.Parameter + ":" + Break +
                                    "    return " + All +
                                    (IsBracketed ? ")" : "") + Break +
                                    "else:" + Break + "    " + Own.Return});

  for (auto &[Call, ByElement] : make_second_range(Callee.Calls)) {
    const Origin::CallCrossing &At = Call->Crossing;
    std::string Targets;
    for (unsigned Element : make_first_range(Callee.Factors))
      Targets += ", " + (ByElement.contains(Element)
                             ? ByElement[Element]
                             : Names.take("unused", At.Call.Begin));
    Edits.insert(At.ArgumentsEnd, ", " + At.Parameter + "=True");
    if (!At.Targets.empty()) {
      Edits.insert(At.Targets.End, Targets);
      continue;
    }
    std::string Value = Names.take(Call->Name + "_value", At.Call.Begin);
    Edits.insert(Call->Statement.Begin, Value + Targets + " = " +
                                            Snippet::valueOf(At.Call) +
                                            lineBreakAt(Call->Statement.Begin));
    Edits.add({At.Call, Value, std::nullopt, /*NamesTemporary=*/true});
  }
}

std::optional<Span>
StatementRewriter::soleArmReading(const Origin &Definition) const {
  auto IsGone = [&](unsigned At) { return Gone.contains(At); };
  if (none_of(Definition.Readers, IsGone) ||
      hasComment(Edits.source(), Definition.Statement))
    return std::nullopt;
  for (Span Arm : Definition.LaterArms)
    if (all_of(Definition.Readers, [&](unsigned At) {
          return IsGone(At) || Arm.contains({At, At});
        }))
      return Arm;
  return std::nullopt;
}

std::optional<StatementFrame>
StatementRewriter::frameOf(const Statement &Entry,
                           const BranchingSum &Sum) const {
  // As much as `tl.math.exp2()` takes.
  constexpr size_t MaxRepeated = 16;
  const Site &S = *Sum.Of;
  if (Sum.Place->Assigned.empty() || !Entry.Saved.empty() ||
      Entry.Whole.in(Edits.source()).contains('#'))
    return std::nullopt;
  // Other edits may hold the sum, so only the finished text shows its place.
  EditSet Marked = Edits;
  Marked.addOutside({S.Text,
                     S.Compound ? Snippet(S.Operands[0].Text) + " = \1" : "\1",
                     S.Parenthesised});
  std::string Text = onOneLine(Marked.render(Entry.Whole));
  auto [Head, Tail] = StringRef(Text).split('\1');
  size_t Target = Sum.Place->Assigned.Begin - Entry.Whole.Begin;
  if (count(Text, '\1') != 1 || Text.size() - 1 > Target + MaxRepeated)
    return std::nullopt;
  return StatementFrame{Head.str(), Tail.str()};
}

Snippet StatementRewriter::takeOutBranches(Statement &Entry, unsigned Limit,
                                           std::vector<Snippet> &Lines) {
  // Those inside another come before it.
  sort(Entry.Sums, [](const BranchingSum &A, const BranchingSum &B) {
    return std::pair(A.Of->Text.End, B.Of->Text.Begin) <
           std::pair(B.Of->Text.End, A.Of->Text.Begin);
  });
  for (const BranchingSum &Sum : Entry.Sums) {
    const Site &S = *Sum.Of;
    auto Within = [&](const StatementFrame &Frame) {
      const std::string &Guard = Sum.Place->Guard;
      StringRef Own = indentationAt(Edits.source(), Entry.Whole.Begin),
                Step = Guard.empty() ? "" : indentationStep(Own);
      return (Guard.empty() ? ""
                            : "if " + Guard + ":" +
                                  lineBreakAt(Entry.Whole.Begin) + Step.str()) +
             statementOf(Sum.All, Frame, Edits, (Own + Step).str(), Limit);
    };
    if (std::optional<StatementFrame> Frame =
            &Sum == &Entry.Sums.back() ? frameOf(Entry, Sum) : std::nullopt)
      return Within(*Frame);
    if (auto It = Entry.Saved.find(S.Text); It != Entry.Saved.end()) {
      auto &[Name, Index] = It->second;
      Entry.Before[Index] = Within({Name + " = "});
    } else if (!S.Compound) {
      std::string Name = Names.take(Sum.Place->Name, S.Text.Begin);
      Lines.emplace_back(Within({Name + " = "}));
      Edits.addOutside(
          {S.Text, Name, S.Parenthesised, /*NamesTemporary=*/true});
    }
  }
  return Entry.Whole;
}

void StatementRewriter::takeOutAddend(const Site &S) {
  constexpr size_t MaxInCall = 60;
  const Operand &Addend = S.Operands[1];
  StringRef Target = S.Operands[0].Bare.in(Edits.source());
  unsigned At = S.Triton->StatementAt;
  // A constant that is assigned becomes a tensor, and the lines that a
  // statement has gained may set what the addend reads.
  if (!At || Addend.Types.contains(Scalar::Other) || Statements.contains(At) ||
      !all_of(Target, isNameCharacter) ||
      S.Text.in(Edits.source()).contains('\n') ||
      Edits.render(Addend.Bare).size() <= MaxInCall)
    return;
  std::string Name =
      Names.take(Target.str() + (S.Subtracts ? "_subtrahend" : "_addend"), At);
  Edits.insert(At,
               Name + " = " + Snippet::valueOf(Addend.Bare) + lineBreakAt(At));
  Edits.addOutside({Addend.Bare, Name, Addend.Text, /*NamesTemporary=*/true});
}

/// The start of the line at \p Offset, or of the comments just above it.
static unsigned aboveComments(StringRef Source, unsigned Offset) {
  unsigned At = lineStart(Source, Offset);
  while (Source.slice(lineStart(Source, At - 1), At).ltrim().starts_with("#"))
    At = lineStart(Source, At - 1);
  return At;
}

/// Between two blank lines, a statement takes one of them along.
static Span linesToRemove(StringRef Source, Span Statement) {
  unsigned Begin = lineStart(Source, Statement.Begin),
           End = Source.find('\n', Statement.End) + 1;
  StringRef Above = Source.slice(lineStart(Source, Begin - 1), Begin),
            Below = Source.substr(End).split('\n').first;
  if (Above.trim().empty() && Below.trim().empty() &&
      End + Below.size() < Source.size())
    End += Below.size() + 1;
  return {Begin, End};
}

void StatementRewriter::finish(Statement &Entry, unsigned Limit) {
  StringRef Source = Edits.source();
  const Origin *Definition = Entry.Definition;
  Span Whole = Entry.Whole;
  std::vector<Snippet> Lines;
  Snippet Own = takeOutBranches(Entry, Limit, Lines);
  append_range(Lines, Entry.Before);
  bool Stays = !Definition || !isRemoved(*Definition);
  if (std::optional<Span> Arm =
          Definition && Stays ? soleArmReading(*Definition) : std::nullopt) {
    Edits.insert(aboveComments(Source, Arm->Begin),
                 indentationAt(Source, Arm->Begin).str() +
                     onOneLine(Edits.render(Own)) + lineEndingOf(Source).str());
    Stays = false;
  }
  if (Stays)
    Lines.push_back(Own);
  append_range(Lines, Entry.After);
  if (Lines.empty() && Definition->FillsBlock)
    Lines.emplace_back("pass");
  if (Lines.empty())
    return Edits.add({linesToRemove(Source, Whole), ""});
  bool SharesLine = Definition && Definition->SharesLine;
  Snippet Text = Lines[0];
  for (const Snippet &Next : drop_begin(Lines))
    Text += (SharesLine ? StatementSeparator.str() : lineBreakAt(Whole.Begin)) +
            Next;
  Edits.addOutside({Whole, Text});
}

void StatementRewriter::finish(unsigned Limit) {
  for (Exporter &Each : make_second_range(Exporters))
    finish(Each);
  for (Statement &Each : make_second_range(Statements))
    if (!Each.Whole.empty())
      finish(Each, Limit);
  for (const Site *Each : WithAddends)
    takeOutAddend(*Each);
  StringRef Source = Edits.source();
  for (const auto &[At, All] : Comments)
    for (const std::string &Each : All)
      Edits.insert(At, commentAbove(Each, indentationAt(Source, At),
                                    lineEndingOf(Source), Limit));
}

} // namespace fpin
