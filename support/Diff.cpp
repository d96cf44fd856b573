#include "support/Diff.h"
#include "llvm/ADT/STLExtras.h"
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
std::vector<Row> editScript(ArrayRef<StringRef> Old, ArrayRef<StringRef> New) {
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
