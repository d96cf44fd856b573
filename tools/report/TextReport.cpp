// The report as a compiler would print it.
#include "support/Files.h"
#include "tools/report/Report.h"
#include "tools/report/TextDetails.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace fpin {
namespace {

using Names =
    SetVector<std::string, std::vector<std::string>, std::set<std::string>>;

std::string listed(const Names &All, size_t MaxShown = 6) {
  std::string Text = join(All.getArrayRef().take_front(MaxShown), ", ");
  if (All.size() > MaxShown)
    Text += " and " + std::to_string(All.size() - MaxShown) + " more";
  return Text;
}

void printList(ArrayRef<FileProblem> Problems, StringRef Kind,
               raw_ostream &Out) {
  for (const FileProblem &P : Problems)
    Out << (P.File.empty() ? "fpin" : displayPath(P.File)) << ": " << Kind
        << ": " << P.Message << "\n";
}

class Printer {
public:
  Printer(const Report &R, raw_ostream &Out) : R(R), Out(Out) {}

  void print() {
    for (const SiteReport &S : R.Sites)
      printSite(S);
    if (R.Command == Options::Explain)
      return printProblems();
    if (R.IsHook)
      return printForHook();
    std::vector<std::vector<const KernelReport *>> ByBuild(R.Builds.size());
    for (const KernelReport &K : R.Kernels)
      ByBuild[K.Build].push_back(&K);
    for (auto [B, Own] : zip(R.Builds, ByBuild))
      printBuild(B, Own);
    printQuiet();
    printProblems();
    printPassedOver();
    if (R.Builds.empty() && !R.Sites.empty() &&
        R.Sites[0].Finding == Plan::Candidate)
      Out << "Found " << counted(R.Sites.size(), "candidate")
          << "; without --quick, the compiler says which fuse.\n";
    if (R.Builds.empty() && R.IsSweep && R.Errors.empty())
      Out << "Verdict: identical (the change reaches no kernel).\n";
    if (R.Builds.empty())
      return;
    Out << "\n";
    if (!R.TargetNote.empty())
      Out << "Target: " << R.TargetNote << ".\n";
    if (!R.RecordingPath.empty())
      Out << "Recorded the specialisations in " << displayPath(R.RecordingPath)
          << "; later runs read them there.\n";
    if (size_t Count = count_if(R.Builds, [](const BuildReport &B) {
          return B.SignatureOrigin == "inferred";
        }))
      Out << "Inferred " << counted(Count, "signature")
          << ", which your program may not use; --run records the real ones.\n";
    printUnlaunched();
    if (R.Command != Options::Check)
      printGpu();
    if (R.Command == Options::Verify)
      Out << "Verdict: " << nameOf(R.overallVerdict()) << " ("
          << counted(R.Kernels.size(), "kernel") << ").\n";
    else
      printConclusion();
  }

private:
  void printSite(const SiteReport &S) {
    bool Pinned = !S.Replacement.empty();
    Out << S.Where.str()
        << (!Pinned          ? (S.IsAdvisory ? ": note: " : ": warning: ")
            : R.Rule.isFma() ? ": note: pinned: "
                             : ": note: rewritten: ")
        << findingOf(S) << " [" << S.Rule << "]\n";
    Out << format_decimal(S.Where.Line, 5) << " | " << S.SourceLine
        << "\n      | ";
    // Tabs keep their width, and a UTF-8 character counts once.
    for (char C : StringRef(S.SourceLine).take_front(S.Where.Column - 1))
      if ((C & 0xC0) != 0x80)
        Out << (C == '\t' ? '\t' : ' ');
    std::string New = S.Replacement + S.Suggestion;
    Out << "^" << (New.empty() ? "" : " " + brief(New)) << "\n";
    for (const UseReport &Use : S.Uses) {
      Out << "  in " << Use.Build << ": "
          << (!Use.FusedSide   ? "not fused"
              : *Use.FusedSide ? "the right operand fuses"
                               : "the left operand fuses")
          << "\n    PTX   " << brief(Use.Ptx) << "\n";
      for (const std::string &Line : Use.Sass)
        Out << "    SASS  " << brief(Line) << "\n";
    }
    if (S.Fragile != Fragility::None && R.Rule.isFma())
      Out << "      = fragile: " << describe(S.Fragile)
          << "; `fpin fix --rule as-written --at "
          << Position{S.Where.File, S.Where.Line}.str()
          << "` forbids the fusion\n";
    if (!S.Reason.empty())
      Out << "      = left implicit: " << S.Reason
          << (R.Rule.isFma() ? "\n      = to pin it: "
                             : "\n      = what to do: ")
          << S.Advice << "\n";
  }

  /// A hook that has nothing to say is silent.
  void printForHook() {
    printProblems();
    Names Inert;
    for (const BuildReport &B : R.Builds)
      if (!B.WhyNoFusion.empty())
        Inert.insert(B.WhyNoFusion);
    if (!Inert.empty())
      Out << "fpin: warning: builds with " << listed(Inert)
          << " do not fuse, and so show no sites\n";
    if (R.Written)
      Out << "Rewrote " << counted(R.Changes.size(), "file")
          << ", with every bit kept.\n";
    if (size_t Count = count_if(R.Sites, [](const SiteReport &S) {
          return !S.IsAdvisory && S.Replacement.empty();
        }))
      Out << "Found " << counted(Count, "site")
          << ". For each, write the rounding that you mean; or keep today's "
             "with `fpin fix"
          << (is_contained(
                  map_range(R.Builds,
                            std::mem_fn(&BuildReport::SignatureOrigin)),
                  "inferred")
                  ? " --infer"
                  : "")
          << "`; or accept it with a comment `fpin: ignore[" << R.Sites[0].Rule
          << "]`.\n";
  }

  void printPassedOver() {
    if (R.Ignored)
      Out << "Passed over " << counted(R.Ignored, "site")
          << " with an ignore comment.\n";
    if (R.Baselined)
      Out << "Passed over " << counted(R.Baselined, "site") << " in "
          << displayPath(R.BaselinePath) << ".\n";
    if (R.BaselineSize)
      Out << "Wrote " << displayPath(R.BaselinePath) << ", with "
          << counted(*R.BaselineSize, "finding")
          << " that later checks pass over.\n";
  }

  void printBuild(const BuildReport &B, ArrayRef<const KernelReport *> Own) {
    // The specialisations of a file's Triton kernels share a heading.
    std::string Heading = displayPath(B.File) + " [" + B.Architecture +
                          (B.isTriton() ? ", Triton " : ", nvcc ") +
                          B.CompilerVersion + "]";
    if (B.Companion)
      Heading += B.isTriton()
                     ? ", checked because it calls an edited function"
                     : ", checked because it includes an edited header";
    bool IsNew = !B.isTriton() || LastHeading != Heading + B.WhyNoFusion;
    LastHeading = Heading + B.WhyNoFusion;
    if (IsNew) {
      printQuiet();
      Out << "\n" << Heading << (Own.empty() ? ": no kernels\n" : ":\n");
    }
    if (IsNew && B.WhyInert != B.WhyNoFusion && !B.WhyInert.empty())
      Out << "  warning: " << B.WhyInert << ", so it shows no sites\n";
    else if (IsNew && !B.WhyInert.empty())
      Out << "  warning: this build does not fuse (" << B.WhyNoFusion
          << "), so it shows no sites"
          << (B.WhyNoFusion == "-G"
                  ? "; check a build without -G\n"
                  : "; --reference fused pins what it gave with fusion on\n");

    for (const KernelReport &K : make_pointee_range(Own)) {
      bool Untouched = !K.Sites && (!K.Kept || K.Kept->holds()) &&
                       (!K.FusionOff || K.FusionOff->holds());
      if (R.Command == Options::Verify ? R.IsSweep && K.isIdentical()
                                       : Untouched)
        Quiet.push_back(&B);
      else
        printKernel(K);
    }
  }

  void printQuiet() {
    if (!Quiet.empty() && (R.IsSweep || Quiet[0]->WhyInert.empty()))
      Out << "  "
          << counted(Quiet.size(),
                     Quiet[0]->isTriton() ? "specialisation" : "kernel")
          << (R.IsSweep             ? " identical\n"
              : Quiet[0]->Companion ? " kept\n"
                                    : " with nothing to pin\n");
    Quiet.clear();
  }

  StringRef statusOf(const KernelReport &K) const {
    if (R.Command == Options::Check && R.Rule.OthersName.empty())
      return "found";
    if (R.Command == Options::Check)
      return K.isSafe() ? "safe" : "at risk";
    if (K.Kept && !K.Kept->holds())
      return !R.applies(K)        ? "will move"
             : R.Rule.ChangesBits ? "changed"
                                  : "unproven";
    return !K.isPinned()    ? (R.Rule.ChangesBits ? "partly" : "kept")
           : R.Rule.isFma() ? "pinned"
                            : "done";
  }

  void printKernel(const KernelReport &K) {
    std::vector<std::string> Facts;
    if (R.Command == Options::Verify) {
      Out << "  "
          << left_justify(nameOf(K.Kept ? K.Kept->Kind : Verdict::Unproven),
                          11);
    } else {
      Out << "  " << left_justify(statusOf(K), 10);
      Facts.push_back(counted(K.Sites, "site"));
      if (K.Kept && K.SitesLeft)
        Facts.back() += ", " + std::to_string(K.SitesLeft) + " left";
      if (K.Kept)
        Facts.push_back(R.Rule.KeptName + ": " + nameOf(K.Kept->Kind).str());
    }
    bool HasOther = K.FusionOff && !R.Rule.OthersName.empty();
    if (HasOther)
      Facts.push_back(R.Rule.OthersName + ": " +
                      nameOf(K.FusionOff->Kind).str());
    if (K.HasFloatAtomics && R.Command != Options::Check)
      Facts.emplace_back("nondeterministic: floating-point atomics");
    const BuildReport &B = R.Builds[K.Build];
    Out << brief(K.Name)
        << (B.isTriton() ? " <" + B.SignatureOrigin + ": " + B.Signature + ">"
                         : "")
        << (Facts.empty() ? "" : " (" + join(Facts, "; ") + ")") << "\n";
    bool QuotesSource = R.Command == Options::Verify;
    if (K.Kept)
      printDetails(*K.Kept, "", QuotesSource, Out);
    // The sites that are left already say why.
    if (HasOther && (!K.SitesLeft || K.FusionOff->Kind == Verdict::Differs))
      printDetails(*K.FusionOff, "with " + R.Rule.OthersName + ": ",
                   QuotesSource, Out);
    if (std::string Warning = K.costWarning(); !Warning.empty())
      Out << "    warning: it now takes " << Warning << "\n";
  }

  void printProblems() {
    printList(R.NotCovered, "not covered", Out);
    printList(R.Warnings, "warning", Out);
  }

  void printUnlaunched() {
    constexpr size_t MaxShown = 40;
    Names Never;
    for (const KernelReport &K : R.Kernels)
      if (K.Launched == false)
        Never.insert(K.Name);
    // One specialisation of a Triton kernel is enough.
    for (const KernelReport &K : R.Kernels)
      if (K.Launched == true)
        Never.remove(K.Name);
    if (!Never.empty())
      Out << "The command never launched " << listed(Never, MaxShown) << ".\n";
  }

  void printGpu() {
    if (!R.GpuName.empty())
      Out << "GPU: ran on " << R.GpuName << ".\n";
    else
      Out << "GPU: nothing was run (" << R.WhyNoGpu << ")"
          << (R.BundlePath.empty()
                  ? "; --bundle FILE writes a run for another machine.\n"
                  : ".\n");
    if (!R.BundlePath.empty())
      Out << "Wrote " << R.BundlePath << "; `fpin-runner " << R.BundlePath
          << "` runs it on a GPU.\n";
  }

  void printConclusion() {
    size_t Pinned = count_if(
        R.Sites, [](const SiteReport &S) { return !S.Replacement.empty(); });
    if (R.Command == Options::Check)
      Out << "Found " << counted(R.Sites.size(), "site")
          << (R.Sites.empty() ? ".\n"
              : R.Rule.isFma()
                  ? "; `fpin fix` makes them explicit.\n"
                  : "; `fpin fix` with the same rule rewrites them.\n");
    else
      Out << (R.Written || !Pinned ? (R.Rule.isFma() ? "Pinned " : "Rewrote ")
              : R.Rule.isFma()     ? "The patch pins "
                                   : "The patch rewrites ")
          << Pinned << " of " << counted(R.Sites.size(), "site") << "; "
          << (R.Written ? "wrote " + counted(R.Changes.size(), "file")
                        : "nothing was written")
          << ".\n";

    if (R.Rule.isFma())
      printSafety(Pinned);
    else if (R.Command != Options::Check || !R.Rule.OthersName.empty())
      printAgreement();
  }

  void printAgreement() {
    if (R.Rule.ChangesBits && R.Command != Options::Check)
      Out << "These edits change bits.\n";
    std::optional<bool> Agrees = R.agrees();
    Names Kernels;
    for (const KernelReport *K : R.blockers())
      Kernels.insert(K->SourceName);
    Out << "Must agree: " << R.Rule.Agreement << ". Do they? "
        << (!Agrees   ? "Unknown"
            : *Agrees ? "Yes, for the builds above"
                      : "No")
        << (Kernels.empty() ? "" : ". Blocked by " + listed(Kernels)) << ".\n";
  }

  void printSafety(size_t Pinned) {
    Names Switches;
    for (const BuildReport &B : R.Builds)
      Switches.insert(B.isTriton() ? "enable_fp_fusion=False" : "--fmad=false");
    Out << "Safe to turn fusion off (" << listed(Switches) << ")? ";
    std::optional<bool> Safe = R.agrees();
    if (!Safe) {
      Out << "Unknown: "
          << (R.Errors.empty()
                  ? "no build fuses, so there is nothing to compare with.\n"
                  : "not every file could be checked.\n");
    } else if (*Safe) {
      Out << (Pinned && !R.Written ? "Yes, with the patch" : "Yes")
          << ", for the builds above.\n";
    } else {
      Names Kernels, Files;
      bool HasTriton = false;
      for (const KernelReport *K : R.blockers()) {
        Kernels.insert(K->SourceName);
        if (R.Builds[K->Build].isTriton())
          HasTriton = true;
        else
          Files.insert(displayPath(R.Builds[K->Build].File));
      }
      Out << "No. Blocked by " << listed(Kernels) << ".\n";
      if (HasTriton)
        Out << "Launch those Triton kernels with enable_fp_fusion=True.\n";
      if (!Files.empty())
        Out << "Keep --fmad=true for " << listed(Files)
            << ", or move those kernels into a file of their own and keep it "
               "there.\n";
    }
  }

  const Report &R;
  raw_ostream &Out;
  std::string LastHeading;
  /// The build of each kernel under this heading that got no line.
  std::vector<const BuildReport *> Quiet;
};

} // namespace

void printText(const Report &R, raw_ostream &Out) { Printer(R, Out).print(); }

void printErrors(const Report &R, raw_ostream &Out) {
  printList(R.Errors, "error", Out);
}

} // namespace fpin
