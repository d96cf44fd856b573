#include "verify/compare/Likeness.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {

bool haveSameHead(const Term &A, const Term &B) {
  // Of these, the value only numbers a condition or a class.
  bool IsNumbered = A.Kind == Op::Predicate || A.Kind == Op::Carried;
  return A.Kind == B.Kind && A.Width == B.Width && A.Name == B.Name &&
         A.Args.size() == B.Args.size() && (IsNumbered || A.Value == B.Value);
}

float Likeness::of(TermId A, TermId B, unsigned Depth) {
  constexpr float ForKind = 0.125, ForHead = 0.25;
  constexpr size_t MaxPairs = 50'000, MaxOperands = 8;
  if (A == B)
    return 1;
  const Term &X = G[A], &Y = G[B];
  if (!haveSameHead(X, Y))
    return X.Kind == Y.Kind ? ForKind : 0;
  if (auto It = Known.find({A, B, Depth}); It != Known.end())
    return It->second;
  if (!Depth || X.Args.empty() || Known.size() > MaxPairs)
    return ForHead;
  auto Total = [&](size_t Count, bool Crossed) {
    float Sum = 0;
    for (size_t I = 0; I < Count; ++I)
      Sum += of(X.Args[I], Y.Args[Crossed && I < 2 ? 1 - I : I], Depth - 1);
    return Sum;
  };
  size_t Count = std::min(X.Args.size(), MaxOperands);
  float Best = Total(Count, /*Crossed=*/false);
  if (TermGraph::isSymmetric(X))
    Best = std::max(Best, Total(Count, /*Crossed=*/true));
  return Known[{A, B, Depth}] = ForHead + (1 - ForHead) * Best / Count;
}

bool Likeness::isCrossed(ArrayRef<TermId> A, ArrayRef<TermId> B) {
  return of(A[0], B[1]) + of(A[1], B[0]) > of(A[0], B[0]) + of(A[1], B[1]);
}

SmallVector<TermId> Likeness::aligned(ArrayRef<TermId> Ours,
                                      SmallVector<TermId> Theirs) {
  assert(Ours.size() == Theirs.size() && "each needs a counterpart");
  constexpr size_t MaxCandidates = 16;
  for (auto [At, Own] : enumerate(Ours)) {
    MutableArrayRef<TermId> Left =
        MutableArrayRef(Theirs).drop_front(At).take_front(MaxCandidates);
    std::swap(Left.front(),
              *max_element(Left, [&, Own = Own](TermId X, TermId Y) {
                return of(Own, X) < of(Own, Y);
              }));
  }
  return Theirs;
}

} // namespace fpin
