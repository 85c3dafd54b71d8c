#pragma once

#include <string>
#include <vector>

#include "eval/off_policy.h"
#include "eval/report.h"

namespace lede {

// What a reader must know before using the numbers, a sentence each.
std::vector<std::string> Cautions(const SurveyedLog& log, const std::vector<TargetResult>& results);

// An estimate that cannot be trusted is in no table or chart.
Report OffPolicyReport(const SurveyedLog& log, const std::vector<TargetResult>& results);

// One line. `results` begins with the logger's own. A lone target's keys are also at the top.
std::string OffPolicyJson(const SurveyedLog& log, const std::vector<TargetResult>& results);

}  // namespace lede
