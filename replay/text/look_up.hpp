#pragma once

#include <algorithm>
#include <string_view>
#include <type_traits>
#include <utility>

#include "trace/invariant.hpp"

namespace clr {

/// What the table pairs the key with, such as an enumerator's name.
template <class Value = std::string_view, class Key>
Value look_up(Key key, std::initializer_list<std::pair<std::type_identity_t<Key>, std::type_identity_t<Value>>> table) {
  const auto* entry = std::ranges::find(table, key, &std::pair<Key, Value>::first);
  expect(entry != table.end(), "a table has an entry for every key");
  return entry->second;
}

}  // namespace clr
