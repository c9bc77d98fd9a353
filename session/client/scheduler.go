package client

import (
	"container/heap"
	"maps"
	"slices"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/session"
)

// The time between polls of one task.
const (
	// defaultPollInterval applies where the server suggests none.
	defaultPollInterval = time.Second
	// minPollInterval applies whatever it suggests.
	minPollInterval = 100 * time.Millisecond
	// longestBackOff bounds the doubling after failed polls.
	longestBackOff = 30 * time.Second
	// pollGrain groups polls that fall due together, so that many tasks take few wake-ups.
	pollGrain = 25 * time.Millisecond
	// maxFailedPolls in a row end a command's wait. The inspector keeps trying.
	maxFailedPolls = 5
)

// scheduler polls every followed task from one timer, which runs only while there is one.
type scheduler struct {
	client *Client

	mu       sync.Mutex
	followed map[*session.Task]*poll
	due      pollHeap
	timer    *time.Timer
	paused   bool
	// relisten is set while a change to the tasks that we listen for is waiting to be made.
	relisten *time.Timer
}

// poll is a followed task. It is in the heap unless its poll is on the wire.
type poll struct {
	task *session.Task
	at   time.Time
	// fetching is the connection on which tasks/result has been sent.
	fetching *link
}

type pollHeap []*poll

func (h pollHeap) Len() int           { return len(h) }
func (h pollHeap) Less(i, j int) bool { return h[i].at.Before(h[j].at) }
func (h pollHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *pollHeap) Push(x any)        { *h = append(*h, x.(*poll)) }
func (h *pollHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func newScheduler(c *Client) *scheduler {
	s := &scheduler{client: c, followed: map[*session.Task]*poll{}}
	s.timer = time.AfterFunc(time.Hour, s.fire)
	s.timer.Stop()
	return s
}

func (s *scheduler) follows(task *session.Task) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.followed[task] != nil
}

// follow starts polling a task, unless it is already. The caller may read the state.
func (s *scheduler) follow(task *session.Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.followed[task] != nil || task.Settled() || task.Host != protocol.Server {
		return
	}
	p := &poll{task: task}
	s.followed[task] = p
	wait := interval(task)
	if task.Status == session.TaskUnknown || task.Extension && task.Status != session.TaskWorking {
		// What is known of it may lack the status, or the questions or outcome that go with that.
		wait = 0
	}
	s.schedule(p, wait)
	s.fetchResult(p)
	s.changeListening(task)
	s.client.memory.note(task, true)
}

// observe follows the tasks that are attached or that our calls become and, in the inspector, any
// that is seen running. It lets go of those that are settled, but for those that a restart may bring back.
func (s *scheduler) observe(update *session.Update) {
	if attached, ok := update.Event.(protocol.Attached); ok {
		s.follow(update.State.Task(protocol.Server, attached.TaskID))
	}
	for _, report := range update.Reports {
		if report.Source == session.Created || s.client.browses() && !report.Task.Status.Ended() {
			s.follow(report.Task)
		}
		over := report.Task.Settled() && report.Source != session.Disconnected
		if over {
			s.client.memory.note(report.Task, false)
		}
		s.mu.Lock()
		if p := s.followed[report.Task]; p != nil && over {
			delete(s.followed, report.Task)
			s.changeListening(report.Task)
		} else if p != nil {
			s.fetchResult(p)
		}
		s.mu.Unlock()
	}
}

// fetchResult sends tasks/result (2025-11-25), which brings a task's outcome and is also what makes its questions come.
func (s *scheduler) fetchResult(p *poll) {
	task := p.task
	l, err := s.client.readyLink()
	if err != nil || task.Extension || p.fetching == l || !task.Status.Final() && task.Status != session.TaskInputRequired {
		return
	}
	p.fetching = l
	r := l.newRequest(protocol.TaskResult, taskParams(task.ID))
	r.untimed = !task.Status.Final()
	go func() {
		// The fold takes the outcome. If none came, the next poll's report brings us back here.
		_, _ = l.roundTrip(l.ctx, r)
		s.mu.Lock()
		defer s.mu.Unlock()
		p.fetching = nil
	}()
}

// changeListening asks for notifications of the followed tasks (2026-07-28). A
// filter can only be replaced whole, so changes that come close together are made at once.
func (s *scheduler) changeListening(changed *session.Task) {
	const gather = 250 * time.Millisecond
	if !changed.Extension || s.relisten != nil {
		return
	}
	s.relisten = time.AfterFunc(gather, func() {
		s.mu.Lock()
		s.relisten = nil
		var ids []string
		for task := range s.followed {
			ids = append(ids, task.ID)
		}
		s.mu.Unlock()
		slices.Sort(ids)
		if l, err := s.client.readyLink(); err == nil && len(ids) == 0 {
			l.stopListening("tasks")
		} else if err == nil {
			l.listen("tasks", protocol.Object(protocol.M("taskIds", protocol.Strings(ids...))))
		}
	})
}

func interval(task *session.Task) time.Duration {
	if task.Interval < 0 {
		return defaultPollInterval
	}
	return max(task.Interval, minPollInterval)
}

func (s *scheduler) schedule(p *poll, wait time.Duration) {
	p.at = time.Now().Add(wait + pollGrain).Truncate(pollGrain)
	heap.Push(&s.due, p)
	// Also if it is not the first: the timer is not set again after it fires between connections.
	s.arm()
}

func (s *scheduler) arm() {
	if len(s.due) > 0 && !s.halted() {
		s.timer.Reset(time.Until(s.due[0].at))
	}
}

// halted reports whether no poll may be sent. The owner's pause does not hold up a borrower.
func (s *scheduler) halted() bool { return s.paused && !s.client.OnLoan() }

// exchange replaces the followed tasks, and returns those that were. The new ones are polled after resume.
func (s *scheduler) exchange(tasks []*session.Task) []*session.Task {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := slices.Collect(maps.Keys(s.followed))
	clear(s.followed)
	for _, task := range tasks {
		s.followed[task] = &poll{task: task}
	}
	return before
}

func (s *scheduler) pause(paused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused = paused
	s.arm()
}

// resume takes up the followed tasks on a new connection, where the server may still have them.
// It lets go of those with the ids in elsewhere, which only another session can ask for.
func (s *scheduler) resume(elsewhere map[string]bool) {
	l, err := s.client.readyLink()
	s.client.session.Read(func(*session.State) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err != nil || !l.taskOffer().Declared {
			clear(s.followed)
		}
		maps.DeleteFunc(s.followed, func(task *session.Task, _ *poll) bool { return elsewhere[task.ID] })
		s.due = nil
		for _, task := range slices.Collect(maps.Keys(s.followed)) {
			// A new poll, so that one still on the old connection's wire is not rescheduled as well.
			s.followed[task] = &poll{task: task}
			s.schedule(s.followed[task], 0)
			s.changeListening(task)
		}
	})
}

func (s *scheduler) fire() {
	l, err := s.client.readyLink()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil || s.halted() {
		return
	}
	for now := time.Now(); len(s.due) > 0 && !s.due[0].at.After(now); {
		if p := heap.Pop(&s.due).(*poll); s.followed[p.task] == p {
			go s.send(l, p)
		}
	}
	s.arm()
}

func (s *scheduler) send(l *link, p *poll) {
	c := s.client
	_, err := l.ask(l.ctx, protocol.GetTask, taskParams(p.task.ID))
	if err != nil {
		c.session.Sync()
	}
	var (
		wait     time.Duration
		failures int
	)
	c.session.Read(func(*session.State) { wait, failures = interval(p.task), p.task.PollFailures })
	if failures > 0 {
		wait = max(min(wait<<min(failures, 10), longestBackOff), wait)
	}
	wait = max(wait, transport.RetryAfter(err))
	if failures >= maxFailedPolls && err != nil && !c.browses() {
		c.stopWaiting(p.task, &NoAnswer{Cause: "the task could not be polled: " + err.Error(), Err: err})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.followed[p.task] == p {
		s.schedule(p, wait)
	}
}
