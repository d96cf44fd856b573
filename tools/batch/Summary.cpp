#include "tools/batch/Summary.h"
#include "support/Json.h"
#include "support/Source.h"
#include "tools/report/Document.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin::batch {

namespace {

/// The sites that are left for one cause.
struct Blocker {
  /// That of the first of them.
  std::string Message;
  int64_t Sites = 0;
};

/// A site's code, and that of the verdict which refused its rewrite.
using Codes = std::pair<std::string, std::string>;

} // namespace

std::vector<CountedKernel> countedKernels(const json::Object &Report) {
  std::set<int64_t> Blocking;
  for (const json::Value &Index : itemsAt(Report, "blocking_kernels"))
    Blocking.insert(Index.getAsInteger().value_or(-1));
  ArrayRef<json::Value> Builds = itemsAt(Report, "builds");
  std::map<std::pair<std::string, std::string>, size_t> Places;
  std::vector<CountedKernel> All;
  for (auto [Index, Item] : enumerate(itemsAt(Report, "kernels"))) {
    const json::Object &Kernel = fieldsIn(Item);
    size_t Number = Kernel.getInteger("build").value_or(-1);
    if (Number >= Builds.size() ||
        (Kernel.getInteger("sites") <= 0 && !Blocking.contains(Index)))
      continue;
    const json::Object &Build = fieldsIn(Builds[Number]);
    // Triton's symbol may vary with the specialisation.
    std::string Name = Build.getString("kernel")
                           .value_or(Kernel.getString("symbol").value_or(""))
                           .str();
    auto [Place, IsNew] =
        Places.try_emplace({textAt(Build, "file"), Name}, All.size());
    CountedKernel &Into = IsNew ? All.emplace_back() : All[Place->second];
    Into.Builds.push_back({&Kernel, &Build});
    Into.IsPinned &= Kernel.getBoolean("pinned") == true;
  }
  return All;
}

json::Object summarise(std::vector<json::Object> Results) {
  using Counts = std::map<StringRef, int64_t>;
  auto Encoded = [](const Counts &Each) {
    json::Object Fields;
    for (StringRef Key : {"sites", "sites_pinned", "kernels", "kernels_pinned",
                          "errors", "failed"})
      Fields[Key] = Each.contains(Key) ? Each.at(Key) : 0;
    return Fields;
  };
  Counts All;
  std::map<Codes, Blocker> Reasons;
  int64_t Worst = 0;
  for (json::Object &Result : Results) {
    const json::Object &Report = objectAt(Result, "report");
    int64_t Status = Report.getInteger("exit_status").value_or(ExitError);
    Counts Own{{"errors", itemsAt(Report, "errors").size()},
               {"failed", Status == ExitError}};
    for (const json::Value &Site : itemsAt(Report, "sites")) {
      const json::Object &Fields = fieldsIn(Site);
      ++Own["sites"];
      if (Fields.getBoolean("pinned") == true) {
        ++Own["sites_pinned"];
        continue;
      }
      Codes Key{textAt(Fields, "reason_code"),
                textAt(objectAt(Fields, "refused_rewrite"), "reason_code")};
      ++Reasons.try_emplace(Key, Blocker{textAt(Fields, "reason")})
            .first->second.Sites;
    }
    for (const CountedKernel &Kernel : countedKernels(Report)) {
      ++Own["kernels"];
      Own["kernels_pinned"] += Kernel.IsPinned;
    }
    Worst = std::max(Worst, Status);
    for (auto [Key, Count] : Own)
      All[Key] += Count;
    Result["totals"] = Encoded(Own);
    Result.erase("fingerprint");
    Result.erase("version");
  }
  std::vector<std::pair<Codes, Blocker>> Ranked(Reasons.begin(), Reasons.end());
  stable_sort(Ranked, [](const auto &A, const auto &B) {
    return A.second.Sites > B.second.Sites;
  });
  json::Array Listed, Checkouts;
  for (const auto &[Key, Each] : Ranked)
    Listed.push_back(json::Object{{"reason", Each.Message},
                                  {"reason_code", jsonText(Key.first)},
                                  {"sites", Each.Sites}});
  for (json::Object &Result : Results)
    Checkouts.push_back(std::move(Result));
  return json::Object{{"exit_status", Worst},
                      {"totals", Encoded(All)},
                      {"reasons", std::move(Listed)},
                      {"checkouts", std::move(Checkouts)}};
}

int64_t totalOf(const json::Object &Holder, const Twine &Key) {
  return objectAt(Holder, "totals").getInteger(Key.str()).value_or(0);
}

std::string failuresOf(const json::Object &Summary) {
  int64_t Failed = totalOf(Summary, "failed");
  return Failed
             ? itostr(Failed) + " of " +
                   counted(itemsAt(Summary, "checkouts").size(), "checkout") +
                   " failed. The figures leave out what could not be checked."
             : "";
}

std::string shareOf(const json::Object &Holder, StringRef What) {
  return itostr(totalOf(Holder, What + "s_pinned")) + " of " +
         counted(totalOf(Holder, What + "s"), What);
}

void printSummary(const json::Object &Summary, raw_ostream &Out) {
  for (const json::Value &Item : itemsAt(Summary, "checkouts")) {
    const json::Object &Each = fieldsIn(Item);
    std::string Pins =
        "pins " + shareOf(Each, "kernel") + " and " + shareOf(Each, "site");
    Out << textAt(Each, "name") << ": "
        << (!totalOf(Each, "failed")   ? Pins
            : totalOf(Each, "kernels") ? "failed; of what was checked, " + Pins
                                       : "failed")
        << (Each.getBoolean("resumed") == true ? " (from an earlier run)\n"
                                               : "\n");
    const json::Object &Report = objectAt(Each, "report");
    if (textAt(Report, "aim") == "settle")
      Out << "  the bits of "
          << counted(itemsAt(Report, "blocking_kernels").size(), "kernel")
          << " change once, or may\n";
    if (Report.getObject("build_lines"))
      Out << "  the patch needs fusion off; report.json has the "
             "`build_lines`\n";
    for (const json::Value &Problem : itemsAt(Report, "errors").take_front(3)) {
      std::string File = textAt(fieldsIn(Problem), "file");
      Out << "  error: " << File << (File.empty() ? "" : ": ")
          << StringRef(textAt(fieldsIn(Problem), "message")).split('\n').first
          << "\n";
    }
  }
  Out << "The patches pin " << shareOf(Summary, "kernel") << " and "
      << shareOf(Summary, "site") << " in "
      << counted(itemsAt(Summary, "checkouts").size(), "checkout") << ".\n";
  if (std::string Failures = failuresOf(Summary); !Failures.empty())
    Out << Failures << "\n";
}

} // namespace fpin::batch
