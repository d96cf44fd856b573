#include "verify/terms/IntegerTerms.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include <map>

using namespace llvm;

namespace fpin {
namespace {

struct LinearForm {
  std::map<TermId, uint64_t> Coefficients;
  uint64_t Constant = 0;

  void add(const TermGraph &G, TermId Id, uint64_t Scale) {
    const Term &T = G[Id];
    if (T.Kind != Op::Constant && T.Kind != Op::Linear) {
      Coefficients[Id] += Scale;
      return;
    }
    Constant += T.Value * Scale;
    for (size_t I = 0; I < T.Args.size(); I += 2)
      Coefficients[T.Args[I]] += G[T.Args[I + 1]].Value * Scale;
  }
};

std::optional<APInt> fold(Opcode Code, bool Signed, const APInt &A,
                          const APInt &B) {
  if (Code == Opcode::Shl || Code == Opcode::Shr) {
    // PTX clamps the amount to the width.
    unsigned By = B.getLimitedValue(A.getBitWidth());
    if (Code == Opcode::Shl)
      return A.shl(By);
    return Signed ? A.ashr(By) : A.lshr(By);
  }
  if (Code == Opcode::And)
    return A & B;
  if (Code == Opcode::Or)
    return A | B;
  if (Code == Opcode::Xor)
    return A ^ B;
  if (Code == Opcode::Min || Code == Opcode::Max)
    return (Signed ? A.slt(B) : A.ult(B)) == (Code == Opcode::Min) ? A : B;
  if (B.isZero() || (Signed && A.isMinSignedValue()))
    return std::nullopt;
  if (Code == Opcode::Div)
    return Signed ? A.sdiv(B) : A.udiv(B);
  // The sign of a remainder is left to the machine.
  if (Signed && (A.isNegative() || B.isNegative()))
    return std::nullopt;
  return A.urem(B);
}

} // namespace

TermId IntegerTerms::addScaled(TermId A, TermId B, uint64_t Scale) {
  unsigned Width = G.width(A);
  assert(Width == G.width(B) && "a sum has one width");
  uint64_t Mask = maskTrailingOnes<uint64_t>(Width);
  LinearForm Form;
  Form.add(G, A, 1);
  Form.add(G, B, Scale);
  // Without a limit, a long chain of additions takes quadratic room.
  constexpr size_t MaxAtoms = 64;
  if (Form.Coefficients.size() > MaxAtoms)
    return G.apply("add-scaled", Width, {A, B, G.constant(Width, Scale)});
  Term Sum{Op::Linear, Width, Form.Constant & Mask};
  for (auto [Atom, Coefficient] : Form.Coefficients)
    if (Coefficient & Mask)
      Sum.Args.append({Atom, G.constant(Width, Coefficient)});
  if (Sum.Args.empty())
    return G.constant(Width, Sum.Value);
  if (Sum.Args.size() == 2 && !Sum.Value && G[Sum.Args[1]].Value == 1)
    return Sum.Args[0];
  return G.make(std::move(Sum));
}

TermId IntegerTerms::multiply(TermId A, TermId B) {
  unsigned Width = G.width(A);
  assert(Width == G.width(B) && "a product has one width");
  if (G.asConstant(A))
    std::swap(A, B);
  if (std::optional<uint64_t> Factor = G.asConstant(B))
    return addScaled(G.constant(Width, 0), A, *Factor);
  // Multiplying out makes (i + 1) * n and i * n + n one term.
  constexpr size_t MaxProducts = 16;
  LinearForm Left, Right;
  Left.add(G, A, 1);
  Right.add(G, B, 1);
  if (Left.Coefficients.size() * Right.Coefficients.size() > MaxProducts)
    return G.applySymmetric("mul", Width, A, B);
  TermId Sum = addScaled(G.constant(Width, 0), B, Left.Constant);
  for (auto [X, XScale] : Left.Coefficients) {
    Sum = addScaled(Sum, X, XScale * Right.Constant);
    for (auto [Y, YScale] : Right.Coefficients)
      Sum =
          addScaled(Sum, G.applySymmetric("mul", Width, X, Y), XScale * YScale);
  }
  return Sum;
}

TermId IntegerTerms::binary(Opcode Code, bool Signed, TermId A, TermId B) {
  unsigned Width = G.width(A);
  assert((Width == G.width(B) || Code == Opcode::Shl || Code == Opcode::Shr) &&
         "only a shift mixes widths");
  bool Symmetric = is_contained(
      {Opcode::And, Opcode::Or, Opcode::Xor, Opcode::Min, Opcode::Max}, Code);
  if (Symmetric && G.asConstant(A))
    std::swap(A, B);
  if (TermId Sum = binaryOfBits(Code, Signed, A, B))
    return Sum;
  if (std::optional<uint64_t> Right = G.asConstant(B)) {
    if (std::optional<uint64_t> Left = G.asConstant(A))
      if (std::optional<APInt> Folded = fold(Code, Signed, APInt(Width, *Left),
                                             APInt(G.width(B), *Right)))
        return G.constant(Width, Folded->getZExtValue());
    if (Code == Opcode::Shl)
      return multiply(A, G.constant(Width, *Right < 64 ? 1ULL << *Right : 0));
    if (Code == Opcode::Or &&
        (static_cast<unsigned>(bit_width(*Right)) <= trailingZeros(A) ||
         bit_width(ceilingOf(A)) <= countr_zero(*Right)))
      return add(A, B);
    if (Code == Opcode::Xor && *Right == maskTrailingOnes<uint64_t>(Width))
      return subtract(B, A);
  }
  std::string Name = factsOf(Code).Spelling.str() + (Signed ? ".s" : ".u");
  return Symmetric ? G.applySymmetric(Name, Width, A, B)
                   : G.apply(Name, Width, {A, B});
}

TermId IntegerTerms::resize(TermId A, unsigned Width, bool Signed) {
  if (TermId Sum = resizeBits(A, Width, Signed))
    return Sum;
  const Term &T = G[A];
  if (Width < T.Width && T.Kind == Op::Linear) {
    TermId Sum = G.constant(Width, T.Value);
    for (size_t I = 0; I < T.Args.size(); I += 2)
      Sum = addScaled(Sum, resize(T.Args[I], Width, Signed),
                      G[T.Args[I + 1]].Value);
    return Sum;
  }
  if (Width <= T.Width)
    return G.extract(A, 0, Width);
  if (!Signed)
    return G.concat({A, G.constant(Width - T.Width, 0)});
  if (T.Kind == Op::Constant && Width <= 64)
    return G.constant(Width, SignExtend64(T.Value, T.Width));
  if (T.Kind != Op::Linear || Width > 64 || !isUIntN(T.Width - 1, ceilingOf(A)))
    return G.apply("sext", Width, {A});
  // None of its terms is negative, and their sum does not wrap.
  TermId Sum = G.constant(Width, T.Value);
  for (size_t I = 0; I < T.Args.size(); I += 2)
    Sum = addScaled(Sum, resize(T.Args[I], Width, Signed),
                    G[T.Args[I + 1]].Value);
  return Sum;
}

/// No variable of a loop has this class.
constexpr uint64_t PassCountClass = UINT32_MAX;

TermId IntegerTerms::passCount(uint64_t Loop) {
  return G.make({Op::Carried, 64, Loop << 32 | PassCountClass});
}

bool IntegerTerms::isPassCount(TermId A) const {
  if (G[A].Kind == Op::Extract && !G[A].Value)
    A = G[A].Args[0];
  return G[A].Kind == Op::Carried && Lo_32(G[A].Value) == PassCountClass;
}

bool IntegerTerms::movesByPass(TermId Atom) const {
  return isPassCount(Atom) ||
         (G[Atom].Name == "mul" && any_of(G[Atom].Args, [&](TermId Factor) {
            return isPassCount(Factor);
          }));
}

/// An index that never wraps has moved by whole steps, however many they are.
TermId IntegerTerms::widenAtom(TermId Atom, unsigned Width) {
  const Term &T = G[Atom];
  if (Width != 64 || !movesByPass(Atom))
    return resize(Atom, Width, /*Signed=*/true);
  return T.Kind == Op::Extract ? T.Args[0]
                               : multiply(widenAtom(T.Args[0], Width),
                                          widenAtom(T.Args[1], Width));
}

/// The operations through which an index becomes an address.
static bool isIndexArithmetic(const Term &T) {
  return T.Kind == Op::Linear || T.Name == "mul" || T.Name == "sext";
}
constexpr unsigned MaxIndexDepth = 5;

bool IntegerTerms::countsPasses(TermId A, unsigned Depth) const {
  return isPassCount(A) ||
         (Depth < MaxIndexDepth && isIndexArithmetic(G[A]) &&
          any_of(
              G[A].Args,
              [&](TermId Arg) { return countsPasses(Arg, Depth + 1); }));
}

TermId IntegerTerms::choiceOfPassesIn(TermId A, unsigned Depth) const {
  const Term &T = G[A];
  if (T.Kind == Op::Select)
    return countsPasses(T.Args[1], 0) || countsPasses(T.Args[2], 0) ? T.Args[0]
                                                                    : NoTerm;
  if (Depth < MaxIndexDepth && isIndexArithmetic(T))
    for (TermId Arg : T.Args)
      if (TermId Test = choiceOfPassesIn(Arg, Depth + 1))
        return Test;
  return NoTerm;
}

TermId IntegerTerms::withArm(TermId A, TermId Test, unsigned Arm) {
  const Term &T = G[A];
  if (T.Kind == Op::Select && T.Args[0] == Test)
    return T.Args[Arm];
  if (!isIndexArithmetic(T) || !choiceOfPassesIn(A))
    return A;
  SmallVector<TermId, 3> Args(T.Args);
  for (TermId &Arg : Args)
    Arg = withArm(Arg, Test, Arm);
  if (T.Kind != Op::Linear)
    return T.Name == "mul" ? multiply(Args[0], Args[1])
                           : resize(Args[0], T.Width, /*Signed=*/true);
  TermId Sum = G.constant(T.Width, T.Value);
  for (size_t I = 0; I < Args.size(); I += 2)
    Sum = addScaled(Sum, Args[I], G[Args[I + 1]].Value);
  return Sum;
}

TermId IntegerTerms::asAddress(TermId A,
                               function_ref<void(TermId, Condition)> Assume,
                               Condition Case) {
  // One build chooses among counters, and the other among pointers.
  if (TermId Test = Case == Always ? choiceOfPassesIn(A) : NoTerm) {
    Condition Holds = G.condition(Test);
    TermId Then = asAddress(withArm(A, Test, 1), Assume, Holds);
    return G.select(
        Holds, Then,
        asAddress(withArm(A, Test, 2), Assume, G.Conditions.negate(Holds)));
  }
  unsigned Width = G.width(A);
  LinearForm Form;
  Form.add(G, A, 1);
  TermId Sum = G.constant(Width, Form.Constant);
  for (auto [Atom, Scale] : Form.Coefficients) {
    const Term &T = G[Atom];
    if (T.Name == "mul" && movesByPass(Atom)) {
      Sum = addScaled(Sum,
                      multiply(asAddress(T.Args[0], Assume, Case),
                               asAddress(T.Args[1], Assume, Case)),
                      Scale);
      continue;
    }
    if (T.Kind != Op::Apply || T.Name != "sext" || G.width(T.Args[0]) != 32) {
      Sum = addScaled(Sum, Atom, Scale);
      continue;
    }
    if (G[T.Args[0]].Kind == Op::Linear || movesByPass(T.Args[0]))
      Assume(T.Args[0], Case);
    LinearForm Index;
    Index.add(G, T.Args[0], 1);
    Sum = offset(Sum, SignExtend64(Index.Constant, 32) * Scale);
    for (auto [Part, Factor] : Index.Coefficients)
      Sum = addScaled(Sum, widenAtom(Part, Width),
                      SignExtend64(Factor, 32) * Scale);
  }
  return Sum;
}

Condition IntegerTerms::equal(TermId A, TermId B) {
  if (std::optional<int64_t> Gap = distance(A, B))
    return *Gap == 0 ? Always : Never;
  // One loop counts up to its bound, and another down from it.
  auto Moves = [&](TermId Id) { return movesByPass(Id); };
  if (any_of(std::array{A, B}, [&](TermId Id) {
        return Moves(Id) ||
               (G[Id].Kind == Op::Linear && any_of(G[Id].Args, Moves));
      })) {
    TermId Gap = subtract(A, B), Zero = G.constant(G.width(A), 0);
    return G.condition(
        G.applySymmetric("eq", 1, Zero, std::min(Gap, subtract(Zero, Gap))));
  }
  if (G.asConstant(A) || G[B].Kind == Op::Select)
    std::swap(A, B);
  // A single bit that is not set is clear.
  if (const Term &T = G[A]; T.Kind == Op::Apply && T.Name == "and.u" &&
                            is_contained(T.Args, B) &&
                            isPowerOf2_64(G.asConstant(B).value_or(0)))
    return G.Conditions.negate(equal(A, G.constant(T.Width, 0)));
  // A flag that was kept in an integer is the predicate that set it.
  if (const Term &T = G[A];
      T.Kind == Op::Select && G.asConstant(B) && G.choosesConstants(A))
    return G.Conditions.choose(G.condition(T.Args[0]), equal(T.Args[1], B),
                               equal(T.Args[2], B));
  return G.condition(G.applySymmetric("eq", 1, A, B));
}

Condition IntegerTerms::less(TermId A, TermId B, bool Signed) {
  if (Signed && G.asConstant(B) == 0) {
    A = signOf(A);
    auto IsNegative = [&](TermId Id, unsigned Width) {
      return less(resize(Id, Width, true), G.constant(Width, 0), true);
    };
    if (const Term &T = G[A]; T.Name == "sext")
      return IsNegative(T.Args[0], G.width(T.Args[0]));
    // LLVM tests two signs at once.
    if (const Term &T =
            G[G[A].Kind == Op::Extract && !G[A].Value ? G[A].Args[0] : A];
        T.Name == "or.u")
      return G.Conditions.either(IsNegative(T.Args[0], G.width(A)),
                                 IsNegative(T.Args[1], G.width(A)));
  }
  if (std::optional<uint64_t> Left = G.asConstant(A)) {
    APInt Bound(G.width(A), *Left);
    if (std::optional<uint64_t> Right = G.asConstant(B)) {
      APInt Other(G.width(A), *Right);
      return (Signed ? Bound.slt(Other) : Bound.ult(Other)) ? Always : Never;
    }
    if (Signed ? Bound.isMaxSignedValue() : Bound.isMaxValue())
      return Never;
    return G.Conditions.negate(less(B, offset(A, 1), Signed));
  }
  return G.condition(G.apply(Signed ? "lt.s" : "lt.u", 1, {A, B}));
}

uint64_t IntegerTerms::ceilingOf(TermId A, unsigned Depth) const {
  constexpr unsigned MaxDepth = 8;
  const Term &T = G[A];
  uint64_t All = maskTrailingOnes<uint64_t>(std::min(T.Width, 64U));
  auto Of = [&](unsigned At) { return ceilingOf(T.Args[At], Depth + 1); };
  if (T.Kind == Op::Constant)
    return T.Value;
  if (Depth > MaxDepth || T.Width > 64)
    return All;
  if (T.Kind == Op::Linear) {
    uint64_t Sum = T.Value;
    for (unsigned At = 0; At < T.Args.size(); At += 2)
      Sum = SaturatingMultiplyAdd(Of(At), G[T.Args[At + 1]].Value, Sum);
    return std::min(Sum, All);
  }
  if (T.Kind == Op::Concat && T.Args.size() == 2 &&
      G.asConstant(T.Args[1]) == 0)
    return Of(0);
  if (T.Name == "sext")
    return isUIntN(G.width(T.Args[0]) - 1, Of(0)) ? Of(0) : All;
  if (T.Name == "and.u")
    return std::min(Of(0), Of(1));
  // These are the limits of a grid.
  return std::min<uint64_t>(All,
                            StringSwitch<uint64_t>(T.Name)
                                .Case(ThreadBit, 1)
                                .Cases({"%ctaid.x", "%nctaid.x"}, INT32_MAX)
                                .Cases({"%ctaid.y", "%ctaid.z"}, UINT16_MAX)
                                .Cases({"%nctaid.y", "%nctaid.z"}, UINT16_MAX)
                                .Default(All));
}

unsigned IntegerTerms::trailingZeros(TermId A) const {
  const Term &T = G[A];
  if (T.Kind != Op::Constant && T.Kind != Op::Linear)
    return 0;
  uint64_t Bits = T.Value;
  for (size_t I = 1; I < T.Args.size(); I += 2)
    Bits |= G[T.Args[I]].Value;
  return std::min<unsigned>(countr_zero(Bits), T.Width);
}

std::optional<int64_t> IntegerTerms::distance(TermId From, TermId To) const {
  if (G.width(From) != G.width(To))
    return std::nullopt;
  LinearForm Gap;
  Gap.add(G, To, 1);
  Gap.add(G, From, -1ULL);
  if (any_of(make_second_range(Gap.Coefficients),
             [](uint64_t Coefficient) { return Coefficient != 0; }))
    return std::nullopt;
  return SignExtend64(Gap.Constant, G.width(To));
}

} // namespace fpin
