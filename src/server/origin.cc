#include "server/origin.h"

#include <arpa/inet.h>

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "server/listener.h"

namespace lede {

bool IsOwnOrigin(absl::string_view origin, absl::string_view host_header,
                 absl::string_view listen_address) {
  if (!absl::ConsumePrefix(&origin, "http://") || origin != host_header) return false;
  const std::string host(WithoutPort(origin));
  in_addr ipv4;
  return inet_pton(AF_INET, host.c_str(), &ipv4) == 1 || absl::StartsWith(host, "[") ||
         host == "localhost" || absl::EqualsIgnoreCase(host, WithoutPort(listen_address));
}

}  // namespace lede
