#include "cli/download.h"

#include <curl/curl.h>

#include <memory>

#include "base/status.h"
#include "formats/input.h"

namespace lede {
namespace {

size_t Append(const char* bytes, size_t /*one*/, size_t count, void* text) {
  std::string& body = *static_cast<std::string*>(text);
  if (body.size() + count > Input::kMaxWholeBytes) return 0;
  body.append(bytes, count);
  return count;
}

std::vector<std::string> ConditionsOf(CURL* transfer) {
  std::vector<std::string> conditions;
  for (const auto& [given, asked] :
       {std::pair("ETag", "If-None-Match"), std::pair("Last-Modified", "If-Modified-Since")}) {
    curl_header* header = nullptr;
    if (curl_easy_header(transfer, given, 0, CURLH_HEADER, -1, &header) == CURLHE_OK) {
      conditions.push_back(absl::StrCat(asked, ": ", header->value));
    }
  }
  return conditions;
}

}  // namespace

std::string WithoutSecrets(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_NON_SUPPORT_SCHEME);
  for (const CURLUPart part : {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY})
    curl_url_set(parsed.get(), part, nullptr, 0);
  char* text = nullptr;
  if (curl_url_get(parsed.get(), CURLUPART_URL, &text, 0) != CURLUE_OK) return "the URL";
  return std::unique_ptr<char, decltype(&curl_free)>(text, curl_free).get();
}

absl::StatusOr<Download> Fetch(const std::string& url, const std::vector<std::string>& conditions) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> owner(curl_easy_init(),
                                                                  curl_easy_cleanup);
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  for (const std::string& condition : conditions)
    headers.reset(curl_slist_append(headers.release(), condition.c_str()));
  CURL* transfer = owner.get();
  Download download;
  char error[CURL_ERROR_SIZE] = "";
  curl_easy_setopt(transfer, CURLOPT_URL, url.c_str());
  curl_easy_setopt(transfer, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(transfer, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(transfer, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(transfer, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(transfer, CURLOPT_TIMEOUT, 60L);
  curl_easy_setopt(transfer, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(transfer, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(transfer, CURLOPT_USERAGENT, "lede");
  curl_easy_setopt(transfer, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, error);
  curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, Append);
  curl_easy_setopt(transfer, CURLOPT_WRITEDATA, &download.body);
  const CURLcode code = curl_easy_perform(transfer);
  if (code == CURLE_WRITE_ERROR)
    return Invalid("it is larger than ", Input::kMaxWholeBytes >> 20, " MiB");
  if (code == CURLE_UNSUPPORTED_PROTOCOL) return Invalid("only http and https are fetched");
  if (code != CURLE_OK) return absl::UnavailableError(absl::StrCat("cannot fetch it: ", error));

  long status = 0;
  const char* last_url = nullptr;
  curl_easy_getinfo(transfer, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(transfer, CURLINFO_EFFECTIVE_URL, &last_url);
  download.is_changed = status != 304;
  download.url = WithoutSecrets(last_url);
  download.conditions = ConditionsOf(transfer);
  return download;
}

}  // namespace lede
