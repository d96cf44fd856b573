// Gives the pure instructions of a PTX function their meaning, as terms, with
// ptxas's choices applied. The proof and the executor share it, and each keeps
// a thread's registers in its own way.
#ifndef FPIN_VERIFY_PROVER_PROCESSOR_H
#define FPIN_VERIFY_PROVER_PROCESSOR_H

#include "support/Reason.h"
#include "verify/isa/ControlFlow.h"
#include "verify/isa/Opcodes.h"
#include "verify/prover/Trace.h"
#include "verify/terms/IntegerTerms.h"

namespace fpin {

class Processor {
public:
  using Factors = std::array<TermId, 2>;

  virtual ~Processor() = default;

  TermId read(const ptx::Operand &Operand, unsigned Width);

  /// The first thing that could not be given a meaning, if any.
  const Reason &problem() const { return Problem; }

protected:
  Processor(TermGraph &G, const ptx::Function &F, const ControlFlow &Flow,
            const TraceOptions &Options)
      : G(G), Integers(G), F(F), Flow(Flow), Options(Options) {}

  /// These two give NoTerm for what has no value.
  virtual TermId readRegister(unsigned Number) = 0;
  virtual TermId readSymbol(const ptx::Operand &Operand, unsigned Width) = 0;
  virtual void writeRegister(unsigned Number, TermId Value) = 0;
  virtual TermId carry() = 0;
  virtual void setCarry(TermId Value) = 0;
  /// Of the latest run of an instruction; NoTerm if there was none.
  virtual TermId resultOf(unsigned Instruction) = 0;
  virtual Factors factorsOf(unsigned Instruction, unsigned Lane) = 0;
  virtual void keepFactors(unsigned Lane, Factors Of) = 0;
  /// Whether the instruction's divisor, if it is a constant here, is none to
  /// the compilers.
  virtual bool learnsDivisorAtRunTime() { return false; }

  /// Makes \p At the instruction that the other functions speak of.
  void turnTo(unsigned At);
  void refuse(Cause Kind, const llvm::Twine &Why);
  bool hasOperands(size_t Count) const { return I->Operands.size() == Count; }
  /// Whether every modifier is a type or one of \p Allowed.
  bool usesOnly(llvm::ArrayRef<llvm::StringRef> Allowed) const;

  TermId source(unsigned Index, unsigned Width) {
    return read(I->Operands[Index], Width);
  }
  /// Every source operand, whatever its shape, at its own width.
  llvm::SmallVector<TermId> allSources();
  void write(const ptx::Operand &Operand, TermId Value, bool Signed = false);
  void result(TermId Value, bool Signed = false) {
    write(I->Operands[0], Value, Signed);
  }
  /// Makes each result a function of \p Source, about which nothing is known.
  void writeOpaqueResults(TermId Source);

  /// Runs an instruction whose behaviour is `Pure`.
  void compute();

  TermGraph &G;
  IntegerTerms Integers;
  const ptx::Function &F;
  const ControlFlow &Flow;
  const TraceOptions &Options;

  const ptx::Instruction *I = nullptr;
  unsigned Index = 0;
  const Contraction *Departure = nullptr;

private:
  /// What \p Value becomes in the machine code of this instruction. That goes
  /// for its results, and for the registers that a store or a branch reads.
  TermId departed(TermId Value);
  const Contraction *contraction() const;

  // ProcessorArithmetic.cpp. Each returns false if it has no exact rule.
  bool dividesByHiddenConstant();
  bool move(llvm::StringRef Type);
  bool computePredicate();
  bool compareOperands(llvm::StringRef Type);
  bool convert(llvm::StringRef To, llvm::StringRef From);
  bool computeInteger(llvm::StringRef Type);
  bool flipSigns(unsigned Width);
  /// Whether to read \p Value with a sign, which makes no odds if it has none.
  bool takesSign(TermId Value) const;
  bool selectBits(unsigned Width, bool Signed);
  bool computeFloat(const FloatType &Type);
  TermId computeLane(const FloatType &Type, unsigned Lane,
                     llvm::ArrayRef<TermId> In);
  TermId sum(const FloatType &Type, unsigned Lane, TermId A, TermId B);
  TermId product(const FloatType &Type, unsigned Lane, Factors Of);
  TermId fused(const FloatType &Type, Factors Of, TermId Addend,
               unsigned ProductOperand);
  Factors factorsOfQuotient(const FloatType &Type, TermId A, TermId B);
  TermId reciprocal(const FloatType &Type, unsigned Lane, TermId Of);
  TermId approximateReciprocal(FloatMode Mode, TermId Of);

  Reason Problem;
};

} // namespace fpin

#endif
