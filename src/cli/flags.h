#pragma once

#include <CLI/CLI.hpp>
#include <map>
#include <string>
#include <vector>

#include "cli/client.h"
#include "formats/rows.h"

// Flags that several subcommands have.
namespace lede {

// One value each time the flag is given, so that it does not swallow the file's name.
inline void AddRepeated(CLI::App& command, const std::string& flag,
                        std::vector<std::string>& values, const std::string& form,
                        const std::string& help) {
  command.add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
}

template <typename Value>
void AddChoice(CLI::App& command, const std::string& flag, Value& value,
               const std::map<std::string, Value>& choices, const std::string& help) {
  const auto choose = [&value, choices](const std::string& name) { value = choices.at(name); };
  command.add_option_function<std::string>(flag, choose, help)->check(CLI::IsMember(choices));
}

inline void AddServer(CLI::App& command, ClientOptions& options) {
  command.add_option("--server", options.server, "The daemon's gRPC address")
      ->type_name("HOST:PORT")
      ->capture_default_str();
}

// How to read a table. The caller loads `time_zone` into the options.
inline void AddRowFlags(CLI::App& command, RowOptions& rows, std::string& time_zone) {
  AddRepeated(command, "--column", rows.columns, "FIELD=HEADER", "Read a field from this column");
  AddRepeated(command, "--set", rows.constants, "FIELD=VALUE", "Give every row this value");
  AddRepeated(command, "--ignore", rows.ignored, "HEADER",
              "Drop a column; one that is no field is otherwise kept as an attribute");
  AddChoice(command, "--date-order", rows.values.dates.order,
            {{"dmy", DateOptions::Order::kDayFirst}, {"mdy", DateOptions::Order::kMonthFirst}},
            "How to read 03/04/2024");
  command.add_option("--timezone", time_zone, "The zone of times that give none")
      ->capture_default_str();
  command.add_flag("--decimal-comma", rows.values.decimal_comma, "Numbers are written 12,5");
  AddChoice(command, "--quoting", rows.quoting,
            {{"auto", Quoting::kAuto}, {"quoted", Quoting::kQuoted}, {"none", Quoting::kNone}},
            "Whether quote marks enclose cells or are text");
}

}  // namespace lede
