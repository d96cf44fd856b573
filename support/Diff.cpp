#include "support/Diff.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {
namespace {

struct Row {
  char Mark;
  StringRef Text;
};

std::vector<StringRef> linesOf(StringRef Text) {
  std::vector<StringRef> Lines;
  while (!Text.empty()) {
    Lines.push_back(Text.take_front(Text.split('\n').first.size() + 1));
    Text = Text.drop_front(Lines.back().size());
  }
  return Lines;
}

/// Myers's shortest edit script. `Reach[D][I]` is how far into \p Old a script
/// with D edits, I of them deletions, can get.
std::vector<Row> shortestScript(ArrayRef<StringRef> Old,
                                ArrayRef<StringRef> New) {
  std::vector<std::vector<size_t>> Reach;
  auto Deletes = [&](size_t D, size_t I) {
    return I == D || (I > 0 && Reach[D - 1][I - 1] >= Reach[D - 1][I]);
  };
  size_t D = 0, I = 0;
  for (;; I == D ? (++D, I = 0) : ++I) {
    if (I == 0)
      Reach.emplace_back();
    size_t X = 0;
    if (D > 0)
      X = Deletes(D, I) ? Reach[D - 1][I - 1] + 1 : Reach[D - 1][I];
    size_t Y = X + D - 2 * I;
    for (; X < Old.size() && Y < New.size() && Old[X] == New[Y]; ++Y)
      ++X;
    Reach[D].push_back(X);
    if (X == Old.size() && Y == New.size())
      break;
  }
  std::vector<Row> Rows;
  for (size_t X = Old.size();; --D) {
    bool Deleted = D > 0 && Deletes(D, I);
    size_t Start = 0;
    if (D > 0)
      Start = Deleted ? Reach[D - 1][I - 1] + 1 : Reach[D - 1][I];
    while (X > Start)
      Rows.push_back({' ', Old[--X]});
    if (D == 0)
      break;
    Rows.push_back(Deleted ? Row{'-', Old[X - 1]}
                           : Row{'+', New[X + D - 2 * I - 1]});
    X -= Deleted;
    I -= Deleted;
  }
  std::reverse(Rows.begin(), Rows.end());
  return Rows;
}

/// The search is quadratic in the edits, so it is spared the lines that only
/// one side has.
std::vector<Row> editScript(ArrayRef<StringRef> Old, ArrayRef<StringRef> New) {
  auto Shared = [](ArrayRef<StringRef> Own, ArrayRef<StringRef> Other) {
    DenseSet<StringRef> Known(Other.begin(), Other.end());
    return filter_to_vector(
        Own, [&](StringRef Line) { return Known.contains(Line); });
  };
  SmallVector<StringRef> OldShared = Shared(Old, New),
                         NewShared = Shared(New, Old);
  std::vector<Row> Rows;
  auto PassTo = [&](ArrayRef<StringRef> &Lines, char Mark, const char *Next) {
    while (!Lines.empty() && Lines[0].data() != Next)
      Rows.push_back({Mark, Lines.consume_front()});
  };
  size_t InNew = 0;
  for (const Row &Each : shortestScript(OldShared, NewShared)) {
    InNew += Each.Mark != '-';
    if (Each.Mark != ' ')
      continue;
    PassTo(Old, '-', Each.Text.data());
    PassTo(New, '+', NewShared[InNew - 1].data());
    Rows.push_back({' ', Old.consume_front()});
    New.consume_front();
  }
  PassTo(Old, '-', nullptr);
  PassTo(New, '+', nullptr);
  return Rows;
}

Hunk trimmed(unsigned Offset, StringRef Old, StringRef New) {
  Span Lines{Offset, static_cast<unsigned>(Offset + Old.size())};
  auto CutsUnit = [](StringRef Text, size_t At) {
    return At && At < Text.size() &&
           (((Text[At] & 0xC0) == 0x80 && Text[At - 1] & 0x80) ||
            Text.substr(At - 1, 2) == "\r\n");
  };
  size_t Front = std::ranges::mismatch(Old, New).in1 - Old.begin(), Back = 0;
  while (CutsUnit(Old, Front) || CutsUnit(New, Front))
    --Front;
  while (Front + Back < std::min(Old.size(), New.size()) &&
         Old.drop_back(Back).back() == New.drop_back(Back).back())
    ++Back;
  while (CutsUnit(Old, Old.size() - Back) || CutsUnit(New, New.size() - Back))
    --Back;
  return {Lines,
          {static_cast<unsigned>(Offset + Front),
           static_cast<unsigned>(Lines.End - Back)},
          New.drop_back(Back).drop_front(Front).str()};
}

std::string quoted(const Twine &Path) {
  std::string Name = Path.str();
  if (Name.find_first_of("\"\\\t\n") == std::string::npos)
    // A tab marks the end of a name that has spaces.
    return StringRef(Name).contains(' ') ? Name + "\t" : Name;
  std::string Text;
  raw_string_ostream(Text).write_escaped(Name);
  return '"' + Text + '"';
}

} // namespace

std::vector<Hunk> hunksOf(StringRef Before, StringRef After) {
  std::vector<Row> Rows = editScript(linesOf(Before), linesOf(After));
  Rows.push_back({' ', ""});
  std::vector<Hunk> Hunks;
  std::vector<StringRef> Gone, Added;
  unsigned Offset = 0;
  for (const Row &Each : Rows) {
    if (Each.Mark != ' ') {
      (Each.Mark == '-' ? Gone : Added).push_back(Each.Text);
      continue;
    }
    auto Add = [&](StringRef Old, StringRef New) {
      Hunks.push_back(trimmed(Offset, Old, New));
      Offset += Old.size();
    };
    if (Gone.size() != Added.size())
      Add(join(Gone, ""), join(Added, ""));
    else
      for (auto [Old, New] : zip(Gone, Added))
        Add(Old, New);
    Gone.clear();
    Added.clear();
    Offset += Each.Text.size();
  }
  return Hunks;
}

std::string unifiedDiff(const FileChange &Change, StringRef Name) {
  constexpr size_t Context = 3;
  std::vector<Row> Rows =
      editScript(linesOf(Change.Before ? *Change.Before : StringRef()),
                 linesOf(Change.After));
  std::vector<bool> Shown(Rows.size());
  for (auto [Index, R] : enumerate(Rows))
    for (size_t I = Index - std::min(Index, Context);
         R.Mark != ' ' && I < std::min(Rows.size(), Index + Context + 1); ++I)
      Shown[I] = true;

  std::string Text = "--- " +
                     (Change.Before ? quoted("a/" + Name) : "/dev/null") +
                     "\n+++ " + quoted("b/" + Name) + "\n";
  size_t OldLine = 0, NewLine = 0;
  for (size_t I = 0; I < Rows.size();) {
    if (!Shown[I]) {
      ++I, ++OldLine, ++NewLine;
      continue;
    }
    size_t OldCount = 0, NewCount = 0;
    std::string Body;
    for (; I < Rows.size() && Shown[I]; ++I) {
      OldCount += Rows[I].Mark != '+';
      NewCount += Rows[I].Mark != '-';
      Body += Rows[I].Mark;
      Body += Rows[I].Text;
      if (!Rows[I].Text.ends_with("\n"))
        Body += "\n\\ No newline at end of file\n";
    }
    Text += formatv("@@ -{0},{1} +{2},{3} @@\n{4}", OldLine + (OldCount > 0),
                    OldCount, NewLine + (NewCount > 0), NewCount, Body);
    OldLine += OldCount;
    NewLine += NewCount;
  }
  return Text;
}

} // namespace fpin
