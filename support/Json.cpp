#include "support/Json.h"

using namespace llvm;

namespace fpin {

std::string textAt(const json::Object &Fields, StringRef Key) {
  return Fields.getString(Key).value_or("").str();
}

ArrayRef<json::Value> itemsAt(const json::Object &Fields, StringRef Key) {
  const json::Array *Items = Fields.getArray(Key);
  return Items ? ArrayRef(Items->data(), Items->size())
               : ArrayRef<json::Value>();
}

std::vector<std::string> textsAt(const json::Object &Fields, StringRef Key) {
  std::vector<std::string> Texts;
  for (const json::Value &Item : itemsAt(Fields, Key))
    Texts.push_back(Item.getAsString().value_or("").str());
  return Texts;
}

const json::Object &objectAt(const json::Object &Fields, StringRef Key) {
  const json::Value *Found = Fields.get(Key);
  return Found ? fieldsIn(*Found) : fieldsIn(nullptr);
}

const json::Object &fieldsIn(const json::Value &Item) {
  static const json::Object None;
  const json::Object *Fields = Item.getAsObject();
  return Fields ? *Fields : None;
}

} // namespace fpin
