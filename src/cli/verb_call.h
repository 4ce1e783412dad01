#pragma once

#include <CLI/CLI.hpp>

namespace holdfast::cli {

// Adds a command for each noun, with one below it for each verb. One that runs sets `status`.
void add_verbs(CLI::App& app, int& status);

}  // namespace holdfast::cli
