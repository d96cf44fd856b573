#include "matchers/triton/TritonMatcher.h"
#include "support/Python.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/DJB.h"

using namespace llvm;

namespace fpin {
namespace {

unsigned numberIn(const json::Value &Item) {
  return Item.getAsInteger().value_or(0);
}

unsigned numberAt(const json::Object &Fields, StringRef Key) {
  return Fields.getInteger(Key).value_or(0);
}

Span spanIn(const json::Value *Item) {
  const json::Array *Ends = Item ? Item->getAsArray() : nullptr;
  return Ends && Ends->size() == 2
             ? Span{numberIn(Ends->front()), numberIn(Ends->back())}
             : Span();
}

Span spanAt(const json::Object &Fields, StringRef Key) {
  return spanIn(Fields.get(Key));
}

/// The index of the word at \p Key.
template <typename Enum>
Enum wordAt(const json::Object &Fields, StringRef Key,
            ArrayRef<StringRef> Words) {
  const StringRef *It = find(Words, textAt(Fields, Key));
  assert(It != Words.end() && "the two sides of the matcher disagree");
  return static_cast<Enum>(It - Words.begin());
}

Scalars typesIn(const json::Object &Fields) {
  Scalars Types;
  for (const std::string &Name : textsAt(Fields, "types"))
    if (Name != "block")
      Types.insert(StringSwitch<Scalar>(Name)
                       .Case("fp32", Scalar::Float)
                       .Case("fp64", Scalar::Double)
                       .Case("fp16", Scalar::Half)
                       .Case("bf16", Scalar::BFloat)
                       .Case("constant", Scalar::Other)
                       .Default(Scalar::Integer));
  return Types;
}

Operand readOperand(const json::Object &Fields) {
  Operand Result;
  Result.Text = spanAt(Fields, "text");
  Result.Bare = spanAt(Fields, "bare");
  Result.Binding = wordAt<Operand::BindingType>(Fields, "binding",
                                                {"postfix", "prefix", "infix"});
  Result.Types = typesIn(Fields);
  Result.Literal = Fields.getNumber("literal");
  Result.Borrowed = textAt(Fields, "borrowed");
  Result.IsSimple = Fields.getBoolean("simple") == true;
  Result.IsIntact = Fields.getBoolean("intact") == true;
  Result.IsIntactIfRemoved = Fields.getBoolean("intact_if_removed") == true;
  Result.IsAlwaysScalar = Fields.getBoolean("scalar") == true;
  Result.Role = textAt(Fields, "role");
  Result.IsBlock = is_contained(textsAt(Fields, "types"), "block");
  return Result;
}

/// \p Instance is the key of the build that it was found in.
Origin readOrigin(const json::Object &Fields, unsigned Instance) {
  Origin Result;
  Result.Kind = wordAt<Origin::KindType>(
      Fields, "kind",
      {"product", "quotient", "sigmoid", "cast", "where", "index", "move",
       "merge", "split", "negate", "variable", "definition", "fork", "arm",
       "parameter", "argument", "result"});
  for (const json::Value &Part : itemsAt(Fields, "parts"))
    Result.Parts.push_back(readOperand(fieldsIn(Part)));
  for (const json::Value &Inner : itemsAt(Fields, "inner"))
    Result.Inner.push_back(readOrigin(fieldsIn(Inner), Instance));
  Result.Name = textAt(Fields, "name");
  Result.Axes = textAt(Fields, "axes");
  Result.FirstPass = textAt(Fields, "first_pass");
  Result.ReadAt = numberAt(Fields, "read_at");
  Result.Statement = spanAt(Fields, "statement");
  for (const json::Value &Reader : itemsAt(Fields, "readers"))
    Result.Readers.push_back(numberIn(Reader));
  Result.IsRemovable = Fields.getBoolean("removable") == true;
  Result.SharesLine = Fields.getBoolean("shares_line") == true;
  Result.FillsBlock = Fields.getBoolean("fills_block") == true;
  for (const json::Value &Arm : itemsAt(Fields, "later_arms"))
    Result.LaterArms.push_back(spanIn(&Arm));
  if (const json::Object *Sum = Fields.getObject("sum"))
    Result.Sum = {numberAt(*Sum, "statement_end"), spanAt(*Sum, "assigned"),
                  textAt(*Sum, "name"), textAt(*Sum, "guard")};
  Result.Branching = numberAt(Fields, "branching");
  Result.Test = textAt(Fields, "test");
  if (Fields.getBoolean("live") == true)
    Result.TakenIn = {Instance};
  if (const json::Object *Call = Fields.getObject("crossing"))
    Result.Crossing = {
        textAt(*Call, "parameter"),       numberAt(*Call, "parameters_end"),
        numberAt(*Call, "arguments_end"), spanAt(*Call, "call"),
        spanAt(*Call, "targets"),         spanAt(*Call, "return"),
        spanAt(*Call, "returned"),        numberAt(*Call, "element")};
  return Result;
}

Reason readObstacle(const json::Object &Fields) {
  const json::Object *Found = Fields.getObject("obstacle");
  if (!Found)
    return {};
  Reason Why{causeOf(textAt(*Found, "code")), textAt(*Found, "message")};
  assert(Why && "the two sides of the matcher disagree");
  return Why;
}

BlockPointer readBlockPointer(const json::Object &Described) {
  BlockPointer Result{.Variable = textAt(Described, "variable"),
                      .Stem = textAt(Described, "stem"),
                      .Taken = textsAt(Described, "taken"),
                      .Obstacle = readObstacle(Described)};
  for (const json::Value &Item : itemsAt(Described, "makes")) {
    const json::Object &Own = fieldsIn(Item);
    Result.Makes.push_back({spanAt(Own, "statement"), spanAt(Own, "text"),
                            textAt(Own, "base"), textsAt(Own, "shape"),
                            textsAt(Own, "strides"), textsAt(Own, "offsets"),
                            textsAt(Own, "sizes"), textsAt(Own, "comments")});
  }
  Result.IsPassed = Described.getBoolean("passed") == true;
  for (const json::Value &Item : itemsAt(Described, "additions")) {
    const json::Object &Own = fieldsIn(Item);
    Result.Additions.push_back({numberAt(Own, "at"), textAt(Own, "text"),
                                Own.getInteger("dimension")});
  }
  append_range(Result.Carried,
               map_range(itemsAt(Described, "carried"), numberIn));
  for (const json::Value &Item : itemsAt(Described, "others"))
    Result.Others.push_back(readBlockPointer(fieldsIn(Item)));
  append_range(Result.Types, map_range(itemsAt(Described, "types"), numberIn));
  for (const json::Value &Item : itemsAt(Described, "advances"))
    Result.Advances.push_back({spanAt(fieldsIn(Item), "statement"),
                               textsAt(fieldsIn(Item), "steps")});
  for (const json::Value &Item : itemsAt(Described, "accesses")) {
    const json::Object &Own = fieldsIn(Item);
    auto KeywordAt =
        [&](StringRef Key) -> std::optional<BlockPointer::Keyword> {
      if (const json::Object *Found = Own.getObject(Key))
        return {{spanAt(*Found, "text"), spanAt(*Found, "with_comma")}};
      return std::nullopt;
    };
    auto Checked = map_range(itemsAt(Own, "checked"), numberIn);
    Result.Accesses.push_back({spanAt(Own, "statement"),
                               spanAt(Own, "pointer"),
                               {Checked.begin(), Checked.end()},
                               textAt(Own, "padding"),
                               KeywordAt("boundary_check"),
                               KeywordAt("padding_option")});
  }
  return Result;
}

void readTests(const json::Object &Described, EnclosingFunction &Into) {
  std::vector<TemplateValue> Values;
  for (const json::Value &Item : itemsAt(Described, "tests")) {
    const json::Object &Test = fieldsIn(Item);
    std::string Name = textAt(Test, "name"), Value = textAt(Test, "value");
    std::optional<int64_t> Number = Test.getInteger("number");
    Values.push_back({Number.value_or(djbHash(Value)),
                      Value == "True"    ? Name
                      : Value == "False" ? "not " + Name
                                         : Name + " == " + Value,
                      Number.has_value()});
    Into.Parameters.push_back(Name);
  }
  Into.Instances[instanceKey(Values)] = Values;
}

} // namespace

Site readTritonSite(const json::Object &Described) {
  Site S;
  Span Place = spanAt(Described, "position");
  S.Where = {textAt(Described, "file"), Place.Begin, Place.End};
  S.Offset = numberAt(Described, "offset");
  S.Text = spanAt(Described, "text");
  S.Parenthesised = spanAt(Described, "parenthesised");
  S.Subtracts = Described.getBoolean("subtracts") == true;
  S.Compound = Described.getBoolean("compound") == true;
  S.Types = typesIn(Described);
  readTests(Described, S.Function);
  TritonSite &Own = S.Triton.emplace();
  Own.Form = wordAt<TritonSite::FormType>(
      Described, "form",
      {"operator", "negation", "sum", "cumsum", "softmax", "library",
       "sum_of_products", "softmax_of_products", "promotion"});
  Own.ChangeInRelease = textAt(Described, "change_in_release");
  Own.Callee = textAt(Described, "callee");
  Own.Arguments = textsAt(Described, "arguments");
  Own.Function = textAt(Described, "function");
  Own.Language = textAt(Described, "language");
  Own.StatementAt = numberAt(Described, "statement_at");
  Own.ImportAt = numberAt(Described, "import_at");
  for (const json::Value &Item : itemsAt(Described, "operands")) {
    const json::Object &Fields = fieldsIn(Item);
    unsigned Side = numberAt(Fields, "side");
    S.Operands[Side] = readOperand(Fields);
    Own.KeepsType[Side] = Fields.getBoolean("keeps_type") == true;
    Own.IsAccumulator[Side] = Fields.getBoolean("accumulator") == true;
    if (const json::Object *Found = Fields.getObject("origin"))
      Own.Origins[Side] =
          readOrigin(*Found, S.Function.Instances.begin()->first);
    S.Obstacles[Side] = readObstacle(Fields);
  }
  if (const json::Object *Found = Described.getObject("block_pointer"))
    Own.Block = readBlockPointer(*Found);
  if (std::optional<int64_t> Number = Described.getInteger("pattern")) {
    S.Kind = Site::Matched;
    S.Match.emplace(Site::MatchType()).Number = *Number;
    for (const json::Value &Part : itemsAt(Described, "parts"))
      S.Match->Parts.emplace_back(textAt(fieldsIn(Part), "name"),
                                  readOperand(fieldsIn(Part)));
  }
  return S;
}

HostLaunch readTritonLaunch(const json::Object &Described) {
  auto StepIn = [](const json::Object &Fields) {
    return HostStep{textAt(Fields, "meaning"),
                    {textAt(Fields, "file"), numberAt(Fields, "line"), 1},
                    textAt(Fields, "text")};
  };
  HostStep Line = StepIn(Described);
  std::vector<std::string> Kernels = textsAt(Described, "kernels");
  HostLaunch Launch{{Kernels.begin(), Kernels.end()},
                    textAt(Described, "host"),
                    Described.getBoolean("indirect") == true,
                    Line.Where,
                    Line.Text};
  Launch.IsMoot = Described.getBoolean("moot") == true;
  if (const json::Object *Doubt = Described.getObject("doubt"))
    Launch.Doubt = {StepIn(*Doubt).Where, textsAt(*Doubt, "code")};
  for (const json::Value &Item : itemsAt(Described, "settings")) {
    const json::Object &Fields = fieldsIn(Item);
    LaunchSetting &Setting = Launch.Settings.emplace_back(
        LaunchSetting{textAt(Fields, "name"),
                      textAt(Fields, "meaning"),
                      textAt(Fields, "shown"),
                      {},
                      textAt(Fields, "part"),
                      textAt(Fields, "key"),
                      textAt(Fields, "constant"),
                      Fields.getBoolean("read_back") == true});
    for (const json::Value &Step : itemsAt(Fields, "steps"))
      Setting.Steps.push_back(StepIn(fieldsIn(Step)));
  }
  return Launch;
}

} // namespace fpin
