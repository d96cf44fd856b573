// Bytes that are shared and never copied: a launch's memory runs to gigabytes.
#ifndef FPIN_VERIFY_BUNDLE_BLOB_H
#define FPIN_VERIFY_BUNDLE_BLOB_H

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace fpin::bundle {

class Blob {
public:
  Blob() = default;
  Blob(std::string Bytes);
  Blob(const char *Text) : Blob(std::string(Text)) {}

  /// The file's contents, mapped into memory. It may be deleted afterwards.
  static std::optional<Blob> ofFile(const std::string &Path);

  std::string_view view() const { return View; }
  size_t size() const { return View.size(); }
  /// \p Part must lie within this one.
  Blob share(std::string_view Part) const { return {Owner, Part}; }

private:
  Blob(std::shared_ptr<const void> Owner, std::string_view View)
      : Owner(std::move(Owner)), View(View) {}

  std::shared_ptr<const void> Owner;
  std::string_view View;
};

} // namespace fpin::bundle

#endif
