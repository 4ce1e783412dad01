#pragma once

#include <thread>

#include "engine/check/report.h"
#include "engine/engine.h"

namespace holdfast {

// Runs checks, and raises and resolves the alerts for what they find. Any thread but the engine's
// may call it. Each call throws StoreError if the store fails or the checker is stopped.
class Checker {
 public:
  using OnReport = std::function<void(const CheckReport&)>;

  Checker(Store& store, Engine& engine, OnReport on_report)
      : store_(store), engine_(engine), on_report_(std::move(on_report)) {}

  CheckReport check_all();
  CheckReport check_last_days_returns();
  // Checks again, and applies the plan if it is still the one that has this name.
  Outcome repair(std::string_view plan_name, std::string reason, Caller caller);

  // Checks the last day's returns this often, on a thread of its own.
  void schedule(std::chrono::seconds interval);
  void stop() { stopping_.request_stop(); }

 private:
  CheckReport publish(CheckReport report);

  Store& store_;
  Engine& engine_;
  OnReport on_report_;
  std::stop_source stopping_;
  std::jthread scheduler_;
};

// The same for the same faults, however sales have gone meanwhile.
std::string name_of(const RepairPlan& plan);

}  // namespace holdfast
