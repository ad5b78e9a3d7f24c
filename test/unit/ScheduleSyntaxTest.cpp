#include "ingot/Schedule/ScheduleBuilder.h"

#include <gtest/gtest.h>

using namespace ingot;

namespace {

std::string refusal(const std::string &line) {
  return llvm::toString(parseSchedule({line}).takeError());
}

TEST(ScheduleSyntax, WhatIsBuiltParsesBack) {
  ScheduleBuilder schedule;
  schedule.stage("out").split("w", "wo", "wi", 6).unroll({"wi"});
  schedule.stage("conv").computeAt("out.wo").makeInline();
  std::vector<std::string> lines = {"out: split(w, wo, wi, 6) unroll(wi)",
                                    "conv: compute_at(out.wo) inline()"};
  EXPECT_EQ(schedule.lines(), lines);
  EXPECT_EQ(printSchedule(llvm::cantFail(parseSchedule(lines))), lines);
}

TEST(ScheduleSyntax, SpacesCommentsAndBlankLinesDoNotCount) {
  std::vector<Directive> directives = llvm::cantFail(
      parseSchedule({"", "# note", "\tout :unroll ( a ,b )  # why\r"}));
  ASSERT_EQ(directives.size(), 1U);
  EXPECT_EQ(directives[0].line, 2U);
  EXPECT_EQ(directives[0].arguments, (std::vector<std::string>{"a", "b"}));
}

TEST(ScheduleSyntax, ARefusalSaysWhatWasExpected) {
  EXPECT_EQ(refusal("unroll(a)"),
            "expected ':' after the stage 'unroll', found '(a)'");
  EXPECT_EQ(refusal("out: unroll(a"),
            "expected ',' or ')', found the end of the line");
  EXPECT_EQ(refusal("out: split(a, b, c, -4)"),
            "expected a name or a positive number, found '-4)'");
}

} // namespace
