#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <cstdint>

namespace holdfast::cli {

// Draws on standard error, and only if that is a terminal. With a total of 0, it only counts.
class ProgressBar {
 public:
  ProgressBar(int64_t total, std::string_view noun) : total_(total), noun_(noun) {}
  ~ProgressBar() {
    if (drawn_step_ >= 0) std::fputc('\n', stderr);
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  static bool is_visible() { return isatty(STDERR_FILENO) == 1; }

  void advance() { advance_to(done_ + 1); }

  void advance_to(int64_t done) {
    constexpr int64_t width = 40;
    done_ = done;
    const int64_t step = total_ > 0 ? done * 100 / total_ : done;
    if (!visible_ || step == drawn_step_) return;
    drawn_step_ = step;
    if (total_ == 0) return fmt::print(stderr, "\r{} {}", done, noun_);
    fmt::print(stderr, "\r[{:<{}}] {} of {} {}", std::string(step * width / 100, '#'), width, done,
               total_, noun_);
  }

 private:
  int64_t total_;
  std::string_view noun_;
  bool visible_ = is_visible();
  int64_t done_ = 0;
  int64_t drawn_step_ = -1;
};

}  // namespace holdfast::cli
