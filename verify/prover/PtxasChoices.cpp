#include "verify/prover/PtxasChoices.h"
#include "verify/isa/Opcodes.h"
#include "verify/isa/Symbols.h"
#include "verify/prover/Tracer.h"

using namespace llvm;

namespace fpin {
namespace {

using sass::Arithmetic;

bool isProduct(const ptx::Instruction &I) {
  return (I.is(Opcode::Mul) && floatTypeOf(I)) || isLooseProduct(I);
}

/// Whether \p Made is arithmetic that stands for \p I alone. ptxas may pack two
/// scalar operations into one, and then files it under any line nearby.
bool explains(const ptx::Instruction &I, const sass::Instruction &Made) {
  std::optional<FloatType> Type = floatTypeOf(I);
  if (Made.arithmetic() == Arithmetic::None)
    return false;
  if (!I.is(Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Fma))
    return !Made.isPacked() && (Type || I.is(Opcode::Cvt));
  return Type && widthOf(Type->Mode.Format) == Made.laneWidth() &&
         (Type->Lanes == 2 || !Made.isPacked());
}

class ChoiceReader {
public:
  ChoiceReader(const ptx::Module &M, const ptx::Function &F,
               const ControlFlow &Flow, const sass::Listing &Code)
      : F(F), Flow(Flow), Code(Code),
        Results(traceFunction(G, M, F, Flow, {}).Results) {
    for (auto [Index, Result] : enumerate(Results))
      if (Result && floatTypeOf(F.Instructions[Index]))
        Twins[Result].push_back(Index);
    for (const ptx::Instruction &I : F.Instructions)
      for (unsigned At : Code.atLine(I.Line))
        if (const sass::Instruction &Made = Code.Instructions[At];
            !explains(I, Made))
          Strays.emplace(Made.laneWidth(), Made.arithmetic());
  }

  Contractions read() {
    Contractions All;
    for (auto [Index, I] : enumerate(F.Instructions)) {
      if (!Results[Index])
        continue;
      std::optional<Contraction> Made;
      if (isLooseSum(I))
        Made = readSum(Index);
      else if (isProduct(I))
        Made = readProduct(Index);
      if (Made)
        All[Index] = *Made;
    }
    return All;
  }

private:
  SmallVector<unsigned> ownCode(unsigned Index) const {
    return SmallVector<unsigned>(make_filter_range(
        Code.atLine(F.Instructions[Index].Line), [&](unsigned At) {
          return explains(F.Instructions[Index], Code.Instructions[At]);
        }));
  }

  /// ptxas computes a value once, under the line of only one of its spellings.
  SmallVector<unsigned> codeOf(unsigned Index) const {
    SmallVector<unsigned> Found = ownCode(Index);
    if (Found.empty())
      for (unsigned Twin : Twins.lookup(Results[Index]))
        if (F.Instructions[Twin].Code == F.Instructions[Index].Code)
          Found.append(ownCode(Twin));
    return Found;
  }

  /// The product that an operand is, through copies and negations.
  std::optional<Contraction> productBehind(unsigned Sum, unsigned Side) const {
    Contraction Found{Contraction::Fused, Side};
    std::optional<FloatType> Type = floatTypeOf(F.Instructions[Sum]);
    auto HasSumsType = [&](const ptx::Instruction &I) {
      std::optional<FloatType> Own = floatTypeOf(I);
      return Type && Own && Own->Lanes == Type->Lanes &&
             Own->Mode.Format == Type->Mode.Format;
    };
    for (std::optional<unsigned> At =
             Flow.writerOf(F.Instructions[Sum].Operands[Side + 1], Sum);
         At; At = Flow.writerOf(F.Instructions[*At].Operands[1], *At)) {
      const ptx::Instruction &I = F.Instructions[*At];
      Found.Product = At;
      if (isLooseProduct(I) && HasSumsType(I) &&
          I.has("ftz") == F.Instructions[Sum].has("ftz"))
        return Found;
      bool Negates = I.is(Opcode::Neg) && HasSumsType(I) &&
                     (!I.has("ftz") || F.Instructions[Sum].has("ftz"));
      if ((!I.is(Opcode::Mov) && !Negates) || I.Operands.size() != 2 ||
          I.Operands[0].Kind != ptx::Operand::Register)
        break;
      Found.Negated ^= Negates;
    }
    return std::nullopt;
  }

  std::optional<Contraction> readSum(unsigned Index) const {
    SmallVector<Contraction, 2> Candidates;
    for (unsigned Side : {0, 1})
      if (std::optional<Contraction> Found = productBehind(Index, Side))
        Candidates.push_back(*Found);
    Contraction Doubt = Candidates.empty() ? Contraction() : Candidates[0];
    Doubt.Kind = Contraction::Unclear;
    SmallVector<unsigned> Made = codeOf(Index);
    if (Made.empty())
      return readSumWithoutCode(Index, Candidates, Doubt);
    size_t Fmas = count_if(Made, [&](unsigned At) {
      return Code.Instructions[At].arithmetic() == Arithmetic::Fma;
    });
    if (Fmas == 0)
      return std::nullopt;
    // ptxas may unroll a loop and treat the copies differently.
    if (Fmas != Made.size() ||
        (Candidates.size() == 2 &&
         Results[*Candidates[0].Product] == Results[*Candidates[1].Product]))
      return Doubt;

    // The fused product is the one that does not arrive as the addend.
    std::set<unsigned> Chosen;
    for (unsigned Fma : Made) {
      std::set<unsigned> Addend = Code.addendLines(Fma);
      size_t Count = 0;
      for (auto [At, Candidate] : enumerate(Candidates))
        if (none_of(Twins.lookup(Results[*Candidate.Product]),
                    [&](unsigned Twin) {
                      return Addend.contains(F.Instructions[Twin].Line);
                    })) {
          Chosen.insert(At);
          ++Count;
        }
      if (Count != 1)
        return Doubt;
    }
    return Chosen.size() == 1 ? Candidates[*Chosen.begin()] : Doubt;
  }

  /// The sum is dead, folded, or in one of the strays.
  std::optional<Contraction>
  readSumWithoutCode(unsigned Index, ArrayRef<Contraction> Candidates,
                     const Contraction &Doubt) const {
    unsigned Width = widthOf(
        floatTypeOf(F.Instructions[Index]).value_or(FloatType()).Mode.Format);
    // A product that is never rounded by itself can only have fused.
    SmallVector<Contraction, 2> Unrounded(
        make_filter_range(Candidates, [&](const Contraction &C) {
          return codeOf(*C.Product).empty();
        }));
    bool Folded = any_of(Candidates, [&](const Contraction &C) {
      return G.asConstant(Results[*C.Product]);
    });
    if (!Strays.contains({Width, Arithmetic::Fma}))
      return Candidates.empty() ||
                     (Strays.contains({Width, Arithmetic::Add}) && !Folded &&
                      (Unrounded.empty() ||
                       Strays.contains({Width, Arithmetic::Multiply})))
                 ? std::nullopt
                 : std::optional(Doubt);
    if (Unrounded.size() == 1 && !Folded &&
        !Strays.contains({Width, Arithmetic::Multiply}))
      return Unrounded[0];
    // With every operand plainly no product, there is nothing to fuse.
    return mayHideProduct(Index) ? std::optional(Doubt) : std::nullopt;
  }

  /// Whether the term is a loaded, converted or added value, or made of such.
  bool isPlainlyNoProduct(TermId Id) const {
    const Term &T = G[Id];
    if (is_contained({Op::Negate, Op::Extract, Op::Concat, Op::Select}, T.Kind))
      return all_of(drop_begin(T.Args, T.Kind == Op::Select),
                    [&](TermId Part) { return isPlainlyNoProduct(Part); });

    if (T.Kind == Op::Apply)
      return T.Name.starts_with("cvt.") ||
             (T.Name == "result" && G[T.Args[0]].Name.starts_with("shfl."));
    return is_contained({Op::Constant, Op::Load, Op::Add, Op::Fma}, T.Kind);
  }

  bool mayHideProduct(unsigned Sum) const {
    if (G[Results[Sum]].Kind == Op::Add &&
        all_of(G[Results[Sum]].Args,
               [&](TermId Part) { return isPlainlyNoProduct(Part); }))
      return false;
    return any_of(drop_begin(F.Instructions[Sum].Operands),
                  [&](const ptx::Operand &From) {
                    std::optional<unsigned> At = Flow.writerOf(From, Sum);
                    if (!At)
                      return From.Kind == ptx::Operand::Register;
                    const ptx::Instruction &I = F.Instructions[*At];
                    if (I.is(Opcode::Ld))
                      return G[Results[*At]].Kind != Op::Load &&
                             G[Results[*At]].Kind != Op::Extract;
                    return !I.is(Opcode::Add, Opcode::Sub, Opcode::Fma) &&
                           (!I.is(Opcode::Cvt) || all_equal(typesOf(I)));
                  });
  }

  std::optional<Contraction> readProduct(unsigned Index) const {
    std::set<StringRef> Scales;
    for (unsigned At : codeOf(Index))
      Scales.insert(Code.Instructions[At].scale());
    if (Scales.empty() || Scales.rbegin()->empty())
      return std::nullopt;
    Contraction Made;
    if (Scales.size() == 1) {
      Made.Kind = Contraction::Scaled;
      Made.Scale = Scales.begin()->str();
    }
    return Made;
  }

  const ptx::Function &F;
  const ControlFlow &Flow;
  const sass::Listing &Code;
  TermGraph G;
  std::vector<TermId> Results;
  DenseMap<TermId, SmallVector<unsigned, 1>> Twins;
  /// The widths and kinds of arithmetic that no one PTX instruction explains.
  std::set<std::pair<unsigned, Arithmetic>> Strays;
};

} // namespace

bool leavesPtxasAChoice(const ptx::Module &M, const ptx::Function &F) {
  // ptxas may inline a call, and then fuse across it.
  auto Has = [](const ptx::Function &In, auto Wanted) {
    return any_of(In.Instructions, Wanted);
  };
  if (Has(F, isLooseProduct))
    return true;
  auto HasProduct = [&](const ptx::Function &In) {
    return Has(In, isLooseProduct);
  };
  if (!Has(F, isLooseSum))
    return false;
  return F.IsKernel
             ? any_of(make_pointee_range(reachOf(M, F).Functions), HasProduct)
             : any_of(M.Functions, HasProduct);
}

Contractions readContractions(const ptx::Module &M, const ptx::Function &F,
                              const sass::Listing &Code) {
  // A function without a flow graph is never traced either.
  std::optional<ControlFlow> Flow = expectedToOptional(ControlFlow::analyse(F));
  return Flow ? ChoiceReader(M, F, *Flow, Code).read() : Contractions();
}

} // namespace fpin
