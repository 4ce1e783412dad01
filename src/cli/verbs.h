#pragma once

// The commands that are one request each, such as `holdfast orders ship`.

#include <string>
#include <vector>

#include "http/message.h"

namespace holdfast::cli {

struct Argument {
  enum class Type {
    text,
    number,
    boolean,
    flag,
    names,
    lines,  // Words such as MUG=2.
    of_each_line,
    own_id,  // Made up, unless it is given.
  };

  std::string name;  // The API's. An option has dashes for its underscores.
  std::string help;
  Type type = Type::text;
  bool is_required = false;
  bool is_positional = false;
  std::string variable{};  // For a secret, which should not be on a command line.
};

struct Verb {
  std::string noun, name, help;
  http::Method method;
  std::string path;  // Its {field} comes from the first word.
  std::vector<Argument> arguments{};
  std::vector<std::string> columns{};  // Only a list has them.
  bool is_a_setting = false;           // Then it takes --clear.
};

struct Noun {
  std::string name, help;
};

const std::vector<Noun>& nouns();
const std::vector<Verb>& verbs();

}  // namespace holdfast::cli
