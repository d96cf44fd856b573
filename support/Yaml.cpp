#include "support/Yaml.h"
#include "support/Files.h"
#include "support/Source.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;

namespace fpin {
namespace {

class Reader {
public:
  explicit Reader(std::string Name) : Name(std::move(Name)) {
    Sources.setDiagHandler(
        [](const SMDiagnostic &Said, void *Self) {
          static_cast<Reader *>(Self)->note(Said.getLineNo(),
                                            Said.getMessage());
        },
        this);
  }

  Expected<YamlNode> read(StringRef Text) {
    yaml::Stream Documents(Text, Sources, /*ShowColors=*/false);
    YamlNode Root{YamlNode::Null, Name + ":1"};
    unsigned Count = 0;
    for (yaml::Document &Each : Documents)
      if (Count++)
        note(1, "it has more than one document");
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
  FPIN_TRY(Text, readFile(Path));
  FPIN_TRY(Root, Reader(displayPath(Path)).read(Text));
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
