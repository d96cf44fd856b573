#include "verify/account/PtxDataflow.h"
#include "verify/account/Bounds.h"
#include "verify/account/Lowerings.h"
#include "verify/account/SassMeaning.h"
#include "verify/isa/Opcodes.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin::flow {
namespace {

/// The pieces of the widest register.
constexpr unsigned MaxParts = 8;

unsigned partsOf(unsigned Width) { return divideCeil(Width, PieceBits); }

class FunctionReader {
public:
  FunctionReader(const ptx::Function &F, const ControlFlow &Flow,
                 const TermGraph &Terms, ArrayRef<TermId> Results,
                 const DenseSet<unsigned> &ComputedLines, PtxDataflow &Out)
      : F(F), Flow(Flow), Terms(Terms), Results(Results),
        ComputedLines(ComputedLines), Out(Out), G(Out.G),
        State(G, Flow.Order.size(), {}),
        Machine(G, State, F.Registers.size() * MaxParts, {}),
        AssignedOnce(F.Registers.size()) {
    Machine.IgnoresTests = true;
  }

  void read() {
    Out.Steps.resize(F.Instructions.size());
    std::vector<unsigned> Place(Flow.Blocks.size());
    for (auto [At, Block] : enumerate(Flow.Order))
      Place[Block] = At;
    for (unsigned Block : Flow.Order)
      for (unsigned From : Flow.Blocks[Block].Predecessors)
        State.connect(Place[From], Place[Block]);
    for (unsigned Block : Flow.Order) {
      State.enter(Place[Block]);
      for (Index = Flow.Blocks[Block].Begin; Index < Flow.Blocks[Block].End;
           ++Index)
        step();
      State.leave();
    }
    State.finish();
    G.finish();
    findLive();
  }

private:
  void findLive() {
    SmallVector<NodeId> Work;
    for (const Escape &Each : G.Escaped)
      Work.push_back(Each.Held.Node);
    for (const PtxDataflow::Step &Each : Out.Steps) {
      for (Piece Held : Each.Stored)
        Work.push_back(Held.Node);
      copy_if(Each.Operations, std::back_inserter(Work), [&](NodeId Id) {
        return Each.Results.size() < 2 || G[Id].Kind == Node::Compare;
      });
    }
    Out.IsLive.resize(G.size());
    while (!Work.empty()) {
      NodeId Id = Work.pop_back_val();
      if (Out.IsLive[Id])
        continue;
      Out.IsLive[Id] = true;
      for (const Value &Operand : G[Id].Operands)
        for (Piece Source : Operand)
          Work.push_back(Source.Node);
    }
    for (const PtxDataflow::Step &Each : Out.Steps)
      if (!Each.ForSubnormals.empty() &&
          floorOf(G, G[Each.ForSubnormals[0]].Operands[0].back(),
                  FloatFormat::Single) == Floor::SmallestNormal)
        for (NodeId Id : Each.ForSubnormals)
          Out.IsLive[Id] = false;
  }

  void step() {
    I = &F.Instructions[Index];
    Types = typesOf(*I);
    if (I->Guard && I->is(Opcode::Ld) && !Results[Index])
      return;
    if (isConstant() || move() || access() || lower())
      return;
    // `testp` tells a NaN by its kind, and not by its bits.
    bool Inspects =
        behaviourOf(*I) == Behaviour::Pure
            ? !touchesFloats(*I)
            : I->is(Opcode::Redux, Opcode::Match) ||
                  (I->is(OpcodeFacts::Atomic) && !touchesFloats(*I) &&
                   !I->has("cas") && !I->has("exch"));
    for (const ptx::Operand &From :
         drop_begin(I->Operands, !readsFirstOperand(*I)))
      Inspects ? inspect(registersOf(From)) : escape(registersOf(From));
    if (writesFirstOperand(*I))
      writeIntegers(I->Operands[0]);
  }

  void escape(ArrayRef<Piece> Read) { G.escape(I->Line, Read); }
  void inspect(ArrayRef<Piece> Read) {
    escape(Read);
    append_range(Out.Steps[Index].Inspected, Read);
  }

  bool isConstant() {
    std::optional<uint64_t> Bits =
        Results[Index] ? Terms.asConstant(Results[Index]) : std::nullopt;
    if ((!Bits && !I->is(Opcode::Setp)) ||
        I->Operands[0].Kind != ptx::Operand::Register)
      return false;
    if (I->is(Opcode::Mov, Opcode::Neg, Opcode::Abs, Opcode::Selp)
            ? I->Operands.back().Kind == ptx::Operand::Register &&
                  Unfolded.contains(I->Operands.back().Value)
            : touchesFloats(*I) && ComputedLines.contains(I->Line)) {
      Unfolded.insert(I->Operands[0].Value);
      return false;
    }
    if (Bits)
      write(
          I->Operands[0],
          G.constant(*Bits, partsOf(F.Registers[I->Operands[0].Value].Width)));
    return Bits.has_value();
  }

  Value registerValue(unsigned Register) {
    if (!AssignedOnce[Register].empty())
      return AssignedOnce[Register];
    Value Held;
    for (unsigned Part : seq(partsOf(F.Registers[Register].Width)))
      Held.push_back(State.read(Register * MaxParts + Part));
    return Held;
  }

  Value registersOf(const ptx::Operand &From) {
    Value Held;
    if (From.Kind == ptx::Operand::Register &&
        F.Registers[From.Value].Width > 1)
      Held = registerValue(From.Value);
    for (const ptx::Operand &Item : From.Items)
      Held.append(registersOf(Item));
    return Held;
  }

  Value data(Node::KindType Kind, unsigned Parts) {
    return G.resultOf(G.add({Kind, I->Line, Index, Parts}));
  }

  Value read(const ptx::Operand &From, unsigned Parts) {
    Value Held;
    if (From.Kind == ptx::Operand::Register)
      Held = registerValue(From.Value);
    else if (From.Kind >= ptx::Operand::Integer &&
             From.Kind <= ptx::Operand::Float64)
      Held = G.constant(From.Value, Parts);
    else if (From.Kind == ptx::Operand::List && Parts % From.Items.size() == 0)
      for (const ptx::Operand &Item : From.Items)
        Held.append(read(Item, Parts / From.Items.size()));
    else
      for (const ptx::Operand &Item : From.Items)
        escape(read(Item, 1));
    if (Held.size() < Parts)
      Held.append(data(Node::Integer, Parts - Held.size()));
    Held.resize(Parts);
    return Held;
  }
  Value source(unsigned At, unsigned Parts) {
    return At < I->Operands.size() ? read(I->Operands[At], Parts)
                                   : data(Node::Integer, Parts);
  }

  /// A register that is too wide gets zeros, unless the type has a sign.
  void write(const ptx::Operand &To, Value Held) {
    if (To.Kind == ptx::Operand::List) {
      size_t Each = Held.size() / std::max<size_t>(To.Items.size(), 1);
      if (!Each) {
        escape(Held);
        return writeIntegers(To);
      }
      for (auto [At, Item] : enumerate(To.Items))
        write(Item, Value(ArrayRef(Held).slice(At * Each, Each)));
    }
    if (To.Kind != ptx::Operand::Register || F.Registers[To.Value].Width == 1)
      return;
    bool IsSigned = !Types.empty() && Types.back()[0] == 's';
    Held.resize(partsOf(F.Registers[To.Value].Width),
                IsSigned ? data(Node::Integer, 1)[0] : G.constant(0));
    if (Flow.isSingleAssignment(To.Value)) {
      AssignedOnce[To.Value] = Held;
      return;
    }
    for (auto [Part, Each] : enumerate(Held)) {
      unsigned Slot = To.Value * MaxParts + Part;
      State.write(Slot, I->Guard ? G.choose({}, Each, State.read(Slot)) : Each);
    }
  }

  void writeIntegers(const ptx::Operand &To) {
    for (const ptx::Operand &Item : To.Items)
      writeIntegers(Item);
    if (To.Kind == ptx::Operand::Register)
      write(To, data(Node::Integer, partsOf(F.Registers[To.Value].Width)));
  }

  Piece orInteger(std::optional<Piece> Known, ArrayRef<Piece> In) {
    if (Known)
      return *Known;
    inspect(In);
    return data(Node::Integer, 1)[0];
  }

  void noteOneOrZero(std::optional<uint64_t> A, std::optional<uint64_t> B) {
    std::optional<uint64_t> One =
        G.asLiteral(G.literal(1, FloatFormat::Single));
    if ((A != One || B != 0) && (A != 0 || B != One))
      return;
    Out.Steps[Index].Operations.push_back(G.add(oneOrZero(I->Line, Index)));
    Out.Steps[Index].IsOptional = true;
  }

  /// The instructions that can pass pieces on whole.
  bool move() {
    unsigned Width = Types.empty() ? 0 : ptx::widthOfType(Types.back());
    unsigned Parts = Width / PieceBits;
    if (!Parts || I->Operands.size() < 2)
      return false;
    Value Held;
    if (I->is(Opcode::Mov) ||
        (I->is(Opcode::Cvt) && !touchesFloats(*I) && I->Modifiers.size() == 2 &&
         ptx::widthOfType(Types[0]) >= PieceBits)) {
      Held = source(1, Parts);
      Held.truncate(std::min(Parts, partsOf(ptx::widthOfType(Types[0]))));
    } else if (I->is(Opcode::Selp)) {
      noteOneOrZero(G.asLiteral(source(1, Parts)),
                    G.asLiteral(source(2, Parts)));
      for (auto [Then, Else] : zip(source(1, Parts), source(2, Parts)))
        Held.push_back(G.choose({}, Then, Else));
    } else if (I->is(Opcode::And, Opcode::Or, Opcode::Xor)) {
      unsigned Table = I->is(Opcode::And)  ? 0xc0
                       : I->is(Opcode::Or) ? 0xfc
                                           : 0x3c;
      for (auto [A, B] : zip(source(1, Parts), source(2, Parts)))
        Held.push_back(orInteger(G.bitwise(Table, {A, B, A}), {A, B}));
    } else if (I->is(Opcode::Prmt) && I->Modifiers.size() == 1) {
      std::optional<uint64_t> Selector = G.asLiteral(source(3, 2));
      if (!Selector)
        return false;
      Value In = source(1, 2);
      In.append(source(2, 2));
      for (unsigned Part : {0, 1})
        Held.push_back(orInteger(G.permuted(In, *Selector >> 8 * Part), In));
    } else if (I->is(Opcode::Shl, Opcode::Shr) && Types[0][0] != 's') {
      uint64_t By = G.asLiteral(source(2, 2)).value_or(1);
      if (By % PieceBits || By >= Width)
        return false;
      Held = source(1, Parts);
      if (I->is(Opcode::Shl))
        Held.insert(Held.begin(), By / PieceBits, G.constant(0));
      else
        Held.erase(Held.begin(), Held.begin() + By / PieceBits);
      Held.resize(Parts, G.constant(0));
    } else {
      return false;
    }
    write(I->Operands[0], Held);
    return true;
  }

  /// Where \p Place lies among a kernel's parameters.
  std::optional<unsigned> offsetOf(const ptx::Operand &Place) const {
    if (!F.IsKernel || I->Space != StateSpace::Param || Place.Items.size() != 1)
      return std::nullopt;
    uint64_t Offset = 0;
    for (const ptx::Variable *Parameter : F.Parameters) {
      Offset = alignTo(
          Offset, std::max<uint64_t>({Parameter->Align, 1,
                                      ptx::widthOfType(Parameter->Type) / 8}));
      if (Parameter == Place.Items[0].Var)
        return Offset + Place.Value + Place.Items[0].Value;
      Offset += Parameter->Size;
    }
    return std::nullopt;
  }

  bool access() {
    unsigned Parts = Types.empty() ? 0 : ptx::widthOfType(Types[0]) / PieceBits;
    if (!Parts || I->Operands.size() < 2 ||
        !I->is(Opcode::Ld, Opcode::Ldu, Opcode::St, Opcode::Shfl))
      return false;
    auto ElementsOf = [](const ptx::Operand &Data) {
      return Data.Kind == ptx::Operand::List ? ArrayRef(Data.Items)
                                             : ArrayRef(Data);
    };
    if (I->is(Opcode::St, Opcode::Shfl))
      for (const ptx::Operand &Element : ElementsOf(I->Operands[1])) {
        Value Held = read(Element, Parts);
        Out.Steps[Index].Stored.append(Held);
        if (I->Space == StateSpace::Param)
          inspect(Held);
        else if (I->Space == StateSpace::Local)
          escape(Held);
      }
    if (I->is(Opcode::St))
      return true;
    ArrayRef<ptx::Operand> Elements = ElementsOf(I->Operands[0]);
    if (I->is(Opcode::Shfl))
      Elements = Elements.take_front();
    std::optional<unsigned> Offset = offsetOf(I->Operands[1]);
    // ptxas keeps what it can of these in registers and in operands.
    bool IsInMemory = !is_contained(
        {StateSpace::Param, StateSpace::Const, StateSpace::Local}, I->Space);
    Value Held =
        data(IsInMemory ? Node::Load : Node::Integer, Parts * Elements.size());
    for (unsigned At = 0; Offset && At < Held.size(); ++At)
      Held[At] = {
          G.add({Node::Parameter, I->Line, Index, 1, *Offset + 2 * At})};
    // Every thread has the same constant to give.
    if (I->is(Opcode::Shfl) && G.asLiteral(Out.Steps[Index].Stored))
      Held = Out.Steps[Index].Stored;
    for (auto [At, Element] : enumerate(Elements))
      write(Element, Value(ArrayRef(Held).slice(At * Parts, Parts)));
    return true;
  }

  bool lower() {
    if (Types.empty() || I->Operands.size() < 2)
      return false;
    unsigned Width = ptx::widthOfType(Types.back());
    std::optional<Lowering> Known =
        loweringOf(*I, Width == 32 ? G.asLiteral(read(I->Operands.back(), 2))
                                   : std::nullopt);
    if (!Known)
      return false;
    PtxDataflow::Step &Own = Out.Steps[Index];
    Own.IsOptional = Known->IsOptional;
    // A packed conversion takes its upper lane from the first of two sources.
    bool Packs = I->is(Opcode::Cvt) && Types[0].ends_with("x2");
    bool IsPacked = Types.back().ends_with("x2");
    unsigned Lanes = Packs || IsPacked ? 2 : 1;
    unsigned Parts = partsOf(Width) / (IsPacked ? 2 : 1);
    Value Held;
    for (unsigned Lane = 0; Lane < Lanes; ++Lane) {
      for (unsigned At = 0; At < 3; ++At) {
        unsigned From = I->is(OpcodeFacts::Atomic) ? I->Operands.size() - 1
                        : Packs                    ? 2 - Lane
                                                   : At + 1;
        Value In = source(From, partsOf(Width));
        In = Value(ArrayRef(In).slice(IsPacked ? Lane * Parts : 0, Parts));
        In.resize(4, G.constant(0));
        Machine.set(2 + 2 * At, In);
      }
      run(Known->Code, Lane);
      if (!Known->IsOptional)
        Held.append(
            Machine.get(0, partsOf(ptx::widthOfType(Types[0])) / Lanes));
    }
    if (I->is(Opcode::Copysign))
      inspect(source(1, Parts).back());
    if (I->is(Opcode::Cvt) && !floatTypeOf(*I, Types.back()))
      inspect(source(1, Parts));
    if (Known->IsOptional)
      return false;
    if (I->is(Opcode::Setp, Opcode::Set))
      writeIntegers(I->Operands[0]);
    else
      write(I->Operands[0], Held);
    return true;
  }

  void run(StringRef Code, unsigned Lane) {
    NodeId First = G.size();
    PtxDataflow::Step &Own = Out.Steps[Index];
    std::optional<unsigned> IsNormal;
    for (StringRef Statement : split(Code, ';')) {
      if (Statement.empty())
        continue;
      sass::Instruction Next(Statement);
      NodeId Before = G.size();
      Machine.run(Next, I->Line, Index);
      if (Next.Stem == "CALL")
        Machine.returnIn({0, 1});
      bool Tests =
          Next.Stem == "FSETP" && Next.Operands[3].Text == SmallestNormal;
      if (Tests)
        IsNormal = Next.Operands[0].Index;
      if (Tests || (Next.Guard && Next.Guard->Index == IsNormal))
        copy_if(seq(Before, G.size()), std::back_inserter(Own.ForSubnormals),
                [&](NodeId Id) { return G[Id].isOperation(); });
    }
    for (NodeId Id = First; Id < G.size(); ++Id) {
      G[Id].Lane = Lane;
      G[Id].InExtremum =
          G[Id].Kind == Node::Integer && I->is(Opcode::Min, Opcode::Max);
      if (G[Id].isOperation())
        Own.Operations.push_back(Id);
    }
    if (!Own.Operations.empty())
      Own.Results.push_back(Own.Operations.back());
  }

  const ptx::Function &F;
  const ControlFlow &Flow;
  const TermGraph &Terms;
  ArrayRef<TermId> Results;
  const DenseSet<unsigned> &ComputedLines;
  PtxDataflow &Out;
  Graph &G;
  Slots State;
  /// Runs the lowerings, on registers of its own.
  SassMeaning Machine;
  std::vector<Value> AssignedOnce;
  /// The registers with a constant, or a test, that the machine works out.
  DenseSet<uint64_t> Unfolded;

  const ptx::Instruction *I = nullptr;
  SmallVector<StringRef, 2> Types;
  unsigned Index = 0;
};

} // namespace

PtxDataflow readFunction(const ptx::Function &F, const ControlFlow &Flow,
                         const TermGraph &Terms, ArrayRef<TermId> Results,
                         const DenseSet<unsigned> &ComputedLines) {
  PtxDataflow Result;
  FunctionReader(F, Flow, Terms, Results, ComputedLines, Result).read();
  return Result;
}

} // namespace fpin::flow
