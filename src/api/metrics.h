#pragma once

#include <memory>

#include "engine/check/report.h"
#include "engine/engine.h"

namespace holdfast::api {

// What /metrics shows. Any thread may call it.
class Metrics {
 public:
  Metrics();
  ~Metrics();
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;

  // `route_tag` is from `tag_of`, or 0 for a request that matched none.
  void note_answer(size_t route_tag, int status, std::chrono::nanoseconds took);
  void note_head(const Head& head);
  void note_commit(const Overlay& batch, const BatchCost& cost);
  void note_retried_batch();
  void note_failed_batch();
  void note_check(const CheckReport& report);

  // In Prometheus's text format.
  [[nodiscard]] std::string text() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace holdfast::api
