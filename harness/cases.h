// Runs folders in ONNX's test-data layout:
//
//     model.onnx
//     test_data_set_0/input_0.pb, ..., output_0.pb, ...
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "weft/api/compile.h"
#include "weft/runtime/diagnostics.h"
#include "weft/runtime/session.h"

namespace weft {

struct DataSet {
  std::string name;
  std::vector<HostTensor> inputs;  // In the model's order.
  std::vector<HostTensor> outputs;
};

// In the order of their numbers. Having none is an error.
absl::StatusOr<std::vector<DataSet>> ReadDataSets(const std::string& folder);

struct CaseResult {
  int data_sets = 0;
  double worst_error = 0;  // The greatest absolute difference.
};

// Compiles the model once and runs every data set in one session, unless the sets differ in
// structure. A mismatch is an error.
absl::StatusOr<CaseResult> RunCase(const std::string& folder,
                                   const std::shared_ptr<opencl::Device>& device,
                                   const OnnxOptions& options, Diagnostics diagnostics = {});

}  // namespace weft
