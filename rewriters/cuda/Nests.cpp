#include "rewriters/cuda/Nests.h"
#include "support/Tokens.h"

using namespace llvm;

namespace fpin {
namespace {

/// Its value has one type in every build, and one text for every compiler.
bool mayBeStep(const Decision &D) {
  const Site &S = *D.Site;
  return S.Kind == Site::Sum && S.OuterStatement &&
         D.Choice.Exception == Choice::None && !S.Generic &&
         !S.hostNeedsOriginal() && !S.Function.IsConstexpr &&
         (S.Types == Scalars{Scalar::Float} ||
          S.Types == Scalars{Scalar::Double});
}

/// Whether a declaration can stand before it, in every configuration.
bool mayFollowDeclaration(Span Statement, StringRef Source) {
  // A directive may make the sum optional, and a comment has its place.
  if (any_of(std::array{"#", "//", "/*"}, [&](StringRef Mark) {
        return Statement.in(Source).contains(Mark);
      }))
    return false;
  // A macro or an #if before it may stand for an `if`.
  auto Before = tokensOf(Source.take_front(Statement.Begin));
  return is_contained({";", "{", "}"}, Before.back()) &&
         StringRef(Before.back().end(),
                   Source.begin() + Statement.Begin - Before.back().end())
             .contains('\n') &&
         !hasWord(Source, "goto");
}

/// Those of the call that the sum becomes; none if it stays an operator.
SmallVector<const Operand *> argumentsOf(const Decision &D) {
  const Site &S = *D.Site;
  Rounding R = D.Choice.Usual;
  if (R.Form == Rounding::RoundedSum && !D.Choice.FusionIsOff)
    return {S.Operands.data(), &S.Operands[1]};
  if (R.Form != Rounding::Fused || S.Kind != Site::Sum)
    return {};
  SmallVector<const Operand *> Arguments{&S.Operands[1 - R.Side]};
  append_range(Arguments, make_pointer_range(S.factorsIn(R.Side)));
  return Arguments;
}

} // namespace

std::vector<Nest> nestsIn(ArrayRef<const Decision *> Decisions,
                          StringRef Source) {
  // Fewer or shorter calls are taken in at a glance.
  constexpr size_t MinCalls = 4, MinWidth = 48;
  std::vector<const Decision *> InnerFirst(Decisions);
  sort(InnerFirst, [](const Decision *A, const Decision *B) {
    return std::pair(A->Site->Text.End, ~A->Site->Text.Begin) <
           std::pair(B->Site->Text.End, ~B->Site->Text.Begin);
  });

  // By the text of the outermost sum so far.
  std::map<Span, std::vector<const Decision *>> Chains;
  for (const Decision *D : InnerFirst) {
    SmallVector<const Operand *> Arguments = argumentsOf(*D);
    auto Longest = Chains.end();
    for (const Operand *Each : Arguments)
      if (auto It = Chains.find(Each->Bare);
          It != Chains.end() && mayBeStep(*It->second.back()) &&
          It->second.back()->Site->Types == D->Site->Types &&
          (Longest == Chains.end() ||
           It->second.size() > Longest->second.size()))
        Longest = It;
    if (Arguments.empty())
      continue;
    std::vector<const Decision *> Chain;
    if (Longest != Chains.end())
      Chain = std::move(Chains.extract(Longest).mapped());
    Chain.push_back(D);
    Chains[D->Site->Text] = std::move(Chain);
  }

  std::vector<Nest> Found;
  for (const Decision *D : InnerFirst) {
    auto It = Chains.find(D->Site->Text);
    if (It == Chains.end() || It->second.size() < MinCalls ||
        withoutSpaces(It->first.in(Source)).size() < MinWidth ||
        !mayFollowDeclaration(It->second[0]->Site->OuterStatement->Statement,
                              Source))
      continue;
    Nest &New = Found.emplace_back();
    for (const Decision *Step : drop_end(It->second))
      New.push_back(Step->Site);
  }
  return Found;
}

} // namespace fpin
