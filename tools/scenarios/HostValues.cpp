#include "tools/scenarios/HostValues.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace fpin {
namespace {

HostValue wrapped(uint64_t Bits, const HostType &Type) {
  return HostValue::integer(Type.Bits == 1 ? Bits != 0
                            : Type.Signed
                                ? SignExtend64(Bits, Type.Bits)
                                : Bits & maskTrailingOnes<uint64_t>(Type.Bits));
}

HostValue floating(double Value, const HostType &Type) {
  return {HostValue::Float, 0,
          Type.Bits == 32 ? static_cast<float>(Value) : Value};
}

bool isFloating(const HostValue &Each) {
  return is_contained({HostValue::Float, HostValue::Symbol, HostValue::Derived},
                      Each.Kind);
}

/// Equal names are equal values, and nothing more is known of it.
HostValue derived(StringRef Operation, ArrayRef<HostValue> In,
                  const HostType &Result) {
  if (Result.Kind != HostType::Float || !all_of(In, [](const HostValue &Each) {
        return isFloating(Each) || Each.Kind == HostValue::Integer;
      }))
    return {};
  return {HostValue::Derived, 0, 0,
          formatv("{0}.f{1}({2})", Operation, Result.Bits,
                  join(map_range(In, std::mem_fn(&HostValue::spelled)), ", "))};
}

template <typename T>
std::optional<bool> compared(StringRef Operator, T A, T B) {
  return StringSwitch<std::optional<bool>>(Operator)
      .Case("<", A < B)
      .Case(">", A > B)
      .Case("<=", A <= B)
      .Case(">=", A >= B)
      .Case("==", A == B)
      .Case("!=", A != B)
      .Default(std::nullopt);
}

HostValue onIntegers(StringRef Operator, uint64_t A, uint64_t B,
                     const HostType &Of, const HostType &Result) {
  auto X = static_cast<int64_t>(A), Y = static_cast<int64_t>(B);
  if (std::optional<bool> Holds =
          Of.Signed ? compared(Operator, X, Y) : compared(Operator, A, B))
    return HostValue::integer(*Holds);
  if (Result.Kind != HostType::Integer)
    return {};
  if (Operator == "/" || Operator == "%") {
    if (!B || (Of.Signed && Y == -1))
      return {};
    return wrapped(Operator == "/" ? (Of.Signed ? X / Y : A / B)
                                   : (Of.Signed ? X % Y : A % B),
                   Result);
  }
  if (Operator == "<<" || Operator == ">>")
    return B >= Of.Bits ? HostValue()
                        : wrapped(Operator == "<<" ? A << B
                                  : Of.Signed      ? X >> B
                                                   : A >> B,
                                  Result);
  std::optional<uint64_t> Bits = StringSwitch<std::optional<uint64_t>>(Operator)
                                     .Case("+", A + B)
                                     .Case("-", A - B)
                                     .Case("*", A * B)
                                     .Case("&", A & B)
                                     .Case("|", A | B)
                                     .Case("^", A ^ B)
                                     .Default(std::nullopt);
  return Bits ? wrapped(*Bits, Result) : HostValue();
}

} // namespace

std::string HostValue::spelled() const {
  return Kind == Integer ? itostr(Bits)
         : Kind == Float ? "0d" + utohexstr(bit_cast<uint64_t>(Real))
                         : Name;
}

HostValue convert(const HostValue &Given, const HostType &From,
                  const HostType &To) {
  switch (Given.Kind) {
  case HostValue::Integer:
    if (To.Kind == HostType::Float)
      return floating(
          From.Signed ? Given.Bits
                      : static_cast<double>(static_cast<uint64_t>(Given.Bits)),
          To);
    return To.Kind == HostType::Integer ? wrapped(Given.Bits, To)
           : To.Kind == HostType::Pointer && !Given.Bits ? Given
                                                         : HostValue();
  case HostValue::Float:
    if (To.Kind == HostType::Float)
      return floating(Given.Real, To);
    if (To.Kind != HostType::Integer || !(std::abs(Given.Real) < 0x1p62))
      return {};
    return wrapped(
        To.Bits == 1 ? Given.Real != 0 : static_cast<int64_t>(Given.Real), To);
  case HostValue::Pointer:
    return To.Kind == HostType::Pointer ? Given
           : To.Bits == 1               ? HostValue::integer(1)
                                        : HostValue();
  case HostValue::Dim3:
    return To.Kind == HostType::Dim3 ? Given : HostValue();
  default:
    return From == To ? Given : derived("", Given, To);
  }
}

HostValue applyOperator(StringRef Operator, ArrayRef<HostValue> In,
                        const HostType &Of, const HostType &Result) {
  const HostValue &A = In[0], &B = In.back();
  if (In.size() == 1) {
    if (Operator.empty() || Operator == "+")
      return convert(A, Of, Result);
    if (A.Kind == HostValue::Float && Operator == "-")
      return floating(-A.Real, Result);
    if (A.Kind != HostValue::Integer)
      return derived(Operator, In, Result);
    return wrapped(Operator == "-"   ? -static_cast<uint64_t>(A.Bits)
                   : Operator == "~" ? ~A.Bits
                                     : !A.Bits,
                   Result);
  }
  if (A.Kind == HostValue::Integer && B.Kind == HostValue::Integer)
    return onIntegers(Operator, A.Bits, B.Bits, Of, Result);
  if (A.Kind == HostValue::Pointer && B.Kind == HostValue::Integer) {
    HostValue Moved = A;
    Moved.Bits +=
        static_cast<int64_t>((Operator == "-" ? -1 : 1) * (B.Bits * Of.Stride));
    return Result.Kind == HostType::Pointer ? Moved
           : Operator == "==" || Operator == "!="
               ? HostValue::integer(Operator == "!=")
               : HostValue();
  }
  if (A.Kind != HostValue::Float || B.Kind != HostValue::Float)
    return derived(Operator, In, Result);
  if (std::optional<bool> Holds = compared(Operator, A.Real, B.Real))
    return HostValue::integer(*Holds);
  return floating(Operator == "+"   ? A.Real + B.Real
                  : Operator == "-" ? A.Real - B.Real
                  : Operator == "*" ? A.Real * B.Real
                                    : A.Real / B.Real,
                  Result);
}

std::optional<HostValue> applyFunction(StringRef Name, ArrayRef<HostValue> In,
                                       const HostType &Result) {
  Name.consume_front("__builtin_");
  if (Name == "expect" && !In.empty())
    return In[0];
  if (Result.Kind == HostType::Float)
    Name.consume_back("f");
  bool AreIntegers = all_of(In, [](const HostValue &Each) {
    return Each.Kind == HostValue::Integer;
  });
  if ((Name == "min" || Name == "max") && In.size() == 2 && AreIntegers &&
      Result.Kind == HostType::Integer) {
    std::array Both{wrapped(In[0].Bits, Result), wrapped(In[1].Bits, Result)};
    return Both[applyOperator(Name == "min" ? ">" : "<", Both, Result, Result)
                    .Bits];
  }
  if (Result.Kind != HostType::Float)
    return std::nullopt;
  // Every C library rounds these alike.
  if (In.size() == 1 && (In[0].Kind == HostValue::Float || AreIntegers) &&
      is_contained({"ceil", "floor", "sqrt"}, Name)) {
    double Of = AreIntegers ? In[0].Bits : In[0].Real;
    return floating(Name == "ceil"    ? std::ceil(Of)
                    : Name == "floor" ? std::floor(Of)
                                      : std::sqrt(Of),
                    Result);
  }
  if (is_contained({"sqrt", "rsqrt", "pow", "exp", "exp2", "log", "log2", "sin",
                    "cos", "tanh", "fabs", "fmin", "fmax"},
                   Name))
    return derived(Name, In, Result);
  return std::nullopt;
}

} // namespace fpin
