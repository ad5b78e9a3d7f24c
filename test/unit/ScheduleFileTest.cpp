#include "ingot/ScheduleFile/ScheduleFile.h"
#include "ingot/Target/Target.h"

#include <gtest/gtest.h>

using namespace ingot;

namespace {

constexpr llvm::StringLiteral kText = R"(# About the file.
ingot-schedules 1

target znver3

# About the op.
op conv nhwc 1x8x8x4xf32 3x3x4x16 s1x1 d1x1 p1,1,1,1 g1
  algorithm im2col
  kernel elementwise
  # About the kernel.
  kernel matmul 5f0c19e2a7b4
    out: vectorize(c)
    matmul: compute_at(out.w)
  tried 00aa 11bb

target aarch64

op elementwise 4xf32
)";

ScheduleFile parsed(llvm::StringRef text) {
  return llvm::cantFail(ScheduleFile::parse(text, "f"));
}

std::string printed(llvm::StringRef text) {
  std::string result;
  llvm::raw_string_ostream os(result);
  parsed(text).print(os);
  return result;
}

std::string replaced(char from, llvm::StringRef to) {
  std::string result;
  for (char c : kText)
    result += c == from ? to.str() : std::string(1, c);
  return result;
}

std::string refusal(const std::string &text) {
  return llvm::toString(ScheduleFile::parse(text, "f").takeError());
}

TEST(ScheduleFile, PrintsWhatItParsed) { EXPECT_EQ(printed(kText), kText); }

TEST(ScheduleFile, KnowsTheLineOfEachPart) {
  ScheduleFile file = parsed(replaced('\n', "\r\n"));
  ASSERT_EQ(file.entries.size(), 2U);
  const ScheduleFile::Entry &entry = file.entries[0];
  EXPECT_EQ(entry.algorithmLine, 8U);
  ASSERT_EQ(entry.kernels.size(), 2U);
  EXPECT_EQ(entry.kernels[1].lineNumbers, (std::vector<unsigned>{12, 13}));
  EXPECT_TRUE(file.entries[1].isFor("aarch64", "elementwise 4xf32"));
}

TEST(ScheduleFile, SurvivesEditors) {
  for (const char *end : {"\r\n", "\r", " \t\n", "\n\n  \n"})
    EXPECT_EQ(printed(replaced('\n', end)), kText);
  EXPECT_EQ(printed("\xEF\xBB\xBF" + kText.str()), kText);
  EXPECT_EQ(printed(kText.rtrim()), kText);
  EXPECT_EQ(parsed(replaced(' ', "\t ")).entries[0].op,
            parsed(kText).entries[0].op);
  std::string wide = "\xFF\xFE";
  for (char c : kText)
    wide += {c, '\0'};
  EXPECT_EQ(printed(wide), kText);
}

TEST(ScheduleFile, RefusesOtherFilesAndNewerVersions) {
  EXPECT_EQ(refusal("# Only this.\n"), "f: not a schedule file: it is empty");
  EXPECT_EQ(refusal("{}"),
            "f:1: not a schedule file: expected 'ingot-schedules 1' first");
  EXPECT_EQ(refusal("\ningot-schedules 2\nnew syntax"),
            "f:2: the file has version 2, but this Ingot reads up to version "
            "1; use a newer Ingot");
}

TEST(ScheduleFile, RefusesAMistakeWithItsLine) {
  std::string start = "ingot-schedules 1\ntarget t\nop a\n";
  EXPECT_EQ(refusal("ingot-schedules 1\nop a"),
            "f:2: expected 'target NAME' before the first op");
  EXPECT_EQ(refusal(start + "out: unroll(a)"),
            "f:4: expected 'kernel KIND' before the lines of a schedule");
  EXPECT_EQ(refusal(start + "kernel k\nout: unroll(a"),
            "f:5: expected ',' or ')', found the end of the line");
  EXPECT_EQ(refusal(start + "op  a"),
            "f:4: this op already has an entry, on line 3");
  EXPECT_EQ(refusal(start + "kernel k 0a\nkernel k 0A"),
            "f:5: this kernel is already on line 4");
  EXPECT_EQ(refusal(start + "algorithm a\nalgorithm b"),
            "f:5: this op already has an algorithm, on line 4");
  EXPECT_EQ(refusal(start + "target u\nkernel k"),
            "f:5: expected an op before 'kernel'");
  EXPECT_EQ(refusal(start + "op 2\xC3\x97 3"),
            "f:4: only a comment may hold characters that are not ASCII");
}

TEST(ScheduleFile, NamesTheHostByItsCpu) {
  const Target &host = llvm::cantFail(Target::lookup("host"));
  EXPECT_EQ(targetKey(host), host.cpu);
  EXPECT_EQ(targetKey(llvm::cantFail(Target::lookup("aarch64"))), "aarch64");
  EXPECT_EQ(refusal("ingot-schedules 1\ntarget host"),
            "f:2: 'host' means another CPU on each machine; this one is '" +
                host.cpu + "'");
}

} // namespace
