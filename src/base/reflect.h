#pragma once

// Walks the members and enumerators that BOOST_DESCRIBE declares.

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>

#include <array>
#include <optional>
#include <string_view>

namespace holdfast {

template <class T>
concept Described = boost::describe::has_describe_members<T>::value;

template <Described T>
using MembersOf = boost::describe::describe_members<T, boost::describe::mod_public>;

// Calls `visit` with each member's descriptor, which has `name` and `pointer`.
template <Described T, class Visit>
constexpr void for_each_member(const Visit& visit) {
  boost::mp11::mp_for_each<MembersOf<T>>(visit);
}

// Names in order of value. A trailing underscore only escapes a keyword, so it is dropped.
template <class Enum>
inline constexpr auto enum_names =
    []<template <class...> class List, class... Entry>(List<Entry...>) {
      const auto trimmed = [](std::string_view name) {
        return name.ends_with('_') ? name.substr(0, name.size() - 1) : name;
      };
      return std::array<std::string_view, sizeof...(Entry)>{trimmed(Entry::name)...};
    }(boost::describe::describe_enumerators<Enum>{});

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return enum_names<Enum>[static_cast<size_t>(value)];
}

template <class Enum>
constexpr std::optional<Enum> enum_named(std::string_view name) {
  for (size_t value = 0; value < enum_names<Enum>.size(); ++value) {
    if (enum_names<Enum>[value] == name) return static_cast<Enum>(value);
  }
  return std::nullopt;
}

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

}  // namespace holdfast
