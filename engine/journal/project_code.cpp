#include "journal/project_code.hpp"

#include <filesystem>

#include <weir/error.hpp>

#include "base/io/string_reader.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir::journal {
namespace {

// The revision of the rules that code runs under. Release 0.3.0 recorded none.
constexpr std::uint64_t kRevision = 1;

void write_list(BinaryWriter& out, const auto& texts) {
  out.number(texts.size());
  for (const std::string& text : texts) out.text(text);
}

template <class List>
List read_list(BinaryReader& in) {
  List texts;
  for (std::size_t left = in.count(); left > 0; --left) texts.insert(texts.end(), std::string(in.text()));
  return texts;
}

std::string normal(const std::string& path) { return std::filesystem::path(path).lexically_normal(); }

/// Serves files from `texts`. If `recorded` is set, each file is first read from `files` into it. Otherwise
/// `files` serves those under `folder` that `texts` lacks.
class RecordedFileSystem final : public FileSystem {
 public:
  RecordedFileSystem(const ProjectCode::Texts& texts, FileSystem* files, ProjectCode::Texts* recorded,
                     std::string folder = {})
      : texts_(texts), files_(files), recorded_(recorded), folder_(std::move(folder)) {}

  std::unique_ptr<ByteReader> open(const std::string& path) override {
    if (recorded_ != nullptr) (*recorded_)[normal(path)] = read_source_text(*files_, path);
    const auto found = texts_.find(normal(path));
    if (found != texts_.end()) return std::make_unique<StringReader>(found->second);
    if (!is_served_by_files(path)) throw Error("the journal has no copy of " + path);
    return files_->open(path);
  }
  std::unique_ptr<FileWriter> create(const std::string& path) override {
    throw Error("compiling cannot write " + path);
  }
  bool is_file(const std::string& path) override {
    return texts_.contains(normal(path)) || (is_served_by_files(path) && files_->is_file(path));
  }
  // Identity is the path, both when recording and when replaying, so that both open the same files.
  std::optional<std::string> identity(const std::string& path, Use /*use*/) override { return normal(path); }

 private:
  bool is_served_by_files(const std::string& path) const {
    return files_ != nullptr && normal(path).starts_with(folder_);
  }

  const ProjectCode::Texts& texts_;
  FileSystem* files_;
  ProjectCode::Texts* recorded_;
  std::string folder_;
};

}  // namespace

std::string ProjectCode::encoded() const {
  std::string bytes;
  BinaryWriter out(bytes);
  out.text(module);
  write_list(out, module_path);
  write_list(out, stores);
  for (const Texts* texts : {&files, &parameters, &bindings, &settings, &origin.config_keys}) {
    out.number(texts->size());
    for (const auto& [name, text] : *texts) {
      out.text(name);
      out.text(text);
    }
  }
  out.number(captured.size());
  for (const auto& [uri, schema] : captured) {
    out.text(uri);
    out.schema(schema);
  }
  out.number(origin.is_deployed ? 1 : 0);
  write_list(out, origin.config_files);
  out.number(origin.config_hash);
  write_list(out, origin.given);
  if (!is_of_release_0_3) out.number(kRevision);
  return bytes;
}

ProjectCode ProjectCode::decode(std::string_view bytes) {
  ProjectCode code;
  BinaryReader in(bytes);
  code.module = in.text();
  code.module_path = read_list<std::vector<std::string>>(in);
  code.stores = read_list<std::vector<std::string>>(in);
  for (Texts* texts :
       {&code.files, &code.parameters, &code.bindings, &code.settings, &code.origin.config_keys}) {
    for (std::size_t left = in.count(); left > 0; --left) {
      std::string& text = (*texts)[std::string(in.text())];
      text = in.text();
    }
  }
  for (std::size_t left = in.count(); left > 0; --left) {
    Schema& schema = code.captured[std::string(in.text())];
    schema = in.schema();
  }
  code.origin = {in.number() != 0, read_list<std::vector<std::string>>(in), in.number(),
                 read_list<std::set<std::string>>(in), std::move(code.origin.config_keys)};
  code.is_of_release_0_3 = in.is_at_end();
  return code;
}

std::unique_ptr<FileSystem> recording_file_system(FileSystem& files, ProjectCode::Texts& texts) {
  return std::make_unique<RecordedFileSystem>(texts, &files, &texts);
}

std::unique_ptr<FileSystem> file_system_of(const ProjectCode& code, FileSystem& files) {
  if (code.module_path.empty()) return file_system_of(code.files);
  return std::make_unique<RecordedFileSystem>(code.files, &files, nullptr,
                                              normal(code.module_path.back() + "/"));
}

std::unique_ptr<FileSystem> file_system_of(const ProjectCode::Texts& texts) {
  return std::make_unique<RecordedFileSystem>(texts, nullptr, nullptr);
}

}  // namespace weir::journal
