#include "verify/account/Account.h"
#include "verify/account/Descriptions.h"
#include "verify/account/NanSigns.h"
#include "verify/account/SassDataflow.h"
#include "verify/isa/Opcodes.h"
#include "verify/isa/Symbols.h"
#include "verify/prover/Tracer.h"
#include "llvm/ADT/StringExtras.h"
#include <map>

using namespace llvm;

namespace fpin {
namespace {

using flow::Node;
using flow::NodeId;

bool isSum(const ptx::Instruction &I) { return I.is(Opcode::Add, Opcode::Sub); }

/// Such as "64x128x16", for that modifier of SASS or for PTX's `m64n128k16`.
std::string shapeIn(ArrayRef<StringRef> Modifiers) {
  for (StringRef Each : Modifiers)
    if (Each.consume_front("m64n") || Each.consume_front("64x")) {
      std::string Shape = "64x" + Each.str();
      replace(Shape, 'k', 'x');
      return Shape;
    }
  return "";
}

/// Turns the pairs of operations into a word on each PTX instruction.
class Accountant {
public:
  /// The tests in \p Decided have one outcome, and so need no machine code.
  Accountant(const ptx::Module &M, flow::Evidence &Known, BitVector Decided)
      : M(M), F(Known.F), Known(Known), Ptx(Known.Ptx.G), Paired(Known),
        Decided(std::move(Decided)) {}

  Contractions run(const sass::Listing &Code) {
    for (NodeId Id : Paired.leftovers())
      noteLeftover(Id);
    for (auto [Index, Held] : Paired.OtherStores)
      Words[Index].insert("stores " +
                          flow::describeOperand(Known.Machine, {Held}, 0));
    noteWhatComputesApart(Code);
    for (auto [Index, I] : enumerate(F.Instructions)) {
      noteMissing(Index);
      if (isSum(I))
        readSum(Index);
    }
    for (const auto &[Index, Each] : Words)
      if (!noteFoldedResult(Index))
        All[Index].Leftover = join(Each, "; ");
    flow::noteNanSigns(Known, Paired, All);
    return std::move(All);
  }

private:
  /// ptxas may file a warpgroup's matrix product under any line near it. So
  /// those go by their shapes, if each `wgmma` of the shape has as many.
  void noteWhatComputesApart(const sass::Listing &Code) {
    struct Shape {
      std::vector<unsigned> Wanted;
      /// The instruction that each is filed under, and its name.
      std::vector<std::pair<unsigned, StringRef>> Made;
    };
    std::map<std::string, Shape> Shapes;
    for (auto [Index, I] : enumerate(F.Instructions)) {
      if (I.is(Opcode::Wgmma) && I.has("mma_async"))
        Shapes[shapeIn(I.Modifiers)].Wanted.push_back(Index);
      for (unsigned At : Code.atLine(I.Line))
        if (const sass::Instruction &Made = Code.Instructions[At];
            flow::SassMeaning::computesApart(Made))
          Shapes[Made.Stem.ends_with("GMMA") ? shapeIn(Made.Modifiers) : ""]
              .Made.emplace_back(Index, Made.Mnemonic);
    }
    for (const auto &[Wanted, Made] : make_second_range(Shapes))
      for (auto [Filed, Name] : Made)
        for (unsigned Index :
             !Wanted.empty() && Made.size() % Wanted.size() == 0
                 ? ArrayRef(Wanted)
                 : ArrayRef(Filed))
          Words[Index].insert(Name.str());
  }

  void noteLeftover(NodeId Id) {
    const Node &N = Known.Machine[Id];
    std::optional<unsigned> At = Known.instructionAt(N.Line);
    // ptxas may inline one function into another.
    if (!At && any_of(M.Functions, [&](const ptx::Function &Other) {
          return &Other != &F && !Other.Instructions.empty() &&
                 Other.Instructions.front().Line <= N.Line &&
                 N.Line <= Other.Instructions.back().Line;
        }))
      return;
    unsigned Index = At.value_or(F.Instructions.size() - 1);
    Words[Index].insert(flow::describeOperation(Known.Machine, Id));
    HasStray.insert(Index);
    if (StringRef(flow::nameOf(N)).contains("FMA"))
      HasStrayFma.insert(Index);
  }

  void noteMissing(unsigned Index) {
    const flow::PtxDataflow::Step &Step = Known.Ptx.Steps[Index];
    for (NodeId Id : Step.Operations) {
      const Node &N = Ptx[Id];
      const flow::Fate &Its = Paired.fateOf(Id);
      // The prover follows a product only into a sum that PTX spells as one.
      for (flow::Reading Read : Its.Readings)
        if (Read.Product.Node && !isSum(F.Instructions[Index]))
          Words[Index].insert("fuses operand " + utostr(Read.Operand));
      if (Step.IsOptional || !Known.Ptx.IsLive[Id] || Decided[Index])
        continue;
      for (const std::string &Constant : Its.FoldedTo)
        Words[Index].insert("folded to " + Constant);
      bool IsIdle =
          N.isMove() || (N.Kind == Node::Copy && !Its.IsRead && !N.Escapes);
      if (Its.Readings.empty() && Its.FoldedTo.empty() && !IsIdle)
        Words[Index].insert("no " + flow::nameOf(N));
    }
  }

  /// Whether the machine has one constant in place of the result.
  bool noteFoldedResult(unsigned Index) {
    const flow::PtxDataflow::Step &Step = Known.Ptx.Steps[Index];
    if (Step.Results.size() != 1 || HasStray.contains(Index))
      return false;
    const flow::Fate &Its = Paired.fateOf(Step.Results[0]);
    if (!Its.Readings.empty() || Its.FoldedTo.size() != 1 || !Its.Bits)
      return false;
    All[Index].Constant = Its.Bits;
    if (Its.IsSignOpen)
      All[Index].Leftover =
          "folded to the size 0x" + utohexstr(*Its.Bits, true);
    return true;
  }

  /// Nothing if the prover cannot follow it.
  std::optional<Contraction> fusionOf(const Node &Sum, flow::Reading Read) {
    const Node &Product = Ptx[Read.Product.Node];
    if (Product.Lane != Sum.Lane ||
        !is_contained(Known.Ptx.Steps[Product.Instruction].Results,
                      Read.Product.Node))
      return std::nullopt;
    bool IsSubtracted =
        F.Instructions[Sum.Instruction].is(Opcode::Sub) && Read.Operand == 1;
    return Contraction{Contraction::Fused, Read.Operand, Product.Instruction,
                       Read.Product.Negated != IsSubtracted};
  }

  void readSum(unsigned Index) {
    // The lanes must agree, and the copies that unrolling made.
    std::set<std::tuple<std::optional<unsigned>, unsigned, bool>> Ways;
    std::optional<Contraction> Fusion;
    bool IsClear = !HasStrayFma.contains(Index);
    for (NodeId Id : Known.Ptx.Steps[Index].Operations) {
      const Node &Sum = Ptx[Id];
      if (Sum.Kind != Node::Add || !Known.Ptx.IsLive[Id])
        continue;
      const std::set<flow::Reading> &Readings = Paired.fateOf(Id).Readings;
      for (flow::Reading Read : Readings) {
        std::optional<Contraction> Own =
            Read.Product.Node ? fusionOf(Sum, Read) : Contraction();
        IsClear &= Own.has_value();
        if (Own)
          Ways.emplace(Own->Product, Own->Operand, Own->Negated);
        if (Own && Own->Product)
          Fusion = Own;
      }
      // A sum with no code of its own may be in an fma that is left over.
      if (Readings.empty() && !Fusion && !HasStrayFma.empty()) {
        Fusion = possibleFusionOf(Sum);
        IsClear &= !Fusion;
      }
    }
    if (!IsClear || Ways.size() > 1)
      (All[Index] = Fusion.value_or(Contraction())).Kind = Contraction::Unclear;
    else if (Fusion)
      All[Index] = *Fusion;
  }

  std::optional<Contraction> possibleFusionOf(const Node &Sum) {
    for (unsigned Side : {0, 1})
      if (auto Product = Ptx.onlySourceOf(Sum, Side, Node::Multiply))
        return fusionOf(Sum, {*Product, Side});
    return std::nullopt;
  }

  const ptx::Module &M;
  const ptx::Function &F;
  flow::Evidence &Known;
  flow::Graph &Ptx;
  flow::Correspondence Paired;
  BitVector Decided;
  std::map<unsigned, std::set<std::string>> Words;
  DenseSet<unsigned> HasStray, HasStrayFma;
  Contractions All;
};

/// Every copy of \p F: each kernel has its own, and may have inlined it.
flow::Graph machineFlowOf(const ptx::Function &F, const sass::Listing &Code,
                          const Cubin &Binary) {
  std::set<const sass::Routine *> Copies{Code.routineNamed(F.Name)};
  for (const ptx::Instruction &I : F.Instructions)
    for (unsigned At : Code.atLine(I.Line))
      Copies.insert(&*partition_point(
          Code.Routines, [&](const sass::Routine &R) { return R.End <= At; }));
  Copies.erase(nullptr);
  flow::Graph G;
  for (const sass::Routine *Each : Copies)
    flow::readRoutine(G, Code, *Each, Binary.banksOf(Each->Section));
  G.finish();
  return G;
}

} // namespace

bool leavesPtxasAChoice(const ptx::Module &M, const ptx::Function &F) {
  // ptxas may inline a call, and then fuse across it.
  auto HasProduct = [](const ptx::Function &In) {
    return any_of(In.Instructions, isLooseProduct);
  };
  if (HasProduct(F))
    return true;
  if (none_of(F.Instructions, isLooseSum))
    return false;
  return F.IsKernel
             ? any_of(make_pointee_range(reachOf(M, F).Functions), HasProduct)
             : any_of(M.Functions, HasProduct);
}

Contractions accountFor(const ptx::Module &M, const ptx::Function &F,
                        const sass::Listing &Code, const Cubin &Binary) {
  // A function without a flow graph is never traced either.
  std::optional<ControlFlow> Flow = expectedToOptional(ControlFlow::analyse(F));
  if (!Flow || F.Instructions.empty())
    return Contractions();
  TermGraph Terms;
  std::vector<TermId> Results = traceFunction(Terms, M, F, *Flow, {}).Results;
  flow::Graph Made = machineFlowOf(F, Code, Binary);
  DenseSet<unsigned> Computed;
  for (NodeId Id : seq(Made.size()))
    if (Made[Id].isOperation() && !Made[Id].isMove())
      Computed.insert(Made[Id].Line);
  flow::PtxDataflow Wanted =
      flow::readFunction(F, *Flow, Terms, Results, Computed);
  BitVector Decided(Results.size());
  for (auto [Index, Result] : enumerate(Results))
    Decided[Index] = Result && Terms[Result].Kind == Op::Predicate &&
                     Terms.condition(Result) <= Always;
  flow::Evidence Known(Made, Wanted, F, std::move(Results));
  return Accountant(M, Known, std::move(Decided)).run(Code);
}

} // namespace fpin
