#include "server/grpc_exchange.h"

#include <grpcpp/impl/codegen/proto_utils.h>

#include <climits>
#include <string>
#include <utility>

#include "base/checks.h"
#include "base/status.h"
#include "google/protobuf/wire_format_lite.h"

namespace lede {
namespace {

// A cleared message keeps its memory, so one that has been larger than this is replaced.
constexpr size_t kMaxReusedBytes = size_t{64} << 10;
// Clients refuse trailers over 8 KiB, and escaping can triple a message.
constexpr size_t kMaxStatusBytes = 2000;

// The exchange whose handler this thread is inside, until that calls `done`.
thread_local const GrpcExchange* unanswered_here = nullptr;

bool HasTooManyFields(grpc::ByteBuffer& wire) {
  if (wire.Length() <= kMaxRequestParts) return false;
  grpc::ProtoBufferReader reader(&wire);
  google::protobuf::io::CodedInputStream input(&reader);
  for (size_t count = 0; count <= kMaxRequestParts; ++count) {
    if (!google::protobuf::internal::WireFormatLite::SkipField(&input, input.ReadTag())) {
      return false;
    }
  }
  return true;
}

absl::Status Parse(grpc::ByteBuffer& wire, google::protobuf::Message& request) {
  if (HasTooManyFields(wire)) {
    wire.Clear();
    return Invalid("the request has over ", kMaxRequestParts, " entries; send at most ",
                   kMaxEntries, " at a time");
  }
  if (grpc::SerializationTraits<google::protobuf::Message>::Deserialize(&wire, &request).ok()) {
    return absl::OkStatus();
  }
  return Invalid("the request is not a valid ", request.GetTypeName(),
                 ": it is cut short, of another type, or has a string that is not UTF-8");
}

void Recycle(std::unique_ptr<google::protobuf::Message>& message, size_t bytes) {
  if (bytes > kMaxReusedBytes) {
    message.reset(message->New());
  } else {
    message->Clear();
  }
}

}  // namespace

GrpcExchange::GrpcExchange(const Method& method, CallRecorder& recorder,
                           grpc::CompletionQueue& queue, std::function<void()> on_answer)
    : method_(method),
      recorder_(recorder),
      queue_(queue),
      request_(NewMessage(method.descriptor->input_type())),
      response_(NewMessage(method.descriptor->output_type())),
      on_alarm_([this, on_answer = std::move(on_answer)](bool) {
        answered_ = true;
        on_answer();
      }) {}

void GrpcExchange::Receive(grpc::ByteBuffer& request) {
  start_ = CallRecorder::Clock::now();
  request_bytes_ = request.Length();
  status_ = Parse(request, *request_);
}

bool GrpcExchange::Start() {
  if (!status_.ok()) return answered_ = true;
  unanswered_here = this;
  method_.handler(*request_, *response_,
                  [this](absl::Status status) { OnHandlerDone(std::move(status)); });
  return answered_ = std::exchange(unanswered_here, nullptr) == nullptr;
}

void GrpcExchange::OnHandlerDone(absl::Status status) {
  status_ = std::move(status);
  if (unanswered_here == this) {
    unanswered_here = nullptr;
  } else {
    alarm_.Set(&queue_, gpr_inf_past(GPR_CLOCK_MONOTONIC), &on_alarm_);
  }
}

grpc::Status GrpcExchange::Finish(grpc::ByteBuffer& response) {
  const size_t response_bytes = response_->ByteSizeLong();
  if (response_bytes > INT_MAX) {
    status_ = absl::ResourceExhaustedError("the response would be over 2 GiB; ask for less");
  }
  if (status_.ok()) {
    const grpc::Slice slice(response_bytes);
    response_->SerializeWithCachedSizesToArray(const_cast<uint8_t*>(slice.begin()));
    grpc::ByteBuffer(&slice, 1).Swap(&response);
  }
  Recycle(request_, request_bytes_);
  Recycle(response_, response_bytes);
  recorder_.Record(status_.code(), start_);
  return {static_cast<grpc::StatusCode>(status_.code()),
          std::string(Truncate(status_.message(), kMaxStatusBytes))};
}

}  // namespace lede
