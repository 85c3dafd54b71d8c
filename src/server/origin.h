#pragma once

#include "absl/strings/string_view.h"

namespace lede {

// Whether a browser's Origin header names the very server that its Host header does. Since a site
// can point its own name at any address, the host must also be an IP address, localhost, or the
// host in `listen_address`.
bool IsOwnOrigin(absl::string_view origin, absl::string_view host_header,
                 absl::string_view listen_address);

}  // namespace lede
