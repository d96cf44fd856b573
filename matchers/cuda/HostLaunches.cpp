#include "matchers/cuda/HostLaunches.h"
#include "matchers/cuda/HostLowering.h"
#include "matchers/cuda/HostMeaning.h"
#include "matchers/cuda/HostNumbers.h"
#include "matchers/cuda/HostText.h"
#include "support/Tokens.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace clang;

namespace fpin {
namespace {

/// A lambda goes by the function around it.
std::string hostNameOf(const FunctionDecl *F) {
  while (const auto *Outer =
             dyn_cast_or_null<FunctionDecl>(F->getParentFunctionOrMethod()))
    F = Outer;
  return fullNameOf(*F);
}

std::string argumentName(size_t Index) {
  return "argument " + std::to_string(Index + 1);
}

/// Such as the runtime's "blockDim".
std::string parameterName(const FunctionDecl &F, size_t Index) {
  const ParmVarDecl *Own =
      Index < F.getNumParams() ? F.getParamDecl(Index) : nullptr;
  // The members of a pack have one name.
  return Own && Own->getIdentifier() &&
                 llvm::count_if(F.parameters(),
                                [&](const ParmVarDecl *Each) {
                                  return Each->getIdentifier() ==
                                         Own->getIdentifier();
                                }) == 1
             ? Own->getNameAsString()
             : argumentName(Index);
}

/// The order of a stream's work does not change a kernel's bits.
bool isStream(QualType Type) {
  const CXXRecordDecl *Record = Type->getPointeeCXXRecordDecl();
  return Record && Record->getName() == "CUstream_st";
}

class LaunchReader {
public:
  explicit LaunchReader(const Spelling &Text)
      : Text(Text), Code(Text), Whole(Code) {}

  ParseResult read(ArrayRef<LocatedError> Errors) {
    for (const HostCode::Call &Each : Code.Launches)
      addLaunch(Each);
    while (!Changed.empty())
      addCallsOf(*Changed.pop_back_val());
    ParseResult Result;
    for (const FunctionDecl *F : Code.Functions)
      addIfUnread(*F, Errors, Result);
    for (HostLaunch &Launch : llvm::make_second_range(Found))
      Result.Launches.push_back(std::move(Launch));
    if (!Result.Launches.empty())
      Result.Launches.push_back({.Kernels = {},
                                 .Host = AllHostCode.str(),
                                 .IsIndirect = true,
                                 .Settings = {Whole.takeSetting()}});
    Result.Program = lowerHostCode(Code, [&](const FunctionDecl &F) {
      return firstErrorIn(F, Errors) != nullptr;
    });
    return Result;
  }

private:
  using Key = std::pair<const Expr *, const FunctionDecl *>;
  /// What a function's launches take from its callers.
  struct Demand {
    std::set<std::string> Kernels;
    std::set<unsigned> Parameters;
  };

  std::string textOf(SourceRange Range) const {
    return Lexer::getSourceText(Text.Sources.getExpansionRange(Range),
                                Text.Sources, Text.Context.getLangOpts())
        .str();
  }

  std::string shown(const Expr *E) const {
    std::optional<double> Number = HostNumbers(Code).of(E);
    if (!Number)
      return textOf(E->getSourceRange());
    std::string Digits;
    llvm::raw_string_ostream(Digits) << llvm::format(
        E->getType()->isIntegralOrEnumerationType() ? "%.0f" : "%.9g", *Number);
    return Digits;
  }

  HostLaunch &start(const HostCode::Call &At, bool IsIndirect) {
    Current = {At.At, At.Caller};
    auto [It, IsNew] = Found.try_emplace(Current);
    HostLaunch &Launch = It->second;
    if (!IsNew)
      return Launch;
    HostMeaning Reader(Code);
    HostStep Line =
        Reader.stepAt(Text.Sources.getFileLoc(At.At->getBeginLoc()), "");
    Launch = {{}, hostNameOf(At.Caller), IsIndirect, Line.Where, Line.Text};
    std::vector<HostCode::Guard> Guards = Code.conditionOf(At.At);
    std::vector<std::string> Tests;
    for (const HostCode::Guard &Each : Guards)
      if (Each.Test)
        Tests.push_back(((Each.Kind == HostCode::Guard::Fails) != Each.IsOfJump
                             ? "not "
                             : "") +
                        textOf(Each.Test->getSourceRange()));
    if (!Code.isStructured(*At.Caller) || Whole.hasUnseenCalls(*At.Caller))
      doubt(At.At->getBeginLoc(), Launch);
    add({LaunchCondition.str(), Reader.ofGuards(Guards),
         Tests.empty() ? "none" : llvm::join(Tests, ", ")},
        Reader, Launch);
    return Launch;
  }

  void doubt(SourceLocation Where, HostLaunch &Launch) const {
    if (!Launch.Doubt.Code.empty())
      return;
    Position Own =
        HostMeaning(Code).stepAt(Text.Sources.getFileLoc(Where), "").Where;
    Launch.Doubt = {Own ? Own : Launch.Where, {AllHostCode.str()}};
  }

  void add(LaunchSetting Setting, HostMeaning &Reader, HostLaunch &Into) {
    if (Reader.Doubt.isValid())
      doubt(Reader.Doubt, Into);
    Setting.Steps = std::move(Reader.Steps);
    Into.Settings.push_back(std::move(Setting));
    Needs[Current].set_union(Reader.Parameters);
  }

  void addValue(std::string Name, const Expr *E, HostLaunch &Into,
                bool MayNameKernel) {
    if (isStream(E->getType()) ||
        llvm::any_of(Into.Settings, [&](const LaunchSetting &Each) {
          return Each.Name == Name;
        }))
      return;
    HostMeaning Reader(Code);
    LaunchSetting Setting{std::move(Name), ""};
    QualType Pointee = E->getType()->getPointeeType();
    if (isDim3(E->getType()) && Code.componentOf(E, 0)) {
      // This notes the lines of the variables on the way.
      Reader.of(E);
      for (unsigned Index : {0, 1, 2}) {
        const Expr *Part = Code.componentOf(E, Index);
        Setting.Meaning += Reader.of(Part) + " ";
        Setting.Shown += (Index ? ", " : "") + shown(Part);
      }
    } else {
      bool IsBuffer = !Pointee.isNull() && !Pointee->isFunctionType() &&
                      (!MayNameKernel || Pointee->isArithmeticType());
      Setting.Meaning = IsBuffer ? Reader.ofPointer(E) : Reader.of(E);
      Setting.Shown = shown(E);
    }
    for (const FunctionDecl *Kernel : Reader.Kernels)
      if (MayNameKernel)
        Into.Kernels.insert(symbolOf(*Kernel));
    add(std::move(Setting), Reader, Into);
  }

  void addLaunch(const HostCode::Call &At) {
    HostLaunch &Launch = start(At, /*IsIndirect=*/false);
    const auto &Call = *cast<CallExpr>(At.At);
    const auto *Chevrons = dyn_cast<CUDAKernelCallExpr>(&Call);
    ArrayRef<const Expr *> Shape = At.Arguments;
    if (Chevrons && Chevrons->getConfig()) {
      const CallExpr &Config = *Chevrons->getConfig();
      Shape = {Config.getArgs(), Config.getNumArgs()};
      addValue("kernel", Call.getCallee(), Launch, /*MayNameKernel=*/true);
      for (auto [Name, Value] :
           llvm::zip(std::array{"grid", "block", "shared memory"}, Shape))
        addValue(Name, Value, Launch, /*MayNameKernel=*/false);
    }
    for (auto [Index, Argument] : llvm::enumerate(At.Arguments))
      addValue(Chevrons ? argumentName(Index)
                        : parameterName(*Call.getDirectCallee(), Index),
               Argument, Launch, /*MayNameKernel=*/!Chevrons);
    // The first two dim3 are the grid and the block.
    auto Extents = llvm::filter_to_vector(
        Shape, [](const Expr *Each) { return isDim3(Each->getType()); });
    if (Extents.size() > 1)
      Launch.FixedBlock = constantSizesOf(Extents[1]);
    passUp(At, Launch);
  }

  std::vector<uint64_t> constantSizesOf(const Expr *Extent) const {
    std::vector<uint64_t> Sizes;
    for (unsigned Index : {0, 1, 2}) {
      std::optional<double> Size =
          HostNumbers(Code).of(Code.componentOf(Extent, Index));
      if (!Size)
        return {};
      Sizes.push_back(static_cast<uint64_t>(*Size));
    }
    return Sizes;
  }

  /// Makes the launch a demand on the callers of the functions that it reads.
  void passUp(const HostCode::Call &At, const HostLaunch &Launch) {
    auto Ask = [&](const FunctionDecl *F, std::optional<unsigned> Parameter) {
      auto [It, IsNew] = Demands.try_emplace(F);
      Demand &Own = It->second;
      size_t Before = Own.Kernels.size() + Own.Parameters.size();
      Own.Kernels.insert(Launch.Kernels.begin(), Launch.Kernels.end());
      if (Parameter)
        Own.Parameters.insert(*Parameter);
      if (IsNew || Own.Kernels.size() + Own.Parameters.size() > Before)
        Changed.insert(F);
    };
    for (const FunctionDecl *F = At.Caller; F;
         F = dyn_cast_or_null<FunctionDecl>(F->getParentFunctionOrMethod()))
      Ask(F, std::nullopt);
    for (const ParmVarDecl *Each : Needs[Current])
      if (const auto *Owner = dyn_cast<FunctionDecl>(Each->getDeclContext()))
        Ask(Owner, Each->getFunctionScopeIndex());
  }

  void addCallsOf(const FunctionDecl &F) {
    Demand Wanted = Demands[&F];
    for (const HostCode::Call &At : Code.callsOf(F)) {
      HostLaunch &Launch = start(At, /*IsIndirect=*/true);
      Launch.Kernels.insert(Wanted.Kernels.begin(), Wanted.Kernels.end());
      for (unsigned Index : Wanted.Parameters)
        if (Index < At.Arguments.size())
          addValue(argumentName(Index), At.Arguments[Index], Launch,
                   /*MayNameKernel=*/true);
      passUp(At, Launch);
    }
  }

  const LocatedError *firstErrorIn(const FunctionDecl &F,
                                   ArrayRef<LocatedError> Errors) const {
    CharSourceRange Extent = Text.Sources.getExpansionRange(F.getSourceRange());
    const LocatedError *First =
        llvm::find_if(Errors, [&](const LocatedError &Error) {
          return Text.Sources.isPointWithin(Error.Where, Extent.getBegin(),
                                            Extent.getEnd());
        });
    return First == Errors.end() ? nullptr : First;
  }

  /// Clang drops what it cannot read, so there the text has to stand for it.
  void addIfUnread(const FunctionDecl &F, ArrayRef<LocatedError> Errors,
                   ParseResult &Into) const {
    const LocatedError *First = firstErrorIn(F, Errors);
    if (!First)
      return;
    std::string Source = textOf(F.getSourceRange());
    std::vector<StringRef> Tokens = tokensOf(Source);
    std::string Joined = llvm::join(Tokens, " ");
    // A macro may hold the chevrons.
    if (!Demands.contains(&F) && !StringRef(Joined).contains("<< <") &&
        llvm::none_of(Tokens, [&](StringRef Each) {
          return Code.KernelNames.contains(Each);
        }))
      return;
    HostStep Line = HostMeaning(Code).stepAt(
        Text.Sources.getExpansionLoc(F.getBeginLoc()), "");
    Into.Unread.push_back(
        {Text.positionOf(First->Where), F.getNameAsString(), First->Message});
    // What was dropped may launch any kernel.
    Into.Launches.push_back({.Kernels = {},
                             .Host = hostNameOf(&F),
                             .Where = Line.Where,
                             .Text = Line.Text,
                             .Settings = {{"function, which Clang cannot read,",
                                           Joined, F.getNameAsString()}}});
  }

  const Spelling &Text;
  HostCode Code;
  HostText Whole;
  llvm::MapVector<Key, HostLaunch> Found;
  llvm::DenseMap<Key, llvm::SetVector<const ParmVarDecl *>> Needs;
  llvm::DenseMap<const FunctionDecl *, Demand> Demands;
  llvm::SetVector<const FunctionDecl *> Changed;
  /// The launch that is being read.
  Key Current;
};

} // namespace

ParseResult readHostLaunches(const Spelling &Text,
                             ArrayRef<LocatedError> Errors) {
  return LaunchReader(Text).read(Errors);
}

} // namespace fpin
