#include "engine/engine.h"

#include "store_fixture.h"

namespace holdfast {
namespace {

class EngineQueue : public StoreFixture, protected BatchObserver {
 protected:
  void on_head(const Head& /*head*/) override {}
  void on_commit(const Overlay& /*batch*/, const BatchCost& /*cost*/) override {}
  void on_retry() override { ADD_FAILURE(); }
  void on_failure() override { ADD_FAILURE(); }

  void submit(Engine& engine, Command command, size_t bytes = 0) {
    auto job = std::make_unique<Job>(Job{.steps = {{std::move(command)}}, .bytes = bytes});
    job->done = [this](std::unique_ptr<Job> done) {
      ++(done->outcomes.empty() ? turned_away : answered);
    };
    engine.submit(std::move(job));
  }

  int answered = 0;
  int turned_away = 0;
};

TEST_F(EngineQueue, TurnsAwayWhatIsPastItsCountOrItsBytes) {
  Engine engine(*store, {.queue_steps = 3, .queue_bytes = 100}, {}, *this);
  submit(engine, ShowStock{"A"}, 60);
  submit(engine, ShowStock{"A"}, 41);
  EXPECT_EQ(turned_away, 1);
  for (int more = 0; more < 3; ++more) submit(engine, ShowStock{"A"}, 20);
  EXPECT_EQ(turned_away, 2);
  engine.run_batch();
  EXPECT_EQ(answered, 3);
}

TEST_F(EngineQueue, FinishesWhatItAcceptedWhenStopped) {
  Engine engine(*store, {.batch_steps = 2}, {}, *this);
  for (int count = 0; count < 5; ++count) submit(engine, ShowStock{"A"});
  engine.stop();
  submit(engine, ShowStock{"A"});
  engine.run();
  EXPECT_EQ(answered, 5);
  EXPECT_EQ(turned_away, 1);
}

}  // namespace
}  // namespace holdfast
