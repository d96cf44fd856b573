#include "support/Formula.h"
#include "support/Source.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace fpin {
namespace {

/// With how tightly each binds. Longer ones come before their prefixes.
constexpr std::array<std::pair<StringLiteral, unsigned>, 13> Operators{
    {{"<<", 3},
     {">>", 3},
     {"<=", 2},
     {">=", 2},
     {"==", 1},
     {"!=", 1},
     {"<", 2},
     {">", 2},
     {"+", 4},
     {"-", 4},
     {"*", 5},
     {"/", 5},
     {"%", 5}}};

class Evaluator {
public:
  Evaluator(StringRef Formula, const Sizes &Known)
      : Rest(Formula), Known(Known) {}

  int64_t whole() {
    int64_t Value = choice();
    return Rest.trim().empty() ? Value
                               : refuse("unexpected '" + Rest.trim() + "'");
  }

  std::string Problem;

private:
  int64_t refuse(const Twine &Why) {
    if (Problem.empty())
      Problem = Why.str();
    Rest = "";
    return 1;
  }
  bool take(StringRef Token) {
    return (Rest = Rest.ltrim()).consume_front(Token);
  }
  void need(StringRef Token) {
    if (!take(Token))
      refuse("'" + Token + "' is missing");
  }

  int64_t choice() {
    int64_t Test = binary(1);
    if (!take("?"))
      return Test;
    int64_t Then = choice();
    need(":");
    int64_t Else = choice();
    return Test ? Then : Else;
  }

  int64_t binary(unsigned Least) {
    int64_t Left = atom();
    while (true) {
      const auto *Op = find_if(Operators, [&](const auto &Each) {
        return Rest.ltrim().starts_with(Each.first);
      });
      if (Op == Operators.end() || Op->second < Least)
        return Left;
      take(Op->first);
      Left = apply(Op->first, Left, binary(Op->second + 1));
    }
  }

  int64_t apply(StringRef Op, int64_t A, int64_t B) {
    int64_t Result = 0;
    if (Op == "/" || Op == "%")
      return B <= 0      ? refuse("a divisor is not positive")
             : Op == "/" ? A / B
                         : A % B;
    if (Op == "<<" || Op == ">>")
      return B < 0 || B > 62 ? refuse("a shift is out of range")
             : Op == "<<"    ? apply("*", A, int64_t(1) << B)
                             : A >> B;
    if (Op == "+" || Op == "-" || Op == "*")
      return (Op == "+"   ? AddOverflow(A, B, Result)
              : Op == "-" ? SubOverflow(A, B, Result)
                          : MulOverflow(A, B, Result))
                 ? refuse("it overflows")
                 : Result;
    return Op == "!=" ? A != B : Op.contains(A < B ? '<' : A > B ? '>' : '=');
  }

  int64_t atom() {
    if (take("-"))
      return apply("-", 0, atom());
    if (take("(")) {
      int64_t Value = choice();
      need(")");
      return Value;
    }
    StringRef Word = Rest.take_while(isNameCharacter);
    Rest = Rest.drop_front(Word.size());
    if (int64_t Number = 0;
        !Word.getAsInteger(Word.starts_with("0x") ? 0 : 10, Number))
      return Number;
    if ((Word == "min" || Word == "max") && take("(")) {
      int64_t A = choice();
      need(",");
      int64_t B = choice();
      need(")");
      return Word == "min" ? std::min(A, B) : std::max(A, B);
    }
    auto It = Known.find(Word.str());
    return It != Known.end() ? It->second
           : Word.empty()    ? refuse("a number or a name is missing")
                             : refuse("'" + Word + "' is no size");
  }

  StringRef Rest;
  const Sizes &Known;
};

} // namespace

Expected<int64_t> evaluate(StringRef Formula, const Sizes &Known) {
  // This also bounds the recursion.
  constexpr size_t MaxLength = 2000;
  if (Formula.size() > MaxLength)
    return fail("a formula may have " + Twine(MaxLength) + " characters");
  Evaluator Reader(Formula, Known);
  int64_t Value = Reader.whole();
  if (!Reader.Problem.empty())
    return fail("in `" + Formula + "`, " + Reader.Problem);
  return Value;
}

std::vector<std::string> namesIn(StringRef Formula) {
  std::vector<std::string> Names;
  while (!(Formula = Formula.drop_until(isNameCharacter)).empty()) {
    StringRef Word = Formula.take_while(isNameCharacter);
    Formula = Formula.drop_front(Word.size());
    if (!isDigit(Word[0]) && !Formula.starts_with("("))
      Names.push_back(Word.str());
  }
  return Names;
}

} // namespace fpin
