#include "feeds/sinks/outlet.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "wire/replies.h"

namespace holdfast::feeds {

std::vector<Message*> first_of_each_subject(std::span<Message* const> messages) {
  boost::unordered_flat_set<std::string_view, TextHash> subjects;
  std::vector<Message*> first;
  for (Message* message : messages) {
    if (subjects.insert(subject_of(message->event.entry)).second) first.push_back(message);
  }
  return first;
}

}  // namespace holdfast::feeds
