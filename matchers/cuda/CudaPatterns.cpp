// Matches a rule's patterns in all the code that each kernel can reach.
#include "matchers/cuda/CudaParts.h"
#include "matchers/cuda/ast/CudaOrder.h"
#include "matchers/cuda/ast/CudaVariation.h"
#include "clang/ASTMatchers/ASTMatchFinder.h"
#include "clang/ASTMatchers/Dynamic/Parser.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SetVector.h"

using namespace clang;
using namespace clang::ast_matchers;

namespace fpin {
namespace {

using Query = ast_matchers::internal::DynTypedMatcher;
using Parts = std::vector<std::pair<std::string, const Expr *>>;

std::optional<Query> parseQuery(StringRef Text, std::string &Problem) {
  // clang-query ends a matcher at the end of a line.
  std::string Joined = Text.str();
  llvm::replace(Joined, '\n', ' ');
  StringRef Rest = Joined;
  dynamic::Diagnostics Complaints;
  std::optional<Query> Parsed =
      dynamic::Parser::parseMatcherExpression(Rest, &Complaints);
  if (!Parsed)
    Problem = "in the matcher, at " + Complaints.toString();
  else if (!ASTNodeKind::getFromNodeKind<Stmt>().isBaseOf(
               Parsed->getSupportedKind()))
    Problem = "the matcher must match an expression";
  return Problem.empty() ? Parsed : std::nullopt;
}

class PatternCollector {
public:
  PatternCollector(ASTContext &Context, const Spelling &Text,
                   ArrayRef<Pattern> Patterns)
      : Context(Context), Text(Text), Patterns(Patterns) {
    for (const Pattern &Each : Patterns) {
      std::string Problem;
      Queries.push_back(Each.Kind == Pattern::Query
                            ? parseQuery(Each.Text, Problem)
                            : std::nullopt);
      assert(Problem.empty() && "a rule's matcher is checked when it is read");
    }
  }

  void addKernel(const FunctionDecl &Kernel, const std::string &Symbol) {
    llvm::SetVector<const FunctionDecl *> Reached;
    Reached.insert(&Kernel);
    for (size_t Next = 0; Next < Reached.size(); ++Next) {
      const Contents &Own = contentsOf(*Reached[Next]);
      Reached.insert_range(Own.Callees);
      for (Site *S : Own.Matches)
        S->Match->Kernels.insert(Symbol);
    }
  }

  std::vector<Site> finish() {
    std::vector<Site> All;
    for (Site &S : llvm::make_second_range(Sites))
      All.push_back(std::move(S));
    return All;
  }

private:
  struct Contents {
    const FunctionDecl *Function = nullptr;
    std::vector<const FunctionDecl *> Callees;
    std::vector<Site *> Matches;
    /// Operations that belong to a promotion which is already known.
    std::set<const Expr *> InPromotions;
  };

  const Contents &contentsOf(const FunctionDecl &F) {
    auto [It, IsNew] = Functions.try_emplace(&F);
    if (!IsNew)
      return It->second;
    It->second.Function = &F;
    visit(F.getBody(), nullptr, F.getBody(), It->second);
    if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&F))
      for (const CXXCtorInitializer *Each : Constructor->inits())
        visit(Each->getInit(), nullptr, Each->getInit(), It->second);
    return It->second;
  }

  void visit(const Stmt *S, const Stmt *Parent, const Stmt *Statement,
             Contents &Into) {
    // A lambda's body is reached through the call of it.
    if (!S || isa<UnaryExprOrTypeTraitExpr>(S) ||
        (isa_and_present<LambdaExpr>(Parent) && !isa<Expr>(S)))
      return;
    if (!isa<Expr>(S) || !isa_and_present<Expr, DeclStmt, ReturnStmt>(Parent))
      Statement = S;
    const Decl *Named = nullptr;
    if (const auto *Name = dyn_cast<DeclRefExpr>(S))
      Named = Name->getDecl();
    else if (const auto *Member = dyn_cast<MemberExpr>(S))
      Named = Member->getMemberDecl();
    else if (const auto *Made = dyn_cast<CXXConstructExpr>(S))
      Named = Made->getConstructor();
    if (const auto *Callee = dyn_cast_or_null<FunctionDecl>(Named);
        Callee && Callee->getBody(Callee))
      Into.Callees.push_back(Callee);
    if (const auto *E = dyn_cast<Expr>(S); E && !E->containsErrors() &&
                                           !E->isInstantiationDependent() &&
                                           Text.fileOf(E->getExprLoc()))
      for (size_t Number = 0; Number < Patterns.size(); ++Number)
        if (std::optional<Parts> Found = partsOf(Number, E, Into))
          addSite(Number, E, *Found, Parent, Statement, Into);
    for (const Stmt *Child : S->children())
      visit(Child, S, Statement, Into);
  }

  std::optional<Parts> partsOf(size_t Number, const Expr *E, Contents &In) {
    if (Patterns[Number].Kind == Pattern::Promotion &&
        !In.InPromotions.contains(E)) {
      std::optional<Promotion> Found = promotionAt(E, Context);
      if (Found)
        In.InPromotions.merge(Found->Inside);
      return Found ? std::optional(Found->Parts) : std::nullopt;
    }
    if (!Queries[Number])
      return std::nullopt;
    SmallVector<BoundNodes, 1> Results =
        matchDynamic(*Queries[Number], *E, Context);
    if (Results.empty())
      return std::nullopt;
    Parts Bound;
    for (const auto &[Name, Node] : Results[0].getMap())
      if (const auto *Part = Node.get<Expr>())
        Bound.emplace_back(Name, Part);
    return Bound;
  }

  void addSite(size_t Number, const Expr *E, const Parts &Bound,
               const Stmt *Parent, const Stmt *Statement, Contents &Into) {
    SourceLocation Anchor = E->getExprLoc();
    std::optional<Span> Whole = Text.spanOf(E->getSourceRange(), Anchor);
    if (!Whole)
      return;
    Site New{.Kind = Site::Matched,
             .Where = Text.positionOf(Anchor),
             .Offset = Text.offsetOf(Anchor),
             .Text = *Whole,
             .Parenthesised = *Whole};
    New.InMacro = Text.isInMacroBody(Anchor);
    if (isa_and_present<ParenExpr>(Parent))
      New.Parenthesised =
          Text.spanOf(Parent->getSourceRange(), Anchor).value_or(*Whole);
    New.Compound = isa<CompoundAssignOperator>(E);
    addReaders(*Into.Function, Anchor, Text, New.Function);
    New.OrderMatters = isa<BinaryOperator>(E) && mayChangeState(E, Text);
    New.Generic = llvm::any_of(E->children(), [&](const Stmt *Child) {
      const auto *Part = dyn_cast_or_null<Expr>(Child);
      return Part && !Part->getType()->isFunctionPointerType() &&
             mayVary(Part, Anchor, Text);
    });
    Site::MatchType &M = New.Match.emplace(Site::MatchType());
    M.Number = Number;
    M.IsConstant = E->isCXX11ConstantExpr(Context);
    for (const auto &[Name, Part] : Bound) {
      std::optional<Operand> Spelled = Text.operandOf(Part, Anchor);
      if (!Spelled)
        return;
      // A value that a template gives may be another in the next instantiation.
      if (llvm::APFloat Value(0.0); !Spelled->Literal && !New.InMacro &&
                                    !Into.Function->isTemplateInstantiation() &&
                                    Part->EvaluateAsFloat(Value, Context))
        Spelled->Literal = Value.convertToDouble();
      M.Parts.emplace_back(Name, *Spelled);
    }
    Site &Known =
        Sites.try_emplace({New.Where.File, New.Text}, New).first->second;
    Known.Generic |= New.Generic;
    Known.Function.RunsOnHost |= New.Function.RunsOnHost;
    Known.Match->IsConstant &= M.IsConstant;
    auto LineOf = [&](SourceLocation Loc) {
      return Text.positionOf(Text.Sources.getExpansionLoc(Loc));
    };
    Position First = LineOf(Statement->getBeginLoc());
    for (unsigned Line = First.Line;
         Line && Line <= LineOf(Statement->getEndLoc()).Line; ++Line)
      Known.Match->Lines.insert({First.File, Line});
    Into.Matches.push_back(&Known);
  }

  ASTContext &Context;
  const Spelling &Text;
  ArrayRef<Pattern> Patterns;
  std::vector<std::optional<Query>> Queries;
  std::map<const FunctionDecl *, Contents> Functions;
  std::map<std::pair<std::string, Span>, Site> Sites;
};

} // namespace

std::string problemWithQuery(StringRef Text) {
  std::string Problem;
  parseQuery(Text, Problem);
  return Problem;
}

std::vector<Site> matchPatterns(ASTContext &Context, const Spelling &Text,
                                ArrayRef<Pattern> Patterns,
                                ArrayRef<const FunctionDecl *> Kernels) {
  PatternCollector Collector(Context, Text, Patterns);
  for (const FunctionDecl *Kernel : Kernels)
    Collector.addKernel(*Kernel, signatureOf(*Kernel, Text).Symbol);
  return Collector.finish();
}

} // namespace fpin
