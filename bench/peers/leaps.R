# Times leaps on one file, once: leaps.R PEER FILE SIZE. Prints JSON as peers.py does.
arguments <- commandArgs(trailingOnly = TRUE)
data <- as.matrix(read.csv(arguments[2]))
size <- as.integer(arguments[3])
last <- ncol(data)
timing <- system.time(
  fit <- leaps::regsubsets(data[, -last], data[, last], nvmax = size, really.big = TRUE)
)
picked <- names(coef(fit, size))[-1]
peak <- gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))
cat(sprintf(
  '{"seconds": [%f], "peak_kilobytes": %s, "selected": ["%s"]}\n',
  timing[["elapsed"]], peak, paste(picked, collapse = '", "')
))
