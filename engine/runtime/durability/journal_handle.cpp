#include "runtime/durability/journal_handle.hpp"

#include <fmt/core.h>

#include "project/compile.hpp"
#include "runtime/config/recorded_config.hpp"

namespace weir {

CompiledProject JournalHandle::compile(std::string_view recorded) const {
  const auto code = std::make_shared<const journal::ProjectCode>(journal::ProjectCode::decode(recorded));
  const ProjectConfig config = config_of(project, code);
  const std::unique_ptr<FileSystem> files = journal::file_system_of(code->files);
  const plan::PlanRequest request{
      project,
      std::make_shared<const SourceFile>(code->module, read_source_text(*files, code->module)),
      config.parameters,
      config.bindings,
      code->module_path,
      registry,
      code->stores,
      [&](const plan::StreamUri& uri, const Location& /*where*/) { return code->captured.at(uri.text()); },
      /*test=*/nullptr,
      code->is_of_release_0_3};
  Diagnostics diagnostics;
  CompiledProject compiled{plan_of(request, *files, diagnostics), ProjectSettings::from(config.settings),
                           code};
  if (!compiled.plan)
    log.error(fmt::format("the code that {} has recorded does not compile: it needs the plug-ins that it had",
                          folder.path()));
  diagnostics.throw_if_errors();
  compiled.settings.executor.replays_release_0_3 = code->is_of_release_0_3;
  compiled.settings.executor.stores = stores;
  for (const std::string& name : code->stores) compiled.settings.executor.stores.try_emplace(name);
  return compiled;
}

}  // namespace weir
