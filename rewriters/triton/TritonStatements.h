// Edits the statements between a Triton product and its sum: saves the factors
// that would change, removes or moves the definitions left unused, has calls
// pass factors in and out, and gives a sum with branches lines of its own.
#ifndef FPIN_REWRITERS_TRITON_TRITONSTATEMENTS_H
#define FPIN_REWRITERS_TRITON_TRITONSTATEMENTS_H

#include "rewriters/Expression.h"
#include "rewriters/Names.h"
#include "rewriters/triton/TritonBranches.h"

namespace fpin {

/// Serves one file. Call `release` for all its sums first, and `finish` last.
class StatementRewriter {
public:
  explicit StatementRewriter(EditSet &Edits) : Edits(Edits) {}

  /// Notes that a sum no longer reads the variables on the way to its product.
  void release(const Origin &O);
  /// Whether no reader of \p Definition is left, and it goes.
  bool isRemoved(const Origin &Definition) const {
    return Unused.contains(Definition.Statement.Begin);
  }
  /// The way of some sum passes through it.
  void visit(const Origin &Definition) { entryFor(Definition); }

  /// A variable that holds \p Part from just before \p Definition on. It is
  /// called \p Wanted, if that name is free.
  std::string save(const Operand &Part, const Origin &Definition,
                   const std::string &Wanted);
  /// Two variables for the factors of \p Variable, whose names end in \p Roles,
  /// and whether they are new.
  std::pair<std::array<std::string, 2>, bool>
  pairFor(const Origin &Variable, const std::array<std::string, 2> &Roles);
  /// Puts \p Line before \p Definition, or after it.
  void addLine(const Origin &Definition, Snippet Line, bool IsAfter);

  /// Has the call at \p Argument give \p Parameter the tuple \p Factors.
  void passIn(const Origin &Parameter, const Origin &Argument, Snippet Factors);
  /// Has the callee of \p Result return the tuple \p Factors too. Returns the
  /// caller's name for it.
  std::string passOut(const Origin &Result, const Snippet &Factors,
                      llvm::StringRef Language);

  /// Notes that the sum \p S, at \p Place, became a conditional expression.
  void noteBranches(const Site &S, const Origin::SumPlace &Place, Branches All);

  /// Notes that the compound assignment \p S became a call, in which its right
  /// operand is the addend.
  void noteAddend(const Site &S) { WithAddends.push_back(&S); }
  /// Puts \p Comment above the statement of \p S, once.
  void explain(const Site &S, const std::string &Comment);

  /// \p Limit is the width of a line.
  void finish(unsigned Limit);

private:
  struct BranchingSum {
    const Site *Of;
    const Origin::SumPlace *Place;
    Branches All;
  };
  struct Statement {
    Span Whole;
    /// Null if no product's way passes through it.
    const Origin *Definition = nullptr;
    std::vector<Snippet> Before, After;
    /// By a factor: the temporary that holds it, and its place in `Before`.
    std::map<Span, std::pair<std::string, size_t>> Saved;
    std::vector<BranchingSum> Sums;
  };
  /// A function that returns factors when it is asked to.
  struct Exporter {
    const Origin *Result = nullptr;
    /// By the element of its result.
    std::map<unsigned, Snippet> Factors;
    /// By the call, and then by the element: the caller's name for them.
    std::map<unsigned,
             std::pair<const Origin *, std::map<unsigned, std::string>>>
        Calls;
  };

  Statement &entryFor(const Origin &Definition);
  void findUnused(const Origin &O);
  std::string lineBreakAt(unsigned Offset) const;
  /// The one arm of an `if` that still reads \p Definition, if there is one.
  std::optional<Span> soleArmReading(const Origin &Definition) const;
  /// What stands around \p Sum, if that is little enough to be repeated.
  std::optional<StatementFrame> frameOf(const Statement &Entry,
                                        const BranchingSum &Sum) const;
  /// Adds to \p Lines the variables that take the sums with branches. Returns
  /// what is left of the statement.
  Snippet takeOutBranches(Statement &Entry, unsigned Limit,
                          std::vector<Snippet> &Lines);
  /// Gives the addend of \p S a line of its own, if it would bury the call.
  void takeOutAddend(const Site &S);
  void finish(Statement &Entry, unsigned Limit);
  void finish(Exporter &Callee);

  EditSet &Edits;
  std::vector<const Origin *> Released;
  /// The mentions that are gone, and the statements that they alone read.
  std::set<unsigned> Gone, Unused;
  std::map<unsigned, Statement> Statements;
  std::vector<const Site *> WithAddends;
  /// By the start of a statement.
  std::map<unsigned, std::vector<std::string>> Comments;
  /// By an `if`, the variable and the name that was wanted: what its arms
  /// share.
  std::map<std::pair<unsigned, std::string>, std::string> SharedNames;
  /// By a variable and its definitions.
  std::map<std::pair<std::string, std::vector<unsigned>>,
           std::array<std::string, 2>>
      Pairs;
  /// The parameters and arguments that were added, by their place and name.
  std::set<std::pair<unsigned, std::string>> Added;
  std::map<unsigned, Exporter> Exporters;
  /// A `def` in the first column starts another function.
  FreshNames Names{Edits.source(), "\ndef "};
};

} // namespace fpin

#endif
