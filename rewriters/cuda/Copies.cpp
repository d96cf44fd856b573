#include "rewriters/cuda/Copies.h"
#include "support/Tokens.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

Copies::Original &Copies::originalOf(const Callable &Callee) {
  return Originals
      .try_emplace({Callee.definition().File, Callee.definition().Name},
                   Original{Callee})
      .first->second;
}

std::string Copies::add(const CallSite &Call, Copy New, Draft &All) {
  Original &Own = originalOf(Call.Callee);
  for (const Copy &Each : Own.Made)
    if (Each.Declarations == New.Declarations)
      return Each.Name;
  auto IsTaken = [&](const std::string &Name) {
    return All.hasName(Name) || !Names.insert(Name).second;
  };
  std::string Stem = New.Name;
  for (unsigned Count = 2; IsTaken(New.Name); ++Count)
    New.Name = Stem + utostr(Count);
  return Own.Made.emplace_back(std::move(New)).Name;
}

void Copies::redirect(const CallSite &Call) {
  originalOf(Call.Callee).Redirected.insert(Call.Name);
}

/// A comment of several lines documents the original, and need not stand twice.
static std::string withoutLongComments(StringRef Text) {
  constexpr size_t MaxLines = 3;
  std::string Result;
  const char *Done = Text.begin();
  for (StringRef Token : tokensOf(Text)) {
    StringRef Gap(Done, Token.begin() - Done), Comment = Gap.trim();
    if (Comment.count('\n') >= MaxLines && Comment.starts_with("/") &&
        Gap.take_front(Comment.begin() - Done).contains('\n') &&
        Gap.substr(Comment.end() - Done).contains('\n'))
      Gap = Gap.substr(Gap.rfind('\n') - (lineEndingOf(Gap).size() - 1));
    Result += (Gap + Token).str();
    Done = Token.end();
  }
  return Result + std::string(Done, Text.end());
}

/// A host compiler warns of a static function that one of its header's readers
/// does not call, unless it is inline.
static std::string withoutNeedOfUse(std::string Text, StringRef Name) {
  std::vector<StringRef> Head = tokensOf(Text);
  Head.erase(find(Head, Name), Head.end());
  auto Static = find(Head, "static");
  if (Static != Head.end() && is_contained(Head, "__host__") &&
      none_of(Head, [](StringRef Word) {
        return Word.contains_insensitive("inline") || Word == "constexpr";
      }))
    Text.insert(Static->end() - Text.data(), " inline");
  return Text;
}

void Copies::insertInto(
    function_ref<EditSet &(const std::string &)> EditsOf) const {
  for (const auto &[Of, Made, Redirected] : make_second_range(Originals))
    for (auto [Index, Old] : enumerate(Of.Declarations)) {
      EditSet &Edits = EditsOf(Old.File);
      StringRef Source = Edits.source(), Ending = lineEndingOf(Source);
      std::string Break =
          (Ending + indentationAt(Source, Old.Whole.Begin)).str();
      bool IsOriginalUnused = Of.OwnCalls && Of.OwnCalls == Redirected.size();
      bool IsBrief = Of.Kind != Callable::Function || &Old != &Of.definition();
      for (const Copy &Each : Made) {
        std::string Text =
            join(split(Each.Declarations[Index], Copy::Unnamed), Each.Name);
        if (!Of.OwnCalls && Of.Kind == Callable::Function)
          Text = withoutNeedOfUse(std::move(Text), Each.Name);
        if (IsOriginalUnused && &Each == Made.data()) {
          Edits.addOutside({Old.Whole, Text});
          continue;
        }
        StringRef Model = IsOriginalUnused ? Made[0].Name : Old.Name.in(Source);
        Edits.insert(pastComment(Source, Old.Whole.End),
                     IsBrief ? Break + Text
                             : (Ending + Break + "// As " + Model + ", " +
                                Each.Purpose + "." + Break +
                                withoutLongComments(Text))
                                   .str());
      }
    }
}

} // namespace fpin
