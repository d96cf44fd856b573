// An index of the user's host code: who writes a variable, who calls a
// function, and under which tests.
#ifndef FPIN_MATCHERS_CUDA_HOSTCODE_H
#define FPIN_MATCHERS_CUDA_HOSTCODE_H

#include "matchers/cuda/CudaParts.h"
#include "llvm/ADT/DenseSet.h"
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
    /// Null for a jump itself, which follows its tests.
    const clang::Expr *Test;
    /// It is among the tests of a jump that leads past the statement.
    bool IsOfJump = false;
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
  /// The tests around \p S, from the innermost, and then those of the jumps
  /// that lead past it.
  std::vector<Guard> conditionOf(const clang::Stmt *S) const;
  /// Whether `reaching` tells all about it: it is a number, a pointer or a dim3
  /// that is constant, or that only its own function assigns, outside loops.
  bool isFollowed(const clang::ValueDecl &Variable) const;
  /// Whether `conditionOf` tells all about its statements.
  bool isStructured(const clang::FunctionDecl &F) const {
    return !Unstructured.contains(&F);
  }

  /// Null unless the user's files define it for the host.
  const clang::FunctionDecl *definitionOf(const clang::FunctionDecl &F) const;
  llvm::ArrayRef<Call> callsOf(const clang::FunctionDecl &F) const;
  llvm::ArrayRef<const clang::ReturnStmt *>
  returnsOf(const clang::FunctionDecl &F) const;
  /// The constructors' initialisers of a member.
  llvm::ArrayRef<const clang::Expr *>
  initialisersOf(const clang::ValueDecl &Member) const;

  std::vector<const clang::FunctionDecl *> Functions;
  std::vector<const clang::VarDecl *> Globals;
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
  bool isPlainUse(const clang::Expr &Use, const clang::Decl &Variable) const;
  bool isRepeated(const clang::Stmt *Write, const clang::Decl &Variable) const;
  bool leadsPast(const clang::Stmt *Jump, const clang::Stmt *S) const;
  std::vector<Guard> guardsOf(const clang::Stmt *S) const;

  llvm::DenseMap<const clang::Stmt *, Place> Places;
  llvm::DenseMap<const clang::Decl *, const clang::Stmt *> Declarations;
  std::vector<std::pair<const clang::Expr *, const clang::ValueDecl *>> Uses;
  ByDeclaration<Write> Writes;
  /// The references and pointers that start at a variable.
  ByDeclaration<const clang::Decl *> Aliases;
  ByDeclaration<Call> Calls;
  ByDeclaration<const clang::ReturnStmt *> Returns;
  ByDeclaration<const clang::Expr *> Initialisers;
  ByDeclaration<const clang::Stmt *> Jumps;
  /// The variables that have a use which is not plain.
  llvm::DenseSet<const clang::Decl *> Lost;
  llvm::DenseSet<const clang::FunctionDecl *> Unstructured;
  unsigned Count = 0;
};

/// \p E without what cannot change a size: parentheses, copies, temporaries and
/// casts between wide integers or between pointers.
const clang::Expr *essenceOf(const clang::Expr *E);

bool isDim3(clang::QualType Type);

} // namespace fpin

#endif
