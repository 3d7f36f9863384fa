# Writes the files that test_read_table.py reads. Run it in this folder: Rscript record.R
plain <- data.frame(
  aid = c("None", "map, \"old\"", NA, "très élevé"),
  mental = c(12L, 3L, 20L, 7L),
  time = c(1.5, NA, 0.125, -2),
  done = c(TRUE, FALSE, NA, TRUE)
)
write.csv(plain, "write_csv.csv")
write.csv2(plain, "write_csv2.csv")
write.table(plain, "write_table.txt")
write.table(plain, "write_table.tsv", sep = "\t")
saveRDS(plain, "plain.rds")
saveRDS(plain, "plain_version2.rds", version = 2, compress = "xz")

typed <- data.frame(id = 1:4, row.names = c("w", "x", "y", "z"))
typed$band <- factor(c("low", "high", NA, "low"), c("low", "medium", "high"), ordered = TRUE)
typed$task <- factor(c("b", "a", "b", "NA"), c("b", "NA", "a"))
typed$count <- c(1L, NA, 3L, 4L)
typed$day <- as.Date("2020-02-28") + c(0, 1, NA, 2)
typed$scaled <- scale(c(1, 1, 3, 3), scale = FALSE)
# As the package haven leaves the columns of an SPSS file.
labelled <- c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double")
typed <- unclass(typed)
typed$hand <- structure(c(2, 1, 9, 2), labels = c(right = 1, left = 2, refused = 9), na_values = 9, class = labelled)
typed$effort <- structure(c(1, 7, 20, 4), labels = c(low = 1, high = 20), class = labelled)
class(typed) <- c("tbl_df", "tbl", "data.frame")
saveRDS(typed, "typed.rds", compress = "bzip2")

saveRDS(data.frame(a = 1:2, a = 3:4, check.names = FALSE), "repeated_name.rds")
saveRDS(data.frame(a = 1:2, b = I(list(1, 2:3))), "list_column.rds")
saveRDS(list(a = 1), "list.rds")
saveRDS(data.frame(a = 1:2e9), "long_sequence.rds")
saveRDS(data.frame(real = as.character(c(1, NA, 3.5)), whole = as.character(c(1L, NA, 3L))), "numbers_as_text.rds")
saveRDS(data.frame(wait = lubridate::minutes(1:3)), "period.rds")

saveRDS(plain, "plain_ascii.rds", ascii = TRUE, compress = FALSE)
invisible(serialize(plain, native <- file("plain_native.rds", "wb"), xdr = FALSE))
close(native)

# An object of every other type stands before the tables.
setClass("Point", representation(x = "numeric"))
loop <- new.env()
loop$self <- loop
delayedAssign("later", stop("never run"), assign.env = loop)
others <- list(
  compiler::cmpfun(function(x, ...) for (i in x) if (i > 1) print(function(y) y ~ i + i)), loop, sum, `if`, stats::sd(1:2),
  new("Point", x = 1), new("externalptr"), 1i, as.raw(1:3), y ~ log(a), expression(a, 1), asNamespace("stats"), emptyenv()
)
short <- data.frame(
  count = 3:1, large = 3e9:(3e9 + 2), sorted = sort(c(2.5, 1, 4)), western = iconv(c("é", "ü", "a"), "UTF-8", "latin1"),
  real = as.character(c(1e5, 1 / 3, 1e-4)), whole = as.character(c(100000L, 123456L, -1L))
)
save(others, short, plain, file = "workspace.RData", compress = FALSE)
save(others, plain, file = "one_table.rda", version = 2, ascii = TRUE, compress = "xz")
saveRDS(data.frame(word = rawToChar(as.raw(c(0x63, 0x61, 0x66, 0xe9)))), "windows.rds", version = 2)
