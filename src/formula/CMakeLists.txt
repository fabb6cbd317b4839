windward_library(formula PUBLIC windward_core PRIVATE muparser::muparser)
