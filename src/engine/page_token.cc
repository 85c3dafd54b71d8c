#include "engine/page_token.h"

#include "absl/strings/escaping.h"
#include "base/big_endian.h"
#include "base/status.h"

namespace lede {
namespace {

constexpr size_t kMaxItems = 5000;
constexpr size_t kWord = sizeof(ItemKey);

}  // namespace

std::string PageTokenOf(std::span<const ItemKey> shown) {
  if (shown.size() >= kMaxItems) return "";
  std::string bytes;
  for (const ItemKey item : shown) bytes += ToBigEndian(item);
  return absl::WebSafeBase64Escape(ToBigEndian(StableHash(bytes)) + bytes);
}

absl::Status ReadPageToken(absl::string_view token, std::vector<ItemKey>& shown) {
  if (token.empty()) return absl::OkStatus();
  std::string bytes;
  if (token.size() > 2 * kWord * kMaxItems || !absl::WebSafeBase64Unescape(token, &bytes) ||
      bytes.size() < kWord || bytes.size() % kWord != 0 ||
      FromBigEndian(bytes.substr(0, kWord)) != StableHash(bytes.substr(kWord))) {
    return Invalid("page_token is not from Recommend: pass next_page_token as it came");
  }
  for (size_t at = kWord; at < bytes.size(); at += kWord)
    shown.push_back(FromBigEndian(absl::string_view(bytes).substr(at, kWord)));
  return absl::OkStatus();
}

}  // namespace lede
