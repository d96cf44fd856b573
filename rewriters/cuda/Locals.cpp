#include "rewriters/cuda/Locals.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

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
  assert(A.Place != Assignment::Parameter && "a parameter has no statement");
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
    if (A.Place != Assignment::Parameter)
      statementOf(A);
  std::vector<Expression> Factors;
  Scalar Type = *find_if(S.Types, isFloating);
  if (F.Source.Kind == Product::Passed)
    for (const std::string &Name : parametersFor(F))
      Factors.emplace_back(Name, S.Types);
  if (F.Source.Kind == Product::Exported)
    for (const char *Index : {"[0]", "[1]"})
      Factors.emplace_back(arrayFor(F, Type) + Index, S.Types);
  if (!Factors.empty())
    return Factors;
  for (auto [Index, Factor] : enumerate(F.Source.Factors)) {
    // What was found of a sum inside the factor holds only where it stands.
    bool HoldsSum = any_of(Sums, [&Factor = Factor](Span Sum) {
      return Factor.Text.contains(Sum);
    });
    if (F.Through.empty() || !Factor.Borrowed.empty() ||
        (F.Intact[Index] && !HoldsSum &&
         (!F.ReadsTarget[Index] || isRemoved(F.Through.back())))) {
      Factors.push_back(Expression(Factor).lane(Factor.Lane, Type));
      continue;
    }
    FPIN_TRY(Saved, save(S, F, Index, ForDeviceAlone));
    Factors.push_back(Saved.lane(Factor.Lane, Type));
  }
  return Factors;
}

/// The names and numbers in \p Text, joined by underscores.
static std::string asName(StringRef Text) {
  SmallVector<StringRef> Words;
  SplitString(Text, Words, " .[]->*()");
  return join(Words, "_");
}

/// After what the factor is, where its text says; else after its product.
static std::string nameFor(StringRef Factor, const Assignment &A) {
  if (all_of(Factor, isNameCharacter))
    return Factor.str() + "_before";
  static const Regex Access(
      R"(^-?([[:alnum:]_]+(\[[^][]*\])*(\.|->))*([[:alpha:]][[:alnum:]_]*)((\[[^][]*\])*|\([^()]*\))$)");
  SmallVector<StringRef> Parts;
  if (!Access.match(Factor, &Parts))
    return A.Variable + "_factor";
  StringRef Suffix = Parts[5];
  if (Suffix.starts_with("("))
    return A.Variable + "_" + Parts[4].str();
  constexpr size_t MaxSubscript = 5;
  bool IsShort = Suffix.size() <= MaxSubscript &&
                 all_of(Suffix.trim("[]"), isNameCharacter);
  return Suffix.empty() ? asName(Factor
                                     .take_until([](char C) {
                                       return !isNameCharacter(C) && C != '-';
                                     })
                                     .str() +
                                 "." + Parts[4].str())
         : IsShort      ? asName((Parts[4] + Suffix).str())
                        : Parts[4].str() + "_value";
}

std::array<std::string, 2> LocalRewriter::parametersFor(const Flow &F) {
  const Assignment &A = F.Through.back();
  auto [It, IsNew] = Parameters.try_emplace(
      {A.Statement.Begin, F.Source.Parameter, F.Source.Member},
      SplitParameter{&F, {}});
  if (std::string Stem = asName(A.Variable + F.Source.Member); IsNew)
    It->second.Names = {Names.take(Stem + "_a", A.Statement.Begin),
                        Names.take(Stem + "_b", A.Statement.Begin)};
  return It->second.Names;
}

std::string LocalRewriter::arrayFor(const Flow &F, Scalar Type) {
  const Assignment &A = F.Through.back();
  Statement &Entry = statementOf(A);
  std::string &Name = Entry.Saved[{F.product().Text, false}];
  if (Name.empty()) {
    Name = Names.take(asName(A.Variable + F.Source.Member) + "_factors",
                      A.Statement.Begin);
    Entry.Preamble.emplace_back(typeNameOf(Type).str() + " " + Name + "[2];");
  }
  return Name;
}

void LocalRewriter::exportFactors(const Flow &F, const std::string &Array) {
  const Assignment &A = F.Through.back();
  for (auto [Index, Factor] : enumerate(F.Source.Factors)) {
    std::string Element = Array + "[" + utostr(Index) + "]";
    Span Text = Factor.Binding == Operand::Comma ? Factor.Text : Factor.Bare;
    statementOf(A).Preamble.push_back(Element + " = " + Snippet::valueOf(Text) +
                                      ";");
    if (!A.Compound || Index == 1)
      Edits.add({Text, Element, Factor.Text, /*NamesTemporary=*/true});
  }
  // The caller may still read the product itself.
  statementOf(A).Of.Removals.clear();
}

Expected<Expression> LocalRewriter::save(const Site &S, const Flow &F,
                                         unsigned Index, bool ForDeviceAlone) {
  const Assignment &A = F.Through.back();
  const Operand &Factor = F.Source.Factors[Index];
  std::string Type = Factor.TypeName;
  // One declarator of several has the type of the others.
  if (A.Place == Assignment::Declarator
          ? (!F.HeldAs.empty() && Type != F.HeldAs) || !Factor.Lane.empty() ||
                S.Class
          : Type.empty() && (F.Copies || S.Function.IsReadAsC))
    return refuse(Cause::NoPlaceForFactors,
                  "fpin cannot name the type that a factor of " + A.Variable +
                      " has in every build");
  if (F.Copies && A.Place == Assignment::Declarator)
    return refuse(Cause::NoPlaceForFactors,
                  "fpin finds no place to keep the factors of " + A.Variable);

  Statement &Entry = statementOf(A);
  std::string &Name = Entry.Saved[{Factor.Bare, F.Copies.has_value()}];
  StringRef Spelled = Factor.Bare.in(Edits.source());
  // An earlier statement of the block may have saved the same value.
  bool MayShare = Factor.Version && !F.Copies && A.Place == Assignment::InBlock;
  std::pair Key{withoutSpaces(Spelled), Factor.Version};
  if (auto It = Shared.find(Key); Name.empty() && MayShare &&
                                  It != Shared.end() &&
                                  It->second.second <= A.Statement.Begin) {
    Name = It->second.first;
    if (!A.Compound || Index == 1)
      Edits.add({Factor.Bare, Name, Factor.Text, /*NamesTemporary=*/true});
  } else if (Name.empty()) {
    Name = Names.take(nameFor(Spelled, A), A.Statement.Begin);
    if (MayShare)
      Shared[Key] = {Name, A.Statement.Begin};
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
  std::string &Name = Entry.Saved[{Target.Text, false}];
  if (Name.empty()) {
    Name = Names.take(Base.str() + "_slot", S.Text.Begin);
    Entry.Preamble.push_back("auto &" + Name + " = " + Snippet(Target.Bare) +
                             ";");
  }
  return Expression(Name, Target.Types);
}

/// After the variable that \p Statement assigns, if it starts with one.
static std::string accumulatorFor(StringRef Statement) {
  static const Regex Target(
      R"(^([^=(]*[^[:alnum:]_=([])?([[:alpha:]][[:alnum:]_]*)(\[[^=]*\])? *[-+*/]?=[^=])");
  SmallVector<StringRef> Parts;
  return Target.match(Statement, &Parts) && !Parts[1].contains('[')
             ? Parts[2].str() + "_acc"
             : "acc";
}

void LocalRewriter::spellInSteps(ArrayRef<Nest> Nests) {
  for (const Nest &Each : Nests) {
    Span Whole = Each[0]->OuterStatement->Statement;
    // Its factors may be spelled again where the new variable is not in scope.
    if (Statements.contains(Whole.Begin))
      continue;
    std::string Name =
        Names.take(accumulatorFor(Whole.in(Edits.source())), Whole.Begin);
    Snippet Steps = "auto ";
    for (const Site *Sum : Each) {
      Steps += Name + " = " + Snippet::valueOf(Sum->Text) + ";" +
               statementBreak(Whole.Begin);
      Edits.addOutside(
          {Sum->Text, Name, Sum->Parenthesised, /*NamesTemporary=*/true});
    }
    Edits.insert(Whole.Begin, Steps);
  }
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

Span LocalRewriter::withItsComment(const Assignment &A, Span Text) {
  StringRef Source = Edits.source();
  auto RestOfLine = [&](unsigned At) {
    return Source.slice(At, Source.find_first_of("\r\n", At));
  };
  StringRef Comment = RestOfLine(Text.End);
  // A comment on the reader's line stays the last word there.
  StringRef Reader = RestOfLine(A.ReadAt);
  unsigned End = A.ReadAt + Reader.size();
  if (Text != A.Statement || !Comment.ltrim().starts_with("//") ||
      statementBreak(Text.Begin) == " " || Comment.ends_with("\\") ||
      Reader.contains("/*") || Reader.contains("//") ||
      !Reader.rtrim().ends_with(";") || !CommentedLines.insert(End).second)
    return Text;
  Edits.insert(End, "  " + Comment.ltrim().str());
  return {Text.Begin, static_cast<unsigned>(Text.End + Comment.size())};
}

void LocalRewriter::finish() {
  for (const auto &[Inside, Factors] : make_second_range(Parameters))
    if (const Assignment &A = Inside->Through.back();
        Inside->Source.Member.empty() && !isRemoved(A))
      Edits.insert(A.Statement.Begin, Inside->Source.Factors[0].TypeName + " " +
                                          A.Variable + " = " + Factors[0] +
                                          " * " + Factors[1] + ";" +
                                          statementBreak(A.Statement.Begin));
  for (auto &[Offset, Entry] : Statements) {
    const Assignment &A = Entry.Of;
    // Of a call that fills factors, only the result may go.
    bool Removed = isRemoved(A),
         Stays = !Removed || A.Removals[0] != A.Statement;
    if (Removed && Stays && A.Place == Assignment::InBlock)
      Edits.add({A.Removals[0], ""});
    else
      for (Span Text : drop_begin(A.Removals, Removed ? !Entry.Preamble.empty()
                                                      : A.Removals.size()))
        remove(withItsComment(A, Text));
    if (Entry.Preamble.empty())
      continue;
    if (!Removed || (Stays && A.Place == Assignment::InBlock))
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
