// Edits the statements between a Triton product and its sum: saves the factors
// that would change, removes the variables left unused, and has calls pass
// factors in and out.
#ifndef FPIN_REWRITERS_TRITON_TRITONSTATEMENTS_H
#define FPIN_REWRITERS_TRITON_TRITONSTATEMENTS_H

#include "rewriters/Expression.h"
#include "rewriters/Names.h"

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
  void visit(const Origin &Definition) { statementOf(Definition); }

  /// A variable that holds \p Part from just before \p Definition on. It is
  /// called \p Wanted, if that name is free.
  std::string save(const Operand &Part, const Origin &Definition,
                   const std::string &Wanted);
  /// Two variables for the factors of \p Variable, and whether they are new.
  std::pair<std::array<std::string, 2>, bool> pairFor(const Origin &Variable);
  /// Puts \p Line before \p Definition, or after it.
  void addLine(const Origin &Definition, Snippet Line, bool IsAfter);

  /// Has the call at \p Argument give \p Parameter the tuple \p Factors.
  void passIn(const Origin &Parameter, const Origin &Argument, Snippet Factors);
  /// Has the callee of \p Result return the tuple \p Factors too. Returns the
  /// caller's name for it.
  std::string passOut(const Origin &Result, const Snippet &Factors,
                      llvm::StringRef Language);

  void finish();

private:
  struct Statement {
    const Origin *Definition = nullptr;
    std::vector<Snippet> Before, After;
    /// By the offset of a factor: the temporary that holds it.
    std::map<unsigned, std::string> Saved;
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

  Statement &statementOf(const Origin &Definition);
  void findUnused(const Origin &O);
  std::string lineBreakAt(unsigned Offset) const;
  void finish(const Statement &Entry);
  void finish(Exporter &Callee);

  EditSet &Edits;
  std::vector<const Origin *> Released;
  /// The mentions that are gone, and the statements that they alone read.
  std::set<unsigned> Gone, Unused;
  std::map<unsigned, Statement> Statements;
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
