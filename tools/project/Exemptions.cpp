#include "tools/project/Exemptions.h"
#include "support/Diff.h"
#include "support/Inputs.h"
#include "support/Serial.h"
#include "support/Tokens.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace fpin {
namespace {

/// The rules that the ignore comments of these lines name; "" stands for all.
SmallVector<StringRef> ignoredBy(StringRef Lines, const LanguageFacts &Syntax) {
  SmallVector<StringRef> Names;
  for (StringRef Line : split(Lines, '\n')) {
    auto [Before, Rest] = Line.split("fpin:");
    Rest = Rest.ltrim();
    if (!(Before.contains(Syntax.LineComment) ||
          (!Syntax.BlockComment.empty() &&
           Before.contains(Syntax.BlockComment))) ||
        !Rest.consume_front("ignore") ||
        !Rest.take_while(isNameCharacter).empty())
      continue;
    Rest = Rest.ltrim();
    if (!Rest.consume_front("["))
      Names.emplace_back();
    else
      SplitString(Rest.split(']').first, Names, ", \t");
  }
  return Names;
}

/// Its tokens between spaces, without comments.
std::string codeIn(StringRef Text, const LanguageFacts &Syntax) {
  // To the tokeniser `//` starts a comment and `#` a directive, and both are
  // dropped below. Whichever of them is code here must be disarmed.
  std::string Source = Text.str(), Code = " ";
  if (Syntax.LineComment != "//")
    Source = join(SmallVector<StringRef>(split(Text, "//")), "/ /");
  if (Syntax.LineComment != "#")
    replace(Source, '#', ' ');
  for (StringRef Token : tokensOf(Source))
    if (Token[0] != '#' && Token != "\\")
      Code.append(Token) += ' ';
  return Code;
}

std::string baselinePath(const ExemptionOptions &Opts, const std::string &Home,
                         const SourceSet &Files) {
  if (!Opts.BaselinePath.empty())
    return realPath(Opts.BaselinePath);
  for (const std::string &Folder :
       {Home, Files.Roots.empty() ? "" : *Files.Roots.begin()})
    if (std::string Path = Folder + "/" + DefaultBaselineFile.str();
        !Folder.empty() && sys::fs::exists(Path))
      return Path;
  return "";
}

} // namespace

BaselineEntry baselineEntryOf(const Site &S, std::string Rule, StringRef Text) {
  return BaselineEntry::ofSite(
      S.Where.File, std::move(Rule), S.Text.in(Text),
      lineOf(Text.drop_front(lineStart(Text, S.Offset)), 1));
}

Expected<Exemptions> Exemptions::load(const ExemptionOptions &Opts,
                                      const Workspace &Tree, SourceSet &Files,
                                      RuleCheck CheckRule, ProblemLog &Log) {
  const std::string &Home = Tree.Bounds.Home;
  Exemptions Result(std::move(CheckRule), Log);
  std::string Path = baselinePath(Opts, Home, Files);
  if (Opts.WritesBaseline) {
    Result.BaselinePath =
        Path.empty()
            ? realPath(DefaultBaselineFile, Home.empty() && !Files.Roots.empty()
                                                ? *Files.Roots.begin()
                                                : Home)
            : Path;
  } else if (!Opts.NoBaseline && !Path.empty()) {
    FPIN_TRY(Read, Baseline::read(Path));
    Result.Accepted = std::move(Read);
    Result.BaselinePath = Path;
  }
  if (Opts.Since.empty() || Files.Roots.empty())
    return Result;
  if (Files.Roots.size() > 1)
    return fail("--since takes the paths of one checkout");
  FPIN_TRY(Read, Revision::read(Opts.Since, *Files.Roots.begin()));
  for (const std::string &File : make_first_range(Tree.Unsaved.Texts))
    if (!Read.hasChanged(File) && !sys::fs::exists(File))
      Read.Added.insert(File);
    else if (std::optional<std::string> Saved =
                 expectedToOptional(readFile(File)))
      Read.Then.Texts.try_emplace(File, *Saved);
  Files.narrowTo(Read);
  Result.Past = std::move(Read);
  return Result;
}

std::string Exemptions::fingerprint() const {
  std::set<std::string> Gone;
  for (const BaselineEntry &Entry : Accepted.Entries)
    if (!sys::fs::exists(Entry.File))
      Gone.insert(Entry.File);
  return toBytes(Accepted.Entries, Gone, BaselinePath) +
         (Past ? toBytes(Past->Then.Texts, Past->Added) : "");
}

Exemption Exemptions::of(const Site &S, StringRef Rule, StringRef Text) {
  if (Past && !isNew(S, Text))
    return Exemption::OutOfScope;
  return isIgnored(S, Rule, Text) ? Exemption::Ignored : Exemption::None;
}

bool Exemptions::isIgnored(const Site &S, StringRef Rule,
                           StringRef Text) const {
  const LanguageFacts &Syntax = factsOf(languageOf(S.Where.File));
  unsigned Begin = lineStart(Text, S.Text.Begin);
  auto LineAbove = [&] {
    return Text.slice(lineStart(Text, Begin - 1), Begin).trim();
  };
  auto IsComment = [&](StringRef Line) {
    return Line.starts_with(Syntax.LineComment) ||
           (!Syntax.BlockComment.empty() &&
            Line.starts_with(Syntax.BlockComment) &&
            Line.find("*/") + 2 == Line.size());
  };
  // Up to the start of its statement, and over the comments just above that.
  if (unsigned Above = S.Where.Line - Text.slice(Begin, S.Offset).count('\n');
      S.StatementLine && !S.InMacro)
    for (; Begin && Above > S.StatementLine; --Above)
      Begin = lineStart(Text, Begin - 1);
  while (Begin && IsComment(LineAbove()))
    Begin = lineStart(Text, Begin - 1);
  SmallVector<StringRef> Names =
      ignoredBy(Text.slice(Begin, Text.find('\n', S.Text.End)), Syntax);
  if (is_contained(Names, "") || is_contained(Names, Rule))
    return true;
  for (StringRef Name : Names)
    if (Error Failure = CheckRule(Name))
      Log->warn(S.Where.File, "line " + Twine(S.Where.Line) + " ignores an " +
                                  toString(std::move(Failure)));
  return false;
}

bool Exemptions::isNew(const Site &S, StringRef Text) {
  const std::string &File = S.Where.File;
  if (Past->Added.contains(File) || !Past->hasChanged(File))
    return Past->Added.contains(File);
  const LanguageFacts &Syntax = factsOf(languageOf(File));
  auto [It, IsFirst] = Changes.try_emplace(File);
  Novelty &Changed = It->second;
  if (IsFirst) {
    // Git may have another line ending than the work tree.
    std::string Then = Past->Then.Texts.at(File);
    erase(Then, '\r');
    for (const Hunk &Each :
         hunksOf(Text, withLineEndings(Then, lineEndingOf(Text))))
      if (!Each.Lines.empty())
        Changed.Lines.push_back(Each.Lines);
    Changed.Then = codeIn(Then, Syntax);
    Changed.Now = codeIn(Text, Syntax);
  }
  // An expression that was only moved or reformatted is as old as it was.
  return any_of(S.spans(), [&](Span Part) {
    std::string Dense = codeIn(Part.in(Text), Syntax);
    return any_of(Changed.Lines,
                  [&](Span Lines) {
                    return Lines.Begin < Part.End && Part.Begin < Lines.End;
                  }) &&
           StringRef(Changed.Now).count(Dense) >
               StringRef(Changed.Then).count(Dense);
  });
}

} // namespace fpin
