#include <fmt/core.h>

#include "formats/table/table_support.hpp"

namespace corr::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(TableFormats, LeaveOutTheirAnnotations) {
  const std::pair<const char*, const char*> files[] = {
      {"GCT 1.2", "#1.2\t\t\n2\t3\t\t\nName\tDescription\ta\tb\tc\ng1\t7\t1.5\t2\t-3\ng2\t5\" x\t4\t0.25\t6\n"},
      {"GCT 1.3",
       "#1.3\n2\t3\t2\t2\nid\tm\tn\ta\tb\tc\ndose\tna\tna\t1\t2\t3\ncell\tna\tna\tx\ty\tz\n"
       "g1\t7\t8\t1.5\t2\t-3\ng2\t9\t-666\t4\t0.25\t6\n"},
      {"GEO series matrix",
       "!Series_title\t\"it's \"\n\n!Sample_x\t1\t2\t3\n!series_matrix_table_begin\n\"ID_REF\"\t\"a\"\t\"b\"\t\"c\"\n"
       "\"g1\"\t1.5\t2\t-3\n\"g2\"\t4\t0.25\t6\n!series_matrix_table_end\n"},
      {"featureCounts table",
       "# Program:featureCounts; Command:\"x\" \"-a\"\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tgene_name\ta\tb\tc\n"
       "g1\t1;1;1\t10;20;30\t15;25;35\t+;+;+\t18\tAbc\t1.5\t2\t-3\ng2\t2\t5\t9\t-\t5\tDef\t4\t0.25\t6\n"},
      {"Cluster table",
       "YORF\tNAME\tGWEIGHT\ta\tb\tc\nEWEIGHT\t\t\t1\t1\t1\ng1\tx\t1\t1.5\t2\t-3\ng2\ty\t1\t4\t0.25\t6\n"},
      {"Cluster table",
       "GID\tUID\tNAME\tGWEIGHT\tGORDER\ta\tb\tc\nAID\t\t\t\t\tARRY0X\tARRY1X\tARRY2X\nEWEIGHT\t\t\t\t\t1\t1\t1\n"
       "GENE0X\tg1\tx\t1\t1\t1.5\t2\t-3\nGENE1X\tg2\ty\t1\t2\t4\t0.25\t6\n"},
  };
  for (const auto& [format, text] : files) {
    expect_table(text, values, genes, samples);
    EXPECT_EQ(parse(text)->info().stored_as, format + std::string(" as float64"));
  }
  EXPECT_THAT(parse(files[1].second)->info().skipped,
              ElementsAre("2 lines above the table", "2 annotation rows", "2 annotation columns ('m', 'n')"));
  expect_table(files[0].second, values, {"7", "5\" x"}, samples, {.row_labels = "Description"});
}

TEST(TableFormats, RefuseFilesThatAreCutShortOrDisagreeWithThemselves) {
  expect_refusal("#1.2\n3\t2\nName\tDescription\ta\tb\ng1\td\t1\t2\n", {"1 row", "declares 3"});
  expect_refusal("#1.2\n1\t3\nName\tDescription\ta\tb\ng1\td\t1\t2\n", {"2 columns", "declares 3"});
  expect_refusal("#1.3\n1\t3\nid\ta\n", {"line 2", "4 counts"});
  const std::string geo = "!series_matrix_table_begin\nID_REF\ta\tb\n";
  expect_refusal(geo + "7\t1\t2\n", {"cut short"});
  expect_refusal(geo + "!series_matrix_table_end\n", {"no rows"});
}

/// A table of the usual values, after some leading fields in each of its three lines.
std::string led_by(std::string_view header, std::string_view first, std::string_view second) {
  std::string text = fmt::format("{} a b c\n{} 1.5 2 -3\n{} 4 0.25 6\n", header, first, second);
  std::replace(text.begin(), text.end(), ' ', '\t');
  return text;
}

TEST(TableFormats, PositionsAreNoObservations) {
  for (const std::string& text : {
           led_by("#chr start end gene_id", "chr1 100 101 g1", "chr1 200 201 g2"),
           led_by("#Chr start end pid gid strand", "1 100 101 g1 7 +", "2 200 201 g2 8 -"),
           led_by("CHR SNP (C)M POS COUNTED ALT", "1 g1 0 752566 G A", "1 g2 0.5 776546 A 0"),
           led_by("X.chr start end Gene.ID", "chr1 1e+05 100001 g1", "chr1 200 201 g2"),
           led_by("#CHROM POS ID REF ALT QUAL INFO", "1 100 g1 A T 30 .", "1 200 g2 C G 99 ."),
           led_by("probe Chromosome Position", "g1 1 100", "g2 X 200"),
           led_by("seqnames start end width strand", "g1 chr1 100 101 2 *", "g2 chr1 200 201 2 *"),
           led_by("gene_id chrom start end Length", "g1 1 100 200 101", "g2 2 200 300 101"),
       }) {
    expect_table(text, values, genes, samples);
    expect_table(text, transposed, samples, genes, by_columns);
  }
  expect_table("#chr\tstart\tend\tgene_id\t7\t3\t5\n1\t10\t11\tg1\t1.5\t2\t-3\n1\t20\t21\tg2\t4\t0.25\t6\n", values,
               genes, {"7", "3", "5"});
  expect_table(led_by("locus chr pos", "7 1 100", "3 1 200"), values, {"7", "3"}, samples);
  expect_table("a,b,c,chr,pos,gene\n1.5,2,-3,1,100,g1\n4,0.25,6,1,200,g2\n", values, genes, samples);
  const Names positions{"chr1:100-150", "chr1:150-200"};
  expect_table(led_by("#'chr' 'start' 'end'", "chr1 100 150", "chr1 150 200"), values, positions, samples);
  expect_table("chr1 100 150 1.5 2 -3\nchr1 150 200 4 0.25 6\n", values, positions, {});
  EXPECT_EQ(values_of(*parse_as("t.bed", "1\t10\t20\tg1\t0\t+\t1.5\t2\t-3\n2\t30\t40\tg2\t0\t-\t4\t0.25\t6\n")),
            values);
  expect_table("chr,bp,c\n1.5,2,-3\n4,0.25,6\n", transposed, {"chr", "bp", "c"}, {}, by_columns);
  expect_table("chr1,1,2,3\nchr2,4,5,6\n", {{1, 2, 3}, {4, 5, 6}}, {"chr1", "chr2"}, {});
  expect_table(led_by("chr pos", "1 100", "1 200"), {{100, 200}, {1.5, 4}}, {"pos", "a"}, {},
               {.by = VariablesIn::columns, .row_labels = "no", .keep = {"pos", "a"}});
}

TEST(TableFormats, SomeHaveTheirVariablesInColumns) {
  expect_table(led_by("FID IID PAT MAT SEX PHENOTYPE", "1 g1 0 0 1 -9", "2 g2 0 0 2 -9"), transposed, samples, genes);
  expect_table("sasdate,a,b,c\nTransform:,5,5,2\n1/1/1959,1.5,2,-3\n2/1/1959,4,0.25,6\n", transposed, samples,
               {"1/1/1959", "2/1/1959"});
  expect_table(led_by("File Sub-brick", "f.nii 0[?]", "f.nii 1[?]"), transposed, samples, {"0[?]", "1[?]"});
  const auto regions = parse_as("rois.1D", "#11\t#12\t#21\n1.5\t2\t-3\n4\t0.25\t6\n");
  EXPECT_EQ(values_of(*regions), transposed);
  EXPECT_THAT(regions->info().variable_names, ElementsAre("11", "12", "21"));
  expect_refusal(",a,b\n195011,1.5,2\n195012,4,0.25\n195101,3,1\n", {"--by columns", "dates"});
}

TEST(TableFormats, ReadsTheDataSetsAmongSoftFiles) {
  const std::string start =
      "^DATABASE = Geo\n!Database_name = x\n^DATASET = GDS0\n#ID_REF = probe\n!dataset_table_begin\n"
      "ID_REF\tIDENTIFIER\tGSM1\tGSM2\tGene ID\n7\tA\t1.5\tnull\t7157\n8\t12\t3\t4\t1///2\n";
  expect_table(start + "!dataset_table_end\n", {{1.5, gap}, {3, 4}}, {"7", "8"}, {"GSM1", "GSM2"});
  EXPECT_EQ(warnings_of(start + "!dataset_table_end\n\n"), "");
  expect_refusal(start, {"cut short"});
  expect_table("!dataset_table_begin\n" + led_by("ID_REF IDENTIFIER", "g1 A", "g2 B") + "!dataset_table_end\n", values,
               genes, samples);
  expect_refusal("^SERIES = GSE0\n^PLATFORM = GPL0\n!platform_table_begin\nID\tx\n1\t2\n", {"series matrix"});
}

TEST(TableFormats, UnassignedReadsAreNoGenes) {
  expect_table("g1\t1.5\t2\t-3\ng2\t4\t0.25\t6\n__no_feature\t9\t8\t9\n__ambiguous\t7\t7\t7\n", values, genes, {});
  expect_table("id,a,b,c\ng1,1.5,2,-3\ng2,4,0.25,6\nno_feature,9,8,9\nambiguous,7,7,7\n", values, genes, samples);
  expect_table("id,a,b,c\ng1,1.5,2,-3\ng2,4,0.25,6\nX__no_feature,9,8,9\n_lowaqual,7,7,7\n", values, genes, samples);
  expect_table(",gene,a,b,c\n1,g1,1.5,2,-3\n2,g2,4,0.25,6\n3,__no_feature,9,8,9\n", values, genes, samples,
               {.row_labels = "gene"});
  const char* const star =
      "N_unmapped\t9\t9\t9\nN_multimapping\t8\t8\t8\nN_noFeature\t7\t9\t8\nN_ambiguous\t5\t1\t2\n"
      "g1\t1.5\t2\t-3\ng2\t4\t0.25\t6\n";
  expect_table(star, values, genes, {});
  EXPECT_THAT(parse(star)->info().skipped, ElementsAre("4 rows of unassigned reads"));
  expect_table("id,a,b,c\nclear,1.5,2,-3\nambiguous,4,0.25,6\n", values, {"clear", "ambiguous"}, samples);
}

TEST(TableDoubts, AGenesLengthIsLeftOutAloud) {
  const std::string text = led_by("symbol Length", "g1 3120", "g2 2875");
  expect_table(text, values, genes, samples);
  EXPECT_THAT(warnings_of(text), HasSubstr("'Length'"));
  EXPECT_EQ(warnings_of(text, {.drop = {"Length"}}), "");
  EXPECT_EQ(parse(text, {.keep = {"*"}})->info().columns, 4);
  EXPECT_EQ(parse(text, by_columns)->info().rows, 4);
}

TEST(TableDoubts, ColumnsNamedLikeAnnotationsGetOneWarning) {
  const std::string text = led_by("id baseMean padj", "g1 3 0.5", "g2 2 0.1");
  EXPECT_THAT(warnings_of(text), HasSubstr("--drop baseMean,padj"));
  EXPECT_EQ(warnings_of(text, {.drop = {"baseMean", "padj"}}), "");
  EXPECT_EQ(warnings_of(text, by_columns), "");
  EXPECT_THAT(warnings_of("id,Score,odd,GSM11,GSM12,GSM13\ng1,1,2,3,4,5\ng2,5,4,3,2,1\n"), HasSubstr("--keep 'GSM*'"));
  // A pattern would lose half of these samples.
  EXPECT_THAT(warnings_of("id,Score,wt1,wt2,ko1,ko2\ng1,1,2,3,4,5\ng2,5,4,3,2,1\n"), HasSubstr("--drop Score"));
}

TEST(TableDoubts, AColumnAmongAnnotationsIsInDoubtWhateverItsName) {
  const std::string rows = "g1,2,up,1,2,3,4\ng2,1,down,4,3,2,1\n";
  EXPECT_THAT(warnings_of("id,copies,note,wt1,wt2,ko1,ko2\n" + rows), HasSubstr("--drop copies"));
  EXPECT_EQ(warnings_of("id,wt0,note,wt1,wt2,ko1,ko2\n" + rows), "");
  EXPECT_EQ(warnings_of("id,note,control,t1,t2,t3,t4\ng1,up,2,1,2,3,4\ng2,down,1,4,3,2,1\n"), "");
  expect_refusal("id,band,tier,wt1,wt2,ko1,ko2\ng1,17,1,1,2,3,4\ng2,3p,2,4,3,2,1\n", {"--drop band,tier"});
}

TEST(TableDoubts, NamesAreKnownAsRRewritesThem) {
  EXPECT_THAT(warnings_of("Protein.IDs,Mol..weight..kDa.,LFQ.intensity.a,LFQ.intensity.b,iBAQ.a,iBAQ.b,iBAQ.c\n"
                          "X1,4.5,1,2,3,4,5\nX2,3.5,5,4,3,2,1\n"),
              HasSubstr("--keep 'LFQ.intensity.*'"));
}

TEST(TableDoubts, OneErrorNamesThemAllAndItsAdviceWorks) {
  const char* const proteins =
      "Protein IDs\tPeptide counts (all)\tScore\tIntensity a\tIntensity b\tLFQ intensity a\tLFQ intensity "
      "b\tReverse\tPeptide IDs\n"
      "X1;X2\t3;1\t22.7\t5\t6\t1.5\t2\t\t4;9\nX3\t7\t130.1\t7\t8\t4\t0.25\t+\t1\n";
  expect_refusal(proteins, {"'Peptide counts (all)', 'Score', 'Reverse', 'Peptide IDs'", "--keep 'LFQ intensity *'"});
  expect_table(proteins, {{1.5, 2}, {4, 0.25}}, {"X1;X2", "X3"}, {"LFQ intensity a", "LFQ intensity b"},
               {.keep = {"LFQ intensity *"}});
  expect_refusal(led_by("symbol entrez_id hgnc_id band", "g1 7157 11998 17p13", "g2 672 1100 17q21"),
                 {"--drop entrez_id,hgnc_id,band"});
  expect_refusal("1.5,x,2,yes\n4,y,0.25,no\n3,z,1,no\n", {"--drop 2,4"}, by_columns);
  expect_refusal("id,a,b,c\ng1,1,2,3\ng2,ND,5,-\ng3,1,ND,2\n", {"--na -,ND"});
  expect_refusal("id,a,b\ng1,1 kg,2 kg\ng2,3 kg,4 kg\n", {"'1 kg' is not a number; correct it"});
}

}  // namespace
}  // namespace corr::testing
