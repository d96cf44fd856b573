#include "verify/terms/Bdd.h"

namespace fpin {

Condition Bdd::make(uint32_t Atom, Condition Low, Condition High) {
  if (Low == High)
    return Low;
  assert(Atom > Nodes[Low].Atom && Atom > Nodes[High].Atom &&
         "greater atoms lie nearer the root");
  auto [It, IsNew] = Unique.try_emplace({Atom, Low, High}, Nodes.size());
  if (IsNew)
    Nodes.push_back({Atom, Low, High});
  return It->second;
}

Condition Bdd::cofactor(Condition A, uint32_t Atom, bool Value) const {
  if (Nodes[A].Atom != Atom)
    return A;
  return Value ? Nodes[A].High : Nodes[A].Low;
}

Condition Bdd::choose(Condition If, Condition Then, Condition Else) {
  if (If == Always || Then == Else)
    return Then;
  if (If == Never)
    return Else;
  if (Then == Always && Else == Never)
    return If;
  if (auto It = Chosen.find({If, Then, Else}); It != Chosen.end())
    return It->second;
  constexpr size_t MaxSteps = 4'000'000;
  Overflowed |= Chosen.size() + Simplified.size() > MaxSteps;
  if (Overflowed)
    return Never;
  uint32_t Top = std::max({Nodes[If].Atom, Nodes[Then].Atom, Nodes[Else].Atom});
  auto Branch = [&](bool Value) {
    return choose(cofactor(If, Top, Value), cofactor(Then, Top, Value),
                  cofactor(Else, Top, Value));
  };
  Condition Low = Branch(false), High = Branch(true);
  return Chosen[{If, Then, Else}] = make(Top, Low, High);
}

// This is Coudert and Madre's restrict operator.
Condition Bdd::simplify(Condition A, Condition Care) {
  if (A <= Always || Care <= Always || Overflowed)
    return A;
  if (A == Care)
    return Always;
  if (auto It = Simplified.find({A, Care}); It != Simplified.end())
    return It->second;
  Node Here = Nodes[A];
  uint32_t Top = std::max(Here.Atom, Nodes[Care].Atom);
  Condition CareLow = cofactor(Care, Top, false);
  Condition CareHigh = cofactor(Care, Top, true);
  Condition Result = Never;
  if (Here.Atom != Top) {
    Result = simplify(A, either(CareLow, CareHigh));
  } else if (CareLow == Never) {
    Result = simplify(Here.High, CareHigh);
  } else if (CareHigh == Never) {
    Result = simplify(Here.Low, CareLow);
  } else {
    Condition Low = simplify(Here.Low, CareLow);
    Result = make(Top, Low, simplify(Here.High, CareHigh));
  }
  return Simplified[{A, Care}] = Result;
}

Condition Bdd::substitute(Condition A,
                          llvm::function_ref<Condition(uint32_t)> ValueOf) {
  llvm::SmallDenseMap<Condition, Condition> Done{{Never, Never},
                                                 {Always, Always}};
  auto Visit = [&](auto &Self, Condition C) -> Condition {
    if (auto It = Done.find(C); It != Done.end())
      return It->second;
    Node Root = Nodes[C];
    Condition Result =
        choose(ValueOf(Root.Atom), Self(Self, Root.High), Self(Self, Root.Low));
    return Done[C] = Result;
  };
  return Visit(Visit, A);
}

bool Bdd::holdsByDefault(Condition A) const {
  while (A > Always)
    A = Nodes[A].Low;
  return A == Always;
}

llvm::SetVector<uint32_t> Bdd::atomsOf(Condition A) const {
  llvm::SetVector<uint32_t> Atoms;
  llvm::SetVector<Condition> Reached;
  Reached.insert(A);
  for (size_t I = 0; I < Reached.size(); ++I) {
    if (Reached[I] <= Always)
      continue;
    const Node &Here = Nodes[Reached[I]];
    Atoms.insert(Here.Atom);
    Reached.insert(Here.Low);
    Reached.insert(Here.High);
  }
  return Atoms;
}

} // namespace fpin
