#include "tools/mcp/Replies.h"
#include "support/Json.h"
#include "support/Source.h"
#include "tools/report/Document.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin::mcp {
namespace {

using json::Object;
using json::Value;

constexpr size_t PageBytes = 6000;

/// Those of the fields that say something.
Object pick(const Object &From, ArrayRef<StringRef> Keys,
            size_t MaxText = 400) {
  Object Picked;
  for (StringRef Key : Keys)
    if (std::string Text = textAt(From, Key); Text.size() > MaxText)
      Picked[Key] = asUtf8(Text.substr(0, MaxText) + "...");
    else if (const Value *Found = From.get(Key); Found && !Found->getAsNull())
      Picked[Key] = *Found;
  return Picked;
}

class Pager {
public:
  void add(StringRef List, Object Item) {
    Object &Page =
        withRoomFor(formatv("{0}", Value(Object(Item))).str().size());
    Page.try_emplace(List, json::Array())
        .first->second.getAsArray()
        ->push_back(std::move(Item));
  }

  /// A patch that fits one page is not cut.
  void addPatch(StringRef Patch) {
    while (!Patch.empty()) {
      StringRef Part =
          Patch.take_front(Patch.size() <= PageBytes ? Patch.size()
                           : Patch.take_front(PageBytes).contains('\n')
                               ? Patch.take_front(PageBytes).rfind('\n') + 1
                               : Patch.split('\n').first.size() + 1);
      if (Pages.back().get("patch"))
        Used = PageBytes;
      withRoomFor(Part.size())["patch"] = Part.str();
      Patch = Patch.drop_front(Part.size());
    }
  }

  std::vector<Object> Pages{1};

private:
  Object &withRoomFor(size_t Bytes) {
    if (Used && Used + Bytes > PageBytes) {
      Pages.emplace_back();
      Used = 0;
    }
    Used += Bytes;
    return Pages.back();
  }

  size_t Used = 0;
};

/// Nothing if the kernel has nothing to tell.
std::optional<Object> briefKernel(const Object &Kernel, const Object &Report) {
  Object Brief = pick(Kernel, {"name", "cost_warning"}, /*MaxText=*/200);
  bool Matters = Kernel.getInteger("sites") > 0;
  for (auto [Key, Name] :
       {std::pair{"kept", "same_flags"}, {"other_build", "other_build"}}) {
    const Object *Verdict = Kernel.getObject(Key);
    if (!Verdict)
      continue;
    Matters |= textAt(*Verdict, "verdict") != "identical";
    Object Shown = pick(*Verdict, {"verdict", "reason", "reason_code", "advice",
                                   "file", "line", "mismatch"});
    if (const Object *Witness = Verdict->getObject("witness"))
      for (auto &[Part, Field] :
           pick(*Witness, {"kind", "cause", "ulps", "other_access"}))
        Shown[Part] = Field;
    if (const Object *Run = Verdict->getObject("simulation")) {
      if (textAt(*Verdict, "verdict") == "tested")
        Shown["holds_for"] = "all data at the sizes tried; no GPU ran";
      else if (std::string Why = textAt(pick(*Run, {"reason"}), "reason");
               !Why.empty())
        Shown["launches"] = Why;
    }
    if (const Object *Run = Verdict->getObject("gpu"))
      Shown["gpu"] = textAt(*Run, "result");
    Brief[Key == StringRef("other_build") && Kernel.getObject("fusion_off")
              ? "fusion_off"
              : Name] = std::move(Shown);
  }
  const Object &Build = fieldsIn(
      itemsAt(Report, "builds")[Kernel.getInteger("build").value_or(0)]);
  for (auto &[Key, Field] :
       pick(Build, {"file", "arch", "signature", "why_no_fusion"}))
    Brief[Key] = Field;
  return Matters || Build.getBoolean("fuses") == false ? std::optional(Brief)
                                                       : std::nullopt;
}

/// The first kernel with the worst verdict speaks for all.
std::pair<std::string, std::string> conclusionOfVerify(const Object &Report) {
  std::string Verdict = textAt(Report, "verdict"),
              Summary = "Verdict: " + Verdict + " (" +
                        counted(itemsAt(Report, "kernels").size(), "kernel") +
                        ").";
  for (const Value &Kernel : itemsAt(Report, "kernels")) {
    const Object &Kept = objectAt(fieldsIn(Kernel), "kept");
    if (textAt(Kept, "verdict") != Verdict)
      continue;
    if (const Object *Witness = Kept.getObject("witness"))
      return {Summary + " Kind: " + textAt(*Witness, "kind") + ".",
              "Bits changed: " + textAt(Kept, "advice") + "."};
    if (Verdict == "tested" && Kept.getObject("simulation"))
      return {Summary, "No bit changed, for any data, at the sizes that were "
                       "tried. Nothing is left to do."};
  }
  return {Summary,
          Verdict == "differs" ? "Bits changed. Unless that was meant, undo "
                                 "the edit at the line in `kernels`."
          : Verdict == "unproven"
              ? "Do not assume that the bits are equal. Read the reason in "
                "`kernels`, and make the edit smaller there."
              : "No bit changed. Nothing is left to do."};
}

/// What was found, and what to do about it.
std::pair<std::string, std::string> conclusionOf(const Object &Report) {
  std::string Command = textAt(Report, "command");
  ArrayRef<Value> Sites = itemsAt(Report, "sites");
  size_t Pinned = count_if(Sites, [](const Value &S) {
    return fieldsIn(S).getBoolean("pinned") == true;
  });
  if (!itemsAt(Report, "errors").empty())
    return {counted(itemsAt(Report, "errors").size(), "error") +
                "; see `problems`.",
            "Mend the first problem. If a header or a macro is missing, give "
            "`flags` or `build_dir`."};
  if (Command == "verify")
    return conclusionOfVerify(Report);
  if (size_t Count = itemsAt(Report, "openings").size(); Count && Sites.empty())
    return {"Found " + counted(Count, "open place") + ".",
            "Follow the `advice` in `openings`."};
  if (Sites.empty())
    return {"No site.",
            Report.getInteger("exit_status") != 0
                ? "A kernel in `kernels` still depends on fusion, at a place "
                  "that fpin cannot rewrite. Keep fusion on for it."
            : Report.getBoolean("builds_agree")
                ? "Nothing is left to do."
                : "Nothing to rewrite. See whether `problems` or `kernels` "
                  "name something that was not covered."};
  if (Command != "fix")
    return {"Found " +
                counted(Sites.size(), itemsAt(Report, "builds").empty()
                                          ? "candidate"
                                          : "site") +
                ".",
            Command == "explain" && !Pinned
                ? "Follow the site's `advice`, and call `verify` on your edit."
                : "Call `fix` for a verified patch, or `explain` on a line. Do "
                  "not write fma by hand: which product fuses is the "
                  "compiler's choice."};
  bool Written = Report.getBoolean("written") == true;
  return {
      (Written ? "Rewrote " : "The patch rewrites ") + utostr(Pinned) + " of " +
          counted(Sites.size(), "site") +
          (Written ? "." : "; nothing was written."),
      std::string(!Pinned || Written ? ""
                  : StringRef(textAt(Report, "patch")).contains("\xEF\xBF\xBD")
                      ? "The file is not UTF-8, so this patch will not apply: "
                        "call `fix` again with `write` true. "
                      : "Apply the whole patch, or call `fix` again with "
                        "`write` true. ") +
          (Pinned < Sites.size()
               ? "The sites that are left have a `reason` and `advice`."
               : "No site is left.")};
}

} // namespace

std::vector<Object> pagesOf(const Object &Report) {
  constexpr size_t MaxMessage = 1500, MaxUses = 4;
  Pager Out;
  for (auto [List, Kind] : {std::pair{"errors", "error"},
                            {"not_covered", "not covered"},
                            {"warnings", "warning"}})
    for (const Value &Item : itemsAt(Report, List)) {
      Object Problem = pick(fieldsIn(Item), {"file", "message"}, MaxMessage);
      Problem["kind"] = Kind;
      Out.add("problems", std::move(Problem));
    }
  Out.addPatch(Report.getBoolean("written") == true ? ""
                                                    : textAt(Report, "patch"));
  bool IsFix = textAt(Report, "command") == "fix";
  for (const Value &Item : itemsAt(Report, "sites")) {
    // The patch shows the others.
    if (IsFix && fieldsIn(Item).getBoolean("pinned") == true)
      continue;
    Object Site =
        pick(fieldsIn(Item),
             {"file", "line", "column", "expression", "finding", "message",
              "fragile", "replacement", "reason", "reason_code", "advice"});
    if (ArrayRef<Value> Uses = itemsAt(fieldsIn(Item), "uses"); !Uses.empty())
      Site["uses"] = json::Array(Uses.take_front(MaxUses));
    Out.add("sites", std::move(Site));
  }
  for (const Value &Item : itemsAt(Report, "openings"))
    Out.add("openings", pick(fieldsIn(Item),
                             {"file", "line", "kind", "message", "advice"}));
  // For these the sites say it all.
  bool ListsSites = textAt(Report, "command") != "verify" && !IsFix;
  for (const Value &Item : itemsAt(Report, "kernels"))
    if (std::optional<Object> Kernel = briefKernel(fieldsIn(Item), Report);
        Kernel && !(ListsSites && fieldsIn(Item).getInteger("sites") > 0))
      Out.add("kernels", std::move(*Kernel));

  auto [Summary, Next] = conclusionOf(Report);
  if (const Object *Lines = Report.getObject("build_lines")) {
    Out.Pages[0]["build_lines"] = Object(*Lines);
    Next += " The patch needs fusion off: add one of `build_lines` to the "
            "build in the same change.";
  }
  if (textAt(Report, "aim") == "settle")
    Summary += " The bits of " +
               counted(itemsAt(Report, "blocking_kernels").size(), "kernel") +
               " change once, or may.";
  if (size_t Gaps = itemsAt(Report, "not_covered").size()) {
    Summary += " Not covered: " + counted(Gaps, "item") + " in `problems`.";
    Next += " This does not speak for what was not covered.";
  }
  int64_t Status = Report.getInteger("exit_status").value_or(ExitError) & 3;
  if (ListsSites && Status == ExitClean && !itemsAt(Report, "sites").empty())
    Status = ExitFindings;
  for (Object &Page : Out.Pages) {
    Page["status"] =
        std::array{"clean", "findings", "error", "unproven"}[Status];
    Page["summary"] = Summary;
    Page["next"] = Next;
  }
  for (auto &[Key, Field] :
       pick(Report,
            {"verdict", "safe_to_turn_fusion_off", "kernels_covered", "written",
             "changed_files", "created_files", "target_note"}))
    Out.Pages[0][Key] = Field;
  return std::move(Out.Pages);
}

void linkToNext(Object &Page, StringRef Cursor, size_t PagesLeft) {
  Page["next_cursor"] = Cursor.str();
  Page["next"] =
      "There is more: call this tool with `cursor` set to `next_cursor` (" +
      counted(PagesLeft, "page") + " left; join the parts of a patch). " +
      textAt(Page, "next");
}

Object failure(StringRef Why) {
  return Object{{"status", "error"},
                {"summary", asUtf8(Why)},
                {"next", "Mend what the summary names, and call again."}};
}

} // namespace fpin::mcp
