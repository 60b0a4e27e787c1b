// A plug-in for clang-tidy, which appends the name and the file of each type that the project defines for the linker to
// the file that CLREPLAY_DEFINED_TYPES names. A compiler sees one file at a time, and so cannot notice a second one.

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

#include <fstream>

namespace {

void list_types(const clang::NamespaceDecl& space, std::string& lines) {
  const clang::SourceManager& sources = space.getASTContext().getSourceManager();
  for (const clang::Decl* each : space.noload_decls()) {
    if (const auto* inner = llvm::dyn_cast<clang::NamespaceDecl>(each)) list_types(*inner, lines);
    if (const auto* pattern = llvm::dyn_cast<clang::ClassTemplateDecl>(each)) each = pattern->getTemplatedDecl();
    const auto* type = llvm::dyn_cast<clang::TagDecl>(each);
    if (type == nullptr || !type->isThisDeclarationADefinition() || !type->isExternallyVisible() ||
        type->getName().empty() || llvm::isa<clang::ClassTemplateSpecializationDecl>(type))
      continue;
    lines += type->getQualifiedNameAsString() + '\t' +
             sources.getFilename(sources.getExpansionLoc(type->getLocation())).str() + '\n';
  }
}

class Lister : public clang::ASTConsumer {
  void HandleTranslationUnit(clang::ASTContext& context) override {
    const char* path = std::getenv("CLREPLAY_DEFINED_TYPES");
    if (path == nullptr) return;
    std::string lines;
    for (const clang::Decl* each : context.getTranslationUnitDecl()->noload_decls()) {
      const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(each);
      if (space != nullptr && !space->isFromASTFile() && space->getName() == "clr") list_types(*space, lines);
    }
    // One write, since other processes append to the same file.
    std::ofstream(path, std::ios::app) << lines;
  }
};

class DefinedTypes : public clang::PluginASTAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&, llvm::StringRef) override {
    return std::make_unique<Lister>();
  }
  bool ParseArgs(const clang::CompilerInstance&, const std::vector<std::string>&) override { return true; }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<DefinedTypes> registered("defined-types", "lists the project's types");

}  // namespace
