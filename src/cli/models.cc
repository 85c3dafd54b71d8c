#include "cli/models.h"

#include <cstring>
#include <fstream>
#include <iostream>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "cli/terminal.h"
#include "formats/json.h"

namespace lede {
namespace {

constexpr std::streamsize kPartBytes = 2 << 20;

void Print(const google::protobuf::RepeatedPtrField<v1::ModelSlot>& slots) {
  constexpr auto kRight = TextColumn::Align::kRight;
  std::vector<std::vector<std::string>> rows;
  for (const v1::ModelSlot& slot : slots) {
    const auto add = [&](const char* state, const v1::ModelVersion& model, std::string modules) {
      rows.push_back({slot.name(), state, absl::StrCat(model.version()),
                      FormatMinute(model.load_time()), absl::StrCat(model.width()),
                      absl::StrCat(model.user_count()), absl::StrCat(model.item_count()),
                      model.method(), std::move(modules)});
    };
    if (slot.has_serving()) add("serving", slot.serving(), absl::StrJoin(slot.modules(), ", "));
    if (slot.has_previous()) add("previous", slot.previous(), "");
  }
  if (!rows.empty()) {
    std::cout << FormatTable({{"NAME"},
                              {"STATE"},
                              {"VERSION", kRight},
                              {"LOADED"},
                              {"WIDTH", kRight},
                              {"USERS", kRight},
                              {"ITEMS", kRight},
                              {"METHOD"},
                              {"MODULES"}},
                             std::move(rows));
  }
  if (slots.empty()) std::cout << "No model is loaded. `lede train` makes one.\n";
  for (const v1::ModelSlot& slot : slots) {
    const std::string name = Printable(slot.name());
    if (!slot.has_serving()) {
      std::cout << "No model serves as " << name << ".\n";
    } else if (slot.modules().empty()) {
      std::cout << "No module uses " << name << ". Name it in a module's model.trained.\n";
    }
  }
}

template <typename Response>
absl::Status Print(const absl::StatusOr<Response>& response, const ModelOptions& options) {
  if (!response.ok()) return response.status();
  if (options.json) {
    std::cout << ToJson(*response, JsonZeros::kPrint) << '\n';
  } else if constexpr (requires { response->slots(); }) {
    Print(response->slots());
  } else {
    Print({&response->slot(), &response->slot() + 1});
  }
  return absl::OkStatus();
}

template <typename Request>
absl::Status CallByName(const ModelOptions& options) {
  LEDE_ASSIGN_OR_RETURN(const Client client, Client::Connect(options.client));
  Request request;
  request.set_name(options.name);
  return Print(client.Call(request), options);
}

}  // namespace

absl::Status LoadModel(const ModelOptions& options) {
  std::ifstream file(options.path, std::ios::binary);
  const auto unreadable = [&] {
    return Invalid("cannot read ", options.path, ": ", std::strerror(errno));
  };
  if (!file) return unreadable();
  LEDE_ASSIGN_OR_RETURN(const Client client, Client::Connect(options.client));
  v1::LoadModelRequest request;
  request.set_name(options.name);
  for (std::string& part = *request.mutable_part();;
       request.set_offset(request.offset() + kPartBytes)) {
    part.resize(kPartBytes);
    part.resize(file.read(part.data(), kPartBytes).gcount());
    if (file.bad()) return unreadable();
    request.set_has_more(!file.eof());
    const auto response = client.Call(request);
    if (absl::IsInvalidArgument(response.status()) || absl::IsDataLoss(response.status()))
      return Invalid(options.path,
                     " was refused, and nothing changed: ", response.status().message());
    if (!response.ok() || !request.has_more()) return Print(response, options);
  }
}

absl::Status RollBackModel(const ModelOptions& options) {
  return CallByName<v1::RollBackModelRequest>(options);
}

absl::Status UnloadModel(const ModelOptions& options) {
  return CallByName<v1::UnloadModelRequest>(options);
}

absl::Status ListModels(const ModelOptions& options) {
  LEDE_ASSIGN_OR_RETURN(const Client client, Client::Connect(options.client));
  return Print(client.Call(v1::ListModelsRequest()), options);
}

}  // namespace lede
