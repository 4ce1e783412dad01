#include "feeds/sinks/outbox.h"

#include "store_fixture.h"

namespace holdfast {
namespace {

using SinkOutbox = StoreFixture;

TEST_F(SinkOutbox, AResumeThatComesBeforeItHasReadItsOwedEventsEndsTheirWait) {
  accept({goods_in("MUG", 9)});
  const OwedEvent waiting{.attempts = 1, .next_attempt_at = now + std::chrono::minutes(1)};
  const Sink sink{.progress = {.place = {1}, .owed = {waiting}}};
  for (const bool is_resumed : {false, true}) {
    feeds::Outbox outbox(*store, sink, {}, {});
    if (is_resumed) outbox.hurry();
    outbox.read({1});
    EXPECT_EQ(outbox.due(now).size(), is_resumed ? 1 : 0);
  }
}

}  // namespace
}  // namespace holdfast
