#include "weft/cli/run.h"

int main(int argc, char** argv) {
  return weft::cli::Main(argc, argv,
                         {weft::cli::RunCommand(std::make_shared<weft::cli::ModelSource>())});
}
