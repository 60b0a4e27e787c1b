#include "replay/source/kernel_types.hpp"

#include "replay/source/libclang.hpp"
#include "replay/source/tokens.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t most_components = size_t{1} << 20;
constexpr size_t longest_component_path = 1024;

std::optional<Scalar> scalar_of(CXType type) {
  const auto size = static_cast<uint32_t>(libclang()->Type_getSizeOf(type));
  const auto is_any = [&](std::initializer_list<CXTypeKind> kinds) { return std::ranges::count(kinds, type.kind) > 0; };
  if (is_any({CXType_Bool, CXType_Char_U, CXType_UChar, CXType_UShort, CXType_UInt, CXType_ULong, CXType_ULongLong,
              CXType_Pointer}))
    return Scalar{ScalarKind::unsigned_integer, size};
  if (is_any({CXType_Char_S, CXType_SChar, CXType_Short, CXType_Int, CXType_Long, CXType_LongLong, CXType_Enum}))
    return Scalar{ScalarKind::signed_integer, size};
  if (is_any({CXType_Half, CXType_Float16, CXType_Float, CXType_Double})) return Scalar{ScalarKind::floating, size};
  return std::nullopt;
}

std::vector<CXCursor> fields_of(CXType record) {
  std::vector<CXCursor> fields;
  const auto add = [](CXCursor field, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(field);
    return CXVisit_Continue;
  };
  libclang()->Type_visitFields(record, add, &fields);
  return fields;
}

/// Lists the scalars of a type. Each field of a struct is a group of its own, shared by the elements of an array.
class Flattener {
 public:
  std::vector<Component> components;

  bool add(CXType given, uint64_t offset, const std::string& path, const std::string& group) {
    const Libclang& clang = *libclang();
    CXType type = clang.getCanonicalType(given);
    if (type.kind == CXType_Atomic) type = clang.getCanonicalType(clang.Type_getValueType(type));
    const long long size = clang.Type_getSizeOf(type);
    if (size < 0 || components.size() > most_components || ++visited_ > 4 * most_components ||
        path.size() > longest_component_path)
      return false;
    if (const auto scalar = scalar_of(type); scalar && size <= 8)
      return add(vector_of(*scalar, 1), offset, path, group);
    if (type.kind == CXType_ExtVector || type.kind == CXType_Vector) {
      const auto scalar = scalar_of(clang.getCanonicalType(clang.getElementType(type)));
      return scalar && add(vector_of(*scalar, static_cast<uint32_t>(clang.getNumElements(type))), offset, path, group);
    }
    if (type.kind == CXType_ConstantArray) {
      const auto count = static_cast<uint64_t>(clang.getNumElements(type));
      for (uint64_t index = 0; index < count; ++index) {
        const uint64_t at = offset + index * (static_cast<uint64_t>(size) / count);
        if (!add(clang.getElementType(type), at, formatted("{}[{}]", path, index), group)) return false;
      }
      return true;
    }
    return type.kind == CXType_Record && add_record(type, offset, path, group);
  }

 private:
  bool add(const ValueType& type, uint64_t offset, const std::string& path, const std::string& group) {
    const uint32_t number = groups_.try_emplace(group, static_cast<uint32_t>(groups_.size())).first->second;
    for (const Component& part : type.components)
      components.push_back({offset + part.offset, part.scalar, path + part.path, number, part.in_vector});
    return true;
  }

  bool add_record(CXType type, uint64_t offset, const std::string& path, const std::string& group) {
    const Libclang& clang = *libclang();
    const CXCursor declaration = clang.getTypeDeclaration(type);
    if (clang.isInvalidDeclaration(declaration) != 0) return false;
    std::vector<CXCursor> fields = fields_of(type);
    const auto size_of = [&](CXCursor field) { return clang.Type_getSizeOf(clang.getCursorType(field)); };
    // Nothing says which member of a union is in use, so the first of the largest stands for it.
    if (declaration.kind == CXCursor_UnionDecl && !fields.empty()) fields = {std::ranges::max(fields, {}, size_of)};
    const auto type_of = [&](CXCursor field) { return clang.getCanonicalType(clang.getCursorType(field)); };
    // The parts of a complex number are rounded together, like the components of a vector.
    const bool pair =
        fields.size() == 2 && type_of(fields[0]).kind == type_of(fields[1]).kind && scalar_of(type_of(fields[0]));
    return std::ranges::all_of(fields, [&](CXCursor field) {
      const std::string name = "." + clang.text(clang.getCursorSpelling(field));
      const long long bits = clang.Cursor_getOffsetOfField(field);
      return bits >= 0 && add(clang.getCursorType(field), offset + static_cast<uint64_t>(bits) / 8, path + name,
                              pair ? group : group + name);
    });
  }

  std::map<std::string, uint32_t> groups_;
  size_t visited_ = 0;  ///< Empty structs add no components.
};

/// libclang tells OpenCL's qualifiers only in a type's spelling.
bool is_spelt_with(CXType type, std::string_view word) {
  const std::string spelling = libclang()->text(libclang()->getTypeSpelling(type));
  // An unnamed struct is spelt with its file's path in parentheses.
  return std::ranges::count(tokenise(spelling.substr(0, spelling.find('('))), word, &Token::text) > 0;
}

std::string plain_spelling(CXType type) {
  std::vector<std::string> words = split(libclang()->text(libclang()->getTypeSpelling(type)), ' ');
  std::erase_if(
      words, [](const std::string& word) { return word.starts_with("__") || word == "const" || word == "volatile"; });
  return joined(words, " ");
}

std::optional<ValueType> value_type_of(CXType type) {
  Flattener flattener;
  if (!flattener.add(type, 0, "", "") || flattener.components.empty()) return std::nullopt;
  const auto size = static_cast<uint64_t>(libclang()->Type_getSizeOf(type));
  return ValueType{plain_spelling(type), size, std::move(flattener.components)};
}

/// An error inside a function does no harm to the types of parameters.
bool has_valid_declarations(const ParsedSource& parsed) {
  const auto visit = [](CXCursor cursor, CXCursor, CXClientData) {
    return libclang()->isInvalidDeclaration(cursor) != 0 ? CXChildVisit_Break : CXChildVisit_Continue;
  };
  return parsed.errors().empty() || libclang()->visitChildren(parsed.root(), visit, nullptr) == 0;
}

}  // namespace

const ParsedSource& KernelTypes::parsed(const ProgramRef& unit) {
  if (parsed_program_ != unit) parsed_ = parse_as_compiled(*unit, chunks_, has_valid_declarations);
  parsed_program_ = unit;
  return *parsed_;
}

std::vector<DeclaredParameter> KernelTypes::declared(const KernelInfo& kernel) {
  const Libclang* clang = libclang();
  if (clang == nullptr) return {};
  for (const ProgramRef& unit : source_units(kernel.program)) {
    const std::optional<CXCursor> function = parsed(unit).function(kernel.name);
    if (!function) continue;
    std::vector<DeclaredParameter> parameters;
    for (int index = 0; index < clang->Cursor_getNumArguments(*function); ++index) {
      const CXCursor cursor = clang->Cursor_getArgument(*function, index);
      DeclaredParameter& parameter = parameters.emplace_back();
      parameter.name = clang->text(clang->getCursorSpelling(cursor));
      if (clang->isInvalidDeclaration(cursor) != 0) continue;
      const CXType type = clang->getCursorType(cursor);
      const CXType canonical = clang->getCanonicalType(type);
      const CXType pointee = clang->getPointeeType(type);
      parameter.type = pointee.kind != CXType_Invalid ? plain_spelling(pointee) + "*" : plain_spelling(type);
      parameter.is_local = is_spelt_with(canonical, "__local");
      const CXType target = clang->getPointeeType(canonical);
      parameter.is_read_only =
          canonical.kind == CXType_Pointer
              ? target.kind != CXType_Pointer && (is_spelt_with(target, "const") || is_spelt_with(target, "__constant"))
              : is_spelt_with(canonical, "__read_only");
      parameter.is_constant = canonical.kind == CXType_Pointer && is_spelt_with(target, "__constant");
      parameter.is_restrict = clang->isRestrictQualifiedType(canonical) != 0;
      if (canonical.kind != CXType_Pointer && canonical.kind != CXType_ConstantArray)
        parameter.value = value_type_of(type);
      if (parameter.value) parameter.value->name = parameter.type;
    }
    return parameters;
  }
  return {};
}

std::optional<ValueType> KernelTypes::from_source(const KernelInfo& kernel, uint32_t argument) {
  const Libclang* clang = libclang();
  if (clang == nullptr) return std::nullopt;
  for (const ProgramRef& unit : source_units(kernel.program)) {
    const std::optional<CXCursor> function = parsed(unit).function(kernel.name);
    if (!function || static_cast<int>(argument) >= clang->Cursor_getNumArguments(*function)) continue;
    const CXCursor parameter = clang->Cursor_getArgument(*function, argument);
    if (clang->isInvalidDeclaration(parameter) != 0) return std::nullopt;
    const CXType declared = clang->getCursorType(parameter);
    CXType pointee = clang->getPointeeType(declared);
    if (pointee.kind == CXType_Invalid) pointee = clang->getPointeeType(clang->getCanonicalType(declared));
    if (pointee.kind == CXType_Invalid) pointee = clang->getElementType(declared);
    if (pointee.kind == CXType_Invalid) return std::nullopt;
    return clang->getCanonicalType(pointee).kind == CXType_Void ? ValueType::bytes() : value_type_of(pointee);
  }
  return std::nullopt;
}

const ValueType* KernelTypes::pointee(const KernelRef& kernel, uint32_t argument) {
  const auto [entry, is_new] = types_.try_emplace({kernel->program, kernel->name, argument});
  std::optional<ValueType>& type = entry->second;
  if (is_new && argument < kernel->parameters.size()) type = built_in_type(kernel->parameters[argument].type);
  if (is_new && !type) type = from_source(*kernel, argument);
  return type ? &*type : nullptr;
}

}  // namespace clr
