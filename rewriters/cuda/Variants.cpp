#include "rewriters/cuda/Variants.h"
#include "rewriters/cuda/Copies.h"
#include "rewriters/cuda/CudaFma.h"
#include "llvm/ADT/StringExtras.h"
#include <deque>

using namespace llvm;

namespace fpin {
namespace {

/// The calls that lead to a piece of text, innermost first. The original text
/// has none.
using CallPath = std::vector<const CallSite *>;

bool leadsTo(ArrayRef<Caller> Route, const CallPath &Path) {
  return Route.size() <= Path.size() && all_of(zip(Route, Path), [](auto Pair) {
           return std::get<0>(Pair).Call == *std::get<1>(Pair);
         });
}

void addPragma(const HeldLoop &Held, EditSet &Edits) {
  const SourceLoop &Loop = Held.Loop;
  std::string Rest =
      (Held.Factor ? " " + utostr(Held.Factor) : "") +
      " // as the compiler chose before the roundings were pinned";
  if (Loop.PragmaEnd)
    return Edits.insert(*Loop.PragmaEnd, Rest);
  StringRef Source = Edits.source();
  std::string Break =
                  (lineEndingOf(Source) + indentationAt(Source, Loop.Offset))
                      .str(),
              Pragma = "#pragma unroll" + Rest + Break;
  // g++ warns of the pragma.
  Edits.insert(Loop.Offset, Loop.RunsOnHost ? "#ifdef __CUDA_ARCH__" + Break +
                                                  Pragma + "#endif" + Break
                                            : Pragma);
}

/// An argument that is to be passed as its factors.
struct SplitArgument {
  const Decision *For;
  /// In the callee, from the parameter on; and in the caller.
  const Flow *Inside, *Argument;

  bool replacesParameter() const { return Inside->Source.Member.empty(); }
};

/// All that one call asks of its variant.
struct Request {
  CallNeeds Needs = {};
  /// By the parameter's number and its member.
  std::map<std::pair<unsigned, std::string>, SplitArgument> Splits = {};
  /// A sum that comes this way fuses.
  bool Fuses = false;
  /// How the first of them rounds, for the variant's comment.
  std::string Difference = {};
};

/// One piece of text, with the edits that it has on one path of calls: a whole
/// file, or a variant.
struct Instance {
  std::string File;
  Span Text;
  CallPath Path;
  EditSet &Edits;
  const FileTexts &Texts;
  FmaRewriter Sums{Edits, Texts};
  std::map<CallSite, Request> Requests = {};
  /// A lambda's variants stand in the function that has the lambda.
  Copies Lambdas = {};

  bool holds(const std::string &In, Span Part) const {
    return In == File && Text.contains(Part);
  }
};

/// The sum `addend + RESULT`, as it stands in the callee that takes it over.
Site sumInCallee(const CallNeeds::Sum &Outer, const std::string &Addend) {
  unsigned Side = Outer.Choice.Usual.Side;
  const Flow &Way = *Outer.Site->Flows[Side];
  const Callable &Callee = Way.Call->Callee;
  Flow Inner = Way.Inner[0];
  Inner.Negated ^= Way.Negated;
  Site S{.Text = Inner.Result->Text,
         .Parenthesised = Inner.Result->Text,
         .Subtracts = Outer.Site->Subtracts,
         .Types = Outer.Site->Types,
         .Generic = Inner.Result->MayVary || !Inner.HeldAs.empty(),
         .OrderMatters = Inner.FactorsInterfere,
         .Class = Outer.Site->Class};
  S.Function.RunsOnHost = Outer.Site->Function.RunsOnHost;
  S.Function.IsConstexpr =
      Outer.Site->Function.IsConstexpr || Callee.IsConstexpr;
  S.Function.IsReadAsC = Outer.Site->Function.IsReadAsC;
  Operand &Own = S.Operands[1 - Side];
  if (Callee.Kind == Callable::Macro) {
    S.Generic |= Outer.Site->Generic ||
                 any_of(Inner.Source.Factors, std::mem_fn(&Operand::MayVary));
    Own.Types = Outer.Site->Operands[1 - Side].Types;
    Own.Binding = Operand::Infix;
  } else {
    S.Function.RunsOnHost |= Callee.RunsOnHost;
    S.Function.IsReadAsC |= Callee.IsReadAsC;
    Own.Types = S.Types;
    Own.TypeName = Callee.ResultType;
  }
  Own.Borrowed = Addend;
  Own.MayVary = S.Generic;
  S.Operands[Side] = *Inner.Result;
  S.Flows[Side] = std::move(Inner);
  return S;
}

/// What a variant is called, after the most that it does.
Copy describeVariant(const Request &Asked, StringRef Name) {
  if (const std::optional<CallNeeds::Sum> &Sum = Asked.Needs.TakesSum) {
    unsigned Side = Sum->Choice.Usual.Side;
    bool Negates = Sum->Site->Flows[Side]->Negated !=
                   (Sum->Site->Subtracts && Side == 1),
         IsUpper = Name == Name.upper();
    std::string Own = Sum->Site->Subtracts && Side == 0
                          ? (Name + "_minus").str()
                          : ((Negates ? "sub_" : "add_") + Name).str();
    return {{},
            IsUpper ? StringRef(Own).upper() : Own,
            "with its last multiplication fused into the caller's sum"};
  }
  if (!Asked.Splits.empty())
    return {
        {}, (Name + "_product").str(), "for a product that fuses into its sum"};
  if (!Asked.Needs.Exports.empty())
    return {{},
            (Name + "_factors").str(),
            "and gives the factors of a product too"};
  return {{},
          (Name + (Asked.Fuses ? "_variant" : "_unfused")).str(),
          "for the calls in which " + Asked.Difference};
}

/// Such as "`a * b` fuses", where \p Source is the file of \p S.
std::string describeRounding(const Site &S, Rounding R, StringRef Source) {
  constexpr size_t MaxWidth = 40;
  StringRef Quoted = S.Operands[R.Side].Bare.in(Source);
  bool IsBrief = Quoted.size() <= MaxWidth && !Quoted.contains('\n');
  if (R.Form == Rounding::Fused)
    return IsBrief ? ("`" + Quoted + "` fuses").str() : "another product fuses";
  return IsBrief && !S.factorsIn(R.Side).empty()
             ? ("`" + Quoted + "` is rounded before its sum").str()
             : "a product is rounded before its sum";
}

/// Puts \p Items at the start of a list, which a macro may not have yet.
Snippet prepended(ArrayRef<Snippet> Items, bool HasList, bool IsEmpty) {
  Snippet Text = HasList ? "" : "(";
  for (const Snippet &Each : Items)
    Text += Each + (&Each == &Items.back() && IsEmpty ? "" : ", ");
  return Text + (HasList ? "" : ")");
}

class VariantWriter {
public:
  VariantWriter(ArrayRef<const Decision *> Decisions, Draft &All)
      : Decisions(Decisions), All(All) {}

  Error run() {
    std::set<std::string> Files;
    for (const Decision *D : Decisions)
      Files.insert(D->Site->Route.empty() ? D->Site->Where.File
                                          : D->Site->Route.back().Call.File);
    for (const HeldLoop &Each : All.HeldLoops)
      Files.insert(Each.Loop.Where.File);
    for (const std::string &Path : Files) {
      EditSet &Edits = All.file(Path).Edits;
      Instance Whole{Path,
                     {0, static_cast<unsigned>(Edits.source().size())},
                     {},
                     Edits,
                     All.Texts};
      FPIN_CHECK(spell(Whole, {}, nullptr));
    }
    defineLaneFunctions(LaneFunctions, All);
    Variants.insertInto([&](const std::string &File) -> EditSet & {
      return All.file(File).Edits;
    });
    return Error::success();
  }

private:
  /// Of the decisions on one sum, that for the most calls of the path counts.
  std::vector<const Decision *> decisionsIn(const Instance &Here) const {
    std::map<unsigned, const Decision *> BySum;
    for (const Decision *D : Decisions)
      if (Here.holds(D->Site->Where.File, D->Site->Text) &&
          leadsTo(D->Site->Route, Here.Path))
        if (const Decision *&Own = BySum[D->Site->Offset];
            !Own || Own->Site->Route.size() < D->Site->Route.size())
          Own = D;
    return {make_second_range(BySum).begin(), make_second_range(BySum).end()};
  }

  /// The calls of \p Here through which some decision comes.
  void findRequests(Instance &Here) const {
    for (const Decision *D : Decisions)
      for (auto [At, Step] : enumerate(D->Site->Route)) {
        if (!Here.holds(Step.Call.File, Step.Call.Text) ||
            !leadsTo(ArrayRef(D->Site->Route).drop_front(At + 1), Here.Path))
          continue;
        Request &Asked = Here.Requests[Step.Call];
        const Choice &C = D->Choice;
        for (Rounding R :
             {C.Usual, C.Exception == Choice::None ? C.Usual : C.Other}) {
          if (bool Fuses = R.Form == Rounding::Fused;
              Asked.Difference.empty() || (Fuses && !Asked.Fuses)) {
            Asked.Fuses = Fuses;
            Asked.Difference = describeRounding(
                *D->Site, R, All.file(D->Site->Where.File).Edits.source());
          }
          const std::optional<Flow> &Inside =
              (At ? D->Site->Route[At - 1].Arguments : D->Site->Flows)[R.Side];
          if (const std::optional<Flow> &Argument = Step.Arguments[R.Side];
              R.Form == Rounding::Fused && Inside && Argument)
            Asked.Splits.try_emplace(
                {Inside->Source.Parameter, Inside->Source.Member},
                SplitArgument{D, &*Inside, &*Argument});
        }
      }
  }

  /// \p TakenOver is the sum that \p Asked hands to it, if any.
  Error spell(Instance &Here, const Request &Asked, const Decision *TakenOver) {
    std::vector<const Decision *> Own = decisionsIn(Here);
    // It may be in the place of another, and then lies around it.
    if (TakenOver)
      Own.insert(Own.begin(), TakenOver);
    findRequests(Here);
    for (const Decision *D : Own)
      Here.Sums.announce(*D->Site, D->Choice);
    for (const auto &[Call, Inner] : Here.Requests)
      for (const SplitArgument &Each : make_second_range(Inner.Splits))
        Here.Sums.announceArgument(*Each.Argument, Call.Text,
                                   !Each.replacesParameter());
    for (const SplitArgument &Each : make_second_range(Asked.Splits))
      Here.Sums.parametersFor(*Each.Inside);

    for (const Decision *D : Own)
      FPIN_CHECK(Here.Sums.rewrite(*D->Site, D->Choice));
    for (const HeldLoop &Each : All.HeldLoops)
      if (Here.holds(Each.Loop.Where.File,
                     {Each.Loop.Offset, Each.Loop.Offset}))
        addPragma(Each, Here.Edits);
    for (const CallNeeds::Export &Each : Asked.Needs.Exports)
      Here.Sums.exportFactors(Each);
    FPIN_CHECK(redirectCalls(Here));
    Here.Sums.finish(Own);
    Here.Lambdas.insertInto(
        [&](const std::string &) -> EditSet & { return Here.Edits; });

    for (const Decision *D : Own)
      if (!D->Site->Route.empty())
        All.InCopies[D] = Here.Edits.render(Snippet::valueOf(D->Site->Text));
    All.file(Here.File).Helpers.merge(Here.Sums.Helpers);
    append_range(LaneFunctions, Here.Sums.LaneFunctions);
    return Error::success();
  }

  /// Returns the factors that go before the arguments, having put the others in
  /// the place of theirs.
  static Expected<std::vector<Snippet>>
  splitArguments(Instance &Here, const CallSite &Call, const Request &Asked) {
    std::vector<Snippet> Leading;
    for (const SplitArgument &Each : make_second_range(Asked.Splits)) {
      Site AtCall{.Types = Each.For->Site->Types,
                  .Generic = Each.Inside->Source.Factors[0].MayVary};
      AtCall.Function.RunsOnHost = Call.RunsOnHost;
      FPIN_TRY(Factors, Here.Sums.factorsOfArgument(AtCall, *Each.Argument,
                                                    Each.For->Choice.Math));
      Snippet Both = Factors[0].asArgument() + ", " + Factors[1].asArgument();
      if (Each.replacesParameter())
        Here.Edits.addOutside(
            {Call.Arguments[Each.Inside->Source.Parameter], Both});
      else
        Leading.push_back(Both);
    }
    return Leading;
  }

  Error redirectCalls(Instance &Here) {
    // An argument's factors may have to come out of another call.
    std::map<CallSite, std::vector<Snippet>> Leading;
    for (const auto &[Call, Asked] : Here.Requests)
      FPIN_CHECK(splitArguments(Here, Call, Asked).moveInto(Leading[Call]));
    for (auto &[Call, Needs] : Here.Sums.Calls)
      Here.Requests[Call].Needs = Needs;

    for (const auto &[Call, Asked] : Here.Requests) {
      std::vector<Snippet> Added;
      if (Asked.Needs.TakesSum)
        Added.push_back(Asked.Needs.TakesSum->Addend);
      for (const CallNeeds::Export &Each : Asked.Needs.Exports)
        Added.emplace_back(Each.Array);
      append_range(Added, Leading[Call]);

      FPIN_TRY(Made, variantFor(Call, Asked, Here.Path));
      bool IsLambda = Call.Callee.Kind == Callable::Lambda;
      Copies &Home = IsLambda ? Here.Lambdas : Variants;
      Snippet Name = Home.add(Call, std::move(Made), All);
      if (IsLambda || Here.Path.empty())
        Home.redirect(Call);
      editHead(Here.Edits, Call.Name, Name, Call.ArgumentsAt, Added,
               Call.Arguments.empty());
    }
    return Error::success();
  }

  /// Renames a call or a declaration, and adds to the start of its list.
  static void editHead(EditSet &Edits, Span Name, Snippet NewName,
                       unsigned ListAt, ArrayRef<Snippet> Added, bool IsEmpty) {
    Span Head{Name.Begin, ListAt ? ListAt : Name.End};
    NewName += Span{Name.End, Head.End};
    Edits.add({Head, Added.empty()
                         ? NewName
                         : NewName + prepended(Added, ListAt, IsEmpty)});
  }

  Expected<Copy> variantFor(const CallSite &Call, Request Asked,
                            CallPath Path) {
    const Callable &Callee = Call.Callee;
    const Callable::Declaration &Definition = Callee.definition();
    Path.insert(Path.begin(), &Call);
    EditSet Edits(All.file(Definition.File).Edits.source());
    FreshNames Names(Definition.Whole.in(Edits.source()), "\n}");
    Instance Here{Definition.File, Definition.Whole, std::move(Path), Edits,
                  All.Texts};

    std::vector<Snippet> Added;
    std::optional<Decision> TakenOver;
    if (const std::optional<CallNeeds::Sum> &Sum = Asked.Needs.TakesSum) {
      std::string Addend = Names.take("addend", 0);
      TakenOver = {&Moved.emplace_back(sumInCallee(*Sum, Addend)), Sum->Choice};
      Added.emplace_back(Callee.Kind == Callable::Macro
                             ? Addend
                             : Callee.ResultType + " " + Addend);
    }
    for (CallNeeds::Export &Each : Asked.Needs.Exports) {
      // Callers that differ only in their own names share one variant.
      Each.Array = Names.take("factors", 0);
      Added.emplace_back(typeNameOf(Each.Type).str() + " " + Each.Array +
                         "[2]");
    }
    FPIN_CHECK(spell(Here, Asked, TakenOver ? &*TakenOver : nullptr));

    std::map<unsigned, std::string> Replaced;
    for (const SplitArgument &Each : make_second_range(Asked.Splits)) {
      auto [First, Second] = Here.Sums.parametersFor(*Each.Inside);
      const std::string &Type = Each.Inside->Source.Factors[0].TypeName;
      std::string Both = Type + " " + First + ", " + Type + " " + Second;
      if (Each.replacesParameter())
        Replaced[Each.Inside->Source.Parameter] = Both;
      else
        Added.emplace_back(Both);
    }
    Copy Made = describeVariant(Asked, Definition.Name.in(Edits.source()));
    for (const Callable::Declaration &Each : Callee.Declarations) {
      EditSet Prototype(All.file(Each.File).Edits.source());
      EditSet &Own = &Each == &Definition ? Edits : Prototype;
      editHead(Own, Each.Name, Copy::Unnamed.str(), Each.ParametersAt, Added,
               Each.Parameters.empty());
      for (const auto &[Index, Text] : Replaced)
        Own.add({Each.Parameters[Index], Text});
      Made.Declarations.push_back(Own.render(Each.Whole));
    }
    return Made;
  }

  ArrayRef<const Decision *> Decisions;
  Draft &All;
  Copies Variants;
  std::vector<LaneFunction> LaneFunctions;
  /// The sums that callees took over.
  std::deque<Site> Moved;
};

} // namespace

Error spellWithVariants(ArrayRef<const Decision *> Sums, Draft &All) {
  return VariantWriter(Sums, All).run();
}

} // namespace fpin
