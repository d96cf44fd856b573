#include "verify/execute/IntegerOperation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace fpin {

std::optional<IntegerOperation>
IntegerOperation::decode(Opcode Code, ArrayRef<StringRef> Modifiers) {
  using enum Opcode;
  if (!is_contained({Abs,  Add,  And, Bfe,  Bfi, Brev, Clz, Cnot, Cvt,
                     Div,  Lop3, Mad, Max,  Min, Mul,  Neg, Not,  Or,
                     Popc, Prmt, Rem, Setp, Shf, Shl,  Shr, Sub,  Xor},
                    Code))
    return std::nullopt;
  IntegerOperation Result{Code};
  bool IsProduct = Code == Mul || Code == Mad;
  for (StringRef Word : Modifiers) {
    if (unsigned Width = ptx::widthOfType(Word)) {
      if (Width > 64 || Word.ends_with("x2") ||
          (Word != "pred" &&
           (!StringRef("bus").contains(Word[0]) || !isDigit(Word[1]))))
        return std::nullopt;
      Result.ToWidth = std::exchange(Result.Width, Width);
      Result.ToSigned = std::exchange(Result.Signed, Word[0] == 's');
    } else if (Code == Shf) {
      Result.Left |= Word == "l";
      Result.Clamp |= Word == "clamp";
    } else if (IsProduct && is_contained({"lo", "hi", "wide"}, Word)) {
      Result.Mode = Word == "lo" ? Plain : Word == "hi" ? High : Wide;
    } else if (Code == Setp && Result.Mode == Plain) {
      Result.Mode = StringSwitch<ModeType>(Word)
                        .Case("eq", Equal)
                        .Case("ne", Unequal)
                        .Cases({"lt", "lo"}, Less)
                        .Cases({"le", "ls"}, AtMost)
                        .Cases({"gt", "hi"}, Greater)
                        .Cases({"ge", "hs"}, AtLeast)
                        .Default(Plain);
    } else {
      return std::nullopt;
    }
  }
  if (!Result.Width || (Code == Cvt) != (Result.ToWidth != 0) ||
      (Code == Setp && Result.Mode == Plain))
    return std::nullopt;
  return Result;
}

static uint64_t lowBits(uint64_t Bits, unsigned Count) {
  return Bits & maskTrailingOnes<uint64_t>(std::min(Count, 64U));
}

static uint64_t permuted(uint64_t Bytes, uint64_t Selectors) {
  uint64_t Result = 0;
  for (unsigned At = 0; At < 4; ++At, Selectors >>= 4) {
    uint64_t Byte = Bytes >> 8 * (Selectors & 7) & 0xff;
    Result |= (Selectors & 8 ? 0xff * (Byte >> 7) : Byte) << 8 * At;
  }
  return Result;
}

static uint64_t lookedUp(std::array<uint64_t, 4> In) {
  uint64_t Result = 0;
  for (unsigned Row = 0; Row < 8; ++Row)
    if (In[3] >> Row & 1)
      Result |= (Row & 4 ? In[0] : ~In[0]) & (Row & 2 ? In[1] : ~In[1]) &
                (Row & 1 ? In[2] : ~In[2]);
  return Result;
}

std::optional<uint64_t>
IntegerOperation::compute(std::array<uint64_t, 4> In) const {
  uint64_t A = extended(In[0]), B = extended(In[1]);
  auto IsLess = [&](uint64_t X, uint64_t Y) {
    return Signed ? static_cast<int64_t>(X) < static_cast<int64_t>(Y) : X < Y;
  };
  switch (Code) {
  case Opcode::Add:
    return A + B;
  case Opcode::Sub:
    return A - B;
  case Opcode::Mul:
  case Opcode::Mad: {
    auto Widened = [&](uint64_t X) {
      return Signed ? static_cast<__uint128_t>(static_cast<int64_t>(X)) : X;
    };
    uint64_t Product = Mode == High ? Widened(A) * Widened(B) >> Width : A * B;
    return Code == Opcode::Mad ? Product + In[2] : Product;
  }
  case Opcode::And:
    return A & B;
  case Opcode::Or:
    return A | B;
  case Opcode::Xor:
    return A ^ B;
  case Opcode::Not:
    return ~A;
  case Opcode::Cnot:
    return !A;
  case Opcode::Neg:
    return -A;
  case Opcode::Abs:
    return IsLess(A, 0) ? -A : A;
  case Opcode::Min:
    return IsLess(A, B) ? A : B;
  case Opcode::Max:
    return IsLess(A, B) ? B : A;
  case Opcode::Shl:
    return Lo_32(In[1]) < Width ? A << Lo_32(In[1]) : 0;
  case Opcode::Shr:
    if (Signed)
      return static_cast<int64_t>(A) >> std::min(Lo_32(In[1]), 63U);
    return Lo_32(In[1]) < Width ? A >> Lo_32(In[1]) : 0;
  case Opcode::Cvt:
    return ToSigned ? SignExtend64(A, ToWidth) : lowBits(A, ToWidth);
  case Opcode::Setp:
    return Mode <= Unequal   ? (A == B) == (Mode == Equal)
           : Mode == Less    ? IsLess(A, B)
           : Mode == AtLeast ? !IsLess(A, B)
           : Mode == Greater ? IsLess(B, A)
                             : !IsLess(B, A);
  case Opcode::Div:
  case Opcode::Rem:
    if (!B || (Signed && B == -1ULL))
      return std::nullopt;
    if (!Signed)
      return Code == Opcode::Div ? A / B : A % B;
    return Code == Opcode::Div
               ? static_cast<int64_t>(A) / static_cast<int64_t>(B)
               : static_cast<int64_t>(A) % static_cast<int64_t>(B);
  case Opcode::Popc:
    return popcount(A);
  case Opcode::Clz:
    return Width - bit_width(A);
  case Opcode::Brev:
    return reverseBits(A) >> (64 - Width);
  case Opcode::Bfe: {
    unsigned First = In[1] & 0xff, Count = In[2] & 0xff;
    if (!Count || First + Count > Width)
      return Count ? std::nullopt : std::optional(0);
    return Signed ? SignExtend64(A >> First, Count)
                  : lowBits(A >> First, Count);
  }
  case Opcode::Bfi: {
    unsigned First = In[2] & 0xff;
    if (First >= Width)
      return B;
    uint64_t Field = lowBits(-1ULL, In[3] & 0xff) << First;
    return (B & ~Field) | (A << First & Field);
  }
  case Opcode::Prmt:
    return permuted(B << 32 | A, In[2]);
  case Opcode::Lop3:
    return lookedUp(In);
  case Opcode::Shf: {
    unsigned By = Clamp ? std::min(Lo_32(In[2]), 32U) : In[2] & 31;
    return (B << 32 | A) >> (Left ? 32 - By : By);
  }
  default:
    llvm_unreachable("not an opcode that `decode` takes");
  }
}

} // namespace fpin
