package console

// inForeground is true, as a console has no background jobs.
func inForeground() bool { return true }
