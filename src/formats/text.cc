#include "formats/text.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "google/protobuf/stubs/common.h"

namespace lede {

absl::Status CheckUtf8(absl::string_view text) {
  // A NUL is valid UTF-8, but in a file it means UTF-16 or no text at all.
  if (!absl::StrContains(text, '\0') && google::protobuf::internal::IsStructurallyValidUTF8(
                                            text.data(), static_cast<int>(text.size()))) {
    return absl::OkStatus();
  }
  return Invalid(
      "the text is not UTF-8, or holds a NUL; save it as UTF-8 (\"CSV UTF-8\" in Excel) ",
      "and not compressed, unless by gzip, or convert it with iconv");
}

std::string NameKey(absl::string_view name) {
  std::string key;
  for (const char c : name) {
    if (!absl::StrContains(" \t\"_-.[]", c)) key += absl::ascii_tolower(c);
  }
  return key;
}

}  // namespace lede
