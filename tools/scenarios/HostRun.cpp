#include "tools/scenarios/HostRun.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace fpin {
namespace {

/// They change no buffer, and are taken to succeed.
bool isHarmless(StringRef Name) {
  return Name.ends_with("printf") || Name.starts_with("cudaEvent") ||
         Name.starts_with("cudaFuncSet") || Name.starts_with("nvtx") ||
         is_contained({"cudaGetLastError", "cudaPeekAtLastError",
                       "cudaDeviceSynchronize", "cudaStreamSynchronize",
                       "cudaSetDevice", "cudaGetDevice",
                       "cudaGetDeviceProperties", "cudaFree", "cudaFreeAsync",
                       "puts", "fflush"},
                      Name);
}

class HostRunner {
public:
  HostRunner(HostVersion &Version, const Sizes &Chosen)
      : Version(Version), Chosen(Chosen) {}

  Expected<HostOutcome> run(const HostFunction &Entry,
                            ArrayRef<HostValue> Arguments) {
    for (auto [Given, Parameter] : zip(Arguments, Entry.Variables))
      if (Given.Kind == HostValue::Pointer)
        Out.Steps.Buffers.push_back({Given.Name, Parameter.Type.Element});
    size_t Given = Out.Steps.Buffers.size();
    touch(call(Entry, Arguments));
    if (Why)
      return refuse(Why.Kind, Why.Message);
    // If nothing is read back, the program can only be a test of the launches.
    if (Given || !Exposed.empty())
      for (Script::Buffer &Each : drop_begin(Out.Steps.Buffers, Given))
        Each.IsScratch = !Exposed.contains(Each.Name);
    return std::move(Out);
  }

private:
  enum class Jump : uint8_t { None, Break, Continue, Return };
  struct Frame {
    const HostFunction &F;
    std::vector<HostValue> Variables;
  };

  const HostNode &part(const HostNode &N, unsigned At) const {
    return Top->F.Nodes[N.Parts[At]];
  }
  bool goesOn() const { return !Why && Leaving == Jump::None; }

  HostValue giveUp(const HostNode &At, const Twine &What) {
    if (!Why)
      Why = {Cause::LaunchUnknown,
             ("the host's code cannot be followed at " +
              Position{At.Where.File, At.Where.Line}.str() + ": " + What)
                 .str()};
    return {};
  }

  /// Code that is not followed has got hold of this, and may read or write it.
  void touch(const HostValue &Held, bool Keeps = true) {
    if (Held.Kind != HostValue::Pointer)
      return;
    if (Keeps || !Out.Steps.Steps.empty())
      Exposed.insert(Held.Name);
    if (Used.contains(Held.Name))
      Spoilt.insert(Held.Name);
  }

  void use(const HostNode &At, const std::string &Buffer) {
    if (Spoilt.contains(Buffer) || !Out.Others[1].empty())
      giveUp(At, "other code may change the buffers between two launches");
    Used.insert(Buffer);
  }

  HostValue call(const HostFunction &F, ArrayRef<HostValue> Arguments) {
    Frame Own{F, std::vector<HostValue>(F.Variables.size())};
    for (auto [At, Given] : enumerate(Arguments))
      if (At < F.Parameters && !F.Variables[At].Escapes &&
          F.Variables[At].Type.Kind)
        Own.Variables[At] = Given;
      else
        touch(Given);
    Version.Entered.insert(&F);
    SaveAndRestore Inner(Top, &Own);
    SaveAndRestore Deeper(Depth, Depth + 1);
    Returned = {};
    const HostNode &Body = F.Nodes.back();
    if (Depth > 1 || Body.Kind != HostNode::Sequence)
      evaluate(Body);
    // After its last launch, nothing that the function does can matter.
    for (size_t At = 0; Depth == 1 && At < Body.Parts.size() && goesOn();
         ++At) {
      evaluate(part(Body, At));
      if (Why.Kind == Cause::LaunchUnknown &&
          all_of(drop_begin(Body.Parts, At),
                 [&](unsigned Each) { return isInert(F, F.Nodes[Each], 2); }))
        passOver(part(Body, At));
    }
    Leaving = Jump::None;
    return std::exchange(Returned, {});
  }

  /// Whether it launches nothing. With \p Leeway 1 it may break out, and with 2
  /// return too.
  bool isInert(const HostFunction &F, const HostNode &N, unsigned Leeway) {
    if (N.Kind == HostNode::Launch || N.Kind == HostNode::Allocate ||
        N.Kind == HostNode::Unreadable ||
        StringRef(N.Name).starts_with("cudaMemset") ||
        (N.Kind >= HostNode::Break && Leeway <= (N.Kind == HostNode::Return)))
      return false;
    if (N.Kind == HostNode::Call) {
      const HostFunction &Callee = Version.Program[N.Index];
      if (Inert.try_emplace(&Callee, true).second) {
        bool Own = isInert(Callee, Callee.Nodes.back(), 2);
        Inert[&Callee] = Own;
      }
      if (!Inert[&Callee])
        return false;
    }
    return all_of(N.Parts, [&](unsigned Each) {
      return isInert(F, F.Nodes[Each],
                     std::max<unsigned>(Leeway, N.Kind == HostNode::Loop));
    });
  }

  /// Forgets all that \p N may change.
  void passOver(const HostNode &N) {
    Why = {};
    Leaving = Jump::None;
    if (N.Kind == HostNode::Variable)
      touch(Top->Variables[N.Index]);
    for (unsigned Each : N.Parts)
      passOver(Top->F.Nodes[Each]);
    if (N.Kind == HostNode::Assign)
      Top->Variables[part(N, 0).Index] = {};
  }

  SmallVector<HostValue> partsOf(const HostNode &N) {
    SmallVector<HostValue> Values;
    for (unsigned Each : N.Parts)
      Values.push_back(evaluate(Top->F.Nodes[Each]));
    return Values;
  }

  bool holds(const HostNode &N) {
    HostValue Test = evaluate(part(N, 0));
    if (Test.Kind != HostValue::Integer)
      giveUp(N, "this test has no known value");
    return Test.Bits;
  }

  HostValue assign(const HostNode &N) {
    const HostNode &Place = part(N, 0);
    HostValue Earlier = evaluate(Place), Given = evaluate(part(N, 1));
    HostValue &Held = Top->Variables[Place.Index];
    const HostFunction::Variable &Own = Top->F.Variables[Place.Index];
    if (Own.Escapes || !Own.Type.Kind)
      touch(Given);
    else if (!Place.Bits)
      Held = Given;
    else if (Given.Kind == HostValue::Integer)
      Held.Extents[Place.Bits - 1] = Given.Bits;
    else
      Held = {};
    return N.Bits ? Earlier : Given;
  }

  void noteTest(const HostNode &N, ArrayRef<HostValue> In, bool Outcome) {
    if (In.size() == 2 && In[0].Kind == HostValue::Integer &&
        In[1].Kind == HostValue::Integer)
      Version.Tests[&N].note(In[0].Bits, In[1].Bits, Outcome,
                             N.Name == "==" || N.Name == "!=" ||
                                 N.Kind == HostNode::Label);
  }

  HostValue operate(const HostNode &N) {
    SmallVector<HostValue> In = partsOf(N);
    HostValue Result = applyOperator(N.Name, In, part(N, 0).Type, N.Type);
    // A quotient of 2 is the first to make a second block.
    if (N.Type.Bits == 1 || N.Name == "/")
      noteTest(N, In, N.Name == "/" ? Result.Bits > 1 : Result.Bits);
    for (const HostValue &Each : In)
      if (!Result.Kind)
        touch(Each);
    return Result;
  }

  void loop(const HostNode &N) {
    constexpr unsigned MaxPasses = 300;
    for (unsigned Pass = 0; !Why && ((N.Bits && !Pass) || holds(N)); ++Pass) {
      if (Pass == MaxPasses)
        giveUp(N, "this loop is too long");
      evaluate(part(N, 1));
      if (Leaving == Jump::Return ||
          std::exchange(Leaving, Jump::None) == Jump::Break)
        return;
      evaluate(part(N, 2));
    }
  }

  void select(const HostNode &N) {
    HostValue Given = evaluate(part(N, 0));
    if (Given.Kind != HostValue::Integer)
      giveUp(N, "this switch has no known value");
    size_t Start = N.Parts.size(), Default = Start;
    for (size_t At = 1; At < N.Parts.size(); ++At) {
      const HostNode &Label = part(N, At);
      if (Label.Kind != HostNode::Label)
        continue;
      if (Label.Parts.empty()) {
        Default = At;
        continue;
      }
      HostValue Case = evaluate(part(Label, 0));
      noteTest(Label, {Given, Case}, Given.Bits == Case.Bits);
      if (Given.Bits == Case.Bits)
        Start = At;
    }
    for (size_t At = Start < N.Parts.size() ? Start : Default;
         At < N.Parts.size() && goesOn(); ++At)
      evaluate(part(N, At));
    if (Leaving == Jump::Break)
      Leaving = Jump::None;
  }

  HostValue library(const HostNode &N) {
    SmallVector<HostValue> In = partsOf(N);
    if (N.Bits && !Why)
      Why = {Cause::SizeRejected,
             "the host's code stops at " +
                 Position{N.Where.File, N.Where.Line}.str()};
    if (std::optional<HostValue> Result = applyFunction(N.Name, In, N.Type)) {
      noteTest(N, In, In.size() == 2 && In[0].Bits < In[1].Bits);
      return *Result;
    }
    if (isHarmless(N.Name))
      return HostValue::integer(0);
    if ((N.Name == "cudaMemset" || N.Name == "cudaMemsetAsync") &&
        In.size() >= 3 && In[0].Kind == HostValue::Pointer &&
        In[1].Kind == HostValue::Integer && In[2].Kind == HostValue::Integer) {
      use(N, In[0].Name);
      Out.Steps.Steps.emplace_back(Script::Fill{
          In[0].Name, static_cast<uint64_t>(In[0].Bits),
          static_cast<uint64_t>(In[2].Bits), static_cast<uint8_t>(In[1].Bits)});
      return HostValue::integer(0);
    }
    bool IsCuda = StringRef(N.Name).starts_with("cu");
    std::string Noted;
    bool TakesBuffer = false;
    for (const HostValue &Each : In) {
      touch(Each, /*Keeps=*/!IsCuda);
      TakesBuffer |= Each.Kind == HostValue::Pointer;
      Noted += " " + Each.spelled() + "+" + itostr(Each.Bits);
    }
    // It may also reach a buffer that the program has stored away.
    if (IsCuda || TakesBuffer)
      Out.Others[HasLaunched].push_back(N.Name + Noted);
    return IsCuda ? HostValue::integer(0) : HostValue();
  }

  /// The launches run in their order, which only one stream makes sure of.
  void checkStream(const HostNode &N, const HostValue &Stream,
                   const Script::Launch &Made) {
    const HostNode *Given = &part(N, 3);
    while (Given->Kind == HostNode::Operator && Given->Name.empty())
      Given = &part(*Given, 0);
    std::string Name = Stream.Kind ? Stream.spelled()
                       : Given->Kind == HostNode::Variable &&
                               (Depth == 1 || Given->Index >= Top->F.Parameters)
                           ? Top->F.Name + utostr(Given->Index)
                           : "?" + utostr(Steps);
    for (const Script::Argument &Each : Made.Arguments)
      if (Each.Kind == Script::Argument::Pointer &&
          Streams.try_emplace(Each.Name, Name).first->second != Name)
        giveUp(N, "launches on two streams may share " + Each.Name);
  }

  void launch(const HostNode &N) {
    SmallVector<HostValue> In = partsOf(N);
    if (Why)
      return;
    Expected<const KernelCode &> Code = Version.CodeOf(N.Name);
    if (!Code) {
      giveUp(N, toString(Code.takeError()));
      return;
    }
    if (Version.OnlyKernel && Code->Kernel != Version.OnlyKernel)
      return;
    if (In[0].Kind != HostValue::Dim3 || In[1].Kind != HostValue::Dim3 ||
        In[2].Kind != HostValue::Integer)
      giveUp(N, "the grid, the block or the shared memory has no known size");
    Script::Launch Made{&*Code, In[0].Extents, In[1].Extents,
                        static_cast<uint64_t>(In[2].Bits)};
    for (auto [At, Given] : enumerate(drop_begin(In, 4))) {
      const HostType &Type = part(N, At + 4).Type;
      Script::Argument Own{static_cast<unsigned>(At),
                           0,
                           std::max(Type.Bits / 8, 1U),
                           Script::Argument::Number,
                           static_cast<uint64_t>(Given.Bits),
                           Given.Name,
                           "f" + utostr(Type.Bits)};
      if (Given.Kind == HostValue::Float)
        Own.Bits = Type.Bits == 32
                       ? bit_cast<uint32_t>(static_cast<float>(Given.Real))
                       : bit_cast<uint64_t>(Given.Real);
      else if (Given.Kind == HostValue::Symbol ||
               Given.Kind == HostValue::Derived)
        Own.Kind = Given.Kind == HostValue::Symbol ? Script::Argument::Symbol
                                                   : Script::Argument::Derived;
      else if (Given.Kind == HostValue::Pointer)
        Own.Kind = Script::Argument::Pointer, use(N, Given.Name);
      else if (Given.Kind != HostValue::Integer)
        giveUp(N, "argument " + Twine(At + 1) + " has no known value");
      Made.Arguments.push_back(std::move(Own));
    }
    checkStream(N, In[3], Made);
    HasLaunched = true;
    Version.Made.insert({N.Where.File, N.Where.Line});
    Out.Steps.Steps.emplace_back(std::move(Made));
  }

  HostValue allocate(const HostNode &N) {
    HostValue Bytes = partsOf(N)[0];
    std::string Name = N.Name;
    while (any_of(Out.Steps.Buffers, [&](const Script::Buffer &Each) {
      return Each.Name == Name;
    }))
      Name += "'";
    Out.Steps.Buffers.push_back({Name, N.Type.Element,
                                 Bytes.Kind == HostValue::Integer
                                     ? std::optional<uint64_t>(Bytes.Bits)
                                     : std::nullopt});
    return {HostValue::Pointer, 0, 0, Name};
  }

  HostValue global(const HostNode &N) {
    if (!Chosen.contains(N.Name))
      return {};
    if (N.Type.Kind != HostType::Pointer)
      return HostValue::integer(Chosen.at(N.Name));
    std::string Name = "::" + N.Name;
    if (Exposed.insert(Name).second)
      Out.Steps.Buffers.push_back({Name, N.Type.Element});
    return {HostValue::Pointer, 0, 0, Name};
  }

  HostValue evaluate(const HostNode &N) {
    constexpr unsigned MaxSteps = 400'000, MaxDepth = 32;
    if (!goesOn())
      return {};
    if (++Steps > MaxSteps || Depth > MaxDepth)
      return giveUp(N, "it takes too many steps");
    unsigned Before = Steps;
    HostValue Result = step(N);
    // Such as a loop that fills an array, or a test of a result.
    if (Why.Kind == Cause::LaunchUnknown &&
        is_contained({HostNode::Choice, HostNode::Loop, HostNode::Switch,
                      HostNode::Call},
                     N.Kind) &&
        isInert(Top->F, N, 0)) {
      passOver(N);
      Steps = Before + (Steps - Before) / 16;
      return {};
    }
    return Result;
  }

  HostValue step(const HostNode &N) {
    switch (N.Kind) {
    case HostNode::Unknown:
      for (const HostValue &Each : partsOf(N))
        touch(Each);
      return {};
    case HostNode::Unreadable:
      return giveUp(N, "it has " + N.Name);
    case HostNode::Number:
      return N.Type.Kind == HostType::Float
                 ? HostValue{HostValue::Float, 0, bit_cast<double>(N.Bits)}
                 : HostValue::integer(N.Bits);
    case HostNode::Variable: {
      const HostValue &Held = Top->Variables[N.Index];
      return !N.Bits ? Held
             : Held.Kind == HostValue::Dim3
                 ? HostValue::integer(Held.Extents[N.Bits - 1])
                 : HostValue();
    }
    case HostNode::Outside:
      return global(N);
    case HostNode::Assign:
      return assign(N);
    case HostNode::Operator:
      return operate(N);
    case HostNode::Choice:
      return evaluate(part(N, holds(N) ? 1 : 2));
    case HostNode::MakeDim3: {
      SmallVector<HostValue> In = partsOf(N);
      HostValue Made{In.size() == 3 ? HostValue::Dim3 : HostValue::Unknown};
      for (auto [Extent, Each] : zip(Made.Extents, In)) {
        if (Each.Kind != HostValue::Integer)
          return {};
        Extent = Each.Bits;
      }
      return Made;
    }
    case HostNode::Call: {
      SmallVector<HostValue> In = partsOf(N);
      Version.Made.insert({N.Where.File, N.Where.Line});
      return goesOn() ? call(Version.Program[N.Index], In) : HostValue();
    }
    case HostNode::Library:
      return library(N);
    case HostNode::Allocate:
      return allocate(N);
    case HostNode::Launch:
      launch(N);
      return {};
    case HostNode::Sequence:
      return N.Parts.empty() ? HostValue() : partsOf(N).back();
    case HostNode::Loop:
      loop(N);
      return {};
    case HostNode::Switch:
      select(N);
      return {};
    case HostNode::Label:
      return {};
    case HostNode::Break:
    case HostNode::Continue:
      Leaving = N.Kind == HostNode::Break ? Jump::Break : Jump::Continue;
      return {};
    case HostNode::Return:
      Returned = evaluate(part(N, 0));
      Leaving = Jump::Return;
      return {};
    }
    llvm_unreachable("not a kind of node");
  }

  HostVersion &Version;
  const Sizes &Chosen;
  HostOutcome Out;
  Reason Why;
  Frame *Top = nullptr;
  Jump Leaving = Jump::None;
  HostValue Returned;
  unsigned Steps = 0, Depth = 0;
  bool HasLaunched = false;
  /// That of each buffer's first launch.
  std::map<std::string, std::string> Streams;
  DenseMap<const HostFunction *, bool> Inert;
  /// The buffers that a step has used; that other code has touched since; and
  /// that other code may read in the end.
  std::set<std::string> Used, Spoilt, Exposed;
};

} // namespace

Expected<HostOutcome> runHost(HostVersion &Version, const HostFunction &Entry,
                              ArrayRef<HostValue> Arguments,
                              const Sizes &Chosen) {
  return HostRunner(Version, Chosen).run(Entry, Arguments);
}

} // namespace fpin
