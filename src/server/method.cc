#include "server/method.h"

#include <stdexcept>

#include "lede/engine.h"

namespace lede {
namespace {

template <typename Request, typename Response>
Method Bind(Engine& engine, void (Engine::*call)(const Request&, Response&, Engine::Done)) {
  return MakeMethod<Request, Response>(std::bind_front(call, &engine));
}

Method BindRecommend(Engine& engine) {
  Method method = Bind(engine, &Engine::Recommend);
  method.anticipate = [&engine](std::span<const google::protobuf::Message* const> messages) {
    thread_local std::vector<const v1::RecommendRequest*> requests;
    requests.clear();
    for (const auto* message : messages)
      requests.push_back(static_cast<const v1::RecommendRequest*>(message));
    engine.Anticipate(requests);
  };
  return method;
}

}  // namespace

const google::protobuf::MethodDescriptor* MethodTaking(
    const google::protobuf::Descriptor* request) {
  for (int s = 0; s < request->file()->service_count(); ++s) {
    const google::protobuf::ServiceDescriptor* service = request->file()->service(s);
    for (int m = 0; m < service->method_count(); ++m) {
      if (service->method(m)->input_type() == request) return service->method(m);
    }
  }
  throw std::logic_error("no method takes " + request->full_name());
}

std::unique_ptr<google::protobuf::Message> NewMessage(const google::protobuf::Descriptor* type) {
  return std::unique_ptr<google::protobuf::Message>(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

MethodTable EngineMethods(Engine& engine) {
  return {
      BindRecommend(engine),
      Bind(engine, &Engine::BatchRecommend),
      Bind(engine, &Engine::Feedback),
      Bind(engine, &Engine::UpsertItems),
      Bind(engine, &Engine::DeleteItems),
      Bind(engine, &Engine::ListItems),
      Bind(engine, &Engine::UpsertUsers),
      Bind(engine, &Engine::DeleteUsers),
      Bind(engine, &Engine::MergeUsers),
      Bind(engine, &Engine::ListUsers),
      Bind(engine, &Engine::GetItemStats),
      Bind(engine, &Engine::ListModules),
      Bind(engine, &Engine::GetTradeOff),
      Bind(engine, &Engine::PutRule),
      Bind(engine, &Engine::PreviewRule),
      Bind(engine, &Engine::DeleteRule),
      Bind(engine, &Engine::ListRules),
      Bind(engine, &Engine::GetTraffic),
      Bind(engine, &Engine::GetTrends),
      Bind(engine, &Engine::GetAudience),
      Bind(engine, &Engine::ListExperiments),
      Bind(engine, &Engine::ReadLog),
      Bind(engine, &Engine::LoadModel),
      Bind(engine, &Engine::RollBackModel),
      Bind(engine, &Engine::UnloadModel),
      Bind(engine, &Engine::ListModels),
  };
}

}  // namespace lede
