// The report as JSON. docs/json.md describes each field.
#include "support/Files.h"
#include "tools/report/BuildLines.h"
#include "tools/report/Document.h"
#include "tools/report/Printers.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {
namespace {

using json::Object;
using json::Value;

Value pathOf(StringRef Path) {
  return jsonText(Path.empty() ? "" : displayPath(Path));
}

template <typename Range, typename Convert>
Value arrayOf(const Range &Items, Convert Each) {
  json::Array Result;
  for (const auto &Item : Items)
    Result.push_back(Each(Item));
  return Result;
}

Value encode(const Timing &T) {
  return Object{{"old_ns", T.Old},        {"old_spread_ns", T.OldSpread},
                {"new_ns", T.New},        {"new_spread_ns", T.NewSpread},
                {"rounds", T.Rounds},     {"ratio", T.ratio()},
                {"slower", T.isSlower()}, {"launch", T.Launch}};
}

Value encode(const Quotation &Q) {
  return Object{{"file", pathOf(Q.Where.File)},
                {"line", Q.Where.Line},
                {"column", Q.Where.Column},
                {"text", jsonText(Q.Text)}};
}

Value encode(const GpuResult &G) {
  Object Fields{{"result", nameOf(G.Kind)},
                {"detail", jsonText(G.Detail)},
                {"device", jsonText(G.Device)},
                {"nan_payloads_differ", G.NanPayloadsDiffer},
                {"launches", jsonText(G.Launches)},
                {"controls", G.Controls},
                {"controls_noticed", G.ControlsNoticed},
                {"time", G.Time ? encode(*G.Time) : nullptr},
                {"bundle", pathOf(G.Bundle)}};
  if (!G.Buffer.empty())
    Fields["difference"] =
        Object{{"buffer", jsonText(G.Buffer)},
               {"index", G.Index},
               {"old_bits", G.OldBits},
               {"new_bits", G.NewBits},
               {"ulps", G.Ulps},
               {"outputs", G.Outputs},
               {"outputs_differing", G.differing()},
               {"share", G.share()},
               {"histogram", arrayOf(G.Histogram, [](const auto &Class) {
                  return Object{{"ulps", Class.first}, {"count", Class.second}};
                })}};
  return Fields;
}

Value encode(const Mismatch::Side &Side) {
  const Position &Where = Side.Source.Where;
  return Object{{"term", jsonText(Side.Term)},
                {"file", pathOf(Where.File)},
                {"line", Where ? Value(Where.Line) : nullptr},
                {"text", jsonText(Side.Source.Text)}};
}

Value encode(const Mismatch &M) {
  return Object{
      {"kind", nameOf(M.Kind)}, {"old", encode(M.Old)}, {"new", encode(M.New)}};
}

Value encode(const Sizes &Chosen) {
  Object Fields;
  for (const auto &[Name, Size] : Chosen)
    Fields[Name] = Size;
  return Fields;
}

Value encode(const Difference::Element &E) {
  return Object{
      {"name", jsonText(E.Name)},
      {"type", E.Type},
      {"offset", E.Offset},
      {"bits", E.Bits ? Value("0x" + utohexstr(*E.Bits, /*LowerCase=*/true))
                      : nullptr}};
}

Value encode(const Difference &D) {
  auto Encode = [](const Difference::Element &Each) { return encode(Each); };
  return Object{
      {"kind", nameOf(D.Kind)},
      {"cause", jsonText(D.Cause)},
      {"sizes", encode(D.At)},
      {"old", D.Results.empty() ? nullptr : Encode(D.Results[0])},
      {"new", D.Results.empty() ? nullptr : Encode(D.Results[1])},
      {"ulps", D.Ulps},
      {"inputs", arrayOf(D.Given, Encode)},
      {"other_access", D.OtherAccess ? encode(*D.OtherAccess) : nullptr}};
}

Value encodeSimulation(const Comparison &C) {
  const auto &[Why, Where] = C.Stopped;
  if (C.Simulated.empty() && !Why && !C.Witness)
    return nullptr;
  auto Encode = [](const Simulation &Each) {
    return Object{
        {"origin", jsonText(Each.Origin)},
        {"sizes", arrayOf(Each.Equal,
                          [](const Sizes &Chosen) { return encode(Chosen); })},
        {"limits", arrayOf(Each.Limits, jsonText)}};
  };
  return Object{{"gpu_ran", false},
                {"equal_for_all_data", arrayOf(C.Simulated, Encode)},
                {"assumes", "buffers do not overlap, and are aligned and not "
                            "null, unless the launch shows otherwise"},
                {"reason", jsonText(Why.Message)},
                {"reason_code", jsonText(codeOf(Why.Kind))},
                {"file", pathOf(Where.File)},
                {"line", Where ? Value(Where.Line) : nullptr}};
}

Value encode(const std::optional<Comparison> &C) {
  if (!C)
    return nullptr;
  Reason Why = C->holds() ? Reason() : C->Why;
  bool Located = !C->holds() && C->Where;
  return Object{
      {"verdict", nameOf(C->Kind)},
      {"reason", jsonText(Why.Message)},
      {"reason_code", jsonText(codeOf(Why.Kind))},
      {"advice", jsonText(C->holds() ? "" : C->advice())},
      {"simulation", encodeSimulation(*C)},
      {"witness", C->Witness ? encode(*C->Witness) : nullptr},
      {"mismatch", C->Parting && !C->holds() ? encode(*C->Parting) : nullptr},
      {"file", pathOf(Located ? C->Where.File : "")},
      {"line", Located ? Value(C->Where.Line) : nullptr},
      {"expression",
       C->Expression && !C->holds() ? encode(*C->Expression) : nullptr},
      {"gpu", C->Gpu ? encode(*C->Gpu) : nullptr}};
}

Value encode(const Cost &C) {
  return Object{{"registers", C.Registers},
                {"stack_bytes", C.StackBytes},
                {"instructions", C.Instructions}};
}

Value encodeBuild(const BuildInfo &B) {
  return Object{{"file", pathOf(B.File)},
                {"arch", B.Architecture},
                {"compiler", jsonText(B.Compiler)},
                {"compiler_version", B.CompilerVersion},
                {"flags", arrayOf(B.Flags, jsonText)},
                {"fuses", B.WhyNoFusion.empty()},
                {"why_no_fusion", jsonText(B.WhyNoFusion)},
                {"companion", B.IsCompanion},
                {"takes_flag", B.TakesFlag},
                {"language", factsOf(B.Kind).Name},
                {"kernel", jsonText(B.Kernel)},
                {"signature", jsonText(B.Signature)},
                {"signature_origin", jsonText(B.SignatureOrigin)},
                {"new_release", jsonText(B.NewRelease)}};
}

Value encodeUse(const UseReport &U) {
  return Object{{"build", jsonText(U.Build)},
                {"fused_operand", jsonText(!U.FusedSide   ? ""
                                           : *U.FusedSide ? "right"
                                                          : "left")},
                {"ptx", jsonText(U.Ptx)},
                {"sass", arrayOf(U.Sass, jsonText)}};
}

Value encodeSite(const SiteReport &S) {
  Object Fields{{"file", pathOf(S.Where.File)},
                {"line", S.Where.Line},
                {"column", S.Where.Column},
                {"rule", jsonText(S.Rule)},
                {"message", jsonText(S.Message)},
                {"fragile", jsonText(describe(S.Fragile))},
                {"expression", jsonText(S.Expression)},
                {"product", jsonText(S.Product)},
                {"finding", nameOf(S.Finding)},
                {"pinned", !S.Replacement.empty()},
                {"replacement", jsonText(S.Replacement)},
                {"suggestion", jsonText(S.Suggestion)},
                {"advisory", S.IsAdvisory},
                {"reason", jsonText(S.Why.Message)},
                {"reason_code", jsonText(codeOf(S.Why.Kind))},
                {"advice", jsonText(S.Why.advice())},
                {"refused_rewrite", encode(S.Refused)},
                {"kernels", S.Kernels}};
  if (!S.Uses.empty())
    Fields["uses"] = arrayOf(S.Uses, encodeUse);
  return Fields;
}

Value encodeKernel(const KernelReport &K, const RuleReport &Rule) {
  return Object{
      {"name", jsonText(K.Name)},
      {"source_name", jsonText(K.SourceName)},
      {"symbol", jsonText(K.Symbol)},
      {"new_name", jsonText(K.NewName)},
      {"build", K.Build},
      {"sites", K.Sites},
      {"sites_left", K.SitesLeft},
      {"kept", encode(K.Kept)},
      {"fusion_off", Rule.AsksAboutFusion ? encode(K.OtherBuild) : nullptr},
      {"other_build", Rule.OthersName.empty() ? nullptr : encode(K.OtherBuild)},
      {"pinned", K.isPinned()},
      {"nondeterministic", K.isNondeterministic()},
      {"launched", K.Launched},
      {"cost_before", encode(K.Before)},
      {"cost_after", K.After ? encode(*K.After) : nullptr},
      {"cost_warning", jsonText(K.costWarning())}};
}

Value encodeBlocker(const Blocker &B) {
  return Object{{"reason", jsonText(B.Why.Message)},
                {"reason_code", jsonText(codeOf(B.Why.Kind))},
                {"advice", jsonText(B.Why.advice())},
                {"places", arrayOf(B.Places,
                                   [](const Position &Each) {
                                     return Object{{"file", pathOf(Each.File)},
                                                   {"line", Each.Line}};
                                   })},
                {"kernels", json::Array(B.Kernels)},
                {"frees", B.Frees}};
}

Value encodeBuildLines(const Report &R) {
  Object Lines;
  for (const BuildLines &Each : buildLinesFor(R))
    Lines[Each.Name] = jsonText(Each.Text);
  return Lines.empty() ? nullptr : Value(std::move(Lines));
}

Value encodeOpening(const Opening &O) {
  return Object{{"file", pathOf(O.Where.File)},
                {"line", O.Where.Line ? Value(O.Where.Line) : nullptr},
                {"kind", nameOf(O.Kind)},
                {"message", jsonText(O.Message)},
                {"advice", jsonText(O.Advice)},
                {"text", jsonText(O.SourceLine)},
                {"kernels", arrayOf(O.Kernels, jsonText)}};
}

Value encodeTuning(const Tuning &T) {
  return Object{{"file", pathOf(T.File)},
                {"kernel", jsonText(T.Kernel)},
                {"signature", jsonText(T.Signature)},
                {"classes", arrayOf(T.Classes, [](const Tuning::Class &Each) {
                   return Object{{"configs", arrayOf(Each.Configs, jsonText)},
                                 {"differs_from_first", Each.Differs},
                                 {"reason", jsonText(Each.Why)}};
                 })}};
}

Value encodeProblem(const FileProblem &P) {
  return Object{{"file", pathOf(P.File)}, {"message", jsonText(P.Message)}};
}

} // namespace

void printJson(const Report &R, raw_ostream &Out) {
  Object Fields{{"exit_status", static_cast<int>(R.exitStatus())},
                {"target_note", jsonText(R.TargetNote)},
                {"recording", pathOf(R.RecordingPath)},
                {"builds", arrayOf(R.Builds, encodeBuild)},
                {"kernels", arrayOf(R.Kernels,
                                    [&](const KernelReport &K) {
                                      return encodeKernel(K, R.Rule);
                                    })},
                {"kernels_covered", R.kernelsCovered()},
                {"errors", arrayOf(R.Trouble.Errors, encodeProblem)},
                {"warnings", arrayOf(R.Trouble.Warnings, encodeProblem)},
                {"not_covered", arrayOf(R.Trouble.NotCovered, encodeProblem)}};
  if (R.Command == CommandKind::Audit || R.Command == CommandKind::Explain)
    Fields["openings"] = arrayOf(R.Audited.Openings, encodeOpening);
  if (R.Command == CommandKind::Audit) {
    Fields["tunings"] = arrayOf(R.Audited.Tunings, encodeTuning);
  } else if (R.Command == CommandKind::Verify) {
    Fields["verdict"] =
        jsonText(R.Trouble.Errors.empty() ? nameOf(R.overallVerdict()) : "");
  } else {
    Fields["sites"] = arrayOf(R.Sites, encodeSite);
    Fields["ignored"] = R.Skipped.Ignored;
    Fields["baselined"] = R.Skipped.Baselined;
    Fields["baseline"] = pathOf(R.BaselinePath);
    Fields["rule"] = R.Rule.Name;
    Fields["changes_bits"] =
        R.Rule.ChangesBits ||
        (R.Rule.Aim == Switching::Settle && !R.blockers().empty());
    Fields["blockers"] = arrayOf(R.Blockers, encodeBlocker);
    // `explain` judges edits that it neither writes nor prints.
    bool IsOfUnseenEdits = R.Command == CommandKind::Explain &&
                           any_of(R.Sites, [](const SiteReport &S) {
                             return !S.Replacement.empty();
                           });
    std::optional<bool> Agrees =
        IsOfUnseenEdits && R.agrees() == true ? std::nullopt : R.agrees();
    Fields["builds_agree"] = Agrees;
    Fields["safe_to_turn_fusion_off"] =
        R.Rule.AsksAboutFusion ? Agrees : std::nullopt;
    Fields["blocking_kernels"] =
        arrayOf(R.blockers(),
                [&](const KernelReport *K) { return K - R.Kernels.data(); });
  }
  if (R.Command == CommandKind::Fix) {
    Fields["changed_files"] = arrayOf(
        R.Changes, [](const FileChange &Each) { return pathOf(Each.Path); });
    Fields["created_files"] = arrayOf(
        make_filter_range(R.Changes,
                          [](const FileChange &Each) { return !Each.Before; }),
        [](const FileChange &Each) { return pathOf(Each.Path); });
    Fields["bystanders"] = arrayOf(
        R.Bystanders, [](const std::string &Path) { return pathOf(Path); });
    Fields["aim"] = nameOf(R.Rule.Aim);
    Fields["build_lines"] = encodeBuildLines(R);
    Fields["patch"] = jsonText(R.Patch);
    Fields["written"] = R.Written;
    Fields["recovered_files"] = arrayOf(
        R.Recovered, [](const std::string &Path) { return pathOf(Path); });
  }
  if (R.Command == CommandKind::Fix || R.Command == CommandKind::Verify)
    Fields["gpu"] = Object{
        {"device", jsonText(R.Gpu.Name)},
        {"why_not_run", jsonText(R.Gpu.Name.empty() ? R.Gpu.WhyNone : "")},
        {"bundle", jsonText(R.Gpu.BundlePath)}};
  printDocument(R.Command, std::move(Fields), Out);
}

} // namespace fpin
