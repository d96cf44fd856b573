// Gives terms the bits that a GPU would, on some inputs. Beside those it keeps
// the real number that each stands for, which tells a rounding from a mistake.
#ifndef FPIN_VERIFY_WITNESS_VALUATION_H
#define FPIN_VERIFY_WITNESS_VALUATION_H

#include "verify/execute/Inputs.h"
#include "verify/execute/IntegerOperation.h"

namespace fpin {

double toDouble(uint64_t Bits, FloatFormat Format);
uint64_t
toBits(double Value, FloatFormat Format,
       llvm::RoundingMode Rounding = llvm::RoundingMode::NearestTiesToEven);

struct Number {
  enum StateType : uint8_t {
    Unseen,
    Known,
    /// A NaN whose sign and payload the hardware chooses.
    SomeNan,
    Unknown
  };

  bool isKnown() const { return State == Known; }

  uint64_t Bits = 0;
  /// With `IsReal`: what it would be if nothing were rounded, give or take
  /// `Doubt`. Without, `Doubt` is relative, and that of the numbers that its
  /// bits were made from.
  double Real = 0, Doubt = 0;
  StateType State = Unseen;
  bool IsReal = false;
  bool RestsOnInput = false, RestsOnUndefined = false;
};

class Valuation {
public:
  struct Settings {
    /// If not, an approximation or a matrix product has no known bits.
    bool IsHopper = false;
    /// Without one of these, two versions may agree, which names the cause.
    bool Flushes = true, Fuses = true;
    /// What memory holds that nobody wrote.
    uint64_t Garbage = 0;
  };
  using Chooser =
      std::function<std::optional<uint64_t>(const Inputs::Element &)>;

  Valuation(const Inputs &Data, Chooser Choose)
      : Data(Data), G(Data.G), Choose(std::move(Choose)) {}

  /// Of a choice, it visits only the arm that is taken.
  Number of(TermId Id);
  /// As a number of this format.
  Number realOf(TermId Id, FloatFormat Format) const;
  /// The terms that \p Id has taken its value from.
  llvm::SmallVector<TermId> operandsOf(TermId Id) const;
  /// To be called when the inputs or the settings change.
  void forget();

  Settings Set;
  /// Since `forget`; each comes after its operands.
  std::vector<TermId> Visited;
  uint64_t Work = 0;

private:
  /// What the name of an `Op::Apply` says.
  struct Meaning {
    enum KindType : uint8_t {
      Opaque,
      Input,
      Undefined,
      Same,
      Link,
      Integer,
      Extension,
      Floating,
      Comparison,
      Conversion,
      Approximation,
      Matrix,
      AtomicSum,
    };
    KindType Kind = Opaque;
    Opcode Code = Opcode::Unknown;
    llvm::StringRef Word = {};
    FloatMode Mode = {};
    /// Of a conversion; unset for an integer, which `Operation` describes.
    std::optional<FloatMode> From = std::nullopt, To = std::nullopt;
    bool RoundsToInteger = false;
    IntegerOperation Operation = {};
  };

  static Meaning meaningOf(const Term &T);
  static Meaning meaningOfInstruction(llvm::StringRef Mnemonic);
  bool isSeen(TermId Id) const { return Numbers[Id].State != Number::Unseen; }
  /// NoTerm if all that it needs has been seen.
  TermId nextNeededBy(const Term &T) const;
  Number compute(TermId Id);
  Number computeBits(const Term &T, const Meaning &Is) const;
  Number apply(const Term &T);

  // ValuationFloats.cpp.
  double operand(TermId Id, FloatMode Mode) const;
  Number rounded(double Value, FloatMode Mode) const;
  Number arithmetic(const Term &T, Opcode Code, FloatMode Mode) const;
  Number sumInAnyOrder(const Term &T, FloatMode Mode) const;
  Number onSigns(const Term &T, const Meaning &Is) const;
  Number compare(const Term &T, const Meaning &Is) const;
  Number convert(const Term &T, const Meaning &Is) const;
  Number approximate(const Term &T, const Meaning &Is) const;
  Number multiplyMatrices(const Term &T, const Meaning &Is) const;

  const Inputs &Data;
  const TermGraph &G;
  Chooser Choose;
  std::vector<Number> Numbers;
  /// The graph keeps one copy of each name.
  llvm::DenseMap<const char *, Meaning> Meanings;
};

/// Whether they stand for one real number, but for the rounding of constants.
bool agreeAsReals(const Number &A, const Number &B);

} // namespace fpin

#endif
