// A flash sale against a running server, on a SKU of its own.

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <thread>

#include "base/hash.h"
#include "base/json_writer.h"
#include "cli/commands.h"
#include "cli/progress_bar.h"
#include "cli/remote.h"

namespace holdfast::cli {
namespace {

using Steady = std::chrono::steady_clock;

// Counted from the replies, so that it owes nothing to the server's own counters.
struct Tally {
  int64_t sold = 0, refused = 0, left = 0, returned = 0;
  std::vector<float> latencies_ms;
};

// Of those who get a unit, one in five leaves without paying and one in ten sends it back.
class Crowd {
 public:
  Crowd(Remote& remote, std::string sku, int64_t buyers)
      : remote_(remote), sku_(std::move(sku)), buyers_(buyers), progress_(buyers, "buyers") {}

  Tally rush(int64_t connections) {
    for (int64_t started = 0; started < connections; ++started) admit_buyer();
    remote_.client.run();
    return std::move(tally_);
  }

 private:
  using Next = std::function<void(http::Response)>;

  void admit_buyer() {
    if (admitted_ == buyers_) return;
    const std::string id = fmt::format("{}-{}", sku_, ++admitted_);
    post(
        "/v1/orders",
        fmt::format(
            R"({{"id":"{0}","customer":"{0}","lines":[{{"sku":"{1}","quantity":1,"sale":"{1}"}}]}})",
            id, sku_),
        [this, id](http::Response response) {
          if (response.status == 409 && response.body.find("out_of_stock") != std::string::npos)
            return finish(tally_.refused);
          remote_.accepted(std::move(response));
          ++winners_ % 5 == 0 ? leave(id) : pay(id, /*sends_back=*/winners_ % 10 == 1);
        });
  }

  void leave(const std::string& id) {
    act("/v1/orders/" + id + "/cancel", "{}", [this] { finish(tally_.left); });
  }

  void pay(const std::string& id, bool sends_back) {
    act("/v1/orders/" + id + "/confirm", R"({"payment":"card"})", [=, this] {
      act("/v1/orders/" + id + "/ship", R"({"id":"parcel"})",
          [=, this] { sends_back ? send_back(id) : finish(tally_.sold); });
    });
  }

  void send_back(const std::string& id) {
    act("/v1/returns",
        fmt::format(R"({{"id":"{0}","order":"{0}","lines":[{{"sku":"{1}","quantity":1}}]}})", id,
                    sku_),
        [this] {
          ++tally_.returned;
          finish(tally_.sold);
        });
  }

  void finish(int64_t& fate) {
    ++fate;
    progress_.advance();
    admit_buyer();
  }

  void act(const std::string& path, const std::string& body, const std::function<void()>& then) {
    post(path, body, [this, then](http::Response response) {
      remote_.accepted(std::move(response));
      then();
    });
  }

  void post(const std::string& path, const std::string& body, const Next& next,
            int attempts_left = 100) {
    remote_.client.send(
        http::Method::post, path, body,
        [=, this, sent_at = Steady::now()](http::Response response) {
          tally_.latencies_ms.push_back(
              std::chrono::duration<float, std::milli>(Steady::now() - sent_at).count());
          if (response.status != 503 || attempts_left == 0) return next(std::move(response));
          // Stalls the whole crowd, which is what an overloaded server needs.
          std::this_thread::sleep_for(std::chrono::milliseconds(5));
          post(path, body, next, attempts_left - 1);
        });
  }

  Remote& remote_;
  std::string sku_;
  int64_t buyers_;
  ProgressBar progress_;
  int64_t admitted_ = 0;
  int64_t winners_ = 0;
  Tally tally_;
};

std::string open_warehouse(Remote& remote) {
  const simdjson::dom::array warehouses = remote.get("/v1/warehouses?limit=1000").json["items"];
  for (const simdjson::dom::element warehouse : warehouses) {
    if (bool(warehouse["sellable"]) && !bool(warehouse["frozen"]))
      return std::string(warehouse["id"]);
  }
  if (warehouses.size() > 0) throw std::runtime_error("every warehouse is frozen or not sellable");
  return {};
}

void stock_the_shelf(Remote& remote, const std::string& sku, int64_t units) {
  const std::string warehouse = open_warehouse(remote);
  remote.post("/v1/adjustments", json_object([&](JsonWriter& json) {
                json.field("id", sku);
                json.field("reason", "demo");
                json.key("lines").array([&] {
                  json.object([&] {
                    json.field("sku", sku);
                    json.name_or_null("warehouse", warehouse);
                    json.field("delta", units);
                  });
                });
              }));
  remote.post("/v1/sales/" + sku, fmt::format(R"({{"skus":["{}"],"limit_per_customer":1}})", sku));
}

}  // namespace

int demo(const DemoOptions& options, Output output) {
  Remote remote(std::chrono::hours(1));
  const std::string sku = fmt::format("demo-{:08x}", static_cast<uint32_t>(random_bits()));
  stock_the_shelf(remote, sku, options.units);
  if (output == Output::text) {
    fmt::print("{} buyers rush for {} units of {}.\n", options.buyers, options.units, sku);
    std::fflush(stdout);
  }

  const Steady::time_point started_at = Steady::now();
  Tally tally = Crowd(remote, sku, options.buyers).rush(options.connections);
  const std::chrono::duration<double> took = Steady::now() - started_at;

  std::vector<float>& latencies = tally.latencies_ms;
  const auto p99 = latencies.begin() + (std::ssize(latencies) - 1) * 99 / 100;
  std::ranges::nth_element(latencies, p99);
  const auto rate = static_cast<int64_t>(static_cast<double>(latencies.size()) / took.count());
  const int64_t should_be_left = options.units - tally.sold + tally.returned;
  const int64_t oversold = std::max<int64_t>(0, -should_be_left);
  const int64_t available = remote.get("/v1/stock/" + sku).json["available"];
  const bool check_ok = bool(remote.get("/v1/check").json["ok"]) && available == should_be_left;

  if (output == Output::json) {
    fmt::print("{}\n", json_object([&](JsonWriter& json) {
                 json.field("sku", sku);
                 json.field("units", options.units);
                 json.field("buyers", options.buyers);
                 json.field("sold", tally.sold);
                 json.field("refused", tally.refused);
                 json.field("left", tally.left);
                 json.field("returned", tally.returned);
                 json.field("available", available);
                 json.field("oversold", oversold);
                 json.field("requests_per_second", rate);
                 json.field("p99_ms", *p99);
                 json.field("check_ok", check_ok);
               }));
  } else {
    fmt::print("sold      {} ({} came back and went on sale again)\n", tally.sold, tally.returned);
    fmt::print("left      {} without paying\n", tally.left);
    fmt::print("refused   {}\n", tally.refused);
    fmt::print("oversold  {}\n", oversold);
    fmt::print("rate      {} requests a second, p99 {:.1f} ms\n", rate, *p99);
    fmt::print("check     {}\n", check_ok ? "no drift" : "FAILED: run holdfast check");
  }
  return check_ok && oversold == 0 ? 0 : 1;
}

}  // namespace holdfast::cli
