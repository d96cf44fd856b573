#include "matchers/cuda/ast/CudaAst.h"
#include "matchers/cuda/ast/Chevrons.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringSwitch.h"

using namespace clang;

namespace fpin {

Scalar scalarOf(QualType Type) {
  Type = Type.getNonReferenceType();
  if (Type->isSpecificBuiltinType(BuiltinType::Float))
    return Scalar::Float;
  if (Type->isSpecificBuiltinType(BuiltinType::Double))
    return Scalar::Double;
  if (Type->isIntegralOrUnscopedEnumerationType())
    return Scalar::Integer;
  const CXXRecordDecl *Record = Type->getAsCXXRecordDecl();
  if (!Record || !Record->getIdentifier() ||
      !Record->getDeclContext()->getRedeclContext()->isTranslationUnit())
    return Scalar::Other;
  return llvm::StringSwitch<Scalar>(Record->getName())
      .Case("__half", Scalar::Half)
      .Case("__half2", Scalar::Half2)
      .Case("__nv_bfloat16", Scalar::BFloat)
      .Case("__nv_bfloat162", Scalar::BFloat2)
      .Cases({"float2", "float3", "float4"}, Scalar::Vector)
      .Cases({"double2", "double3"}, Scalar::Vector)
      .Default(Scalar::Other);
}

const Expr *asWritten(const Expr *E) {
  for (;;) {
    E = E->IgnoreImplicit();
    const auto *Copy = dyn_cast<CXXConstructExpr>(E);
    if (!Copy || Copy->getNumArgs() != 1 ||
        Copy->getSourceRange() != Copy->getArg(0)->getSourceRange())
      return E;
    E = Copy->getArg(0);
  }
}

const Expr *withoutWrappers(const Expr *E) {
  for (;;) {
    const Expr *Inner = E->IgnoreParens();
    if (const auto *Cast = dyn_cast<CastExpr>(Inner))
      Inner = Cast->getSubExpr();
    else if (const auto *Full = dyn_cast<FullExpr>(Inner))
      Inner = Full->getSubExpr();
    else if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(Inner))
      Inner = Temporary->getSubExpr();
    else if (const auto *Copy = dyn_cast<CXXConstructExpr>(Inner);
             Copy && Copy->getNumArgs() == 1)
      Inner = Copy->getArg(0);
    else if (const auto *List = dyn_cast<InitListExpr>(Inner);
             List && List->getNumInits() == 1)
      Inner = List->getInit(0);
    if (Inner == E || Inner->getType().isNull() ||
        !ASTContext::hasSameUnqualifiedType(Inner->getType(), E->getType()))
      return E->IgnoreParens();
    E = Inner;
  }
}

static StringRef calleeName(const Expr *E) {
  const auto *Call = dyn_cast<CallExpr>(E);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  return Callee && Callee->getIdentifier() ? Callee->getName() : "";
}

std::optional<Operation> Operation::of(const Expr *E) {
  Operation Op;
  StringRef Spelled;
  if (const auto *Builtin = dyn_cast<BinaryOperator>(E)) {
    Spelled = Builtin->getOpcodeStr();
    Op.Operands = {Builtin->getLHS(), Builtin->getRHS()};
    Op.Location = Builtin->getOperatorLoc();
    const auto *Compound = dyn_cast<CompoundAssignOperator>(E);
    Op.Type = Compound ? Compound->getComputationResultType() : E->getType();
  } else if (const auto *Call = dyn_cast<CallExpr>(E);
             Call && Call->getNumArgs() == 2) {
    Op.Operands = {Call->getArg(0), Call->getArg(1)};
    Op.Type = E->getType();
    if (const auto *Overloaded = dyn_cast<CXXOperatorCallExpr>(E)) {
      Spelled = getOperatorSpelling(Overloaded->getOperator());
      Op.Location = Overloaded->getOperatorLoc();
      if (Overloaded->isAssignmentOp())
        Op.Type = Call->getArg(0)->getType();
    } else if (isFloating(scalarOf(Op.Type))) {
      Op.Intrinsic = calleeName(E);
      Op.Location = Call->getCallee()->getEndLoc();
      Spelled = llvm::StringSwitch<StringRef>(Op.Intrinsic.rtrim('2'))
                    .Case("__hadd", "+")
                    .Case("__hsub", "-")
                    .Case("__hmul", "*")
                    .Default("");
    }
  }
  Op.Compound =
      Spelled.size() == 2 && Spelled != "==" && Spelled.consume_back("=");
  if (Spelled.size() != 1 || !StringRef("+-*/=").contains(Spelled[0]))
    return std::nullopt;
  Op.Symbol = Spelled[0];
  return Op;
}

const Expr *negatedIn(const Expr *E) {
  if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    return Unary->getOpcode() == UO_Minus ? Unary->getSubExpr() : nullptr;
  const auto *Call = dyn_cast<CallExpr>(E);
  const auto *Overloaded = dyn_cast<CXXOperatorCallExpr>(E);
  bool Negates = Overloaded ? Overloaded->getOperator() == OO_Minus
                            : calleeName(E).rtrim('2') == "__hneg";
  return Negates && Call->getNumArgs() == 1 ? Call->getArg(0) : nullptr;
}

const FileTexts::value_type *Spelling::fileOf(SourceLocation Loc) const {
  if (Loc.isInvalid())
    return nullptr;
  FileID Id = Sources.getFileID(Sources.getSpellingLoc(Loc));
  auto [It, IsNew] = Files.try_emplace(Id, nullptr);
  if (OptionalFileEntryRef Entry = Sources.getFileEntryRefForID(Id);
      IsNew && Entry) {
    auto Text = Texts.find(realPath(Entry->getName(), Directory));
    // Offsets into a file that has since changed would be wrong.
    if (Text != Texts.end() &&
        Sources.getBufferData(Id) == withChevronsClosed(Text->second))
      It->second = &*Text;
  }
  return It->second;
}

ArrayRef<Spelling::OwnFile> Spelling::ownFiles() const {
  if (!Own.empty())
    return Own;
  llvm::SmallPtrSet<const FileTexts::value_type *, 16> Seen;
  for (unsigned Index : llvm::seq(1U, Sources.local_sloc_entry_size())) {
    const SrcMgr::SLocEntry &Entry = Sources.getLocalSLocEntry(Index);
    if (!Entry.isFile() || isSystem(Entry.getFile().getFileCharacteristic()))
      continue;
    auto Start = SourceLocation::getFromRawEncoding(Entry.getOffset());
    if (const auto *File = fileOf(Start); File && Seen.insert(File).second)
      Own.push_back({File->second, Start});
  }
  return Own;
}

MacroDefinitions Spelling::definitionsOf(StringRef Macro) const {
  if (!Macros) {
    Macros.emplace();
    for (const OwnFile &File : ownFiles())
      addDefinitions(File.Text, *Macros);
  }
  return Macros->lookup(Macro);
}

Position Spelling::positionOf(SourceLocation Loc) const {
  const FileTexts::value_type *File = fileOf(Loc);
  if (!File)
    return {};
  return {File->first, Sources.getSpellingLineNumber(Loc),
          Sources.getSpellingColumnNumber(Loc)};
}

unsigned Spelling::offsetOf(SourceLocation Loc) const {
  return Sources.getFileOffset(Sources.getSpellingLoc(Loc));
}

unsigned Spelling::expandedOffsetOf(SourceLocation Loc) const {
  return Loc.isValid() ? Sources.getFileOffset(Sources.getFileLoc(Loc)) : 0;
}

bool Spelling::isInMacroBody(SourceLocation Loc) const {
  return Sources.getTopMacroCallerLoc(Loc).isMacroID();
}

unsigned Spelling::tokenLength(SourceLocation Loc) const {
  return Lexer::MeasureTokenLength(Sources.getSpellingLoc(Loc), Sources,
                                   Context.getLangOpts());
}

/// Steps out of macros whose expansion \p Loc starts or ends, and into the
/// arguments that hold \p Anchor, until the two are side by side.
SourceLocation Spelling::moveBeside(SourceLocation Loc, bool AtEnd,
                                    SourceLocation Anchor) const {
  auto Parameter = [&](SourceLocation Of) {
    return Sources.isMacroArgExpansion(Of)
               ? Sources.getImmediateExpansionRange(Of).getBegin()
               : SourceLocation();
  };
  while (Loc.isValid()) {
    SourceLocation Wanted = Parameter(Anchor);
    if (Wanted.isValid() && Parameter(Loc) == Wanted) {
      Loc = Sources.getImmediateSpellingLoc(Loc);
      Anchor = Sources.getImmediateSpellingLoc(Anchor);
      continue;
    }
    if (Wanted.isInvalid() &&
        Sources.getFileID(Loc) == Sources.getFileID(Anchor))
      return Loc;
    SourceLocation Outer;
    if (Loc.isFileID() ||
        !(AtEnd ? Sources.isAtEndOfImmediateMacroExpansion(
                      Loc.getLocWithOffset(static_cast<int>(tokenLength(Loc))),
                      &Outer)
                : Sources.isAtStartOfImmediateMacroExpansion(Loc, &Outer)))
      break;
    Loc = Outer;
  }
  return {};
}

std::optional<Span> Spelling::spanOf(SourceRange Range,
                                     SourceLocation Anchor) const {
  SourceLocation Begin = moveBeside(Range.getBegin(), /*AtEnd=*/false, Anchor);
  SourceLocation End = moveBeside(Range.getEnd(), /*AtEnd=*/true, Anchor);
  if (Begin.isInvalid() || End.isInvalid() || !fileOf(Begin) ||
      fileOf(Begin) != fileOf(End) || offsetOf(Begin) > offsetOf(End))
    return std::nullopt;
  return Span{offsetOf(Begin), offsetOf(End) + tokenLength(End)};
}

std::optional<std::string> Spelling::textOf(SourceRange Range,
                                            SourceLocation Anchor) const {
  std::optional<Span> Where = spanOf(Range, Anchor);
  if (!Where)
    return std::nullopt;
  return Where->in(fileOf(Anchor)->second).str();
}

static Operand::BindingType bindingOf(const Expr *E) {
  if (const auto *Binary = dyn_cast<BinaryOperator>(E))
    return Binary->isCommaOp() ? Operand::Comma : Operand::Infix;
  if (const auto *Overloaded = dyn_cast<CXXOperatorCallExpr>(E)) {
    if (Overloaded->isInfixBinaryOp())
      return Operand::Infix;
    return Overloaded->getNumArgs() == 1 ? Operand::Prefix : Operand::Postfix;
  }
  if (isa<AbstractConditionalOperator>(E))
    return Operand::Infix;
  return isa<UnaryOperator, CStyleCastExpr>(E) ? Operand::Prefix
                                               : Operand::Postfix;
}

size_t countWord(StringRef Text, StringRef Word, const LangOptions &Language) {
  std::string Copy = Text.str();
  Lexer Raw(SourceLocation(), Language, Copy.data(), Copy.data(),
            Copy.data() + Copy.size());
  size_t Count = 0;
  Token Next;
  for (bool Last = false; !Last;) {
    Last = Raw.LexFromRawLexer(Next);
    Count += Next.is(tok::raw_identifier) && Next.getRawIdentifier() == Word;
  }
  return Count;
}

const Expr *onlyReturnOf(const FunctionDecl &Function) {
  const auto *Block = dyn_cast_or_null<CompoundStmt>(Function.getBody());
  const auto *Return = Block && Block->size() == 1
                           ? dyn_cast<ReturnStmt>(Block->body_front())
                           : nullptr;
  return Return ? Return->getRetValue() : nullptr;
}

bool isWritable(const ParmVarDecl *P) {
  QualType Target = P->getType()->getPointeeType();
  return !Target.isNull() && !Target.isConstQualified();
}

bool mentions(const Stmt *S, const VarDecl *V) {
  const auto *Name = dyn_cast_or_null<DeclRefExpr>(S);
  return S && ((Name && Name->getDecl() == V) ||
               llvm::any_of(S->children(), [&](const Stmt *Child) {
                 return mentions(Child, V);
               }));
}

bool hasSideEffects(const Stmt *S) {
  if (!S)
    return false;
  if (const auto *Call = dyn_cast<CallExpr>(S)) {
    const FunctionDecl *Callee = Call->getDirectCallee();
    const auto *Overloaded = dyn_cast<CXXOperatorCallExpr>(S);
    bool Accesses = Overloaded && (Overloaded->getOperator() == OO_Subscript ||
                                   Overloaded->getOperator() == OO_Call);
    if (!Accesses &&
        (!Callee || llvm::any_of(Callee->parameters(), isWritable) ||
         (Overloaded && Overloaded->isAssignmentOp())))
      return true;
  }
  const auto *Unary = dyn_cast<UnaryOperator>(S);
  const auto *Binary = dyn_cast<BinaryOperator>(S);
  return (Unary && Unary->isIncrementDecrementOp()) ||
         (Binary && Binary->isAssignmentOp()) ||
         llvm::any_of(S->children(), hasSideEffects);
}

std::optional<Operand> Spelling::operandOf(const Expr *E,
                                           SourceLocation Anchor) const {
  E = asWritten(E);
  std::optional<Span> Whole = spanOf(E->getSourceRange(), Anchor);
  if (!Whole)
    return std::nullopt;
  Operand Result;
  Result.Text = Result.Bare = *Whole;
  while (const auto *Parens = dyn_cast<ParenExpr>(E)) {
    const Expr *Inner = asWritten(Parens->getSubExpr());
    std::optional<Span> Inside = spanOf(Inner->getSourceRange(), Anchor);
    // In a macro, (x) protects whatever the argument may be.
    if (!Inside || isInMacroBody(Anchor))
      break;
    Result.Bare = *Inside;
    E = Inner;
  }
  Result.Binding = bindingOf(E);
  Result.Types = {scalarOf(E->getType())};
  Result.HasSideEffects = hasSideEffects(E);
  const Expr *Inner = negatedIn(E);
  if (Inner && Result.Binding == Operand::Prefix && !isInMacroBody(Anchor))
    Result.Negates = spanOf(Inner->getSourceRange(), Anchor);
  if (isInMacroBody(E->getBeginLoc()))
    return Result;
  if (const auto *Number = dyn_cast<FloatingLiteral>(E))
    Result.Literal = Number->getValueAsApproximateDouble();
  else if (const auto *Number = dyn_cast<IntegerLiteral>(E))
    Result.Literal = Number->getValue().roundToDouble(/*isSigned=*/false);
  return Result;
}

} // namespace fpin
