#include "tools/batch/Ray.h"
#include "support/Json.h"
#include "tools/cli/Child.h"
#include "tools/report/Document.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace fpin::batch {

constexpr StringLiteral Scheduler =
#include "embedded/fpin_ray.py.inc"
    ;

static std::string pythonWithRay() {
  if (const char *Chosen = std::getenv("FPIN_RAY_PYTHON"); Chosen && *Chosen)
    return Chosen;
  for (const std::string &Folder : ownSitePackages())
    if (std::string Own = besideProgram(".") + "/python3";
        sys::fs::exists(Folder + "/ray") && sys::fs::can_execute(Own))
      return Own;
  return "python3";
}

static Expected<Harvest> harvestAt(const std::string &Stem, StringRef Line) {
  FPIN_TRY(Out, readFile(Stem + ".out"));
  FPIN_TRY(Err, readFile(Stem + ".err"));
  FPIN_TRY(Patch, readFile(Stem + ".patch"));
  auto [Number, Node] = Line.split(' ');
  int Status = 0;
  Number.getAsInteger(10, Status);
  FPIN_TRY(Report, reportIn({Status, Out, Err}));
  return Harvest{std::move(Report), Patch, Node.str()};
}

Error runOnRay(const Options &Opts, ArrayRef<const Checkout *> Work,
               function_ref<void(size_t, Expected<Harvest>)> Done) {
  FPIN_TRY(Scratch, ScratchDirectory::create());
  json::Array Tasks;
  for (const Checkout *Each : Work)
    Tasks.push_back(
        json::Object{{"folder", asUtf8(Each->Path)},
                     {"words", json::Array(map_range(Each->Words, asUtf8))}});
  FPIN_CHECK(writeFile(Scratch / "fpin_ray.py", Scheduler));
  FPIN_CHECK(writeFile(
      Scratch / "work.json",
      formatv("{0}", json::Value(json::Object{
                         {"address", asUtf8(Opts.Batch.RayAddress)},
                         {"fpin", asUtf8(ownPath())},
                         {"threads", std::max(Opts.Threads, 1U)},
                         {"gpu", std::array{"auto", "on", "off"}[Opts.Gpu.Use]},
                         {"tasks", std::move(Tasks)}}))
          .str()));
  Command Cmd{{pythonWithRay(), "-B", Scratch / "fpin_ray.py", Scratch.path()},
              "",
              {},
              /*TimeLimitSeconds=*/0};
  std::string Problem;
  Cmd.TakeLine = [&](StringRef Line) {
    size_t Index = 0;
    if (Line.consume_front("fpin: error: "))
      Problem = Line;
    if (!Line.consume_front("fpin: done ") || Line.consumeInteger(10, Index))
      return false;
    Done(Index, harvestAt(Scratch / Twine(Index), Line.ltrim()));
    return true;
  };
  FPIN_TRY(Said, run(Cmd));
  if (Said.Status == 0)
    return Error::success();
  return fail(
      "Ray at " + Opts.Batch.RayAddress + ": " +
      (Problem.empty() ? StringRef(Said.Err).trim().take_back(1000) : Problem));
}

} // namespace fpin::batch
