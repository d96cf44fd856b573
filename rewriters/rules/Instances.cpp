#include "rewriters/rules/Instances.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {
namespace {

using Keys = std::set<unsigned>;

/// A test, and the instances in which it holds.
struct Clause {
  std::string Text;
  Keys Holds;
};

/// The tests on one parameter. Several may fit the instances that were seen, so
/// those on the likeliest parameter come first, and of those the plainest.
std::vector<Clause> clausesOf(const EnclosingFunction &F) {
  std::vector<Clause> All;
  for (auto [Index, Name] : enumerate(F.Parameters)) {
    std::array<std::vector<Clause>, 3> ByKind;
    std::map<int64_t, const TemplateValue *> Seen;
    for (const auto &Values : make_second_range(F.Instances))
      Seen[Values[Index].Number] = &Values[Index];
    bool IsOrdered =
        all_of(Seen, [](const auto &Entry) { return Entry.second->IsOrdered; });
    for (auto [Number, Value] : Seen) {
      std::array<Clause, 3> New{
          {{Value->Test, {}},
           {Name + " != " + StringRef(Value->Test).split("== ").second.str(),
            {}},
           {Name + " >= " + std::to_string(Number), {}}}};
      for (const auto &[Key, Values] : F.Instances) {
        New[Values[Index].Number != Number].Holds.insert(Key);
        if (Values[Index].Number >= Number)
          New[2].Holds.insert(Key);
      }
      ByKind[0].push_back(New[0]);
      if (StringRef(Value->Test).contains("== "))
        ByKind[1].push_back(New[1]);
      if (IsOrdered && Seen.size() > 2)
        ByKind[2].push_back(New[2]);
    }
    for (const std::vector<Clause> &Some : ByKind)
      append_range(All, Some);
  }
  return All;
}

size_t countIn(const Keys &Some, const Clause &Test) {
  return count_if(Some, [&](unsigned Key) { return Test.Holds.contains(Key); });
}

} // namespace

std::optional<std::string> testOnParameters(const Site &S, const Keys &Usual,
                                            const Keys &Others) {
  const EnclosingFunction &F = S.Function;
  auto IsKnown = [&](unsigned Key) { return F.Instances.contains(Key); };
  if (!all_of(Usual, IsKnown) || !all_of(Others, IsKnown) ||
      any_of(F.Instances, [&](const auto &Entry) {
        return Entry.second.size() != F.Parameters.size();
      }))
    return std::nullopt;
  // Beyond these limits a reader is better served by a reason than by a test.
  constexpr size_t MaxAlternatives = 2, MaxConjuncts = 3;
  std::vector<Clause> Clauses = clausesOf(F);
  std::vector<std::string> Alternatives;
  for (Keys Left = Others; !Left.empty();) {
    // Each conjunct keeps as many of those that are wanted as it can.
    Keys Wanted = Left, Unwanted = Usual;
    std::vector<std::string> Conjuncts;
    while (!Unwanted.empty()) {
      auto Merit = [&](const Clause &Test) {
        size_t Excluded = Unwanted.size() - countIn(Unwanted, Test);
        return std::pair(Excluded ? countIn(Wanted, Test) : 0, Excluded);
      };
      auto Best = max_element(Clauses, [&](const Clause &A, const Clause &B) {
        return Merit(A) < Merit(B);
      });
      if (Best == Clauses.end() || !Merit(*Best).first ||
          Conjuncts.size() == MaxConjuncts)
        return std::nullopt;
      Conjuncts.push_back(Best->Text);
      for (Keys *Some : {&Wanted, &Unwanted})
        std::erase_if(*Some,
                      [&](unsigned Key) { return !Best->Holds.contains(Key); });
    }
    if (Alternatives.size() == MaxAlternatives)
      return std::nullopt;
    Alternatives.push_back(join(Conjuncts, S.Triton ? " and " : " && "));
    std::erase_if(Left, [&](unsigned Key) { return Wanted.contains(Key); });
  }
  return Alternatives.size() == 1
             ? Alternatives[0]
             : "(" + join(Alternatives, S.Triton ? ") or (" : ") || (") + ")";
}

} // namespace fpin
