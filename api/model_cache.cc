#include "weft/api/model_cache.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <thread>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "api/cached_model.pb.h"
#include "weft/api/model_key.h"
#include "weft/program/file.h"
#include "weft/support/file.h"
#include "weft/support/path.h"
#include "weft/support/status.h"
#include "weft/support/system.h"
#include "weft/symbolic/text.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using Index = format::CachedModel;
using opencl::BinaryCache;

constexpr int kMostVariants = 16;
// Files are stamped by a clock that lags by at most this: 10 ms on Linux, and 15.6 on Windows.
constexpr std::chrono::milliseconds kClockTick(16);

void Write(const onnx::DeclaredPort& port, Index::Port& out) {
  out.set_name(port.name);
  out.set_dtype(static_cast<int>(port.dtype));
  out.set_has_shape(port.shape.has_value());
  for (const Expr& dim : port.shape.value_or(ir::Shape())) out.add_shape(ToString(dim));
  out.set_has_default(port.has_default);
  out.set_is_state(port.is_state);
}

template <typename Ports>
absl::StatusOr<std::vector<onnx::DeclaredPort>> ReadPorts(const Ports& in) {
  std::vector<onnx::DeclaredPort> ports;
  for (const Index::Port& port : in) {
    ir::Shape shape;
    for (const std::string& dim : port.shape()) {
      WEFT_ASSIGN_OR_RETURN(shape.emplace_back(), ParseExpr(dim));
    }
    ports.push_back({port.name(), static_cast<DType>(port.dtype()),
                     port.has_shape() ? std::optional(std::move(shape)) : std::nullopt,
                     port.is_state(), port.has_default()});
  }
  return ports;
}

// The binding names every member, so that a new one does not compile until it is written here.
void Write(const onnx::Structure& structure, Index::Variant& out) {
  const auto& [inputs, rankless, defaults, fixed, conditions] = structure;
  for (const auto& [name, shape] : inputs) Write({.name = name, .shape = shape}, *out.add_inputs());
  for (const std::string& name : rankless) out.add_rankless(name);
  for (const std::string& name : defaults) out.add_defaults(name);
  for (const auto& [name, value] : fixed) {
    Index::Tensor& tensor = *out.add_fixed();
    tensor.set_name(name);
    tensor.set_dtype(static_cast<int>(value.dtype()));
    tensor.mutable_dims()->Add(value.dims().begin(), value.dims().end());
    tensor.set_data(std::string(value.bytes()));
  }
  for (const Condition& condition : conditions) out.add_conditions(ToString(condition));
}

absl::StatusOr<onnx::Structure> ReadStructure(const Index::Variant& in) {
  onnx::Structure structure = {.rankless = {in.rankless().begin(), in.rankless().end()},
                               .defaults = {in.defaults().begin(), in.defaults().end()}};
  WEFT_ASSIGN_OR_RETURN(const auto inputs, ReadPorts(in.inputs()));
  for (const onnx::DeclaredPort& port : inputs)
    structure.inputs[port.name] = port.shape.value_or(ir::Shape());
  for (const Index::Tensor& tensor : in.fixed()) {
    WEFT_ASSIGN_OR_RETURN(structure.fixed[tensor.name()],
                          HostTensor::FromBytes(static_cast<DType>(tensor.dtype()),
                                                {tensor.dims().begin(), tensor.dims().end()},
                                                SharedBytes::FromString(tensor.data())));
  }
  for (const std::string& condition : in.conditions()) {
    WEFT_ASSIGN_OR_RETURN(structure.conditions.emplace_back(), ParseCondition(condition));
  }
  return structure;
}

bool Suits(const onnx::Structure& structure, const onnx::Examples& examples) {
  return structure.Suits(examples) && std::ranges::all_of(structure.fixed, [&](const auto& fixed) {
           return examples.contains(fixed.first);
         });
}

fs::path FolderOf(const std::string& model) {
  const fs::path folder = ToPath(model).parent_path();
  return folder.empty() ? "." : folder;
}

bool ChangedSince(const std::string& path, std::chrono::system_clock::time_point time) {
  const absl::StatusOr<sys::FileInfo> info = sys::InfoOf(path);
  return !info.ok() || info->changed > time;
}

// Of most of its file.
int64_t WeightBytes(const Program& program) {
  std::set<const char*> seen;
  int64_t bytes = 0;
  for (const Region& region : program.regions) {
    for (const StepList::Tensor& tensor : region.main.tensors)
      bytes += seen.insert(tensor.data.view.data()).second ? std::ssize(tensor.data.view) : 0;
  }
  return bytes;
}

}  // namespace

ModelCache::ModelCache(const opencl::CacheOptions& cache, OnnxBytes source,
                       const OnnxOptions& options)
    : cache_(cache), source_(std::move(source)) {
  if (cache.folder.empty() || cache.limit_bytes <= 0 || BuildDigest().empty()) return;
  content_ = source_.path.empty() ? BytesDigest(source_.bytes) : FileDigest(source_.path);
  if (!content_.empty()) key_ = BinaryCache::Key({BuildDigest(), OptionsDigest(options), content_});
}

// The file has a checksum, and then the message.
std::string ModelCache::ReadIndex() const {
  if (key_.empty()) return "";
  const SharedBytes file = ReadFile(cache_.ModelFile(key_)).value_or(SharedBytes());
  const absl::string_view message = absl::ClippedSubstr(file.view, key_.size());
  return absl::StartsWith(file.view, BinaryCache::Key({key_, message})) ? std::string(message) : "";
}

const std::string& ModelCache::ExternalDigest(const std::string& relative) {
  const auto [entry, added] = external_digests_.try_emplace(relative);
  if (!added || source_.path.empty()) return entry->second;
  const fs::path folder = FolderOf(source_.path);
  // Where a link leads counts too, since the importer refuses one that leaves the folder.
  const absl::StatusOr<std::string> real_folder = sys::RealPath(folder.string());
  const absl::StatusOr<std::string> real = sys::RealPath((folder / ToPath(relative)).string());
  if (!real_folder.ok() || !real.ok()) return entry->second;
  const std::string place = ToPath(*real).lexically_relative(ToPath(*real_folder)).string();
  const std::string content = FileDigest(*real);
  if (!content.empty()) entry->second = BinaryCache::Key({place, content});
  return entry->second;
}

std::optional<DeclaredPorts> ModelCache::Ports() const {
  Index index;
  if (!index.ParseFromString(ReadIndex()) || index.variants().empty()) return std::nullopt;
  auto inputs = ReadPorts(index.inputs());
  auto outputs = ReadPorts(index.outputs());
  if (!inputs.ok() || !outputs.ok()) return std::nullopt;
  return DeclaredPorts{*std::move(inputs), *std::move(outputs)};
}

std::optional<CompiledOnnx> ModelCache::Find(const onnx::Examples& examples) {
  Index index;
  if (!index.ParseFromString(ReadIndex())) return std::nullopt;
  for (const Index::Variant& variant : index.variants()) {
    absl::StatusOr<onnx::Structure> structure = ReadStructure(variant);
    if (!structure.ok() ||
        (examples.empty() ? variant.had_examples() : !Suits(*structure, examples)) ||
        !std::ranges::all_of(variant.external_files(), [&](const Index::File& file) {
          return ExternalDigest(file.path()) == file.digest();
        }))
      continue;
    absl::StatusOr<Program> program =
        ReadProgram(cache_.ModelFile(BinaryCache::Key({key_, variant.SerializeAsString()})));
    if (!program.ok()) continue;
    CompiledOnnx found = {*std::move(program),
                          *std::move(structure),
                          {},
                          {variant.import_notices().begin(), variant.import_notices().end()},
                          {variant.compile_notices().begin(), variant.compile_notices().end()}};
    for (const Index::File& file : variant.external_files())
      found.external_files.push_back((FolderOf(source_.path) / ToPath(file.path())).string());
    return found;
  }
  return std::nullopt;
}

void ModelCache::AwaitClockTick() const {
  if (!key_.empty()) std::this_thread::sleep_until(started_ + kClockTick);
}

void ModelCache::Store(const DeclaredPorts& ports, const CompiledOnnx& compiled,
                       bool had_examples) {
  const int64_t bytes = WeightBytes(compiled.program);
  if (key_.empty() || !cache_.TakesModelFile(bytes)) return;
  if (!source_.path.empty() && FileDigest(source_.path) != content_) return;
  Index::Variant variant;
  variant.set_had_examples(had_examples);
  external_digests_.clear();
  for (const std::string& path : compiled.external_files) {
    Index::File& file = *variant.add_external_files();
    file.set_path(ToPath(path).lexically_relative(FolderOf(source_.path)).string());
    file.set_digest(ExternalDigest(file.path()));
    if (file.digest().empty() || ChangedSince(path, started_)) return;
  }
  for (const std::string& notice : compiled.import_notices) variant.add_import_notices(notice);
  for (const std::string& notice : compiled.compile_notices) variant.add_compile_notices(notice);
  Write(compiled.structure, variant);
  const std::string described = variant.SerializeAsString();
  if (!cache_.StoreModelFile(BinaryCache::Key({key_, described}), [&](const std::string& path) {
        return WriteProgram(compiled.program, path);
      }))
    return;

  Index old;
  if (!old.ParseFromString(ReadIndex())) old.Clear();
  Index index;
  for (const onnx::DeclaredPort& port : ports.inputs) Write(port, *index.add_inputs());
  for (const onnx::DeclaredPort& port : ports.outputs) Write(port, *index.add_outputs());
  for (int i = std::max(old.variants_size() + 1 - kMostVariants, 0); i < old.variants_size(); ++i) {
    if (old.variants(i).SerializeAsString() != described) *index.add_variants() = old.variants(i);
  }
  *index.add_variants() = std::move(variant);
  const std::string message = index.SerializeAsString();
  cache_.StoreModelFile(key_, [&](const std::string& path) {
    return WriteFileAtomically(path, {BinaryCache::Key({key_, message}), message});
  });
}

}  // namespace weft
