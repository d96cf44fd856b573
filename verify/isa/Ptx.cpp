#include "verify/isa/Ptx.h"
#include "verify/bundle/StableName.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include <map>

using namespace llvm;

namespace fpin::ptx {
namespace {

bool isWordCharacter(char C) {
  return isAlnum(C) || C == '_' || C == '$' || C == '%' || C == '.';
}

/// The length of the comment or string at the start of \p Text, or 0.
size_t opaqueLength(StringRef Text) {
  if (Text.starts_with("//"))
    return std::min(Text.find('\n'), Text.size());
  if (Text.starts_with("/*"))
    return std::min(Text.find("*/", 2), Text.size() - 2) + 2;
  if (!Text.starts_with("\""))
    return 0;
  size_t I = 1;
  while (I < Text.size() && Text[I] != '"' && Text[I] != '\n')
    I += Text[I] == '\\' ? 2 : 1;
  return std::min(I + 1, Text.size());
}

/// Words (names, numbers, directives, mnemonics), strings and punctuation.
class Lexer {
public:
  explicit Lexer(StringRef Text) : Text(Text) { advance(); }

  StringRef peek() const { return Token; }
  bool done() const { return Token.empty(); }
  unsigned line() const { return Line; }
  unsigned offset() const { return Token.data() - Text.data(); }
  StringRef take() {
    StringRef Taken = Token;
    advance();
    return Taken;
  }
  bool accept(StringRef Wanted) {
    if (Token != Wanted)
      return false;
    advance();
    return true;
  }

private:
  void advance() {
    for (; Next < Text.size(); Next += Token.size()) {
      StringRef Rest = Text.drop_front(Next);
      size_t Length = opaqueLength(Rest);
      bool Skipped = isSpace(Rest[0]) || (Length && Rest[0] == '/');
      while (!Skipped && Rest[0] != '"' && Length < Rest.size()) {
        if (Length && Rest.substr(Length, 2) == "::")
          Length += 2;
        else if (isWordCharacter(Rest[Length]))
          ++Length;
        else
          break;
      }
      Token = Rest.take_front(std::max<size_t>(Length, 1));
      if (!Skipped) {
        Next += Token.size();
        return;
      }
      Line += Token.count('\n');
    }
    Token = Text.drop_front(Text.size());
  }

  StringRef Text, Token;
  size_t Next = 0;
  unsigned Line = 1;
};

bool isMemory(StateSpace Space) {
  return Space != StateSpace::Generic && Space != StateSpace::Register;
}

bool isStateSpace(StringRef Token) {
  return Token.consume_front(".") && isMemory(stateSpaceNamed(Token));
}

/// Fills in the parts of the mnemonic.
void splitMnemonic(Instruction &I) {
  auto [Word, Modifiers] = I.Mnemonic.split('.');
  I.Code = opcodeNamed(Word);
  Modifiers.split(I.Modifiers, '.', -1, /*KeepEmpty=*/false);
  if (factsOf(I.Code).Usually == Behaviour::Pure)
    return;
  for (StringRef Modifier : reverse(I.Modifiers))
    if (StateSpace Named = stateSpaceNamed(Modifier.split("::").first);
        isMemory(Named))
      I.Space = Named;
}

/// The names that one pair of braces declares.
struct Scope {
  std::optional<unsigned> Parent;
  /// Widths of `%r<100>` families, whose members are numbered on first use.
  StringMap<std::pair<unsigned, uint64_t>> Families;
  StringMap<unsigned> Registers;
  StringMap<const Variable *> Variables;
  StringMap<unsigned> Labels;
  StringMap<std::vector<StringRef>> BranchTables;
};

class Parser {
public:
  explicit Parser(Module &M) : M(M), Lex(M.Text) {}

  Error parseModule() {
    if (Lex.peek() != ".version")
      return unexpected();
    while (!Lex.done()) {
      unsigned Start = Lex.offset();
      bool External = Lex.accept(".extern");
      bool Visible = Lex.accept(".visible") || Lex.accept(".weak") ||
                     Lex.accept(".common");
      if (Lex.peek() == ".entry" || Lex.peek() == ".func") {
        if (M.Functions.empty())
          M.DeclarationsStart = Start;
        FPIN_CHECK(parseFunction(Visible));
      } else if (isStateSpace(Lex.peek())) {
        FPIN_CHECK(parseVariables(M.Globals, External));
      } else if (Lex.peek() == ".file") {
        parseFile();
      } else if (Lex.accept(".section")) {
        while (!Lex.done() && Lex.take() != "}") {
        }
      } else if (Lex.peek().starts_with(".")) {
        skipLine();
      } else {
        return unexpected();
      }
    }
    return Error::success();
  }

private:
  Error unexpected() {
    return fail("PTX line " + Twine(Lex.line()) + ": unexpected " +
                (Lex.done() ? "end" : "'" + Lex.peek().str() + "'"));
  }
  Error expect(StringRef Token) {
    return Lex.accept(Token) ? Error::success() : unexpected();
  }
  void skipLine() {
    for (unsigned Line = Lex.line(); !Lex.done() && Lex.line() == Line;)
      Lex.take();
  }
  std::vector<StringRef> takeStatement() {
    std::vector<StringRef> Tokens;
    while (!Lex.done() && !Lex.accept(";"))
      Tokens.push_back(Lex.take());
    return Tokens;
  }
  Expected<uint64_t> parseNumber() {
    bool Negative = Lex.accept("-");
    uint64_t Value = 0;
    if (Lex.peek().rtrim('U').getAsInteger(0, Value))
      return unexpected();
    Lex.take();
    return Negative ? -Value : Value;
  }
  unsigned takeSmallNumber() {
    unsigned Value = 0;
    return Lex.take().getAsInteger(10, Value) ? 0 : Value & 0x7fffffff;
  }

  void parseFile() {
    Lex.take();
    std::string &Name = M.Files[takeSmallNumber()];
    StringRef Quoted =
        Lex.peek().size() < 2 ? "" : Lex.peek().drop_front().drop_back();
    for (size_t I = 0; I < Quoted.size(); ++I) {
      unsigned Octal = 0;
      if (Quoted[I] == '\\' &&
          !Quoted.substr(I + 1, 3).getAsInteger(8, Octal)) {
        Name += static_cast<char>(Octal);
        I += 3;
      } else {
        Name += Quoted[I += Quoted[I] == '\\' && I + 1 < Quoted.size()];
      }
    }
    skipLine();
  }

  /// `inlined_at` names the position of an earlier `.loc`, which has its own.
  void parseLocation() {
    unsigned Line = Lex.line();
    auto TakePlace = [&] {
      return std::array{takeSmallNumber(), takeSmallNumber(),
                        takeSmallNumber()};
    };
    Lex.take();
    std::array Place = TakePlace();
    Frame New{Place[0], Place[1], Place[2], std::nullopt};
    while (!Lex.done() && Lex.line() == Line)
      if (Lex.take() == "inlined_at")
        if (auto It = LastFrameAt.find(TakePlace()); It != LastFrameAt.end())
          New.Caller = It->second;
    CurrentFrame = LastFrameAt[Place] = M.Frames.size();
    M.Frames.push_back(New);
  }

  /// Reads the space, alignment and type that start a declaration.
  Expected<Variable> parseDeclarationHead() {
    Variable V;
    V.Space = stateSpaceNamed(Lex.take().drop_front());
    uint64_t Lanes = 1;
    while (Lex.peek().starts_with(".")) {
      StringRef Word = Lex.take().drop_front();
      if (Word == "align" || Word.ends_with(".align")) {
        FPIN_TRY(Align, parseNumber());
        V.Align = Align;
      } else if (Word == "attribute") {
        while (!Lex.done() && Lex.take() != ")") {
        }
      } else if (Word == "v2" || Word == "v4") {
        Lanes = Word[1] - '0';
      } else if (widthOfType(Word)) {
        V.Type = Word;
      }
    }
    V.Size = Lanes * widthOfType(V.Type) / 8;
    return V;
  }

  Expected<const Variable *> parseDeclarator(Variable V) {
    V.Name = Lex.take();
    while (Lex.accept("[")) {
      uint64_t Count = 0;
      if (!Lex.peek().getAsInteger(0, Count))
        Lex.take();
      V.Size *= Count;
      FPIN_CHECK(expect("]"));
    }
    if (Lex.accept("="))
      while (!Lex.done() && Lex.peek() != ";")
        V.Initialiser.push_back(Lex.take());
    return &M.Variables.emplace_back(std::move(V));
  }

  Error parseVariables(StringMap<const Variable *> &Into, bool External) {
    FPIN_TRY(Head, parseDeclarationHead());
    Head.External = External;
    do {
      FPIN_TRY(V, parseDeclarator(Head));
      Into[V->Name] = V;
    } while (Lex.accept(","));
    return expect(";");
  }

  Error parseParameters(std::vector<const Variable *> &Into) {
    if (!Lex.accept("("))
      return Error::success();
    while (!Lex.accept(")")) {
      if (!Lex.peek().starts_with("."))
        return unexpected();
      FPIN_TRY(Head, parseDeclarationHead());
      FPIN_TRY(V, parseDeclarator(Head));
      Into.push_back(V);
      Lex.accept(",");
    }
    return Error::success();
  }

  Error parseFunction(bool Visible) {
    Function New;
    New.Visible = Visible;
    New.IsKernel = Lex.take() == ".entry";
    FPIN_CHECK(parseParameters(New.Results));
    New.Name = Lex.take();
    FPIN_CHECK(parseParameters(New.Parameters));
    while (Lex.peek().starts_with(".")) {
      std::vector<uint64_t> &Numbers = New.Attributes[Lex.take().drop_front()];
      while (!Lex.done() && isDigit(Lex.peek()[0])) {
        Numbers.push_back(takeSmallNumber());
        Lex.accept(",");
      }
    }
    Function *&Slot = M.FunctionsByName[New.Name];
    if (!Slot)
      Slot = &M.Functions.emplace_back();
    if (Lex.accept(";")) {
      if (!Slot->Defined)
        *Slot = std::move(New);
      return Error::success();
    }
    New.Defined = true;
    F = &(*Slot = std::move(New));

    // One odd function must not cost the others their verdicts.
    Lexer AtBody = Lex;
    if (Error Failure = parseBody()) {
      F->Unreadable = toString(std::move(Failure));
      F->Instructions.clear();
      Lex = AtBody;
      FPIN_CHECK(expect("{"));
      for (int Depth = 1; Depth;) {
        if (Lex.done())
          return unexpected();
        Depth += (Lex.peek() == "{") - (Lex.peek() == "}");
        Lex.take();
      }
    }
    return Error::success();
  }

  Error parseBody() {
    FPIN_CHECK(expect("{"));
    Scopes.assign(1, Scope());
    CurrentFrame.reset();
    for (const Variable *V :
         concat<const Variable *>(F->Parameters, F->Results))
      Scopes[0].Variables[V->Name] = V;
    std::vector<unsigned> ScopeOfInstruction;
    for (std::optional<unsigned> In = 0; In;) {
      if (Lex.accept("{")) {
        Scopes.emplace_back().Parent = In;
        In = Scopes.size() - 1;
      } else if (Lex.accept("}")) {
        In = Scopes[*In].Parent;
      } else {
        FPIN_CHECK(parseStatement(*In));
        ScopeOfInstruction.resize(F->Instructions.size(), *In);
      }
    }
    for (auto [I, In] : zip(F->Instructions, ScopeOfInstruction))
      if (I.is(Opcode::Bra, Opcode::Brx))
        FPIN_CHECK(resolveTargets(I, In));
    return Error::success();
  }

  Error parseStatement(unsigned In) {
    StringRef First = Lex.peek();
    if (Lex.accept(";"))
      return Error::success();
    if (First == ".loc") {
      parseLocation();
      return Error::success();
    }
    if (First == ".pragma") {
      takeStatement();
      return Error::success();
    }
    if (First == ".reg" || First.starts_with(".reg."))
      return parseRegisters(Scopes[In]);
    if (isStateSpace(First))
      return parseVariables(Scopes[In].Variables, /*External=*/false);
    if (Lex.done() || First.starts_with("."))
      return unexpected();

    Instruction I;
    I.Text.Begin = Lex.offset();
    I.Line = Lex.line();
    I.SourceFrame = CurrentFrame;
    if (Lex.accept("@")) {
      FPIN_TRY(Guard, parseOperand(In));
      I.Guard = std::move(Guard);
    }
    I.Mnemonic = Lex.take();
    if (Lex.accept(":")) {
      if (Lex.accept(".branchtargets"))
        Scopes[In].BranchTables[I.Mnemonic] = takeStatement();
      else if (Lex.accept(".callprototype") || Lex.accept(".calltargets"))
        takeStatement();
      else
        Scopes[In].Labels[I.Mnemonic] = F->Instructions.size();
      return Error::success();
    }
    splitMnemonic(I);
    FPIN_CHECK(parseOperands(In, ";", I.Operands));
    I.Text.End = Lex.offset() + 1;
    Lex.take();
    F->Instructions.push_back(std::move(I));
    return Error::success();
  }

  Error parseRegisters(Scope &In) {
    StringRef Type = Lex.take();
    if (Type == ".reg")
      Type = Lex.take();
    unsigned Width = widthOfType(Type.rsplit('.').second);
    if (!Width || Type.contains(".v"))
      return unexpected();
    do {
      StringRef Name = Lex.take();
      if (Lex.accept("<")) {
        In.Families[Name] = {Width, takeSmallNumber()};
        FPIN_CHECK(expect(">"));
      } else {
        In.Registers[Name] = F->Registers.size();
        F->Registers.push_back({Name.str(), Width});
      }
    } while (Lex.accept(","));
    return expect(";");
  }

  /// Stops before \p Closer.
  Error parseOperands(unsigned In, StringRef Closer,
                      std::vector<Operand> &Into) {
    while (Lex.peek() != Closer) {
      if (!Into.empty())
        FPIN_CHECK(expect(","));
      FPIN_TRY(Next, parseOperand(In));
      Into.push_back(std::move(Next));
    }
    return Error::success();
  }

  Expected<Operand> parseOperand(unsigned In) {
    constexpr unsigned MaxNesting = 8;
    if (Nesting == MaxNesting)
      return unexpected();
    ++Nesting;
    Expected<Operand> First = parsePrimary(In);
    if (First && Lex.accept("|")) {
      Expected<Operand> Second = parseOperand(In);
      if (!Second) {
        First = Second.takeError();
      } else {
        Operand Pair;
        Pair.Kind = Operand::List;
        Pair.Items = {std::move(*First), std::move(*Second)};
        *First = std::move(Pair);
      }
    }
    --Nesting;
    return First;
  }

  Expected<Operand> parsePrimary(unsigned In) {
    Operand Result;
    Result.Negated = Lex.accept("!");
    StringRef Token = Lex.peek();
    if (size_t Bracket = StringRef("{([").find(Token);
        Token.size() == 1 && Bracket != StringRef::npos) {
      Lex.take();
      FPIN_CHECK(
          parseOperands(In, StringRef("})]").substr(Bracket, 1), Result.Items));
      Lex.take();
      Result.Kind = Token == "[" ? Operand::Address : Operand::List;
      if (Token == "[" && Result.Items.size() == 1)
        Result.Value = std::exchange(Offset, 0);
      return Result;
    }
    if (Token.starts_with_insensitive("0f") ||
        Token.starts_with_insensitive("0d")) {
      if (Token.drop_front(2).getAsInteger(16, Result.Value))
        return unexpected();
      Result.Kind =
          toLower(Token[1]) == 'f' ? Operand::Float32 : Operand::Float64;
      Lex.take();
      return Result;
    }
    if (double Decimal = 0; Token.contains('.') && isDigit(Token[0]) &&
                            !Token.getAsDouble(Decimal)) {
      Result.Kind = Operand::Float64;
      Result.Value = bit_cast<uint64_t>(Decimal);
      Lex.take();
      return Result;
    }
    if (Token == "-" || (!Token.empty() && isDigit(Token[0]))) {
      FPIN_TRY(Number, parseNumber());
      Result.Kind = Operand::Integer;
      Result.Value = Number;
    } else if (Token.empty() || !isWordCharacter(Token[0])) {
      return unexpected();
    } else {
      resolveName(Lex.take(), In, Result);
    }
    if (Lex.accept("+") || Lex.peek() == "-") {
      FPIN_TRY(Number, parseNumber());
      if (Result.Kind != Operand::Register)
        Result.Value += Number;
      else if (Lex.peek() == "]" && Nesting == 2)
        Offset = Number;
      else
        return unexpected();
    }
    return Result;
  }

  void resolveName(StringRef Name, unsigned From, Operand &Result) {
    Result.Name = Name;
    if (Name == "_")
      return;
    StringRef Family = Name.rtrim("0123456789");
    uint64_t Member = 0;
    bool Numbered = !Name.drop_front(Family.size()).getAsInteger(10, Member);
    for (std::optional<unsigned> In = From; In; In = Scopes[*In].Parent) {
      Scope &S = Scopes[*In];
      auto [Width, Count] = S.Families.lookup(Family);
      if (Numbered && Member < Count &&
          S.Registers.try_emplace(Name, F->Registers.size()).second)
        F->Registers.push_back({Name.str(), Width});
      if (auto It = S.Registers.find(Name); It != S.Registers.end()) {
        Result.Kind = Operand::Register;
        Result.Value = It->second;
        return;
      }
      Result.Var = S.Variables.lookup(Name);
      if (Result.Var)
        break;
    }
    Result.Kind = Operand::Symbol;
    if (!Result.Var)
      Result.Var = M.Globals.lookup(Name);
  }

  /// Turns the last operand into a label, or `brx`'s into a list of them.
  Error resolveTargets(Instruction &I, unsigned From) {
    auto Resolve = [&](StringRef Name, Operand &Target) -> Error {
      for (std::optional<unsigned> In = From; In; In = Scopes[*In].Parent)
        if (Scopes[*In].Labels.contains(Name)) {
          Target.Kind = Operand::Label;
          Target.Value = Scopes[*In].Labels[Name];
          return Error::success();
        }
      return fail("PTX line " + Twine(I.Line) + ": unknown label " + Name);
    };
    if (I.Operands.size() != (I.is(Opcode::Bra) ? 1 : 2))
      return fail("PTX line " + Twine(I.Line) + ": malformed branch");
    Operand &Last = I.Operands.back();
    if (I.is(Opcode::Bra))
      return Resolve(Last.Name, Last);
    Last.Kind = Operand::List;
    Last.Items.clear();
    for (std::optional<unsigned> In = From; In && Last.Items.empty();
         In = Scopes[*In].Parent)
      for (StringRef Name : Scopes[*In].BranchTables.lookup(Last.Name))
        if (Name != ",")
          FPIN_CHECK(Resolve(Name, Last.Items.emplace_back()));
    return Last.Items.empty()
               ? fail("PTX line " + Twine(I.Line) + ": unknown branch table")
               : Error::success();
  }

  Module &M;
  Lexer Lex;
  Function *F = nullptr;
  std::deque<Scope> Scopes;
  std::map<std::array<unsigned, 3>, unsigned> LastFrameAt;
  std::optional<unsigned> CurrentFrame;
  unsigned Nesting = 0;
  /// The displacement that followed a register in the address being read.
  uint64_t Offset = 0;
};

} // namespace

Expected<std::unique_ptr<Module>> Module::parse(std::string Text) {
  auto M = std::make_unique<Module>();
  M->Text = std::move(Text);
  FPIN_CHECK(Parser(*M).parseModule());
  return M;
}

std::vector<Position> Module::positionsOf(const Instruction &I) const {
  std::vector<Position> Positions;
  for (std::optional<unsigned> At = I.SourceFrame; At; At = Frames[*At].Caller)
    if (const Frame &Here = Frames[*At]; Here.Line)
      Positions.push_back({Files.lookup(Here.File), Here.Line, Here.Column});
  return Positions;
}

unsigned widthOfType(StringRef Type) {
  return StringSwitch<unsigned>(Type)
      .Case("pred", 1)
      .Cases({"b8", "u8", "s8"}, 8)
      .Cases({"b16", "u16", "s16", "f16", "bf16", "e4m3x2", "e5m2x2"}, 16)
      .Cases({"b32", "u32", "s32", "f32", "tf32"}, 32)
      .Cases({"f16x2", "bf16x2", "u16x2", "s16x2"}, 32)
      .Cases({"b64", "u64", "s64", "f64", "f32x2"}, 64)
      .Case("b128", 128)
      .Default(0);
}

std::string oneStatementPerLine(StringRef Text) {
  std::string Result;
  Result.reserve(Text.size());
  while (!Text.empty()) {
    StringRef Part = Text.take_front(std::max<size_t>(opaqueLength(Text), 1));
    Result += Part;
    Text = Text.drop_front(Part.size());
    if (Part == ";" && !Text.starts_with("\n"))
      Result += '\n';
  }
  return Result;
}

std::string stableName(StringRef Name) { return bundle::stableName(Name); }

} // namespace fpin::ptx
