#include "support/Yaml.h"
#include "support/Encoding.h"
#include "support/Files.h"
#include "support/Source.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;

namespace fpin {
namespace {

constexpr StringLiteral NoBreakSpace = "\xC2\xA0";
constexpr StringLiteral NoBreakFault =
    "it has a no-break space (U+00A0); YAML needs plain spaces";
constexpr StringLiteral TabFault =
    "it is indented with a tab; YAML needs spaces";

/// What is wrong with the blanks of \p Line that an editor does not show.
StringRef hiddenFaultIn(StringRef Line) {
  StringRef Code = Line.split(" #").first;
  if (Code.trim().empty() || Code.ltrim().starts_with("#"))
    return "";
  if (Code.contains(NoBreakSpace))
    return NoBreakFault;
  return indentationAt(Code, 0).contains('\t') ? StringRef(TabFault) : "";
}

class Reader {
public:
  Reader(std::string Name, StringRef Text) : Name(std::move(Name)), Text(Text) {
    Sources.setDiagHandler(
        [](const SMDiagnostic &Said, void *Self) {
          static_cast<Reader *>(Self)->noteSyntax(Said.getLineNo(),
                                                  Said.getMessage());
        },
        this);
  }

  Expected<YamlNode> read() {
    yaml::Stream Documents(Text, Sources, /*ShowColors=*/false);
    YamlNode Root{YamlNode::Null, Name + ":1"};
    unsigned Count = 0;
    for (yaml::Document &Each : Documents)
      if (Count++)
        noteSyntax(1, "it has more than one document");
      else
        Root = convert(Each.getRoot(), 1, 0);
    if (!Problem.empty())
      return fail(Problem);
    return Root;
  }

private:
  void note(unsigned Line, const Twine &Message) {
    if (Problem.empty())
      Problem = (Name + ":" + Twine(Line) + ": " + Message).str();
  }

  /// The parser may notice a wrong blank only on a later line.
  void noteSyntax(unsigned At, StringRef Message) {
    std::string Earlier;
    SmallVector<StringRef> Lines;
    Text.split(Lines, '\n');
    for (auto [Index, Line] : enumerate(Lines)) {
      std::string Fault = hiddenFaultIn(Line).str();
      if (Index + 1 == At)
        return note(At, Fault.empty() ? Message.str() + Earlier : Fault);
      if (!Fault.empty())
        Earlier = " (see line " + utostr(Index + 1) + ": " + Fault + ")";
    }
    note(At, Message + Earlier);
  }

  /// Finds the blanks that silently make a value of what looks like more.
  void checkBlanks(StringRef Raw) {
    if (Raw.empty() || Raw.starts_with("\"") || Raw.starts_with("'"))
      return;
    size_t Start = Raw.begin() - Text.begin();
    auto Note = [&](size_t At, StringRef Fault) {
      note(Text.take_front(Start + At).count('\n') + 1, Fault);
    };
    // A tab counts as one column, so the next item seems to continue this one.
    if (Raw.contains('\n') && indentationAt(Text, Start).contains('\t'))
      Note(0, TabFault);
    // A no-break space is a letter, which does no harm between two words.
    for (size_t At = Raw.find(NoBreakSpace); At != StringRef::npos;
         At = Raw.find(NoBreakSpace, At + 1))
      if (StringRef After = Raw.substr(At + NoBreakSpace.size());
          At == 0 || After.empty() ||
          StringRef(" \n:-").contains(Raw[At - 1]) ||
          StringRef("#-").contains(After[0]))
        Note(At, NoBreakFault);
  }

  unsigned lineOf(const yaml::Node *N, unsigned Otherwise) const {
    SMLoc Start = N ? N->getSourceRange().Start : SMLoc();
    return Sources.FindBufferContainingLoc(Start)
               ? Sources.FindLineNumber(Start)
               : Otherwise;
  }

  YamlNode convert(yaml::Node *N, unsigned Line, unsigned Depth) {
    constexpr unsigned MaxDepth = 32;
    YamlNode Result{YamlNode::Null, Name + ":" + std::to_string(Line)};
    SmallString<64> Storage;
    if (Depth > MaxDepth || isa_and_present<yaml::AliasNode>(N)) {
      note(Line, Depth > MaxDepth ? "it nests too deeply"
                                  : "aliases are not supported");
    } else if (auto *Plain = dyn_cast_or_null<yaml::ScalarNode>(N)) {
      checkBlanks(Plain->getRawValue().rtrim());
      Result.Text = Plain->getValue(Storage);
      if (!is_contained({"null", "~"}, Plain->getRawValue()))
        Result.Kind = YamlNode::Scalar;
    } else if (auto *Block = dyn_cast_or_null<yaml::BlockScalarNode>(N)) {
      Result.Text = Block->getValue().trim();
      Result.Kind = YamlNode::Scalar;
    } else if (auto *List = dyn_cast_or_null<yaml::SequenceNode>(N)) {
      Result.Kind = YamlNode::List;
      for (yaml::Node &Item : *List)
        Result.Items.push_back(convert(&Item, lineOf(&Item, Line), Depth + 1));
    } else if (auto *Map = dyn_cast_or_null<yaml::MappingNode>(N)) {
      Result.Kind = YamlNode::Map;
      for (yaml::KeyValueNode &Entry : *Map) {
        unsigned At = lineOf(Entry.getKey(), Line);
        std::string Key = convert(Entry.getKey(), At, Depth + 1).Text;
        if (Result.find(Key))
          note(At, "'" + Key + "' is given twice");
        Result.Items.push_back(convert(Entry.getValue(), At, Depth + 1));
        Result.Items.back().Key = Key;
      }
    }
    return Result;
  }

  std::string Name, Problem;
  StringRef Text;
  SourceMgr Sources;
};

} // namespace

const YamlNode *YamlNode::find(StringRef Name) const {
  auto It =
      find_if(Items, [&](const YamlNode &Item) { return Item.Key == Name; });
  return Kind != Map || It == Items.end() ? nullptr : &*It;
}

Error YamlNode::expect(KindType Wanted) const {
  if (Kind == Wanted)
    return Error::success();
  return complain(
      (Key.empty() ? "this" : "'" + Key + "'") + " must be " +
      std::array{"empty", "a single value", "a list", "a map"}[Wanted]);
}

Expected<const YamlNode &> YamlNode::need(StringRef Name,
                                          KindType Wanted) const {
  const YamlNode *Found = find(Name);
  if (!Found)
    return complain("'" + Name + "' is missing");
  FPIN_CHECK(Found->expect(Wanted));
  return *Found;
}

Error YamlNode::allowOnly(ArrayRef<StringRef> Names) const {
  FPIN_CHECK(expect(Map));
  for (const YamlNode &Item : Items)
    if (!is_contained(Names, Item.Key))
      return Item.complain("unknown key '" + Item.Key + "'" +
                           (Names.empty()
                                ? ""
                                : "; the nearest is '" +
                                      nearestTo(Item.Key, Names).str() + "'"));
  return Error::success();
}

Expected<YamlNode> readYaml(const std::string &Path, unsigned Version,
                            bool MayLackVersion) {
  FPIN_TRY(Text, readTypedFile(Path));
  FPIN_TRY(Root, Reader(displayPath(Path), Text).read());
  if (MayLackVersion && Root.Kind == YamlNode::Null)
    Root.Kind = YamlNode::Map;
  FPIN_CHECK(Root.expect(YamlNode::Map));
  if (MayLackVersion && !Root.find("version"))
    return std::move(Root);
  FPIN_TRY(Given, Root.need("version", YamlNode::Scalar));
  if (Given.Text != std::to_string(Version))
    return Given.complain("this fpin reads version " + Twine(Version) +
                          ", not " + Given.Text);
  return std::move(Root);
}

} // namespace fpin
