// An index of the user's host code: who writes a variable, who calls a
// function, and under which tests.
#ifndef FPIN_MATCHERS_CUDA_HOSTCODE_H
#define FPIN_MATCHERS_CUDA_HOSTCODE_H

#include "matchers/cuda/CudaAst.h"
#include "llvm/ADT/StringSet.h"

namespace fpin {

class HostCode {
public:
  struct Write {
    const clang::Expr *At;
    /// The new value, if it replaces the whole of the old one.
    const clang::Expr *Value = nullptr;
    /// The one member that it touches, if that is known.
    const clang::ValueDecl *Member = nullptr;
  };
  struct Reaching {
    /// The variable may still hold what it started with.
    bool FromStart = true;
    std::vector<Write> Writes;
  };
  struct Call {
    const clang::Expr *At;
    const clang::FunctionDecl *Caller;
    /// By parameter.
    llvm::ArrayRef<const clang::Expr *> Arguments;
  };
  struct Guard {
    enum KindType : uint8_t { Holds, Fails, Selects, Case, Repeats } Kind;
    const clang::Expr *Test;
  };

  explicit HostCode(const Spelling &Text);

  /// What \p Read may see of \p Variable, or only of its \p Member. Without a
  /// \p Read, every write counts.
  Reaching reaching(const clang::Expr *Read, const clang::ValueDecl &Variable,
                    const clang::ValueDecl *Member = nullptr) const;
  /// If \p E names a variable that can hold only one expression there, that.
  const clang::Expr *soleValueOf(const clang::Expr *E) const;
  /// One of the three numbers of a dim3; null if the source does not show it.
  const clang::Expr *componentOf(const clang::Expr *E, unsigned Index) const;
  bool encloses(const clang::Stmt *Outer, const clang::Stmt *Inner) const;
  /// From the innermost.
  std::vector<Guard> guardsOf(const clang::Stmt *S, bool WithLoops) const;
  /// Those, and the tests on which its function returns before it gets there.
  std::vector<Guard> conditionOf(const clang::Stmt *Launch) const;

  /// Null unless the user's files define it for the host.
  const clang::FunctionDecl *definitionOf(const clang::FunctionDecl &F) const;
  llvm::ArrayRef<Call> callsOf(const clang::FunctionDecl &F) const;
  llvm::ArrayRef<const clang::ReturnStmt *>
  returnsOf(const clang::FunctionDecl &F) const;
  /// The constructors' initialisers of a member.
  llvm::ArrayRef<const clang::Expr *>
  initialisersOf(const clang::ValueDecl &Member) const;

  std::vector<const clang::FunctionDecl *> Functions;
  /// Each `<<<...>>>`, and each call of the runtime that stands for one.
  std::vector<Call> Launches;
  /// Without scope or template arguments.
  llvm::StringSet<> KernelNames;
  const Spelling &Text;

private:
  struct Place {
    const clang::Stmt *Parent = nullptr;
    const clang::FunctionDecl *Function = nullptr;
    /// A statement comes after its parts.
    unsigned Order = 0;
  };
  template <typename T>
  using ByDeclaration = llvm::DenseMap<const clang::Decl *, std::vector<T>>;

  void addDeclaration(const clang::Decl &D);
  void addFunction(const clang::FunctionDecl &F, const clang::Stmt *Parent);
  void addStatement(const clang::Stmt *S, const clang::Stmt *Parent,
                    const clang::FunctionDecl &F);
  void addUse(const clang::Expr &Use, const clang::ValueDecl &Variable);
  const clang::Stmt *parentOf(const clang::Stmt *S) const {
    return Places.lookup(S).Parent;
  }

  bool alwaysPrecedes(const clang::Stmt *First, const clang::Stmt *Then) const;
  bool shareALoop(const clang::Stmt *A, const clang::Stmt *B,
                  const clang::Decl &Variable) const;
  void addExits(const clang::Stmt *S, std::vector<Guard> &Into) const;

  llvm::DenseMap<const clang::Stmt *, Place> Places;
  llvm::DenseMap<const clang::Decl *, const clang::Stmt *> Declarations;
  std::vector<std::pair<const clang::Expr *, const clang::ValueDecl *>> Uses;
  ByDeclaration<Write> Writes;
  /// The references and pointers that start at a variable.
  ByDeclaration<const clang::Decl *> Aliases;
  ByDeclaration<Call> Calls;
  ByDeclaration<const clang::ReturnStmt *> Returns;
  ByDeclaration<const clang::Expr *> Initialisers;
  unsigned Count = 0;
};

/// \p E without what cannot change a size: parentheses, copies, temporaries and
/// casts between wide integers or between pointers.
const clang::Expr *essenceOf(const clang::Expr *E);

bool isDim3(clang::QualType Type);

} // namespace fpin

#endif
