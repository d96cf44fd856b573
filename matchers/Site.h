// The places in a source file whose rounding a compiler may choose: plain data,
// with nothing of Clang's in it.
#ifndef FPIN_MATCHERS_SITE_H
#define FPIN_MATCHERS_SITE_H

#include "matchers/BlockPointer.h"
#include "matchers/Origin.h"
#include <map>

namespace fpin {

/// The value of a template's integer, bool or enum parameter; or of a Triton
/// kernel's constexpr, or of the type that one of its pointers points to.
struct TemplateValue {
  int64_t Number = 0;
  /// A test that the parameter has it, such as "Mode == Linear".
  std::string Test;
  /// If not, `Number` only tells values apart.
  bool IsOrdered = true;
};

struct EnclosingFunction {
  /// Those that can be given a copy of it.
  std::vector<Caller> Callers;
  /// A host compiler builds the site, or may; and so for a C compiler.
  bool RunsOnHost = false, IsReadAsC = false;
  bool IsConstexpr = false;
  /// The names of its template's value parameters, those first that are the
  /// likeliest to decide how the site rounds.
  std::vector<std::string> Parameters;
  /// Their values in each instantiation, by `instanceKey`.
  std::map<unsigned, std::vector<TemplateValue>> Instances;
};

/// Equal to __fpin_key of the same values, which a probe leaves in its tags.
unsigned instanceKey(const std::vector<TemplateValue> &Values);

/// What a site in a Triton function has in place of flows.
struct TritonSite {
  /// All but an operator have only a right operand.
  enum FormType : uint8_t {
    Operator,
    Negation,
    /// Calls, whose sums are inside Triton's library or libdevice.
    Reduction,
    Scan,
    Softmax,
    Library,
    /// A call of fpin's own `sum_of_products` or `softmax_of_products`. Its
    /// operand is the function's name.
    PinnedReduction,
    PinnedSoftmax,
    /// A call that took bfloat16 to float32 before Triton 3.9. Its operands are
    /// its first arguments.
    Promotion,
  } Form = Operator;
  /// What else it means in the release that the user will move to; empty if
  /// nothing.
  std::string ChangeInRelease;
  std::array<std::optional<Origin>, 2> Origins;
  /// A call's function and its further arguments.
  std::string Callee;
  std::vector<std::string> Arguments;
  /// The function that holds it, and that file's name for triton.language.
  std::string Function, Language;
  /// Where that file takes another import, and where its statement starts if
  /// that has its lines to itself.
  unsigned ImportAt = 0, StatementAt = 0;
  /// For each side: with other argument types too, a product there has the type
  /// of the sum, and no Python constant would make tl.fma change it.
  std::array<bool, 2> KeepsType{};
  /// For each side: it is what `tl.dot` gave, or zeros.
  std::array<bool, 2> IsAccumulator{};
  /// For a match of `Pattern::BlockPointers`.
  BlockPointer Block;
};

/// What a rule looks for, if it is not the sums.
struct Pattern {
  enum KindType : uint8_t {
    /// A matcher of an expression, as clang-query takes it.
    Query,
    /// A Python expression with placeholders.
    Python,
    /// Float code that moves to double. Its parts are each "value" that is
    /// promoted and each "cause"; a "fixed" call takes doubles only.
    Promotion,
    /// Each variable of a Triton function that holds a block pointer.
    BlockPointers,
  };
  KindType Kind = Query;
  std::string Text = {};
  /// For a user's: FILE:LINE, and the rule's name.
  std::string Origin = {}, Name = {};
};

/// A helper that computes what a function of the toolkit's does, and is told
/// how each of its sums rounds.
struct StandIn {
  std::string Name, Section;
  unsigned Sums = 0;
  bool IsForDeviceAlone = false;
  /// The name in the call, and its opening parenthesis.
  Span Head = {};
};

struct Site {
  struct MatchType {
    /// The pattern's, among those of the rule.
    unsigned Number = 0;
    std::vector<std::pair<std::string, Operand>> Parts;
    bool IsConstant = false;
    /// For CUDA: the symbols of the kernels that reach it, and the lines of the
    /// statements that hold it.
    std::set<std::string> Kernels;
    std::set<Position> Lines;
    /// See Rule::Spellings.
    bool WasTried = false;
    std::optional<unsigned> Spelling;
    /// The value of TRITON_F32_DEFAULT in the user's own build.
    std::string DotDefault;

    /// Null if nothing is bound to the name.
    const Operand *part(llvm::StringRef Name) const;
  };

  enum KindType : uint8_t {
    Sum,
    /// A product that is not inside a sum or a product of the user's.
    LoneProduct,
    /// A call with sums inside. Their uses go by `SumUse::Lane`.
    LibraryCall,
    Matched,
  };
  KindType Kind = Sum;
  /// Of the operator, where it is spelled. The file is a real path.
  Position Where;
  unsigned Offset = 0;
  /// The first line of its statement, which is all that line information gives.
  unsigned StatementLine = 0;
  /// Without and with the parentheses around it.
  Span Text, Parenthesised;
  std::array<Operand, 2> Operands;
  bool Subtracts = false;
  /// `+=` or `-=`.
  bool Compound = false;
  /// Spelled as a call, such as __hadd.
  bool Intrinsic = false;
  /// The types that the operation is carried out in.
  Scalars Types;
  /// A template, a macro or an alias may give it other types in other builds.
  bool Generic = false;
  bool InMacro = false;
  /// One of its factors or operands may change what another reads or changes.
  bool OrderMatters = false;
  /// Its own statement, if it is one, for an edit that needs another before it.
  std::optional<Assignment> OwnStatement;
  /// The statement around it, if it could as well be computed just before that.
  std::optional<Assignment> OuterStatement;
  EnclosingFunction Function;
  std::array<std::optional<Flow>, 2> Flows;
  /// Why an operand has no flow.
  std::array<Reason, 2> Obstacles;

  std::optional<StandIn> Library;
  /// If its type is `Scalar::Record`.
  std::optional<LaneClass> Class;
  /// If not empty, this stands only for the uses that come through these calls,
  /// innermost first.
  std::vector<Caller> Route;

  std::optional<TritonSite> Triton;
  /// With a recent libstdc++, Clang refuses to `emplace` it from nothing, since
  /// its type is nested and has initialisers.
  std::optional<MatchType> Match;

  bool changesWithRelease() const {
    return Triton && !Triton->ChangeInRelease.empty();
  }
  /// The test for the one pass of a loop that sees a product on \p Side, if
  /// any.
  std::string firstPass(unsigned Side) const;
  /// The factors of the operand on \p Side, if it is spelled as a product.
  llvm::ArrayRef<Operand> factorsIn(unsigned Side) const;
  /// Whether a helper in its place could mean something else to a host
  /// compiler: one of C, or one that meets other types or reorders arguments.
  bool hostNeedsOriginal() const {
    return Function.RunsOnHost &&
           (Function.IsReadAsC || Generic || OrderMatters || Intrinsic);
  }
  /// With its file, this is equal in all builds that have the place. Two calls,
  /// as in `tl.sum(x).sum()`, may start at one offset.
  Span identity() const { return {Offset, Triton || Match ? Text.End : 0}; }
  /// Its own text, and that of the products which reach it from elsewhere.
  std::vector<Span> spans() const;
  /// The flow on \p Side in the outermost function that `Route` reaches and
  /// the value comes from. The error says why there is none.
  llvm::Expected<const Flow &> outermostFlow(unsigned Side) const;
  /// Its own, and all others that its rewrite may edit.
  std::set<std::string> files() const;
  /// Forgets the rewrites that would edit any other file than these.
  void confineTo(llvm::function_ref<bool(const std::string &)> IsEditable);
  /// Takes in what another instantiation or build says of the same place.
  void merge(const Site &Other);
};

/// A loop of device code that starts a line, and whose unrolling the compiler
/// chooses.
struct SourceLoop {
  /// Without a column.
  Position Where;
  /// Of its keyword.
  unsigned Offset = 0;
  /// The end of the `#pragma unroll` before it, if it has one.
  std::optional<unsigned> PragmaEnd;
  bool RunsOnHost = false;
};

/// By the first line of a statement, the functions of the toolkit's or the
/// system's that it calls, and that may have a floating sum inside.
using LibraryCalls = std::map<Position, std::set<std::string>>;

/// A <<<...>>> launch, as formulas of the host's sizes; see support/Formula.h.
/// What is unknown is empty.
struct LaunchSite {
  Position Where;
  std::array<std::string, 3> Grid = {}, Block = {};
  std::string SharedBytes = {};
  /// By parameter. A floating one has a number or nothing.
  std::vector<std::string> Arguments = {};
};

/// A kernel's parameters, for making up a launch.
struct KernelSignature {
  struct Field {
    std::string Name;
    unsigned Parameter = 0, Offset = 0, Size = 0;
    bool IsPointer = false;
    /// Its type, or what it points to: "f32", "bf16", "i64" and so on.
    std::string Type;
  };
  std::string Symbol;
  Position Where;
  std::vector<Field> Fields;
  std::vector<LaunchSite> Launches;
};

} // namespace fpin

#endif
