#include "server/http_server.h"

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include <future>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/listener.h"
#include "server/origin.h"
#include "tests/server/held_calls.h"

namespace lede {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class HttpServerTest : public ::testing::Test {
 protected:
  // Sends the bytes, and returns all that comes back until the server closes the connection.
  std::string Exchange(const std::string& bytes) const {
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in address = {AF_INET, htons(port_), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    EXPECT_EQ(write(client, bytes.data(), bytes.size()), std::ssize(bytes));
    std::string reply;
    for (char byte = 0; read(client, &byte, 1) == 1;) reply += byte;
    close(client);
    return reply;
  }

  std::future<std::string> Recommend(const std::string& text) const {
    const std::string body = absl::StrCat(R"({"module":")", text, R"("})");
    return std::async([this, body] {
      return Exchange(absl::StrCat("POST /v1/recommend HTTP/1.0\r\nContent-Length: ", body.size(),
                                   "\r\n\r\n", body));
    });
  }

  void Open() { server_->Open(calls_.Methods(), metrics_); }

  HeldCalls calls_;
  CallMetrics metrics_;
  std::unique_ptr<HttpServer> server_ =
      HttpServer::Start({.address = "127.0.0.1:0",
                         .pages = {{"/page",
                                    [] {
                                      return HttpReply{200, "a page"};
                                    }}},
                         .idle_timeout = absl::Seconds(2)})
          .value();
  int port_ = std::stoi(server_->address().substr(WithoutPort(server_->address()).size() + 1));
};

TEST_F(HttpServerTest, OnlyPagesAreServedBeforeItOpens) {
  EXPECT_THAT(Exchange("GET /page HTTP/1.0\r\n\r\n"), HasSubstr("a page"));
  EXPECT_THAT(Recommend("now").get(), StartsWith("HTTP/1.1 503"));
  Open();
  EXPECT_THAT(Recommend("now").get(), StartsWith("HTTP/1.1 200"));
}

TEST_F(HttpServerTest, HeldCallsDoNotHoldUpOthers) {
  Open();
  constexpr size_t kHeld = 100;
  std::vector<std::future<std::string>> replies(kHeld);
  for (size_t i = 0; i < kHeld; ++i) replies[i] = Recommend(absl::StrCat("hold", i, "."));
  ASSERT_TRUE(calls_.AwaitHeld(kHeld));
  EXPECT_THAT(Recommend("now").get(), HasSubstr(R"({"decision_id":"now","items":[],)"));
  for (size_t i = 0; i < kHeld; ++i) calls_.Answer(i);
  for (size_t i = 0; i < kHeld; ++i) {
    EXPECT_THAT(replies[i].get(), HasSubstr(absl::StrCat("hold", i, ".")));
  }
}

TEST_F(HttpServerTest, AnErrorIsValidJsonWhateverItsText) {
  Open();
  auto reply = Recommend("hold");
  calls_.Answer(0, absl::UnavailableError("\"\n\xff"));
  EXPECT_THAT(
      reply.get(),
      AllOf(StartsWith("HTTP/1.1 503"),
            HasSubstr(R"({"error":{"code":14,"status":"UNAVAILABLE","message":"\"\n�"}})")));
}

TEST_F(HttpServerTest, ShutdownRefusesNewCallsAndAnswersOpenOnes) {
  Open();
  auto reply = Recommend("hold");
  ASSERT_TRUE(calls_.AwaitHeld(1));
  auto stopped = std::async([this] { server_.reset(); });
  while (!Recommend("now").get().starts_with("HTTP/1.1 503")) {
  }
  calls_.Answer(0);
  EXPECT_THAT(reply.get(), StartsWith("HTTP/1.1 200"));
}

TEST_F(HttpServerTest, AStalledClientIsDisconnected) {
  EXPECT_EQ(Exchange("POST /v1/recommend HTTP/1.1\r\n"), "");
}

TEST(OriginTest, OnlyTheServersOwnPagesPass) {
  for (const std::string host : {"127.0.0.1:7180", "[::1]:7180", "[::1]", "localhost", "lede:80"}) {
    EXPECT_TRUE(IsOwnOrigin("http://" + host, host, "lede:7180")) << host;
  }
  for (const char* origin : {"null", "", "http://localhost:3000", "http://site.example"}) {
    EXPECT_FALSE(IsOwnOrigin(origin, "localhost:7180", "localhost:7180")) << origin;
  }
  for (const std::string rebound : {"site.example:7180", "127.0.0.1.site.example:7180"}) {
    EXPECT_FALSE(IsOwnOrigin("http://" + rebound, rebound, "127.0.0.1:7180")) << rebound;
  }
}

}  // namespace
}  // namespace lede
