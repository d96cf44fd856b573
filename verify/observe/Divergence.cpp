// Each value is hashed by how it is computed, looking one step further back at
// each level. All that follows a change differs too, but only at higher levels
// than the change itself.
#include "verify/observe/Divergence.h"
#include "verify/isa/Opcodes.h"
#include "verify/prover/Tracer.h"
#include "llvm/ADT/Hashing.h"

using namespace llvm;

namespace fpin {
namespace {

constexpr unsigned MaxDistance = 12;

struct Operation {
  unsigned Instruction;
  std::array<uint64_t, MaxDistance> Hashes;
};

bool computes(const ptx::Instruction &I) {
  return behaviourOf(I) == Behaviour::Pure && !I.is(OpcodeFacts::Chooses);
}

/// By term: it is a floating result, or is made from the bits of one.
std::vector<bool> floatingTerms(const TermGraph &G, const ptx::Function &F,
                                const Trace &T) {
  std::vector<bool> Floating(G.size());
  for (auto [I, Result] : zip(F.Instructions, T.Results))
    if (Result && !G.asConstant(Result) && touchesFloats(I))
      Floating[Result] = true;
  // The second pass follows what a loop carries round.
  for (unsigned Pass = 0; Pass < 2; ++Pass) {
    for (TermId Id = 1; Id < G.size(); ++Id)
      if (is_contained({Op::Add, Op::Multiply, Op::Fma}, G[Id].Kind) ||
          (G.width(Id) && G[Id].Kind != Op::Load &&
           any_of(G[Id].Args, [&](TermId Arg) { return Floating[Arg]; })))
        Floating[Id] = true;
    for (const Trace::Loop &Loop : T.Loops)
      for (const Trace::Carried &V : Loop.Variables)
        if (Floating[V.Next])
          Floating[V.Symbol] = true;
  }
  return Floating;
}

/// \p Same holds this level's hashes of earlier terms, \p Below the last's.
uint64_t hashOf(const Term &T, ArrayRef<uint64_t> Same,
                ArrayRef<uint64_t> Below) {
  // The numbers of conditions, loop variables and unknowns are a graph's own.
  bool IsNumbered =
      is_contained({Op::Predicate, Op::Carried, Op::Apply}, T.Kind);
  uint64_t Hash =
      hash_combine(T.Kind, T.Width, T.Name, IsNumbered ? 0 : T.Value);
  if (T.Kind == Op::Negate || T.Kind == Op::Flush)
    return hash_combine(Hash, Same[T.Args[0]]);
  if (Below.empty() || !T.Width)
    return Hash;
  SmallVector<uint64_t> Parts(
      map_range(T.Args, [&](TermId Arg) { return Below[Arg]; }));
  if (T.Kind == Op::Linear)
    sort(Parts);
  else if (TermGraph::isSymmetric(T) || T.Kind == Op::Select)
    std::sort(Parts.begin() + (T.Kind == Op::Select),
              Parts.begin() + 2 + (T.Kind == Op::Select));
  return hash_combine(Hash, hash_combine_range(Parts));
}

std::vector<Operation> operationsOf(const Subject &Of) {
  std::optional<ControlFlow> Flow =
      expectedToOptional(ControlFlow::analyse(Of.Function));
  if (!Flow || !Of.Function.Defined)
    return {};
  TermGraph G;
  TraceResult T = traceFunction(G, Of.Module, Of.Function, *Flow, {&Of.Ptxas});
  std::vector<bool> Floating = floatingTerms(G, Of.Function, T);
  std::vector<Operation> Found;
  for (unsigned Block : Flow->Order)
    for (unsigned At = Flow->Blocks[Block].Begin; At < Flow->Blocks[Block].End;
         ++At)
      if (At < T.Results.size() && Floating[T.Results[At]] &&
          computes(Of.Function.Instructions[At]))
        Found.push_back({At, {}});
  std::vector<uint64_t> Below;
  for (unsigned Level = 0; Level < MaxDistance; ++Level) {
    std::vector<uint64_t> Same(G.size());
    for (TermId Id = 1; Id < G.size(); ++Id)
      Same[Id] = hashOf(G[Id], Same, Below);
    for (Operation &Each : Found)
      Each.Hashes[Level] = Same[T.Results[Each.Instruction]];
    Below = std::move(Same);
  }
  return Found;
}

/// Whether it is integer arithmetic on the bits of a floating result.
bool editsFloatBits(const TermGraph &G, const Term &T) {
  auto IsResult = [&](TermId Id) { return isFloatOperation(G[Id]); };
  return T.Kind == Op::Apply && T.Width > 1 && T.Name != "result" &&
         any_of(T.Args, [&](TermId Arg) {
           bool IsRepacked =
               G[Arg].Kind == Op::Concat || G[Arg].Kind == Op::Extract;
           return IsRepacked ? any_of(G[Arg].Args, IsResult) : IsResult(Arg);
         });
}

/// Each kind of operation, with what shows of its operands wherever they come
/// from: signs, products and constants.
std::set<uint64_t> repertoireOf(const Subject &Of) {
  std::optional<ControlFlow> Flow =
      expectedToOptional(ControlFlow::analyse(Of.Function));
  if (!Flow || !Of.Function.Defined)
    return {};
  TermGraph G;
  traceFunction(G, Of.Module, Of.Function, *Flow, {&Of.Ptxas});
  std::set<uint64_t> Kinds;
  for (TermId Id = 1; Id < G.size(); ++Id) {
    const Term &T = G[Id];
    if ((!isFloatOperation(T) && !editsFloatBits(G, T)) ||
        T.Name == "unknown" || T.Name == "either")
      continue;
    uint64_t Hash = hash_combine(T.Kind, T.Name, T.Value);
    for (TermId Arg : T.Args) {
      bool Negated = G[Arg].Kind == Op::Negate;
      const Term &Operand = Negated ? G[G[Arg].Args[0]] : G[Arg];
      // A peeled first pass shows the zero that an accumulator starts from.
      if (T.Kind >= Op::Add && T.Kind <= Op::Fma)
        Hash += hash_combine(Negated,
                             T.Kind == Op::Add && Operand.Kind == Op::Multiply,
                             Operand.Kind == Op::Constant ? Operand.Value : 0);
    }
    Kinds.insert(Hash);
  }
  return Kinds;
}

} // namespace

bool useOtherArithmetic(const Subject &Old, const Subject &New) {
  return repertoireOf(Old) != repertoireOf(New);
}

std::vector<Divergence> divergentInstructions(const Subject &Old,
                                              const Subject &New) {
  std::array<std::set<uint64_t>, MaxDistance> Known;
  for (const Operation &Each : operationsOf(Old))
    for (auto [Hash, Into] : zip(Each.Hashes, Known))
      Into.insert(Hash);
  // Up to this level the difference is the operation's own, and order decides.
  constexpr unsigned Near = 2;
  std::vector<Divergence> Found;
  for (const Operation &Each : operationsOf(New)) {
    unsigned Level = 0;
    while (Level < MaxDistance && Known[Level].contains(Each.Hashes[Level]))
      ++Level;
    if (Level < MaxDistance)
      Found.push_back({Each.Instruction, std::max(Level, Near)});
  }
  std::ranges::stable_sort(Found, {}, &Divergence::Distance);
  return Found;
}

} // namespace fpin
