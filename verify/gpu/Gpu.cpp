#include "verify/gpu/Gpu.h"
#include "support/Process.h"
#include "support/Python.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {
namespace {

/// Empty if the runner's line is no JSON object.
json::Object objectIn(StringRef Line) {
  std::optional<json::Value> Parsed = expectedToOptional(
      json::parse(json::isUTF8(Line) ? Line.str() : json::fixUTF8(Line)));
  return Parsed ? fieldsIn(*Parsed) : json::Object();
}

GpuResult resultOf(const json::Object &Line) {
  auto Text = [&](StringRef Key) {
    return Line.getString(Key).value_or("").str();
  };
  GpuResult Result;
  for (auto Kind : {GpuResult::Equal, GpuResult::Blind, GpuResult::Differs,
                    GpuResult::Nondeterministic})
    if (Text("result") == nameOf(Kind))
      Result.Kind = Kind;
  Result.Detail = Text("detail");
  Result.Device = Text("device");
  Result.NanPayloadsDiffer =
      Line.getBoolean("nan_payloads_differ").value_or(false);
  Result.Buffer = Text("buffer");
  Result.OldBits = Text("old_bits");
  Result.NewBits = Text("new_bits");
  Result.Index = Line.getInteger("index").value_or(0);
  Result.Ulps = Line.getInteger("ulps");
  auto Count = [](const json::Object &Fields, StringRef Key) -> uint64_t {
    return Fields.getInteger(Key).value_or(0);
  };
  Result.Launches = Text("launches");
  Result.Controls = Count(Line, "controls");
  Result.ControlsNoticed = Count(Line, "controls_noticed");
  Result.Launch = Line.getInteger("launch");
  Result.Outputs = Count(Line, "outputs");
  for (const json::Value &Class : itemsAt(Line, "histogram"))
    Result.Histogram.emplace_back(textAt(fieldsIn(Class), "ulps"),
                                  Count(fieldsIn(Class), "count"));
  if (const json::Object *Time = Line.getObject("time"))
    Result.Time = {Count(*Time, "old_ns"), Count(*Time, "old_spread_ns"),
                   Count(*Time, "new_ns"), Count(*Time, "new_spread_ns"),
                   Count(*Time, "rounds"), textAt(*Time, "launch")};
  return Result;
}

} // namespace

Expected<Gpu> Gpu::find() {
  std::string Runner = besideProgram("fpin-runner");
  FPIN_TRY(Said, fpin::run({{Runner, "--json", "--device"}}));
  json::Object Answer = objectIn(Said.Out);
  if (Said.Status != 0)
    return fail(
        Answer.getString("problem").value_or(StringRef(Said.Err).trim()));
  return Gpu{textAt(Answer, "device"), textAt(Answer, "architecture"), Runner};
}

Expected<std::vector<std::vector<GpuResult>>>
Gpu::run(const bundle::Bundle &B) const {
  std::vector<std::vector<GpuResult>> Results(B.Jobs.size());
  if (B.Jobs.empty())
    return Results;
  FPIN_TRY(Scratch, ScratchDirectory::create());
  FPIN_CHECK(writeBundleTo(Scratch / "run.bundle", B));
  FPIN_TRY(Said, fpin::run({{Runner, "--json", Scratch / "run.bundle"}}));
  for (StringRef Line : split(StringRef(Said.Out).trim(), '\n')) {
    json::Object Fields = objectIn(Line);
    if (size_t Job = Fields.getInteger("job").value_or(-1);
        Job < Results.size())
      Results[Job].push_back(resultOf(Fields));
  }
  for (auto [Job, Own] : zip(B.Jobs, Results))
    if (Own.size() != Job.Candidates.size())
      return fail("the GPU run did not finish (status " + Twine(Said.Status) +
                  "): " + StringRef(Said.Err).trim());
  return Results;
}

Error writeBundleTo(const std::string &Path, const bundle::Bundle &B) {
  FPIN_CHECK(writeFile(Path, ""));
  std::error_code Code;
  raw_fd_ostream File(Path, Code);
  if (!Code) {
    bundle::serialise(B, [&](std::string_view Part) { File << Part; });
    File.close();
    Code = File.error();
    File.clear_error();
  }
  return Code ? fail("cannot write " + Path + ": " + Code.message())
              : Error::success();
}

void takeIn(GpuResult Run, Comparison &Into) {
  if (Run.Kind == GpuResult::Differs) {
    if (Into.Kind < Verdict::Tested)
      Into.Why = {Cause::GpuContradictsProof,
                  "the GPU contradicts the proof, so either the kernel races "
                  "under this launch or fpin has a bug: " +
                      Run.Detail};
    else
      Into.Why = {Cause::GpuDiffers, "on the GPU, " + Run.Detail};
    Into.Kind = Verdict::Differs;
    if (Into.Expression && Into.Moved.empty())
      Into.Where = Into.Expression->Where;
  } else if (Run.Kind == GpuResult::Equal && Into.Kind == Verdict::Unproven &&
             Into.Moved.empty()) {
    Into.Kind = Verdict::Tested;
  }
  Into.Gpu = std::move(Run);
}

} // namespace fpin
