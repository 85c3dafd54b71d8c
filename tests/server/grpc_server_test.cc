#include "server/grpc_server.h"

#include <gmock/gmock.h>
#include <grpcpp/create_channel.h>

#include <chrono>
#include <future>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lede/v1/recommender.grpc.pb.h"
#include "tests/server/held_calls.h"

namespace lede {
namespace {

using ::testing::ElementsAre;

class GrpcServerTest : public ::testing::Test {
 protected:
  // The echo, or the error's code and message.
  std::string Recommend(const std::string& text) {
    grpc::ClientContext context;
    v1::RecommendRequest request;
    request.set_module(text);
    v1::RecommendResponse response;
    const grpc::Status status = stub_->Recommend(&context, request, &response);
    return status.ok() ? response.decision_id()
                       : absl::StrCat(status.error_code(), " ", status.error_message());
  }

  void Write(const std::string& text) {
    v1::FeedbackRequest request;
    request.add_events()->set_type(text);
    stream_->Write(request);
  }

  std::vector<std::string> ReadToEnd() {
    std::vector<std::string> echoes;
    for (v1::FeedbackResponse response; stream_->Read(&response);) {
      for (const v1::EventResult& result : response.results()) echoes.push_back(result.reason());
    }
    return echoes;
  }

  HeldCalls calls_;
  CallMetrics metrics_;
  std::unique_ptr<GrpcServer> server_ =
      GrpcServer::Start("127.0.0.1:0", calls_.Methods(), metrics_).value();
  std::unique_ptr<v1::Recommender::Stub> stub_ = v1::Recommender::NewStub(
      grpc::CreateChannel(server_->address(), grpc::InsecureChannelCredentials()));
  grpc::ClientContext stream_context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::FeedbackRequest, v1::FeedbackResponse>> stream_ =
      stub_->Feedback(&stream_context_);
};

TEST_F(GrpcServerTest, ReusedMessagesCarryNothingOver) {
  for (size_t i = 0; i < 300; ++i) {
    const std::string text(i % 7 == 0 ? i * 1000 : i % 3, 'x');
    ASSERT_EQ(Recommend(text), text);
  }
}

TEST_F(GrpcServerTest, HeldCallsDoNotHoldUpOthers) {
  constexpr size_t kHeld = 100;
  std::vector<std::future<std::string>> replies(kHeld);
  for (size_t i = 0; i < kHeld; ++i) {
    replies[i] = std::async([this, i] { return Recommend(absl::StrCat("hold", i)); });
  }
  ASSERT_TRUE(calls_.AwaitHeld(kHeld));
  EXPECT_EQ(Recommend("now"), "now");
  for (size_t i = 0; i < kHeld; ++i) calls_.Answer(i);
  for (size_t i = 0; i < kHeld; ++i) EXPECT_EQ(replies[i].get(), absl::StrCat("hold", i));
}

TEST_F(GrpcServerTest, AVeryLongErrorKeepsItsCode) {
  auto reply = std::async([this] { return Recommend("hold"); });
  calls_.Answer(0, absl::NotFoundError(std::string(100'000, '%')));
  EXPECT_THAT(reply.get(), ::testing::StartsWith("5 %%%"));
}

TEST_F(GrpcServerTest, AStreamRespondsInOrderWhicheverIsAnsweredFirst) {
  for (const char* text : {"hold a", "b", "hold c", "hold d", "e"}) Write(text);
  stream_->WritesDone();
  for (const size_t index : {2, 0, 1}) calls_.Answer(index);
  EXPECT_THAT(ReadToEnd(), ElementsAre("hold a", "b", "hold c", "hold d", "e"));
  EXPECT_TRUE(stream_->Finish().ok());
}

TEST_F(GrpcServerTest, AStreamReadsOnlySoFarAhead) {
  for (int i = 0; i < 100; ++i) Write("hold");
  stream_->WritesDone();
  ASSERT_TRUE(calls_.AwaitHeld(64));
  EXPECT_FALSE(calls_.AwaitHeld(65, absl::Milliseconds(100)));
  for (size_t i = 0; i < 100; ++i) calls_.Answer(i);
  EXPECT_EQ(ReadToEnd().size(), 100);
}

TEST_F(GrpcServerTest, AFailureEndsTheStreamAfterTheResponsesBeforeIt) {
  for (const char* text : {"hold a", "hold b", "hold c"}) Write(text);
  calls_.Answer(1, absl::UnavailableError("disk"));
  calls_.Answer(0);
  EXPECT_THAT(ReadToEnd(), ElementsAre("hold a"));
  EXPECT_EQ(stream_->Finish().error_message(), "disk");
  calls_.Answer(2);
}

TEST_F(GrpcServerTest, ShutdownWaitsForTheHandlerOfACancelledCall) {
  Write("hold");
  ASSERT_TRUE(calls_.AwaitHeld(1));
  stream_context_.TryCancel();
  auto stopped = std::async([this] { server_.reset(); });
  const auto past_grace = absl::ToChronoMilliseconds(kShutdownGrace * 1.2);
  EXPECT_EQ(stopped.wait_for(past_grace), std::future_status::timeout);
  calls_.Answer(0);
}

}  // namespace
}  // namespace lede
