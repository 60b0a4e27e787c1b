#pragma once

// The types of a source's expressions and variables, as a rewriter needs to know them.

#include <clang-c/Index.h>

#include <map>

#include "replay/state/fault.hpp"

namespace clr {

enum class TypeKind : uint8_t { other, boolean, integer, floating, pointer, array, record, image, sampler, opaque };

struct Type {
  struct Field {
    uint64_t offset = 0;
    size_t type = 0;
    std::string name;
  };

  TypeKind kind = TypeKind::other;
  AddressSpace space = AddressSpace::private_memory;  ///< Unknown stands for the generic space.
  uint64_t size = 0;                                  ///< Zero if it is incomplete.
  uint64_t alignment = 1;
  std::string lane;  ///< "uint", for a number or a vector of them.
  uint32_t lanes = 1;
  size_t element = 0;  ///< What it points to, or is an array of.
  uint64_t length = 0;
  std::vector<Field> fields;
  bool is_const = false;
  bool is_union = false;
  bool has_overlays = false;  ///< It is a union, or has one among its fields.
  bool is_packed = false;

  bool is_number() const { return kind == TypeKind::integer || kind == TypeKind::floating; }
  bool is_vector() const { return lanes > 1; }
  /// "uint4".
  std::string name() const { return is_vector() ? lane + std::to_string(lanes) : lane; }
  /// A vector of three has the room of four.
  uint64_t lane_size() const { return size / (lanes == 3 ? 4 : lanes); }
};

/// Gives each of libclang's types an index in a list. The first entry stands for no type.
class TypeTable {
 public:
  explicit TypeTable(std::vector<Type>& types) : types_(types) { types_.assign(1, {}); }
  size_t index_of(CXType type);
  /// The pointer that an array becomes.
  size_t decayed(size_t array);

 private:
  void describe_record(CXType type, Type& record);

  std::vector<Type>& types_;
  std::map<const void*, size_t> known_;
};

}  // namespace clr
