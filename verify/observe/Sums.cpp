#include "verify/observe/Sums.h"
#include "verify/isa/Opcodes.h"
#include "verify/observe/Fragile.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace fpin {
namespace {

constexpr unsigned Levels = std::tuple_size_v<Fingerprint>;
/// In a long unrolled loop many sums look alike; a few tell as much as all.
constexpr size_t MaxMatches = 32;
using CarriedVariables = DenseMap<TermId, const Trace::Carried *>;

uint64_t unordered(uint64_t A, uint64_t B) {
  return hash_combine(std::min(A, B), std::max(A, B));
}

/// \p Deep holds this level's hashes of the arguments, \p Shallow the last's.
uint64_t hashOf(const TermGraph &G, TermId Id, const CarriedVariables &Carried,
                ArrayRef<uint64_t> Deep, ArrayRef<uint64_t> Shallow) {
  const Term &T = G[Id];
  if (T.Kind == Op::Negate || T.Kind == Op::Flush)
    return Deep[T.Args[0]];
  if (T.Kind == Op::Multiply)
    return unordered(Deep[T.Args[0]], Deep[T.Args[1]]);
  // One build may carry or choose two halves at once, and the other each alone.
  if (Op Whole = T.Kind == Op::Extract ? G[T.Args[0]].Kind : T.Kind;
      T.Width == 16 && (Whole == Op::Carried || Whole == Op::Select))
    return hash_value(Whole);
  // One build may know the state space of a pointer that the other does not.
  if (T.Kind == Op::Load && Shallow.empty())
    return hash_combine(T.Kind, T.Width);
  uint64_t Hash = hash_combine(T.Kind, T.Width, T.Name,
                               T.Kind == Op::Constant ? T.Value : 0);
  if (Shallow.empty() || T.Kind == Op::Store || T.Kind == Op::Threads)
    return Hash;
  if (const Trace::Carried *V = Carried.lookup(Id))
    return hash_combine(Hash, Shallow[V->Initial]);
  if (T.Kind == Op::Select)
    return hash_combine(Hash,
                        unordered(Shallow[T.Args[1]], Shallow[T.Args[2]]));
  if (TermGraph::isSymmetric(T))
    return hash_combine(Hash,
                        unordered(Shallow[T.Args[0]], Shallow[T.Args[1]]));
  if (T.Kind == Op::Linear) {
    for (size_t I = 0; I < T.Args.size(); I += 2)
      Hash += hash_combine(Shallow[T.Args[I]], Deep[T.Args[I + 1]]);
    return hash_combine(Hash, T.Value);
  }
  for (TermId Arg :
       drop_begin(T.Args, T.Kind == Op::Load || T.Kind == Op::Effect))
    Hash = hash_combine(Hash, Shallow[Arg]);
  return T.Kind == Op::Extract ? uint64_t(hash_combine(Hash, T.Value)) : Hash;
}

/// A hash of a value up to its sign, and which of the two it is. Compilers move
/// signs about, but never turn a sum into a difference.
struct SignedHash {
  uint64_t Size = 0;
  bool IsNegative = false;
};

/// \p Known holds the arguments' hashes, and \p Unsigned the term's deepest.
SignedHash signedHashOf(const Term &T, ArrayRef<SignedHash> Known,
                        uint64_t Unsigned) {
  if (T.Kind == Op::Constant && T.Width >= 16)
    return {hash_combine(T.Width, T.Value << (65 - T.Width)),
            (T.Value >> (T.Width - 1)) != 0};
  if (T.Args.empty() || (!isFloatOperation(T) && T.Kind != Op::Select))
    return {Unsigned};
  SignedHash A = Known[T.Args[T.Kind == Op::Select]], B = Known[T.Args.back()];
  bool Differ = A.IsNegative != B.IsNegative;
  if (T.Kind == Op::Negate || T.Kind == Op::Flush)
    return {A.Size, A.IsNegative != (T.Kind == Op::Negate)};
  if (T.Kind == Op::Multiply)
    return {unordered(A.Size, B.Size), Differ};
  if (T.Kind == Op::Add || T.Kind == Op::Select)
    return {hash_combine(T.Kind, unordered(A.Size, B.Size), Differ),
            (A.Size < B.Size ? A : B).IsNegative};
  return {hash_combine(Unsigned, unordered(A.Size, B.Size))};
}

TermId withoutSign(const TermGraph &G, TermId Id) {
  while (G[Id].Kind == Op::Negate || G[Id].Kind == Op::Flush)
    Id = G[Id].Args[0];
  return Id;
}

/// Only whether it is a product, and of which constants.
uint64_t outlineOf(const TermGraph &G, TermId Id, bool IsFactor = false) {
  const Term &T = G[withoutSign(G, Id)];
  if (T.Kind == Op::Multiply && !IsFactor)
    return unordered(outlineOf(G, T.Args[0], true),
                     outlineOf(G, T.Args[1], true));
  return T.Kind == Op::Constant ? T.Value : 0;
}

/// Another compiler may move a sum into the arms of a choice, or peel a loop.
std::optional<unsigned> looseProductIn(const TermGraph &G, const SumTrace &T,
                                       const CarriedVariables &Carried,
                                       TermId Operand) {
  SetVector<TermId> Reached;
  Reached.insert(Operand);
  for (size_t I = 0; I < Reached.size(); ++I) {
    TermId Id = withoutSign(G, Reached[I]);
    if (auto It = T.LooseProducts.find(Id); It != T.LooseProducts.end())
      return It->second;
    if (G[Id].Kind == Op::Select)
      Reached.insert_range(drop_begin(G[Id].Args));
    if (const Trace::Carried *V = Carried.lookup(Id))
      Reached.insert_range(std::array{V->Initial, V->Next});
  }
  return std::nullopt;
}

/// The instruction whose result \p Step passes on. The halves of a packed
/// operand come from one site.
std::optional<unsigned> feederOf(const ptx::Function &F,
                                 const ControlFlow &Flow, unsigned Step) {
  const ptx::Operand &Source = F.Instructions[Step].Operands[1];
  return Flow.writerOf(Source.Items.empty() ? Source : Source.Items[0], Step);
}

std::optional<ProbeTag> tagOf(const ptx::Function &F, const ControlFlow &Flow,
                              unsigned Sum, bool IsFused,
                              function_ref<bool(unsigned)> Outranks) {
  const ptx::Instruction &I = F.Instructions[Sum];
  std::optional<ProbeTag> Found;
  std::optional<unsigned> Inner;
  unsigned FoundAt = 0;
  // A tag keeps a product from fusing, so one on a factor is another site's.
  for (unsigned Source = IsFused ? 3 : 1; Source < I.Operands.size();
       ++Source) {
    bool IsTagged = false;
    for (std::optional<unsigned> At = Flow.writerOf(I.Operands[Source], Sum);
         At; At = feederOf(F, Flow, *At)) {
      const ptx::Instruction &Step = F.Instructions[*At];
      if (std::optional<uint64_t> Tag = probeTagOf(Step)) {
        // Only a call's tag can lie behind that of the operator that it calls.
        // Of two elements of one block, the later stands for the operand.
        if (Outranks(Lo_32(*Tag)) ||
            (!IsTagged &&
             (!Found || (Found->Number == Lo_32(*Tag) && FoundAt < *At)))) {
          Found = {Lo_32(*Tag), Hi_32(*Tag), Source + 1 == I.Operands.size()};
          FoundAt = *At;
        }
        if (!IsTagged && !Outranks(Lo_32(*Tag)))
          Inner = Lo_32(*Tag);
        IsTagged = true;
      } else if (!Step.is(Opcode::Mov, Opcode::Neg, Opcode::Cvt) ||
                 Step.Operands.size() != 2) {
        break;
      }
    }
  }
  if (Found && Found->Number != Inner)
    Found->Inner = Inner;
  return Found;
}

/// The compiler may make one sum of two in opposite branches. Its operand is
/// then written by a tag in each.
std::vector<ProbeTag> joinedTagsOf(const ptx::Function &F,
                                   const ControlFlow &Flow, unsigned Sum) {
  std::vector<ProbeTag> Tags;
  ArrayRef<ptx::Operand> Sources = F.Instructions[Sum].Operands;
  for (const ptx::Operand &Source :
       Sources.take_back(Sources.size() == 3 ? 2 : 1))
    if (Source.Kind == ptx::Operand::Register && Tags.empty())
      for (unsigned At : Flow.writersOf(Source.Value)) {
        if (F.Instructions[At].is(Opcode::Mov))
          At = feederOf(F, Flow, At).value_or(At);
        if (std::optional<uint64_t> Tag = probeTagOf(F.Instructions[At]))
          Tags.push_back(
              {Lo_32(*Tag), Hi_32(*Tag), &Source == &Sources.back()});
      }
  return Tags;
}

/// A tag keeps a sum of constants in the probe, which the reference has folded.
void traceConstants(const TermGraph &G, const SumTrace &T,
                    const ControlFlow &Flow, MutableArrayRef<MachineSum> Sums) {
  DenseMap<unsigned, MachineSum *> ByInstruction;
  for (auto [Sum, Traced] : zip(Sums, T.Sums)) {
    constexpr unsigned LowBits = 0xff;
    ByInstruction[Sum.Instruction] = &Sum;
    Sum.HasRoundConstants = all_of(Traced.Operands, [&](TermId Each) {
      return !(G.asConstant(Each).value_or(0) & LowBits);
    });
  }
  std::map<unsigned, std::set<unsigned>> SitesIn;
  for (auto [Index, I] : enumerate(Sums[0].Function->Instructions)) {
    bool IsConstant = T.Results[Index] && G.asConstant(T.Results[Index]);
    MachineSum *Sum = ByInstruction.lookup(Index);
    std::set<unsigned> Sites;
    for (const ptx::Operand &Each : IsConstant || Sum
                                        ? ArrayRef(I.Operands).drop_front()
                                        : ArrayRef<ptx::Operand>())
      if (std::optional<unsigned> Writer = Flow.writerOf(Each, Index);
          Writer && SitesIn.contains(*Writer))
        Sites.insert(SitesIn[*Writer].begin(), SitesIn[*Writer].end());
    if (Sum)
      Sum->ConstantsFrom = Sites;
    if (Sum && Sum->Tag)
      Sites.insert(Sum->Tag->Number / 2);
    if (IsConstant && !Sites.empty())
      SitesIn[Index] = std::move(Sites);
  }
}

/// By register: the last product that it is given is one that never fuses. A
/// loose product of the same factors has the same term.
BitVector roundedProductsIn(const ptx::Function &F) {
  BitVector Rounded(F.Registers.size());
  for (const ptx::Instruction &I : F.Instructions)
    if (I.is(Opcode::Mul) && !I.Operands.empty() &&
        I.Operands[0].Kind == ptx::Operand::Register)
      Rounded[I.Operands[0].Value] = !isLooseProduct(I);
  return Rounded;
}

} // namespace

void appendSums(const Subject &Of, std::vector<MachineSum> &Into,
                function_ref<bool(unsigned)> Outranks) {
  const ptx::Function &F = Of.Function;
  std::optional<ControlFlow> Flow = expectedToOptional(ControlFlow::analyse(F));
  if (!Flow || !F.Defined)
    return;
  TermGraph G;
  SumTrace T = traceSums(G, Of, *Flow);
  erase_if(T.Sums, [&](const SumTrace::Sum &S) {
    return !Outranks && G.asConstant(S.Operands[0]) &&
           G.asConstant(S.Operands[1]);
  });
  CarriedVariables Carried;
  for (const Trace::Loop &Loop : T.Loops)
    for (const Trace::Carried &V : Loop.Variables)
      Carried[V.Symbol] = &V;

  BitVector Rounded = roundedProductsIn(F);
  auto MayFuse = [&](const ptx::Instruction &Sum, unsigned Side) {
    return isLooseSum(Sum) &&
           (Sum.Operands[1 + Side].Kind != ptx::Operand::Register ||
            !Rounded[Sum.Operands[1 + Side].Value]);
  };
  size_t First = Into.size();
  for (const SumTrace::Sum &S : T.Sums) {
    MachineSum &New = Into.emplace_back(MachineSum{&F,
                                                   S.Instruction,
                                                   S.Format,
                                                   {},
                                                   S.FusedOperand,
                                                   S.Indifferent,
                                                   {},
                                                   {},
                                                   {}});
    for (unsigned Side : {0, 1}) {
      const Term &Operand = G[withoutSign(G, S.Operands[Side])];
      New.Operands[Side][0] = outlineOf(G, S.Operands[Side]);
      New.IsProduct[Side] = Operand.Kind == Op::Multiply;
      New.IsConstant[Side] = Operand.Kind == Op::Constant;
      New.IsFlag[Side] = Operand.Kind == Op::Select &&
                         G.asConstant(Operand.Args[1]) &&
                         G.asConstant(Operand.Args[2]);
      if (MayFuse(F.Instructions[S.Instruction], Side))
        New.LooseProduct[Side] =
            looseProductIn(G, T, Carried, S.Operands[Side]);
    }
    if (Outranks)
      New.Tag =
          tagOf(F, *Flow, S.Instruction, S.FusedOperand.has_value(), Outranks);
  }
  if (Outranks && !T.Sums.empty())
    traceConstants(G, T, *Flow, MutableArrayRef(Into).drop_front(First));
  for (auto [Sum, Kind] : zip(drop_begin(Into, First), fragilityOf(G, T)))
    Sum.Fragile = Kind;
  std::vector<uint64_t> Shallow;
  for (unsigned Level = 1; Level + 1 < Levels && !T.Sums.empty(); ++Level) {
    std::vector<uint64_t> Deep(G.size());
    for (TermId Id = 1; Id < G.size(); ++Id)
      Deep[Id] = hashOf(G, Id, Carried, Deep, Shallow);
    for (auto [At, S] : enumerate(T.Sums))
      for (unsigned Side : {0, 1})
        Into[First + At].Operands[Side][Level] = Deep[S.Operands[Side]];
    Shallow = std::move(Deep);
  }
  std::vector<SignedHash> Signed(Shallow.size());
  for (TermId Id = 1; Id < Signed.size(); ++Id)
    Signed[Id] = signedHashOf(G[Id], Signed, Shallow[Id]);
  for (auto [Sum, S] : zip(drop_begin(Into, First), T.Sums))
    for (unsigned Side : {0, 1}) {
      Sum.Operands[Side].back() = Signed[S.Operands[Side]].Size;
      Sum.Subtracts ^= Signed[S.Operands[Side]].IsNegative;
    }
  for (size_t At : seq(First, Outranks ? Into.size() : First))
    if (!Into[At].Tag)
      for (ProbeTag Each : joinedTagsOf(F, *Flow, Into[At].Instruction))
        (Into[At].Tag ? Into.emplace_back(MachineSum(Into[At])) : Into[At])
            .Tag = Each;
}

std::vector<std::vector<SumMatch>> pairSums(ArrayRef<MachineSum> From,
                                            ArrayRef<MachineSum> To) {
  std::vector<std::vector<SumMatch>> Matches(From.size());
  for (unsigned Level = Levels; Level-- > 0;) {
    std::unordered_map<uint64_t, std::array<std::vector<size_t>, 2>> Alike;
    for (unsigned Side : {0, 1})
      for (auto [At, S] : enumerate(Side ? To : From))
        Alike[hash_combine(
            S.Format, Level + 1 == Levels && S.Subtracts,
            unordered(S.Operands[0][Level], S.Operands[1][Level]))][Side]
            .push_back(At);
    for (const auto &[Ours, Theirs] : make_second_range(Alike))
      for (auto [Rank, At] : enumerate(Ours)) {
        // An outline says too little of a sum without a product.
        if (!Matches[At].empty() ||
            (!Level && !is_contained(From[At].IsProduct, true)))
          continue;
        // Equally many pair up in order.
        ArrayRef<size_t> Partners =
            Ours.size() == Theirs.size()
                ? ArrayRef(Theirs).slice(Rank, 1)
                : ArrayRef(Theirs).take_front(MaxMatches);
        const auto &[Left, Right] = From[At].Operands;
        for (size_t Partner : Partners)
          Matches[At].push_back(
              {&To[Partner],
               Left[Level] == Right[Level]
                   ? std::nullopt
                   : std::optional(Left[Level] !=
                                   To[Partner].Operands[0][Level]),
               Level + 1 == Levels});
      }
  }
  return Matches;
}

void pairLeftovers(ArrayRef<MachineSum> From, ArrayRef<MachineSum> To,
                   MutableArrayRef<std::vector<SumMatch>> Matches) {
  auto HasProduct = [](const MachineSum &Sum, unsigned Side) {
    return Sum.IsProduct[Side] || (Sum.Tag && Sum.LooseProduct[Side]);
  };
  auto HasOneProduct = [&](const MachineSum &Sum) {
    return HasProduct(Sum, 0) != HasProduct(Sum, 1);
  };
  SetVector<const MachineSum *> Free;
  Free.insert_range(make_pointer_range(make_filter_range(To, HasOneProduct)));
  DenseSet<const MachineSum *> Taken;
  for (const std::vector<SumMatch> &Own : Matches)
    for (const SumMatch &Each : Own)
      Taken.insert(Each.Other);
  Free.set_subtract(Taken);
  for (auto [Sum, Own] : zip(From, Matches)) {
    if (!Own.empty() || !HasOneProduct(Sum))
      continue;
    // Those count whose products are alike at the most levels.
    unsigned Side = HasProduct(Sum, 1), Best = 0;
    for (const MachineSum *Other : Free) {
      unsigned Theirs = HasProduct(*Other, 1),
               Alike =
                   count_if(zip(Sum.Operands[Side], Other->Operands[Theirs]),
                            [](auto Pair) {
                              return std::get<0>(Pair) == std::get<1>(Pair);
                            });
      if (Other->Format != Sum.Format || Alike < Best)
        continue;
      if (std::exchange(Best, Alike) < Alike)
        Own.clear();
      if (Own.size() < MaxMatches)
        Own.push_back({Other, Theirs != Side});
    }
  }
}

} // namespace fpin
