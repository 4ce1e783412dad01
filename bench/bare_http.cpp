// Holdfast's HTTP loop with nothing behind it: the ceiling for any request's rate. It answers 409,
// or the status that it is given.

#include <unistd.h>

#include <cstdio>

#include "http/server.h"

namespace {

using namespace holdfast::http;

class Answerer final : public Handler {
 public:
  explicit Answerer(int status) : status_(status) {}
  std::optional<Response> screen(const Request& /*request*/) override { return std::nullopt; }
  std::optional<Response> handle(Request& /*request*/,
                                 const std::shared_ptr<Responder>& /*responder*/) override {
    return refusal(status_, {});
  }
  Response refusal(int status, std::string_view /*detail*/) override {
    return {status, R"({"code":"out_of_stock"})", "Content-Type: application/problem+json\r\n"};
  }
  void note_answer(const Request& /*request*/, int /*status*/,
                   std::chrono::nanoseconds /*took*/) override {}
  void end_round() override {}

 private:
  int status_;
};

}  // namespace

int main(int argc, char** argv) {
  Answerer answerer(argc > 1 ? std::stoi(argv[1]) : 409);
  Server server({.host = "127.0.0.1", .port = "0"});
  server.start(answerer);
  std::puts(server.url().c_str());
  std::fflush(stdout);
  pause();
}
