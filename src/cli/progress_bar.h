#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <cstdint>

namespace holdfast::cli {

// Draws on standard error, and only if that is a terminal.
class ProgressBar {
 public:
  ProgressBar(int64_t total, std::string_view noun) : total_(total), noun_(noun) {}
  ~ProgressBar() {
    if (drawn_percent_ >= 0) std::fputc('\n', stderr);
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void advance() {
    constexpr int64_t width = 40;
    const int64_t percent = ++done_ * 100 / total_;
    if (!visible_ || percent == drawn_percent_) return;
    drawn_percent_ = percent;
    fmt::print(stderr, "\r[{:<{}}] {} of {} {}", std::string(percent * width / 100, '#'), width,
               done_, total_, noun_);
  }

 private:
  int64_t total_;
  std::string_view noun_;
  bool visible_ = isatty(STDERR_FILENO) == 1;
  int64_t done_ = 0;
  int64_t drawn_percent_ = -1;
};

}  // namespace holdfast::cli
