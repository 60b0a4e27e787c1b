#include "replay/source/type_table.hpp"

#include "replay/source/libclang.hpp"

namespace clr {
namespace {

AddressSpace space_of(CXType canonical) {
  using enum AddressSpace;
  // In the order of Clang's own enumeration, where the first is for a type with no qualifier.
  constexpr std::array spaces{private_memory, global, local, constant, private_memory, unknown};
  const unsigned number = libclang()->getAddressSpace(canonical);
  return number < spaces.size() ? spaces[number] : global;
}

void describe_number(CXType canonical, Type& type) {
  using enum TypeKind;
  static const std::map<CXTypeKind, std::pair<TypeKind, const char*>> numbers{
      {CXType_Bool, {boolean, "bool"}},    {CXType_Char_S, {integer, "char"}},   {CXType_SChar, {integer, "char"}},
      {CXType_UChar, {integer, "uchar"}},  {CXType_Short, {integer, "short"}},   {CXType_UShort, {integer, "ushort"}},
      {CXType_Int, {integer, "int"}},      {CXType_UInt, {integer, "uint"}},     {CXType_Enum, {integer, "int"}},
      {CXType_Long, {integer, "long"}},    {CXType_ULong, {integer, "ulong"}},   {CXType_Half, {floating, "half"}},
      {CXType_Float, {floating, "float"}}, {CXType_Double, {floating, "double"}}};
  const Libclang& clang = *libclang();
  if (canonical.kind == CXType_ExtVector) {
    type.lanes = static_cast<uint32_t>(clang.getNumElements(canonical));
    canonical = clang.getCanonicalType(clang.getElementType(canonical));
  }
  if (const auto found = numbers.find(canonical.kind); found != numbers.end())
    std::tie(type.kind, type.lane) = found->second;
}

TypeKind kind_of(CXTypeKind kind) {
  if (kind == CXType_Pointer) return TypeKind::pointer;
  if (kind == CXType_ConstantArray || kind == CXType_IncompleteArray) return TypeKind::array;
  if (kind == CXType_Record) return TypeKind::record;
  if (kind == CXType_OCLSampler) return TypeKind::sampler;
  if (kind >= CXType_OCLImage1dRO && kind <= CXType_OCLImage3dRW) return TypeKind::image;
  const bool is_opaque = kind == CXType_Pipe || kind == CXType_BlockPointer || kind == CXType_OCLQueue;
  return is_opaque ? TypeKind::opaque : TypeKind::other;
}

}  // namespace

void TypeTable::describe_record(CXType type, Type& record) {
  const Libclang& clang = *libclang();
  std::vector<CXCursor> fields;
  const auto collect = [](CXCursor field, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(field);
    return CXVisit_Continue;
  };
  clang.Type_visitFields(type, collect, &fields);
  record.is_union = record.has_overlays = clang.getTypeDeclaration(type).kind == CXCursor_UnionDecl;
  for (const CXCursor field : fields) {
    const auto offset = static_cast<uint64_t>(std::max(clang.Cursor_getOffsetOfField(field), 0LL)) / 8;
    record.fields.push_back({offset, index_of(clang.getCursorType(field)), clang.text(clang.getCursorSpelling(field))});
    const Type& its = types_[record.fields.back().type];
    record.has_overlays |= its.has_overlays;
    record.is_packed |= offset % its.alignment != 0 || its.alignment > record.alignment;
  }
}

size_t TypeTable::index_of(CXType written) {
  if (written.kind == CXType_Invalid) return 0;
  const auto [entry, is_new] = known_.try_emplace(written.data[0], types_.size());
  const size_t index = entry->second;
  if (!is_new) return index;
  const Libclang& clang = *libclang();
  const CXType canonical = clang.getCanonicalType(written);
  Type type{.kind = kind_of(canonical.kind), .space = space_of(canonical)};
  type.is_const = clang.isConstQualifiedType(canonical) != 0;
  const bool has_size = canonical.kind != CXType_FunctionProto && canonical.kind != CXType_FunctionNoProto &&
                        canonical.kind != CXType_Unexposed && canonical.kind != CXType_Void;
  if (has_size) type.size = static_cast<uint64_t>(std::max(clang.Type_getSizeOf(canonical), 0LL));
  // A typedef may give another alignment, so that is asked of the type as it was written.
  if (type.size != 0) type.alignment = static_cast<uint64_t>(std::max(clang.Type_getAlignOf(written), 1LL));
  describe_number(canonical, type);
  // A record may point to itself, so it is listed before its parts.
  types_.push_back(type);
  if (type.kind == TypeKind::pointer) {
    type.element = index_of(clang.getPointeeType(written.kind == CXType_Pointer ? written : canonical));
  } else if (type.kind == TypeKind::array) {
    Type element = types_[index_of(clang.getElementType(canonical))];
    element.space = type.space;
    type.length = element.size != 0 ? type.size / element.size : 0;
    type.element = types_.size();
    types_.push_back(std::move(element));
  } else if (type.kind == TypeKind::record) {
    describe_record(canonical, type);
  }
  types_[index] = std::move(type);
  return index;
}

size_t TypeTable::decayed(size_t array) {
  types_.push_back({.kind = TypeKind::pointer, .element = types_[array].element});
  return types_.size() - 1;
}

}  // namespace clr
