#include "rewriters/triton/TritonStatements.h"
#include "rewriters/triton/PythonLayout.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {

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
    // A comment on its line, or a variable set after it, would be left behind.
    StringRef Rest =
        Edits.source().drop_front(O.Statement.End).split('\n').first;
    auto Calls = [](auto &Self, const Origin &Step) -> bool {
      return Step.Kind == Origin::Result ||
             (Step.Kind != Origin::Variable &&
              any_of(Step.Inner,
                     [&](const Origin &Each) { return Self(Self, Each); }));
    };
    if (!O.IsRemovable || O.Inner.empty() || Rest.contains('#') ||
        O.Statement.in(Edits.source()).contains('#') || Calls(Calls, O) ||
        !all_of(O.Readers, [&](unsigned At) { return Gone.contains(At); }))
      return;
    Unused.insert(O.Statement.Begin);
  }
  for (const Origin &Inner : O.Inner)
    findUnused(Inner);
}

StatementRewriter::Statement &
StatementRewriter::statementOf(const Origin &Definition) {
  Statement &Entry = Statements[Definition.Statement.Begin];
  Entry.Definition = &Definition;
  return Entry;
}

std::string StatementRewriter::save(const Operand &Part,
                                    const Origin &Definition,
                                    const std::string &Wanted) {
  Statement &Entry = statementOf(Definition);
  if (auto It = Entry.Saved.find(Part.Bare.Begin); It != Entry.Saved.end())
    return It->second;
  StringRef Spelled = Part.Bare.in(Edits.source());
  bool IsName = all_of(Spelled, isNameCharacter);
  // Each arm defines the variable once, and so sets such a name once.
  std::string
      &Shared =
          SharedNames[{Definition.Branching, Definition.Name + " " + Wanted}],
      Name = Shared;
  if (!Definition.Branching || Name.empty() ||
      is_contained(make_second_range(Entry.Saved), Name))
    Name = Names.take(Wanted, Part.Bare.Begin);
  if (Shared.empty())
    Shared = Name;
  Snippet Value = Snippet::valueOf(Part.Bare);
  Entry.Before.push_back(
      Name + " = " +
      (breaksOutsideBrackets(Spelled) ? "(" + Value + ")" : Value));
  if (!IsName)
    Edits.add({Part.Bare, Name, Part.Text, /*NamesTemporary=*/true});
  return Entry.Saved[Part.Bare.Begin] = Name;
}

std::pair<std::array<std::string, 2>, bool>
StatementRewriter::pairFor(const Origin &Variable) {
  std::vector<unsigned> Key;
  Key.reserve(Variable.Inner.size());
  for (const Origin &Definition : Variable.Inner)
    Key.push_back(Definition.Statement.Begin);
  auto [It, IsNew] = Pairs.try_emplace({Variable.Name, Key});
  if (IsNew)
    It->second = {Names.take(Variable.Name + "_factor1", Key[0]),
                  Names.take(Variable.Name + "_factor2", Key[0])};
  return {It->second, IsNew};
}

void StatementRewriter::addLine(const Origin &Definition, Snippet Line,
                                bool IsAfter) {
  Statement &Entry = statementOf(Definition);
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

void StatementRewriter::finish(const Statement &Entry) {
  StringRef Source = Edits.source();
  Span Whole = Entry.Definition->Statement;
  std::vector<Snippet> Lines = Entry.Before;
  if (!isRemoved(*Entry.Definition))
    Lines.emplace_back(Whole);
  append_range(Lines, Entry.After);
  if (Lines.empty() && Entry.Definition->FillsBlock)
    Lines.emplace_back("pass");
  if (Lines.empty())
    return Edits.add({{lineStart(Source, Whole.Begin),
                       static_cast<unsigned>(Source.find('\n', Whole.End) + 1)},
                      ""});
  Snippet Text = Lines[0];
  for (const Snippet &Next : drop_begin(Lines))
    Text +=
        (Entry.Definition->SharesLine ? "; " : lineBreakAt(Whole.Begin)) + Next;
  Edits.addOutside({Whole, Text});
}

void StatementRewriter::finish() {
  for (Exporter &Each : make_second_range(Exporters))
    finish(Each);
  for (const Statement &Each : make_second_range(Statements))
    if (!Each.Definition->Statement.empty())
      finish(Each);
}

} // namespace fpin
