#include "verify/prover/TermPrinter.h"
#include "verify/isa/Symbols.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {
namespace {

/// How tightly a text holds together, from the loosest.
enum class Binding : uint8_t { Choice, Or, And, Infix, Sum, Product, Atom };

struct Printed {
  std::string Text;
  Binding Holds = Binding::Atom;

  std::string within(Binding Needed) const {
    return Holds < Needed ? "(" + Text + ")" : Text;
  }
};

/// What tells the mode from plain single precision.
std::string suffixOf(FloatMode Mode) {
  std::string Suffix;
  if (Mode.Rounding != RoundingMode::NearestTiesToEven)
    Suffix = Mode.Rounding == RoundingMode::TowardZero       ? ".rz"
             : Mode.Rounding == RoundingMode::TowardNegative ? ".rm"
                                                             : ".rp";
  if (Mode.FlushToZero)
    Suffix += ".ftz";
  return Suffix + std::array{".f16", ".bf16", "",
                             ".f64"}[static_cast<size_t>(Mode.Format)];
}

/// A variable's address is named by `identityOf`: its name, a colon and a
/// digest.
bool isVariable(const Term &T) {
  return T.Kind == Op::Apply && T.Width && T.Args.empty() &&
         T.Name.contains(':') && !T.Name.starts_with("window.");
}

StringRef infixOf(StringRef Name) {
  return StringSwitch<StringRef>(Name)
      .Cases({"lt", "lt.s"}, "<")
      .Case("lt.u", "<u")
      .Case("le", "<=")
      .Case("eq", "==")
      .Case("and.u", "&")
      .Case("or.u", "|")
      .Case("xor.u", "^")
      .Case("shl.u", "<<")
      .Case("shr.s", ">>")
      .Case("shr.u", ">>u")
      .Cases({"div", "div.s"}, "/")
      .Case("rem.s", "%")
      .Default("");
}

class InfixPrinter {
public:
  explicit InfixPrinter(const TermGraph &G) : G(G) {}

  /// \p Format is how a constant is to be read, if it is floating.
  Printed print(TermId Id, unsigned Depth,
                std::optional<FloatFormat> Format = std::nullopt) {
    const Term &T = G[Id];
    if (std::optional<std::string> Name = nameOf(Id, Format))
      return {*Name};
    if (T.Kind == Op::Predicate)
      return condition(T.Value, Depth);
    if (Depth-- == 0)
      return {"..."};
    switch (T.Kind) {
    case Op::Select:
      return {print(T.Args[0], Depth).within(Binding::Or) + " ? " +
                  print(T.Args[1], Depth, Format).within(Binding::Or) + " : " +
                  print(T.Args[2], Depth, Format).within(Binding::Or),
              Binding::Choice};
    case Op::Linear:
      return linear(T, Depth);
    case Op::Extract:
      // An address in shared memory is the low half of a generic one.
      if (!T.Value && isVariable(G[T.Args[0]]))
        return print(T.Args[0], Depth);
      return {formatv("{0}.bits({1}, {2})",
                      print(T.Args[0], Depth).within(Binding::Atom), T.Value,
                      T.Width)};
    case Op::Concat:
      return T.Args.size() == 2 && G.asConstant(T.Args[1]) == 0
                 ? call("zext", T.Args[0], Depth)
                 : call("pack", T.Args, Depth);
    case Op::Negate:
    case Op::Flush:
    case Op::Add:
    case Op::Multiply:
    case Op::Fma:
      return arithmetic(T, Depth);
    case Op::Load:
      return {formatv("{0}[{1}]", T.Name, print(T.Args[1], Depth).Text)};
    case Op::Store:
      return call("store." + T.Name.str(), ArrayRef(T.Args).drop_front(),
                  Depth);
    case Op::Effect:
      return call(T.Name, ArrayRef(T.Args).drop_front(), Depth);
    case Op::Threads:
      return call("threads", T.Args, Depth);
    case Op::Pooled:
      return call("pooled", T.Args, Depth);
    case Op::InThread:
      return call("thread" + utostr(T.Value), T.Args, Depth, Format);
    case Op::ByThread:
      return call("by_thread", T.Args, Depth, Format);
    default:
      return application(T, Depth);
    }
  }

  /// The loop variables that were printed, and the format of each.
  SmallVector<std::pair<TermId, std::optional<FloatFormat>>> Variables;

private:
  /// For a term that reads as one word.
  std::optional<std::string> nameOf(TermId Id,
                                    std::optional<FloatFormat> Format) {
    const Term &T = G[Id];
    if (T.Kind == Op::Constant)
      return number(T, Format);
    if (T.Kind == Op::Carried) {
      if (!is_contained(make_first_range(Variables), Id))
        Variables.emplace_back(Id, Format);
      return formatv("loop{0}.v{1}", Hi_32(T.Value) + 1, Lo_32(T.Value));
    }
    if (T.Kind == Op::Load && T.Name == spellingOf(StateSpace::Param))
      return parameterAt(G[T.Args[1]]);
    if (T.Kind != Op::Apply || !T.Args.empty())
      return std::nullopt;
    return isVariable(T) ? "&" + variableName(T.Name.rsplit(':').first)
                         : T.Name.ltrim('%').str();
  }

  std::optional<std::string> parameterAt(const Term &Address) const {
    if (Address.Name == "parameter")
      return "param" + utostr(G[Address.Args[0]].Value);
    if (Address.Kind == Op::Linear && Address.Args.size() == 2 &&
        G.asConstant(Address.Args[1]) == 1)
      if (std::optional<std::string> Whole = parameterAt(G[Address.Args[0]]))
        return *Whole + "@" + utostr(Address.Value);
    return std::nullopt;
  }

  static std::string number(const Term &T, std::optional<FloatFormat> Format) {
    if (!Format || widthOf(*Format) != T.Width)
      return itostr(SignExtend64(T.Value, T.Width));
    // The fewest digits that give the same bits back.
    APFloat Value(semanticsOf(*Format), APInt(T.Width, T.Value));
    SmallString<32> Text;
    for (unsigned Digits = 1; Digits <= 17; ++Digits) {
      Text.clear();
      Value.toString(Text, Digits);
      if (!Value.isFinite() ||
          APFloat(Value.getSemantics(), Text).bitwiseIsEqual(Value))
        break;
    }
    return Text.str().lower();
  }

  Printed call(StringRef Name, ArrayRef<TermId> Args, unsigned Depth,
               std::optional<FloatFormat> Format = std::nullopt) {
    SmallVector<std::string> Parts;
    for (TermId Arg : Args.take_front(MaxOperands))
      Parts.push_back(print(Arg, Depth, Format).Text);
    if (Args.size() > MaxOperands)
      Parts.emplace_back("...");
    return {Name.str() + "(" + join(Parts, ", ") + ")"};
  }

  /// Where the order is free, a constant reads best on the right.
  std::pair<TermId, TermId> operandsOf(const Term &T) const {
    bool Swaps = TermGraph::isSymmetric(T) && G.asConstant(T.Args[0]);
    return {T.Args[Swaps], T.Args[!Swaps]};
  }

  Printed application(const Term &T, unsigned Depth) {
    // The first result of an instruction goes by the instruction's name.
    if (T.Name == "result") {
      std::string Whole = print(T.Args[0], Depth + 1).within(Binding::Atom);
      uint64_t Part = G[T.Args[1]].Value;
      return {Part ? Whole + "." + utostr(Part) : Whole};
    }
    std::optional<FloatMode> Mode = floatModeOf(T);
    std::optional<FloatFormat> Format;
    std::string Name = T.Name.str();
    if (Mode) {
      Format = Mode->Format;
      Name = T.Name.rtrim("0123456789.").str() + suffixOf(*Mode);
    }
    bool IsProduct = Name == "mul";
    StringRef Sign = IsProduct ? "*" : infixOf(Name);
    if (Sign.empty() || T.Args.size() != 2)
      return call(Name, T.Args, Depth, Format);
    Binding Needed = T.Width == 1 ? Binding::Sum : Binding::Atom;
    auto [A, B] = operandsOf(T);
    std::string Left = print(A, Depth, Format).within(Needed);
    return {formatv("{0} {1} {2}", Left, Sign,
                    print(B, Depth, Format).within(Needed)),
            IsProduct ? Binding::Product : Binding::Infix};
  }

  Printed arithmetic(const Term &T, unsigned Depth) {
    FloatMode Mode = FloatMode::decode(T.Value);
    std::string Suffix = suffixOf(Mode);
    auto Operand = [&](TermId Id, Binding Needed) {
      return print(Id, Depth, Mode.Format).within(Needed);
    };
    if (T.Kind == Op::Negate)
      return {"-" +
              print(T.Args[0], Depth + 1, Mode.Format).within(Binding::Atom)};
    if (T.Kind == Op::Flush)
      return call("flush", T.Args, Depth, Mode.Format);
    // Floating operations do not associate, so each shows its brackets.
    Binding Needed = T.Kind == Op::Add ? Binding::Product
                     : T.Kind == Op::Multiply || Mode.NegatesProduct
                         ? Binding::Atom
                         : Binding::Choice;
    auto [A, B] = operandsOf(T);
    if (T.Kind == Op::Add && G[A].Kind == Op::Negate)
      std::swap(A, B);
    bool Subtracts = T.Kind == Op::Add && G[B].Kind == Op::Negate;
    std::string Left = Operand(A, Needed),
                Right = Operand(Subtracts ? G[B].Args[0] : B, Needed);
    if (T.Kind == Op::Fma)
      return {formatv("fma{0}({1}{2}, {3}, {4})", Suffix,
                      Mode.NegatesProduct ? "-" : "", Left, Right,
                      Operand(T.Args[2], Binding::Choice))};
    return {formatv("{0} {1}{2} {3}", Left,
                    T.Kind == Op::Multiply ? '*'
                    : Subtracts            ? '-'
                                           : '+',
                    Suffix, Right),
            T.Kind == Op::Add ? Binding::Sum : Binding::Product};
  }

  Printed linear(const Term &T, unsigned Depth) {
    std::string Text;
    auto Append = [&](uint64_t Bits, const std::string &Factor) {
      int64_t Scale = SignExtend64(Bits, T.Width);
      uint64_t Size = AbsoluteValue(Scale);
      Text +=
          Text.empty() ? (Scale < 0 ? "-" : "") : (Scale < 0 ? " - " : " + ");
      Text += Factor.empty() ? utostr(Size)
              : Size == 1    ? Factor
                             : utostr(Size) + " * " + Factor;
    };
    for (size_t I = 0; I < T.Args.size() && I < 2 * MaxOperands; I += 2)
      Append(G[T.Args[I + 1]].Value,
             print(T.Args[I], Depth).within(Binding::Product));
    if (T.Args.size() > 2 * MaxOperands)
      Append(1, "...");
    if (T.Value)
      Append(T.Value, "");
    return {Text, Binding::Sum};
  }

  Printed condition(Condition C, unsigned Depth) {
    if (C <= Always)
      return {C == Always ? "true" : "false"};
    auto [Atom, Low, High] = G.Conditions.rootOf(C);
    Printed Test = print(Atom, Depth);
    if (Low == Always || High == Never) {
      Test = {"!" + Test.within(Binding::Atom)};
      std::swap(Low, High);
    }
    if (Low == Never && High == Always)
      return Test;
    auto Rest = [&](Condition Of, Binding Needed) {
      return Depth ? condition(Of, Depth - 1).within(Needed) : "...";
    };
    if (Low == Never)
      return {Rest(High, Binding::And) + " && " + Test.within(Binding::And),
              Binding::And};
    if (High == Always)
      return {Rest(Low, Binding::Or) + " || " + Test.within(Binding::Or),
              Binding::Or};
    return {Test.within(Binding::Or) + " ? " + Rest(High, Binding::Or) + " : " +
                Rest(Low, Binding::Or),
            Binding::Choice};
  }

  static constexpr size_t MaxOperands = 6;
  const TermGraph &G;
};

/// Each try goes one level deeper than one that fitted, so a term with shared
/// parts is never spelled out.
std::string deepestThatFits(const TermGraph &G, TermId Id, size_t MaxLength,
                            std::optional<FloatFormat> Format,
                            decltype(InfixPrinter::Variables) &Variables) {
  constexpr unsigned MaxDepth = 12;
  std::string Best;
  for (unsigned Depth = 1; Depth <= MaxDepth; ++Depth) {
    InfixPrinter Printer(G);
    std::string Text = Printer.print(Id, Depth, Format).Text;
    if (Depth > 1 && Text.size() > MaxLength)
      break;
    Best = std::move(Text);
    Variables = std::move(Printer.Variables);
  }
  return Best;
}

} // namespace

std::string printTerm(const TermGraph &G, TermId Id,
                      ArrayRef<Trace::Loop> Loops) {
  constexpr size_t MaxLength = 120, MaxExplained = 2;
  decltype(InfixPrinter::Variables) Variables, Unexplained;
  std::string Text = deepestThatFits(G, Id, MaxLength, std::nullopt, Variables);
  for (auto [Symbol, Format] : ArrayRef(Variables).take_front(MaxExplained))
    if (const Trace::Carried *V = carriedBy(G, Loops, Symbol)) {
      auto Part = [&, Format = Format](TermId Of) {
        return deepestThatFits(G, Of, MaxLength / 2, Format, Unexplained);
      };
      Text += formatv("; {0} is {1}, then {2}", Part(Symbol), Part(V->Initial),
                      Part(V->Next));
    }
  return Text;
}

void listTerms(const TermGraph &G, TermId Id, raw_ostream &Out) {
  SetVector<TermId> Reached;
  Reached.insert(Id);
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    Reached.insert_range(G.partsOf(Reached[Next]));
  for (TermId Each : Reached) {
    Out << formatv("t{0}:{1} = {2}", Each, G.width(Each),
                   InfixPrinter(G).print(Each, 1).Text);
    ListSeparator Comma;
    for (auto [At, Part] : enumerate(G.partsOf(Each)))
      Out << (At ? "" : "  of ") << Comma << 't' << Part;
    Out << '\n';
  }
}

LLVM_ATTRIBUTE_USED void dumpTerm(const TermGraph &G, TermId Id) {
  errs() << printTerm(G, Id) << '\n';
  listTerms(G, Id, errs());
}

} // namespace fpin
