#pragma once

#include "eval/report.h"
#include "lede/v1/simulation.pb.h"

namespace lede {

// A row for each config in each world.
ReportTable SummaryTable(const v1::SimulationResults& results);

// A row for each decile of each config's predictions in each world.
ReportTable DecileTable(const v1::SimulationResults& results);

// The summary, and each world's click rate and regret over time.
Report SimulationReport(const v1::SimulationResults& results);

}  // namespace lede
