#include "verify/terms/Rebuild.h"
#include "verify/terms/FloatTerms.h"
#include "verify/terms/IntegerTerms.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {

static TermId rebuildApplication(TermGraph &G, Term T, ArrayRef<TermId> In) {
  IntegerTerms Integers(G);
  auto [Word, Sign] = T.Name.split('.');
  if (Sign == "s" || Sign == "u") {
    if (Word == "lt")
      return G.predicate(Integers.less(In[0], In[1], Sign == "s"));
    return Integers.binary(opcodeNamed(Word), Sign == "s", In[0], In[1]);
  }
  if (std::optional<uint64_t> Number = G.asConstant(In[0]);
      Number && T.Name == ThreadBit)
    return G.constant(T.Width,
                      popcount((*Number | InvertedBit) & G[In[1]].Value) & 1);
  if (T.Name == "eq")
    return G.predicate(Integers.equal(In[0], In[1]));
  if (T.Name == "mul")
    return Integers.multiply(In[0], In[1]);
  if (T.Name == "sext")
    return Integers.resize(In[0], T.Width, /*Signed=*/true);
  if (T.Name == "rcp.approx")
    return FloatTerms(G, {.FlushToZero = true}).reciprocalAtRunTime(In[0]);
  T.Args.assign(In.begin(), In.end());
  return G.make(std::move(T));
}

TermId rebuild(TermGraph &G, const Term &T, ArrayRef<TermId> Args) {
  FloatMode Mode = FloatMode::decode(T.Value);
  Mode.FlushToZero |= T.Kind == Op::Flush;
  bool Negates = std::exchange(Mode.NegatesProduct, false);
  FloatTerms Floats(G, Mode);
  switch (T.Kind) {
  case Op::Negate:
    return Floats.negate(Args[0]);
  case Op::Flush:
    return Floats.flush(Args[0]);
  case Op::Add:
    return Floats.add(Args[0], Args[1]);
  case Op::Multiply:
    return Floats.multiply(Args[0], Args[1]);
  case Op::Fma:
    return Floats.fma(Negates ? Floats.negate(Args[0]) : Args[0], Args[1],
                      Args[2]);
  case Op::Select:
    return G.select(G.condition(Args[0]), Args[1], Args[2]);
  case Op::Extract:
    return G.extract(Args[0], T.Value, T.Width);
  case Op::Concat:
    return G.concat(Args);
  case Op::Linear: {
    IntegerTerms Integers(G);
    TermId Sum = G.constant(T.Width, T.Value);
    for (size_t I = 0; I < Args.size(); I += 2)
      Sum = Integers.add(Sum, Integers.multiply(Args[I], Args[I + 1]));
    return Sum;
  }
  default:
    return rebuildApplication(G, T, Args);
  }
}

TermId byCases(TermGraph &G, TermId Id) {
  const Term &T = G[Id];
  bool IsArithmetic = T.Kind == Op::Linear || T.Kind == Op::Extract ||
                      T.Kind == Op::Concat || T.Name == "sext" ||
                      T.Name.ends_with(".u") || T.Name.ends_with(".s");
  if (!IsArithmetic || T.Args.empty() ||
      !all_of(T.Args, [&](TermId Arg) { return G.choosesConstants(Arg); }))
    return Id;
  SmallVector<TermId, 3> Args(T.Args);
  auto *Choice =
      find_if(Args, [&](TermId Arg) { return G[Arg].Kind == Op::Select; });
  if (Choice == Args.end())
    return Id;
  const Term &Arms = G[*Choice];
  auto With = [&](unsigned Arm) {
    *Choice = Arms.Args[Arm];
    return byCases(G, rebuild(G, T, Args));
  };
  TermId Then = With(1);
  return G.select(G.condition(Arms.Args[0]), Then, With(2));
}

} // namespace fpin
