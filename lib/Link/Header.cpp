// Generates a library's C header: the shared types, and the model's functions.

#include "../Runtime/Embedded.h"
#include "Parts.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace ingot {

static constexpr StringLiteral kRunParameters =
    "IngotInstance *instance,\n"
    "const IngotTensor *inputs, size_t input_count,\n"
    "IngotTensor *outputs, size_t output_count,\n"
    "IngotError *error";

static constexpr InterfaceFunction kFunctions[] = {
    {"describe", "const IngotModelInfo *", "void",
     "The model's inputs, outputs, kernels and targets."},
    {"create", "IngotStatus ",
     "const IngotOptions *options,\nIngotInstance **instance, IngotError "
     "*error",
     "Makes an instance, with all the memory and threads that its runs need.\n"
     "A dynamic model takes memory when a run needs more than any before it.\n"
     "`options` may be NULL."},
    {"output_shapes", "IngotStatus ", kRunParameters,
     "Fills in `outputs` for inputs of these types and shapes, and leaves "
     "each\n"
     "`data` NULL for you to point at `bytes` of memory. The shapes last "
     "until\n"
     "the instance is asked again or destroyed."},
    {"run", "IngotStatus ", kRunParameters,
     "Checks the arguments and runs the model. No output may overlap another\n"
     "argument. An instance does one run at a time; instances run "
     "concurrently."},
    {"destroy", "void ", "IngotInstance *instance",
     "Frees an instance. NULL is allowed."},
    {"describe_instance", "const IngotInstanceInfo *",
     "const IngotInstance *instance",
     "The target and the threads that an instance uses, and its profile."},
    {"reset_profile", "void ", "IngotInstance *instance",
     "Sets the kernels' calls and times to zero."},
    {"create_pool", "IngotStatus ",
     "int32_t threads, IngotPool **pool,\nIngotError *error",
     "Makes a pool that instances of any model can be given, which keeps them\n"
     "to `threads` together. This library must stay loaded while it exists."},
    {"release_pool", "void ", "IngotPool *pool",
     "Gives up a pool. Its threads end when no instance uses it."},
    {"wait_for_stream", "IngotStatus ",
     "IngotInstance *instance, void *stream,\nIngotError *error",
     "Makes the instance's next run wait for what a CUstream or cudaStream_t\n"
     "holds now, and returns at once. A CPU model refuses."},
    {"get_interface", "const IngotInterface *", "void",
     "These functions as a table, for code that serves any model."},
};

ArrayRef<InterfaceFunction> interfaceFunctions() { return kFunctions; }

std::vector<std::string> exportedSymbols(StringRef name) {
  std::vector<std::string> symbols;
  for (const InterfaceFunction &function : kFunctions)
    symbols.push_back((name + "_" + function.suffix).str());
  return symbols;
}

std::string makeInterfaceName(StringRef text) {
  std::string name;
  for (char c : text)
    name += isAlnum(c) ? c : '_';
  if (name.find_first_not_of('_') == std::string::npos)
    return "model";
  if (isDigit(name.front()))
    return "model_" + name;
  // A model named "timer" would define timer_create for the whole program.
  static constexpr StringLiteral kTaken[] = {"clnt",
                                             "clntraw",
                                             "clnttcp",
                                             "clntudp",
                                             "cnd",
                                             "epoll",
                                             "ingot_rt",
                                             "memfd",
                                             "mtx",
                                             "pthread",
                                             "pthread_attr",
                                             "pthread_barrier",
                                             "sem",
                                             "pthread_cond",
                                             "pthread_key",
                                             "pthread_mutex",
                                             "svc",
                                             "pthread_spin",
                                             "pthread_rwlock",
                                             "thrd",
                                             "timer",
                                             "timerfd",
                                             "tss"};
  return is_contained(kTaken, name) ? name + "_model" : name;
}

/// Prints the inside of a C string that stays inert in a comment: it cannot
/// close or open one, splice a line, form a trigraph or change the direction of
/// the text.
static void printInert(raw_ostream &out, StringRef text) {
  char last = 0;
  for (char c : text) {
    if (!isPrint(c) || (last == '*' && c == '/') || (last == '/' && c == '*') ||
        (last == '?' && c == '?'))
      out << format("\\%03o", static_cast<unsigned char>(c));
    else if (c == '"' || c == '\\')
      out << '\\' << c;
    else
      out << c;
    last = c;
  }
}

static void printTensors(raw_ostream &out, StringRef title,
                         ArrayRef<TensorSpec> tensors) {
  out << " *\n * " << title << ":" << (tensors.empty() ? " none\n" : "\n");
  for (auto [index, tensor] : enumerate(tensors)) {
    out << " *   " << index << "  \"";
    printInert(out, tensor.name);
    out << "\"  " << tensor.elementType << " [";
    interleaveComma(seq(tensor.shape.size()), out, [&](size_t axis) {
      printInert(out, tensor.describeExtent(axis));
    });
    out << (tensor.isDataDependent ? "], data-dependent\n" : "]\n");
  }
}

static void printSymbols(raw_ostream &out, const ArtifactSpec &spec) {
  if (!spec.symbols.empty())
    out << " *\n * Dynamic dimensions, which each run takes from its inputs:\n";
  for (const SymbolSpec &symbol : spec.symbols) {
    printInert(out << " *   ", symbol.name);
    out << " (typically " << symbol.typical << ")\n";
  }
  if (!spec.constraints.empty())
    out << " *\n * Constraints:\n";
  for (StringRef message : messagesOf(spec.constraints)) {
    printInert(out << " *   ", message);
    out << ".\n";
  }
}

std::string generateHeader(const ArtifactSpec &spec) {
  std::string text;
  raw_string_ostream out(text);
  std::string macro = StringRef(spec.name).upper();
  out << "/* The model " << spec.name << ", compiled by Ingot " INGOT_VERSION
      << ". Its functions are at the end.\n";
  out << " *\n * Target: ";
  interleaveComma(spec.variants, out, [&](const CodeVariant &variant) {
    printInert(out, variant.target->name);
  });
  out << "\n";
  printTensors(out, "Inputs", spec.inputs);
  printTensors(out, "Outputs", spec.outputs);
  printSymbols(out, spec);
  out << " */\n\n#ifndef INGOT_MODEL_" << spec.name << "_H\n"
      << "#define INGOT_MODEL_" << spec.name << "_H\n\n"
      << toStringRef(
             {ingot_rt_interface_header.bytes, ingot_rt_interface_header.size})
      << "\n#define " << macro << "_INPUT_COUNT " << spec.inputs.size()
      << "\n#define " << macro << "_OUTPUT_COUNT " << spec.outputs.size()
      << "\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n";
  for (const InterfaceFunction &function : kFunctions) {
    std::string opening =
        (function.result + spec.name + "_" + function.suffix + "(").str();
    out << "\n/* ";
    interleave(split(function.comment, '\n'), out, "\n * ");
    out << " */\n" << opening;
    interleave(split(function.parameters, '\n'), out,
               "\n" + std::string(opening.size(), ' '));
    out << ");\n";
  }
  out << "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
  return text;
}

} // namespace ingot
