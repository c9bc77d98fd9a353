package client

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
)

// Memory is a small store for one server that lasts between runs.
type Memory interface {
	Get(key string) []byte
	// Put removes the key if the value is empty.
	Put(key string, value []byte) error
}

// maxRememberedTasks is how many unfinished tasks are kept for a server. Past it, the oldest go.
const maxRememberedTasks = 2000

// taskMemory keeps the ids of unfinished tasks. It lays its changes over what
// is stored at the time, so that several runs can share a server.
type taskMemory struct {
	store Memory
	// failed is told when the store cannot be written.
	failed func(error)

	// writing keeps the changes in order.
	writing sync.Mutex
	mu      sync.Mutex
	changes []taskChange
}

type taskChange struct {
	task            protocol.Attached
	extension, keep bool
}

// memoryKey keeps the two designs apart, since neither knows the other's tasks.
func memoryKey(extension bool) string {
	if extension {
		return protocol.TasksExtension
	}
	return "tasks"
}

// note remembers or forgets a task, soon. The caller may read the state.
func (m *taskMemory) note(task *session.Task, keep bool) {
	const gather = 250 * time.Millisecond
	if m.store == nil || task.Host != protocol.Server {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.changes == nil {
		time.AfterFunc(gather, m.flush)
	}
	m.changes = append(m.changes, taskChange{protocol.Attached{TaskID: task.ID, Tool: task.Tool}, task.Extension, keep})
}

func (m *taskMemory) flush() {
	m.writing.Lock()
	defer m.writing.Unlock()
	m.mu.Lock()
	changes := m.changes
	m.changes = nil
	m.mu.Unlock()
	if changes == nil {
		return
	}
	for _, extension := range []bool{false, true} {
		tasks := m.recall(extension)
		before := encodeTasks(tasks)
		for _, change := range changes {
			at := slices.IndexFunc(tasks, func(known protocol.Attached) bool { return known.TaskID == change.task.TaskID })
			switch {
			case change.extension != extension:
			case change.keep && at < 0:
				tasks = append(tasks[max(len(tasks)+1-maxRememberedTasks, 0):], change.task)
			case !change.keep && at >= 0:
				tasks = slices.Delete(tasks, at, at+1)
			}
		}
		if after := encodeTasks(tasks); !bytes.Equal(before, after) {
			if err := m.store.Put(memoryKey(extension), after); err != nil {
				m.failed(err)
			}
		}
	}
}

// recall returns the stored tasks of one design, oldest first. An id that was masked as a secret is of no use.
func (m *taskMemory) recall(extension bool) (tasks []protocol.Attached) {
	if m.store == nil {
		return nil
	}
	for _, entry := range protocol.JSON(m.store.Get(memoryKey(extension))).Items() {
		if id := entry.Get("taskId"); id.Text() != "" && len(secrets.Placeholders(id)) == 0 {
			tasks = append(tasks, protocol.Attached{TaskID: id.Text(), Tool: entry.Get("tool").Text()})
		}
	}
	return tasks
}

func encodeTasks(tasks []protocol.Attached) protocol.JSON {
	entries := make([]protocol.JSON, len(tasks))
	for i, task := range tasks {
		entries[i] = taskParams(task.TaskID).With("tool", protocol.OptionalString(task.Tool))
	}
	return protocol.When(len(entries) > 0, protocol.Array(entries...))
}

// unfinishedTasks returns the tasks that earlier runs left unfinished, but for those that belong to another session.
func (l *link) unfinishedTasks() []protocol.Attached {
	own, elsewhere := l.keptTasks()
	tasks := slices.DeleteFunc(l.client.memory.recall(l.revision().Modern()), func(task protocol.Attached) bool { return elsewhere[task.TaskID] })
	for _, id := range own {
		if !slices.ContainsFunc(tasks, func(task protocol.Attached) bool { return task.TaskID == id }) {
			tasks = append(tasks, protocol.Attached{TaskID: id})
		}
	}
	return tasks
}

// pickUpTasks attaches the tasks that earlier runs left unfinished.
func (l *link) pickUpTasks() {
	if !l.taskOffer().Declared {
		return
	}
	for _, task := range l.unfinishedTasks() {
		var handled bool
		l.client.session.Read(func(state *session.State) {
			known := state.Task(protocol.Server, task.TaskID)
			handled = known != nil && (known.Settled() || l.client.tasks.follows(known))
		})
		if !handled {
			l.note(task)
		}
	}
}

func (c *Client) noteUnremembered(err error) {
	if l := c.latestLink(); l != nil {
		l.note(protocol.Notice{Warning: true, Text: "unfinished tasks could not be remembered for the next run: " + err.Error()})
	}
}
