#include "matchers/Site.h"
#include "support/Files.h"
#include "llvm/ADT/ArrayRef.h"

namespace fpin {

static void mergeOperands(llvm::MutableArrayRef<Operand> Into,
                          llvm::ArrayRef<Operand> Others) {
  for (auto [Own, Other] : llvm::zip(Into, Others)) {
    Own.Types.insert(Other.Types.begin(), Other.Types.end());
    Own.HasSideEffects |= Other.HasSideEffects;
    Own.MayVary |= Other.MayVary;
    Own.IsBlock |= Other.IsBlock;
    if (Own.Version != Other.Version)
      Own.Version = 0;
    if (Own.TypeName != Other.TypeName)
      Own.TypeName.clear();
  }
}

static void mergeFlows(Flow &Own, const Flow &Other) {
  mergeOperands(Own.Source.Factors, Other.Source.Factors);
  Own.Source.MayHaveAlias |= Other.Source.MayHaveAlias;
  Own.FactorsInterfere |= Other.FactorsInterfere;
  for (auto [IsIntact, There] : llvm::zip(Own.Intact, Other.Intact))
    IsIntact &= There;
  for (const std::string &Test : Other.Tests)
    if (!llvm::is_contained(Own.Tests, Test))
      Own.Tests.push_back(Test);
  if (Own.HeldAs.empty())
    Own.HeldAs = Other.HeldAs;
  for (auto [Inner, Theirs] : llvm::zip(Own.Inner, Other.Inner))
    mergeFlows(Inner, Theirs);
  for (auto [Inner, Theirs] : llvm::zip(Own.Otherwise, Other.Otherwise))
    if (Inner.Source.Text == Theirs.Source.Text)
      mergeFlows(Inner, Theirs);
}

static void mergeFlows(std::optional<Flow> &Own,
                       const std::optional<Flow> &Other) {
  // One arm of a template's branch may have a product, and the other a
  // parameter.
  if (!Own || (Other && Own->Source.Kind == Product::Passed &&
               Other->Source.Kind != Product::Passed))
    Own = Other;
  else if (Other && Own->Source.Text == Other->Source.Text)
    mergeFlows(*Own, *Other);
}

static void mergeCallers(std::vector<Caller> &Into,
                         llvm::ArrayRef<Caller> Others) {
  for (const Caller &Other : Others) {
    auto Own = llvm::find_if(
        Into, [&](const Caller &Each) { return Each.Call == Other.Call; });
    if (Own == Into.end()) {
      Into.push_back(Other);
      continue;
    }
    for (unsigned Side : {0, 1})
      mergeFlows(Own->Arguments[Side], Other.Arguments[Side]);
    mergeCallers(Own->Callers, Other.Callers);
  }
}

static void addFiles(const CallSite &Call, std::set<std::string> &Into) {
  Into.insert(Call.File);
  for (const Callable::Declaration &Each : Call.Callee.Declarations)
    Into.insert(Each.File);
}

void Flow::addCallees(std::set<std::string> &Files) const {
  if (Call)
    addFiles(*Call, Files);
  for (const Flow &Each : Inner)
    Each.addCallees(Files);
}

std::set<std::string> Site::files() const {
  std::set<std::string> Files{Where.File};
  auto AddAll = [&](const std::array<std::optional<Flow>, 2> &Both) {
    for (const std::optional<Flow> &F : Both)
      if (F)
        F->addCallees(Files);
  };
  AddAll(Flows);
  for (const Caller &Each : Route) {
    addFiles(Each.Call, Files);
    AddAll(Each.Arguments);
  }
  if (Class && !Class->Homes.empty())
    Files.insert(Class->Homes[0].File);
  return Files;
}

using FileTest = llvm::function_ref<bool(const std::string &)>;

static void confine(std::array<std::optional<Flow>, 2> &Flows,
                    std::array<Reason, 2> &Obstacles, FileTest IsEditable) {
  for (auto [F, Obstacle] : llvm::zip(Flows, Obstacles)) {
    std::set<std::string> Files;
    if (F)
      F->addCallees(Files);
    if (auto It = llvm::find_if_not(Files, IsEditable); It != Files.end()) {
      F.reset();
      Obstacle = {Cause::ProductInCallee, "the product is computed in " +
                                              displayPath(*It) +
                                              ", which fpin may not edit"};
    }
  }
}

static void confine(std::vector<Caller> &Callers, FileTest IsEditable) {
  llvm::erase_if(Callers, [&](const Caller &Each) {
    std::set<std::string> Files;
    addFiles(Each.Call, Files);
    return !llvm::all_of(Files, IsEditable);
  });
  for (Caller &Each : Callers) {
    confine(Each.Arguments, Each.Obstacles, IsEditable);
    confine(Each.Callers, IsEditable);
  }
}

void Site::confineTo(FileTest IsEditable) {
  confine(Flows, Obstacles, IsEditable);
  confine(Function.Callers, IsEditable);
  if (Class)
    llvm::erase_if(Class->Homes, [&](const LaneClass::Home &Each) {
      return !IsEditable(Each.File);
    });
}

llvm::Expected<const Flow &> Site::outermostFlow(unsigned Side) const {
  const std::optional<Flow> *F = &Flows[Side];
  const Reason *Obstacle = &Obstacles[Side];
  for (const Caller &Each : Route)
    if (*F && (*F)->Source.Kind == Product::Passed) {
      F = &Each.Arguments[Side];
      Obstacle = &Each.Obstacles[Side];
    }
  if (!*F)
    return refuse(Obstacle->Kind, Obstacle->Message);
  return **F;
}

static void mergeOrigins(Origin &Own, const Origin &Other) {
  mergeOperands(Own.Parts, Other.Parts);
  Own.TakenIn.insert(Other.TakenIn.begin(), Other.TakenIn.end());
  for (auto [Inner, Theirs] : llvm::zip(Own.Inner, Other.Inner))
    mergeOrigins(Inner, Theirs);
}

unsigned instanceKey(const std::vector<TemplateValue> &Values) {
  unsigned Key = 0;
  for (const TemplateValue &Each : llvm::reverse(Values))
    Key = (static_cast<unsigned>(Each.Number) + 8191 * Key) & 0xfffffff;
  return Key;
}

std::string Site::firstPass(unsigned Side) const {
  if (Triton)
    return Triton->Origins[Side].value_or(Origin()).FirstPass;
  return Flows[Side].value_or(Flow()).FirstPass;
}

llvm::ArrayRef<Operand> Site::factorsIn(unsigned Side) const {
  if (const std::optional<Flow> &F = Flows[Side];
      F && F->Source.Kind == Product::Multiply && F->Through.empty())
    return F->Source.Factors;
  if (!Triton)
    return {};
  const std::optional<Origin> &From = Triton->Origins[Side];
  return From && From->Kind == Origin::Product ? llvm::ArrayRef(From->Parts)
                                               : llvm::ArrayRef<Operand>();
}

static void addStatements(const Origin &From, std::vector<Span> &Into) {
  if (!From.Statement.empty())
    Into.push_back(From.Statement);
  for (const Origin &Inner : From.Inner)
    addStatements(Inner, Into);
}

std::vector<Span> Site::spans() const {
  std::vector<Span> All{Text};
  for (unsigned Side : {0, 1}) {
    if (Flows[Side])
      for (const Assignment &Each : Flows[Side]->Through)
        All.push_back(Each.Statement);
    if (Triton && Triton->Origins[Side])
      addStatements(*Triton->Origins[Side], All);
  }
  return All;
}

const Operand *Site::MatchType::part(llvm::StringRef Name) const {
  for (const auto &[Own, Part] : Parts)
    if (Own == Name)
      return &Part;
  return nullptr;
}

void Site::merge(const Site &Other) {
  if (Match && Other.Match && Match->Parts.size() == Other.Match->Parts.size())
    for (auto [Own, Theirs] : llvm::zip(Match->Parts, Other.Match->Parts))
      Own.second.Types.insert(Theirs.second.Types.begin(),
                              Theirs.second.Types.end());
  // What stops a floating instantiation is what the user needs to hear.
  bool WasFloating = Triton || llvm::any_of(Types, isFloating);
  Types.insert(Other.Types.begin(), Other.Types.end());
  Generic |= Other.Generic || Types.size() > 1;
  OrderMatters |= Other.OrderMatters;
  mergeOperands(Operands, Other.Operands);
  Function.RunsOnHost |= Other.Function.RunsOnHost;
  Function.IsReadAsC |= Other.Function.IsReadAsC;
  Function.IsConstexpr |= Other.Function.IsConstexpr;
  mergeCallers(Function.Callers, Other.Function.Callers);
  // Functions on one class do not serve another, nor a number.
  if (Types != Scalars{Scalar::Record} || !Class || !Other.Class ||
      Class->Identity != Other.Class->Identity ||
      Class->Lanes != Other.Class->Lanes || Class->Type != Other.Class->Type) {
    Class.reset();
    if (Types.erase(Scalar::Record))
      Types.insert(Scalar::Other);
  }
  Function.Instances.insert(Other.Function.Instances.begin(),
                            Other.Function.Instances.end());
  if (Triton && Other.changesWithRelease())
    Triton->ChangeInRelease = Other.Triton->ChangeInRelease;
  for (unsigned Side : {0, 1}) {
    if (Triton && Other.Triton) {
      Triton->KeepsType[Side] &= Other.Triton->KeepsType[Side];
      if (Triton->Origins[Side] && Other.Triton->Origins[Side])
        mergeOrigins(*Triton->Origins[Side], *Other.Triton->Origins[Side]);
    }
    mergeFlows(Flows[Side], Other.Flows[Side]);
    if (Flows[Side])
      Obstacles[Side] = {};
    else if (!WasFloating)
      Obstacles[Side] = Other.Obstacles[Side];
  }
}

} // namespace fpin
