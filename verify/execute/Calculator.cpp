#include "verify/execute/Calculator.h"
#include "verify/execute/Extrema.h"

using namespace llvm;

namespace fpin {

void Calculator::report() {
  if (problem())
    Host.stop(problem().Kind, problem().Message);
}

void Calculator::run() {
  follow();
  if (Departure || !moveBytes())
    compute();
  report();
}

TermId Calculator::take(const ptx::Operand &From, unsigned Width) {
  follow();
  TermId Held = read(From, Width);
  report();
  return Held;
}

void Calculator::give(const ptx::Operand &To, TermId Held, bool Signed) {
  follow();
  write(To, Held, Signed);
  report();
}

/// Vector loads take their elements apart with shifts and masks, and each must
/// come out as the term that a scalar load would give.
bool Calculator::moveBytes() {
  const IntegerOperation &Own = Code.Steps[Index].Operation;
  if (!is_contained({Opcode::Shl, Opcode::Shr, Opcode::And, Opcode::Or},
                    Own.Code) ||
      Own.Width < 16 || Own.Signed || !hasOperands(3))
    return false;
  bool Shifts = I->is(Opcode::Shl, Opcode::Shr);
  TermId A = source(1, Own.Width), B = source(2, Shifts ? 32 : Own.Width);
  if (!Shifts && G.asConstant(A))
    std::swap(A, B);
  std::optional<uint64_t> By = G.asConstant(B);
  if (Shifts && (!By || *By % 8 || *By >= Own.Width))
    return false;
  // Whole halves leave fewer terms behind than their bytes would.
  for (unsigned Bits : {16, 8}) {
    TermId Zero = G.constant(Bits, 0), Ones = G.constant(Bits, -1ULL);
    SmallVector<TermId, 8> Parts;
    for (unsigned Low = 0; Low < Own.Width; Low += Bits) {
      if (Shifts) {
        uint64_t From = I->is(Opcode::Shl) ? Low - *By : Low + *By;
        if (*By % Bits)
          break;
        Parts.push_back(From < Own.Width ? G.extract(A, From, Bits) : Zero);
        continue;
      }
      TermId Y = G.extract(B, Low, Bits);
      bool IsAnd = I->is(Opcode::And);
      if (Y == (IsAnd ? Ones : Zero))
        Parts.push_back(G.extract(A, Low, Bits));
      else if (IsAnd ? Y == Zero : G.extract(A, Low, Bits) == Zero)
        Parts.push_back(Y);
      else
        break;
    }
    if (Parts.size() * Bits == Own.Width) {
      result(G.concat(Parts));
      return true;
    }
  }
  return false;
}

TermId Calculator::readRegister(unsigned Number) {
  return Host.termOf(Host.Top->Slots[Number], F.Registers[Number].Width);
}

TermId Calculator::readSymbol(const ptx::Operand &Operand, unsigned Width) {
  return Host.termOf(Host.valueOf(Operand), Width);
}

void Calculator::writeRegister(unsigned Number, TermId Held) {
  if (I->is(Opcode::Min, Opcode::Max))
    Held = asSetOfOperands(G, Held);
  Host.set(Number, Host.valueOf(Held));
  if (unsigned Slot = Code.Steps[Index].ResultSlot)
    Host.set(Slot, {Held});
}

TermId Calculator::carry() {
  return Host.termOf(Host.Top->Slots[Code.CarrySlot], 1);
}

TermId Calculator::resultOf(unsigned Instruction) {
  return Host.Top->Slots[Code.Steps[Instruction].ResultSlot].Term;
}

Processor::Factors Calculator::factorsOf(unsigned Instruction, unsigned Lane) {
  const Value *Kept =
      &Host.Top->Slots[Code.Steps[Instruction].FactorSlots + 2 * Lane];
  return {Kept[0].Term, Kept[1].Term};
}

void Calculator::keepFactors(unsigned Lane, Factors Of) {
  if (unsigned First = Code.Steps[Index].FactorSlots)
    for (unsigned Side : {0, 1})
      Host.set(First + 2 * Lane + Side, {Of[Side]});
}

} // namespace fpin
