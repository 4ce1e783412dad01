#pragma once

#include "feeds/sinks/outlet.h"
#include "wire/input.h"

namespace holdfast::feeds {

// A SetSink whose URL and secret suit its kind. Throws BadInput.
Command parse_set_sink(std::string&& id, wire::Body body);

std::unique_ptr<Outlet> make_outlet(const OutletSetup& setup);

}  // namespace holdfast::feeds
