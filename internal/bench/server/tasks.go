package main

import (
	"fmt"
	"time"

	"mcploupe/protocol"
)

// task describes a task that never ends, and has something new to say at each poll.
func task(id string) protocol.JSON {
	return fmt.Appendf(nil, `{"taskId":%q,"status":"working","statusMessage":"step %d","createdAt":%q,"lastUpdatedAt":%q,"ttl":600000,"pollInterval":1000}`,
		id, time.Since(started)/time.Second, started.Format(time.RFC3339Nano), time.Now().Format(time.RFC3339Nano))
}

var started = time.Now()

func taskList(count int) protocol.JSON {
	tasks := make([]protocol.JSON, count)
	for i := range tasks {
		tasks[i] = task(fmt.Sprintf("t%04d", i))
	}
	return protocol.Object(protocol.M("tasks", protocol.Array(tasks...)))
}
