windward_library(watch COLD PUBLIC windward_team)
