#include "tools/batch/Batch.h"
#include "support/Inputs.h"
#include "support/Json.h"
#include "support/Parallel.h"
#include "tools/batch/Ray.h"
#include "tools/batch/Summary.h"
#include "tools/cli/Child.h"
#include "tools/report/Document.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Threading.h"

using namespace llvm;

namespace fpin {
namespace batch {
namespace {

constexpr int64_t ResultVersion = 1;

class Batch {
public:
  Batch(const Options &Opts, std::vector<Checkout> Given)
      : Opts(Opts), Folder(realPath(Opts.Batch.OutputDirectory)),
        All(std::move(Given)), Fingerprints(All.size()), Results(All.size()),
        Bar(Opts.Output.ProgressStyle) {}

  Expected<json::Object> run() {
    if (std::error_code Code = sys::fs::create_directories(Folder + "/results"))
      return cannotWrite(Folder, Code);
    Bar.begin(All.size());
    forEachIndex(All.size(), Opts.Threads,
                 [&](size_t Index) { resume(Index); });
    std::vector<const Checkout *> Work;
    for (auto [Each, Result] : zip(All, Results))
      if (Result.empty())
        Work.push_back(&Each);
    auto Done = [&](size_t Index, Expected<Harvest> Made) {
      keep(Work[Index] - All.data(), std::move(Made));
    };
    if (Opts.Batch.RayAddress.empty()) {
      runHere(Work, Done);
    } else if (!Work.empty()) {
      Bar.say("waiting for Ray");
      FPIN_CHECK(runOnRay(Opts, Work, Done));
    }
    Bar.clear();
    return summarise(std::move(Results));
  }

  const Options &Opts;
  const std::string Folder;

private:
  std::string resultPath(size_t Index) const {
    return Folder + "/results/" + All[Index].Name + ".json";
  }
  std::string patchPath(size_t Index) const {
    return Folder + "/" + All[Index].Name + ".patch";
  }
  std::string patchDigest(size_t Index) const {
    return digest(
        {Fingerprints[Index],
         expectedToOptional(readFile(patchPath(Index))).value_or("")});
  }

  /// A result with an error is not taken, since its cause may have been mended.
  void resume(size_t Index) {
    if (!sys::fs::is_directory(All[Index].Path))
      return keep(Index, fail(All[Index].Path + " is not a folder"));
    Fingerprints[Index] = All[Index].fingerprint();
    std::optional<json::Value> Saved = expectedToOptional(json::parse(
        expectedToOptional(readFile(resultPath(Index))).value_or("")));
    if (!Saved || fieldsIn(*Saved).getInteger("version") != ResultVersion ||
        textAt(fieldsIn(*Saved), "fingerprint") != patchDigest(Index) ||
        objectAt(fieldsIn(*Saved), "report")
                .getInteger("exit_status")
                .value_or(ExitError) == ExitError)
      return;
    Results[Index] = fieldsIn(*Saved);
    Results[Index]["resumed"] = true;
    Bar.advance();
  }

  void keep(size_t Index, Expected<Harvest> Made) {
    auto Failed = [](Error Failure) {
      return json::Object{
          {"exit_status", static_cast<int>(ExitError)},
          {"errors",
           json::Array{json::Object{
               {"file", nullptr},
               {"message", jsonText(toString(std::move(Failure)))}}}}};
    };
    Harvest Got =
        Made ? std::move(*Made) : Harvest{Failed(Made.takeError()), ""};
    const Checkout &Each = All[Index];
    Error Failure = Got.Patch.empty()
                        ? errorCodeToError(sys::fs::remove(patchPath(Index)))
                        : replaceFile(patchPath(Index), Got.Patch);
    json::Object &Result = Results[Index] = json::Object{
        {"version", ResultVersion},
        {"fingerprint", patchDigest(Index)},
        {"name", jsonText(Each.Name)},
        {"path", jsonText(Each.Path)},
        {"patch", jsonText(Got.Patch.empty() ? "" : Each.Name + ".patch")},
        {"node", jsonText(Got.Node)},
        {"resumed", false},
        {"report", std::move(Got.Report)}};
    if (!Failure)
      Failure = replaceFile(
          resultPath(Index),
          formatv("{0}\n", json::Value(json::Object(Result))).str());
    if (Failure)
      Result["report"] = Failed(std::move(Failure));
    Bar.advance();
    Bar.say("finished " + Each.Name);
  }

  void runHere(ArrayRef<const Checkout *> Work,
               function_ref<void(size_t, Expected<Harvest>)> Done) {
    unsigned Cores = hardware_concurrency(Opts.Threads).compute_thread_count();
    forEachIndex(Work.size(), Cores, [&](size_t Index) {
      // The last ones take the cores that the others will leave.
      unsigned Share =
          divideCeil(Cores, std::min<size_t>(Cores, Work.size() - Index));
      Done(Index, fixHere(*Work[Index], Share));
    });
  }

  Expected<Harvest> fixHere(const Checkout &Each, unsigned Threads) {
    FPIN_TRY(Scratch, ScratchDirectory::create());
    ChildRun Run{{"fix", "--diff", "-j" + utostr(Threads),
                  "--patch=" + Scratch / "patch"},
                 Each.Path};
    append_range(Run.Words, Each.Words);
    Run.OnProgress = [&](StringRef Message) {
      Bar.say(Each.Name + ": " + Message);
    };
    FPIN_TRY(Report, runChild(Run));
    FPIN_TRY(Patch, readFile(Scratch / "patch"));
    return Harvest{std::move(Report), Patch};
  }

  std::vector<Checkout> All;
  std::vector<std::string> Fingerprints;
  /// Empty while a checkout is to do.
  std::vector<json::Object> Results;
  Progress Bar;
};

} // namespace
} // namespace batch

Expected<ExitStatus> runBatch(const Options &Opts) {
  FPIN_TRY(Checkouts, batch::readCheckouts(Opts));
  batch::Batch Work(Opts, std::move(Checkouts));
  FPIN_TRY(Summary, Work.run());
  std::string Json;
  raw_string_ostream Stream(Json);
  printDocument(CommandKind::Batch, Summary, Stream);
  FPIN_CHECK(replaceFile(Work.Folder + "/report.json", Json));
  FPIN_CHECK(
      replaceFile(Work.Folder + "/report.html", batch::renderHtml(Summary)));
  if (Opts.Output.Format == OutputOptions::Json) {
    outs() << Json;
  } else {
    batch::printSummary(Summary, outs());
    outs() << "They are in " << displayPath(Work.Folder)
           << ", with report.html and report.json.\n";
  }
  return static_cast<ExitStatus>(
      Summary.getInteger("exit_status").value_or(ExitError));
}

} // namespace fpin
