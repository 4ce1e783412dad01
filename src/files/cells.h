#pragma once

// What spreadsheets do to names and numbers, and how to undo or refuse it.

#include "domain/quantity.h"

namespace holdfast::files {

std::string_view trimmed(std::string_view cell);
// In lower case, with no spaces, commas, dashes or underscores.
std::string plain_header(std::string_view cell);

// Both throw wire::BadInput.
std::string read_name_cell(std::string_view cell);
Quantity read_quantity_cell(std::string cell, char delimiter);

// A name or other text as a cell of a CSV file, which a spreadsheet will not run as a formula.
std::string write_name_cell(std::string_view name);

}  // namespace holdfast::files
