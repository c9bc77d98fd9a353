package client

import (
	"sync"

	"mcploupe/session"
)

// replies sends, one at a time, the replies that need no answer from the user. So a server that
// floods us with requests, or does not read, costs a bounded queue and one goroutine.
type replies struct {
	mu      sync.Mutex
	waiting []func()
	working bool
}

// add never waits. The fold turns requests away before the queue fills, unless the server reuses their ids.
func (r *replies) add(reply func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.waiting) < session.MaxOpenRequests {
		r.waiting = append(r.waiting, reply)
	}
	if !r.working {
		r.working = true
		go r.work()
	}
}

func (r *replies) work() {
	for reply := r.next(); reply != nil; reply = r.next() {
		reply()
	}
}

func (r *replies) next() (reply func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.waiting) == 0 {
		r.waiting, r.working = nil, false
		return nil
	}
	reply, r.waiting = r.waiting[0], r.waiting[1:]
	return reply
}
