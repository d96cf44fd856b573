#include "verify/gpu/ControlBuild.h"
#include "verify/bundle/Bundle.h"
#include "verify/isa/ControlFlow.h"
#include "verify/isa/Opcodes.h"
#include "verify/isa/Symbols.h"
#include "verify/observe/Divergence.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {

/// The register that an instruction computes or stores, if it can be nudged.
static const ptx::RegisterInfo *valueOf(const ptx::Function &F,
                                        const ptx::Instruction &I) {
  if (I.Operands.size() < 2)
    return nullptr;
  const ptx::Operand *Value = &I.Operands[I.is(Opcode::St)];
  if (Value->Kind == ptx::Operand::List && !Value->Items.empty())
    Value = Value->Items.data();
  if (Value->Kind != ptx::Operand::Register)
    return nullptr;
  const ptx::RegisterInfo &Register = F.Registers[Value->Value];
  return is_contained({16U, 32U, 64U}, Register.Width) ? &Register : nullptr;
}

static Watch watchOne(const ptx::Function &F, unsigned At) {
  return {formatv("{0} on PTX line {1}", F.Instructions[At].Mnemonic,
                  F.Instructions[At].Line),
          {{F.Name.str(), At}}};
}

Expected<std::vector<Watch>>
watchChanges(Compiled &Old, const ptx::Function &Kernel, Compiled &New) {
  constexpr size_t MaxWatches = 256;
  std::vector<Watch> Watches;
  for (const ptx::Function *F : reachOf(Old.ptx(), Kernel).Functions) {
    const ptx::Function *Twin = counterpartOf(*F, New.ptx());
    if (!Twin)
      continue;
    FPIN_TRY(Before, Old.fusionsOf(*F));
    FPIN_TRY(After, New.fusionsOf(*Twin));
    std::vector<Divergence> Found = divergentInstructions(Before, After);
    for (Divergence Each : Found)
      if (Each.Distance == Found[0].Distance && Watches.size() < MaxWatches &&
          valueOf(*Twin, Twin->Instructions[Each.Instruction]))
        Watches.push_back(watchOne(*Twin, Each.Instruction));
  }
  return Watches;
}

std::vector<Watch> watchEveryBlock(const ptx::Module &M,
                                   const ptx::Function &Kernel) {
  std::vector<Watch> Watches;
  for (const ptx::Function *F : reachOf(M, Kernel).Functions) {
    std::optional<ControlFlow> Flow =
        expectedToOptional(ControlFlow::analyse(*F));
    if (!Flow)
      return {};
    for (unsigned Block : Flow->Order) {
      std::optional<unsigned> Rounds, Stores;
      for (unsigned At = Flow->Blocks[Block].Begin;
           At < Flow->Blocks[Block].End; ++At) {
        const ptx::Instruction &I = F->Instructions[At];
        if (!valueOf(*F, I))
          continue;
        if (I.is(Opcode::St) && !I.has("param") && !I.has("local"))
          Stores = At;
        else if (I.is(Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Fma,
                      Opcode::Div) &&
                 floatTypeOf(I))
          Rounds = At;
      }
      if (std::optional<unsigned> At = Rounds ? Rounds : Stores)
        Watches.push_back(watchOne(*F, *At));
    }
  }
  return Watches;
}

/// Each of 64 ranks of block and warp waits 4096 cycles longer than the last.
static std::string staggering() {
  return "{\n" +
         formatv(R"(.reg .b32 fpin_which, fpin_rank, fpin_id;
.reg .b64 fpin_now, fpin_end;
.reg .pred fpin_test;
ld.global.nc.u32 fpin_which, [{0}];
setp.lt.u32 fpin_test, fpin_which, {1};
@fpin_test bra fpin_start;
mov.u32 fpin_rank, %ctaid.x;
mov.u32 fpin_id, %ctaid.y;
mad.lo.u32 fpin_rank, fpin_id, 5, fpin_rank;
mov.u32 fpin_id, %ctaid.z;
mad.lo.u32 fpin_rank, fpin_id, 7, fpin_rank;
mov.u32 fpin_id, %tid.x;
bfe.u32 fpin_id, fpin_id, 5, 2;
mad.lo.u32 fpin_rank, fpin_rank, 4, fpin_id;
setp.eq.u32 fpin_test, fpin_which, {2};
@fpin_test not.b32 fpin_rank, fpin_rank;
and.b32 fpin_rank, fpin_rank, 63;
mov.u64 fpin_now, %clock64;
mad.wide.u32 fpin_end, fpin_rank, 4096, fpin_now;
fpin_wait:
mov.u64 fpin_now, %clock64;
setp.lt.u64 fpin_test, fpin_now, fpin_end;
@fpin_test bra fpin_wait;
fpin_start:
)",
                 bundle::ControlVariable, bundle::StaggerUp,
                 bundle::StaggerDown)
             .str() +
         "}\n";
}

std::string controlPtx(const ptx::Module &M, const ptx::Function &Kernel,
                       ArrayRef<Watch> Watches) {
  std::multimap<unsigned, std::string> Insertions;
  if (!M.Functions.empty())
    Insertions.emplace(M.DeclarationsStart,
                       formatv(".visible .global .align 4 .u32 {0};\n",
                               bundle::ControlVariable));
  if (!Kernel.Instructions.empty())
    Insertions.emplace(Kernel.Instructions[0].Text.Begin, staggering());
  for (auto [Number, W] : enumerate(Watches))
    for (const InstructionRef &Ref : W.Instructions) {
      const ptx::Function &F = *M.function(Ref.Function);
      const ptx::Instruction &I = F.Instructions[Ref.Index];
      if (const ptx::RegisterInfo *Value = valueOf(F, I))
        Insertions.emplace(
            I.is(Opcode::St) ? I.Text.Begin : I.Text.End,
            "\n{\n" +
                formatv(".reg .b32 fpin_which;\n.reg .pred fpin_nudge;\n"
                        "ld.global.nc.u32 fpin_which, [{0}];\n"
                        "setp.eq.u32 fpin_nudge, fpin_which, {1};\n"
                        "@fpin_nudge xor.b{2} {3}, {3}, 1;\n",
                        bundle::ControlVariable, Number + 1, Value->Width,
                        Value->Name)
                    .str() +
                "}\n");
    }
  std::string Text;
  unsigned Done = 0;
  for (const auto &[Offset, Added] : Insertions) {
    Text += M.Text.substr(Done, Offset - Done) + Added;
    Done = Offset;
  }
  return Text + M.Text.substr(Done);
}

} // namespace fpin
