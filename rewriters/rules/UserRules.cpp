#include "rewriters/rules/UserRules.h"
#include "matchers/cuda/CudaMatcher.h"
#include "rewriters/Expression.h"
#include "rewriters/rules/BuiltInRules.h"
#include "support/Yaml.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {
namespace {

constexpr unsigned RuleFileVersion = 1;

struct UserRule {
  std::string Name, Message, Replacement;
  Pattern Wanted;
};

/// Texts, and between each two the name of a placeholder.
SmallVector<StringRef> piecesOf(StringRef Template) {
  SmallVector<StringRef> Pieces;
  for (size_t At = 0; (At = Template.find('$')) != StringRef::npos;) {
    StringRef Name = Template.substr(At + 1).take_while(isNameCharacter);
    Pieces.append({Template.take_front(At), Name});
    Template = Template.substr(At + 1 + Name.size());
  }
  Pieces.push_back(Template);
  return Pieces;
}

/// Whether what stands between the two texts needs no parentheses.
bool isSetOff(StringRef Before, StringRef After) {
  Before = Before.rtrim();
  After = After.ltrim(" \t");
  bool Opens = Before.ends_with(" =") || Before.ends_with("return") ||
               (!Before.empty() && StringRef("([,;{").contains(Before.back()));
  return Opens && !After.empty() && StringRef(")],;\r\n").contains(After[0]) &&
         !(StringRef("\r\n").contains(After[0]) && !After.ltrim().empty() &&
           !isNameCharacter(After.ltrim()[0]));
}

/// Whether it has no operator outside its brackets.
bool isPrimary(StringRef Template) {
  int Depth = 0;
  return all_of(Template, [&](char C) {
    Depth += (C == '(' || C == '[') - (C == ')' || C == ']');
    return Depth || isNameCharacter(C) || StringRef("$.:)]").contains(C);
  });
}

Plan decide(const UserRule &R, const Candidate &C) {
  const Site &S = C.Site;
  Plan P = planFor(R.Message);
  P.RuleName = R.Name;
  P.Advice = "change it by hand, and see what that moves with `fpin verify`";
  if (S.InMacro || S.Function.RunsOnHost) {
    P.Obstacle = {
        Cause::RunsOnHost,
        "the host may run it too, and fpin verifies only device code"};
    return P;
  }
  SmallVector<StringRef> Pieces = piecesOf(R.Replacement);
  auto Literal = [&](StringRef Text) {
    SmallVector<StringRef> Parts;
    Text.split(Parts, "tl.");
    return S.Triton && !S.Triton->Language.empty() && hasWord(Text, "tl")
               ? join(Parts, S.Triton->Language + ".")
               : Text.str();
  };
  Snippet Text = Literal(Pieces[0]);
  for (size_t At = 1; At < Pieces.size(); At += 2) {
    const Operand *Part = S.Match->part(Pieces[At]);
    if (!Part) {
      P.Obstacle = {
          Cause::UnboundPlaceholder,
          ("$" + Pieces[At] + " is bound to no expression that is spelled here")
              .str()};
      return P;
    }
    Expression Value(*Part);
    Text += (isSetOff(Pieces[At - 1], Pieces[At + 1]) ? Value.asArgument()
                                                      : Value.asPrimary()) +
            Literal(Pieces[At + 1]);
  }
  if (!isPrimary(R.Replacement) && !isSetOff(C.Source.take_front(S.Text.Begin),
                                             C.Source.drop_front(S.Text.End)))
    Text = "(" + Text + ")";
  P.Choices.push_back({.Edits = {{S.Text, Text}}});
  return P;
}

Expected<UserRule> readRule(const YamlNode &Entry) {
  FPIN_CHECK(
      Entry.allowOnly({"name", "language", "match", "replace", "message"}));
  FPIN_TRY(Name, Entry.need("name", YamlNode::Scalar));
  FPIN_TRY(Written, Entry.need("language", YamlNode::Scalar));
  FPIN_TRY(Match, Entry.need("match", YamlNode::Scalar));
  FPIN_TRY(Replace, Entry.need("replace", YamlNode::Scalar));
  FPIN_TRY(Message, Entry.need("message", YamlNode::Scalar));
  if (Name.Text.empty() ||
      !all_of(Name.Text, [](char C) { return isNameCharacter(C) || C == '-'; }))
    return Name.complain("a name has letters, digits, '-' and '_'");
  if (builtInRule(Name.Text))
    return Name.complain(Name.Text + " is the name of a built-in rule");
  bool IsCuda = Written.Text == "cuda";
  if (!IsCuda && Written.Text != "triton")
    return Written.complain("the language is cuda or triton");
  if (std::string Problem = IsCuda ? problemWithQuery(Match.Text) : "";
      !Problem.empty())
    return Match.complain(Problem);
  SmallVector<StringRef> Used = piecesOf(Replace.Text),
                         Bound = piecesOf(Match.Text);
  for (size_t At = 1; At < Used.size(); At += 2)
    if (IsCuda ? !StringRef(Match.Text)
                      .contains(("bind(\"" + Used[At] + "\")").str())
               : Used[At].empty() || !is_contained(Bound, Used[At]))
      return Replace.complain("the matcher does not bind $" + Used[At]);
  if (Replace.Text.empty() ||
      count(Replace.Text, '(') != count(Replace.Text, ')'))
    return Replace.complain(
        "the replacement is empty, or its parentheses do not pair up");
  return UserRule{Name.Text,
                  Message.Text,
                  Replace.Text,
                  {IsCuda ? Pattern::Query : Pattern::Python, Match.Text,
                   Match.Where, Name.Text}};
}

RuleInfo infoOf(const UserRule &R) {
  return {.Name = R.Name,
          .Summary = "yours, at " + R.Wanted.Origin,
          .Languages = {R.Wanted.Kind == Pattern::Query ? Language::Cuda
                                                        : Language::Triton}};
}

RuleInfo infoOfAll(ArrayRef<UserRule> Rules) {
  RuleInfo All{
      .Name = join(map_range(Rules, [](const UserRule &R) { return R.Name; }),
                   ", "),
      .Languages = {}};
  for (const UserRule &Each : Rules)
    All.Languages.merge(infoOf(Each).Languages);
  return All;
}

/// They share one run, since they have the same builds to compare.
class UserRules : public Rule {
public:
  UserRules(std::vector<UserRule> Given, const RuleSettings &Settings)
      : Rule(infoOfAll(Given),
             {.Agreement = "the result and the original",
              .Kept = {Settings.Reference}},
             Settings),
        Rules(std::move(Given)) {}

  Error findSites(SiteFinder &Build, const FileTexts &Texts) const override {
    return Build.match(
        map_to_vector<4>(Rules, [](const UserRule &R) { return R.Wanted; }),
        Texts);
  }
  std::optional<Plan> plan(const Candidate &C) const override {
    return decide(Rules[C.Site.Match->Number], C);
  }
  std::vector<RuleInfo> members() const override {
    auto All = map_range(Rules, infoOf);
    return {All.begin(), All.end()};
  }

private:
  std::vector<UserRule> Rules;
};

} // namespace

Expected<std::unique_ptr<Rule>> readUserRules(ArrayRef<std::string> Paths,
                                              ArrayRef<std::string> Names,
                                              const RuleSettings &Settings) {
  std::vector<UserRule> Rules;
  std::vector<std::string> Known;
  for (const std::string &Path : Paths) {
    FPIN_TRY(Root, readYaml(Path, RuleFileVersion));
    FPIN_CHECK(Root.allowOnly({"version", "rules"}));
    FPIN_TRY(List, Root.need("rules", YamlNode::List));
    if (List.Items.empty())
      return List.complain("there is no rule");
    for (const YamlNode &Entry : List.Items) {
      FPIN_TRY(Read, readRule(Entry));
      if (is_contained(Known, Read.Name))
        return Entry.complain("there is already a rule called " + Read.Name);
      Known.push_back(Read.Name);
      if (Names.empty() || is_contained(Names, Read.Name))
        Rules.push_back(std::move(Read));
    }
  }
  for (const std::string &Name : Names)
    if (!is_contained(Known, Name))
      return fail("the rule files have no rule '" + Name + "'; they have " +
                  join(Known, ", "));
  return std::make_unique<UserRules>(std::move(Rules), Settings);
}

} // namespace fpin
