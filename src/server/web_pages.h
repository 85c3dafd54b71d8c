#pragma once

#include "server/http_server.h"

namespace lede {

// Adds the console at /console/, where / leads, and if asked the sample site at /site/.
void AddWebPages(bool with_sample_site, HttpOptions& options);

}  // namespace lede
