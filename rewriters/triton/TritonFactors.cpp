#include "rewriters/triton/TritonFactors.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

static Expression text(Snippet Text) { return {std::move(Text), {}}; }

static Factors unpacked(const std::string &Tuple) {
  return {.Arguments = {text("*" + Tuple)}, .Tuple = Tuple};
}

namespace {

/// Of a conditional expression. The test of the last is not asked.
struct Arm {
  std::string Test;
  Snippet Value;
};

} // namespace

static std::string oppositeOf(StringRef Test) {
  StringRef Name = Test;
  bool IsNegated = Name.consume_front("not ");
  return !all_of(Name, isNameCharacter) ? "not (" + Test.str() + ")"
         : IsNegated                    ? Name.str()
                                        : "not " + Name.str();
}

/// Leaves out each alternative of \p Earlier that asks more than \p Later does.
static std::string eitherOf(StringRef Earlier, StringRef Later) {
  SmallVector<StringRef> Kept(split(Earlier, " or "));
  if (!Earlier.contains('('))
    erase_if(Kept, [&](StringRef Each) {
      return all_of(split(Later, " and "), [&](StringRef Clause) {
        return is_contained(split(Each, " and "), Clause);
      });
    });
  Kept.push_back(Later);
  return join(Kept, " or ");
}

/// As few as will do.
static Branches branchesOf(ArrayRef<Arm> All, const EditSet &Edits) {
  auto AreAlike = [&](const Arm &A, const Arm &B) {
    return Edits.render(A.Value) == Edits.render(B.Value);
  };
  std::vector<Arm> Arms;
  for (const Arm &Each : All)
    if (!Arms.empty() && AreAlike(Arms.back(), Each))
      Arms.back().Test = eitherOf(Arms.back().Test, Each.Test);
    else
      Arms.push_back(Each);
  if (Arms.size() == 3 && AreAlike(Arms[0], Arms[2])) {
    std::string &Test = Arms[1].Test;
    Test = oppositeOf(Arms[0].Test) + " and " +
           (StringRef(Test).contains(" or ") ? "(" + Test + ")" : Test);
    Arms.erase(Arms.begin());
  }
  Branches Result;
  for (const Arm &Each : Arms)
    Result.push_back({Each.Test, Each.Value});
  return Result;
}

Expression FactorRewriter::negativeOf(const Expression &Value, bool IsProduct) {
  std::optional<double> Literal = Value.literal();
  if (Literal && *Literal > 0)
    return {"-" + Value.asOperand(), Value.types(), Operand::Prefix};
  if (Literal && *Literal < 0)
    return Expression::number(-*Literal, Scalar::Double);
  return {(IsProduct ? Value.asArgument() : Value.asOperand()) + " * -1.0",
          Value.types(), Operand::Infix};
}

std::string FactorRewriter::helper(StringRef Section, StringRef Name) {
  Helpers.insert(Section.str());
  return Prefix + Name.str();
}

Snippet FactorRewriter::callHelper(StringRef Section, StringRef Name,
                                   ArrayRef<Expression> Arguments,
                                   const std::string &Separator) {
  return call(helper(Section, Name), Arguments, Separator);
}

Factors FactorRewriter::starred(StringRef Section, StringRef Name,
                                ArrayRef<Expression> Arguments, bool Negated) {
  return {{text("*" + callHelper(Section, Name, Arguments))}, Negated};
}

std::vector<Expression> FactorRewriter::argumentsOf(const Factors &Of) {
  return Of.IsQuotient
             ? starred("QUOTIENT", "quotient_factors", Of.Arguments).Arguments
             : Of.Arguments;
}

std::vector<Expression> FactorRewriter::signedArguments(const Factors &Of) {
  std::vector<Expression> Arguments = argumentsOf(Of);
  if (!Of.Negated)
    return Arguments;
  if (Arguments.size() == 1)
    return starred("NEGATE", "negated_factors", Arguments).Arguments;
  auto Cost = [](const Expression &E) {
    return E.literal() ? 0 : any_of(E.types(), std::not_fn(isFloating)) ? 2 : 1;
  };
  Expression &Tidier = Arguments[Cost(Arguments[1]) < Cost(Arguments[0])];
  Tidier = negativeOf(Tidier);
  return Arguments;
}

Snippet FactorRewriter::asTuple(const Factors &Of) {
  if (!Of.Tuple.empty() && !Of.Negated)
    return Of.Tuple;
  std::vector<Expression> Arguments = signedArguments(Of);
  // Triton unpacks nothing into a tuple.
  return Arguments.size() == 2 ? call("", Arguments)
                               : callHelper("CORE", "factors", Arguments);
}

Expected<Branches>
FactorRewriter::spellWays(const Origin &O, WaySet Chosen, const Snippet &Plain,
                          function_ref<Snippet(Factors)> Spell) {
  std::vector<Arm> Arms;
  std::vector<Way> Ways = waysOf(O);
  for (auto [Index, Each] : enumerate(Ways)) {
    bool IsChosen = Index < MaxWays && (Chosen >> Index & 1);
    bool IsCall =
        !Each.Turns.empty() && Each.Turns.back()->Kind == Origin::Argument;
    Snippet Text = Plain;
    if (IsChosen) {
      FPIN_TRY(Found, follow(O, {&Each}));
      Text = Spell(std::move(Found));
    }
    // The calls of a function are one way inside it.
    if (!IsCall ||
        (IsChosen && (Arms.empty() || Arms.back().Test != Each.test())))
      Arms.push_back({Each.test(), std::move(Text)});
  }
  return branchesOf(Arms, Edits);
}

static bool isNegatedName(StringRef Code) {
  return Code.consume_front("-") && all_of(Code, isNameCharacter);
}

static bool isScale(const Operand &Factor, StringRef Source) {
  return Factor.Literal || Factor.Bare.in(Source).contains_insensitive("scale");
}

/// For a temporary that holds \p Part of \p Whole, which \p Variable is given.
static std::string nameFor(const Operand &Part, const Origin &Whole,
                           StringRef Variable, StringRef Source) {
  StringRef Own = Part.Bare.in(Source);
  const Operand *Other = Whole.Kind == Origin::Product
                             ? &Whole.Parts[&Part == Whole.Parts.data()]
                             : nullptr;
  if (all_of(Own, isNameCharacter))
    return Own.str() + (Own == Variable && Other ? "_unscaled" : "_before");
  if (Whole.Kind == Origin::Quotient && Part.Role == "value")
    return Variable.str() +
           (&Part == Whole.Parts.data() ? "_dividend" : "_divisor");
  // `x * a_scale` is still to be scaled by the other factor.
  bool IsScaleToo = isScale(Part, Source) && Part.Binding != Operand::Infix;
  return Variable.str() + "_" +
         (!Other                                   ? Part.Role
          : Other->Bare.in(Source) == Variable     ? "scale"
          : isScale(*Other, Source) && !IsScaleToo ? "unscaled"
          : Part.Binding == Operand::Infix         ? "factor"
                                                   : Part.Role);
}

/// What the two factors of \p Variable are, by its last definition that tells.
static std::array<std::string, 2> rolesIn(const Origin &Variable,
                                          StringRef Source) {
  for (const Origin &Definition : reverse(Variable.Inner)) {
    if (Definition.Inner.empty())
      continue;
    const Origin &Value = Definition.Inner[0];
    if (Value.Kind == Origin::Quotient)
      return {"dividend", "reciprocal"};
    if (Value.Kind != Origin::Product)
      continue;
    std::array Own{Value.Parts[0].Bare.in(Source),
                   Value.Parts[1].Bare.in(Source)};
    if (Own[0] == Variable.Name || isScale(Value.Parts[1], Source))
      return {"unscaled", "scale"};
    if (Own[1] == Variable.Name || isScale(Value.Parts[0], Source))
      return {"scale", "unscaled"};
    if (Own[0] != Own[1] && all_of(Own, [](StringRef Each) {
          return !Each.empty() && all_of(Each, isNameCharacter);
        }))
      return {Own[0].trim('_').str(), Own[1].trim('_').str()};
  }
  return {"left", "right"};
}

Expected<std::vector<Expression>> FactorRewriter::partsOf(const Origin &O,
                                                          Context At) {
  std::vector<Expression> All;
  for (const Operand &Part : O.Parts) {
    bool Goes = At.In && Statements.isRemoved(*At.In);
    bool IsIntact = Part.IsIntact || (Goes && Part.IsIntactIfRemoved);
    StringRef Spelled = Part.Bare.in(Edits.source());
    // A constant that is assigned becomes a tensor, and changes a product's
    // type. Whatever else has an operator is computed once.
    bool IsBrief = Part.Types == Scalars{Scalar::Other} || Part.Literal ||
                   isNegatedName(Spelled) ||
                   (Part.IsSimple &&
                    (Goes || Spelled.find_first_of("(*/") == StringRef::npos));
    if (!At.In || (IsIntact && IsBrief) ||
        (IsIntact && At.IsInArm && !Spelled.contains("load") &&
         !Spelled.contains("atomic")))
      All.emplace_back(Part);
    else if (At.IsInArm && Spelled != At.In->Name)
      return refuse(Cause::NoPlaceForFactors,
                    "a factor changes before the sum, and cannot be computed "
                    "ahead of the conditional expression around it");
    else
      All.emplace_back(
          Statements.save(Part, *At.In,
                          nameFor(Part, O, At.In->Name, Edits.source())),
          Part.Types);
  }
  return All;
}

Expected<Factors> FactorRewriter::followProduct(const Origin &O, Context At) {
  FPIN_TRY(Parts, partsOf(O, At));
  if (O.Kind == Origin::Sigmoid)
    return starred("SIGMOID_FACTORS", "sigmoid_factors", Parts);
  Factors Found{.Arguments = Parts, .IsQuotient = O.Kind == Origin::Quotient};
  if (all_of(O.Parts, [](const Operand &Each) {
        return Each.IsBlock || Each.IsAlwaysScalar || Each.Literal;
      }))
    Found.IsBlock = {O.Parts[0].IsBlock, O.Parts[1].IsBlock};
  return Found;
}

Expected<Factors> FactorRewriter::followParameter(const Origin &O, Context At) {
  const Origin &Argument = *find_if(
      O.Inner, [&](const Origin &Each) { return At.Taken->takes(Each); });
  const Origin &Value = Argument.Inner[0];
  FPIN_TRY(Given, spellWays(Value, waysTakenIn(waysOf(Value)), "None",
                            [&](const Factors &Of) { return asTuple(Of); }));
  Statements.passIn(O, Argument, expressionOf(Given));
  return unpacked(O.Crossing.Parameter);
}

Expected<Factors> FactorRewriter::followMerge(const Origin &O, Context At) {
  std::vector<Expression> Arguments{text("\"" + O.Name + "\"")};
  for (auto [Arm, Whole] : zip(O.Inner, O.Parts)) {
    FPIN_TRY(Own,
             Arm.Inner.empty()
                 ? followProduct(
                       {.Parts = {Whole, {.Literal = 1, .Borrowed = "1"}}}, At)
                 : follow(Arm.Inner[0], At));
    append_range(Arguments, signedArguments(Own));
  }
  return starred("MERGE", "merged_factors", Arguments);
}

Expected<Factors> FactorRewriter::follow(const Origin &O, Context At) {
  switch (O.Kind) {
  case Origin::Product:
  case Origin::Quotient:
  case Origin::Sigmoid:
    return followProduct(O, At);
  case Origin::Merge:
    return followMerge(O, At);
  case Origin::Variable:
    return O.Inner.size() == 1 ? follow(O.Inner[0], At) : joinDefinitions(O);
  case Origin::Definition:
    Statements.visit(O);
    return follow(O.Inner[0], {At.Taken, &O});
  case Origin::Fork:
    At.IsInArm = true;
    return follow(
        find_if(O.Inner,
                [&](const Origin &Arm) { return At.Taken->takes(Arm); })
            ->Inner[0],
        At);
  case Origin::Parameter:
    return followParameter(O, At);
  case Origin::Result: {
    FPIN_TRY(Inside, follow(O.Inner[0], {}));
    return unpacked(Statements.passOut(O, asTuple(Inside), Language));
  }
  default:
    FPIN_TRY(Inner, follow(O.Inner[0], At));
    return apply(O, std::move(Inner), At);
  }
}

Expected<Factors> FactorRewriter::apply(const Origin &O, Factors Inner,
                                        Context At) {
  if (O.Kind == Origin::Negate) {
    Inner.Negated = !Inner.Negated;
    return Inner;
  }
  FPIN_TRY(Parts, partsOf(O, At));
  // A divisor often has fewer axes than its dividend, and so another index.
  if (Inner.IsQuotient && Inner.IsBlock == std::array{true, true} &&
      count(O.Name, ':') > 1)
    Inner.IsBlock.reset();
  // A scalar serves every place. So does a block that only lacks an axis.
  if (Inner.IsBlock && (O.Kind == Origin::Index ||
                        (O.Kind == Origin::Move && !Language.empty() &&
                         count(*Inner.IsBlock, true) == 1))) {
    for (auto [Each, IsBlock] : zip(Inner.Arguments, *Inner.IsBlock)) {
      if (!IsBlock)
        continue;
      std::vector<Expression> Arguments = Parts;
      Arguments.insert(Arguments.begin(), Each);
      Each = {O.Kind == Origin::Index
                  ? Each.asPrimary() + "[" + O.Name + "]"
                  : call(Language + "." + O.Name, Arguments),
              Each.types()};
    }
    return Inner;
  }
  std::vector<Expression> Arguments =
      O.Kind == Origin::Where ? signedArguments(Inner) : argumentsOf(Inner);
  switch (O.Kind) {
  case Origin::Cast:
    // Whether a cast rounds depends on the type, so it never just goes.
    Arguments.push_back(Parts[0]);
    return starred("CAST", "cast_factors", Arguments, Inner.Negated);
  case Origin::Where:
    append_values(Arguments,
                  O.Name.empty() ? Parts[0] : text("~" + Parts[0].asOperand()),
                  Parts[1]);
    return starred("WHERE", "where_factors", Arguments);
  case Origin::Index:
    if (Arguments.size() == 2)
      Arguments = starred("CORE", "factors", Arguments).Arguments;
    Arguments.push_back(text(O.Axes));
    return starred("EXPAND", "expanded_factors", Arguments, Inner.Negated);
  case Origin::Split:
    Arguments.push_back(text(O.Name));
    return starred("SPLIT", "split_factors", Arguments, Inner.Negated);
  default:
    append_values(Arguments, text("\"" + O.Name + "\""),
                  text(Parts.size() == 1 ? "(" + Parts[0].asArgument() + ",)"
                                         : call("", Parts)));
    return starred("MOVE", "moved_factors", Arguments, Inner.Negated);
  }
}

/// Each definition also sets two variables, so the sum need not know which ran.
Expected<Factors> FactorRewriter::joinDefinitions(const Origin &Variable) {
  std::array<std::string, 2> Roles = rolesIn(Variable, Edits.source());
  auto [Both, IsNew] = Statements.pairFor(Variable, Roles);
  for (const Origin &Definition :
       IsNew ? ArrayRef(Variable.Inner) : ArrayRef<Origin>()) {
    std::vector<Expression> Arguments{text(Variable.Name), text("1")};
    if (Roles[0] == "scale")
      std::swap(Arguments[0], Arguments[1]);
    if (!Definition.Inner.empty()) {
      FPIN_TRY(Own, follow(Definition, {}));
      Arguments = signedArguments(Own);
    }
    Statements.addLine(Definition,
                       Both[0] + ", " + Both[1] + " = " +
                           callHelper("CORE", "factors", Arguments),
                       /*IsAfter=*/Definition.Inner.empty());
  }
  return Factors{{text(Both[0]), text(Both[1])}, false, {{true, true}}};
}

} // namespace fpin
