#include "rewriters/cuda/LaneFunctions.h"
#include "support/Cache.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpin {
namespace {

constexpr StringLiteral Picking = "pick_each";

StringRef helperOf(const LaneFunction &F) {
  return StringSwitch<StringRef>(F.Name)
      .Case("add_product_each", "fma")
      .Case("sub_product_each", "fnma")
      .Default(StringRef(F.Name).rsplit('_').first);
}

/// {0} is the lane, {1} and {2} are the factors, and {3} numbers the lane.
std::string statementFor(const LaneFunction &F) {
  if (F.Name == Picking)
    return "if (lanes >> {3} & 1) result{0} = chosen{0};";
  StringRef Helper = helperOf(F);
  if (F.Class->NeedsHelpers)
    return ("result{0} = fpin::" + Helper + "({1}, {2}, result{0});").str();
  return formatv("result{{0} = {0}({1}{{1}, {{2}, {2}result{{0});",
                 F.Class->Type == Scalar::Float ? "fmaf" : "fma",
                 Helper.starts_with("fn") ? "-" : "",
                 Helper.ends_with("s") ? "-" : "");
}

StringRef summaryOf(const LaneFunction &F) {
  return StringSwitch<StringRef>(F.Name)
      .Cases({"fma_each", "add_product_each"},
             "a * b + result, rounded once in each lane.")
      .Case("fms_each", "a * b - result, rounded once in each lane.")
      .Cases({"fnma_each", "sub_product_each"},
             "result - a * b, rounded once in each lane.")
      .Case("fnms_each", "-(a * b) - result, rounded once in each lane.")
      .Default("The lanes of `chosen` whose bit is set, and the others of "
               "`result`.");
}

std::string signatureAt(const LaneClass::Home &Home, const LaneFunction &F) {
  auto TypeOf = [&](bool HasLanes) {
    return HasLanes ? "const " + Home.ClassName + " &" : Home.LaneName + " ";
  };
  return formatv(takesAddendFirst(F.Name) ? "{0} {1}({0} result, {2})"
                                          : "{0} {1}({2}, {0} result)",
                 Home.ClassName, F.Name,
                 F.Name == Picking
                     ? "unsigned lanes, " + TypeOf(true) + "chosen"
                     : TypeOf(F.HasLanes[0]) + "a, " + TypeOf(F.HasLanes[1]) +
                           "b");
}

std::string headOf(const LaneFunction &F) {
  const LaneClass::Home &Home = F.Class->Homes[0];
  return formatv("{0}{1}__device__ inline {2}",
                 Home.Kind == LaneClass::Home::InClass ? "friend " : "",
                 F.Class->RunsOnHost ? "__host__ " : "", signatureAt(Home, F));
}

std::vector<std::string> linesOf(const LaneFunction &F) {
  std::vector<std::string> Lines{("// " + summaryOf(F)).str(),
                                 headOf(F) + " {"};
  auto Add = [&](StringRef Indent, const std::string &Lane,
                 const std::string &Number) {
    Lines.push_back(Indent.str() +
                    formatv(/*Validate=*/false, statementFor(F).c_str(), Lane,
                            "a" + (F.HasLanes[0] ? Lane : ""),
                            "b" + (F.HasLanes[1] ? Lane : ""), Number)
                        .str());
  };
  if (F.Class->Extent.empty()) {
    for (auto [Number, Lane] : enumerate(F.Class->Lanes))
      Add("  ", Lane, utostr(Number));
  } else {
    Lines.push_back("  for (unsigned i = 0; i < " + F.Class->Extent + "; ++i)");
    Add("    ", F.Class->Lanes[0] + "[i]", "i");
  }
  append_values(Lines, "  return result;", "}");
  if (F.Class->Homes[0].Kind == LaneClass::Home::BesideSum) {
    std::string Guard =
        "FPIN_EACH_" + StringRef(digest({headOf(F)})).take_front(8).upper();
    Lines.insert(Lines.begin(), {"#ifndef " + Guard, "#define " + Guard});
    Lines.emplace_back("#endif");
  }
  return Lines;
}

} // namespace

void defineLaneFunctions(ArrayRef<LaneFunction> Wanted, Draft &All) {
  // Two operators of a class may each offer a place. The earlier serves both.
  auto RankOf = [](const LaneFunction *F) {
    const LaneClass::Home &Home = F->Class->Homes[0];
    return std::tuple(!F->Class->RunsOnHost,
                      Home.Kind != LaneClass::Home::InClass, Home.Offset);
  };
  std::map<std::pair<std::string, std::string>, const LaneFunction *>
      BySignature;
  for (const LaneFunction &F : Wanted) {
    const LaneClass::Home &Home = F.Class->Homes[0];
    const LaneFunction *&Kept = BySignature[{
        Home.Kind == LaneClass::Home::BesideSum ? Home.File : F.Class->Identity,
        signatureAt({}, F) +
            (Home.Kind == LaneClass::Home::BesideSum ? Home.ClassName : "")}];
    if (!Kept || RankOf(&F) < RankOf(Kept))
      Kept = &F;
  }
  for (const LaneFunction *F : make_second_range(BySignature)) {
    const LaneClass::Home &Home = F->Class->Homes[0];
    DraftFile &File = All.file(Home.File);
    StringRef Source = File.Edits.source(), Ending = lineEndingOf(Source);
    if (any_of(F->Class->Homes, [&](const LaneClass::Home &Each) {
          return StringRef(withoutSpaces(All.file(Each.File).Edits.source()))
              .contains(withoutSpaces(signatureAt(Each, *F)));
        }))
      continue;
    if (F->Class->NeedsHelpers && F->Name != Picking)
      File.Helpers.insert("ONCE_" + helperOf(*F).upper());
    std::string Outer = indentationAt(Source, Home.Offset).str(),
                Own =
                    Outer + (Home.Kind == LaneClass::Home::InClass ? "  " : ""),
                Text = join(linesOf(*F), Ending.str() + Own);
    if (Home.Kind == LaneClass::Home::BesideOperator)
      File.Edits.insert(pastComment(Source, Home.Offset),
                        (Ending + Ending + Own + Text).str());
    else if (Home.Kind == LaneClass::Home::InClass)
      File.Edits.insert(Home.Offset,
                        (Ending + Own + Text + Ending + Outer).str());
    else
      File.Edits.insert(Home.Offset, (Text + Ending + Ending + Outer).str());
  }
}

} // namespace fpin
