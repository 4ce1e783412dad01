#include "feeds/queues/consumer.h"

#include <pthread.h>

#include "base/log.h"

#include "wire/replies.h"

namespace holdfast::feeds {
namespace {

using std::chrono::milliseconds;

constexpr size_t letters_at_once = 1'024;

constexpr size_t open_bytes_max = size_t{64} << 20;
constexpr size_t body_bytes_max = size_t{16} << 20;
constexpr milliseconds idle_turn{100};

// What it waits for is most often a moment behind it.
milliseconds early_delay(uint64_t tries) { return idle_turn * (1 << std::min<uint64_t>(tries, 7)); }

size_t bytes_of(const Letter& letter) {
  size_t bytes = letter.body.size();
  for (const std::string& part : letter.original) bytes += part.size();
  return bytes;
}

}  // namespace

Consumer::Consumer(Engine& engine, ParsePost parse, wire::ConsumerSettings given, std::string node,
                   std::chrono::seconds lease)
    : settings(std::move(given)),
      engine_(engine),
      parse_(parse),
      node_(std::move(node)),
      actor_("queue:" + settings.name),
      lease_(lease),
      thread_([this] { run(); }) {
  pthread_setname_np(thread_.native_handle(), "consumer");
}

Consumer::~Consumer() {
  is_finishing_ = true;
  for (const Instant deadline = steady_now() + std::chrono::seconds(2);
       !has_ended_ && steady_now() < deadline;)
    std::this_thread::sleep_for(milliseconds(5));
  interruption_.request_stop();
  thread_.join();
}

void Consumer::pause(milliseconds time) const {
  for (const Instant end = steady_now() + time; !is_finishing_ && steady_now() < end;)
    std::this_thread::sleep_for(std::min(time, idle_turn));
}

// What an early message waits for may be next in the queue, so this time is not held against it.
void Consumer::stall(Instant since) {
  pause(5 * idle_turn);
  const auto lost = steady_now() - since;
  for (Open& open : open_) {
    if (open.early_since) *open.early_since += lost;
  }
}

void Consumer::run() {
  const auto open = settings.kind == wire::Broker::redis ? open_redis_inbox : open_rabbitmq_inbox;
  for (uint64_t failures = 0; !is_finishing_; pause(reconnect_delay(failures++))) {
    const Instant began = steady_now();
    try {
      const std::unique_ptr<Inbox> inbox =
          open({settings, node_, lease_, interruption_.get_token()});
      is_connected = true;
      log(Severity::info, "consuming", {{"consumer", settings.name}, {"queue", settings.queue}});
      serve(*inbox);
    } catch (const LinkError& error) {
      const bool had_settled_down = is_connected && steady_now() - began > std::chrono::seconds(5);
      if (had_settled_down) failures = 0;
      if (!is_finishing_ && (failures == 0 || is_connected))
        log(Severity::warning, "a consumer is cut off",
            {{"consumer", settings.name}, {"error", error.what()}});
    }
    is_connected = false;
    open_.clear();
    early = open_bytes_ = 0;
  }
  has_ended_ = true;
}

void Consumer::serve(Inbox& inbox) {
  while (!is_finishing_) {
    keep_alive(inbox);
    take(inbox);
    const Instant began = steady_now();
    if (!run_due(inbox)) stall(began);
  }
}

void Consumer::keep_alive(Inbox& inbox) {
  if (steady_now() < keep_at_) return;
  std::vector<const Letter*> letters;
  letters.reserve(open_.size());
  for (const Open& open : open_) letters.push_back(&open.letter);
  inbox.keep(letters);
  keep_at_ = steady_now() + std::min<milliseconds>(lease_, std::chrono::seconds(15)) / 3;
}

void Consumer::take(Inbox& inbox) {
  const Instant now = steady_now();
  const bool has_work =
      std::ranges::any_of(open_, [&](const Open& open) { return open.due_at <= now; });
  if (has_work) return;
  const size_t room = std::min(letters_at_once, Inbox::open_max - open_.size());
  if (!engine_.healthy()) return stall(now);
  if (room == 0 || open_bytes_ >= open_bytes_max) return pause(idle_turn);
  for (Letter& letter : inbox.take(room, idle_turn)) {
    if (letter.body.size() > body_bytes_max)
      letter.fault = Refusal{Code::too_large, "The body is over 16 MiB."};
    open_bytes_ += bytes_of(letter);
    open_.push_back({std::move(letter), now});
  }
}

bool Consumer::run_due(Inbox& inbox) {
  struct Run {
    Place open;
    MaybeRefusal fault{};
    size_t orders_shown = 0;
  };
  std::vector<Run> runs;
  std::vector<Step> steps;
  size_t bytes = 0;
  const Instant now = steady_now();
  for (auto open = open_.begin();
       open != open_.end() && runs.size() < letters_at_once && bytes < Inbox::bytes_max; ++open) {
    if (open->due_at > now) continue;
    Letter& letter = open->letter;
    auto parsed =
        letter.fault ? *letter.fault : parse_(letter.path, wire::Body(letter.body), settings.role);
    Run& run = runs.emplace_back(Run{open});
    if (auto* step = std::get_if<Step>(&parsed)) {
      const Need& need = open->need = need_of(step->command);
      steps.push_back(std::move(*step));
      if (need.looks_at_orders()) {
        for (const std::string& order : need.orders)
          steps.push_back({ShowRow{table_of<Order>, order}});
        run.orders_shown = need.orders.size();
      }
      bytes += letter.body.size();
    } else {
      run.fault = std::get<Refusal>(std::move(parsed));
    }
  }

  std::vector<Outcome> outcomes;
  try {
    outcomes = engine_.run_steps(std::move(steps), {actor_}, bytes);
  } catch (const StoreError&) {
    return false;  // They may have run, and each counts once if it runs again.
  }

  std::vector<Settlement> settlements;
  std::vector<Place> settled;
  std::set<std::string_view> changed_orders;
  auto next = outcomes.begin();
  for (const Run& run : runs) {
    const Outcome outcome = run.fault ? *run.fault : std::move(*next++);
    const std::span orders(next, run.orders_shown);
    next += std::ssize(orders);
    const Refusal* refusal = outcome.refusal();
    const bool came_early =
        refusal != nullptr && !run.fault && is_early(*refusal, run.open->need, orders);
    if (came_early && wait(*run.open)) continue;
    if (refusal == nullptr && early > 0)
      changed_orders.insert(run.open->need.orders.begin(), run.open->need.orders.end());
    settlements.push_back(settlement_of(run.open->letter, outcome, run.fault || came_early));
    settled.push_back(run.open);
  }
  wake_those_early_for(changed_orders);
  settle(inbox, settlements);
  for (const Place& open : settled) {
    open_bytes_ -= bytes_of(open->letter);
    if (open->early_since) --early;
    open_.erase(open);
  }
  return true;
}

// A command that has run is not run again while its result waits, since a refusal might then turn.
void Consumer::settle(Inbox& inbox, std::vector<Settlement>& settlements) {
  while (!settlements.empty()) {
    const Instant began = steady_now();
    const std::optional<std::string> error = inbox.publish(settlements);
    std::vector<const Letter*> done;
    std::erase_if(settlements, [&](const Settlement& settlement) {
      if (settlement.owes_result || settlement.owes_dead_letter) return false;
      done.push_back(settlement.letter);
      ++(settlement.is_dead ? dead : (settlement.status < 400 ? accepted : refused));
      return true;
    });
    if (!done.empty()) inbox.acknowledge(done);
    if (is_connected.exchange(!error) && error)
      log(Severity::warning, "a consumer is cut off",
          {{"consumer", settings.name}, {"error", *error}});
    if (!error || is_finishing_) return;
    stall(began);
    keep_alive(inbox);
  }
}

void Consumer::wake_those_early_for(const std::set<std::string_view>& orders) {
  if (orders.empty()) return;
  const auto has_changed = [&](const std::string& order) { return orders.contains(order); };
  for (Open& open : open_) {
    if (std::ranges::any_of(open.need.orders, has_changed)) open.due_at = {};
  }
}

bool Consumer::wait(Open& open) {
  const Instant now = steady_now();
  if (!open.early_since) ++early;
  open.early_since = open.early_since.value_or(now);
  const Instant last_at = *open.early_since + std::chrono::seconds(settings.patience_seconds);
  open.due_at = std::min(now + early_delay(open.tries++), last_at);
  return now < last_at;
}

Settlement Consumer::settlement_of(const Letter& letter, const Outcome& outcome,
                                   bool cannot_run) const {
  const int status = status_of(outcome);
  const bool has_results = !settings.results.empty();
  // A refusal that nobody would hear of must not vanish. A refund that is due has its own record.
  const bool would_vanish =
      status >= 400 && !has_results && outcome.refusal()->code != Code::refund_due;
  const bool is_dead = cannot_run || status == 400 || status == 422 || would_vanish;
  return {&letter, status, is_dead || has_results ? to_json(outcome.reply, 512) : "", is_dead,
          has_results};
}

}  // namespace holdfast::feeds
