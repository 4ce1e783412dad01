// Holdfast's HTTP loop with nothing behind it: the ceiling for any request's rate.

#include <unistd.h>

#include <cstdio>

#include "http/server.h"

namespace {

using namespace holdfast::http;

class Refuser final : public Handler {
 public:
  std::optional<Response> screen(const Request& /*request*/) override { return std::nullopt; }
  std::optional<Response> handle(Request& /*request*/,
                                 const std::shared_ptr<Responder>& /*responder*/) override {
    return refusal(409, {});
  }
  Response refusal(int status, std::string_view /*detail*/) override {
    return {status, R"({"code":"out_of_stock"})", "Content-Type: application/problem+json\r\n"};
  }
  void note_answer(const Request& /*request*/, int /*status*/,
                   std::chrono::nanoseconds /*took*/) override {}
  void end_round() override {}
};

}  // namespace

int main() {
  Refuser refuser;
  Server server({.host = "127.0.0.1", .port = "0"});
  server.start(refuser);
  std::puts(server.url().c_str());
  std::fflush(stdout);
  pause();
}
