#pragma once

// A command as a tree of named values, made from the records' own descriptions of their fields: a new field or kind of
// command shows in a dump without a change here.

#include "trace/commands.hpp"

namespace clr {

struct Field {
  enum class Form : uint8_t { number, signed_number, truth, word, text, bytes, data, list, group };

  std::string_view name;  ///< A list's items have the name of the list.
  Form form = Form::number;
  uint64_t number = 0;  ///< For bulk data, its size.
  std::string text;     ///< Bytes are in hexadecimal.
  std::vector<Field> items;

  /// Zero, false or empty throughout.
  bool is_unset() const;
  /// Whether a number in it is an object's id.
  bool names_object() const;
  bool mentions(Id object) const;
};

/// A group, named after the command's kind.
Field fields_of(const Command& command);

}  // namespace clr
