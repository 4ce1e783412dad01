#include "cli/verb_call.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "base/hash.h"
#include "base/json_writer.h"
#include "cli/environment.h"
#include "cli/printing.h"
#include "cli/remote.h"
#include "cli/verbs.h"
#include "domain/limits.h"
#include "wire/input.h"

namespace holdfast::cli {
namespace {

std::string option_name(const Argument& argument) {
  return argument.is_positional ? argument.name
                                : "--" + absl::StrReplaceAll(argument.name, {{"_", "-"}});
}

std::string exact_number(const std::string& text, std::string_view what) {
  const std::optional<Quantity> number =
      Quantity::parse(text.starts_with('+') ? text.substr(1) : text);
  if (!number) throw UsageError(fmt::format("{} must be a number, with at most 4 decimals", what));
  return to_string(*number);
}

// One verb's options, and then its request.
class VerbCall {
 public:
  VerbCall(const Verb& verb, CLI::App& command) : verb_(verb), is_a_list_(!verb.columns.empty()) {
    const size_t open = verb.path.find('{');
    if (open != std::string::npos) {
      field_ = verb.path.substr(open, verb.path.find('}') + 1 - open);
      command.add_option(field_.substr(1, field_.size() - 2), name_in_path_)->required();
    }
    for (const Argument& argument : verb.arguments) add_option(argument, command);
    if (verb.is_a_setting)
      command.add_option("--clear", cleared_, "Settings to put back to their defaults")
          ->type_name("NAME");
    if (is_a_list_)
      command.add_option("--limit", limit_, "Rows at most, or 0 for all")
          ->type_name("N")
          ->check(CLI::Range(0, INT_MAX).description(""))
          ->capture_default_str();
    if (verb.method == http::Method::post)
      command.add_flag("--dry-run", dry_run_, "Show the answer, and keep nothing");
    command.add_flag_callback(
        "--json", [this] { output_ = Output::json; },
        is_a_list_ ? "Print JSON Lines" : "Print JSON");
  }

  int run() {
    if (!field_.empty() && name_in_path_.empty())
      throw UsageError(field_.substr(1, field_.size() - 2) + " must not be empty");
    std::string target = verb_.path;
    if (!field_.empty())
      target = absl::StrReplaceAll(target, {{field_, http::percent_encoded(name_in_path_)}});
    const std::string body = verb_.method == http::Method::post ? make_body() : "";
    Remote remote(std::chrono::minutes(1));
    return is_a_list_ ? list(remote, target)
                      : ask(remote, target + (dry_run_ ? "?dry_run=true" : ""), body);
  }

 private:
  void add_option(const Argument& argument, CLI::App& command) {
    using enum Argument::Type;
    std::vector<std::string>& values = given_[argument.name];
    if (argument.type == flag) {
      command.add_flag_callback(
          option_name(argument), [&values] { values = {"true"}; }, argument.help);
      return;
    }
    CLI::Option& option = *command.add_option(option_name(argument), values, argument.help);
    option.required(argument.is_required)->envname(argument.variable);
    const bool takes_many = argument.type == names || argument.type == lines;
    // With extra arguments allowed, CLI11 would read [a] as a list that holds a.
    if (!takes_many || !argument.is_positional)
      option.expected(1, takes_many ? int{limits::lines} : 1)->allow_extra_args(false);
    if (argument.type == boolean)
      option.check(CLI::IsMember({"true", "false"}).description(""))->type_name("true|false");
    if (argument.type == number) option.type_name("N");
    if (argument.type == lines) option.type_name("SKU=N");
    if (argument.type == names) option.type_name("NAME");
  }

  std::string make_body() {
    std::string body = json_object([&](JsonWriter& json) {
      for (const Argument& argument : verb_.arguments) {
        if (argument.type == Argument::Type::own_id && given_[argument.name].empty())
          given_[argument.name] = {made_id_ = fmt::format("cli-{:016x}", random_bits())};
        if (argument.type != Argument::Type::of_each_line && !given_[argument.name].empty())
          write_argument(json.key(argument.name), argument);
      }
      for (const std::string& option : cleared_) {
        const std::string name = absl::StrReplaceAll(option, {{"-", "_"}});
        if (!given_.contains(name))
          throw UsageError("--clear takes the names of this command's other options");
        json.key(name).raw("null");
      }
    });
    if (!wire::is_utf8(body)) throw UsageError("the arguments must be UTF-8");
    return body;
  }

  void write_argument(JsonWriter& json, const Argument& argument) {
    using enum Argument::Type;
    const std::vector<std::string>& values = given_[argument.name];
    switch (argument.type) {
      case number: return json.raw(exact_number(values.front(), option_name(argument)));
      case boolean:
      case flag: return json.raw(values.front());
      case names: return json.value(values);
      case lines:
        return json.array([&] {
          for (const std::string& line : values) write_line(json, line);
        });
      default:
        return (argument.name.ends_with("_at") || argument.name == "as_of") &&
                       values.front() == "now"
                   ? json.value(system_time())
                   : json.value(values.front());
    }
  }

  void write_line(JsonWriter& json, const std::string& line) {
    // The last one, since a SKU may hold others.
    const size_t equals = line.rfind('=');
    if (equals == std::string::npos)
      throw UsageError("each line must be a SKU, =, and a number, as in MUG=2");
    json.object([&] {
      json.field("sku", line.substr(0, equals));
      json.key(verb_.path == "/v1/adjustments" ? "delta" : "quantity")
          .raw(exact_number(line.substr(equals + 1), "what follows the = in a line"));
      for (const Argument& argument : verb_.arguments) {
        const std::vector<std::string>& values = given_[argument.name];
        if (argument.type == Argument::Type::of_each_line && !values.empty())
          json.field(argument.name, values.front());
      }
    });
  }

  int ask(Remote& remote, const std::string& target, const std::string& body) const {
    http::Response response;
    const auto advise = [&] {
      if (!made_id_.empty() && !dry_run_)
        fmt::print(stderr,
                   "It may have taken effect. To make it count once, repeat it with --id {}\n",
                   made_id_);
    };
    try {
      response = remote.client.fetch(verb_.method, target, body);
    } catch (const http::ClientError&) {
      advise();
      throw;
    }
    if (response.status >= 500) advise();
    if (output_ == Output::json && response.status >= 400) fmt::print("{}\n", response.body);
    const Remote::Answer answer = accepted(remote, std::move(response));
    output_ == Output::json ? fmt::print("{}\n", answer.text) : print_thing(answer.json);
    std::fflush(stdout);
    if (const char* note = note_on(answer.json)) fmt::print(stderr, "{}\n", note);
    return 0;
  }

  // For an answer that could be taken for something else.
  [[nodiscard]] const char* note_on(simdjson::dom::element answer) const {
    if (dry_run_) return "That was a dry run. Nothing was kept.";
    if (verb_.name == "create" && !answer["secret"].is_string())
      return "It exists already, and its secret was shown only then. Rotate it for a new one.";
    if (verb_.name == "cancel" && !answer["lines"].at(0).is_object())
      return "No order has this id. It is now blocked, in case that order is on its way.";
    return nullptr;
  }

  static Remote::Answer accepted(Remote& remote, http::Response response) {
    const bool is_bad_usage = response.status == 400;
    try {
      return remote.accepted(std::move(response));
    } catch (const std::runtime_error& error) {
      if (is_bad_usage) throw UsageError(error.what());
      throw;
    }
  }

  int list(Remote& remote, std::string target) const {
    Period period;
    target += "?";
    for (const auto& [name, values] : given_) {
      if (values.empty()) continue;
      if (name == "since" || name == "until") {
        (name == "since" ? period.since : period.until) = values.front();
      } else {
        target += fmt::format("&{}={}", name, http::percent_encoded(values.front()));
      }
    }
    target += period.query();
    ItemTable table(verb_.columns, output_);
    size_t count = 0;
    bool has_more = true;
    for (std::string cursor; has_more && (limit_ == 0 || count < limit_);) {
      const size_t wanted =
          limit_ == 0 ? limits::page_items : std::min(limits::page_items, limit_ - count);
      const simdjson::dom::element page =
          accepted(remote,
                   remote.client.fetch(http::Method::get,
                                       fmt::format("{}&limit={}{}", target, wanted, cursor)))
              .json;
      for (const simdjson::dom::element item : page["items"]) table.add(item), ++count;
      has_more = !page["next_cursor"].is_null();
      if (has_more) cursor = fmt::format("&cursor={}", text_of(page["next_cursor"]));
    }
    table.flush();
    std::fflush(stdout);
    if (has_more) fmt::print(stderr, "These are the first {}. For all, give --limit 0.\n", count);
    if (count == 0 && output_ == Output::text) fmt::print(stderr, "There are none.\n");
    return 0;
  }

  const Verb& verb_;
  const bool is_a_list_;
  std::string field_, name_in_path_, made_id_;
  std::map<std::string, std::vector<std::string>> given_;
  std::vector<std::string> cleared_;
  size_t limit_ = 100;
  bool dry_run_ = false;
  Output output_ = Output::text;
};

}  // namespace

void add_verbs(CLI::App& app, int& status) {
  for (const Noun& noun : nouns()) app.add_subcommand(noun.name, noun.help)->require_subcommand(1);
  for (const Verb& verb : verbs()) {
    CLI::App& command = *app.get_subcommand(verb.noun)->add_subcommand(verb.name, verb.help);
    command.callback(
        [&status, call = std::make_shared<VerbCall>(verb, command)] { status = call->run(); });
  }
}

}  // namespace holdfast::cli
