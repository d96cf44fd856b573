// The report as SARIF 2.1.0.
#include "rewriters/rules/BuiltInRules.h"
#include "support/Diff.h"
#include "support/Inputs.h"
#include "tools/project/Baseline.h"
#include "tools/project/Tree.h"
#include "tools/report/Document.h"
#include "tools/report/Printers.h"
#include "tools/report/TextDetails.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"

using namespace llvm;

namespace fpin {
namespace {

using json::Array;
using json::Object;

/// A brace would start a placeholder, and a bracket a link.
Object sarifMessage(const Twine &Text) {
  std::string Escaped;
  for (char C : Text.str()) {
    if (Escaped.ends_with(']') && C == '(')
      Escaped += ' ';
    Escaped.append(C == '{' || C == '}' ? 2 : 1, C);
  }
  return Object{{"text", asUtf8(Escaped)}};
}

std::string uriOf(StringRef Path) {
  std::string Uri;
  for (unsigned char C : Path)
    Uri += isAlnum(C) || StringRef("/-._~").contains(C)
               ? std::string(1, C)
               : "%" + toHex(ArrayRef(C));
  return Uri;
}

Object regionOf(const TextRange &Range) {
  return Object{{"startLine", Range.Line},
                {"startColumn", Range.Column},
                {"endLine", Range.EndLine},
                {"endColumn", Range.EndColumn}};
}

/// GitHub's code scanning requires all three texts.
Object describeRule(const std::string &Name) {
  std::string Summary = "a rule of this project's",
              Agreement = "the result and the original";
  std::string Help = "`fpin fix` with this rule rewrites the site, if it can "
                     "show that this holds. A comment `fpin: ignore[" +
                     Name + "]` accepts the site as it is.";
  if (Name == "verify") {
    Summary = "two versions give the same bits";
    Agreement = "the old and the new version of each kernel";
    Help = "`differs` means that some input gives other bits. `unproven` means "
           "that there is neither a proof nor such an input; `fpin verify` on "
           "a machine with a GPU also runs both versions.";
  } else if (StringRef(Name).starts_with("audit/")) {
    Summary = "the source leaves the bits of a result open";
    Agreement = "any two builds and launches of the kernel";
    Help = "Each result says how to close it, and `fpin explain FILE:LINE` "
           "says so again.";
  } else if (std::unique_ptr<Rule> Own = builtInRule(Name)) {
    Summary = Own->Info.Summary;
    Agreement = Own->Terms.Agreement;
  }
  std::string Full = Name + ": " + Summary +
                     ". These must give the same bits: " + Agreement + ".";
  return Object{{"id", asUtf8(Name)},
                {"shortDescription", sarifMessage(Summary)},
                {"fullDescription", sarifMessage(Full)},
                {"help", sarifMessage(Full + " " + Help)}};
}

class SarifWriter {
public:
  explicit SarifWriter(const Report &R)
      : R(R), Root(projectRootOf(realPath("."))) {}

  Object run() {
    assignHunks();
    for (const SiteReport &S : R.Sites)
      addSite(S);
    for (const KernelReport &K : R.Kernels)
      addKernel(K);
    for (const Opening &Each : R.Audited.Openings)
      addResult(("audit/" + nameOf(Each.Kind)).str(), "warning",
                Each.Message + ". What to do: " + Each.Advice,
                locationsOf(Each.Where.File,
                            Each.Where.Line
                                ? Object{{"startLine", Each.Where.Line}}
                                : Object()));
    Array Notifications;
    for (auto [Level, Problems] : {std::pair{"error", &R.Trouble.Errors},
                                   {"warning", &R.Trouble.Warnings},
                                   {"warning", &R.Trouble.NotCovered}})
      for (const FileProblem &P : *Problems) {
        Object Each{{"level", Level}, {"message", sarifMessage(P.Message)}};
        if (!P.File.empty())
          Each["locations"] = locationsOf(P.File, {});
        Notifications.push_back(std::move(Each));
      }
    return Object{
        {"tool", Object{{"driver", Object{{"name", "fpin"},
                                          {"semanticVersion", FPIN_VERSION},
                                          {"rules", std::move(Rules)}}}}},
        {"originalUriBaseIds",
         Object{{"SRCROOT",
                 Object{{"uri", "file://" + uriOf(StringRef(Root).rtrim('/')) +
                                    "/"}}}}},
        {"columnKind", "unicodeCodePoints"},
        {"invocations",
         Array{
             Object{{"executionSuccessful", R.Trouble.Errors.empty()},
                    {"exitCode", static_cast<int>(R.exitStatus())},
                    {"toolExecutionNotifications", std::move(Notifications)}}}},
        {"results", std::move(Results)}};
  }

private:
  Object artifactOf(StringRef File) const {
    if (!isUnder(File, Root))
      return Object{{"uri", "file://" + uriOf(File)}};
    return Object{{"uri", uriOf(relativePath(File, Root))},
                  {"uriBaseId", "SRCROOT"}};
  }

  Array locationsOf(StringRef File, Object Region) const {
    Object Place{{"artifactLocation", artifactOf(File)}};
    if (!Region.empty())
      Place["region"] = std::move(Region);
    return Array{Object{{"physicalLocation", std::move(Place)}}};
  }

  /// Each hunk goes to the nearest rewritten site of its file, and a file
  /// without one to the first of all.
  void assignHunks() {
    std::map<StringRef, std::vector<const SiteReport *>> Rewritten;
    for (const SiteReport &S : R.Sites)
      if (!S.Replacement.empty() || !S.Suggestion.empty())
        Rewritten[S.Where.File].push_back(&S);
    if (R.Written || Rewritten.empty())
      return;
    const SiteReport *First = Rewritten.begin()->second[0];
    for (const FileChange &Change : R.Changes) {
      StringRef Before = Change.Before ? StringRef(*Change.Before) : "";
      bool IsText = json::isUTF8(Before) && json::isUTF8(Change.After);
      ArrayRef<const SiteReport *> Own = Rewritten[Change.Path];
      for (const Hunk &Each : hunksOf(Before, Change.After)) {
        const auto *Near = partition_point(Own, [&](const SiteReport *S) {
          return S->Offset < Each.Lines.Begin;
        });
        Fixes[Own.empty()         ? First
              : Near == Own.end() ? Own.back()
                                  : *Near][Change.Path]
            .push_back(Object{
                {"deletedRegion",
                 IsText
                     ? regionOf(rangeOf(Before, Each.Old))
                     : Object{{"byteOffset", Each.Old.Begin},
                              {"byteLength", Each.Old.End - Each.Old.Begin}}},
                {"insertedContent",
                 IsText ? Object{{"text", Each.New}}
                        : Object{{"binary", encodeBase64(Each.New)}}}});
      }
    }
  }

  Object &addResult(const std::string &Rule, StringRef Level,
                    const Twine &Message, Array Locations) {
    auto [It, IsNew] = RuleIndices.try_emplace(Rule, Rules.size());
    if (IsNew)
      Rules.push_back(describeRule(Rule));
    Results.push_back(Object{{"ruleId", asUtf8(Rule)},
                             {"ruleIndex", It->second},
                             {"level", Level},
                             {"message", sarifMessage(Message)},
                             {"locations", std::move(Locations)}});
    return *Results.back().getAsObject();
  }

  void addSite(const SiteReport &S) {
    bool IsDone = R.Written && !S.Replacement.empty();
    Object &Result =
        addResult(S.Rule, IsDone || S.IsAdvisory ? "note" : "warning",
                  findingOf(S) + (IsDone ? "; it was rewritten" : "") +
                      (!S.Why ? ""
                              : ". Left implicit: " + S.Why.Message +
                                    ". What to do: " + S.Why.advice().str()),
                  locationsOf(S.Where.File, regionOf(S.Range)));
    std::string Key = digest({S.Rule, relativePath(S.Where.File, Root),
                              baselineEntryOf(S).Expression});
    Result["partialFingerprints"] =
        Object{{"expression/v1", Key + ":" + utostr(++Occurrences[Key])}};
    Array Changes;
    for (auto &[File, Replacements] : Fixes[&S])
      Changes.push_back(Object{{"artifactLocation", artifactOf(File)},
                               {"replacements", std::move(Replacements)}});
    if (!Changes.empty())
      Result["fixes"] = Array{
          Object{{"description",
                  sarifMessage(
                      "Write `" + brief(S.Replacement + S.Suggestion) +
                      "`. The fixes of this run were verified together: apply "
                      "them all, or run `fpin verify` on the result.")},
                 {"artifactChanges", std::move(Changes)}}};
  }

  /// Those that no site speaks for.
  void addKernel(const KernelReport &K) {
    bool IsVerify = R.Command == CommandKind::Verify;
    if (!IsVerify && (K.SitesLeft || !R.countsAgainst(K)))
      return;
    for (const std::optional<Comparison> *Each : {&K.Kept, &K.OtherBuild})
      if (const std::optional<Comparison> &C = *Each; C && !C->holds())
        addResult(IsVerify ? "verify" : R.Rule.Name,
                  C->Kind == Verdict::Differs ? "error" : "warning",
                  K.Name +
                      (Each == &K.Kept ? "" : " with " + R.Rule.OthersName) +
                      ": " + nameOf(C->Kind) + ": " + C->Why.Message,
                  C->Where ? locationsOf(C->Where.File,
                                         Object{{"startLine", C->Where.Line}})
                           : locationsOf(R.Builds[K.Build].File, {}));
  }

  const Report &R;
  std::string Root;
  Array Rules, Results;
  std::map<std::string, size_t> RuleIndices, Occurrences;
  /// The replacements, by file.
  std::map<const SiteReport *, std::map<std::string, Array>> Fixes;
};

} // namespace

void printSarif(const Report &R, raw_ostream &Out) {
  Out << formatv(
      "{0:2}\n",
      json::Value(
          Object{{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/"
                             "errata01/os/schemas/sarif-schema-2.1.0.json"},
                 {"version", "2.1.0"},
                 {"runs", Array{SarifWriter(R).run()}}}));
}

} // namespace fpin
