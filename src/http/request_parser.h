#pragma once

#include <boost/beast/core/string.hpp>
#include <boost/beast/http/basic_parser.hpp>

#include "http/message.h"

namespace holdfast::http {

// Reads one request, and keeps only the headers that are used.
class RequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  explicit RequestParser(Request& request) : request_(request) {
    request.authorization.clear();
    request.body.clear();
    request.tag = 0;
  }

  bool is_head = false;
  bool is_http_1_0 = false;
  bool expects_continue = false;
  bool has_unknown_encoding = false;
  bool discards_body = false;

 private:
  using Error = boost::beast::error_code;
  using Text = boost::beast::string_view;
  using Field = boost::beast::http::field;
  using Verb = boost::beast::http::verb;

  void on_request_impl(Verb verb, Text /*method*/, Text target, int version,
                       Error& /*error*/) override {
    is_head = verb == Verb::head;
    is_http_1_0 = version == 10;
    request_.method = verb == Verb::post ? Method::post : Method::other;
    if (verb == Verb::get || is_head) request_.method = Method::get;
    request_.target.assign(target.data(), target.size());
  }

  void on_field_impl(Field field, Text /*name*/, Text value, Error& /*error*/) override {
    using boost::beast::iequals;
    if (is_header_done()) return;  // A trailer must not change who is asking.
    if (field == Field::authorization) {
      request_.authorization.assign(value.data(), value.size());
    } else if (field == Field::expect) {
      expects_continue = iequals(value, "100-continue") && !is_http_1_0;
    } else if (field == Field::transfer_encoding) {
      has_unknown_encoding = has_unknown_encoding || !iequals(value, "chunked");
    } else if (field == Field::content_encoding) {
      has_unknown_encoding = has_unknown_encoding || !iequals(value, "identity");
    }
  }

  size_t on_body_impl(Text bytes, Error& /*error*/) override {
    if (!discards_body) request_.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  size_t on_chunk_body_impl(uint64_t /*remaining*/, Text bytes, Error& error) override {
    return on_body_impl(bytes, error);
  }

  void on_response_impl(int /*code*/, Text /*reason*/, int /*version*/, Error& /*error*/) override {
  }
  void on_header_impl(Error& /*error*/) override {}
  void on_body_init_impl(const boost::optional<uint64_t>& /*size*/, Error& /*error*/) override {}
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, Error& /*error*/) override {}
  void on_finish_impl(Error& /*error*/) override {}

  Request& request_;
};

}  // namespace holdfast::http
