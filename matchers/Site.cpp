#include "matchers/Site.h"
#include "llvm/ADT/ArrayRef.h"

namespace fpin {

static void mergeOperands(llvm::MutableArrayRef<Operand> Into,
                          llvm::ArrayRef<Operand> Others) {
  for (auto [Own, Other] : llvm::zip(Into, Others)) {
    Own.Types.insert(Other.Types.begin(), Other.Types.end());
    Own.HasSideEffects |= Other.HasSideEffects;
    Own.MayVary |= Other.MayVary;
    Own.IsBlock |= Other.IsBlock;
    if (Own.TypeName != Other.TypeName)
      Own.TypeName.clear();
  }
}

static void mergeFlows(Flow &Own, const Flow &Other) {
  mergeOperands(Own.Source.Factors, Other.Source.Factors);
  Own.FactorsInterfere |= Other.FactorsInterfere;
  for (auto [IsIntact, There] : llvm::zip(Own.Intact, Other.Intact))
    IsIntact &= There;
  for (const std::string &Test : Other.Tests)
    if (!llvm::is_contained(Own.Tests, Test))
      Own.Tests.push_back(Test);
  if (Own.HeldAs.empty())
    Own.HeldAs = Other.HeldAs;
}

static void mergeOrigins(Origin &Own, const Origin &Other) {
  mergeOperands(Own.Parts, Other.Parts);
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
  Function.Calls.insert(Other.Function.Calls.begin(),
                        Other.Function.Calls.end());
  Function.Instances.insert(Other.Function.Instances.begin(),
                            Other.Function.Instances.end());
  for (unsigned Side : {0, 1}) {
    if (Triton && Other.Triton) {
      Triton->KeepsType[Side] &= Other.Triton->KeepsType[Side];
      if (Triton->Origins[Side] && Other.Triton->Origins[Side])
        mergeOrigins(*Triton->Origins[Side], *Other.Triton->Origins[Side]);
    }
    std::optional<Flow> &Own = Flows[Side];
    const std::optional<Flow> &Theirs = Other.Flows[Side];
    if (!Own)
      Own = Theirs;
    else if (Theirs && Own->Source.Text == Theirs->Source.Text)
      mergeFlows(*Own, *Theirs);
    if (Own)
      Obstacles[Side] = {};
    else if (!WasFloating)
      Obstacles[Side] = Other.Obstacles[Side];
  }
}

} // namespace fpin
