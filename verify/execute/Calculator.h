// The proof's processor, on the registers of one of the executor's threads.
#ifndef FPIN_VERIFY_EXECUTE_CALCULATOR_H
#define FPIN_VERIFY_EXECUTE_CALCULATOR_H

#include "verify/execute/Executor.h"
#include "verify/prover/Processor.h"

namespace fpin {

class Calculator : public Processor {
public:
  Calculator(Executor &Host, Routine &Code)
      : Processor(Host.G, Code.F, Code.Flow, Code.Options), Host(Host),
        Code(Code) {}

  /// Each of these is for the instruction that the executor is at.
  void run();
  TermId take(const ptx::Operand &From, unsigned Width);
  void give(const ptx::Operand &To, TermId Held, bool Signed = false);

private:
  TermId readRegister(unsigned Number) override;
  TermId readSymbol(const ptx::Operand &Operand, unsigned Width) override;
  void writeRegister(unsigned Number, TermId Held) override;
  TermId carry() override;
  void setCarry(TermId Held) override { Host.set(Code.CarrySlot, {Held}); }
  TermId resultOf(unsigned Instruction) override;
  Factors factorsOf(unsigned Instruction, unsigned Lane) override;
  void keepFactors(unsigned Lane, Factors Of) override;
  bool learnsDivisorAtRunTime() override {
    return !Code.isConstant(I->Operands.back(), Index);
  }

  void follow() { turnTo(Host.Here - Code.First); }
  /// Stops the executor if the processor has refused anything.
  void report();
  bool moveBytes();

  Executor &Host;
  Routine &Code;
};

} // namespace fpin

#endif
