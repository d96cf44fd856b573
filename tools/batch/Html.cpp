// The combined report as a page.
#include "support/Json.h"
#include "support/Source.h"
#include "tools/batch/Summary.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin::batch {
namespace {

constexpr StringLiteral PageStart =
#include "embedded/report.html.inc"
    ;

/// Every text of the report goes through this.
std::string escaped(const Twine &Text) {
  std::string Html;
  raw_string_ostream Out(Html);
  printHTMLEscaped(Text.str(), Out);
  return Html;
}

std::string element(StringRef Tag, const Twine &Text) {
  return ("<" + Tag + ">" + escaped(Text) + "</" + Tag.split(' ').first + ">")
      .str();
}

std::string meter(int64_t Part, int64_t Whole) {
  return Whole ? "<meter value=" + itostr(Part) + " max=" + itostr(Whole) +
                     "></meter> "
               : "";
}

std::string table(ArrayRef<StringRef> Headings, ArrayRef<std::string> Rows) {
  if (Rows.empty())
    return "";
  std::string Html = "<div class=scroll><table><tr>";
  for (StringRef Each : Headings)
    Html += element("th", Each);
  return Html + "\n<tr>" + join(Rows, "\n<tr>") + "</table></div>\n";
}

std::string folded(const Twine &Title, const std::string &Html, bool IsOpen) {
  return Html.empty() ? ""
                      : (IsOpen ? "<details open>" : "<details>") +
                            element("summary", Title) + Html + "</details>\n";
}

/// After a failure the whole is not known, so there is no share to draw.
std::string shareCell(const json::Object &Holder, StringRef What) {
  int64_t Part = totalOf(Holder, What + "s_pinned"),
          Whole = totalOf(Holder, What + "s");
  if (totalOf(Holder, "failed"))
    return Whole ? shareOf(Holder, What) + " that could be checked" : "none";
  return meter(Part, Whole) + shareOf(Holder, What) +
         (Whole ? " (" + itostr(100 * Part / Whole) + "%)" : "");
}

/// Empty for a run that ended before it had anything for a GPU.
std::string gpuSentence(const json::Object &Report) {
  const json::Object &Gpu = objectAt(Report, "gpu");
  std::string Device = textAt(Gpu, "device"), Why = textAt(Gpu, "why_not_run");
  if (!Device.empty())
    return "Kernels ran on " + Device + ".";
  return Why.empty() || itemsAt(Report, "kernels").empty()
             ? ""
             : "Nothing ran on a GPU (" + Why + ").";
}

std::string placeOf(const json::Object &Fields) {
  std::optional<int64_t> Line = Fields.getInteger("line");
  return textAt(Fields, "file") + (Line ? ":" + itostr(*Line) : "");
}

std::string histogramOf(const json::Object &Difference) {
  int64_t Differing = Difference.getInteger("outputs_differing").value_or(0);
  std::vector<std::string> Rows;
  for (const json::Value &Item : itemsAt(Difference, "histogram")) {
    int64_t Count = fieldsIn(Item).getInteger("count").value_or(0);
    Rows.push_back(element("td", textAt(fieldsIn(Item), "ulps")) + "<td>" +
                   meter(Count, Differing) + itostr(Count));
  }
  if (Rows.empty())
    return "";
  return "<figure class=histogram>" +
         element("figcaption",
                 Twine(Differing) + " of " +
                     Twine(Difference.getInteger("outputs").value_or(0)) +
                     " outputs differ") +
         table({"Ulps", "Outputs"}, Rows) + "</figure>";
}

std::string verdictCell(const json::Object &Verdict) {
  const json::Object &Run = objectAt(Verdict, "gpu");
  std::string Html = "<td>" + element("b", textAt(Verdict, "verdict"));
  if (std::string Reason = textAt(Verdict, "reason"); !Reason.empty())
    Html += element("div", Reason) + element("code", placeOf(Verdict));
  if (!Run.empty())
    Html += element("div", "GPU: " + textAt(Run, "result"));
  return Html + histogramOf(objectAt(Run, "difference"));
}

std::string diffOf(StringRef Patch) {
  std::string Html;
  for (StringRef Line : split(Patch.rtrim('\n'), '\n'))
    Html += element(Line.starts_with("+++ ") || Line.starts_with("--- ") ||
                            Line.starts_with("@@")
                        ? "b"
                    : Line.starts_with("+") ? "ins"
                    : Line.starts_with("-") ? "del"
                                            : "span",
                    Line.rtrim('\r')) +
            "\n";
  return Patch.empty() ? "" : "<pre>" + Html + "</pre>";
}

std::string sectionOf(const json::Object &Checkout, size_t Number) {
  const json::Object &Report = objectAt(Checkout, "report");
  std::vector<std::string> Problems, Left, Kernels;
  for (auto [List, Kind] : {std::pair{"errors", "error"},
                            {"not_covered", "not covered"},
                            {"warnings", "warning"}})
    for (const json::Value &Item : itemsAt(Report, List))
      Problems.push_back(
          element("td", Kind) + element("td", placeOf(fieldsIn(Item))) +
          element("td class=lines", textAt(fieldsIn(Item), "message")));
  for (const json::Value &Item : itemsAt(Report, "sites"))
    if (const json::Object &Site = fieldsIn(Item);
        Site.getBoolean("pinned") != true)
      Left.push_back(element("td", placeOf(Site)) + "<td>" +
                     element("code", textAt(Site, "expression")) +
                     element("td", textAt(Site, "reason")) +
                     element("td", textAt(Site, "advice")));
  bool HasDifference = false;
  std::vector<CountedKernel> Counted = countedKernels(Report);
  for (const CountedKernel &Each : Counted) {
    std::string Cell = "td rowspan=" + utostr(Each.Builds.size()),
                Shared =
                    "<" + Cell + ">" +
                    element("code", textAt(*Each.Builds[0].Kernel, "name")) +
                    element("div", placeOf(*Each.Builds[0].Build)) +
                    element(Cell, Each.IsPinned ? "yes" : "no");
    for (auto [Kernel, Build] : Each.Builds) {
      Kernels.push_back(std::exchange(Shared, "") + "<td>" +
                        escaped(textAt(*Build, "arch")) +
                        element("div", textAt(*Build, "signature")) +
                        verdictCell(objectAt(*Kernel, "kept")) +
                        verdictCell(objectAt(*Kernel, "other_build")));
      HasDifference |= StringRef(Kernels.back()).contains("<figure");
    }
  }
  std::string Gpu = gpuSentence(Report);
  return "<section id=c" + utostr(Number) + ">" +
         element("h2", textAt(Checkout, "name")) +
         element("p",
                 textAt(Checkout, "path") + (Gpu.empty() ? "" : ". ") + Gpu) +
         folded(counted(Problems.size(), "problem"),
                table({"Kind", "File", "Message"}, Problems),
                !itemsAt(Report, "errors").empty()) +
         folded(counted(Left.size(), "site") + " left",
                table({"Place", "Expression", "Reason", "What to do"}, Left),
                false) +
         folded(counted(Counted.size(), "kernel"),
                table({"Kernel", "Pinned", "Build", "Same flags",
                       textAt(Report, "rule") == "fma" ? "Fusion off"
                                                       : "Other build"},
                      Kernels),
                HasDifference) +
         folded(textAt(Checkout, "patch"), diffOf(textAt(Report, "patch")),
                false) +
         "</section>\n";
}

} // namespace

std::string renderHtml(const json::Object &Summary) {
  std::vector<std::string> Overview, Reasons;
  std::string Sections;
  for (auto [Number, Item] : enumerate(itemsAt(Summary, "checkouts"))) {
    const json::Object &Each = fieldsIn(Item);
    std::optional<bool> Agrees =
        objectAt(Each, "report").getBoolean("builds_agree");
    Overview.push_back(
        "<td>" + element("a href=#c" + utostr(Number), textAt(Each, "name")) +
        "<td>" + shareCell(Each, "kernel") + "<td>" + shareCell(Each, "site") +
        element("td", !Agrees   ? "unknown"
                      : *Agrees ? "yes"
                                : "no") +
        element(
            "td",
            Twine(itemsAt(objectAt(Each, "report"), "not_covered").size())) +
        element(totalOf(Each, "failed") ? "td class=failed" : "td",
                Twine(totalOf(Each, "errors"))));
    Sections += sectionOf(Each, Number);
  }
  for (const json::Value &Item : itemsAt(Summary, "reasons"))
    Reasons.push_back(
        element("td", Twine(fieldsIn(Item).getInteger("sites").value_or(0))) +
        element("td", textAt(fieldsIn(Item), "reason")));
  std::string Failures = failuresOf(Summary);
  return PageStart.str() +
         (Failures.empty()
              ? ""
              : element("p id=failures class=failed", Failures) + "\n") +
         "<p id=total>Pinned: " + shareCell(Summary, "kernel") + "</p>\n" +
         table({"Checkout", "Kernels pinned", "Sites pinned", "Builds agree",
                "Not covered", "Errors"},
               Overview) +
         (Reasons.empty() ? "" : "<h2>Why sites are left</h2>") +
         table({"Sites", "Reason"}, Reasons) + Sections + "</body></html>\n";
}

} // namespace fpin::batch
