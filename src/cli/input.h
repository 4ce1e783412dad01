#pragma once

#include "cli/store_options.h"
#include "files/sheet.h"

namespace holdfast::cli {

// The rows that a command reads: a CSV file, which may be a pipe, or the result of a query.
struct Input {
  std::filesystem::path file;
  std::string encoding = "UTF-8";
  std::string database_url, query;

  // For messages.
  [[nodiscard]] std::string name() const {
    return query.empty() ? file.string() : "the query's result";
  }
  // As CSV. These, and what they return, throw UsageError if it cannot be read.
  [[nodiscard]] files::Source open() const;
  [[nodiscard]] files::Sheet open_sheet() const;
};

}  // namespace holdfast::cli
