#include "api/batch.h"

#include "api/routes.h"
#include "wire/replies.h"

namespace holdfast::api {
namespace {

constexpr size_t slice_entries_max = 2'048;
constexpr size_t slice_bytes_max = size_t{1} << 20;
constexpr size_t small_reply_bytes = size_t{256} << 10;
constexpr size_t reply_bytes_max = size_t{64} << 20;

// Feeds the engine one slice at a time, so that a large batch neither fills memory with commands
// nor keeps single orders waiting. It owns itself through the job in flight.
class Batch {
 public:
  Batch(Engine& engine, std::vector<wire::BatchEntry> entries, bool dry_run, Caller caller,
        Role role, Responder responder)
      : engine_(engine),
        entries_(std::move(entries)),
        dry_run_(dry_run),
        caller_(caller),
        role_(role),
        responder_(std::move(responder)),
        reply_(std::min(entries_.size(), slice_entries_max) * 384) {
    reply_ += R"({"responses":[)";
  }

  static void submit_slice(std::unique_ptr<Batch> batch) {
    std::unique_ptr<Job> job = batch->parse_slice();
    Engine& engine = batch->engine_;
    job->done = [batch = std::move(batch)](std::unique_ptr<Job> done) mutable {
      const Responder responder = batch->responder_;
      responder->resume([batch = std::move(batch), done = std::move(done)]() mutable {
        std::optional<http::Response> response = batch->take_outcomes(*done);
        if (!response) submit_slice(std::move(batch));
        return response;
      });
    };
    engine.submit(std::move(job));
  }

 private:
  // A dry run is one slice, since its requests must see each other.
  std::unique_ptr<Job> parse_slice() {
    auto job = std::make_unique<Job>(Job{.caller = caller_, .dry_run = dry_run_});
    const size_t end =
        dry_run_ ? entries_.size() : std::min(entries_.size(), answered_ + slice_entries_max);
    job->steps.reserve(end - answered_);
    refused_.clear();
    for (slice_end_ = answered_; slice_end_ < end && (dry_run_ || job->bytes < slice_bytes_max);
         ++slice_end_) {
      auto parsed = parse_post(entries_[slice_end_].path, entries_[slice_end_].body, role_);
      if (auto* step = std::get_if<Step>(&parsed)) {
        job->steps.push_back(std::move(*step));
        job->bytes += entries_[slice_end_].body.text().size();
      } else {
        refused_.emplace_back(slice_end_, std::get<Refusal>(std::move(parsed)));
      }
    }
    return job;
  }

  // Returns the response once every request has its answer.
  std::optional<http::Response> take_outcomes(const Job& job) {
    if (job.outcomes.empty() && !job.steps.empty()) {
      return answered_ == 0 ? response_of(unavailable()) : finish(unavailable());
    }
    auto refused = refused_.begin();
    auto outcome = job.outcomes.begin();
    while (answered_ < slice_end_) {
      if (!has_room()) {
        return finish({Code::unavailable,
                       "It may have run, but there is no room for more of the batch's reply. Send "
                       "it again."});
      }
      if (refused != refused_.end() && refused->first == answered_) {
        add(std::move((refused++)->second));
      } else if (outcome != job.outcomes.end()) {
        add(*outcome++);
      } else {
        break;
      }
    }
    if (dry_run_)
      return finish({Code::too_large, "The batch is too large for one dry run. Split it."});
    if (answered_ < entries_.size() && has_room()) return std::nullopt;
    return finish({Code::unavailable,
                   "Not run, as there is no room for more of the batch's reply. Send it again."});
  }

  // A small reply always has, so that each batch gets somewhere.
  bool has_room() {
    return reply_.size() < small_reply_bytes ||
           (reply_.size() < reply_bytes_max && responder_->make_room(reply_.size()));
  }

  void add(const Outcome& outcome) {
    if (answered_++ > 0) reply_ += ',';
    JsonWriter json(reply_);
    json.object([&] {
      json.field("status", status_of(outcome));
      json.field("body", outcome.reply);
    });
  }

  http::Response finish(const Refusal& for_the_rest) {
    while (answered_ < entries_.size()) add(for_the_rest);
    reply_ += "]}";
    return json_response(std::move(reply_).take());
  }

  Engine& engine_;
  std::vector<wire::BatchEntry> entries_;
  bool dry_run_;
  Caller caller_;
  Role role_;
  Responder responder_;

  size_t answered_ = 0;
  size_t slice_end_ = 0;
  std::vector<std::pair<size_t, Refusal>> refused_;  // By position, in the slice in flight.
  Buffer reply_;
};

}  // namespace

void run_batch(Engine& engine, wire::Body body, Parameters& parameters, Caller caller, Role role,
               const Responder& responder) {
  const bool dry_run = parameters.take_flag("dry_run");
  parameters.require_none_left();
  Batch::submit_slice(
      std::make_unique<Batch>(engine, wire::parse_batch(body), dry_run, caller, role, responder));
}

}  // namespace holdfast::api
