#include "verify/prover/Trace.h"

using namespace llvm;

namespace fpin {

const Trace::Carried *carriedBy(const TermGraph &G, ArrayRef<Trace::Loop> Loops,
                                TermId Symbol) {
  assert(G[Symbol].Kind == Op::Carried && "not a loop's variable");
  size_t Number = Hi_32(G[Symbol].Value);
  if (Number >= Loops.size())
    return nullptr;
  // A variable of one bit stands in its slot as a predicate.
  for (const Trace::Carried &V : Loops[Number].Variables)
    if (V.Symbol == Symbol ||
        (G.width(V.Symbol) == 1 && is_contained(G.partsOf(V.Symbol), Symbol)))
      return &V;
  return nullptr;
}

} // namespace fpin
