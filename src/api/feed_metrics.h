#pragma once

#include "feeds/feeds.h"

namespace holdfast::api {

// Those of sinks and consumers, in Prometheus's text format. Sinks come and go, so no series is
// kept.
std::string feed_metrics(feeds::Feeds& feeds);

}  // namespace holdfast::api
