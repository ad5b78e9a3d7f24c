// Prints the functions and constants that the runtime (-DRUNTIME) or the
// simulator lists: as it declares them or, with -DTOOLKIT, as cuda.h does.

#ifdef TOOLKIT
// With this, cuda.h declares every version of a function under its own symbol.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#endif

#ifdef RUNTIME
#include "../../../lib/Runtime/Cuda/Driver.h"
#define FUNCTIONS INGOT_CUDA_FUNCTIONS
#define CONSTANTS INGOT_CUDA_CONSTANTS
#define OWN_TYPE(parameters) CUresult parameters
#else
#include "../driver/Api.h"
#define FUNCTIONS SIMULATOR_FUNCTIONS
#define CONSTANTS(X) SIMULATOR_RESULTS(X) SIMULATOR_CONSTANTS(X)
#define OWN_TYPE(...) int(__VA_ARGS__)
#endif

#include <iostream>
#include <string>
#include <type_traits>
#include <typeinfo>

/// An enumeration is described as the integer that is passed for it.
template <typename T>
std::string describe() {
  if constexpr (std::is_const_v<T>)
    return "const " + describe<std::remove_const_t<T>>();
  else if constexpr (std::is_pointer_v<T>)
    return describe<std::remove_pointer_t<T>>() + "*";
  else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
    return "i" + std::to_string(8 * sizeof(T));
  else
    return typeid(T *).name();
}

template <typename Result, typename... Parameters>
std::string signature(Result (*)(Parameters...)) {
  return ((describe<Result>() + " <-") + ... + (" " + describe<Parameters>()));
}

#ifdef TOOLKIT
#define TYPE(name, ...) decltype(name)
#define VALUE(name, value) (long long)(name)
#else
#define TYPE(name, ...) OWN_TYPE(__VA_ARGS__)
#define VALUE(name, value) (value)
#endif

#define PRINT_FUNCTION(name, ...)                                              \
  std::cout << #name "="                                                       \
            << signature(std::add_pointer_t<TYPE(name, __VA_ARGS__)>())        \
            << "\n";
#define PRINT_CONSTANT(name, value, ...)                                       \
  std::cout << #name "=" << VALUE(name, value) << "\n";

int main() {
  FUNCTIONS(PRINT_FUNCTION)
  CONSTANTS(PRINT_CONSTANT)
}
