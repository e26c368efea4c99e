#include "weft/testing/fuzz/onnx_models.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <map>

#include "absl/strings/str_cat.h"
#include "importer/onnx.pb.h"
#include "weft/importer/importer.h"
#include "weft/support/file.h"
#include "weft/testing/random_steps.h"

namespace weft::fuzz {
namespace {

namespace fs = std::filesystem;

// Lowerings do the most with operands that they can read, so short lists become constants.
std::string WithConstantLists(const fs::path& folder) {
  onnx::Model model;
  model.ParseFromString(std::string(ReadFile(folder / "model.onnx")->view));
  onnx::Graph& graph = *model.mutable_graph();
  for (int i = 1; i < graph.input_size(); ++i) {
    const auto file = ReadFile(folder / absl::StrCat("test_data_set_0/input_", i, ".pb"));
    onnx::Tensor tensor;
    if (!file.ok() || file->view.size() > 100 || !tensor.ParseFromString(std::string(file->view)) ||
        tensor.dims_size() > 1)
      continue;
    tensor.set_name(graph.input(i).name());
    *graph.add_initializer() = tensor;
  }
  return model.SerializeAsString();
}

class Mutator {
 public:
  explicit Mutator(uint32_t seed) : dice_(seed) {}

  void Mutate(onnx::Model& model) {
    for (int64_t count = 1 + dice_.Below(3); count > 0; --count) {
      if (dice_.Below(20) == 0 && model.opset_import_size() > 0)
        model.mutable_opset_import(0)->set_version(7 + dice_.Below(18));
      Mutate(*model.mutable_graph());
    }
  }

 private:
  int64_t Number() {
    if (dice_.Below(3) > 0) return dice_.Below(9) - 3;
    return dice_.OneOf({INT64_MIN, INT64_MAX, INT64_MAX - 1, INT32_MIN, INT32_MAX, int64_t{1} << 32,
                        int64_t{1} << 62, 1000, 65537, 100000000, -100000000});
  }
  float Real() { return dice_.OneOf<float>({0, -1, 0.5F, 3, 1e-30F, 1e9F, 1e30F, INFINITY, NAN}); }

  template <typename List>
  auto* Pick(List* list) {
    return list->Mutable(static_cast<int>(dice_.Below(list->size())));
  }

  // Removes one, adds one or changes one.
  template <typename List, typename Change>
  void Edit(List* list, Change change) {
    const int64_t how = dice_.Below(8);
    if (how == 0 && !list->empty()) return list->RemoveLast();
    change(how == 1 || list->empty() ? *list->Add() : *Pick(list));
  }

  void Mutate(onnx::Graph& graph) {
    const int64_t what = dice_.Below(10);
    if (what < 3 && graph.input_size() > 0)
      return Mutate(*Pick(graph.mutable_input())->mutable_type()->mutable_tensor_type());
    if (what < 5 && graph.initializer_size() > 0) return Mutate(*Pick(graph.mutable_initializer()));
    if (graph.node_size() == 0) return;
    onnx::Node& node = *Pick(graph.mutable_node());
    if (what == 5 && graph.input_size() > 0) {
      Edit(node.mutable_input(), [&](std::string& name) {
        name = dice_.Below(4) == 0 ? "" : Pick(graph.mutable_input())->name();
      });
    } else if (what == 6 && dice_.Flip()) {
      Edit(node.mutable_output(), [&](std::string& name) { name = dice_.Flip() ? "" : "extra"; });
    } else {
      Edit(node.mutable_attribute(), [&](onnx::Attribute& attribute) {
        if (attribute.name().empty()) attribute = Borrow(node.op_type());
        Mutate(attribute);
      });
    }
  }

  // One that the op has in some seed.
  onnx::Attribute Borrow(const std::string& op) {
    static const auto* const kKnown = [] {
      auto* known = new std::map<std::string, std::vector<onnx::Attribute>>;
      for (const std::string& seed : OnnxSeeds()) {
        onnx::Model model;
        model.ParseFromString(seed);
        for (const onnx::Node& node : model.graph().node())
          std::ranges::copy(node.attribute(), std::back_inserter((*known)[node.op_type()]));
      }
      return known;
    }();
    const auto found = kKnown->find(op);
    return found == kKnown->end() || found->second.empty() ? onnx::Attribute()
                                                           : dice_.OneOf(found->second);
  }

  void Mutate(onnx::ValueInfo::TensorType& type) {
    if (dice_.Below(6) == 0) return type.set_elem_type(static_cast<int>(1 + dice_.Below(13)));
    Edit(type.mutable_shape()->mutable_dim(), [&](onnx::ValueInfo::Dim& dim) {
      dim.Clear();
      dice_.Below(3) == 0 ? dim.set_dim_param(dice_.Flip() ? "n" : "m")
                          : dim.set_dim_value(Number());
    });
  }

  void Mutate(onnx::Tensor& tensor) {
    constexpr int kInt64 = 7;
    const int64_t whole = Number();
    const float real = Real();
    const size_t width = tensor.data_type() == kInt64 ? sizeof(whole) : sizeof(real);
    std::string& bytes = *tensor.mutable_raw_data();
    if (tensor.dims_size() == 1 && dice_.Below(4) == 0) {
      tensor.set_dims(0, dice_.Below(7));
      bytes.resize(tensor.dims(0) * width);
    } else if (bytes.size() >= width) {
      std::memcpy(&bytes[dice_.Below(static_cast<int64_t>(bytes.size() / width)) * width],
                  width == sizeof(whole) ? static_cast<const void*>(&whole) : &real, width);
    }
  }

  void Mutate(onnx::Attribute& attribute) {
    if (attribute.has_g()) return Mutate(*attribute.mutable_g());
    if (attribute.has_t()) return Mutate(*attribute.mutable_t());
    if (attribute.has_i()) return attribute.set_i(Number());
    if (attribute.has_f()) return attribute.set_f(Real());
    if (attribute.ints_size() > 0)
      Edit(attribute.mutable_ints(), [&](int64_t& value) { value = Number(); });
  }

  Dice dice_;
};

}  // namespace

std::vector<std::string> OnnxSeeds() {
  std::vector<std::string> seeds;
  for (const char* folder : {"testing/cases/edge", "/usr/share/libonnx-testdata/data/node"}) {
    for (const auto& entry : fs::directory_iterator(folder)) {
      std::string model = WithConstantLists(entry.path());
      if (model.size() < 3000 && ImportOnnx(model).ok()) seeds.push_back(std::move(model));
    }
  }
  std::ranges::sort(seeds);
  return seeds;
}

std::string MutateOnnx(const std::string& bytes, uint32_t seed) {
  onnx::Model model;
  if (!model.ParseFromString(bytes)) return bytes;
  Mutator(seed).Mutate(model);
  return model.SerializeAsString();
}

}  // namespace weft::fuzz
