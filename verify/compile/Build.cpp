#include "verify/compile/Build.h"
#include "support/Process.h"
#include "support/Serial.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace fpin {

Expected<std::string> Build::runStep(std::vector<std::string> Arguments,
                                     StringRef InputName, StringRef Input,
                                     StringRef OutputName,
                                     std::string *Warnings) const {
  std::string Key =
      digest({"warnings, then output", Version, stampOf(Arguments[0]),
              join(Arguments, StringRef("\0", 1)), Input});
  Store->watch(Arguments[0]);
  auto Run = [&]() -> Expected<std::string> {
    TimeTraceScope Step(sys::path::filename(Arguments[0]), Source);
    FPIN_TRY(Scratch, ScratchDirectory::create());
    FPIN_CHECK(writeFile(Scratch / InputName, Input));
    std::string Said;
    Command Tool{Arguments, Scratch.path(), Environment, TimeLimit};
    // cicc leaves files there when it is killed.
    Tool.Environment.push_back("TMPDIR=" + Scratch.path());
    Expected<std::string> Printed = runChecked(Tool, &Said);
    // A tool may not notice that its output was cut short.
    if (Error Full = writeFile(Scratch / "room", "\n")) {
      consumeError(Printed.takeError());
      return Full;
    }
    if (!Printed)
      return Printed;
    FPIN_TRY(Output, OutputName.empty() ? std::move(Printed)
                                        : readFile(Scratch / OutputName));
    return toBytes(Said) + Output;
  };
  FPIN_TRY(Entry, Store->getOrCompute(Key, Run));
  StringRef Output = Entry;
  std::string Said = serial::next<std::string>(Output);
  if (Warnings)
    *Warnings = std::move(Said);
  return Output.str();
}

Expected<std::string> Build::assemble(StringRef Ptx, Variant Setting,
                                      StringRef OnlyKernels) const {
  std::vector<std::string> Arguments;
  for (size_t I = 0; I < Ptxas.size(); ++I) {
    StringRef Option = StringRef(Ptxas[I]).ltrim('-');
    if (Setting.Switch != Fusion::AsConfigured &&
        Option.split('=').first == "fmad")
      I += Option == "fmad";
    else
      Arguments.push_back(Ptxas[I]);
  }
  if (Setting.Switch == Fusion::Off)
    append_values(Arguments, "--fmad", "false");
  if (Setting.LineInfo && !is_contained(Ptxas, "--generate-line-info") &&
      !is_contained(Ptxas, "-lineinfo") && !is_contained(Ptxas, "-g"))
    Arguments.emplace_back("--generate-line-info");
  if (!OnlyKernels.empty())
    append_values(Arguments, "--entry", OnlyKernels.str());
  return runStep(Arguments, "unit.ptx", Ptx, "unit.cubin");
}

std::optional<std::string> Build::textRead(const std::string &File) const {
  return isRevised(File) ? std::nullopt : expectedToOptional(readFile(File));
}

Expected<std::string> Build::disassemble(StringRef Cubin) const {
  FPIN_TRY(Nvdisasm, nvdisasm());
  return runStep({Nvdisasm, "--print-code", "--print-line-info-ptx",
                  "--no-dataflow", "unit.cubin"},
                 "unit.cubin", Cubin, "");
}

} // namespace fpin
