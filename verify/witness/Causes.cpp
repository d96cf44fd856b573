#include "verify/witness/Causes.h"
#include "verify/execute/AtomicSums.h"
#include "verify/execute/Matrices.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/SaveAndRestore.h"
#include <cmath>

using namespace llvm;

namespace fpin {

std::string showNumber(const Number &Own, ElementType Type) {
  if (!Own.isKnown())
    return "NaN";
  if (!Type.Format)
    return itostr(SignExtend64(Own.Bits, 8 * Type.Bytes));
  std::string Text;
  // So many digits tell any two numbers of the format apart.
  raw_string_ostream(Text) << format("%.*g",
                                     Type.Bytes == 8   ? 17
                                     : Type.Bytes == 4 ? 9
                                                       : 5,
                                     toDouble(Own.Bits, *Type.Format));
  return Text;
}

namespace {

using TermPair = std::array<TermId, 2>;
/// How often each operation occurs.
using Tally = std::map<std::string, unsigned>;

class Explainer {
public:
  Explainer(const Witness &Found, const Inputs &Data, Valuation &Numbers)
      : Found(Found), Data(Data), G(Data.G), Numbers(Numbers) {}

  Explanation run() {
    Explanation Result;
    TermPair At = Found.IsRounding ? firstRoundedApart() : firstUnlike(Result);
    Result.Terms = At;
    for (unsigned Side : {0, 1})
      Result.Shown[Side] = show(At[Side]);
    if (Found.IsRounding)
      nameRounding(At, Result);
    return Result;
  }

private:
  /// Empty for what only passes a value on, or is no floating operation.
  std::string operationOf(TermId Id) const {
    const Term &T = G[Id];
    if (T.Kind >= Op::Add && T.Kind <= Op::Fma)
      return T.Kind == Op::Add ? "add" : T.Kind == Op::Fma ? "fma" : "mul";
    if (formatOfAtomicSum(T))
      return "add";
    if (T.Name == "result")
      return operationOf(T.Args[0]);
    if (T.Name.starts_with(MatrixTerm))
      return "matrix";
    StringRef Word = T.Name.split('.').first;
    if (T.Name.contains(".approx"))
      return (Word + ".approx").str();
    return T.Width > 1 && floatModeOf(T) ? Word.str() : "";
  }

  std::string show(TermId Id) {
    const Term &T = G[Id];
    if (const Inputs::Element *Input = Data.elementOf(T))
      return Data.nameOf(Input->Source, Input->Offset, Input->Type.Bytes);
    if (Inputs::isUndefined(T))
      return "a value that nobody wrote";
    Number Own = Numbers.of(Id);
    ElementType Type = T.Width == 8 * Found.Of.Type.Bytes ? Found.Of.Type
                       : T.Width == 16 ? ElementType::named("f16")
                       : T.Width == 64 ? ElementType::named("f64")
                                       : ElementType();
    if (std::optional<FloatMode> Mode = floatModeOf(T))
      Type.Format = Mode->Format;
    std::string Name = operationOf(Id);
    return (Name.empty() ? "" : Name + " gives ") + showNumber(Own, Type);
  }

  bool haveSameBits(TermId A, TermId B) {
    Number X = Numbers.of(A), Y = Numbers.of(B);
    return X.State == Y.State && (!X.isKnown() || X.Bits == Y.Bits);
  }

  bool isZero(TermId Id) {
    return G.width(Id) && Numbers.of(Id).isKnown() &&
           !(Numbers.of(Id).Bits << (65 - G.width(Id)));
  }

  /// Goes down both terms while they differ in just one operand.
  TermPair firstUnlike(Explanation &Into) {
    TermPair At = Found.Of.Terms, Computed = At;
    for (;;) {
      for (TermId &Each : At)
        while (G[Each].Kind == Op::Select)
          Each = Numbers.operandsOf(Each)[0];
      const Term &A = G[At[0]], &B = G[At[1]];
      if (A.Args.empty() && B.Args.empty()) {
        Into.Cause = show(At[1]) + " in place of " + show(At[0]);
        return Computed;
      }
      if (A.Kind != B.Kind || A.Name != B.Name || A.Value != B.Value ||
          A.Args.size() != B.Args.size())
        return At;
      SmallVector<TermId, 3> Theirs(B.Args);
      if (TermGraph::isSymmetric(A) &&
          (A.Args[0] == Theirs[1] || A.Args[1] == Theirs[0]))
        std::swap(Theirs[0], Theirs[1]);
      SmallVector<TermPair> Unlike;
      for (auto [X, Y] : zip(A.Args, Theirs))
        if (X != Y && (!G.width(X) || !haveSameBits(X, Y) || G[X].Args.empty()))
          Unlike.push_back({X, Y});
      if (Unlike.size() != 1 || G.width(Unlike[0][0]) == 1)
        return At;
      if (A.Width)
        Computed = At;
      At = Unlike[0];
    }
  }

  /// Each term that \p Root has taken its value from, operands first.
  std::vector<TermId> coneOf(TermId Root) {
    SetVector<TermId> Seen;
    Seen.insert(Root);
    for (size_t At = 0; At < Seen.size(); ++At)
      Seen.insert_range(Numbers.operandsOf(Seen[At]));
    std::vector<TermId> Cone(Seen.begin(), Seen.end());
    sort(Cone);
    return Cone;
  }

  /// The earliest pair that stands for one real number, and has other bits.
  /// Those that have the same bits as well go into `Agreed`.
  TermPair firstRoundedApart() {
    std::multimap<double, TermId> ByReal;
    for (TermId Id : coneOf(Found.Of.Terms[0]))
      if (Number Own = Numbers.of(Id);
          Own.IsReal && G.width(Id) && std::isfinite(Own.Real))
        ByReal.emplace(Own.Real, Id);
    for (TermId Id : coneOf(Found.Of.Terms[1])) {
      Number Own = Numbers.of(Id);
      if (!Own.IsReal || !std::isfinite(Own.Real))
        continue;
      // The sign of a zero is lost in the next sum, as a rule.
      bool Counts = !isZero(Id) || isZero(Found.Of.Terms[1]);
      double Reach = std::abs(Own.Real) * 0x1p-20;
      TermId Twin = NoTerm;
      for (auto It = ByReal.lower_bound(Own.Real - Reach);
           It != ByReal.end() && It->first <= Own.Real + Reach; ++It) {
        if (G.width(It->second) != G.width(Id) ||
            !agreeAsReals(Own, Numbers.of(It->second)))
          continue;
        if (!haveSameBits(Id, It->second)) {
          Twin = Twin ? Twin : It->second;
          continue;
        }
        Agreed.insert_range(std::array{Id, It->second});
        // A zero has too many twins to visit.
        if (Own.Real == 0)
          break;
      }
      if (Twin && !Agreed.contains(Id) && (Counts || !isZero(Twin)))
        return {Twin, Id};
    }
    return Found.Of.Terms;
  }

  /// The operations between \p Root and what both versions agree on.
  Tally operationsBelow(TermId Root) {
    Tally Counts;
    SetVector<TermId> Seen;
    Seen.insert(Root);
    for (size_t At = 0; At < Seen.size(); ++At) {
      TermId Id = Seen[At];
      if ((At && Agreed.contains(Id)) || G.width(Id) == 1)
        continue;
      if (std::string Name = operationOf(Id); !Name.empty() && G.width(Id))
        ++Counts[Name];
      Seen.insert_range(Numbers.operandsOf(Id));
    }
    return Counts;
  }

  bool agreeWithout(bool &Setting, TermPair At) {
    Numbers.forget();
    bool Agree = (SaveAndRestore(Setting, false), haveSameBits(At[0], At[1]));
    Numbers.forget();
    for (TermId Each : Found.Of.Terms)
      Numbers.of(Each);
    return Agree;
  }

  void nameRounding(TermPair At, Explanation &Into) {
    constexpr unsigned LongFormula = 6;
    std::array<Tally, 2> Below{operationsBelow(At[0]), operationsBelow(At[1])};
    auto Has = [&](unsigned Side, const char *Name) {
      return Below[Side].contains(Name);
    };
    auto OnlyOne = [&](const char *Name) {
      return Has(0, Name) != Has(1, Name);
    };
    auto Most = [&](const char *Name) {
      return std::max(Has(0, Name) ? Below[0].at(Name) : 0,
                      Has(1, Name) ? Below[1].at(Name) : 0);
    };
    bool OnlyAdds = all_of(
        concat<Tally::value_type>(Below[0], Below[1]), [](const auto &Each) {
          return is_contained({"add", "fma", "mul"}, Each.first);
        });
    auto RoundingOf = [&](TermId Id) {
      const Term &T = G[Id];
      if (T.Kind >= Op::Add && T.Kind <= Op::Fma)
        return FloatMode::decode(T.Value).Rounding;
      return floatModeOf(T).value_or(FloatMode()).Rounding;
    };
    std::string &Cause = Into.Cause;
    if (agreeWithout(Numbers.Set.Flushes, At))
      Cause = "flush to zero";
    else if (RoundingOf(At[0]) != RoundingOf(At[1]))
      Cause = "another rounding mode";
    else if (isZero(At[0]) && isZero(At[1]))
      Cause = "the sign of a zero";
    else if (Has(0, "matrix") || Has(1, "matrix"))
      Cause = OnlyOne("matrix")
                  ? "a matrix instruction in place of plain arithmetic, or the "
                    "reverse"
                  : "the order or the precision of this matrix product";
    else if (OnlyOne("cvt"))
      Cause = "another precision";
    else if (OnlyOne("rcp.approx") && OnlyOne("div"))
      Cause = "approximate division";
    else if (Most("div") && Most("add") + Most("fma") <= 1 && Most("mul") &&
             (OnlyOne("mul") || OnlyOne("div")))
      Cause =
          "a product with a reciprocal in place of a division, or the reverse";
    else if (OnlyAdds && Most("fma") && agreeWithout(Numbers.Set.Fuses, At))
      Cause = "which product fuses into this sum";
    else if (OnlyAdds)
      Cause = Most("add") + Most("fma") ? "the order of this sum"
                                        : "the order of this product";
    for (const char *Name :
         {"ex2.approx", "lg2.approx", "rsqrt.approx", "sqrt.approx"})
      if (Cause.empty() && OnlyOne(Name))
        Cause = std::string("the approximate instruction ") + Name;
    Into.IsOtherFormula = Cause.empty() || (Cause == "approximate division" &&
                                            Most("fma") >= LongFormula);
    if (Cause.empty())
      Cause = "another formula for the same function";
  }

  const Witness &Found;
  const Inputs &Data;
  const TermGraph &G;
  Valuation &Numbers;
  DenseSet<TermId> Agreed;
};

} // namespace

Explanation explain(const Witness &Found, const Inputs &Data,
                    Valuation &Numbers) {
  return Explainer(Found, Data, Numbers).run();
}

} // namespace fpin
