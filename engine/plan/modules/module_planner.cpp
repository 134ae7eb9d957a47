#include "plan/modules/module_planner.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "formats/value/value_text.hpp"
#include "plan/expressions/expression_binder.hpp"
#include "plan/expressions/schema_resolver.hpp"
#include "plan/modules/interfaces.hpp"
#include "plan/modules/native_instance.hpp"
#include "plan/modules/stream_statements.hpp"

namespace weir::plan {
namespace {

constexpr std::size_t kMaxInstances = 10'000;
constexpr std::size_t kMaxLoadDepth = 64;

// The argument for a module's parameter. `value` is called once the parameter's declaration has supplied the
// type.
struct Argument {
  ast::Name name;
  std::function<Value(const Type&)> value;
};

Argument argument_from_text(const NamedText& given) {
  return {given.name, [&given](const Type& type) {
            if (auto value = parse_value(type == Type::String ? given.text : trimmed(given.text), type))
              return *value;
            fail_at(given.name.where, fmt::format("parameter '{}' must be {}, but is '{}'", given.name.text,
                                                  type.name(), excerpt(given.text)));
          }};
}

Value parameter_value(const ast::Expression& syntax, const Type& type, const ast::Name& parameter,
                      const ModuleScope& scope, const ConstantEvaluator& evaluator) {
  return ExpressionBinder(scope, evaluator)
      .constant(syntax, type, fmt::format("parameter '{}'", parameter.text));
}

void add_arguments(const std::vector<ast::Argument>& all, const ModuleScope& scope,
                   const ConstantEvaluator& evaluator, std::vector<Argument>& arguments) {
  for (const ast::Argument& given : all) {
    arguments.push_back({given.name, [&](const Type& type) {
                           return parameter_value(given.value, type, given.name, scope, evaluator);
                         }});
  }
}

template <class Item>
void check_no_repeats(const std::vector<Item>& items, ast::Name Item::* name) {
  std::set<std::string_view> seen;
  for (const Item& item : items) {
    const auto& [text, where] = item.*name;
    if (!seen.insert(text).second) fail_at(where, fmt::format("'{}' is given twice", text));
  }
}

BoundStream stream_at(const PlanningContext& context, const ast::Uri& uri) {
  const StreamUri other = StreamUri::parse(uri.text, uri.where);
  const Plan& plan = context.graph.plan();
  if (!other.host.empty()) {
    fail_at(uri.where,
            "an input with a capture cannot be bound to another daemon, whose columns are not known yet",
            "bind a stream that declares its columns, and give that to the module");
  }
  if (other.project != plan.project) {
    if (!context.request.schema_in_other_project) fail_no_other_project(other, plan.project, uri.where);
    return {context.request.schema_in_other_project(other, uri.where), uri.where};
  }
  if (const auto stream = plan.find_stream(other.path)) return {plan.schema_of(*stream), uri.where};
  fail_at(uri.where, fmt::format("there is no stream '{}' so far", excerpt(other.path)),
          "an input with a capture is compiled for its columns, so its stream must be declared before it");
}

// Returns the table that an INPUT TABLE is bound to. The top module has no finder, and stores such a table
// itself.
using TableFinder = std::function<BoundTable(const std::string& input)>;

BoundTable table_at(const Plan& plan, const ast::Uri& uri) {
  const StreamUri other = StreamUri::parse(uri.text, uri.where);
  if (!other.is_in(plan.project))
    fail_at(uri.where, "a table is bound only within its project",
            "other projects can subscribe to its CHANGES");
  const TableId table = plan.table_at(other.path, uri.where);
  return {{table, plan.tables[table].schema, grouping_picks(plan.tables[table].schema)}, uri.where};
}

// Plans one instance of a module. An error ends its statement, and planning continues with the next.
class ModulePlanner {
 public:
  ModulePlanner(PlanningContext& context, const ModuleFile& module, std::string prefix,
                std::vector<Argument> arguments, BindingFinder find_binding, TableFinder find_table,
                Location loaded_at)
      : context_(context),
        module_(module),
        scope_(std::move(prefix), context.modules.registry_for(module)),
        streams_(context.graph, scope_, context.evaluator, context.diagnostics, std::move(find_binding)),
        arguments_(std::move(arguments)),
        find_table_(std::move(find_table)),
        loaded_at_(std::move(loaded_at)) {
    scope_.declare_stream("ERRORS", context.graph.view_of(context.graph.errors()));
    scope_.offer_connections(std::bind_front(&GraphBuilder::connections, &context.graph));
  }

  void plan_statements() {
    context_.loading.push_back(&module_);
    for (const ast::Statement& statement : module_.statements) {
      if (context_.is_past_a_limit || context_.diagnostics.is_full()) break;
      const NodeId first = context_.graph.plan().nodes.size();
      const std::size_t given_constants = scope_.given().constants;
      if (!attempt([&] { plan(statement); })) poison_names_of(statement, scope_);
      if (scope_.given().constants != given_constants) mark_as_given(statement, first);
    }
    context_.loading.pop_back();
    for (const Argument& argument : arguments_) {
      attempt([&] { check_declared(argument.name, "parameter", scope_.parameter_names()); });
    }
    if (context_.is_past_a_limit) return;
    if (module_.native && !context_.diagnostics.has_errors())
      attempt([&] { add_native_instance(context_.graph, module_, scope_, loaded_at_, first_node_); });
    for (const auto& claim : implemented_)
      attempt([&] { check_interface(*claim.first, claim.second, scope_, context_.graph.plan()); });
  }

  const ModuleScope& scope() const { return scope_; }

  void bind_top_streams(const std::vector<NamedText>& bindings) {
    for (const auto& [name, port] : inputs_) context_.binder.open_input(port, {});
    std::map<std::string, ModulePort> ports = inputs_;
    ports.insert(outputs_.begin(), outputs_.end());
    for (const NamedText& binding : bindings) {
      attempt([&] {
        if (input_tables_.contains(binding.name.text))
          fail_at(binding.name.where, "a table is bound only within its project",
                  "other projects can subscribe to its CHANGES");
        context_.binder.bind(port_called(binding.name, "input or output", ports),
                             ast::Uri{binding.text, binding.name.where});
      });
    }
  }

 private:
  template <class Work>
  bool attempt(const Work& work) {
    if (plan::attempt(context_.diagnostics, work)) return true;
    context_.is_past_a_limit = context_.is_past_a_limit || context_.graph.is_full();
    return false;
  }

  // Marks what the statement declared, and the nodes that it added, as depending on a given parameter. For a
  // LOAD, that is every node of the instance.
  void mark_as_given(const ast::Statement& statement, NodeId first) {
    if (const auto* parameter = std::get_if<ast::CreateParameter>(&statement.body))
      scope_.given().names.insert(parameter->name.text);
    for (Node& node : std::span(context_.graph.plan().nodes).subspan(first)) node.has_given_constant = true;
  }

  void plan(const ast::Statement& statement) {
    std::visit(Overloaded{[&](const ast::CreateParameter& parameter) { declare(parameter); },
                          [&](const ast::CreateStream& stream) { declare(stream, statement.where); },
                          [&](const ast::Insert& insert) { streams_.plan(insert, statement.where); },
                          [&](const ast::Update& update) { streams_.plan(update, statement.where); },
                          [&](const ast::CreateTable& table) { declare(table); },
                          [&](const ast::LoadModule& load) { plan(load); },
                          [&](const ast::Implements& claim) {
                            for (const ast::Name& name : claim.interfaces)
                              implemented_.emplace_back(&scope_.interface(name), name.where);
                          },
                          [&](const auto&) { context_.declarations.declare(statement, module_, scope_); }},
               statement.body);
  }

  void declare(const ast::CreateParameter& parameter) {
    const auto& [name, form, default_syntax] = parameter;
    const Type type = SchemaResolver(scope_, context_.evaluator).type_of(form);
    std::optional<Value> value;
    if (default_syntax) value = parameter_value(*default_syntax, type, name, scope_, context_.evaluator);
    for (const Argument& argument : arguments_) {
      if (argument.name.text == name.text) value = argument.value(type);
    }
    if (!value) {
      const bool is_run = scope_.is_top() && context_.request.test == nullptr;
      fail_at(
          is_run ? name.where : loaded_at_,
          fmt::format("parameter '{}' ({}) has no default, and must be given", name.text, type.name()),
          fmt::format(fmt::runtime(is_run ? "give it with --param {}=VALUE, or in the project's parameters"
                                          : "add PARAMETERS {} = value"),
                      name.text));
    }
    scope_.declare_parameter(name, literal(name.where, type, std::move(*value)));
  }

  void declare(const ast::CreateStream& stream, const Location& where) {
    const ModulePort declared = streams_.plan(stream, where);
    if (stream.role == ast::StreamRole::Input) inputs_.emplace(stream.name.text, declared);
    if (stream.role == ast::StreamRole::Output) outputs_.emplace(stream.name.text, declared);
  }

  void declare(const ast::CreateTable& table) {
    if (table.is_input) input_tables_.insert(table.name.text);
    streams_.plan(table,
                  table.is_input && find_table_ ? std::optional(find_table_(table.name.text)) : std::nullopt);
  }

  void check_declared(const ast::Name& name, std::string_view kind,
                      const std::vector<std::string>& declared) const {
    if (std::ranges::find(declared, name.text) != declared.end()) return;
    if (scope_.is_poisoned(name.text) || context_.is_past_a_limit) throw AlreadyReported();
    fail_at(name.where, fmt::format("{} has no {} '{}'", module_.source->name(), kind, name.text),
            suggestion(name.text, declared));
  }

  const ModulePort& port_called(const ast::Name& name, std::string_view kind,
                                const std::map<std::string, ModulePort>& ports) const {
    std::vector<std::string> names;
    for (const auto& [declared, port] : ports) names.push_back(declared);
    check_declared(name, kind, names);
    return ports.at(name.text);
  }

  void check_limits(const ast::LoadModule& load, const ModuleFile& module) {
    if (const auto again = std::ranges::find(context_.loading, &module); again != context_.loading.end()) {
      std::string chain;
      for (auto link = again; link != context_.loading.end(); ++link)
        chain += (*link)->source->name() + " -> ";
      fail_at(load.file.where, fmt::format("a module cannot load itself: {}{}", chain, module.source->name()),
              "to load a module of the same name from the module path, rename this file");
    }
    const bool is_too_deep = context_.loading.size() > kMaxLoadDepth;
    if (!is_too_deep && ++context_.instances <= kMaxInstances) return;
    context_.is_past_a_limit = true;
    fail_at(load.file.where,
            is_too_deep ? fmt::format("modules are nested too deeply: the limit is {} levels", kMaxLoadDepth)
                        : fmt::format("the project loads too many modules: the limit is {}",
                                      counted(kMaxInstances, "instance")));
  }

  void plan(const ast::LoadModule& load) {
    scope_.declare_instance(load.instance);
    check_no_repeats(load.inputs, &ast::Binding::port);
    check_no_repeats(load.parameters, &ast::Argument::name);
    const ModuleFile& module = context_.modules.find(load.file);
    check_limits(load, module);

    std::vector<Argument> arguments;
    add_arguments(load.parameters, scope_, context_.evaluator, arguments);
    ModulePlanner loaded(
        context_, module, scope_.path_of(load.instance.text) + "/", std::move(arguments),
        [&](const std::string& input) { return bound_stream(load, input); },
        [&](const std::string& input) { return bound_table(load, input); }, load.instance.where);
    loaded.plan_statements();
    if (context_.diagnostics.has_errors()) scope_.poison(load.instance.text);

    const std::string prefix = load.instance.text + ".";
    for (const auto& [name, output] : loaded.outputs_) scope_.declare_stream(prefix + name, output.stream);
    for (const auto& [name, input] : loaded.inputs_)
      scope_.declare_stream(prefix + name + ".REJECT", *input.rejects);
    for (const ast::Binding& binding : load.outputs) {
      if (!attempt([&] { bind(loaded.port_called(binding.port, "output", loaded.outputs_), binding); }))
        poison_connection(binding, scope_);
    }
    for (const ast::Binding& binding : load.inputs) {
      if (loaded.input_tables_.contains(binding.port.text)) continue;
      attempt([&] { bind(loaded.port_called(binding.port, "input", loaded.inputs_), binding); });
    }
    check_all_bound(load, loaded.inputs_);
  }

  std::optional<BoundStream> bound_stream(const ast::LoadModule& load, const std::string& input) const {
    const auto binding = std::ranges::find_if(
        load.inputs, [&](const ast::Binding& given) { return given.port.text == input; });
    if (binding == load.inputs.end()) return std::nullopt;
    const auto* path = std::get_if<ast::Path>(&binding->connection);
    if (path == nullptr) return stream_at(context_, std::get<ast::Uri>(binding->connection));
    return BoundStream{context_.graph.node(scope_.stream(*path).rows).schema, path->where};
  }

  BoundTable bound_table(const ast::LoadModule& load, const std::string& input) const {
    for (const auto& [formal, connection] : load.inputs) {
      if (formal.text != input) continue;
      const auto* path = std::get_if<ast::Path>(&connection);
      return path != nullptr ? BoundTable{scope_.table(*path), path->where}
                             : table_at(context_.graph.plan(), std::get<ast::Uri>(connection));
    }
    fail_at(load.instance.where,
            fmt::format("the input table {} of '{}' is not bound", input, load.file.text),
            fmt::format("add INPUT {} = a table", input));
  }

  void bind(const ModulePort& port, const ast::Binding& binding) {
    const auto* path = std::get_if<ast::Path>(&binding.connection);
    if (path == nullptr) return context_.binder.bind(port, std::get<ast::Uri>(binding.connection));
    const bool is_output = !port.rejects;
    if (is_output && path->parts.size() > 1)
      fail_at(path->where, "an output is bound to a stream of this module, or to a URI");
    if (is_output && !scope_.find_stream(path->parts.front()) && scope_.find_table(*path) == nullptr) {
      streams_.declare({path->parts.front(), path->where}, Stream::Role::Local,
                       Schema(context_.graph.node(port.stream.rows).schema));
    }
    context_.binder.bind(port, scope_.stream(*path), path->where);
  }

  void check_all_bound(const ast::LoadModule& load, const std::map<std::string, ModulePort>& inputs) {
    for (const auto& [name, port] : inputs) {
      const auto formal_of = [](const ast::Binding& binding) { return binding.port.text; };
      if (std::ranges::count(load.inputs, name, formal_of) != 0) continue;
      context_.diagnostics.error(load.instance.where,
                                 fmt::format("the input {} of '{}' is not bound", name, load.file.text),
                                 fmt::format("add INPUT {} = a stream", name));
    }
  }

  PlanningContext& context_;
  const ModuleFile& module_;
  ModuleScope scope_;
  StreamStatements streams_;
  std::vector<Argument> arguments_;
  TableFinder find_table_;
  Location loaded_at_;
  NodeId first_node_ = context_.graph.plan().nodes.size();
  std::map<std::string, ModulePort> inputs_;
  std::map<std::string, ModulePort> outputs_;
  std::set<std::string> input_tables_;
  std::vector<std::pair<const Interface*, Location>> implemented_;
};

}  // namespace

void plan_top_module(PlanningContext& context, const ModuleFile& module) {
  const PlanRequest& request = context.request;
  std::vector<Argument> arguments;
  std::ranges::transform(request.parameters, std::back_inserter(arguments), argument_from_text);
  const ModuleScope outside("", request.registry);
  if (request.test != nullptr) {
    check_no_repeats(request.test->parameters, &ast::Argument::name);
    add_arguments(request.test->parameters, outside, context.evaluator, arguments);
  }
  const auto find_binding = [&](const std::string& input) -> std::optional<BoundStream> {
    for (const NamedText& binding : request.bindings) {
      if (binding.name.text == input) return stream_at(context, {binding.text, binding.name.where});
    }
    return std::nullopt;
  };
  ModulePlanner top(context, module, "", std::move(arguments), find_binding, nullptr,
                    request.test != nullptr ? request.test->name.where : Location{});
  for (const auto& [name, text] : request.parameters) {
    top.scope().given().names.insert(name.text);
    context.graph.plan().given_values.push_back(text);
  }
  top.plan_statements();
  context.graph.plan().schemas = top.scope().schemas();
  if (!context.is_past_a_limit) top.bind_top_streams(request.bindings);
}

}  // namespace weir::plan
