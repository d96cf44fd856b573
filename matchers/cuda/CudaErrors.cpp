#include "matchers/cuda/CudaErrors.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;

namespace fpin {

/// Those that the user's files define in \p Scope.
static void collectDeviceFunctions(const DeclContext &Scope,
                                   const Spelling &Text,
                                   std::vector<const FunctionDecl *> &Into) {
  for (const Decl *Each : Scope.noload_decls()) {
    if (!Text.fileOf(Text.Sources.getExpansionLoc(Each->getLocation())))
      continue;
    if (const auto *Template = dyn_cast<TemplateDecl>(Each);
        Template && Template->getTemplatedDecl())
      Each = Template->getTemplatedDecl();
    const auto *Device = Each->getAttr<CUDADeviceAttr>();
    if (const auto *Function = dyn_cast<FunctionDecl>(Each)) {
      if (Each->hasAttr<CUDAGlobalAttr>() || (Device && !Device->isImplicit()))
        Into.push_back(Function);
    } else if (const auto *Inner = dyn_cast<DeclContext>(Each)) {
      collectDeviceFunctions(*Inner, Text, Into);
    }
  }
}

std::vector<UnreadCode>
errorsInDeviceCode(const Spelling &Text, llvm::ArrayRef<LocatedError> Errors) {
  std::vector<const FunctionDecl *> Functions;
  if (!Errors.empty())
    collectDeviceFunctions(*Text.Context.getTranslationUnitDecl(), Text,
                           Functions);
  std::vector<UnreadCode> Found;
  for (const FunctionDecl *Each : Functions) {
    CharSourceRange Extent =
        Text.Sources.getExpansionRange(Each->getSourceRange());
    const LocatedError *First =
        llvm::find_if(Errors, [&](const LocatedError &Error) {
          return Text.Sources.isPointWithin(Error.Where, Extent.getBegin(),
                                            Extent.getEnd());
        });
    if (First != Errors.end())
      Found.push_back({Text.positionOf(First->Where), Each->getNameAsString(),
                       First->Message});
  }
  return Found;
}

} // namespace fpin
