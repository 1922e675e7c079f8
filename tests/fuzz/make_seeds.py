"""Writes starting inputs for the fuzz targets into FOLDER/table and FOLDER/npy."""

import gzip
import sys
from pathlib import Path

import numpy as np

TABLES = [
    "gene,a,b\ng1,1.5,-2e3\ng2,NA,+4\nTotal,1.5,-1996\n",
    '"a" "b"\n"5\\" x" 1 2\n"two\nlines" 3 4\n',
    'sep=;\nTitle;;\n\ndate;a;b;\r\n31.01.2024;1.234,5;#N/A;\r\n;;;\r\n"x""y";2;3;\n',
    ",0,1,2\n0,0.5,1.5,2.5\n1,3.5,4.5,1e-999\n",
    "country,2001,2002,2003\nA,1.5,2.5,12%\n",
    "# a b\n1.0e+00 2\n3 nan\n# end\n",
    "#1.2\n1\t2\nName\tDescription\ta\tb\ng\td\t1\t2\n",
    "#1.3\n1\t2\t1\t1\nid\tm\ta\tb\ndose\tna\t5\t6\ng\t7\t1\t2\n",
    '!Series_title\t"t"\n!series_matrix_table_begin\n"ID_REF"\t"a"\n7\t1\n!series_matrix_table_end\n',
    "Geneid\tChr\tStart\tEnd\tStrand\tLength\ta\ng\t1;1\t2;3\t4;5\t+;+\t9\t1\n",
    "GID\tUID\tNAME\tGWEIGHT\ta\nAID\t\t\t\tX\nEWEIGHT\t\t\t\t1\nG\tg\tn\t1\t2\n",
    "^DATASET = G\n!dataset_table_begin\nID_REF\tIDENTIFIER\tGSM1\tGSM2\np\tA\t1\tnull\n!dataset_table_end\nx\n",
    "#chr\tstart\tend\tgene_id\ta\tb\nchr1\t1\t2\tg\t1\t2\nchr1\t3\t4\th\t3\t4\n",
    "chr1 1 2 g 0 + 1 2\nchr1 3 4 h 0 - 3 4\n",
    "FID IID PAT MAT SEX PHENOTYPE a b\n1 1 0 0 1 -9 0 2\n2 2 0 0 2 -9 NA 1\n",
    "sasdate,a,b\nTransform:,5,2\n1/1/1959,1,2\n2/1/1959,3,4\n",
    "N_unmapped\t9\t9\ng\t1\t2\nno_feature\t5\t5\nambiguous\t4\t4\n",
    "symbol,Length,Score,x_id,ids,s1,s2\ng,9,1,7,3;1,1,2\nh,8,2,6,4,ND,4\n",
    'Price,Close,Close\nTicker,A,B\nDate,,\n2024-01-02,$1.5,"(\u20ac2,000.5)"\n2024-01-03,2.5K,3%\n',
    ",x,,y\nid,a,b,a\nunit,kg,-,g\ng,1,2,3\nh,4,5,6\n,,,\nSource: s,,,\n",
    "Title\n,a,b\n195001,1,2\n195002,3,4\n195003,5,6\n\nAnnual\n,a,b\n1950,1,2\nEnd\n",
    "#yr mo\n#11 #11\n1 2\n3 4\n",
    'id,a,b,c,d\n"a\\""b",9e6,1,2,-999\nh,8e6,2,1,-999\ni,7e6,3,1,2\n',
]


def main(folder: Path) -> None:
    for name in ("table", "npy"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    packed = [gzip.compress(TABLES[0].encode()), TABLES[0].encode("utf-16"), TABLES[0].encode("utf-8-sig")]
    for number, seed in enumerate([text.encode() for text in TABLES] + packed):
        (folder / "table" / f"seed{number}").write_bytes(seed)
    for number, dtype in enumerate(["<f2", "<f4", ">f8", "i1", ">u4", "<i8", "?"]):
        array = np.arange(6).reshape(2, 3).astype(dtype)
        with (folder / "npy" / f"seed{number}").open("wb") as file:
            np.lib.format.write_array(file, array.T if number % 2 else array, version=(1 + number % 3, 0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
