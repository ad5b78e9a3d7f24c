// A .npy file is refused by name, or gives an array that can be written and
// read back.

#include "Support.h"
#include "ingot/Link/Array.h"

using namespace llvm;

void ingot::fuzz::test(StringRef input) {
  std::string path = saveScratch("array.npy", input);
  Expected<Array> array = readNpy(path);
  if (!array) {
    std::string message = toString(array.takeError());
    require(StringRef(message).starts_with(path + ": "),
            "a refusal names the file: " + message);
    return;
  }
  require(array->bytes().size() < input.size(), "the data is in the file");

  std::remove(path.c_str());
  require(!errorToBool(writeNpy(path, *array)), "the array can be written");
  Expected<Array> again = readNpy(path);
  require(again && again->elementType() == array->elementType() &&
              again->shape() == array->shape() &&
              again->bytes() == array->bytes(),
          "what was written reads back the same");
}
