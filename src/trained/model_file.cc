#include "trained/model_file.h"

#include "absl/strings/strip.h"
#include "base/big_endian.h"
#include "base/status.h"

namespace lede {
namespace {

constexpr absl::string_view kMagic = "LEDEMODL";
constexpr uint64_t kFormatVersion = 1;
// After the magic come the version, the message's length and its hash.
constexpr size_t kFieldBytes = 3 * sizeof(uint64_t);

absl::Status CheckSize(size_t bytes) {
  if (bytes <= TrainedModel::kMaxFileBytes) return absl::OkStatus();
  return Invalid("the model has ", bytes, " bytes, and the limit is ", TrainedModel::kMaxFileBytes,
                 "; train with fewer --factors, or with --no-users");
}

}  // namespace

absl::StatusOr<std::string> EncodeModel(const v1::TrainedModel& model) {
  LEDE_RETURN_IF_ERROR(CheckSize(kMagic.size() + kFieldBytes + model.ByteSizeLong()));
  LEDE_RETURN_IF_ERROR(CheckModel(model));
  std::string file = model.SerializeAsString();
  file.insert(0, absl::StrCat(kMagic, ToBigEndian(kFormatVersion), ToBigEndian(file.size()),
                              ToBigEndian(StableHash(file))));
  return file;
}

absl::StatusOr<v1::TrainedModel> DecodeModel(absl::string_view file) {
  LEDE_RETURN_IF_ERROR(CheckSize(file.size()));
  if (!absl::ConsumePrefix(&file, kMagic)) {
    return Invalid("this is not a model file; make one with lede train");
  }
  if (file.size() < kFieldBytes) return Invalid("the model file is cut short; copy it again");
  if (const uint64_t version = FromBigEndian(file); version != kFormatVersion) {
    return Invalid("the model file has format ", version, " and this lede reads format ",
                   kFormatVersion, "; upgrade lede, or train again with this one");
  }
  const absl::string_view message = file.substr(kFieldBytes);
  const uint64_t length = FromBigEndian(file.substr(8));
  if (message.size() < length) {
    return Invalid("the model file is cut short by ", length - message.size(),
                   " bytes; copy it again");
  }
  v1::TrainedModel model;
  if (message.size() != length || StableHash(message) != FromBigEndian(file.substr(16)) ||
      !model.ParseFromArray(message.data(), static_cast<int>(length))) {
    return Invalid("the model file is damaged; copy it again");
  }
  return model;
}

}  // namespace lede
