#include "weft/planner/csv.h"

#include "weft/testing/status_matchers.h"

namespace weft::planner {
namespace {

std::string Rewritten(const std::string& text) {
  const absl::StatusOr<Table> table = ParseCsv(text);
  return table.ok() ? FormatCsv(*table, std::vector<int64_t>(table->buffers.size(), 7))
                    : table.status().ToString();
}

TEST(CsvTest, ReadsTheSameHoweverItWasSaved) {
  for (const char* text :
       {"id,lower,upper,size\na,0,3,4\nb,3,9,16\n", "id,lower,upper,size\r\na,0,3,4\r\nb,3,9,16",
        "\xef\xbb\xbfid;lower;upper;size\na;0;3;4\n;;;\nb;3;9;16;\n",
        "\n \nid, lower, upper, size\n\n a , 0,3 ,4\n\nb,3,9,16\n\n",
        "buffer_id,begin,end,size\na,0,2,4\nb,3,8,16\n",
        "id,lower,upper,size\na,0,3,4\nb,3,9,16\nTotal,3,12,20\n",
        "id,lower,upper,size\na,0,3,4\nb,3,9,16\nTotal,,,20\n",
        "Size\tID\tUpper\tLower\n4\ta\t3\t0\n16\tb\t9\t3\n",
        "My buffers\nid,lower,upper,size,offset\n\"a\",\"0\",3,4.0,99\nb,3,9,16,0\n"}) {
    EXPECT_EQ(Rewritten(text), "id,lower,upper,size,offset\na,0,3,4,7\nb,3,9,16,7\n") << text;
  }
}

TEST(CsvTest, LivesAreHalfOpen) {
  EXPECT_EQ(ParseCsv("id,lower,upper,size\na,2,3,4").value().buffers[0].last_use, 2);
}

TEST(CsvTest, KeepsAlignmentsAndAwkwardIds) {
  const std::string text = "id,lower,upper,size,alignment,offset\n\"a,\"\"b\"\"\",0,3,4,7,7\n";
  EXPECT_EQ(Rewritten(text), text);
}

TEST(CsvTest, KeepsQuotedTextGapsAndOtherColumns) {
  const std::string text =
      "id,lower,upper,size,Note,gaps,offset\n"
      "\" a \",0,9,4,\"two\nlines\",2-4 5-7@0:2,7\n"
      "a,0,3,4,=1+1,,7\n";
  EXPECT_EQ(Rewritten(text), text);
  const Constraint constraint = ParseCsv(text).value().constraints[0];
  EXPECT_EQ(constraint.offset, 7);
  EXPECT_THAT(constraint.gaps,
              testing::ElementsAre(testing::FieldsAre(2, 3, 0, 0), testing::FieldsAre(5, 6, 0, 2)));
}

TEST(CsvTest, ARowThatMayBeTotalsIsNotGuessedAt) {
  const std::string start = "id,lower,upper,size\na,0,3,4\nb,3,9,16\n";
  EXPECT_THAT(ParseCsv(start + "Total,0,9,20"), FailsWith("line 4: \"Total\" has the sum"));
  EXPECT_EQ(ParseCsv(start + "total,0,9,21").value().buffers.size(), 3);
}

TEST(CsvTest, NamesTheLineOfABadRow) {
  const std::string start = "id,lower,upper,size\r\n\r\na,0,3,4\r\n";
  EXPECT_THAT(ParseCsv(start + "b,0,3,1.5"), FailsWith("line 4: size is \"1.5\""));
  EXPECT_THAT(ParseCsv(start + "b,0,3,-1"), FailsWith("line 4: size is \"-1\""));
  EXPECT_THAT(ParseCsv(start + "b,0,3"), FailsWith("line 4: size is \"\""));
  EXPECT_THAT(ParseCsv(start + "b,0,3,1,024"), FailsWith("line 4: has 5 fields"));
  EXPECT_THAT(ParseCsv(start + "b,3,3,1"), FailsWith("line 4: upper (3) is not above lower (3)"));
  EXPECT_THAT(ParseCsv(start + "a,0,3,1"), FailsWith("line 4: the id \"a\" is also on line 3"));
  EXPECT_THAT(ParseCsv("id,lower,size\n"),
              FailsWith("line 1: the header needs one column named upper"));
  EXPECT_THAT(ParseCsv("a,0,3,4\n"), FailsWith("expected a header"));
}

}  // namespace
}  // namespace weft::planner
