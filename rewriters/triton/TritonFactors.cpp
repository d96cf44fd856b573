#include "rewriters/triton/TritonFactors.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

static Expression text(Snippet Text) { return {std::move(Text), {}}; }

Expression negativeOf(const Expression &Value) {
  std::optional<double> Literal = Value.literal();
  if (Literal && *Literal > 0)
    return {"-" + Value.asOperand(), Value.types(), Operand::Prefix};
  if (Literal && *Literal < 0)
    return Expression::number(-*Literal, Scalar::Double);
  return {Value.asOperand() + " * -1.0", Value.types(), Operand::Infix};
}

Snippet FactorRewriter::callHelper(StringRef Section, StringRef Name,
                                   ArrayRef<Expression> Arguments,
                                   const std::string &Separator) {
  Helpers.insert(Section.str());
  return call(Prefix + Name.str(), Arguments, Separator);
}

std::vector<Expression> FactorRewriter::signedArguments(Factors Of) {
  if (!Of.Negated)
    return Of.Arguments;
  if (Of.Arguments.size() == 1)
    return {text("*" + callHelper("NEGATE", "negated_factors", Of.Arguments))};
  auto Cost = [](const Expression &E) {
    return E.literal() ? 0 : any_of(E.types(), std::not_fn(isFloating)) ? 2 : 1;
  };
  Expression &Tidier =
      Of.Arguments[Cost(Of.Arguments[1]) < Cost(Of.Arguments[0])];
  Tidier = negativeOf(Tidier);
  return Of.Arguments;
}

Expected<Factors> FactorRewriter::follow(const Origin &O, const Origin *In) {
  auto Starred = [&](StringRef Section, StringRef Name,
                     ArrayRef<Expression> Arguments) {
    return std::vector{text("*" + callHelper(Section, Name, Arguments))};
  };
  switch (O.Kind) {
  case Origin::Product:
    return Factors{{part(O, 0, In), part(O, 1, In)},
                   false,
                   {O.Parts[0].IsBlock, O.Parts[1].IsBlock}};
  case Origin::Quotient:
    return Factors{Starred("QUOTIENT", "quotient_factors",
                           {part(O, 0, In), part(O, 1, In)})};
  case Origin::Sigmoid:

    return Factors{
        Starred("SIGMOID_FACTORS", "sigmoid_factors", part(O, 0, In))};
  case Origin::Variable:
    return O.Inner.size() == 1 ? follow(O.Inner[0], In) : joinDefinitions(O);
  case Origin::Definition:
    statementOf(O);
    return follow(O.Inner[0], &O);
  default:
    break;
  }
  FPIN_TRY(Inner, follow(O.Inner[0], In));
  if (O.Kind == Origin::Negate) {
    Inner.Negated = !Inner.Negated;
  } else if (O.Kind == Origin::Cast) {
    // Whether a cast rounds depends on the type, so it never just goes.
    Inner.Arguments.push_back(part(O, 0, In));
    Inner.Arguments = Starred("CAST", "cast_factors", Inner.Arguments);
  } else if (O.Kind == Origin::Where) {
    Expression Test = part(O, 0, In);
    Inner.Arguments = signedArguments(Inner);
    append_values(Inner.Arguments,
                  O.Name.empty() ? Test : text("~" + Test.asOperand()),
                  part(O, 1, In));
    return Factors{Starred("WHERE", "where_factors", Inner.Arguments)};
  } else if (Inner.Arguments.size() == 2) {
    for (auto [Each, IsBlock] : zip(Inner.Arguments, Inner.IsBlock))
      if (IsBlock)
        Each = {Each.asPrimary() + "[" + O.Name + "]", Each.types()};
  } else {
    Inner.Arguments.push_back(text(O.Axes));
    Inner.Arguments = Starred("EXPAND", "expanded_factors", Inner.Arguments);
  }
  return Inner;
}

/// Each definition also sets two variables, so the sum need not know which ran.
Expected<Factors> FactorRewriter::joinDefinitions(const Origin &Variable) {
  std::vector<unsigned> Key;
  Key.reserve(Variable.Inner.size());
  for (const Origin &Definition : Variable.Inner)
    Key.push_back(Definition.Statement.Begin);
  if (!Pairs.contains(Key)) {
    std::array Both{Names.take(Variable.Name + "_factor1", Key[0]),
                    Names.take(Variable.Name + "_factor2", Key[0])};
    for (const Origin &Definition : Variable.Inner) {
      std::vector<Expression> Arguments{text(Variable.Name), text("1")};
      if (!Definition.Inner.empty()) {
        FPIN_TRY(Own, follow(Definition, nullptr));
        Arguments = signedArguments(Own);
      }
      Statement &Entry = statementOf(Definition);
      (Definition.Inner.empty() ? Entry.After : Entry.Before)
          .push_back(Both[0] + ", " + Both[1] + " = " +
                     callHelper("CORE", "factors", Arguments));
    }
    Pairs[Key] = Both;
  }
  return Factors{
      {text(Pairs[Key][0]), text(Pairs[Key][1])}, false, {true, true}};
}

Expression FactorRewriter::part(const Origin &O, unsigned Index,
                                const Origin *In) {
  const Operand &Part = O.Parts[Index];
  // A constant that is assigned becomes a tensor, and changes a product's type.
  if (!In || (Part.IsIntact &&
              (Part.IsSimple || Part.Types == Scalars{Scalar::Other})))
    return Expression(Part);
  Statement &Entry = statementOf(*In);
  std::string &Name = Entry.Saved[Part.Bare.Begin];
  if (Name.empty()) {
    StringRef Spelled = Part.Bare.in(Edits.source());
    bool IsName = all_of(Spelled, isNameCharacter);
    Name = Names.take(IsName ? Spelled.str() + "_before"
                             : In->Name + (Index ? "_rhs" : "_lhs"),
                      Part.Bare.Begin);
    Snippet Value = Snippet::valueOf(Part.Bare);
    Entry.Before.push_back(
        Name + " = " + (Spelled.contains('\n') ? "(" + Value + ")" : Value));
    if (!IsName)
      Edits.add({Part.Bare, Name, Part.Text, /*NamesTemporary=*/true});
  }
  return {Name, Part.Types};
}

FactorRewriter::Statement &
FactorRewriter::statementOf(const Origin &Definition) {
  Statement &Entry = Statements[Definition.Statement.Begin];
  Entry.Definition = &Definition;
  return Entry;
}

std::set<unsigned> FactorRewriter::unusedDefinitions() {
  std::set<unsigned> Gone, Unused;
  auto Visit = [&](auto &Self, const Origin &O) -> void {
    if (O.Kind == Origin::Variable)
      Gone.insert(O.ReadAt);
    // A comment on its line, or a variable set after it, would be left behind.
    if (O.Kind == Origin::Definition) {
      StringRef Rest =
          Edits.source().drop_front(O.Statement.End).split('\n').first;
      if (!O.IsRemovable || O.Inner.empty() || Rest.contains('#') ||
          O.Statement.in(Edits.source()).contains('#') ||
          !all_of(O.Readers, [&](unsigned At) { return Gone.contains(At); }))
        return;
      Unused.insert(O.Statement.Begin);
    }
    for (const Origin &Inner : O.Inner)
      Self(Self, Inner);
  };
  for (size_t Known = -1; Known != Gone.size();) {
    Known = Gone.size();
    for (const Origin *O : Released)
      Visit(Visit, *O);
  }
  return Unused;
}

void FactorRewriter::finish() {
  StringRef Source = Edits.source();
  std::set<unsigned> Unused = unusedDefinitions();
  for (auto &[Offset, Entry] : Statements) {
    Span Whole = Entry.Definition->Statement;
    std::vector<Snippet> Lines = Entry.Before;
    if (!Unused.contains(Offset))
      Lines.emplace_back(Whole);
    append_range(Lines, Entry.After);
    if (Lines.empty()) {
      Edits.add({{lineStart(Source, Offset),
                  static_cast<unsigned>(Source.find('\n', Whole.End) + 1)},
                 ""});
      continue;
    }
    Snippet Text = Lines[0];
    for (const Snippet &Next : drop_begin(Lines))
      Text +=
          (lineEndingOf(Source) + indentationAt(Source, Offset)).str() + Next;
    Edits.addOutside({Whole, Text});
  }
}

} // namespace fpin
