#include "tools/scenarios/HostScenarios.h"
#include "tools/scenarios/HostRun.h"
#include "verify/compile/Compiled.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace fpin {
namespace {

using Entries = std::array<const HostFunction *, 2>;

Position lineOf(const Position &Where) { return {Where.File, Where.Line}; }

/// For each parameter of the new function, the old one's that it stands for.
std::optional<std::vector<unsigned>> pairParameters(Entries Both) {
  ArrayRef Old(Both[0]->Variables.data(), Both[0]->Parameters),
      New(Both[1]->Variables.data(), Both[1]->Parameters);
  using Variable = HostFunction::Variable;
  auto Fit = [](const Variable &A, const Variable &B) {
    return A.Type.Kind == B.Type.Kind && A.Type.Element == B.Type.Element &&
           (A.Type.Kind != HostType::Float || A.Type.Bits == B.Type.Bits);
  };
  // The callers of one function go by position.
  if (Both[0]->Name == Both[1]->Name && llvm::equal(Old, New, Fit))
    return std::vector<unsigned>(seq<unsigned>(Old.size()).begin(),
                                 seq<unsigned>(Old.size()).end());
  std::vector<unsigned> Twins;
  for (auto [At, Own] : enumerate(New)) {
    const auto *It = find_if(Old, [&, &Own = Own](const Variable &Each) {
      return Each.Name == Own.Name;
    });
    if (It == Old.end() && llvm::equal(Old, New, Fit))
      It = &Old[At];
    if (It == Old.end() || !Fit(*It, Own) ||
        is_contained(Twins, It - Old.begin()))
      return std::nullopt;
    Twins.push_back(It - Old.begin());
  }
  return Twins;
}

/// For more shared memory than a launch gets without asking.
bool asksForMore(const Script &Own) {
  return any_of(Own.Steps, [](const auto &Step) {
    const auto *Launch = std::get_if<Script::Launch>(&Step);
    return Launch && Launch->SharedBytes > 48 << 10;
  });
}

bool calls(const HostProgram &Program, StringRef Library) {
  return any_of(Program, [&](const HostFunction &F) {
    return any_of(F.Nodes,
                  [&](const HostNode &N) { return N.Name == Library; });
  });
}

/// A null pointer, one into a buffer, or one buffer twice.
bool passesOddPointers(const HostFunction &Caller, const HostNode &Call) {
  std::set<std::pair<unsigned, std::string>> Seen;
  return any_of(Call.Parts, [&](unsigned Part) {
    const HostNode *N = &Caller.Nodes[Part];
    if (N->Type.Kind != HostType::Pointer || N->Type.Stride <= 1)
      return false;
    while (N->Kind == HostNode::Operator && N->Name.empty())
      N = &Caller.Nodes[N->Parts[0]];
    return N->Kind == HostNode::Number || N->Kind == HostNode::Operator ||
           ((N->Kind == HostNode::Variable || N->Kind == HostNode::Outside) &&
            !Seen.emplace(N->Index, N->Name).second);
  });
}

/// What all the scenarios of one kernel have seen.
struct Record {
  std::array<HostVersion, 2> Versions;
  std::vector<const LaunchChange *> Changes;
};

class HostScenario : public Scenario {
public:
  HostScenario(std::shared_ptr<Record> Seen, Entries Both,
               std::vector<unsigned> Twins, bool IsLast)
      : Seen(std::move(Seen)), Both(Both), Twins(std::move(Twins)),
        IsLast(IsLast) {
    auto NameOf = [](const HostFunction *F) {
      return StringRef(F->Name).split('(').first.str() + "()";
    };
    Origin = NameOf(Both[1]) + " at " + lineOf(Both[1]->Where).str();
    for (const HostFunction::Variable &Each : parameters()) {
      if (isFixed(Each) && Each.Type.Kind == HostType::Float)
        Constants[Each.Name] = Each.Passed[0];
      else if (isFixed(Each))
        Fixed[Each.Name] = Each.Passed[0];
      if (isFixed(Each))
        Limits.insert(Each.Name + " is " +
                      formatv("{0}", json::Value(Each.Passed[0])).str() +
                      ", as its callers have it");
      else if (Each.Type.Kind == HostType::Integer)
        Free.push_back(sizeOf(Each));
    }
    // A changed function may be the one that sets a global.
    bool TrustsGlobals =
        none_of(this->Seen->Changes, [](const LaunchChange *Each) {
          return is_contained(Each->Settings, AllHostCode);
        });
    std::map<std::string, HostType> Outside;
    std::set<std::string> Assigned;
    for (auto [Version, Entry] : zip(this->Seen->Versions, Both)) {
      SetVector<const HostFunction *> Reached;
      Reached.insert(Entry);
      for (size_t At = 0; At < Reached.size(); ++At)
        for (const HostNode &N : Reached[At]->Nodes)
          if (N.Kind == HostNode::Call)
            Reached.insert(&Version.Program[N.Index]);
          else if (N.Kind == HostNode::Outside && N.Bits)
            Assigned.insert(N.Name);
          else if (N.Kind == HostNode::Outside &&
                   (TrustsGlobals || isDeviceSize(N.Name)))
            Outside.emplace(N.Name, N.Type);
    }
    for (const HostFunction::Variable &Each : parameters())
      Assigned.insert(Each.Name);
    for (const auto &[Name, Type] : Outside)
      if (!Assigned.contains(Name)) {
        Globals[Name] = 0;
        if (Type.Kind != HostType::Pointer)
          Free.push_back({Name, 1, Type.Bits == 1 ? 1 : 256});
      }
  }

  Expected<std::array<Script, 2>> scriptsAt(const Sizes &Chosen) override {
    for (auto &[Name, Value] : Globals)
      if (Chosen.contains(Name))
        Value = Chosen.at(Name);
    std::array<std::vector<HostValue>, 2> Arguments;
    for (const HostFunction::Variable &Each : parameters())
      Arguments[0].push_back(valueOf(Each, Chosen));
    for (unsigned Each : Twins)
      Arguments[1].push_back(Arguments[0][Each]);
    FPIN_TRY(Old, runHost(Seen->Versions[0], *Both[0], Arguments[0], Globals));
    Expected<HostOutcome> New =
        runHost(Seen->Versions[1], *Both[1], Arguments[1], Globals);
    if (!New) {
      Reason Why = reasonOf(New.takeError());
      return refuse(Why.Kind == Cause::SizeRejected ? Cause::Faults : Why.Kind,
                    Why.Message);
    }
    if (Old.Others != New->Others)
      return refuse(Cause::LaunchUnknown, "the two versions make other calls "
                                          "of libraries around their launches");
    std::array Scripts{std::move(Old.Steps), std::move(New->Steps)};
    if (asksForMore(Scripts[1]) && !asksForMore(Scripts[0]) &&
        !calls(Seen->Versions[1].Program, "cudaFuncSetAttribute"))
      return refuse(Cause::LaunchChanged,
                    "the new launch takes over 48 KiB of dynamic shared "
                    "memory, and this file does not call cudaFuncSetAttribute");
    for (Script &Each : Scripts)
      if (Seen->Versions[0].OnlyKernel)
        nameByPosition(Each);
    return Scripts;
  }

  std::vector<HostTest> hostTests() const override {
    std::vector<HostTest> All;
    for (auto [Number, Version] : enumerate(Seen->Versions))
      for (const auto &[Node, History] : Version.Tests)
        All.push_back({static_cast<unsigned>(Number), Node->Where, History});
    return All;
  }

  Reason whyIncomplete() const override {
    for (const LaunchChange *Each : Seen->Changes)
      if (IsLast && !isCovered(*Each))
        return {Cause::LaunchChanged, Each->describe().Why.Message};
    return {};
  }

private:
  ArrayRef<HostFunction::Variable> parameters() const {
    return {Both[0]->Variables.data(), Both[0]->Parameters};
  }

  /// A small integer that is always the same is taken for a mode.
  static bool isFixed(const HostFunction::Variable &Own) {
    constexpr double MaxMode = 4;
    return !Own.Passed.empty() && all_equal(Own.Passed) &&
           (Own.Type.Kind == HostType::Float ||
            (Own.Type.Kind == HostType::Integer && Own.Passed[0] <= MaxMode));
  }

  static Size sizeOf(const HostFunction::Variable &Own) {
    Size Result{Own.Name, 1, maxIntN(std::clamp(Own.Type.Bits, 2U, 32U))};
    if (Own.Passed.empty() || *min_element(Own.Passed) <= 0)
      return Result;
    uint64_t Bits = 0;
    for (double Each : Own.Passed)
      Bits |= static_cast<uint64_t>(Each);
    return {Own.Name, static_cast<int64_t>(Bits & -Bits),
            static_cast<int64_t>(*max_element(Own.Passed)), true};
  }

  static HostValue valueOf(const HostFunction::Variable &Own,
                           const Sizes &Chosen) {
    if (Own.Type.Kind == HostType::Integer)
      return HostValue::integer(isFixed(Own) ? Own.Passed[0]
                                             : Chosen.at(Own.Name));
    if (Own.Type.Kind == HostType::Float)
      return isFixed(Own) ? HostValue{HostValue::Float, 0, Own.Passed[0]}
                          : HostValue{HostValue::Symbol, 0, 0, Own.Name};
    return Own.Type.Kind == HostType::Pointer
               ? HostValue{HostValue::Pointer, 0, 0, Own.Name}
               : HostValue();
  }

  /// Two kernels that one function launches in turn have buffers of their own.
  static void nameByPosition(Script &Own) {
    std::map<std::string, std::string> Names;
    erase_if(Own.Steps, [](const auto &Step) {
      return std::holds_alternative<Script::Fill>(Step);
    });
    for (auto &Step : Own.Steps)
      for (Script::Argument &Each : std::get<Script::Launch>(Step).Arguments)
        if (Each.Kind == Script::Argument::Pointer)
          Each.Name =
              Names.try_emplace(Each.Name, "parameter" + utostr(Each.Parameter))
                  .first->second;
    erase_if(Own.Buffers, [&](const Script::Buffer &Each) {
      return !Names.contains(Each.Name);
    });
    for (Script::Buffer &Each : Own.Buffers)
      Each = {Names[Each.Name], Each.Type, Each.Size};
  }

  bool isCovered(const LaunchChange &Change) const {
    std::array Sides{&Change.Old, &Change.New};
    for (unsigned Side : {0, 1}) {
      const HostVersion &Version = Seen->Versions[Side];
      if (!*Sides[Side])
        continue;
      const LaunchSetting *All = settingOf(**Sides[Side], AllHostCode);
      if (!All) {
        if (!Version.Made.contains(lineOf((*Sides[Side])->Where)))
          return false;
        continue;
      }
      // Whatever has changed must lie in the functions that were run.
      std::set<StringRef> Others;
      for (const HostStep &Each : settingOf(**Sides[!Side], AllHostCode)->Steps)
        Others.insert(Each.Meaning);
      for (const HostStep &Each : All->Steps)
        if (!Others.contains(Each.Meaning) &&
            none_of(Version.Entered, [&](const HostFunction *F) {
              return F->Where.File == Each.Where.File &&
                     F->Where.Line <= Each.Where.Line &&
                     Each.Where.Line <= F->LastLine;
            }))
          return false;
    }
    return true;
  }

  std::shared_ptr<Record> Seen;
  Entries Both;
  std::vector<unsigned> Twins;
  bool IsLast;
  /// Those that the functions read and do not change. A pointer's is 0.
  Sizes Globals;
};

HostVersion versionOf(Contest &Of, unsigned Side, const HostProgram &Program) {
  return {Program,
          [&Of, Side](StringRef Symbol) -> Expected<const KernelCode &> {
            Compiled &Built = *Of.Builds[Side];
            const ptx::Function *Kernel = Built.ptx().function(Symbol);
            // Clang and nvcc mangle some names in different ways.
            SmallVector<const ptx::Function *> Alike;
            for (const ptx::Function *Each : Built.entryPoints())
              if (launchNameOf(Each->Name) == launchNameOf(Symbol))
                Alike.push_back(Each);
            if (!Kernel && Alike.size() != 1)
              return fail("this build has no code of " + launchNameOf(Symbol));
            return Of.Codes.of(Built, Kernel ? *Kernel : *Alike[0]);
          }};
}

/// Null unless just one has the name.
const HostFunction *functionNamed(const HostProgram &Program, StringRef Name) {
  auto IsNamed = [&](const HostFunction &F) { return F.Name == Name; };
  return count_if(Program, IsNamed) == 1 ? &*find_if(Program, IsNamed)
                                         : nullptr;
}

/// The functions that launch the kernel.
SetVector<StringRef> hostsOf(const HostSource &In,
                             const ptx::Function *Kernel) {
  SetVector<StringRef> Names;
  for (const HostLaunch &Each : In.Launches)
    if (Kernel && !Each.IsIndirect &&
        (Each.Kernels.empty() ||
         Each.Kernels.contains(launchNameOf(Kernel->Name))))
      Names.insert(Each.Host);
  return Names;
}

SetVector<StringRef> callersOf(StringRef Name, ArrayRef<HostSource> Sources,
                               bool OnlyOdd = false) {
  SetVector<StringRef> Names;
  for (const HostSource &In : Sources)
    for (const HostFunction &F : In.Program)
      if (any_of(F.Nodes, [&](const HostNode &N) {
            return N.Kind == HostNode::Call &&
                   In.Program[N.Index].Name == Name &&
                   (!OnlyOdd || passesOddPointers(F, N));
          }))
        Names.insert(F.Name);
  return Names;
}

/// The innermost functions that both versions have, and that hold every change.
Expected<std::vector<Entries>> chooseEntries(const Contest &Of,
                                             ArrayRef<HostSource> Sources) {
  SetVector<StringRef> Names = hostsOf(Sources[0], Of.Kernels[0]);
  for (const LaunchChange *Change : Of.Changes)
    for (const std::optional<HostLaunch> *Side : {&Change->Old, &Change->New})
      if (*Side && !is_contained(Change->Settings, AllHostCode))
        Names.insert((*Side)->Host);
  std::vector<Entries> Found;
  for (size_t At = 0; At < Names.size(); ++At) {
    StringRef Name = Names[At];
    Entries Both{functionNamed(Sources[0].Program, Name),
                 functionNamed(Sources[1].Program, Name)};
    SetVector<StringRef> Callers = callersOf(Name, Sources);
    Callers.remove(Name);
    if (!Callers.empty() &&
        all_of(Callers, [&](StringRef Each) { return Names.contains(Each); }))
      continue;
    if (Both[0] && Both[1] && Both[0]->Parameters == Both[1]->Parameters &&
        pairParameters(Both)) {
      Found.push_back(Both);
      Names.insert_range(callersOf(Name, Sources, /*OnlyOdd=*/true));
      continue;
    }
    if (Callers.empty())
      return refuse(Cause::LaunchUnknown, "the two versions have no function " +
                                              Name +
                                              " with the same parameters");
    Names.insert_range(Callers);
  }
  return Found;
}

} // namespace

Expected<Scenarios> hostScenarios(Contest &Of,
                                  std::array<HostSource, 2> Sources) {
  auto Seen =
      std::make_shared<Record>(Record{{versionOf(Of, 0, Sources[0].Program),
                                       versionOf(Of, 1, Sources[1].Program)},
                                      Of.Changes});
  std::vector<Entries> All;
  if (Of.IsNamedPair) {
    Entries Both{};
    for (auto [Entry, In, Kernel] : zip(Both, Sources, Of.Kernels))
      if (SetVector<StringRef> Names = hostsOf(In, Kernel); !Names.empty())
        Entry = functionNamed(In.Program, Names[0]);
    if (!Both[0] && !Both[1])
      return Scenarios();
    if (!Both[0] || !Both[1] || !pairParameters(Both))
      return refuse(Cause::LaunchUnknown,
                    "the functions that launch the two kernels do not take the "
                    "same arguments");
    for (auto [Version, Kernel] : zip(Seen->Versions, Of.Kernels))
      if (Both[0]->Where == Both[1]->Where)
        Version.OnlyKernel = Kernel;
    All.push_back(Both);
  } else {
    FPIN_CHECK(chooseEntries(Of, Sources).moveInto(All));
  }
  Scenarios Made;
  for (const Entries &Both : All)
    Made.push_back(std::make_unique<HostScenario>(
        Seen, Both, *pairParameters(Both), &Both == &All.back()));
  return Made;
}

} // namespace fpin
