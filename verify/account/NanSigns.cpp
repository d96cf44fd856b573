// Arithmetic on 32 bits or fewer makes one fixed NaN. Negation and `abs` make
// that one or change the bit, as ptxas pleases. Conversions and arithmetic on
// doubles pass on an operand's NaN, so their sign has a history.
#include "verify/account/NanSigns.h"
#include "verify/isa/Opcodes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"
#include <map>

using namespace llvm;

namespace fpin::flow {
namespace {

bool passesNansOn(const Node &N) {
  return N.Kind == Node::Convert ||
         (N.isOperation() && N.Mode.Format == FloatFormat::Double);
}

/// Whether \p I takes the sign of a number and little else.
bool readsSign(const ptx::Instruction &I) {
  if (I.is(Opcode::Copysign, Opcode::Bfe))
    return true;
  SmallVector<StringRef, 2> Types = typesOf(I);
  if (Types.empty() || I.Operands.size() < 3 ||
      I.Operands[2].Kind != ptx::Operand::Integer)
    return false;
  unsigned Top = ptx::widthOfType(Types[0]) - 1;
  uint64_t Number = I.Operands[2].Value;
  if (I.is(Opcode::Setp))
    return Types[0][0] == 's' && !I.has("eq") && !I.has("ne") &&
           (Number == 0 || Number == -1ULL);
  if (I.is(Opcode::And))
    return Top < 64 && Number << (63 - Top) == 1ULL << 63;
  return I.is(Opcode::Shr) && Number == Top;
}

/// Whether \p I hands values between the threads of a block.
bool exchanges(const ptx::Instruction &I) {
  return I.is(Opcode::Shfl) || I.Space == StateSpace::Shared;
}

bool readsSignOfExchanged(Evidence &Known) {
  Graph &G = Known.Ptx.G;
  for (auto [I, Step] : zip(Known.F.Instructions, Known.Ptx.Steps))
    for (Piece Read :
         readsSign(I) ? ArrayRef(Step.Inspected) : ArrayRef<Piece>())
      for (Piece Source : G.sourcesOf(Read))
        if (G[Source.Node].Kind == Node::Load &&
            exchanges(Known.F.Instructions[G[Source.Node].Instruction]))
          return true;
  return false;
}

/// What the PTX does to a sign on its way, if the prover may have changed that.
std::set<std::string> changesOfSign(Graph &G, Piece Read, bool OfDoubles) {
  std::set<std::string> Found;
  std::set<Piece> Seen;
  for (SmallVector<Piece> Work{Read}; !Work.empty();) {
    Piece At = Work.pop_back_val();
    if (!Seen.insert(At).second)
      continue;
    const Node &N = G[At.Node];
    if (N.Kind == Node::Choice) {
      for (Piece Option : N.Operands[0])
        Work.push_back(G.withSign(Option, At.Absolute, At.Negated));
      continue;
    }
    if (!N.isOperation() || !G.isTop(At))
      continue;
    if (At.Negated || At.Absolute)
      Found.insert("changed as a bit");
    if (N.Kind == Node::Copy)
      Found.insert("changed as a number");
    else if (N.Kind == Node::Convert)
      Work.push_back(N.Operands[0].back());
    else if (OfDoubles && passesNansOn(N))
      Found.insert("passed on");
  }
  return Found;
}

/// The machine code through which a NaN's sign can come, operands in order.
class History {
public:
  explicit History(Evidence &Known) : Known(Known), G(Known.Machine) {}

  std::string describe(Piece Of, unsigned Depth = 0) {
    std::string Text = Of.Negated ? "-" : "";
    Text += Of.Absolute ? "|" : "";
    const Node &N = G[Of.Node];
    if (N.Kind == Node::Parameter)
      return Text + "p" + utostr(N.Number);
    if (N.Kind == Node::Constant || N.Kind == Node::Undefined)
      return "c";
    if (N.isOperation() && !passesNansOn(N))
      return Text + "fixed";
    auto [It, IsNew] = Numbers.try_emplace(Of.Node, Numbers.size());
    Text += utostr(It->second);
    constexpr unsigned MaxDepth = 256;
    if (!IsNew || Depth > MaxDepth)
      return Text;
    if (N.Kind == Node::Load && Known.isLoadedAlone(N.Line))
      Loads.push_back(Known.instructionAt(N.Line).value_or(0));
    Text += N.Name + "(";
    for (const Value &Operand : N.Operands)
      for (Piece Each : N.Kind == Node::Choice ? ArrayRef(Operand)
                                               : ArrayRef(Operand.back()))
        Text += describe(Each, Depth + 1) + ",";
    return Text + ")";
  }

  /// The PTX instructions of the loads, in the order of the description.
  std::vector<unsigned> Loads;

private:
  Evidence &Known;
  Graph &G;
  DenseMap<NodeId, unsigned> Numbers;
};

} // namespace

void noteNanSigns(Evidence &Known, Correspondence &Paired, Contractions &Into) {
  DenseMap<unsigned, std::set<Piece>> ReadAtLine;
  for (const Escape &Each : Known.Machine.Escaped)
    ReadAtLine[Each.Line].insert(Each.Held);
  for (const Sink &Each : Known.Machine.Sinks)
    ReadAtLine[Each.Line].insert(Each.Data.begin(), Each.Data.end());
  bool ReadsExchanged = readsSignOfExchanged(Known);
  for (auto [Index, Step] : enumerate(Known.Ptx.Steps)) {
    const ptx::Instruction &I = Known.F.Instructions[Index];
    bool Sends = ReadsExchanged && exchanges(I);
    bool ReadsSign = Sends || (!Step.Inspected.empty() && readsSign(I));
    std::set<std::string> Words;
    History Ours(Known);
    for (Piece Wanted : Sends ? Step.Stored : Step.Inspected) {
      std::set<std::string> Changes =
          changesOfSign(Known.Ptx.G, Wanted, ReadsSign);
      Words.insert(Changes.begin(), Changes.end());
      if (Changes.empty() || !ReadsSign)
        continue;
      std::string Text;
      for (Piece Made : ReadAtLine.lookup(I.Line))
        if (Paired.mayBe(Made, Wanted))
          Text += Ours.describe(Made) + ";";
      Words.insert("by code " + utohexstr(Lo_32(xxh3_64bits(Text)), true));
    }
    if (Words.empty())
      continue;
    Into[Index].NanSign = join(Words, ", ");
    Into[Index].NanSources = std::move(Ours.Loads);
  }
}

} // namespace fpin::flow
