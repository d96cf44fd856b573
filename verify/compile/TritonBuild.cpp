#include "verify/compile/TritonBuild.h"
#include "verify/compile/Toolchain.h"
#include "verify/isa/Ptx.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {

/// Triton adds the "a" of sm_90a by itself.
static int64_t capabilityOf(StringRef Architecture) {
  int64_t Number = 0;
  Architecture.drop_front(3).consumeInteger(10, Number);
  return Number;
}

static json::Object encoded(const FileTexts &Files) {
  json::Object Texts;
  for (const auto &[Path, Text] : Files)
    Texts[Path] = encodeBase64(Text);
  return Texts;
}

static FileTexts modules() {
  return {
#include "embedded/python.inc"
  };
}

Expected<std::unique_ptr<Python>> startPython(const std::string &Program,
                                              const FileTexts &Revised) {
  return Python::start(
      Program, modules(),
      json::Object{{"do", "ping"}, {"revised", encoded(Revised)}});
}

Expected<std::unique_ptr<Python>> startTriton(const std::string &Program,
                                              StringRef Architecture,
                                              const Snapshot &Revised,
                                              unsigned TimeLimit) {
  return Python::start(
      Program, modules(),
      json::Object{{"do", "hello"},
                   {"revised", encoded(Revised.Texts)},
                   {"is_present", Revised.IsPresent},
                   {"seconds", TimeLimit},
                   {"architecture", capabilityOf(Architecture)}});
}

Expected<std::unique_ptr<TritonBuild>>
TritonBuild::create(Specialisation Spec, std::string Architecture,
                    Python &Triton, const Cache &Store) {
  std::unique_ptr<TritonBuild> B(
      new TritonBuild(std::move(Spec), Triton, Store));
  B->Arch = std::move(Architecture);
  B->TimeLimit = Triton.about().getInteger("seconds").value_or(B->TimeLimit);
  B->Version = textAt(Triton.about(), "triton");
  FPIN_TRY(Answer, B->answerTo(B->requestFor(Fusion::AsConfigured)));
  B->Ptxas = textsAt(Answer, "ptxas");
  append_values(B->Ptxas, "unit.ptx", "-o", "unit.cubin");
  for (const std::string &File : textsAt(Answer, "files"))
    B->Own.push_back({File, File});
  B->Original = std::move(Answer);
  return B;
}

Error TritonBuild::addNewRelease(Python &NewTriton) {
  return create({Spec.File, Spec.Kernel, Spec.Settings, Spec.Origin}, Arch,
                NewTriton, *Store)
      .moveInto(Next);
}

json::Object TritonBuild::requestFor(Fusion Switch) const {
  json::Object Request{{"do", "compile"},
                       {"file", Spec.File},
                       {"kernel", Spec.Kernel},
                       {"spec", json::Object(Spec.Settings)},
                       {"architecture", capabilityOf(Arch)}};
  if (Switch != Fusion::AsConfigured)
    Request["fusion"] = Switch == Fusion::On;
  return Request;
}

Expected<Assembly> TritonBuild::compile(const FileTexts &Edited,
                                        Variant Setting) const {
  auto AssemblyOf = [](const json::Object &Answer) {
    return Assembly{
        ptx::oneStatementPerLine(textAt(Answer, "ptx")),
        static_cast<unsigned>(Answer.getInteger("shared_bytes").value_or(0))};
  };
  if (Edited.empty() && Setting.Switch == Fusion::AsConfigured &&
      Setting.DotDefault.empty())
    return AssemblyOf(Original);
  json::Object Request = requestFor(Setting.Switch);
  if (!Setting.DotDefault.empty())
    Request["dot_default"] = std::string(Setting.DotDefault);
  FPIN_TRY(Answer, answerTo(std::move(Request), Edited));
  return AssemblyOf(Answer);
}

Expected<const json::Object &>
TritonBuild::digestsOf(const FileTexts &Edited) const {
  std::string Key;
  for (const auto &[Path, Text] : Edited)
    Key += digest({Path, Text});
  if (std::scoped_lock Guard(Lock); Digests.contains(Key))
    return Digests[Key];
  json::Object Request = requestFor(Fusion::AsConfigured);
  Request["do"] = "digests";
  Request["overlay"] = encoded(Edited);
  FPIN_TRY(Answer, Triton->ask(std::move(Request)));
  std::scoped_lock Guard(Lock);
  return Digests.try_emplace(Key, objectAt(Answer, "digests")).first->second;
}

Expected<std::string> TritonBuild::digestOf(const FileTexts &Edited) const {
  FPIN_TRY(Known, digestsOf(Edited));
  return textAt(Known, "meaning");
}

/// That a kernel does not compile is kept like any other answer.
static Expected<json::Object> unlessRejected(json::Object Answer) {
  if (std::optional<StringRef> Why = Answer.getString("rejected"))
    return fail(*Why);
  return std::move(Answer);
}

Expected<json::Object> TritonBuild::answerTo(json::Object Request,
                                             const FileTexts &Edited) const {
  // The fields of an object are printed in the order of their names.
  auto TextOf = [](const json::Object &Fields) {
    return formatv("{0}", json::Value(json::Object(Fields))).str();
  };
  std::string Asked = TextOf(Request) + stampOf(textAt(Request, "libdevice"));
  StringRef Kind = Request.get("probe") ? "probe" : "compile";
  auto KeyFor = [&](const json::Object &Read) {
    return digest({"Triton's answer", ownStamp(), Asked, textAt(Read, Kind)});
  };
  FPIN_TRY(Known, digestsOf(Edited));
  if (std::optional<std::string> Text = Store->get(KeyFor(Known))) {
    FPIN_TRY(Parsed, json::parse(*Text));
    return unlessRejected(std::move(*Parsed.getAsObject()));
  }
  Request["overlay"] = encoded(Edited);
  FPIN_TRY(Answer, Triton->ask(std::move(Request)));
  Store->put(KeyFor(objectAt(Answer, "digests")), TextOf(Answer));
  return unlessRejected(std::move(Answer));
}

Expected<json::Object> TritonBuild::probe(Fusion Switch, json::Array Patterns,
                                          const TritonBuild *Newer) const {
  json::Object Request = requestFor(Switch);
  Request["probe"] = true;
  Request["patterns"] = std::move(Patterns);
  if (Newer)
    Request["new_release"] = Newer->Version;
  return answerTo(std::move(Request));
}

std::string TritonBuild::whyNoFusion(Fusion Switch) const {
  bool Fuses = Switch == Fusion::AsConfigured
                   ? Original.getBoolean("fuses") == true
                   : Switch == Fusion::On;
  if (Fuses)
    return "";
  return Switch == Fusion::Off || Original.getBoolean("option") == false ||
                 gate().empty()
             ? "enable_fp_fusion=False"
             : "without " + gate();
}

bool TritonBuild::changesWithLibdevice(const std::string &Path) const {
  if (Path == libdevice())
    return false;
  json::Object Request = requestFor(Fusion::AsConfigured);
  Request["libdevice"] = Path;
  std::optional<json::Object> Answer =
      expectedToOptional(answerTo(std::move(Request)));
  return Answer && textAt(*Answer, "ptx") != textAt(Original, "ptx");
}

Expected<std::string> TritonBuild::nvdisasm() const {
  // Triton 3.6 assembles for these with a newer ptxas than its nvdisasm knows.
  if (!is_contained({103, 110, 121}, capabilityOf(Arch)) ||
      !StringRef(Version).starts_with("3.6"))
    return textAt(Triton->about(), "nvdisasm");
  return findNvdisasm(expectedToOptional(findNvcc()).value_or(""));
}

std::vector<bundle::Field> TritonBuild::fields() const {
  std::vector<bundle::Field> Fields;
  for (const json::Value &Item : itemsAt(Original, "parameters")) {
    const json::Object &Parameter = fieldsIn(Item);
    bool IsPointer = Parameter.getBoolean("pointer") == true;
    Fields.push_back(
        {textAt(Parameter, "name"), Fields.size(), 0,
         static_cast<uint64_t>(Parameter.getInteger("size").value_or(0)),
         IsPointer, textAt(Parameter, "type")});
  }
  return Fields;
}

std::vector<int64_t> TritonBuild::multiples() const {
  std::vector<int64_t> Multiples;
  for (const json::Value &Item : itemsAt(Original, "parameters"))
    Multiples.push_back(fieldsIn(Item).getInteger("multiple").value_or(1));
  return Multiples;
}

} // namespace fpin
