// Flattens a kernel's parameters into the numbers and pointers that they hold.
#include "matchers/cuda/CudaParts.h"
#include "clang/AST/Mangle.h"

using namespace clang;

namespace fpin {

std::string elementOf(QualType Type, const ASTContext &Context) {
  Type = Context.getBaseElementType(Type);
  switch (scalarOf(Type)) {
  case Scalar::Double:
    return "f64";
  case Scalar::Half:
  case Scalar::Half2:
    return "f16";
  case Scalar::BFloat:
  case Scalar::BFloat2:
    return "bf16";
  default:
    break;
  }
  if (Type->isIntegralOrEnumerationType() && !Type->isIncompleteType())
    return Type->isBooleanType()
               ? "bool"
               : "i" + std::to_string(Context.getTypeSize(Type));
  const RecordDecl *Record = Type->getAsRecordDecl();
  return Record && !Record->field_empty()
             ? elementOf(Record->field_begin()->getType(), Context)
             : "f32";
}

namespace {

void flatten(QualType Type, KernelSignature::Field At,
             const ASTContext &Context,
             std::vector<KernelSignature::Field> &Into) {
  if (Type->isIncompleteType() || Type->containsErrors())
    return;
  const RecordDecl *Record = Type->getAsRecordDecl();
  if (Record && Record->isInvalidDecl())
    return;
  At.Size = Context.getTypeSizeInChars(Type).getQuantity();
  if (const ConstantArrayType *Array = Context.getAsConstantArrayType(Type)) {
    for (uint64_t I = 0, Count = Array->getZExtSize(); I < Count; ++I) {
      KernelSignature::Field Element = At;
      Element.Name += "[" + std::to_string(I) + "]";
      Element.Offset += I * At.Size / Count;
      flatten(Array->getElementType(), Element, Context, Into);
    }
  } else if (Record && (scalarOf(Type) == Scalar::Other ||
                        scalarOf(Type) == Scalar::Vector)) {
    for (const FieldDecl *Member : Record->fields()) {
      KernelSignature::Field Part = At;
      Part.Name += "." + Member->getNameAsString();
      Part.Offset += Context.getFieldOffset(Member) / 8;
      if (!Member->isBitField())
        flatten(Member->getType(), Part, Context, Into);
    }
  } else {
    At.IsPointer = Type->isPointerType() || Type->isReferenceType();
    At.Type = elementOf(At.IsPointer ? Type->getPointeeType() : Type, Context);
    for (const auto *Alias = Type->getAs<TypedefType>(); Alias;
         Alias = Alias->desugar()->getAs<TypedefType>()) {
      StringRef Name = Alias->getDecl()->getName();
      if (Name == "cudaTextureObject_t" || Name == "CUtexObject")
        At.Type = "tex";
      else if (Name == "cudaSurfaceObject_t" || Name == "CUsurfObject")
        At.Type = "surf";
    }
    Into.push_back(At);
  }
}

} // namespace

std::string symbolOf(const FunctionDecl &Kernel) {
  std::unique_ptr<MangleContext> Mangler(
      Kernel.getASTContext().createMangleContext());
  if (Kernel.isInvalidDecl() || !Mangler->shouldMangleDeclName(&Kernel))
    return Kernel.getNameAsString();
  std::string Symbol;
  llvm::raw_string_ostream Out(Symbol);
  Mangler->mangleName(GlobalDecl(&Kernel, KernelReferenceKind::Kernel), Out);
  return Symbol;
}

KernelSignature signatureOf(const FunctionDecl &Kernel, const Spelling &Text) {
  KernelSignature Result;
  Result.Where = Text.positionOf(Kernel.getLocation());
  if (Kernel.isInvalidDecl())
    return Result;
  Result.Symbol = symbolOf(Kernel);
  for (const ParmVarDecl *Parameter : Kernel.parameters()) {
    KernelSignature::Field Whole;
    Whole.Parameter = Parameter->getFunctionScopeIndex();
    Whole.Name = Parameter->getName().empty()
                     ? "parameter" + std::to_string(Whole.Parameter)
                     : Parameter->getNameAsString();
    flatten(Parameter->getType(), Whole, Text.Context, Result.Fields);
  }
  return Result;
}

} // namespace fpin
