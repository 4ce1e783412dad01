#pragma once

#include <CLI/CLI.hpp>

#include "cli/store_options.h"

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

inline void add_database_access(CLI::App& app, DatabaseAccess& access) {
  app.add_option("--store-password-file", access.password_file,
                 "Holds the database's password; or set HOLDFAST_STORE_PASSWORD")
      ->type_name("FILE");
  app.add_option("--store-tls", access.tls, "By default verify, but off on loopback")
      ->type_name("MODE")
      ->check(CLI::IsMember({"off", "require", "verify"}));
  app.add_option("--store-ca", access.authority_file,
                 "Certificates to verify the database by, in place of the system's")
      ->type_name("FILE");
}

// Prints help or what is wrong, and returns the exit status. What was mistyped may be a password.
inline int report_parse_error(const CLI::App& app, const CLI::ParseError& error) {
  std::ostringstream complaint;
  const int status = app.exit(error, std::cout, complaint);
  std::string text = complaint.str();
  const bool lacks_something = dynamic_cast<const CLI::RequiredError*>(&error) != nullptr;
  if (lacks_something && text.starts_with("A subcommand")) {
    text = "Give one of these commands.\n\n" + app.help();
  } else if (dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr ||
             (lacks_something && app.remaining_size(/*recurse=*/true) > 0)) {
    text = "Not expected:";
    for (const std::string& word : app.remaining(/*recurse=*/true))
      text += " " + (word.starts_with("--") ? word.substr(0, word.find('=')) : "(a value)");
    text += "\nRun with --help for more information.\n";
  }
  std::cerr << sql::without_passwords(text);
  return status == 0 ? 0 : bad_usage;
}

// `argv` starts at the word "serve".
int parse_and_serve(int argc, char** argv);

}  // namespace holdfast::cli
