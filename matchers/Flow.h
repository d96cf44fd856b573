// The way on which a product reaches a sum: plain data. A flow lies within one
// function, and a value that passes through several has one flow in each.
#ifndef FPIN_MATCHERS_FLOW_H
#define FPIN_MATCHERS_FLOW_H

#include "support/Reason.h"
#include "support/Source.h"
#include <array>
#include <optional>
#include <set>
#include <vector>

namespace fpin {

enum class Scalar : uint8_t {
  /// In Triton, a Python constant.
  Other,
  Integer,
  Float,
  Double,
  Half,
  Half2,
  BFloat,
  BFloat2,
  /// float2 to float4, double2 and double3, which the helpers know.
  Vector,
  /// A `LaneClass`.
  Record,
};

/// An expression has one type for each instantiation or expansion of it.
using Scalars = std::set<Scalar>;

inline bool isFloating(Scalar S) { return S > Scalar::Integer; }

struct Operand {
  /// With and without the parentheses around it.
  Span Text, Bare;
  /// How tightly `Bare` holds together.
  enum BindingType : uint8_t {
    Postfix,
    Prefix,
    Infix,
    Comma
  } Binding = Postfix;
  /// Before any implicit conversion.
  Scalars Types;
  /// The type of a variable that could hold it in every build; empty if that
  /// has no name here.
  std::string TypeName;
  /// Another instantiation or configuration may give it another type.
  bool MayVary = false;
  /// If it is `-x`, the span of x.
  std::optional<Span> Negates;
  /// If it is a number, its value.
  std::optional<double> Literal;
  bool HasSideEffects = false, IsVolatile = false;
  /// Its text, if that is in another function and so has no span here.
  std::string Borrowed;
  /// The lane of it that counts, such as ".x"; empty if all of it does.
  std::string Lane;
  /// Two operands of one block with the same text and version are one value.
  /// 0 if that is not known.
  unsigned Version = 0;
  /// For Triton: it is short and holds no sum; a build has it as a block; no
  /// build can.
  bool IsSimple = false, IsBlock = false, IsAlwaysScalar = false;
  /// Its text means the same where it is to be used; or will, once its own
  /// statement is gone.
  bool IsIntact = true, IsIntactIfRemoved = false;
  /// A word for what it computes, such as "sum".
  std::string Role = {};
};

struct Product {
  enum KindType : uint8_t {
    Multiply,
    /// A compiler may multiply by the reciprocal.
    Quotient,
    /// A library function whose last step is a multiplication.
    Call,
    /// The caller has the product, and it arrives in a parameter.
    Passed,
    /// A function or a macro of the user's has it, and its result is the
    /// operand.
    Returned,
    /// Such a function has it, and leaves it in a variable of the caller's.
    Exported,
  };
  KindType Kind = Multiply;
  /// The library function, or the intrinsic that multiplies.
  std::string Function;
  std::vector<Operand> Factors;
  Span Text;
  /// If it is passed: the parameter's number. If it is passed or exported: the
  /// member of the variable that holds it, if any.
  unsigned Parameter = 0;
  std::string Member = {};
  /// It is passed by a reference, and the callee writes through others.
  bool MayHaveAlias = false;
};

/// A function, lambda or macro of the user's, of which a copy can be made.
struct Callable {
  struct Declaration {
    std::string File;
    Span Whole, Name;
    /// Where its parameters start; 0 for a macro that has no parentheses.
    unsigned ParametersAt = 0;
    std::vector<Span> Parameters;
  };
  enum KindType : uint8_t { Function, Lambda, Macro } Kind = Function;
  /// The definition is the last.
  std::vector<Declaration> Declarations;
  /// As Operand::TypeName.
  std::string ResultType;
  /// How many calls its file has; 0 if other files may have some too.
  unsigned OwnCalls = 0;
  /// As in EnclosingFunction.
  bool RunsOnHost = false, IsReadAsC = false, IsConstexpr = false;

  const Declaration &definition() const { return Declarations.back(); }
};

/// A call that can be given a copy of its callee.
struct CallSite {
  std::string File;
  Span Text, Name;
  /// As Declaration::ParametersAt.
  unsigned ArgumentsAt = 0;
  std::vector<Span> Arguments;
  /// The lines of the calling statement.
  unsigned FirstLine = 0, LastLine = 0;
  bool RunsOnHost = false;
  Callable Callee;

  auto key() const { return std::tie(File, Name); }
  bool operator==(const CallSite &Other) const { return key() == Other.key(); }
  bool operator<(const CallSite &Other) const { return key() < Other.key(); }
};

/// A statement that puts a product, or a copy of one, into a local variable.
struct Assignment {
  std::string Variable;
  /// With its semicolon; or one declarator of several.
  Span Statement;
  enum PlaceType : uint8_t {
    InBlock,
    /// The whole body of an `if` or a loop.
    Unbraced,
    Declarator,
    /// A parameter. `Statement` is empty, and at the start of the body.
    Parameter,
  } Place = InBlock;
  /// `v *= c`: the first factor is the target.
  bool Compound = false;
  /// The mention of the variable through which the value goes on.
  unsigned ReadAt = 0;
  /// Every mention that may see the value.
  std::vector<unsigned> Readers;
  /// What to delete once no reader is left; nothing if it has to stay.
  std::vector<Span> Removals;
};

/// Where copies of the factors are declared when they cannot be next to the
/// product: the variable is an array, or the product is in an inner block.
struct Shadow {
  unsigned DeclareAt = 0;
  /// The text of "[N][M]" in the declaration, the assignment and the sum.
  std::string Extents, WriteSubscripts, ReadSubscripts;
};

/// How a product reaches an operand of a sum.
struct Flow {
  Product Source;
  bool Negated = false;
  /// From the sum back to the product; empty if the operand is the product.
  std::vector<Assignment> Through;
  std::optional<Shadow> Copies;
  /// For each factor: its text means the same at the sum, provided that the
  /// assignment is gone if the factor also reads its target.
  std::array<bool, 2> Intact{true, true}, ReadsTarget{};
  /// If only the first pass of a loop sees the product: a test for that pass.
  std::string FirstPass;
  /// What must hold for the operand to be this product, whatever the builds
  /// that were seen make of these tests.
  std::vector<std::string> Tests;
  /// A type that the product is converted to on its way, if another build may
  /// compute it in another one.
  std::string HeldAs;
  /// One factor may change what the other reads or changes.
  bool FactorsInterfere = false;
  /// What the operand is where `Tests` fail, if that is another product.
  std::vector<Flow> Otherwise;

  /// For a product that a callee has: the call, and the one flow inside.
  std::optional<CallSite> Call;
  std::vector<Flow> Inner;
  /// For such an inner flow: what the callee returns.
  std::optional<Operand> Result;

  /// `Source`, or the one in the callee that hands its factors out.
  const Product &product() const {
    return Source.Kind == Product::Exported ? Inner[0].product() : Source;
  }
  /// Adds the files whose functions a rewrite along it may copy.
  void addCallees(std::set<std::string> &Files) const;
};

/// A call of the function that holds a sum, or that holds such a call in turn.
struct Caller {
  CallSite Call;
  /// For each side of the sum that the callee has from a parameter: the flow of
  /// that argument, or why it has none.
  std::array<std::optional<Flow>, 2> Arguments = {};
  std::array<Reason, 2> Obstacles = {};
  std::vector<Caller> Callers = {};
};

/// A class of two to four floating lanes, on which the operators at hand work
/// lane by lane.
struct LaneClass {
  /// A place for functions on the class.
  struct Home {
    enum KindType : uint8_t {
      BesideOperator,
      InClass,
      /// Before the sum's own function, so other files may have them too.
      BesideSum,
    } Kind = BesideOperator;
    std::string File;
    unsigned Offset = 0;
    /// The class and its lanes' type, as they are called there.
    std::string ClassName, LaneName;
  };

  /// Its name with its scopes, and without a template's arguments.
  std::string Identity;
  /// Such as ".x" or ".e[0]". With an `Extent`, the one array that holds them.
  std::vector<std::string> Lanes;
  std::string Extent;
  Scalar Type = Scalar::Float;
  /// The lanes may have another type, or the host may compute with them.
  bool NeedsHelpers = false, RunsOnHost = false;
  /// The best first.
  std::vector<Home> Homes;
};

} // namespace fpin

#endif
