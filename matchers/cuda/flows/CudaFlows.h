// Follows a value back to the product that it may be: through variables,
// aggregates and branches, into the functions that it comes out of, and up to
// the parameter by which it comes in.
#ifndef FPIN_MATCHERS_CUDA_FLOWS_CUDAFLOWS_H
#define FPIN_MATCHERS_CUDA_FLOWS_CUDAFLOWS_H

#include "matchers/cuda/flows/CudaFunctions.h"

namespace fpin {

/// A refusal says what stands between the value and a product.
class FlowFinder {
public:
  /// \p Reader is where the factors are wanted: a sum, a call or a `return`.
  /// \p ReaderToken is a token of its own.
  FlowFinder(Functions &Program, const Locals &Body, const clang::Stmt *Reader,
             clang::SourceLocation ReaderToken, unsigned Depth = 0)
      : Program(Program), Body(Body), Text(Program.Text), Reader(Reader),
        ReaderToken(ReaderToken), Depth(Depth) {}

  /// For an operand of the sum. \p Addend is the other one, if it is here.
  llvm::Expected<Flow> find(const clang::Expr *Operand,
                            const clang::Expr *Addend);
  /// For what the call gives a callee in which \p Inside starts at a parameter.
  llvm::Expected<Flow> findArgument(const Flow &Inside);

  /// Where \p S stands, if it is a whole statement that can be edited.
  std::optional<Assignment> statementOf(const clang::Stmt *S) const;

private:
  /// What is known of one way so far.
  struct Way {
    Flow Traced = {};
    /// The part of the current expression that is followed.
    Steps Pending = {};
    std::vector<const clang::Expr *> Holders = {}, Factors = {};
    /// The assignment that holds the expression being followed.
    const Locals::Write *LatestWrite = nullptr;
    /// At so many more forks, it takes the second way.
    unsigned Detours = 0;
    /// The reader is a sum, which a callee can take over.
    bool MayMoveSum = false;
    /// It lies in an arm of `?:`, or among operands with side effects, and so
    /// no factor may be computed ahead of it.
    bool IsFixedInPlace = false;
  };

  // CudaFlows.cpp: expressions.
  /// Tries each way through the forks from \p Start.
  llvm::Expected<Flow> explore(const Way &Start,
                               llvm::function_ref<llvm::Error()> Follow,
                               const clang::Expr *Addend = nullptr);
  llvm::Error conclude(const clang::Expr *Addend);
  /// \p Anchor is where the text of \p E is to be found; see Spelling::spanOf.
  llvm::Error follow(const clang::Expr *E, clang::SourceLocation Anchor);
  llvm::Error followNegation(const clang::Expr *E,
                             clang::SourceLocation Anchor);
  llvm::Error followChoice(const clang::ConditionalOperator &Choice,
                           clang::SourceLocation Anchor);
  llvm::Error followOperation(const clang::Expr *E, const Operation &Op,
                              clang::SourceLocation Anchor);
  llvm::Error takeFactors(const clang::Expr *Whole,
                          llvm::ArrayRef<const clang::Expr *> Parts,
                          clang::SourceLocation Anchor);
  /// Notes a variable or a cast that the value passes through.
  void passThrough(const clang::Expr *Holder);
  llvm::Error settleTypes();

  // CudaFlowCalls.cpp: functions and macros.
  llvm::Error followCall(const clang::CallExpr &Call,
                         clang::SourceLocation Anchor);
  /// False if the callee is more than a product of its parameters.
  bool spellAtCall(const clang::CallExpr &Call, clang::SourceLocation Anchor);
  /// \p W gives a variable to a call, which may fill it.
  llvm::Error followOutput(const Locals::Write &W);
  llvm::Error followMacro(const clang::Expr *Whole, const Operation &Op,
                          clang::SourceLocation Anchor);
  llvm::Error followParameter(const LocalPart &Read);
  /// Whether the sum can make the call itself, and give it the addend.
  bool maySinkInto(llvm::ArrayRef<const clang::Expr *> Arguments) const;
  llvm::Error takeExport(Flow Inner, CallSite Call);

  // CudaFlowVariables.cpp: assignments.
  /// \p E is the expression that reads it; null at the end of the function.
  llvm::Error followVariable(const clang::Expr *E, LocalPart Read);
  /// The write whose value \p Read gets on this way; null if there is none.
  llvm::Expected<const Locals::Write *> writeSeenBy(const LocalPart &Read);
  /// \p IsAtSum says that the sum itself reads the variable.
  llvm::Error addTests(const Locals::Write &W, const LocalPart &Read,
                       bool IsAtSum);
  /// Whether \p Condition can be tested again at the reader.
  bool isStable(const clang::Expr *Condition) const;
  /// A test that \p Loop has run; empty if it always has, and nothing if no
  /// test at the sum can tell.
  std::optional<std::string> entryTest(const clang::Stmt *Loop,
                                       const Locals::Write &W) const;
  llvm::Expected<Assignment> assignmentOf(const Locals::Write &W,
                                          const LocalPart &Read);
  std::optional<Span> declaratorOf(const clang::VarDecl *V) const;
  /// Whether text that this build leaves out mentions \p V.
  bool hasHiddenMentions(const clang::VarDecl *V) const;
  std::vector<Span> removalsFor(const Locals::Write &W,
                                const Assignment &A) const;
  llvm::Expected<Shadow> shadowFor(const Locals::Write &W,
                                   const LocalPart &Read) const;
  std::string firstPassTest(const Locals::Write &W,
                            const LocalPart &Read) const;
  /// Whether \p E, at the reader, still means what it meant at \p W.
  bool isIntact(const clang::Stmt *E, const Locals::Write &W) const;
  bool isOverwritten(const LocalPart &P, const Locals::Write &W) const;
  /// See Operand::Version.
  unsigned versionOf(const clang::Expr *Factor, const Locals::Write &W) const;

  Functions &Program;
  const Locals &Body;
  const Spelling &Text;
  const clang::Stmt *Reader;
  clang::SourceLocation ReaderToken;
  /// How many calls lie between the sum and this function.
  unsigned Depth;
  /// The call gives each pointer or reference a variable of its own.
  bool HasParametersApart = false;
  Way Now;
};

} // namespace fpin

#endif
