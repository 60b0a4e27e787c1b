#pragma once

// A trace as a list of commands, for `dump`.

#include "replay/state/tracker.hpp"
#include "trace/numbers.hpp"

namespace clr {

/// A command as a tree of named values, made from the records' own descriptions of their fields: a new field or kind of
/// command shows in a dump without a change here.
struct ListedField {
  enum class Form : uint8_t { number, signed_number, truth, word, text, bytes, data, list, group };

  std::string_view name;  ///< A list's items have the name of the list.
  Form form = Form::number;
  uint64_t number = 0;  ///< For bulk data, its size.
  std::string text;     ///< Bytes are in hexadecimal.
  std::vector<ListedField> items;

  /// Zero, false or empty throughout.
  bool is_unset() const;
  /// Whether a number in it is an object's id.
  bool names_object() const;
  bool mentions(Id object) const;
};

/// A group, named after the command's kind.
ListedField fields_of(const Command& command);

/// A command has to pass every filter that is given, and one value of each.
struct ListingFilter {
  std::vector<NumberRange> commands;
  std::vector<NumberRange> launches;
  std::vector<std::string> kernels;  ///< Shell patterns.
  std::vector<Id> objects;
};

struct ListedArgument {
  uint32_t index = 0;
  std::string name;  ///< It and the type are empty if they are not known.
  std::string type;
  std::string value;
  Id object = 0;
};

/// An upload or a read-back.
struct ListedData {
  uint64_t size = 0;
  std::string type;  ///< Empty if no kernel gives it one.
  std::vector<std::string> first_values;
  bool has_more = false;
};

/// Valid until the next one is made.
struct ListedCommand {
  const Step& step;
  const Effects& effects;
  const Tracker& tracker;
  ListedField fields;
  std::vector<ListedArgument> arguments;
  std::optional<ListedData> upload;
  std::optional<ListedData> readback;
};

struct ListingEnd {
  std::vector<std::string> warnings;
  /// Why the listing is not what was asked for: damage, or filters that match nothing.
  std::string problem;
};

/// Streams the commands, in memory that does not grow with their number, as far as the file is intact.
ListingEnd list_commands(const std::string& path, const ListingFilter& filter,
                         const std::function<void(const ListedCommand&)>& show);

}  // namespace clr
