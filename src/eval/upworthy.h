#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace lede {

struct RatedHeadline {
  std::string title;
  double ctr;
};

// The headlines that were tried for one story.
using HeadlineTest = std::vector<RatedHeadline>;

// Reads the Upworthy Research Archive (Matias, Munger, Aubin Le Quere and Ebersole; CC BY 4.0) from
// upworthy/packages.tsv under $LEDE_DATA, or else ../shared/data. FAILED_PRECONDITION if absent.
absl::StatusOr<std::vector<HeadlineTest>> ReadUpworthy();

}  // namespace lede
