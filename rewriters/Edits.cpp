#include "rewriters/Edits.h"
#include "support/Tokens.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

static auto rankOf(Span Target) {
  return std::tuple(Target.Begin, !Target.empty(), ~Target.End);
}

void EditSet::add(Edit E) {
  auto Place = partition_point(Edits, [&](const Edit &Other) {
    return rankOf(Other.Target) <= rankOf(E.Target);
  });
  Edits.insert(Place, std::move(E));
}

void EditSet::addOutside(Edit E) {
  auto Place = partition_point(Edits, [&](const Edit &Other) {
    return rankOf(Other.Target) < rankOf(E.Target);
  });
  Edits.insert(Place, std::move(E));
}

std::string EditSet::apply(std::vector<Span> *Changed) const {
  std::string Out;
  Active Open;
  std::vector<Span> Unused;
  quote({"", Span{0, static_cast<unsigned>(Source.size())}}, Open, Out,
        Changed ? Changed : &Unused);
  return Out;
}

std::string EditSet::render(const Snippet &Text) const {
  std::string Out;
  Active Open;
  write(Text, Open, Out);
  return Out;
}

void EditSet::write(const Snippet &Text, Active &Open, std::string &Out) const {
  for (const Snippet::Piece &Piece : Text.Pieces) {
    Out += Piece.Text;
    if (Piece.Quoted)
      quote(Piece, Open, Out, nullptr);
  }
}

/// Whether a macro would take it for more than one argument.
static bool hasBareComma(StringRef Text) {
  int Depth = 0;
  return any_of(tokensOf(Text), [&](StringRef Token) {
    Depth += (Token == "(") - (Token == ")");
    return Token == "," && Depth == 0;
  });
}

void EditSet::write(const Edit &E, Active &Open, std::string &Out) const {
  if (!E.OnHost || Open.Within != Arm::Both)
    return write(E.OnHost && Open.Within == Arm::Host ? *E.OnHost : E.Text,
                 Open, Out);
  auto Spelled = [&](Arm Which) {
    std::string Text;
    Active Inside{Open.Edits, Which};
    write(E, Inside, Text);
    return Text;
  };
  std::string Pinned = Spelled(Arm::Device);
  Out += "FPIN_PINNED(" + (hasBareComma(Pinned) ? "(" + Pinned + ")" : Pinned) +
         ", " + Spelled(Arm::Host) + ")";
}

void EditSet::quote(const Snippet::Piece &Piece, Active &Open, std::string &Out,
                    std::vector<Span> *Changed) const {
  Span Range = Piece.Quoted.value_or(Span());
  unsigned Done = Range.Begin;
  auto It = partition_point(
      Edits, [&](const Edit &E) { return E.Target.Begin < Range.Begin; });
  for (; It != Edits.end() && It->Target.Begin <= Range.End; ++It) {
    Span Target = It->Target;
    // An insertion at the edge of a quotation belongs to the text around it.
    bool AtEdge = Target.empty() && !Changed &&
                  (Target.Begin == Range.Begin || Target.End == Range.End);
    if (Target.Begin < Done || !Range.contains(Target) || AtEdge ||
        is_contained(Open.Edits, &*It) ||
        (It->NamesTemporary && Piece.SeesThroughTemporary && Target == Range))
      continue;
    if (It->Wider && Span{Done, Range.End}.contains(*It->Wider) &&
        !(It->OnHost && Open.Within == Arm::Host))
      Target = *It->Wider;
    Out += Source.slice(Done, Target.Begin);
    // `return(a * b + c)` needs a space where its parenthesis was.
    if (Source.substr(Target.Begin, 1) == "(" && !Out.empty() &&
        (isAlnum(Out.back()) || Out.back() == '_'))
      Out += ' ';
    unsigned Start = Out.size();
    Open.Edits.push_back(&*It);
    write(*It, Open, Out);
    Open.Edits.pop_back();
    if (Changed)
      Changed->push_back({Start, static_cast<unsigned>(Out.size())});
    Done = Target.End;
  }
  Out += Source.slice(Done, Range.End);
}

} // namespace fpin
