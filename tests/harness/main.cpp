// The server with no sockets, a clock that moves by hand and a store that fails on request. It
// reads one JSON command a line and answers with one line. tests/support/harness.py drives it.

#include <simdjson.h>

#include <iostream>

#include "api/keys.h"
#include "api/node.h"
#include "failing_store.h"
#include "faults.h"
#include "store/rocks/rocks_store.h"
#include "store/sql/sql_store.h"

namespace holdfast {
namespace {

// Stands in for the connections' thread.
class Mailbox {
 public:
  using Letter = std::pair<size_t, http::Responder::Render>;

  void post(Letter letter) {
    const std::lock_guard lock(mutex_);
    letters_.push_back(std::move(letter));
    posted_.notify_one();
  }

  std::vector<Letter> take() {
    std::unique_lock lock(mutex_);
    // Not for long: a reader may be waiting for the engine, which this thread runs.
    posted_.wait_for(lock, std::chrono::milliseconds(1), [&] { return !letters_.empty(); });
    return std::exchange(letters_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::vector<Letter> letters_;
};

class MailResponder final : public http::Responder {
 public:
  MailResponder(Mailbox& mailbox, size_t position) : mailbox_(mailbox), position_(position) {}
  void resume(Render render) override { mailbox_.post({position_, std::move(render)}); }
  bool make_room(size_t /*reply_bytes*/) override { return true; }

 private:
  Mailbox& mailbox_;
  size_t position_;
};

class Harness {
 public:
  Harness(std::filesystem::path directory, std::string store_url)
      : directory_(std::move(directory)), store_url_(std::move(store_url)) {
    restart();
  }

  std::string run(simdjson::dom::element command) {
    const std::string_view op = command["op"];
    if (op == "send") return send(command["requests"]);
    if (op == "calls") {
      return json_object([&](JsonWriter& json) {
        json.field("calls", plan_.calls);
        json.field("commits", plan_.commits);
        json.field("failed", plan_.failed);
      });
    }
    if (op == "clock") {
      now_ = parse_time(command["now"]).value();
    } else if (op == "timers") {
      while (node_->engine().run_batch()) {
      }
    } else if (op == "restart") {
      restart();
    } else if (op == "plant") {
      plant_fault(*store_, command);
    } else if (op == "fail") {
      plan_ = {.fail_at_call = command["at_call"],
               .commit_lands = command["commit_lands"],
               .commits = plan_.commits};
    } else {
      throw std::runtime_error("unknown op");
    }
    return "{}";
  }

 private:
  void restart() {
    node_.reset();
    store_.reset();
    const Clock clock = [this] { return now_; };
    // Folding often puts rows on both sides of the write-back.
    store_ = std::make_unique<FailingStore>(
        store_url_.empty()
            ? open_rocks_store({directory_, clock, /*fold_at_bytes=*/size_t{16} * 1024})
            : open_sql_store({sql::parse_address(store_url_), clock}),
        plan_);
    node_ = std::make_unique<api::Node>(
        *store_, api::NodeOptions{.api = {.admin_key_digest = api::digest_of_key("harness"),
                                          .backup_staging = directory_ / "staging"}});
  }

  std::string send(simdjson::dom::array given) {
    std::deque<http::Request> requests;
    std::vector<std::optional<http::Response>> responses;
    for (const simdjson::dom::element element : given) {
      http::Request& request = requests.emplace_back();
      request.method =
          std::string_view(element["method"]) == "POST" ? http::Method::post : http::Method::get;
      request.target = std::string_view(element["target"]);
      request.authorization = "Bearer harness";
      if (element["body"].is_string()) request.body = std::string_view(element["body"]);
      responses.push_back(node_->api().handle(
          request, std::make_shared<MailResponder>(mailbox_, responses.size())));
    }
    while (!std::ranges::all_of(responses, &std::optional<http::Response>::has_value)) {
      while (node_->engine().has_jobs()) node_->engine().run_batch();
      for (auto& [position, render] : mailbox_.take()) responses[position] = render();
    }
    return json_object([&](JsonWriter& json) {
      json.key("responses").array([&] {
        for (const auto& response : responses) {
          json.object([&] {
            json.field("status", response->status);
            json.key("body").raw(response->body);
          });
        }
      });
    });
  }

  std::filesystem::path directory_;
  std::string store_url_;
  Time now_ = parse_time("2030-01-01T00:00:00Z").value();
  FaultPlan plan_;
  Mailbox mailbox_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<api::Node> node_;
};

}  // namespace
}  // namespace holdfast

int main(int argc, char** argv) {
  try {
    if (argc != 2 && argc != 3) throw std::runtime_error("usage: harness DIRECTORY [STORE_URL]");
    holdfast::Harness harness(argv[1], argc == 3 ? argv[2] : "");
    simdjson::dom::parser parser;
    for (std::string line; std::getline(std::cin, line);) {
      std::cout << harness.run(parser.parse(line)) << '\n' << std::flush;
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
