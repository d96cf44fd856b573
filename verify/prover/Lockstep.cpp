#include "verify/prover/Lockstep.h"
#include "verify/terms/IntegerTerms.h"
#include "verify/terms/Rebuild.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpin {

/// Whether the term is a function of its parts alone.
static bool isPure(const Term &T) {
  if (T.Kind == Op::Apply)
    return !T.Args.empty();
  return T.Kind >= Op::Predicate && T.Kind <= Op::Fma;
}

Lockstep::Traits Lockstep::traitsOf(TermId Id) {
  if (auto It = KnownTraits.find(Id); It != KnownTraits.end())
    return It->second;
  const Term &T = G[Id];
  Traits Result;
  if (T.Kind == Op::ByThread) {
    Result = {true, true, false};
  } else if (isPure(T)) {
    for (TermId Part : G.partsOf(Id)) {
      Traits Own = traitsOf(Part);
      Result = {Result.Varies || Own.Varies, Result.HasTable || Own.HasTable,
                Result.HasPrivatePart || Own.HasPrivatePart,
                Result.HasInput || Own.HasInput};
    }
  } else if (T.Kind == Op::Load && T.Name == "param") {
    Result = traitsOf(T.Args[1]);
    Result.HasPrivatePart |= Result.Varies;
  } else if (T.Kind != Op::Constant && T.Kind != Op::InThread &&
             !T.Name.starts_with("%ctaid.") &&
             !T.Name.starts_with("%nctaid.")) {
    Result.HasPrivatePart = T.Name != "%tid.x";
    Result.Varies = T.Name.starts_with("%tid") || T.Name.starts_with("%lane") ||
                    T.Kind == Op::Effect ||
                    (T.Kind == Op::Load && traitsOf(T.Args[1]).Varies);
  }
  Result.HasInput |= !isPure(T) && T.Kind != Op::Constant &&
                     T.Kind != Op::ByThread && T.Name != "%tid.x";
  return KnownTraits[Id] = Result;
}

const Lockstep::Table &Lockstep::tableOf(TermId Value) {
  if (auto It = Tables.find(Value); It != Tables.end())
    return It->second;
  const Term &T = G[Value];
  Traits Own = traitsOf(Value);
  // One build may send a product, an index or a pair of halves, and the other
  // its parts.
  auto IsLink = [&] {
    // A thread's number settles this choice.
    if (T.Kind == Op::Select && !traitsOf(T.Args[0]).HasPrivatePart)
      return OpensChains;
    return OpensChains && T.Width > 1 && count_if(T.Args, [&](TermId Arg) {
                                           return traitsOf(Arg).Varies ||
                                                  traitsOf(Arg).HasPrivatePart;
                                         }) == 1;
  };
  bool IsOpened =
      isPure(T) &&
      (Own.HasTable || IsLink() || !Own.HasPrivatePart || T.Name == "sext" ||
       is_contained(
           {Op::Multiply, Op::Negate, Op::Concat, Op::Extract, Op::Linear},
           T.Kind));
  Table Result(Threads, T.Width == 1 && T.Kind != Op::Predicate
                            ? G.predicate(G.Conditions.variable(Value))
                            : Value);
  if (T.Kind == Op::ByThread) {
    Result.assign(T.Args.begin(), T.Args.end());
  } else if (!Own.Varies && !Own.HasPrivatePart) {
    // It is the same everywhere.
  } else if (!IsOpened) {
    for (auto [Thread, Entry] : enumerate(Result))
      Entry = T.Name == "%tid.x"
                  ? G.constant(T.Width, Thread)
                  : G.make({Op::InThread, T.Width, Thread, {Entry}});
  } else {
    SmallVector<TermId> Parts = G.partsOf(Value), Args(Parts.size());
    SmallVector<const Table *> Columns;
    for (TermId Part : Parts)
      Columns.push_back(&tableOf(Part));
    for (auto [Thread, Entry] : enumerate(Result)) {
      for (auto [Arg, Column] : zip(Args, Columns))
        Arg = (*Column)[Thread];
      Entry = T.Kind != Op::Predicate
                  ? rebuild(G, T, Args)
                  : G.predicate(
                        G.Conditions.substitute(T.Value, [&](uint32_t Atom) {
                          return G.condition(
                              Args[find(Parts, Atom) - Parts.begin()]);
                        }));
    }
  }
  return Tables[Value] = std::move(Result);
}

Condition Lockstep::byBits(ArrayRef<TermId> Values) {
  if (all_equal(Values))
    return G.condition(Values[0]);
  size_t Half = Values.size() / 2;
  TermId Bit =
      G.apply(ThreadBit, 32, {G.apply("%tid.x", 32), G.constant(32, Half)});
  return G.Conditions.choose(IntegerTerms(G).equal(Bit, G.constant(32, 0)),
                             byBits(Values.take_front(Half)),
                             byBits(Values.drop_front(Half)));
}

Condition Lockstep::settled(Condition C, bool ByBits) {
  return G.Conditions.substitute(C, [&](uint32_t Atom) {
    if (Traits Own = traitsOf(Atom); Own.Varies && !Own.HasPrivatePart)
      if (const Table &Values = tableOf(Atom);
          (all_equal(Values) || (ByBits && isPowerOf2_32(Threads))) &&
          all_of(Values,
                 [&](TermId Each) { return G.condition(Each) <= Always; }))
        return byBits(Values);
    return G.Conditions.variable(Atom);
  });
}

TermId Lockstep::termOf(const Table &Values) {
  assert(Values.size() == Threads && "a table has a term for each thread");
  if (all_equal(Values))
    return Values[0];
  // A sign stays outside, where a product can take it in.
  if (const Term &First = G[Values[0]]; all_of(Values, [&](TermId Each) {
        return G[Each].Kind == Op::Negate && G[Each].Value == First.Value;
      })) {
    Table Inner = Values;
    for (TermId &Each : Inner)
      Each = G[Each].Args[0];
    return rebuild(G, First, termOf(Inner));
  }
  return G.make(
      {Op::ByThread, G.width(Values[0]), 0, {Values.begin(), Values.end()}});
}

TermId Lockstep::normalised(TermId Value) {
  Traits Own = traitsOf(Value);
  return Own.HasTable && !Own.HasPrivatePart ? termOf(tableOf(Value)) : Value;
}

bool Lockstep::isOfThreadAlone(TermId Id) {
  Traits Own = traitsOf(Id);
  return Own.Varies && !Own.HasPrivatePart && !Own.HasInput &&
         all_of(tableOf(Id),
                [&](TermId Each) { return G.asConstant(Each).has_value(); });
}

TermId Lockstep::sumOfBits(const Table &Values) {
  IntegerTerms Integers(G);
  unsigned Width = G.width(Values[0]);
  uint64_t All = maskTrailingOnes<uint64_t>(Width);
  auto At = [&](unsigned Thread) { return G[Values[Thread]].Value; };
  bool IsSum = true, IsParity = true;
  for (unsigned Thread = 1; Thread < Threads; ++Thread) {
    unsigned Rest = Thread & (Thread - 1), Bit = Thread - Rest;
    IsSum &= At(Thread) == ((At(Rest) + At(Bit) - At(0)) & All);
    IsParity &= At(Thread) == (At(Rest) ^ At(Bit) ^ At(0));
  }
  TermId Sum = G.constant(Width, IsParity ? 0 : At(0));
  auto Add = [&](uint32_t Mask, uint64_t Scale) {
    TermId Bit = !(Mask & ~InvertedBit)
                     ? G.constant(Width, Mask != 0)
                     : G.apply(ThreadBit, Width,
                               {G.apply("%tid.x", 32), G.constant(32, Mask)});
    Sum = Integers.add(Sum, Integers.multiply(Bit, G.constant(Width, Scale)));
  };
  for (unsigned Place = 0; IsParity && Place < Width; ++Place) {
    uint32_t Mask = At(0) >> Place & 1 ? InvertedBit : 0;
    for (unsigned Bit = 1; Bit < Threads; Bit *= 2)
      Mask |= (At(Bit) ^ At(0)) >> Place & 1 ? Bit : 0;
    Add(Mask, uint64_t(1) << Place);
  }
  for (unsigned Bit = 1; !IsParity && Bit < Threads; Bit *= 2)
    Add(Bit, At(Bit) - At(0));
  return IsSum || IsParity ? Sum : NoTerm;
}

TermId Lockstep::byThreadBits(TermId Value) {
  const Term &T = G[Value];
  if (T.Kind == Op::Predicate)
    return G.predicate(settled(T.Value, /*ByBits=*/true));
  if (T.Width > 64 || T.Kind == Op::Select)
    return Value;
  IntegerTerms Integers(G);
  TermId Own = G.constant(T.Width, 0);
  if (isOfThreadAlone(Value))
    Own = Value;
  else
    for (size_t At = 0; T.Kind == Op::Linear && At < T.Args.size(); At += 2)
      if (isOfThreadAlone(T.Args[At]))
        Own = Integers.add(Own, Integers.multiply(T.Args[At], T.Args[At + 1]));
  TermId Sum = isOfThreadAlone(Own) ? sumOfBits(tableOf(Own)) : NoTerm;
  return Sum ? Integers.add(Integers.subtract(Value, Own), Sum) : Value;
}

std::optional<TermId> Lockstep::shuffle(StringRef Mode, TermId Value,
                                        TermId Lane) {
  if (traitsOf(Lane).HasPrivatePart)
    return std::nullopt;
  const Table &Sent = tableOf(Value);
  Table Received = tableOf(Lane);
  for (auto [Thread, Entry] : enumerate(Received)) {
    std::optional<uint64_t> Operand = G.asConstant(Entry);
    if (!Operand)
      return std::nullopt;
    // Below lane 0, the unsigned difference is out of range as well.
    uint64_t Own = Thread % WarpSize, Step = *Operand % WarpSize;
    uint64_t From = Mode == "bfly"   ? Own ^ Step
                    : Mode == "up"   ? Own - Step
                    : Mode == "down" ? Own + Step
                                     : Step;
    Entry = Sent[From < WarpSize ? Thread - Own + From : Thread];
  }
  return termOf(Received);
}

TermId Lockstep::sumOverWarp(TermId Value) {
  IntegerTerms Integers(G);
  TermId Zero = G.constant(G.width(Value), 0);
  Table Received = tableOf(Value);
  for (unsigned First = 0; First < Threads; First += WarpSize) {
    MutableArrayRef Lanes = MutableArrayRef(Received).slice(First, WarpSize);
    SmallVector<TermId> Terms(Lanes.begin(), Lanes.end());
    erase(Terms, Zero);
    sort(Terms);
    // Another build may add a few by shuffles, but never those of all lanes.
    TermId Sum = Zero;
    if (Terms.size() == WarpSize)
      Sum = G.apply("sum", G.width(Value), Terms);
    else
      for (TermId Each : Terms)
        Sum = Integers.add(Sum, Each);
    std::ranges::fill(Lanes, Sum);
  }
  return termOf(Received);
}

std::optional<Lockstep::Places> Lockstep::placesOf(Condition Guard,
                                                   TermId Offset) {
  TermId TakesPart = G.predicate(Guard);
  if (traitsOf(TakesPart).HasPrivatePart || traitsOf(Offset).HasPrivatePart)
    return std::nullopt;
  Places Result(Threads);
  for (auto [Place, Test, Where] :
       zip(Result, tableOf(TakesPart), tableOf(Offset))) {
    if (G.condition(Test) == Never)
      continue;
    Place = G.asConstant(Where);
    if (G.condition(Test) != Always || !Place)
      return std::nullopt;
  }
  return Result;
}

bool Lockstep::isOrdered(Access Earlier, unsigned Thread) const {
  return Earlier.Thread == Thread || Earlier.BlockEpoch < BlockEpoch ||
         (Earlier.Thread / WarpSize == Thread / WarpSize &&
          Earlier.WarpEpoch < WarpEpoch);
}

bool Lockstep::store(const Places &At, const Table &Values) {
  for (unsigned Thread = 0; Thread < Threads; ++Thread) {
    std::optional<uint64_t> Place = At[Thread];
    for (unsigned Index = 0; Place && Index < G.width(Values[Thread]) / 8;
         ++Index) {
      auto [It, IsNew] = Bytes.try_emplace(*Place + Index);
      Byte &Old = It->second;
      if (!all_of(Old.Loads,
                  [&](Access Load) { return isOrdered(Load, Thread); }))
        return false;
      // The threads that hold copies of an element all store it. Their terms
      // may differ, and then none of them may pass for the winner.
      bool Agrees = Old.Value == Values[Thread] && Old.Index == Index;
      bool Races = !IsNew && !Agrees &&
                   (!isOrdered(Old.Store, Thread) ||
                    (Old.IsShared && Old.Store.BlockEpoch == BlockEpoch));
      bool IsShared = !IsNew && Old.Store.BlockEpoch == BlockEpoch &&
                      (Old.IsShared || !isOrdered(Old.Store, Thread));
      TermId Value = Values[Thread];
      if (Races)
        Value = Old.Value && Old.Index == Index &&
                        G.width(Old.Value) == G.width(Value)
                    ? G.apply("either", G.width(Value), {Old.Value, Value})
                    : NoTerm;
      Old = {Value, Index, IsShared, {Thread, BlockEpoch, WarpEpoch}, {}};
    }
  }
  return true;
}

std::optional<Lockstep::Table> Lockstep::load(const Places &At,
                                              unsigned Width) {
  Table Result(Threads, NoTerm);
  for (unsigned Thread = 0; Thread < Threads; ++Thread) {
    std::optional<uint64_t> Place = At[Thread];
    if (!Place)
      continue;
    // Runs of bytes that come from one value: (value, first byte, count).
    SmallVector<std::array<unsigned, 3>, 2> Runs;
    for (unsigned Index = 0; Index < Width / 8; ++Index) {
      auto It = Bytes.find(*Place + Index);
      if (It == Bytes.end() || !It->second.Value ||
          !isOrdered(It->second.Store, Thread))
        return std::nullopt;
      Byte &Found = It->second;
      Found.Loads.push_back({Thread, BlockEpoch, WarpEpoch});
      if (Runs.empty() || Runs.back()[0] != Found.Value ||
          Runs.back()[1] + Runs.back()[2] != Found.Index)
        Runs.push_back({Found.Value, Found.Index, 0});
      ++Runs.back()[2];
    }
    SmallVector<TermId, 2> Parts;
    for (auto [Value, First, Count] : Runs)
      Parts.push_back(G.extract(Value, 8 * First, 8 * Count));
    Result[Thread] = G.concat(Parts);
  }
  return Result;
}

void Lockstep::barrier(bool WholeBlock) {
  BlockEpoch += WholeBlock;
  ++WarpEpoch;
}

} // namespace fpin
