#include "verify/terms/Equality.h"
#include "verify/terms/IntegerTerms.h"
#include "verify/terms/Ranges.h"
#include "verify/terms/Rebuild.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {

bool Equality::equal(TermId A, TermId B, Condition Given) {
  if (A == B || Given == Never)
    return true;
  if (G.width(A) != G.width(B))
    return false;
  if (A > B)
    std::swap(A, B);
  if (auto It = Known.find({A, B, Given}); It != Known.end())
    return It->second;
  if (Known.size() > MaxQuestions)
    return false;
  // Until it is answered, a question that leads back to itself gets "no".
  Known[{A, B, Given}] = false;
  // An answer without a condition serves every path, which keeps a chain of
  // branches linear.
  bool Answer = (Given != Always && equal(A, B, Always)) || search(A, B, Given);
  return Known[{A, B, Given}] = Answer;
}

TermId Equality::resolve(TermId Id, Condition Given) {
  while (G[Id].Kind == Op::Select) {
    Condition Test = G.condition(G[Id].Args[0]);
    Condition Both = Logic.both(Test, Given);
    if (Both != Never && Both != Given)
      return Id;
    Id = G[Id].Args[Both == Never ? 2 : 1];
  }
  const Term &T = G[Id];
  if (T.Kind < Op::Negate || T.Kind > Op::Fma ||
      none_of(T.Args, [&](TermId Arg) { return G[Arg].Kind == Op::Select; }))
    return Id;
  SmallVector<TermId, 3> In(T.Args);
  for (TermId &Arg : In)
    if (G[Arg].Kind == Op::Select)
      Arg = resolve(Arg, Given);
  return rebuild(G, T, In);
}

/// The constant that arithmetic on selects comes to under \p Given, if it does.
static TermId evaluate(TermGraph &G, TermId Id,
                       function_ref<TermId(TermId)> Resolve, unsigned &Budget) {
  Id = Resolve(Id);
  const Term &T = G[Id];
  if (T.Kind < Op::Negate || T.Kind > Op::Fma || !Budget)
    return Id;
  --Budget;
  SmallVector<TermId, 3> In;
  for (TermId Arg : T.Args)
    if (!G.asConstant(In.emplace_back(evaluate(G, Arg, Resolve, Budget))))
      return Id;
  return rebuild(G, T, In);
}

/// The operand that an integer `min` or `max` with a constant takes under
/// \p Given; else \p Id. nvcc may count the passes of a loop as `max(n, 1)`.
static TermId decideExtremum(TermGraph &G, TermId Id, Condition Given) {
  if (G[Id].Kind != Op::Apply ||
      !is_contained({"max.s", "max.u", "min.s", "min.u"}, G[Id].Name))
    return Id;
  bool IsMax = G[Id].Name.starts_with("max"),
       Signed = G[Id].Name.ends_with(".s");
  std::array Pair{G[Id].Args[0], G[Id].Args[1]};
  if (!G.asConstant(Pair[0]) && !G.asConstant(Pair[1]))
    return Id;
  for (unsigned Side : {0, 1})
    if (Condition IsLess =
            IntegerTerms(G).less(Pair[Side], Pair[1 - Side], Signed);
        isImpossible(G, G.Conditions.both(Given, IsLess),
                     G.Conditions.atomsOf(IsLess).getArrayRef()))
      return Pair[IsMax ? Side : 1 - Side];
  return Id;
}

bool Equality::search(TermId A, TermId B, Condition Given) {
  if (TermId X = resolve(A, Given), Y = resolve(B, Given); X != A || Y != B)
    return equal(X, Y, Given);
  const Term &X = G[A], &Y = G[B];
  // A masked sum is a chain of zeros.
  if (unsigned Budget = 256; X.Kind == Op::Constant || Y.Kind == Op::Constant) {
    auto Resolve = [&](TermId Id) { return resolve(Id, Given); };
    if (evaluate(G, A, Resolve, Budget) == evaluate(G, B, Resolve, Budget))
      return true;
  }
  if (X.Kind == Op::Predicate && Y.Kind == Op::Predicate)
    return agree(X.Value, Y.Value, Given);
  if (X.Kind == Y.Kind && X.Value == Y.Value && X.Name == Y.Name &&
      X.Args.size() == Y.Args.size() && equalArguments(X, Y, Given))
    return true;
  if (TermId P = decideExtremum(G, A, Given), Q = decideExtremum(G, B, Given);
      P != A || Q != B)
    return equal(P, Q, Given);
  if (Y.Kind == Op::Select)
    return splitCases(B, A, Given);
  if (X.Kind == Op::Select)
    return splitCases(A, B, Given);
  return X.Kind != Y.Kind &&
         (splitOnArgument(A, B, Given) || splitOnArgument(B, A, Given));
}

bool Equality::splitCases(TermId Select, TermId Other, Condition Given) {
  const Term &T = G[Select];
  Condition Test = G.condition(T.Args[0]);
  // Two tests may be equal although their atoms have different numbers.
  if (const Term &Twin = G[Other]; Twin.Kind == Op::Select) {
    Condition TwinTest = G.condition(Twin.Args[0]);
    for (Condition Same : {TwinTest, Logic.negate(TwinTest)})
      if (Same != Test && agree(Test, Same, Given))
        Given = Logic.both(Given, Logic.negate(Logic.differ(Test, Same)));
  }
  return equal(T.Args[1], Other, Logic.both(Given, Test)) &&
         equal(T.Args[2], Other, Logic.both(Given, Logic.negate(Test)));
}

/// `x + (c ? y : -0)` has another shape than its value in either case.
bool Equality::splitOnArgument(TermId A, TermId B, Condition Given) {
  if (G[A].Kind < Op::Negate || G[A].Kind > Op::Fma)
    return false;
  for (TermId Arg : G[A].Args)
    if (G[Arg].Kind == Op::Select) {
      Condition Test = G.condition(G[Arg].Args[0]);
      return equal(A, B, Logic.both(Given, Test)) &&
             equal(A, B, Logic.both(Given, Logic.negate(Test)));
    }
  return false;
}

bool Equality::equalArguments(const Term &A, const Term &B, Condition Given) {
  assert(A.Kind == B.Kind && A.Args.size() == B.Args.size() &&
         "the same operation");
  if (A.Kind == Op::Linear)
    return equalSums(A, B, Given);
  // This concerns the other threads, of which `Given` says nothing.
  if (A.Kind >= Op::Threads)
    Given = Always;
  auto Matches = [&](bool Swapped) {
    // The last argument is the least likely to be a long history.
    for (size_t I = A.Args.size(); I-- > 0;)
      if (!equal(A.Args[I], B.Args[Swapped && I < 2 ? 1 - I : I], Given))
        return false;
    return true;
  };
  return Matches(false) || (TermGraph::isSymmetric(A) && Matches(true));
}

bool Equality::equalSums(const Term &A, const Term &B, Condition Given) {
  SmallVector<bool> Taken(B.Args.size());
  for (size_t I = 0; I < A.Args.size(); I += 2) {
    size_t J = 0;
    while (J < B.Args.size() && (Taken[J] || A.Args[I + 1] != B.Args[J + 1] ||
                                 !equal(A.Args[I], B.Args[J], Given)))
      J += 2;
    if (J == B.Args.size())
      return false;
    Taken[J] = true;
  }
  return true;
}

bool Equality::agree(Condition A, Condition B, Condition Given) {
  Condition Conflict = Logic.both(Given, Logic.differ(A, B));
  if (Conflict == Never)
    return true;
  constexpr size_t MaxPairs = 1024;
  SetVector<uint32_t> Left = Logic.atomsOf(A), Right = Logic.atomsOf(B);
  SetVector<uint32_t> Shared = Left;
  Left.set_subtract(Right);
  Right.set_subtract(Shared);
  if (Left.size() * Right.size() > MaxPairs)
    return false;
  for (TermId X : Left)
    for (TermId Y : Right)
      if (G[X].Name == G[Y].Name && equal(X, Y, Given)) {
        Condition Apart = Logic.differ(Logic.variable(X), Logic.variable(Y));
        Conflict = Logic.both(Conflict, Logic.negate(Apart));
        break;
      }
  Left.set_union(Right);
  return isImpossible(G, Conflict, Left.getArrayRef());
}

} // namespace fpin
