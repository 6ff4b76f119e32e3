# The calls that a plot makes of the device, by kind.
drawn <- function(plotting) {
  pdf(NULL)
  on.exit(dev.off())
  dev.control("enable")
  capture.output(value <- suppressWarnings(plotting))
  found <- list(value = value)
  for (entry in recordPlot()[[1]]) {
    call <- as.list(entry[[2]])
    if (call[[1]]$name == "C_plotXY") found[[call[[3]]]] <- c(found[[call[[3]]]], list(lapply(call[[2]][c("x", "y")], as.vector)))
    if (call[[1]]$name == "C_abline") found$abline <- c(found$abline, list(call[2:5]))
    if (call[[1]]$name == "C_polygon") found$polygon <- unname(call[[3]])
  }
  found
}
