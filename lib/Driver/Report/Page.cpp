// Joins the files of Page/ and a report into one page that needs nothing else.

#include "Page.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SHA256.h"

using llvm::StringRef;

#pragma clang diagnostic ignored "-Wc23-extensions"

// clang-format off
static const unsigned char kSkeleton[] = {
#embed "Page/page.html"
};
static const unsigned char kStyle[] = {
#embed "Page/page.css"
};
static const unsigned char kScript[] = {
#embed "Page/dom.js" suffix(,)
#embed "Page/model.js" suffix(,)
#embed "Page/layers.js" suffix(,)
#embed "Page/graph.js" suffix(,)
#embed "Page/graphs.js" suffix(,)
#embed "Page/table.js" suffix(,)
#embed "Page/inspector.js" suffix(,)
#embed "Page/summary.js" suffix(,)
#embed "Page/decisions.js" suffix(,)
#embed "Page/arena.js" suffix(,)
#embed "Page/kernels.js" suffix(,)
#embed "Page/main.js"
};
// clang-format on

/// Inside a script element, only `<` can start markup. In JSON it is in a
/// string, where it has an escape.
static std::string escaped(const llvm::json::Value &report) {
  std::string result;
  for (char c : llvm::formatv("{0}", report).str()) {
    if (c == '<')
      result += "\\u003c";
    else
      result += c;
  }
  return result;
}

void ingot::printPage(llvm::raw_ostream &os, const llvm::json::Value &report) {
  auto asText = [](llvm::ArrayRef<unsigned char> bytes) {
    return llvm::toStringRef(bytes).str();
  };
  // The skeleton's placeholders, in its order. The hash lets the page's policy
  // allow this script and no other.
  const std::pair<StringRef, std::string> parts[] = {
      {"@HASH@", llvm::encodeBase64(llvm::SHA256::hash(kScript))},
      {"@STYLE@", asText(kStyle)},
      {"@REPORT@", escaped(report)},
      {"@SCRIPT@", asText(kScript)}};
  StringRef rest = llvm::toStringRef(llvm::ArrayRef(kSkeleton));
  for (const auto &[placeholder, part] : parts) {
    auto [before, after] = rest.split(placeholder);
    os << before << part;
    rest = after;
  }
  os << rest;
}
