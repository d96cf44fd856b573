#include "tools/languages/cuda/Spellings.h"
#include "rewriters/Helpers.h"
#include "verify/compare/Compare.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpin {

Error observeSpellings(SpellingsOf Spellings, Variant OtherBuild,
                       const NvccBuild &B, const FileTexts &Texts,
                       MutableArrayRef<Site> Sites) {
  if (Sites.empty())
    return Error::success();
  // The source's own text is laid over, so that all its flags still apply.
  FPIN_TRY(Toolkit, B.preprocess({{B.source(), ""}}));
  SmallVector<StringRef> Declarations(split(Toolkit, '\n'));
  erase_if(Declarations,
           [](StringRef Line) { return !Line.contains("((device))"); });
  StringMap<bool> Answers;
  auto Declared = [&](StringRef Name) {
    auto [It, IsNew] = Answers.try_emplace(Name);
    if (IsNew)
      It->second = any_of(Declarations, [&](StringRef Line) {
        return Line.contains((" " + Name + "(").str());
      });
    return It->second;
  };
  std::map<std::vector<std::string>, std::vector<Site *>> Questions;
  for (Site &S : Sites)
    if (std::vector<std::string> Own =
            Spellings(S, Texts.at(S.Where.File), Declared);
        !Own.empty())
      Questions[Own].push_back(&S);
  if (Questions.empty())
    return Error::success();

  auto CompileAll = [&](unsigned Spelling, Variant Setting) {
    std::string Text = missingHelpers({"FAST"}, "");
    for (auto [Number, Question] : enumerate(Questions))
      Text += "extern \"C\" __global__ void k" + std::to_string(Number) +
              "(float *x) { " + Question.first[Spelling] + " }\n";
    Setting.Quiet = true;
    return Compiled::create(B, {{B.source(), Text}}, Setting);
  };
  FPIN_TRY(Reference, CompileAll(0, {}));
  for (unsigned Spelling = 0; Spelling < Questions.begin()->first.size();
       ++Spelling) {
    FPIN_TRY(Other, CompileAll(Spelling, OtherBuild));
    for (auto [Number, Question] : enumerate(Questions)) {
      if (Question.second[0]->Match->Spelling)
        continue;
      FPIN_TRY(Result,
               compare(Reference,
                       *Reference.ptx().function("k" + std::to_string(Number)),
                       Other, /*SeeksExpression=*/false));
      for (Site *S : Question.second) {
        S->Match->WasTried = true;
        if (Result.holds())
          S->Match->Spelling = Spelling;
      }
    }
  }
  return Error::success();
}

} // namespace fpin
