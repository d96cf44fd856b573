#include "rewriters/cuda/Locals.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

void LocalRewriter::release(const Flow &F, Span Where, bool StillRead) {
  if (F.Through.empty())
    return;
  Sums.push_back(Where);
  if (StillRead)
    return;
  Released.push_back(&F);
  Gone.insert(F.Through[0].ReadAt);
  // Removing a copy takes a reader from the variable that it copied.
  for (bool Changed = true; std::exchange(Changed, false);)
    for (const Flow *Other : Released)
      for (auto [Copy, Original] :
           zip(Other->Through, drop_begin(Other->Through)))
        Changed |= isRemoved(Copy) && Gone.insert(Original.ReadAt).second;
}

bool LocalRewriter::isRemoved(const Assignment &A) const {
  auto HasComment = [&](Span Text) {
    return Text.in(Edits.source()).contains("//") ||
           Text.in(Edits.source()).contains("/*");
  };
  return !A.Removals.empty() && A.Place != Assignment::Unbraced &&
         none_of(A.Removals, HasComment) &&
         all_of(A.Readers, [&](unsigned At) { return Gone.contains(At); });
}

LocalRewriter::Statement &LocalRewriter::statementOf(const Assignment &A) {
  Statement &Entry = Statements[A.Statement.Begin];
  if (Entry.Of.Variable.empty())
    Entry.Of = A;
  return Entry;
}

Expected<std::vector<Expression>>
LocalRewriter::factorsOf(const Site &S, const Flow &F, bool ForDeviceAlone) {
  if (F.FactorsInterfere && !F.Through.empty() && S.Function.RunsOnHost)
    return refuse(Cause::SideEffects,
                  "the factors of " + F.Through.back().Variable +
                      " have side effects, in an order that is the host "
                      "compiler's choice");
  for (const Assignment &A : F.Through)
    statementOf(A);
  std::vector<Expression> Factors;
  for (auto [Index, Factor] : enumerate(F.Source.Factors)) {
    // What was found of a sum inside the factor holds only where it stands.
    bool HoldsSum = any_of(Sums, [&Factor = Factor](Span Sum) {
      return Factor.Text.contains(Sum);
    });
    if (F.Through.empty() || !Factor.Borrowed.empty() ||
        (F.Intact[Index] && !HoldsSum &&
         (!F.ReadsTarget[Index] || isRemoved(F.Through.back())))) {
      Factors.emplace_back(Factor);
      continue;
    }
    FPIN_TRY(Saved, save(S, F, Index, ForDeviceAlone));
    Factors.push_back(Saved);
  }
  return Factors;
}

Expected<Expression> LocalRewriter::save(const Site &S, const Flow &F,
                                         unsigned Index, bool ForDeviceAlone) {
  const Assignment &A = F.Through.back();
  const Operand &Factor = F.Source.Factors[Index];
  std::string Type = Factor.TypeName;
  // One declarator of several has the type of the others.
  if (A.Place == Assignment::Declarator
          ? !F.HeldAs.empty() && Type != F.HeldAs
          : Type.empty() && (F.Copies || S.Function.IsReadAsC))
    return refuse(Cause::NoPlaceForFactors,
                  "fpin cannot name the type that a factor of " + A.Variable +
                      " has in every build");
  if (F.Copies && A.Place == Assignment::Declarator)
    return refuse(Cause::NoPlaceForFactors,
                  "fpin finds no place to keep the factors of " + A.Variable);

  Statement &Entry = statementOf(A);
  std::string &Name = Entry.Saved[{Index, F.Copies.has_value()}];
  if (Name.empty()) {
    StringRef Spelled = Factor.Bare.in(Edits.source());
    Name = Names.take(all_of(Spelled, isNameCharacter)
                          ? Spelled.str() + "_before"
                          : A.Variable + (Index ? "_rhs" : "_lhs"),
                      A.Statement.Begin);
    Snippet Value = Snippet::valueOf(
        Factor.Binding == Operand::Comma ? Factor.Text : Factor.Bare);
    std::string Holder = Name + (F.Copies ? F.Copies->WriteSubscripts : "");
    if (F.Copies) {
      ShadowPlaces.insert(F.Copies->DeclareAt);
      Edits.insert(F.Copies->DeclareAt,
                   Type + " " + Name + F.Copies->Extents +
                       (!F.Copies->Extents.empty() ? ";"
                        : S.Function.IsReadAsC     ? " = {0};"
                                                   : "{};") +
                       statementBreak(F.Copies->DeclareAt));
    }
    if (A.Place == Assignment::Declarator)
      Entry.Preamble.push_back(Holder + " = " + Value);
    else if (F.Copies)
      Entry.Preamble.push_back(Holder + " = " + Value + ";");
    else
      Entry.Preamble.push_back("const " + (Type.empty() ? "auto" : Type) + " " +
                               Holder + " = " + Value + ";");
    if (!A.Compound || Index == 1)
      Edits.add({Factor.Binding == Operand::Comma ? Factor.Text : Factor.Bare,
                 Holder, Factor.Text, /*NamesTemporary=*/true});
    else if (ForDeviceAlone)
      Entry.Preamble.emplace_back("(void)" + Name + ";");
  }
  return Expression(Name + (F.Copies ? F.Copies->ReadSubscripts : ""),
                    A.Place == Assignment::Declarator ? S.Types : Factor.Types);
}

Expected<Expression> LocalRewriter::bindTarget(const Site &S) {
  if (!S.OwnStatement)
    return refuse(
        Cause::SideEffects,
        "its target has side effects, and it is not a statement of its own");
  if (S.Function.IsReadAsC || (S.Function.RunsOnHost && S.OrderMatters))
    return refuse(Cause::SideEffects,
                  "its target has side effects, and the host runs it too");
  const Operand &Target = S.Operands[0];
  StringRef Base =
      Target.Bare.in(Edits.source()).ltrim("*( ").take_while(isNameCharacter);
  Statement &Entry = statementOf(*S.OwnStatement);
  std::string &Name = Entry.Saved[{2, false}];
  if (Name.empty()) {
    Name = Names.take(Base.str() + "_slot", S.Text.Begin);
    Entry.Preamble.push_back("auto &" + Name + " = " + Snippet(Target.Bare) +
                             ";");
  }
  return Expression(Name, Target.Types);
}

std::string LocalRewriter::statementBreak(unsigned Offset) const {
  StringRef Text = Edits.source(), Indent = indentationAt(Text, Offset);
  if (lineStart(Text, Offset) + Indent.size() != Offset)
    return " ";
  return (lineEndingOf(Text) + Indent).str();
}

void LocalRewriter::remove(Span Text) {
  StringRef Source = Edits.source();
  StringRef After = Source.drop_front(Text.End), Rest = After.ltrim(" \t");
  bool EndsLine = Rest.consume_front("\r\n") || Rest.consume_front("\n");
  bool StartsLine = statementBreak(Text.Begin) != " ";
  // A shadow's declaration takes the place, and brings its own line break.
  if (ShadowPlaces.contains(Text.Begin))
    Text.End = Source.size() - After.ltrim().size();
  else if (StartsLine && EndsLine)
    Text = {lineStart(Source, Text.Begin),
            static_cast<unsigned>(Source.size() - Rest.size())};
  else if (EndsLine)
    Text.Begin = Source.take_front(Text.Begin).rtrim(" \t").size();
  else if (Text.in(Source).ends_with(";"))
    Text.End += After.size() - Rest.size();
  Edits.add({Text, ""});
}

void LocalRewriter::finish() {
  for (auto &[Offset, Entry] : Statements) {
    const Assignment &A = Entry.Of;
    bool Removed = isRemoved(A);
    for (Span Text : drop_begin(A.Removals, Removed ? !Entry.Preamble.empty()
                                                    : A.Removals.size()))
      remove(Text);
    if (Entry.Preamble.empty())
      continue;
    if (!Removed)
      Entry.Preamble.emplace_back(A.Statement);
    std::string Break = A.Place == Assignment::InBlock ? statementBreak(Offset)
                        : A.Place == Assignment::Declarator ? ", "
                                                            : " ";
    Snippet Text = Entry.Preamble[0];
    for (const Snippet &Next : drop_begin(Entry.Preamble))
      Text += Break + Next;
    Edits.add({A.Statement,
               A.Place == Assignment::Unbraced ? "{ " + Text + " }" : Text});
  }
}

} // namespace fpin
