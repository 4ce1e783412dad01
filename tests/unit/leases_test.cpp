#include "store_fixture.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

class SinkLease : public StoreFixture {
 protected:
  void SetUp() override {
    StoreFixture::SetUp();
    accept({SetSink{.id = "s", .kind = SinkKind::redis, .url = "redis://host"}, goods_in("MUG", 9),
            order("a", "MUG"), order("b", "MUG")});
  }

  Sink lease(const std::string& node, std::optional<SinkReport> report = {}) {
    accept(
        {std::make_shared<const LeaseSink>(LeaseSink{"s", node, 15s, false, std::move(report)})});
    return *store->view()->find<Sink>("s");
  }

  static SinkReport reaching(uint64_t events, const Sink& held) {
    return {held.epoch, {.place = {events}}};
  }
};

TEST_F(SinkLease, PassesOnlyWhenItEndsAndThenShutsOutTheOldHolder) {
  const Sink first = lease("one");
  now += 15s - 1ms;
  EXPECT_EQ(lease("two").node, "one");
  now += 1ms;
  const Sink second = lease("two");
  EXPECT_EQ(second.node, "two");
  EXPECT_EQ(lease("two", reaching(1, second)).progress.place.events, 1);
  EXPECT_EQ(lease("one", reaching(3, first)).progress.place.events, 1);

  now += 15s;
  const Sink regained = lease("one", reaching(3, first));
  EXPECT_EQ(regained.node, "one");
  EXPECT_EQ(regained.progress.place.events, 1);
}

TEST_F(SinkLease, AReportFromBeforeAReplayDoesNotUndoIt) {
  const Sink held = lease("one");
  lease("one", reaching(2, held));
  accept({ControlSink{AuditAction::replay_sink, "s", {}, SinkPlace()}});
  EXPECT_EQ(lease("one", reaching(3, held)).progress.place.events, 0);
}

TEST_F(SinkLease, AReportThatComesTwiceParksOnce) {
  SinkReport report = reaching(3, lease("one"));
  report.parks = {{.subject = "a", .event_number = 1, .event = "{}"}};
  lease("one", report);
  EXPECT_EQ(lease("one", report).parked, 1);
}

}  // namespace
}  // namespace holdfast
