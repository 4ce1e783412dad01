#pragma once

#include <CLI/CLI.hpp>

namespace holdfast::cli {

inline constexpr int bad_usage = 2;

template <class Number>
void add_number(CLI::App& app, const std::string& name, Number& target, int64_t most,
                const std::string& help) {
  app.add_option(name, target, help)
      ->type_name("N")
      ->check(CLI::Range(int64_t{1}, most).description(""))
      ->capture_default_str();
}

// `argv` starts at the word "serve".
int parse_and_serve(int argc, char** argv);

}  // namespace holdfast::cli
